"""Compiles rules to a deterministic automaton over words. Tags play no part in it.

A *cost* is how much less likely a sentence is than the likeliest, as a natural logarithm.
"""

import heapq
import math
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

from fewwords.errors import GrammarError
from fewwords.grammar.rules import Choice, Items, Mark

MAX_STATES = 200_000
MAX_SUBSET_WORK = 2_000_000
"""Each character of a grammar adds one to both limits, so they stop only one that multiplies."""
COST_STEP = 0.1
MAX_COST_STEPS = 200
"""Costs are counted in steps, up to a limit, so that weighted loops have finitely many subsets."""

_END = 0
type _Subset = tuple[tuple[int, int], ...]
"""States, each with the cost that is still to be paid for being in it."""


class Automaton(NamedTuple):
    """It starts at state 0, and every word leads on to the end of some sentence."""

    rows: list[dict[str, tuple[int, float]]]
    """For each state, where each word leads, and at what cost."""
    finals: dict[int, float]
    """The cost of ending at each state that allows it."""

    @property
    def words(self) -> set[str]:
        return set().union(*self.rows)


def compile_rules(public: Choice, characters: int) -> Automaton:
    expansion = _Expansion(MAX_STATES + characters)
    start = expansion.of((public,), _END)
    rows, finals = _determinise(expansion, start, MAX_SUBSET_WORK + characters)
    if expansion.has_dead_ends:
        moves = ((target, state) for state, row in enumerate(rows) for target, _ in row.values())
        live = distances(finals, moves)
        rows = [{word: move for word, move in row.items() if move[0] in live} for row in rows]
    if not rows[0]:
        raise GrammarError("it allows no words.")
    return Automaton(rows, finals)


def distances(origins: Iterable[int], moves: Iterable[tuple[int, int]]) -> dict[int, int]:
    """The fewest `moves` to each state that can be reached from `origins`."""
    targets = defaultdict(list)
    for source, target in moves:
        targets[source].append(target)
    queue = list(found := dict.fromkeys(origins, 0))
    for state in queue:  # grows as it is read
        for target in targets.get(state, ()):
            if target not in found:
                found[target] = found[state] + 1
                queue.append(target)
    return found


class _Expansion:
    """A nondeterministic automaton, built from the end backwards.

    A state stands for an item and the state after it, and is made only once. So the sentences of a
    list share their endings, and so do rules that end in one another, as a check digit's do.
    """

    def __init__(self, max_states: int) -> None:
        self.steps: list[tuple[str | Choice | None, int]] = [(None, _END)]
        """Each state's item, and the state after it."""
        self.forks: dict[int, list[tuple[int, int]]] = {}
        """The states that take no word, with the cost and the target of each of their moves."""
        self.has_dead_ends = False
        self._states: dict[tuple[str | Choice | None, int], int] = {}
        self._open: dict[Choice, int] = {}
        self._max_states = max_states

    def of(self, items: Items, target: int) -> int:
        """The state from which `items` lead to `target`."""
        is_tagged = False
        for item in reversed(items):
            if type(item) is str:
                target = self._states.get(step := (item, target)) or self._add(step)
            elif isinstance(item, Choice):
                target = self._choice(item, self._before_tag(target) if is_tagged else target)
            is_tagged = type(item) is Mark
        return target

    def _before_tag(self, target: int) -> int:
        """A state of its own, because a rule that is followed by a tag is not at the very end."""
        if (step := (None, target)) not in self._states:
            self.forks[self._add(step)] = [(0, target)]
        return self._states[step]

    def _choice(self, choice: Choice, target: int) -> int:
        if not choice.is_defined:
            raise GrammarError(f"the rule {choice.name} is not defined.")
        if len(choice.options) == 1 and Choice not in map(type, choice.options[0]):
            return self.of(choice.options[0], target)  # plain words need no state of their own
        if self._open.get(choice, target) != target:
            raise GrammarError(f"the rule {choice.name} may refer to itself only at its very end.")
        if state := self._states.get((choice, target)):
            self.has_dead_ends |= choice in self._open and bool(choice.name)  # it may never end
            return state
        state, self._open[choice] = self._add((choice, target)), target
        starts = [self.of(option, target) for option in choice.options]
        del self._open[choice]
        top = math.log(max(choice.weights, default=1))
        costs = [round((top - math.log(weight)) / COST_STEP) for weight in choice.weights]
        self.forks[state] = list(zip(costs or [0] * len(starts), starts, strict=True))
        self.has_dead_ends |= not starts
        return state

    def _add(self, step: tuple[str | Choice | None, int]) -> int:
        if (state := len(self.steps)) >= self._max_states:
            raise GrammarError(f"it expands to more than {state:,} states. Simplify it.")
        self._states[step] = state
        self.steps.append(step)
        return state


def _determinise(expansion: _Expansion, start: int, max_work: int) -> Automaton:
    """The weighted subset construction, which pays each cost as early as it is certain."""
    steps, forks = expansion.steps, expansion.forks
    numbers: dict[_Subset, int] = {}
    subsets: list[_Subset] = []
    work = 0

    def closure(seeds: _Subset) -> _Subset:
        """The states that take a word or end, each by its cheapest way from `seeds`."""
        nonlocal work
        costs: dict[int, int] = {}
        queue = sorted((cost, state) for state, cost in seeds)
        while queue:
            cost, state = heapq.heappop(queue)
            work += 1
            if state not in costs:
                costs[state] = cost
                for extra, target in forks.get(state, ()):
                    heapq.heappush(queue, (cost + extra, target))
        if work > max_work:
            raise GrammarError("it has too many overlapping alternatives. Simplify it.")
        return tuple(sorted(each for each in costs.items() if each[0] not in forks))

    def number(seeds: _Subset) -> int:
        if seeds not in numbers:  # the many words of a list have the same seeds
            subset = closure(seeds) if len(seeds) > 1 or seeds[0][0] in forks else seeds
            if subset not in numbers:
                numbers[subset] = len(subsets)
                subsets.append(subset)
            numbers[seeds] = numbers[subset]
        return numbers[seeds]

    number(((start, 0),))
    automaton = Automaton([], {})
    for index, subset in enumerate(subsets):  # grows as it is read
        moves = defaultdict(list)
        for state, cost in subset:
            word, target = steps[state]
            if isinstance(word, str):
                moves[word].append((target, cost))
            else:
                automaton.finals[index] = cost * COST_STEP
        row = {}
        for word, seeds in moves.items():
            least = min(cost for _, cost in seeds)
            rest = tuple((state, min(cost - least, MAX_COST_STEPS)) for state, cost in seeds)
            row[word] = number(rest), least * COST_STEP
        automaton.rows.append(row)
    return automaton
