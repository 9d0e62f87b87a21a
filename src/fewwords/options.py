"""The options of recognition, and their limits."""

import os
import re
from dataclasses import dataclass, fields
from typing import Any, Self

from fewwords.errors import OptionError
from fewwords.grammar import Grammar

type WordCount = int | tuple[int, int] | str
"""Exactly 4, or from 3 to 5 as (3, 5) or "3-5"."""

DEFAULT_THRESHOLD = 0.6
"""A false accept is taken to cost one and a half times as much as a miss."""
MAX_WORDS = 100
MAX_ALTERNATIVES = 100
MAX_UTTERANCE_SECONDS = 600


@dataclass(frozen=True, kw_only=True)
class RecognitionOptions:
    """What may be said, and what to accept. Every way to recognise takes these as keywords.

    With no word count and no grammar, the result is every entry found, each accepted or rejected
    alone. With either, an utterance is accepted or rejected whole.
    """

    words: WordCount | None = None
    """How many entries were said: 4, or a range such as (3, 5)."""
    grammar: Grammar | None = None
    """What may be said. As a keyword, it may also be the path of a JSGF file."""
    default_grammar: bool = True
    """Whether the model's own grammar applies, if there is neither `words` nor `grammar`."""
    reject: bool = True
    """Whether to refuse speech that is not in the vocabulary."""
    threshold: float | None = None
    """The lowest confidence to accept. None is the model's own threshold."""
    alternatives: int = 0
    """How many of the best distinct hypotheses each result should list."""

    @classmethod
    def of(cls, grammar: Grammar | str | os.PathLike[str] | None = None, **others: Any) -> Self:
        """The options that a caller's keywords stand for."""
        if grammar is not None and not isinstance(grammar, Grammar):
            grammar = Grammar.load(grammar)
        return cls(grammar=grammar, **others)

    @classmethod
    def pop_from(cls, keywords: dict[str, Any]) -> Self:
        """Take these options out of `keywords`, which may hold others too."""
        names = keywords.keys() & {field.name for field in fields(cls)}
        return cls.of(**{name: keywords.pop(name) for name in names})

    def __post_init__(self) -> None:
        if self.words is not None:
            if self.grammar is not None:
                raise OptionError("Give a word count or a grammar, not both.")
            parse_word_count(self.words)
        if self.threshold is not None and not self.reject:
            raise OptionError(
                "A threshold has no effect when rejection is off. Give one or the other."
            )
        check_threshold(self.threshold)
        if not (isinstance(self.alternatives, int) and 0 <= self.alternatives <= MAX_ALTERNATIVES):
            raise OptionError(
                f"The number of alternatives is {self.alternatives!r}. "
                f"Give a whole number from 0 to {MAX_ALTERNATIVES}."
            )

    @property
    def wants_default_grammar(self) -> bool:
        return self.default_grammar and not self.is_constrained

    @property
    def is_constrained(self) -> bool:
        return self.words is not None or self.grammar is not None

    @property
    def needs_transcriber(self) -> bool:
        """Whether these ask for more than an engine that classifies one entry a clip can do."""
        is_several = self.words is not None and parse_word_count(self.words) != (1, 1)
        return is_several or self.grammar is not None or self.threshold is not None


@dataclass(frozen=True, kw_only=True)
class Timers:
    """When a live utterance ends. Times are seconds of audio, not of the clock."""

    no_input: float | None = None
    """After this long with no speech, give a result whose reason is "no-speech". None waits."""
    end_of_speech: float | None = None
    """The pause that ends a complete utterance. None is 0.5, or 0.8 where more speech would
    change the result: under a grammar or word count, or after the start of a longer entry."""
    incomplete: float = 3.0
    """The pause that ends an utterance which stopped inside an entry or short of the grammar."""
    max_length: float = 30.0
    """The longest utterance."""

    def __post_init__(self) -> None:
        for field in fields(self):
            seconds = getattr(self, field.name)
            if seconds is not None and not 0.05 <= seconds <= MAX_UTTERANCE_SECONDS:
                raise OptionError(
                    f"The {field.name.replace('_', '-')} timer is {seconds}. "
                    f"Give seconds, from 0.05 to {MAX_UTTERANCE_SECONDS}."
                )


def check_threshold(threshold: float | None) -> None:
    if threshold is not None and not 0 <= threshold <= 1:
        raise OptionError(f"The threshold is {threshold}. Give a confidence from 0 to 1.")


def parse_word_count(words: WordCount) -> tuple[int, int]:
    """The fewest and the most entries that `words` allows."""
    text = "-".join(map(str, words)) if isinstance(words, tuple) else str(words)
    if match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", text):
        fewest, most = int(match[1]), int(match[2] or match[1])
        if 1 <= fewest <= most <= MAX_WORDS:
            return fewest, most
    raise OptionError(f'The word count is "{text}". Give N or MIN-MAX, from 1 to {MAX_WORDS}.')
