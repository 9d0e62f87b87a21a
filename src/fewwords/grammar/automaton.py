"""A grammar as a nondeterministic automaton over words, with marks on some of its moves."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from fewwords.errors import GrammarError
from fewwords.grammar.meaning import Kind, Mark, Meaning, interpret

START, END = 0, 1
MAX_STATES = 200_000
MAX_SUBSET_WORK = 2_000_000

Table = list[dict[str, int]]
"""A deterministic automaton: for each state, where each word leads."""


class Move(NamedTuple):
    target: int
    word: str | None
    mark: Mark | None


class Automaton:
    def __init__(self) -> None:
        self._moves: list[list[Move]] = [[], []]
        self.kinds: set[Kind] = set()
        """Of the marks on its moves."""
        self.word_lines: dict[str, int | None] = {}
        """A line of the grammar on which each word stands."""

    def add_state(self) -> int:
        if len(self._moves) >= MAX_STATES:
            raise GrammarError(f"it expands to more than {MAX_STATES:,} states. Simplify it.")
        self._moves.append([])
        return len(self._moves) - 1

    def link(
        self,
        source: int,
        target: int | None = None,
        *,
        word: str | None = None,
        mark: Mark | None = None,
    ) -> int:
        """Add a move, to a new state unless `target` is given, and return its target."""
        target = self.add_state() if target is None else target
        self._moves[source].append(Move(target, word, mark))
        if mark:
            self.kinds.add(mark.kind)
        return target

    def meaning(self, words: Sequence[str]) -> Meaning | None:
        """The meaning of the first way to match `words`, or None if there is none."""
        reached = self._closure([(START, ())])
        for word in words:
            reached = self._closure(
                (move.target, (*marks, Mark(Kind.WORD, word)))
                for state, marks in reached.items()
                for move in self._moves[state]
                if move.word == word
            )
        return interpret(reached[END], has_value=Kind.TAG in self.kinds) if END in reached else None

    def determinise(self) -> tuple[Table, set[int]]:
        """The subset construction: a table that starts at state 0, and its final states.

        A subset keeps only the end state and the states that a word leaves. That merges most of the
        states that a full minimisation would.
        """
        numbers: dict[frozenset[int], int] = {}
        subsets: list[frozenset[int]] = []
        work = 0

        def number(states: Iterable[int]) -> int:
            nonlocal work
            closure = self._closure((state, ()) for state in states)
            if (work := work + len(closure)) > MAX_SUBSET_WORK:
                raise GrammarError("it has too many overlapping alternatives. Simplify it.")
            subset = frozenset(
                state
                for state in closure
                if state == END or any(move.word for move in self._moves[state])
            )
            if numbers.setdefault(subset, len(subsets)) == len(subsets):
                subsets.append(subset)
            return numbers[subset]

        number([START])
        table: Table = []
        known: dict[tuple[int, ...], int] = {}
        for subset in subsets:  # grows as it is read
            targets: dict[str, list[int]] = {}
            for state in sorted(subset):
                for move in self._moves[state]:
                    if move.word:
                        targets.setdefault(move.word, []).append(self._skip_ahead(move.target))
            row = {}
            for word, states in targets.items():
                if (key := tuple(states)) not in known:
                    known[key] = number(states)
                row[word] = known[key]
            table.append(row)
        return table, {index for index, subset in enumerate(subsets) if END in subset}

    def _skip_ahead(self, state: int) -> int:
        """Follow a chain of wordless moves, so that a list's many words share one closure."""
        seen = {state}
        while len(moves := self._moves[state]) == 1 and not moves[0].word:
            if (state := moves[0].target) in seen:
                break
            seen.add(state)
        return state

    def _closure(
        self, seeds: Iterable[tuple[int, tuple[Mark, ...]]]
    ) -> dict[int, tuple[Mark, ...]]:
        """The states reachable with no word, each with the marks on the first way to it."""
        reached: dict[int, tuple[Mark, ...]] = {}
        stack = list(seeds)[::-1]
        while stack:
            state, marks = stack.pop()
            if state not in reached:
                reached[state] = marks
                stack += [
                    (move.target, (*marks, move.mark) if move.mark else marks)
                    for move in reversed(self._moves[state])
                    if not move.word
                ]
        return reached
