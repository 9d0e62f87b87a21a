"""Word networks: which sequences of entries an utterance may be."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from fewwords.corpus.spelling import describe_unknown
from fewwords.errors import GrammarError
from fewwords.grammar.automaton import Table
from fewwords.grammar.meaning import Meaning

CACHED_NETWORKS = 16


class Arc(NamedTuple):
    source: int
    target: int
    entry: int
    """An index into the model's entries."""


@dataclass(frozen=True, eq=False)
class Network:
    """A finite automaton over entries, which starts at node 0.

    An engine keeps what it compiles from a network while that lives, hence the caches below.
    """

    nodes: int
    arcs: tuple[Arc, ...]
    finals: tuple[int, ...]
    is_free: bool = False
    """Whether this is no constraint, so that each word is accepted or rejected alone."""
    is_count: bool = False
    """Whether this limits only the number of entries."""
    meaning_of: Callable[[Sequence[int]], Meaning | None] | None = None
    """A sentence's value, intent and slots, if the grammar has tags. If not, its words count."""

    def differs(self, first: Sequence[int], second: Sequence[int]) -> bool:
        """Whether two sentences give different results."""
        if self.meaning_of is None:
            return first != second
        return self.meaning_of(first) != self.meaning_of(second)


@lru_cache(maxsize=CACHED_NETWORKS)
def any_sequence(entries: int) -> Network:
    return Network(1, tuple(Arc(0, 0, entry) for entry in range(entries)), (0,), is_free=True)


@lru_cache(maxsize=CACHED_NETWORKS)
def counted(entries: int, fewest: int, most: int) -> Network:
    """Any `fewest` to `most` entries."""
    arcs = tuple(Arc(node, node + 1, entry) for node in range(most) for entry in range(entries))
    return Network(most + 1, arcs, tuple(range(fewest, most + 1)), is_count=True)


@lru_cache(maxsize=CACHED_NETWORKS)
def one_of(entries: int) -> Network:
    """One entry. Entry `e` ends at node `e + 1`, so one search scores them all."""
    arcs = tuple(Arc(0, entry + 1, entry) for entry in range(entries))
    return Network(entries + 1, arcs, tuple(range(1, entries + 1)))


@lru_cache(maxsize=CACHED_NETWORKS)
def exactly(sequence: tuple[int, ...]) -> Network:
    arcs = tuple(Arc(node, node + 1, entry) for node, entry in enumerate(sequence))
    return Network(len(arcs) + 1, arcs, (len(arcs),))


def over_entries(table: Table, finals: set[int], entries: Sequence[str]) -> Network:
    """Turn an automaton over words into one over entries, which may be several words long."""
    by_first_word = defaultdict(list)
    for entry, text in enumerate(entries):
        by_first_word[text.split()[0]].append((entry, text.split()))
    steps: dict[Arc, list[tuple[int, str]]] = {}
    for source, row in enumerate(table):
        for entry, words in (each for word in row for each in by_first_word[word]):
            state, taken = source, []
            for word in words:
                if word not in table[state]:
                    break
                taken.append((state, word))
                state = table[state][word]
            else:
                steps[Arc(source, state, entry)] = taken

    # A word that no entry covers would silently remove sentences from the grammar.
    can_finish = live_states(table, finals)
    spoken = {word for entry in entries for word in entry.split()}
    arcs = _on_a_full_path(list(steps), finals)
    covered = {step for arc in arcs for step in steps[arc]}
    uncovered = [
        word
        for state, row in enumerate(table)
        for word, target in row.items()
        if target in can_finish and (state, word) not in covered
    ]
    if uncovered:
        unknown = min(uncovered, key=lambda word: (word in spoken, word in entries))
        raise GrammarError(describe_unknown(unknown, entries))
    if not arcs:
        raise GrammarError("it allows no words.")

    return _with_shared_endings(arcs, finals)


def live_states(table: Table, finals: set[int]) -> set[int]:
    """The states from which a sentence can be finished."""
    backwards = ((target, state) for state, row in enumerate(table) for target in row.values())
    return _reachable(finals, backwards)


def _with_shared_endings(arcs: list[Arc], finals: set[int]) -> Network:
    """Merge states that have the same arcs, which shrinks a list of phrases to its pattern."""
    leaving = defaultdict(list)
    for arc in arcs:
        leaving[arc.source].append(arc)
    kept: dict[int, int] = {}  # the state that each is merged into
    first_with: dict[object, int] = {}
    # States are numbered breadth first, so going backwards mostly meets targets before sources.
    for state in sorted({arc.target for arc in arcs} | {0}, reverse=True):
        moves = frozenset((arc.entry, kept.get(arc.target, arc.target)) for arc in leaving[state])
        kept[state] = first_with.setdefault((state in finals, moves), state)
    node = {state: n for n, state in enumerate(dict.fromkeys(map(kept.get, sorted(kept))))}
    merged = (Arc(node[kept[arc.source]], node[kept[arc.target]], arc.entry) for arc in arcs)
    ends = {node[kept[state]] for state in finals & kept.keys()}
    return Network(len(node), tuple(dict.fromkeys(merged)), tuple(sorted(ends)))


def _on_a_full_path(arcs: list[Arc], finals: set[int]) -> list[Arc]:
    started = _reachable({0}, ((arc.source, arc.target) for arc in arcs))
    can_finish = _reachable(finals, ((arc.target, arc.source) for arc in arcs))
    return [arc for arc in arcs if arc.source in started and arc.target in can_finish]


def _reachable(origins: set[int], moves: Iterable[tuple[int, int]]) -> set[int]:
    targets = defaultdict(set)
    for source, target in moves:
        targets[source].add(target)
    reached, frontier = set(origins), list(origins)
    while frontier:
        found = targets[frontier.pop()] - reached
        reached |= found
        frontier += found
    return reached
