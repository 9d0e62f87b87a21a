"""The words that a vocabulary needs before it can say every sentence of a grammar."""

from collections.abc import Collection, Iterable
from difflib import get_close_matches
from functools import cache

from fewwords.grammar.automaton import Automaton

Words = tuple[str, ...]

NEAR_RATIO = 0.75
"""One wrong letter in four."""
MAX_MISSPELT = 20
"""More new words than this in one choice are a list, whatever else it has."""


def missing_words(automaton: Automaton, entries: Iterable[str]) -> list[str]:
    """The words left over when each sentence is split into `entries`, longest phrase first.

    A word that occurs only inside a known phrase is not missing. The search pairs each state with
    the words that are pending there, which are those that may yet complete a phrase.
    """
    known = {tuple(entry.split()) for entry in entries}
    beginnings = {phrase[:size] for phrase in known for size in range(1, len(phrase))}
    absent = {word for word in automaton.words if (word,) not in known}
    if not (absent and beginnings):
        return sorted(absent)
    missing: set[str] = set()

    def settle(pending: Words, *, at_end: bool) -> Words:
        while pending and (at_end or pending not in beginnings):
            sizes = (size for size in range(len(pending), 0, -1) if pending[:size] in known)
            if (size := next(sizes, None)) is None:
                missing.add(pending[0])
            pending = pending[size or 1 :]
        return pending

    frontier: list[tuple[int, Words]] = [(0, ())]
    seen = set(frontier)
    while frontier:
        state, pending = frontier.pop()
        if state in automaton.finals:
            settle(pending, at_end=True)
        moves = automaton.rows[state].items()
        found = {(to, settle((*pending, word), at_end=False)) for word, (to, _) in moves} - seen
        seen |= found
        frontier += found
    return sorted(missing)


def find_misspelling(
    automaton: Automaton, new: Collection[str], recorded: Iterable[str]
) -> tuple[str, str] | None:
    """A `new` word that is probably meant for a `recorded` entry, and that entry.

    Such a word nearly spells one that the grammar leaves out. Among choices that are mostly new,
    such as a list of names, that is only chance.
    """
    used = automaton.words
    left_out = {word: entry for entry in recorded for word in entry.split() if word not in used}

    @cache
    def meant(word: str) -> str | None:
        return next((left_out[other] for other in left_out if _is_near(word, other)), None)

    for row in automaton.rows if left_out else ():
        own = [word for word in row if word in new]
        if len(own) <= MAX_MISSPELT and 2 * sum(not meant(word) for word in own) < len(row):
            for word in own:
                if entry := meant(word):
                    return word, entry
    return None


def _is_near(one: str, other: str) -> bool:
    """Whether two words differ only in case, in the order of their letters, or by a few."""
    one, other = one.casefold(), other.casefold()
    return sorted(one) == sorted(other) or bool(get_close_matches(one, [other], cutoff=NEAR_RATIO))
