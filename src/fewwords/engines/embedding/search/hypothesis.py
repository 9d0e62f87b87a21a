"""The decoder's best path through an utterance, and how near the other paths came to it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.models import FIRST_WORD_UNIT
from fewwords.engines.embedding.acoustic.observations import Observations
from fewwords.engines.embedding.search.decoder import Decoder
from fewwords.engines.embedding.search.graph import NO_ENTRY, PathSegment, SearchGraph, words_of

MAX_MARGIN = 1.5
"""A rival that is this far behind casts no doubt."""
LATE_FRAMES = 4
"""A rival may end this much later than the word that it competes with."""


@dataclass(frozen=True, eq=False)
class Hypothesis:
    start: int
    """The frame of the stream at which the utterance begins. Segments count from there."""
    segments: Sequence[PathSegment]
    margins: Sequence[float]
    """For each word, its lead over the best rival that would change the result."""
    observed: Observations
    faintness: Floats
    scores: Floats

    @cached_property
    def words(self) -> list[PathSegment]:
        return words_of(self.segments)


def score_margins(
    graph: SearchGraph, decoder: Decoder, segments: Sequence[PathSegment]
) -> list[float]:
    """`Hypothesis.margins`.

    Any other path must join the best one somewhere, so it shows as a losing arc into one of the
    best path's nodes. These arcs are the word lattice, which the search has already scored.
    """
    said = [word.entry for word in words_of(segments)]
    margins: list[float] = []
    for number, segment in enumerate(segments):
        if segment.entry != NO_ENTRY:
            rest = said[len(margins) + 1 :]
            rivals = _rivals(graph, decoder, segment, segments[number + 1 :])
            distinct = (m for m, prefix in rivals if graph.network.differs([*prefix, *rest], said))
            margins.append(next(distinct, MAX_MARGIN))
    return margins


def _rivals(
    graph: SearchGraph, decoder: Decoder, word: PathSegment, later: Sequence[PathSegment]
) -> Iterator[tuple[float, list[int]]]:
    """The margin and the entries of each close path that ends where `word` does, best first."""
    node = int(graph.targets[word.last_state])
    gap = len(later[0].units) if later and later[0].entry == NO_ENTRY else 0
    no_rivals = (NO_ENTRY, graph.arcs[word.last_state])  # the word's variants share its arc
    close: dict[int, tuple[float, int]] = {}
    for frame in {word.end - 1, word.end - 1 + min(gap, LATE_FRAMES)}:
        states, scores = decoder.exit_scores(node, frame)
        behind = scores.max() - scores
        for index in np.flatnonzero(behind < MAX_MARGIN).tolist():
            if graph.arcs[state := int(states[index])] not in no_rivals:
                rival = (float(behind[index]), frame)
                close[state] = min(rival, close.get(state, (math.inf, frame)))
    for state, (margin, frame) in sorted(close.items(), key=lambda item: item[1]):
        if graph.network.meaning_of is None:  # any other arc changes the words
            yield margin, [NO_ENTRY]  # stands for them, which saves a backtrace
        else:
            path = graph.segments(decoder.best_path(state, frame + 1))
            yield margin, [word.entry for word in words_of(path)]


class Disagreement(NamedTuple):
    """A place where a grammar or word count kept the path from the best words."""

    cost: float
    """In score. Faint frames count for less, because words in background talk do not matter."""
    frames: int
    """How many the free path spends in words."""
    forced: list[PathSegment]
    free: list[PathSegment]
    """The words there, with and without the constraint."""


def disagreements(hypothesis: Hypothesis, free: Sequence[PathSegment]) -> Iterator[Disagreement]:
    """Where `hypothesis` parts from the `free` path through the same frames."""
    paths = hypothesis.segments, free
    forced, chosen = (np.concatenate([segment.units for segment in path]) for path in paths)
    frames = np.arange(len(forced))
    costs = hypothesis.scores[frames, chosen] - hypothesis.scores[frames, forced]
    costs *= 1 - hypothesis.faintness
    edges = np.flatnonzero(np.diff(forced != chosen, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        words = (_words_in(path, start, end) for path in paths)
        speech = np.count_nonzero(chosen[start:end] >= FIRST_WORD_UNIT)
        yield Disagreement(float(costs[start:end].sum()), int(speech), *words)


def _words_in(path: Sequence[PathSegment], start: int, end: int) -> list[PathSegment]:
    """With those that only touch the frames, because both paths may go on in the same word."""
    return [word for word in words_of(path) if word.start <= end and word.end >= start]
