"""What a sentence of a grammar stands for: its value, intent and slots."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from fewwords.grammar.rules import Choice, Items, Kind, Mark, Rules


class Meaning(NamedTuple):
    """The fields of a `Result` that a grammar fills in."""

    value: str | None
    intent: str
    slots: Mapping[str, str]


def interpret(rules: Rules, words: Sequence[str]) -> Meaning | None:
    """The meaning of the first way to match `words`, or None if there is none."""
    marks = _match(rules.public, words)
    return None if marks is None else _read(marks, has_value=Kind.TAG in rules.kinds)


def _match(public: Choice, words: Sequence[str]) -> tuple[Mark, ...] | None:
    """A depth-first search. Each attempt is the items to come, a position and the marks so far."""
    attempts: list[tuple[Items, int, tuple[Mark, ...]]] = [((public,), 0, ())]
    tried: set[tuple[Items, int]] = set()
    said = [*words, None]
    while attempts:
        items, position, marks = attempts.pop()
        for index, item in enumerate(items):
            if isinstance(item, Choice):
                if (place := (items[index:], position)) not in tried:
                    tried.add(place)
                    attempts += [
                        (option + items[index + 1 :], position, marks)
                        for option in reversed(item.options)
                        if not option or type(option[0]) is not str or option[0] == said[position]
                    ]
                break
            if isinstance(item, str):
                if item != said[position]:
                    break
                item, position = Mark(Kind.WORD, item), position + 1
            marks += (item,)
        else:
            if position == len(words):
                return marks
    return None


def _read(marks: Iterable[Mark], *, has_value: bool) -> Meaning:
    words: list[str] = []
    tags: list[str] = []
    starts: list[tuple[int, int]] = []  # how many words and tags came before each open slot
    slots: dict[str, str] = {}
    intent = ""
    for kind, text in marks:
        match kind:
            case Kind.WORD:
                words.append(text)
            case Kind.TAG:
                tags.append(text)
            case Kind.INTENT:
                intent = text
            case Kind.SLOT_START:
                starts.append((len(words), len(tags)))
            case Kind.SLOT_END:
                first_word, first_tag = starts.pop()
                if filling := "".join(tags[first_tag:]) or " ".join(words[first_word:]):
                    slots[text] = f"{slots[text]} {filling}" if text in slots else filling
    return Meaning("".join(tags) if has_value else None, intent, slots)
