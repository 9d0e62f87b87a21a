"""Word networks: which sequences of entries an utterance may be."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import chain
from typing import NamedTuple

from fewwords.corpus.spelling import describe_unknown
from fewwords.errors import GrammarError
from fewwords.grammar.automaton import Automaton, distances
from fewwords.grammar.meaning import Meaning

CACHED_NETWORKS = 16
MAX_COUNTED_ARCS = 100_000


class Arc(NamedTuple):
    source: int
    target: int
    entry: int
    """An index into the model's entries."""
    cost: float = 0.0
    """The negative logarithm of its prior, relative to the likeliest."""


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
    meaning_of: Callable[[Sequence[int]], Meaning | None] | None = None
    """A sentence's value, intent and slots, if the grammar has tags. If not, its words count."""
    final_costs: tuple[float, ...] = ()
    """As `Arc.cost`, for ending at each of `finals`. Empty if there are none."""

    def entries_to_go(self) -> list[int]:
        """For each node, the fewest entries that finish a sentence."""
        found = distances(self.finals, ((arc.target, arc.source) for arc in self.arcs))
        return [found.get(node, 0) for node in range(self.nodes)]

    @cached_property
    def density(self) -> float:
        """The mean share of its entries that a node offers: 1 for a count, and low for a list."""
        sources, entries = {arc.source for arc in self.arcs}, {arc.entry for arc in self.arcs}
        return min(1, len(self.arcs) / (len(sources) * len(entries)))

    def differs(self, first: Sequence[int], second: Sequence[int]) -> bool:
        """Whether two sentences give different results."""
        if self.meaning_of is None:
            return first != second
        return self.meaning_of(first) != self.meaning_of(second)


@lru_cache(maxsize=CACHED_NETWORKS)
def any_sequence(entries: int, step: int = 1) -> Network:
    """Of every `step`th entry."""
    arcs = tuple(Arc(0, 0, entry) for entry in range(0, entries, step))
    return Network(1, arcs, (0,), is_free=True)


@lru_cache(maxsize=CACHED_NETWORKS)
def counted(entries: int, fewest: int, most: int) -> Network:
    """Any `fewest` to `most` entries."""
    if most * entries > MAX_COUNTED_ARCS:
        limit = MAX_COUNTED_ARCS // entries
        raise GrammarError(f"With {entries:,} entries, a word count may be at most {limit:,}.")
    arcs = tuple(Arc(node, node + 1, entry) for node in range(most) for entry in range(entries))
    return Network(most + 1, arcs, tuple(range(fewest, most + 1)))


@lru_cache(maxsize=CACHED_NETWORKS)
def one_of(entries: int) -> Network:
    """One entry. Entry `e` ends at node `e + 1`, so one search scores them all."""
    arcs = tuple(Arc(0, entry + 1, entry) for entry in range(entries))
    return Network(entries + 1, arcs, tuple(range(1, entries + 1)))


@lru_cache(maxsize=CACHED_NETWORKS)
def exactly(sequence: tuple[int, ...]) -> Network:
    arcs = tuple(Arc(node, node + 1, entry) for node, entry in enumerate(sequence))
    return Network(len(arcs) + 1, arcs, (len(arcs),))


def over_entries(automaton: Automaton, entries: Sequence[str]) -> Network:
    """Turn an automaton over words into one over entries, which may be several words long."""
    rows = automaton.rows
    by_first_word = defaultdict(list)
    for entry, text in enumerate(entries):
        first, *rest = text.split()
        by_first_word[first].append((entry, rest))
    leaving: list[list[Arc]] = [[] for _ in rows]
    for source, row in enumerate(rows):
        for word, (after_first, first_cost) in row.items():
            for entry, rest in by_first_word[word]:
                target, cost = after_first, first_cost
                for following in rest:
                    if following not in rows[target]:
                        break
                    target, extra = rows[target][following]
                    cost += extra
                else:
                    leaving[source].append(Arc(source, target, entry, cost))
    if not automaton.words <= set(entries):
        leaving = _covering(automaton, leaving, entries)
    return _minimised(leaving, automaton.finals)


def _covering(
    automaton: Automaton, leaving: list[list[Arc]], entries: Sequence[str]
) -> list[list[Arc]]:
    """The arcs that are on a full path, which must cover every word of the automaton.

    A word that no entry covers would silently remove sentences from the grammar.
    """
    moves = [(arc.source, arc.target) for arcs in leaving for arc in arcs]
    useful = distances({0}, moves).keys() & distances(automaton.finals, (m[::-1] for m in moves))
    leaving = [[arc for arc in arcs if {arc.source, arc.target} <= useful] for arcs in leaving]
    uncovered = [set(row) for row in automaton.rows]
    for arc in chain.from_iterable(leaving):
        state = arc.source
        for word in entries[arc.entry].split():
            uncovered[state].discard(word)
            state, _ = automaton.rows[state][word]
    if words := sorted(set[str]().union(*uncovered)):
        known, spoken = set(entries), {word for entry in entries for word in entry.split()}
        unknown = min(words, key=lambda word: (word in spoken, word in known))
        raise GrammarError(describe_unknown(unknown, entries))
    return leaving


def _minimised(leaving: list[list[Arc]], finals: Mapping[int, float]) -> Network:
    """Merge states that have the same arcs, which shrinks a list of phrases to its pattern.

    Targets are merged before their sources, so the result is minimal where there are no loops.
    """
    kept: dict[int, int] = {}  # the state that each is merged into
    first_with: dict[object, int] = {}
    for state in _post_order(leaving):
        moves = [
            (entry, kept.get(target, target), cost) for _, target, entry, cost in leaving[state]
        ]
        kept[state] = first_with.setdefault((finals.get(state), *sorted(moves)), state)
    states = dict.fromkeys(kept[state] for state in sorted(kept))
    node = {state: number for number, state in enumerate(states)}
    arcs = tuple(
        Arc(node[state], node[kept[target]], entry, cost)
        for state in states
        for _, target, entry, cost in leaving[state]
    )
    ends = {node[state]: finals[state] for state in states if state in finals}
    return Network(len(node), arcs, tuple(ends), final_costs=tuple(ends.values()))


def _post_order(leaving: list[list[Arc]]) -> Iterator[int]:
    """The states that can be reached, each after those that it leads to, other than by a loop."""
    seen, stack = {0}, [(0, iter(leaving[0]))]
    while stack:
        for arc in stack[-1][1]:
            if arc.target not in seen:
                seen.add(arc.target)
                stack.append((arc.target, iter(leaving[arc.target])))
                break
        else:
            yield stack.pop()[0]
