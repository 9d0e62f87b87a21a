"""The paths that lost to the best one.

Any other path must join the best one somewhere, so it shows as a losing arc into one of the best
path's nodes. These arcs are the word lattice, which the search has already scored.
"""

import heapq
import itertools
import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from fewwords.engines.embedding.search.decoder import Decoder
from fewwords.engines.embedding.search.graph import NO_ENTRY, PathSegment, SearchGraph, words_of

MAX_MARGIN = 1.5
"""A rival that is this far behind casts no doubt."""
LATE_FRAMES = 4
"""A rival may end this much later than the word that it competes with."""
MAX_REPEATS = 100
"""Of paths in a row that give a result which is already known."""


class _Rival(NamedTuple):
    behind: float
    """In score."""
    end: int
    frames: int
    """Its last cell, and how many frames it takes to get there."""


def margins(graph: SearchGraph, decoder: Decoder, segments: Sequence[PathSegment]) -> list[float]:
    """`Hypothesis.margins`, for the best path."""
    said, network = _entries(segments), graph.network
    found: list[float] = []
    for number, segment in enumerate(segments):
        if segment.entry == NO_ENTRY:
            continue
        rest, margin = said[len(found) + 1 :], MAX_MARGIN
        for rival in _rivals(graph, decoder, segment, segments[number + 1 :], MAX_MARGIN):
            # With no tags any other arc changes the result, which saves a backtrace.
            if network.meaning_of is None or network.differs(
                [*_entries(_trace(graph, decoder, rival)), *rest], said
            ):
                margin = rival.behind
                break
        found.append(margin)
    return found


def n_best(graph: SearchGraph, decoder: Decoder) -> Iterator[tuple[float, list[PathSegment]]]:
    """The whole paths that give distinct results, best first, each with how far it is behind.

    Each is an earlier one in which the start, up to some node, is replaced by a rival.
    """
    scores, order = graph.scores_at_finals(decoder), itertools.count()
    waiting: list[tuple[_Rival, int, list[PathSegment]]] = [
        (_Rival(float(scores.max() - scores[n]), graph.finals[n], decoder.frames), next(order), [])
        for n in np.flatnonzero(np.isfinite(scores))
    ]
    heapq.heapify(waiting)
    given: list[list[int]] = []
    repeats = 0
    while waiting and repeats < MAX_REPEATS:
        rival, _, rest = heapq.heappop(waiting)
        start = _trace(graph, decoder, rival)
        path, said = start + rest, _entries(start + rest)
        if not all(graph.network.differs(said, earlier) for earlier in given):
            repeats += 1
            continue
        given.append(said)
        repeats = 0
        yield rival.behind, path
        # A rival's own last word has the same rivals as the word that it replaced.
        is_rival = rival.end < graph.states.first_node
        for number, segment in enumerate(start[:-1] if is_rival else start):
            later = path[number + 1 :]
            for behind, end, frames in _rivals(graph, decoder, segment, later, math.inf):
                item = _Rival(rival.behind + behind, end, frames), next(order), _from(later, frames)
                heapq.heappush(waiting, item)


def _rivals(
    graph: SearchGraph,
    decoder: Decoder,
    segment: PathSegment,
    later: Sequence[PathSegment],
    within: float,
) -> list[_Rival]:
    """The best path through each other arc that ends where `segment` does, best first."""
    node = int(graph.targets[segment.last_state])
    gap = len(later[0].units) if later and later[0].entry == NO_ENTRY else 0
    no_rivals = (NO_ENTRY, graph.arcs[segment.last_state])  # a word's variants share its arc
    by_arc: dict[int, _Rival] = {}
    for frames in {segment.end, segment.end + min(gap, LATE_FRAMES)}:
        states, scores = decoder.exit_scores(node, frames - 1)
        behind = scores.max() - scores
        for index in np.flatnonzero(behind < within).tolist():
            if (arc := int(graph.arcs[state := int(states[index])])) not in no_rivals:
                rival = _Rival(float(behind[index]), state, frames)
                by_arc[arc] = min(rival, by_arc.get(arc, rival))
    return sorted(by_arc.values())


def _trace(graph: SearchGraph, decoder: Decoder, rival: _Rival) -> list[PathSegment]:
    return graph.segments(decoder.best_path(rival.end, rival.frames))


def _from(segments: Sequence[PathSegment], frame: int) -> list[PathSegment]:
    """`segments`, less what comes before `frame`."""
    return [
        each
        if each.start >= frame
        else replace(each, start=frame, units=each.units[frame - each.start :])
        for each in segments
        if each.end > frame
    ]


def _entries(segments: Sequence[PathSegment]) -> list[int]:
    return [word.entry for word in words_of(segments)]
