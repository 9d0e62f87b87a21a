"""What a sentence of a grammar stands for: its value, intent and slots."""

from collections.abc import Iterable, Mapping
from enum import Enum, auto
from typing import NamedTuple


class Meaning(NamedTuple):
    """The fields of a `Result` that a grammar fills in."""

    value: str | None
    intent: str
    slots: Mapping[str, str]


class Kind(Enum):
    WORD = auto()
    TAG = auto()
    INTENT = auto()
    SLOT_START = auto()
    SLOT_END = auto()


class Mark(NamedTuple):
    """Something that a sentence passes on its way through a grammar."""

    kind: Kind
    text: str


def interpret(marks: Iterable[Mark], *, has_value: bool) -> Meaning:
    """The meaning of a sentence that passed `marks`, in that order."""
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
