"""Expands a network of entries into the states that the decoder searches."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.models import (
    BACKGROUND,
    FILLER,
    FIRST_WORD_UNIT,
    PAUSE,
    WordModels,
)
from fewwords.engines.embedding.search.decoder import Decoder, Path
from fewwords.engines.embedding.search.states import (
    IMPOSSIBLE,
    Indices,
    Labels,
    StateGraph,
    members,
)
from fewwords.errors import GrammarError
from fewwords.grammar.network import Network

NO_ENTRY = -1
MAX_STATES = 10_000_000
PRIOR_WEIGHT = 0.2
"""The score that one unit of a grammar's log-probability is worth. The confidence model finds that
a margin of 1 between rivals is worth about 5 in log-odds."""


@dataclass(frozen=True, eq=False)
class PathSegment:
    """The frames that a path spends in one entry, or in one run of background or filler."""

    entry: int
    model: int
    """The word model, among those of all entries. Like `entry`, it may be NO_ENTRY."""
    start: int
    units: Indices
    """The unit at each frame."""
    last_state: int

    @property
    def end(self) -> int:
        return self.start + len(self.units)


def words_of(path: Iterable[PathSegment]) -> list[PathSegment]:
    """The segments that are entries, without the background and filler between them."""
    return [segment for segment in path if segment.entry != NO_ENTRY]


def unmatched_words(path: Sequence[PathSegment], other: Sequence[PathSegment]) -> list[PathSegment]:
    """The words of `path` that `other` lacks. Of two that overlap one there, the longer matches."""
    candidates, unmatched = words_of(other), []
    for word in sorted(words_of(path), key=lambda word: -len(word.units)):
        for candidate in candidates:
            is_overlapping = candidate.start < word.end and word.start < candidate.end
            if is_overlapping and candidate.entry == word.entry:
                candidates.remove(candidate)
                break
        else:
            unmatched.append(word)
    return unmatched


@dataclass(frozen=True, eq=False)
class SearchGraph:
    network: Network
    states: StateGraph
    entries: Labels
    """The entry that each state is part of, or NO_ENTRY."""
    models: Labels
    """The same for word models."""
    arcs: Labels
    """The network's arc, which the variants of its entry share, or NO_ENTRY."""
    targets: Labels
    """The node to which each state's entry or loop leads."""

    @cached_property
    def finals(self) -> Indices:
        """Where a path may end, as cells."""
        return np.array([self.states.first_node + node for node in self.network.finals])

    @cached_property
    def _final_costs(self) -> Floats:
        return PRIOR_WEIGHT * np.array(self.network.final_costs or 0, np.float32)

    def scores_at_finals(self, decoder: Decoder) -> Floats:
        """The score of the best whole path to each of `finals`."""
        return decoder.node_scores[self.finals - self.states.first_node] - self._final_costs

    def final_scores(self, frame_scores: Floats) -> Floats:
        """`scores_at_finals`, for a search of all of `frame_scores`."""
        return self.scores_at_finals(self._decode(frame_scores))

    def search(self, frame_scores: Floats) -> list[PathSegment]:
        """`best_segments`, for a search of all of `frame_scores`."""
        return self.best_segments(self._decode(frame_scores))

    def best_segments(self, decoder: Decoder) -> list[PathSegment]:
        """The best path to a final node, or nothing if none was reached."""
        scores = self.scores_at_finals(decoder)
        if scores[best := scores.argmax()] == IMPOSSIBLE:
            return []
        return self.segments(decoder.best_path(self.finals[best]))

    def segments(self, path: Path) -> list[PathSegment]:
        units = self.states.units_of(np.array(path.states, np.intp))
        units[path.pauses] = PAUSE
        ends = [*path.entrances[1:], len(units)]
        segments = []
        for start, end in zip(path.entrances, ends, strict=False):
            last = path.states[end - 1]
            entry, model = int(self.entries[last]), int(self.models[last])
            segments.append(PathSegment(entry, model, start, units[start:end], last))
        return segments

    def _decode(self, frame_scores: Floats) -> Decoder:
        decoder = Decoder(self.states)
        decoder.advance(frame_scores)
        return decoder


def expand(network: Network, models: WordModels, *, filler: bool) -> SearchGraph:
    """Give each arc a chain of states for each variant, and each node a loop of background.

    Args:
        filler: Whether each node also gets a loop for speech that is not an entry.
    """
    lengths, tuning = models.lengths, models.tuning
    arcs = np.fromiter(chain.from_iterable(network.arcs), float).reshape(-1, 4)
    word_arc, variant = members(models.variants[arcs[:, 2].astype(np.intp)])
    arc_source, arc_target, arc_entry = arcs[word_arc, :3].astype(np.intp).T
    arc_model = models.first_models[arc_entry] + variant
    loop_units = [BACKGROUND, FILLER] if filler else [BACKGROUND]
    loop_node = np.tile(np.arange(network.nodes), len(loop_units))
    loop_unit = np.repeat(loop_units, network.nodes)
    # A loop is a chain of one state, from a node back to that node.
    source, target = np.append(arc_source, loop_node), np.append(arc_target, loop_node)
    none = np.full(len(loop_node), NO_ENTRY)
    entry, model, arc = (np.append(each, none) for each in (arc_entry, arc_model, word_arc))
    length = np.append(lengths[arc_model], np.ones_like(loop_node))
    if (count := length.sum()) > MAX_STATES:
        raise GrammarError(
            f"The grammar or word count needs {count:,} states, and the limit is {MAX_STATES:,}."
        )
    first_unit = np.append(FIRST_WORD_UNIT + models.first_states[arc_model], loop_unit)
    arc_cost = tuning.word_cost + models.costs[arc_entry] + PRIOR_WEIGHT * arcs[word_arc, 3]
    cost = np.append(arc_cost, tuning.filler_cost * (loop_unit == FILLER)).astype(np.float32)

    order = np.argsort(target, kind="stable")
    chains = source[order], target[order], first_unit[order], length[order], cost[order]
    states = StateGraph(*chains, np.array(network.entries_to_go()), tuning.skip_cost, PAUSE)
    labels = (states.by_cell(each[order]) for each in (entry, model, arc, target))
    return SearchGraph(network, states, *labels)
