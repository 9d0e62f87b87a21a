"""The graph that the decoder searches, and the part of it that is active at one time.

A *chain* is a left-to-right run of states from one *node* to another. A state consumes a frame, and
a node consumes none. Scores are kept in a row of *cells*, laid out so that a state's predecessors
are the two cells before it:

    padding | entrance, state, state, ... | entrance, state, ... | node, node, ...

A chain's entrance holds the score of its source node, less the chain's cost.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats

Indices = NDArray[np.intp]
Labels = NDArray[np.int32]
"""A number for each cell before the nodes, of which there may be millions."""

IMPOSSIBLE = np.float32(-np.inf)
ACTIVE_CELLS = 30_000
"""Pruning keeps this many, and room for the chains that the very best paths may take next."""
LOOKAHEAD_STATES = 12
"""A path this near the end of its chain makes the chains that follow it active."""


@dataclass(frozen=True, eq=False)
class StateGraph:
    """Every path starts at node 0, and every node has a chain to itself. Arrays are (chains,)."""

    sources: Indices
    targets: Indices
    """In ascending order."""
    first_units: Indices
    """The column of the frame scores that the first state takes. The others take the next ones."""
    lengths: Indices
    costs: Floats
    to_go: Indices
    """(nodes,): the fewest entries from each to the end of a sentence."""
    skip_cost: float
    pause_unit: int

    @property
    def nodes(self) -> int:
        return len(self.to_go)

    @cached_property
    def entrances(self) -> Indices:
        return np.asarray((self.lengths + 1).cumsum() - self.lengths)

    @cached_property
    def first_node(self) -> int:
        """The cell of node 0."""
        return int(self.entrances[-1] + self.lengths[-1]) + 1

    @cached_property
    def width(self) -> int:
        """About the most cells that are active at once.

        There is room for all that leaves one node at each distance from the end, and two more.
        """
        busiest = int(np.bincount(self.sources, self.lengths + 1).max())
        room = ACTIVE_CELLS + busiest * (int(self.to_go.max()) + 3)
        return min(self.first_node + self.nodes, room)

    @property
    def is_pruned(self) -> bool:
        return self.width < self.first_node + self.nodes

    @cached_property
    def at_start(self) -> ActiveSet:
        return ActiveSet(self, np.flatnonzero((self.sources == 0) | (not self.is_pruned)))

    def by_cell(self, values: Indices) -> Labels:
        """Each chain's value for each of its cells, after one for the padding."""
        counts = np.concatenate([[1], self.lengths + 1])
        return np.concatenate([[0], values]).astype(np.int32).repeat(counts)

    def units_of(self, states: Indices) -> Indices:
        chains = self.entrances.searchsorted(states) - 1
        return self.first_units[chains] + (states - self.entrances[chains] - 1)

    def pruned(self, active: ActiveSet, row: Floats) -> ActiveSet:
        """The best chains by the scores in `row`, among the `active` and those that come next.

        A path competes only with its *peers*, which have as many entries to go. Where noise hides
        a word, the best paths of all have too few words ever to finish.
        """
        cells = row[: active.first_node]
        near_end = np.where(active.is_near_end, cells, IMPOSSIBLE)
        by_node = np.full(self.nodes, IMPOSSIBLE)
        by_node[active.nodes] = np.maximum.reduceat(near_end, active.entrances[active.exit_starts])
        by_chain = by_node[self.sources]
        own = np.maximum.reduceat(cells, active.entrances)
        by_chain[active.chains] = np.maximum(by_chain[active.chains], own)
        chains = np.flatnonzero(by_chain > IMPOSSIBLE)
        scores, to_go = by_chain[chains], self.to_go[self.sources[chains]]
        best_peers = np.full(to_go.max() + 1, IMPOSSIBLE)
        np.maximum.at(best_peers, to_go, scores)
        ranked = chains[np.lexsort((-scores, best_peers[to_go] - scores))]
        return ActiveSet(self, np.sort(ranked[(self.lengths[ranked] + 1).cumsum() <= self.width]))


class ActiveSet:
    """Some chains of a graph and the nodes that they lead to, laid out as a row of their own."""

    def __init__(self, graph: StateGraph, chains: Indices) -> None:
        self.chains = chains
        lengths, sources = graph.lengths[chains], graph.sources[chains]
        self.exits = (lengths + 1).cumsum()
        self.entrances = self.exits - lengths
        self.first_node = int(self.exits[-1]) + 1
        self._targets = graph.targets[chains]
        self.exit_starts = np.flatnonzero(np.diff(self._targets, prepend=-1))
        """(nodes,): where the chains that lead to each node begin in `exits`."""
        self.nodes = self._targets[self.exit_starts]
        self.sources = self.nodes.searchsorted(sources).clip(max=len(self.nodes) - 1)
        """(chains,): an index into `nodes`, or any if the source is not active."""
        self.costs = np.where(self.nodes[self.sources] == sources, graph.costs[chains], -IMPOSSIBLE)

        chain, place = (np.concatenate([[0], each]) for each in members(lengths + 1))
        cells = graph.entrances[chains][chain] + place
        cells[0] = 0
        self.cells = np.append(cells, graph.first_node + self.nodes)
        """The graph's number for each cell, in ascending order."""
        units = graph.first_units[chains][chain] + np.maximum(place - 1, 0)
        self.units = np.append(units, np.zeros_like(self.nodes))
        self.skips = np.where(place[2:] > 1, np.float32(-graph.skip_cost), IMPOSSIBLE)
        """From the third cell on: the score of a move from two cells back."""
        remaining = lengths[chain] - place
        self.is_near_end = (place > 0) & (remaining < LOOKAHEAD_STATES)
        self.depths = np.minimum(place - 1, remaining)
        """How far each state is from the nearer end of its chain. Other cells have -1."""

    def exits_to(self, node: int) -> Indices:
        return self.exits[self._targets.searchsorted(node) : self._targets.searchsorted(node + 1)]

    def start_row(self) -> Floats:
        """The scores before any frame, for a set that has node 0."""
        row = np.full(len(self.cells), IMPOSSIBLE)
        row[self.first_node] = 0
        return self._entered(row)

    def carry(self, earlier: ActiveSet, row: Floats) -> Floats:
        """This set's part of a `row` of the `earlier` one."""
        places = earlier.cells.searchsorted(self.cells).clip(max=len(row) - 1)
        return self._entered(np.where(earlier.cells[places] == self.cells, row[places], IMPOSSIBLE))

    def _entered(self, row: Floats) -> Floats:
        row[self.entrances] = row[self.first_node :][self.sources] - self.costs
        return row


def members(sizes: Indices) -> tuple[Indices, Indices]:
    """For groups of these sizes laid end to end, each member's group and its place in that."""
    group = np.repeat(np.arange(len(sizes)), sizes)
    return group, np.arange(len(group)) - (sizes.cumsum() - sizes)[group]
