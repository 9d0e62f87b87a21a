"""What recognition returns. Times are seconds from the start of the audio."""

from __future__ import annotations

from dataclasses import asdict, dataclass
from enum import StrEnum
from typing import Any


class Reason(StrEnum):
    """Why nothing was accepted."""

    NO_SPEECH = "no-speech"
    NO_MATCH = "no-match"
    """There was speech, but it did not sound enough like the entries."""
    EXTRA_SPEECH = "extra-speech"
    """More was said than the grammar or word count allows."""
    TOO_LONG = "too-long"


@dataclass(frozen=True)
class Word:
    word: str
    start: float
    end: float
    confidence: float
    """From 0 to 1."""


@dataclass(frozen=True)
class Result:
    words: tuple[Word, ...] = ()
    reason: Reason | None = None
    """Set when nothing was accepted."""
    nearest: str | None = None
    """What rejected speech sounded most like."""
    value: str | None = None
    """The output of the grammar's tags, if it has any."""
    final: bool = True
    """False for a stream's partial result, which a later one replaces."""

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        fields: dict[str, Any] = {"text": self.text, "words": [asdict(word) for word in self.words]}
        if self.value is not None:
            fields["value"] = self.value
        if self.reason is not None:
            fields |= {"reason": self.reason.value, "nearest": self.nearest}
        if not self.final:
            fields["final"] = False
        return fields
