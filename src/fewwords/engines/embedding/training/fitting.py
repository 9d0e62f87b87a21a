"""Viterbi training of word models, from takes of one entry or of several with no timings."""

import warnings
from collections import defaultdict
from collections.abc import Sequence
from functools import lru_cache, partial

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.models import WordModels
from fewwords.engines.embedding.knowledge import EntryStatistics
from fewwords.engines.embedding.search.states import Indices
from fewwords.engines.embedding.tone.contours import Moments, measured
from fewwords.engines.embedding.training import locating
from fewwords.engines.embedding.training.alignment import MAX_ALIGNERS, Aligner
from fewwords.engines.embedding.training.examples import Example, directions, states_for
from fewwords.engines.embedding.tuning import Tuning
from fewwords.errors import FewwordsWarning
from fewwords.progress import Progress

ROUNDS = 2
"""Of alignment, once the entries' lengths are settled."""
TRANSCRIPT_ROUNDS = 4
"""Before those, where takes have several entries, whose boundaries must be found."""
RARITY_WEIGHT = 0.12
"""Scales the log prior. It can decide between phones, but is too slight to outweigh a word."""
MIN_SYLLABLE_FRAMES = 8
"""Anything shorter, such as a phone, carries no tone."""


def fit(
    examples: Sequence[Example], codebook: Floats, tuning: Tuning, progress: Progress
) -> list[EntryStatistics]:
    """Alternate between estimating the models and aligning `examples`, which are left aligned.

    An example that has no occurrences yet gets a flat start.
    """
    takes = np.bincount([entry for each in examples for entry in each.entries * each.takes])
    costs = rarity_costs(takes)
    isolated = defaultdict(list)
    for example in examples:
        example.occurrences = example.occurrences or list(locating.flat_start(example))
        if example.is_isolated:
            isolated[example.entries[0]].append(example)
    for own in isolated.values():
        locating.set_aside_long_takes(own)
    has_transcripts = any(len(example.entries) > 1 for example in examples)
    first_rounds = 1 + TRANSCRIPT_ROUNDS * has_transcripts
    rounds = first_rounds + ROUNDS
    for number in range(rounds):
        if number <= first_rounds:
            lengths = _lengths(examples, len(takes))
        chains = [[directions(sums)] for sums in _state_sums(examples, lengths)]
        unaligned = _realign(examples, WordModels.of(chains, costs, codebook, tuning))
        if number == first_rounds - 1:
            for entry, own in isolated.items():
                locating.trim_unshared_ends(own, lengths[entry])
        progress("Training", number + 1, rounds)
    for example in unaligned:
        message = f"{example.name} is too short for what it should say. Check that it is whole."
        warnings.warn(message, FewwordsWarning, stacklevel=4)
    sums, speakers = _state_sums(examples, lengths), _speakers(examples, len(takes))
    contours = _contours(examples, len(takes))
    return list(map(EntryStatistics, sums, takes.tolist(), speakers, contours, strict=True))


def rarity_costs(takes: Indices) -> Floats:
    """`WordModels.costs`. Nothing shows that an entry with no takes is rare, so it pays none."""
    most = takes.max(initial=1)
    return np.asarray(RARITY_WEIGHT * np.log(most / np.where(takes, takes, most)), np.float32)


def _realign(examples: Sequence[Example], models: WordModels) -> list[Example]:
    """Align each example again. Return those too short for it, which keep their last alignment."""
    aligner_of = lru_cache(maxsize=MAX_ALIGNERS)(partial(Aligner, models))
    unaligned = []
    for example in examples:
        # A filler would swallow the words of a transcript, whose first models are poor.
        aligner = aligner_of(example.entries, filler=example.is_isolated)
        if occurrences := aligner.align(example):
            example.occurrences = occurrences
        else:
            unaligned.append(example)
    return unaligned


def _lengths(examples: Sequence[Example], entries: int) -> list[int]:
    durations: list[list[int]] = [[] for _ in range(entries)]
    for example in examples:
        for occurrence in example.occurrences:
            is_speech = example.observed.speech[occurrence.frames] > 0
            durations[occurrence.entry] += [int(is_speech.sum())] * example.takes
    return [states_for(float(np.median(each))) for each in durations]


def _speakers(examples: Sequence[Example], entries: int) -> list[int]:
    """A model keeps no names, so a speaker who adds takes to it later counts twice."""
    counts, names = [0] * entries, defaultdict(set)
    for example in examples:
        for entry in example.entries:
            if example.summary:
                counts[entry] += example.summary.speakers
            elif example.speaker is not None:
                names[entry].add(example.speaker)
    return [max(1, count + len(names[entry])) for entry, count in enumerate(counts)]


def _contours(examples: Sequence[Example], entries: int) -> list[Moments]:
    moments = [Moments()] * entries
    for example in examples:
        if example.summary:
            moments[example.entries[0]] += example.summary.contours
            continue
        for found in example.occurrences:
            if len(found.frames) >= MIN_SYLLABLE_FRAMES:
                moments[found.entry] += Moments.of(measured(example.observed, found.frames))
    return moments


def _state_sums(examples: Sequence[Example], lengths: Sequence[int]) -> list[Floats]:
    sums = [np.zeros((length, examples[0].versions.shape[2]), np.float32) for length in lengths]
    for example in examples:
        for occurrence in example.occurrences:
            sums[occurrence.entry] += example.state_sums(occurrence, lengths[occurrence.entry])
    return sums
