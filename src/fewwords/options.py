"""The options of recognition, and their limits."""

from __future__ import annotations

import re
from dataclasses import dataclass, fields
from typing import TypeAlias

from fewwords.errors import OptionError

WordCount: TypeAlias = int | tuple[int, int] | str
"""Exactly 4, or from 3 to 5 as (3, 5) or "3-5"."""

DEFAULT_THRESHOLD = 0.5
MAX_WORDS = 100
MAX_UTTERANCE_SECONDS = 600


@dataclass(frozen=True, kw_only=True)
class Timers:
    """When a live utterance ends. Times are seconds of audio, not of the clock."""

    no_input: float | None = None
    """After this long with no speech, give a result whose reason is "no-speech". None waits."""
    end_of_speech: float | None = None
    """The pause that ends a complete utterance. None is 0.16 where the grammar allows nothing
    more, and 0.5 otherwise."""
    incomplete: float = 3.0
    """The pause that ends an utterance which stopped inside a phrase or short of the grammar."""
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


def parse_word_count(words: WordCount) -> tuple[int, int]:
    """The fewest and the most entries that `words` allows."""
    text = "-".join(map(str, words)) if isinstance(words, tuple) else str(words)
    if match := re.fullmatch(r"\s*(\d{1,9})\s*(?:[-–]\s*(\d{1,9})\s*)?", text):
        fewest, most = int(match[1]), int(match[2] or match[1])
        if 1 <= fewest <= most <= MAX_WORDS:
            return fewest, most
    raise OptionError(f'The word count is "{text}". Give N or MIN-MAX, from 1 to {MAX_WORDS}.')


def parse_threshold(threshold: float | None, *, reject: bool) -> float:
    """The lowest confidence to accept, which is 0 when rejection is off."""
    if threshold is None:
        return DEFAULT_THRESHOLD if reject else 0.0
    if not reject:
        raise OptionError("A threshold has no effect when rejection is off. Give one or the other.")
    if not 0 <= threshold <= 1:
        raise OptionError(f"The threshold is {threshold}. Give a confidence from 0 to 1.")
    return threshold
