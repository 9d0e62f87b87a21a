"""A grammar's rules, reduced to words, marks and choices.

A rule, a bracket and an optional part are each a choice. A repeat is a choice that ends in itself.
"""

from dataclasses import dataclass, field
from enum import Enum, auto
from typing import NamedTuple


class Kind(Enum):
    TAG = auto()
    INTENT = auto()
    SLOT_START = auto()
    SLOT_END = auto()


@dataclass(frozen=True, eq=False, slots=True)
class Mark:
    """Something that a sentence passes on its way through the rules."""

    kind: Kind
    text: str


type Items = tuple[str | Mark | Choice, ...]
"""A sequence, in which a string is a word."""


@dataclass(eq=False, slots=True)
class Choice:
    options: list[Items] = field(default_factory=list, repr=False)
    weights: list[float] = field(default_factory=list)
    """One for each option, and above zero. Empty if they are all the same."""
    name: str = ""
    """Of a rule, with its angle brackets."""
    is_defined: bool = True


class Rules(NamedTuple):
    public: Choice
    kinds: set[Kind]
    """Of the marks that come from tags."""
    word_lines: dict[str, int]
    """The first line on which each word stands."""
