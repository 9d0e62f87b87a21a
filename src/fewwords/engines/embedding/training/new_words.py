"""Adds a grammar's new words to a classifier, and leaves its own word models as they are."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from fewwords.corpus.takes import TypedEntry
from fewwords.engines.embedding.classifier import EmbeddingClassifier
from fewwords.engines.embedding.knowledge import Lexicon
from fewwords.engines.embedding.text.phonemizer import Phonemizer
from fewwords.engines.embedding.tone import contrasts
from fewwords.engines.embedding.training import spelling
from fewwords.engines.embedding.training.assembly import assemble
from fewwords.engines.embedding.training.growing import split_codebook
from fewwords.errors import FewwordsError, GrammarError

REFERENCE_ENTRIES = 20
"""States are scaled against the others that are assembled with them. So this many of the
classifier's own entries go along, or a single new word would be scaled against itself."""


def add_words(classifier: EmbeddingClassifier, words: Sequence[TypedEntry]) -> EmbeddingClassifier:
    """`words` become the last entries. The result is for recognition, and cannot be stored."""
    lexicon, statistics, own = classifier.lexicon, classifier.statistics, classifier.models
    assert statistics is not None  # every format that has a language has them
    phonemizer = Phonemizer(lexicon.language)
    for word in words:
        try:
            phonemizer.pronounce(word.spelling)
        except FewwordsError as error:
            raise GrammarError(f'{word.name}: "{word.entry}" is no entry. {error}') from error

    reference = classifier.entries[:: -(-len(classifier.entries) // REFERENCE_ENTRIES)]
    spellings: dict[str, tuple[str, ...]] = {word.entry: (word.spelling,) for word in words}
    spellings |= {e: lexicon.spellings[e] for e in reference if e not in statistics.recorded}
    new = [word.entry for word in words]
    entries = (*classifier.entries, *new)
    variants = spelling.predict(replace(lexicon, spellings=spellings), entries, None, seed=0)
    codebook = split_codebook(classifier, statistics)[0]
    added = assemble([*new, *reference], statistics, variants, {}, codebook, own.tuning)

    tones = own.tones
    if any(phonemizer.tones(word.spelling) for word in words):
        said = {word.entry: (phonemizer.pronounce(word.spelling),) for word in words}
        whole = Lexicon(
            lexicon.language, {**lexicon.spellings, **spellings}, {**lexicon.pronunciations, **said}
        )
        tones = contrasts.find(entries, statistics.recorded, whole)

    models, states = added.first_models[len(new)], added.states_of(len(new)).start
    joined = replace(
        own,
        variants=np.append(own.variants, added.variants[: len(new)]),
        costs=np.append(own.costs, added.costs[: len(new)]),
        lengths=np.append(own.lengths, added.lengths[:models]),
        takes=np.append(own.takes, added.takes[:models]),
        peaks=np.append(own.peaks, added.peaks[:states]),
        discriminants=np.concatenate([own.discriminants, added.discriminants[:states]]),
        tones=tones,
    )
    return EmbeddingClassifier(
        entries, classifier.encoder, joined, classifier.confidence, lexicon, None
    )
