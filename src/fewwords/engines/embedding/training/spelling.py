"""Reads spellings, and predicts the variants of each entry that has one."""

import random
import warnings
from collections.abc import Iterable, Sequence

from fewwords.audio import Floats
from fewwords.corpus.spelling import quote_some
from fewwords.corpus.takes import TypedEntry
from fewwords.engines.embedding.acoustic.observations import unit_length
from fewwords.engines.embedding.knowledge import Lexicon
from fewwords.engines.embedding.text.entries import Predictor
from fewwords.engines.embedding.text.ipa import SpellingError
from fewwords.engines.embedding.text.languages import find_language
from fewwords.engines.embedding.text.model import Prediction, average
from fewwords.engines.embedding.text.phonemizer import Phonemizer
from fewwords.engines.embedding.training.examples import states_for
from fewwords.engines.embedding.training.growing import Foundation
from fewwords.engines.protocol import TrainingSet
from fewwords.errors import CorpusError, FewwordsWarning, OptionError
from fewwords.grammar.network import Network
from fewwords.grammar.sampling import sample_sentences

SENTENCES_PER_ENTRY = 10
MAX_SENTENCES = 300
MANY_ENTRIES = 200
"""Beyond this, the search takes longer than the encoder. So an entry's forms alone and in sentences
are averaged into one word model, which keeps typed entries as fast as recorded ones."""

type _Spellings = dict[str, dict[str, str]]
"""By entry and then by pronunciation, so that two spellings of one sound are one variant."""


def read(data: TrainingSet, base: Foundation) -> Lexicon:
    """The spellings of earlier models, of typed entries and, with a language, of labels."""
    phonemizer = Phonemizer(language := _language(data, base))
    found = _read_typed([*base.typed(), *data.typed], phonemizer)
    if language:
        labels = {entry for take in data.takes for entry in take.entries}
        for name, lexicon in base.lexicons.items():
            if not lexicon.language:  # otherwise its labels have been tried already
                labels.update(base.statistics[name].recorded)
        found |= _read_labels(sorted(labels - found.keys()), phonemizer)
    return Lexicon(
        language,
        spellings={entry: tuple(found[entry].values()) for entry in sorted(found)},
        pronunciations={entry: tuple(found[entry]) for entry in sorted(found)},
        text_model=base.text_model() if language or found else None,
    )


def predict(
    lexicon: Lexicon, entries: Sequence[str], grammar: Network | None, seed: int
) -> dict[str, list[Prediction]]:
    """The variants of each entry: first each spelling said alone, and then each in sentences.

    Args:
        grammar: A network over `entries`. With none, any speech may be around an entry.
    """
    if lexicon.text_model is None:
        return {}
    predictor = Predictor(lexicon.text_model, Phonemizer(lexicon.language))
    owners = [entry for entry, own in lexicon.spellings.items() for _ in own]
    texts = [text for own in lexicon.spellings.values() for text in own]
    sentences = _sentences(grammar, entries, owners, seed) if grammar else []
    variants: dict[str, list[Prediction]] = {entry: [] for entry in owners}
    in_context = predictor.in_sentences(texts, sentences)
    for entry, alone, others in zip(owners, predictor.alone(texts), in_context, strict=True):
        if len(entries) > MANY_ENTRIES and len(others[0].means) == len(alone.means):
            variants[entry].append(average([alone, others.pop(0)]))
        else:
            variants[entry].append(alone)
    for entry, others in zip(owners, in_context, strict=True):
        variants[entry] += others
    return variants


def state_means(variant: Prediction) -> Floats:
    """The directions of a chain whose states last as long as those of a recorded entry."""
    return unit_length(variant.resampled(states_for(variant.frames)))


def _language(data: TrainingSet, base: Foundation) -> str | None:
    """The one language of `data` and of the earlier models, as eSpeak NG's own code."""
    code = None if data.language is None else find_language(data.language).code
    for name, lexicon in base.lexicons.items():
        if code and lexicon.language not in (None, code):
            raise OptionError(
                f'{name} has the language "{lexicon.language}", and a model cannot also have '
                f'"{code}". Write the words of the second language in /IPA/.'
            )
        code = code or lexicon.language
    return code


def _read_typed(typed: Iterable[TypedEntry], phonemizer: Phonemizer) -> _Spellings:
    spellings: _Spellings = {}
    for each in typed:
        try:
            pronunciation = phonemizer.pronounce(each.spelling)
        except SpellingError as error:
            raise CorpusError(f"{each.name}: {error}") from error
        spellings.setdefault(each.entry, {}).setdefault(pronunciation, each.spelling)
    return spellings


def _read_labels(labels: Iterable[str], phonemizer: Phonemizer) -> _Spellings:
    """Each label as its own spelling. Labels need not be spellings, so a fault is only noted."""
    spellings, unread = {}, []
    for label in labels:
        try:
            spellings[label] = {phonemizer.pronounce(label): label}
        except SpellingError:
            unread.append(label)
    if unread:
        warnings.warn(
            f"The takes alone are used for {quote_some(unread)}, which cannot be read in this "
            "language. To use text too, type how each sounds in a line: entry = spelling.",
            FewwordsWarning,
            stacklevel=2,
        )
    return spellings


def _sentences(
    grammar: Network, entries: Sequence[str], owners: Sequence[str], seed: int
) -> list[list[int]]:
    """Samples of `grammar` as indices of spellings, without the entries that have none."""
    choices: dict[str, list[int]] = {}
    for index, entry in enumerate(owners):
        choices.setdefault(entry, []).append(index)
    rng, count = random.Random(seed), min(MAX_SENTENCES, SENTENCES_PER_ENTRY * len(entries))
    return [
        [rng.choice(choices[entries[entry]]) for entry in sentence if entries[entry] in choices]
        for sentence in sample_sentences(grammar, count, seed)
    ]
