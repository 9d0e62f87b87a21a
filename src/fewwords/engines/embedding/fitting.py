"""Viterbi training of word models, from takes of one entry or of several with no timings."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustics import WordModels, unit_length
from fewwords.engines.embedding.decoder import Decoder, Indices
from fewwords.engines.embedding.graph import FIRST_WORD_UNIT, NO_ENTRY, expand
from fewwords.engines.embedding.tuning import Tuning
from fewwords.grammar import network
from fewwords.progress import Progress

FRAMES_PER_STATE = 2
MIN_STATES, MAX_STATES = 2, 150
ROUNDS = 3
FLAT_START_ROUNDS = 4
SMOOTHING = 0.05
"""Each state borrows this much from its neighbours, so that one that is always skipped is defined."""
STRAY_GAP_FRAMES = 12


@dataclass(frozen=True, eq=False)
class Occurrence:
    """Where an entry lies in an example."""

    entry: int
    frames: Indices
    progress: NDArray[np.float64]
    """How far through the entry each of those frames is, from 0 up to 1."""

    def states(self, length: int) -> Indices:
        return (self.progress * length).astype(np.intp)


@dataclass(eq=False)
class Example:
    """A take, encoded."""

    entries: tuple[int, ...]
    vectors: Floats
    is_speech: NDArray[np.bool_]
    is_exact: bool = False
    """Whether all of it is the entry, with no background."""
    copies: list[Floats] = field(default_factory=list)
    """Augmented copies. They share the take's alignment, which noise would only make worse."""
    occurrences: list[Occurrence] = field(default_factory=list)

    def state_sums(self, occurrence: Occurrence, length: int) -> Floats:
        """The sum of the vectors of each state, over all copies: shape (length, width)."""
        vectors = self.vectors[occurrence.frames]
        for copy in self.copies:
            stretch = len(copy) / len(self.vectors)
            vectors += copy[((occurrence.frames + 0.5) * stretch).astype(np.intp)]
        members = np.arange(length)[:, None] == occurrence.states(length)
        return np.asarray(members.astype(np.float32) @ vectors)


def fit(
    examples: Sequence[Example], general_units: Floats, tuning: Tuning, progress: Progress
) -> WordModels:
    """Alternate between estimating the models and aligning `examples`, which are left aligned."""
    for example in examples:
        example.occurrences = list(_split_evenly(example))
    has_transcripts = any(len(example.entries) > 1 for example in examples)
    rounds = ROUNDS + FLAT_START_ROUNDS * has_transcripts
    models = _estimate(examples, _lengths(examples), general_units, tuning)
    for number in range(rounds):
        aligner = _Aligner(models)
        for done, example in enumerate(examples, start=1):
            example.occurrences = aligner.align(example) or example.occurrences
            progress("Training", number * len(examples) + done, rounds * len(examples))
        # The entries' durations are known only once a flat start has found their boundaries.
        lengths = _lengths(examples) if number < rounds - ROUNDS else models.lengths
        models = _estimate(examples, lengths, general_units, tuning)
    return models


def smooth(sums: Floats) -> Floats:
    """One entry's state directions, from the sums of their frames."""
    distance = np.abs(np.subtract.outer(np.arange(len(sums)), np.arange(len(sums))))
    return unit_length((SMOOTHING**distance).astype(np.float32) @ sums)


def _split_evenly(example: Example) -> Iterator[Occurrence]:
    frames = np.flatnonzero(example.is_speech)
    if example.is_exact or len(frames) < MIN_STATES * len(example.entries):
        frames = np.arange(len(example.vectors))
    elif len(example.entries) == 1:
        # A cough or a click, well apart from the word, must not become part of it.
        runs = np.split(frames, 1 + np.flatnonzero(np.diff(frames) > STRAY_GAP_FRAMES))
        kept = [run for run in runs if len(run) >= 0.3 * max(map(len, runs))]
        frames = np.arange(kept[0][0], kept[-1][-1] + 1)
    parts = np.array_split(frames, len(example.entries))
    for entry, part in zip(example.entries, parts, strict=True):
        yield Occurrence(entry, part, (np.arange(len(part)) + 0.5) / max(1, len(part)))


def _lengths(examples: Sequence[Example]) -> Indices:
    durations: dict[int, list[int]] = {}
    for example in examples:
        for occurrence in example.occurrences:
            durations.setdefault(occurrence.entry, []).append(
                int(example.is_speech[occurrence.frames].sum())
                if not example.is_exact
                else len(occurrence.frames)
            )
    typical = np.array([np.median(durations[entry]) for entry in range(len(durations))])
    return np.asarray(np.round(typical / FRAMES_PER_STATE).clip(MIN_STATES, MAX_STATES), np.intp)


def _estimate(
    examples: Sequence[Example], lengths: Indices, general_units: Floats, tuning: Tuning
) -> WordModels:
    sums = [np.zeros((length, general_units.shape[1]), np.float32) for length in lengths]
    for example in examples:
        for occurrence in example.occurrences:
            sums[occurrence.entry] += example.state_sums(occurrence, lengths[occurrence.entry])
    return WordModels(lengths, np.concatenate(list(map(smooth, sums))), general_units, tuning)


class _Aligner:
    def __init__(self, models: WordModels) -> None:
        self._models = models
        self._graph = lru_cache(maxsize=4096)(
            lambda said: expand(network.exactly(said), models.lengths, models.tuning, filler=False)
        )

    def align(self, example: Example) -> list[Occurrence]:
        """Where each entry lies, or nothing if the example is too short for its models."""
        models, graph = self._models, self._graph(example.entries)
        decoder = Decoder(graph.states)
        decoder.advance(models.score(example.vectors, example.is_exact))
        if not np.isfinite(decoder.scores[graph.finals[0]]):
            return []
        occurrences = []
        for stretch in graph.stretches(decoder.best_path(graph.finals[0])):
            if stretch.entry != NO_ENTRY:
                states = stretch.units - FIRST_WORD_UNIT - models.first_states[stretch.entry]
                progress = (states + 0.5) / models.lengths[stretch.entry]
                occurrences.append(
                    Occurrence(stretch.entry, np.arange(stretch.start, stretch.end), progress)
                )
        return occurrences
