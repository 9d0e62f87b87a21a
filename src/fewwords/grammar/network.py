"""Word networks: which sequences of entries an utterance may be."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple


class Arc(NamedTuple):
    source: int
    target: int
    entry: int
    """An index into the model's entries."""


@dataclass(frozen=True)
class Network:
    """A finite automaton over entries, which starts at node 0."""

    nodes: int
    arcs: tuple[Arc, ...]
    finals: tuple[int, ...]


def any_sequence(entries: int) -> Network:
    return Network(1, tuple(Arc(0, 0, entry) for entry in range(entries)), (0,))


def counted(entries: int, fewest: int, most: int) -> Network:
    """Any `fewest` to `most` entries."""
    arcs = tuple(Arc(node, node + 1, entry) for node in range(most) for entry in range(entries))
    return Network(most + 1, arcs, tuple(range(fewest, most + 1)))


def one_of(entries: int) -> Network:
    """One entry. Entry `e` ends at node `e + 1`, so one search scores them all."""
    arcs = tuple(Arc(0, entry + 1, entry) for entry in range(entries))
    return Network(entries + 1, arcs, tuple(range(1, entries + 1)))


def exactly(sequence: Sequence[int]) -> Network:
    arcs = tuple(Arc(node, node + 1, entry) for node, entry in enumerate(sequence))
    return Network(len(arcs) + 1, arcs, (len(arcs),))
