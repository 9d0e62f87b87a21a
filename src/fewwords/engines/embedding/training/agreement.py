"""Compares takes with spellings, to find bad takes, wrong spellings and where each word lies."""

import warnings
from collections import Counter, defaultdict
from collections.abc import Container, Mapping, Sequence
from functools import lru_cache, partial
from statistics import median_high
from typing import NamedTuple

import numpy as np

from fewwords.audio import Floats
from fewwords.corpus.spelling import list_some
from fewwords.engines.embedding.acoustic.models import WordModels
from fewwords.engines.embedding.acoustic.observations import unit_length
from fewwords.engines.embedding.text.model import Prediction
from fewwords.engines.embedding.training.alignment import MAX_ALIGNERS, Aligner
from fewwords.engines.embedding.training.examples import Example, Occurrence
from fewwords.engines.embedding.training.spelling import state_means
from fewwords.engines.embedding.tuning import Tuning
from fewwords.errors import FewwordsWarning

MIN_AGREEMENT = 0.7
"""Of an entry's typical take. Below it, the spelling is not what the takes say."""
EMBEDDED_AGREEMENT = 0.8
"""The same where every take has other speech, in which a spelling may find a chance match."""
SURE_AGREEMENT = 1.0
"""The same where most spellings are wrong, so that the labels are probably mere names."""
BAD_TAKE_AGREEMENT = 0.58
"""Below this, a take of a believed spelling says something else."""
WHOLE_COVERAGE = 0.8
"""A take whose spelling covers this much of the main voice holds nothing else."""
PART_COVERAGE = 0.6
"""Below this, a take has at least one more word."""
SHARED_COSINE = 0.5
"""What two takes hold beside their spelling is the same words if it is this much alike."""


class _Match(NamedTuple):
    """One occurrence of an entry, as its spelling finds it."""

    example: Example
    variant: int
    agreement: float
    coverage: float
    """The share of the main voice's speech that lies inside the occurrence."""
    rest: Floats
    """The sum of the vectors of the main voice's other speech."""


def reconcile(
    examples: Sequence[Example],
    entries: Sequence[str],
    variants: Mapping[str, Sequence[Prediction]],
    settled: Container[str],
    codebook: Floats,
    tuning: Tuning,
) -> tuple[list[Example], dict[str, Prediction]]:
    """Decide which spellings and takes to believe, and name the others in warnings.

    Args:
        entries: Those that have takes, as `examples` number them.
        settled: Those whose spelling is believed already.

    Returns:
        The examples to keep, some of them now located. And for each entry whose spelling is
        believed, the variant that most of its takes say.
    """
    own = [variants.get(entry, ()) for entry in entries]
    if not any(own):
        return list(examples), {}
    chains = [[state_means(variant) for variant in each] for each in own]
    models = WordModels.of(chains, np.zeros(len(entries), np.float32), codebook, tuning)
    located, matches = _match(examples, models)

    typical = {number: _typical_agreement(found) for number, found in matches.items()}
    are_spellings = np.median(list(typical.values())) >= MIN_AGREEMENT

    priors, wrong, bad = {}, [], set()
    for number, found in sorted(matches.items()):
        if max(match.coverage for match in found) >= PART_COVERAGE:
            agrees = typical[number] >= (MIN_AGREEMENT if are_spellings else SURE_AGREEMENT)
        else:
            agrees = are_spellings and typical[number] >= EMBEDDED_AGREEMENT and not _is_part(found)
        if agrees or entries[number] in settled:
            votes = Counter(match.variant for match in found for _ in range(match.example.takes))
            priors[entries[number]] = own[number][votes.most_common(1)[0][0]]
            bad |= {match.example for match in found if _is_bad(match)}
        else:
            wrong.append(f'"{entries[number]}" /{own[number][0].pronunciation}/')
    if wrong:
        _warn(
            f"The takes do not sound like the spelling of {list_some(wrong)}, so the takes alone "
            "are used. If they are right, type how they sound in a line: entry = spelling."
        )
    for example, occurrences in located.items():
        said = [entries[entry] for entry in example.entries]
        if example in bad:
            _warn(f'{example.name} does not sound like "{said[0]}". It is left out. Check it.')
        elif all(entry in priors for entry in said) and not example.summary:
            _locate(example, occurrences, said)
    return [example for example in examples if example not in bad], priors


def _locate(example: Example, occurrences: list[Occurrence], said: Sequence[str]) -> None:
    """Start from where the spelling lies, unless the level of the voice shows that as well."""
    coverage = _coverage(example, occurrences)
    if len(said) > 1 or coverage < WHOLE_COVERAGE:
        example.occurrences = occurrences
    if len(said) == 1 and coverage < PART_COVERAGE:
        _warn(f'{example.name} has other sound beside "{said[0]}". Only "{said[0]}" is learnt.')


def _match(
    examples: Sequence[Example], models: WordModels
) -> tuple[dict[Example, list[Occurrence]], dict[int, list[_Match]]]:
    """Align each example with those of its entries that have variants in `models`."""
    aligner_of = lru_cache(maxsize=MAX_ALIGNERS)(partial(Aligner, models))
    located, matches = {}, defaultdict(list)
    for example in examples:
        if not (said := tuple(entry for entry in example.entries if models.variants[entry])):
            continue
        aligner = aligner_of(said, filler=len(example.entries) == 1 or said != example.entries)
        located[example] = occurrences = aligner.align(example)
        coverage = _coverage(example, occurrences) if len(example.entries) == 1 else 1.0
        rest = _main_speech(example, without=occurrences) @ example.observed.vectors
        for each in occurrences:
            agreement = _agreement(example, each, models)
            matches[each.entry].append(_Match(example, each.variant, agreement, coverage, rest))
        if not occurrences:  # it is too short to hold them
            for entry in said:
                matches[entry].append(_Match(example, 0, 0.0, 0.0, rest))
    return located, matches


def _agreement(example: Example, occurrence: Occurrence, models: WordModels) -> float:
    """How well the predicted states fit their frames, as a share of how well any speech can.

    Noise and odd voices lower both. States count alike, so a long vowel cannot hide the rest.
    """
    chain = models.chain(models.first_models[occurrence.entry] + occurrence.variant)
    # A skipped state gets the next frame.
    starts = occurrence.states(len(chain)).searchsorted(np.arange(len(chain)))
    means = unit_length(np.add.reduceat(example.observed.vectors[occurrence.frames], starts))
    best = (means @ models.codebook.T).max(axis=1)
    return float(np.vecdot(means, chain).sum() / best.sum().clip(1e-9))


def _main_speech(example: Example, without: Sequence[Occurrence] = ()) -> Floats:
    """How far each frame counts as speech by the main voice, from 0 to 1."""
    speech = np.asarray((example.observed.speech > 0) * (1 - example.faintness))
    for occurrence in without:
        speech[occurrence.frames] = 0
    return speech


def _coverage(example: Example, occurrences: Sequence[Occurrence]) -> float:
    rest, whole = _main_speech(example, occurrences), _main_speech(example)
    return float(1 - rest.sum() / max(1, float(whole.sum())))


def _typical_agreement(matches: Sequence[_Match]) -> float:
    """The highest that half of the takes reach."""
    return median_high(match.agreement for match in matches for _ in range(match.example.takes))


def _is_part(matches: Sequence[_Match]) -> bool:
    """Whether the takes share more than the spelling, as "lights on" does beside "lights"."""
    if any(match.example.summary for match in matches):
        return True  # a summary holds only what its takes share
    rests, count = unit_length(np.array([match.rest for match in matches])), len(matches)
    cosines = (rests @ rests.T)[np.triu_indices(count, 1)]
    return count > 1 and bool(np.median(cosines) > SHARED_COSINE)


def _is_bad(match: _Match) -> bool:
    """One poor word does not spoil a transcript, as words in a sentence are often slurred."""
    is_one_take = len(match.example.entries) == 1 and not match.example.summary
    return is_one_take and match.agreement < BAD_TAKE_AGREEMENT


def _warn(message: str) -> None:
    warnings.warn(message, FewwordsWarning, stacklevel=3)
