"""What a sentence of a grammar stands for: its value, intent and slots."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from fewwords.grammar.rules import Choice, Items, Kind, Mark, Rules

type _Passed = tuple[str | Mark, ...]
"""The words and marks that a sentence has passed, in order."""


class Meaning(NamedTuple):
    """The fields of a `Result` that a grammar fills in."""

    value: str | None
    intent: str
    slots: Mapping[str, str]


def interpret(rules: Rules, words: Sequence[str]) -> Meaning | None:
    """The meaning of the first way to match `words`, or None if there is none."""
    passed = _match(rules.public, words)
    return None if passed is None else _read(passed, has_value=Kind.TAG in rules.kinds)


def _match(public: Choice, words: Sequence[str]) -> _Passed | None:
    """A depth-first search. Each attempt is the items to come, a position and what it passed."""
    attempts: list[tuple[Items, int, _Passed]] = [((public,), 0, ())]
    tried: set[tuple[object, ...]] = set()
    said = [*words, None]
    while attempts:
        items, position, passed = attempts.pop()
        for index, item in enumerate(items):
            if isinstance(item, Choice):
                # Marks have no say in a match, and could make the places to try exponential.
                place = position, *(each for each in items[index:] if type(each) is not Mark)
                if place not in tried:
                    tried.add(place)
                    attempts += [
                        (option + items[index + 1 :], position, passed)
                        for option in reversed(item.options)
                        if not option or type(option[0]) is not str or option[0] == said[position]
                    ]
                break
            if isinstance(item, str):
                if item != said[position]:
                    break
                position += 1
            passed += (item,)
        else:
            if position == len(words):
                return passed
    return None


def _read(passed: _Passed, *, has_value: bool) -> Meaning:
    words: list[str] = []
    tags: list[str] = []
    starts: list[tuple[int, int]] = []  # how many words and tags came before each open slot
    slots: dict[str, str] = {}
    intent = ""
    for item in passed:
        match item:
            case str():
                words.append(item)
            case Mark(Kind.TAG, text):
                tags.append(text)
            case Mark(Kind.INTENT, text):
                intent = text
            case Mark(Kind.SLOT_START):
                starts.append((len(words), len(tags)))
            case Mark(Kind.SLOT_END, text):
                first_word, first_tag = starts.pop()
                if filling := "".join(tags[first_tag:]) or " ".join(words[first_word:]):
                    slots[text] = f"{slots[text]} {filling}" if text in slots else filling
    return Meaning("".join(tags) if has_value else None, intent, slots)
