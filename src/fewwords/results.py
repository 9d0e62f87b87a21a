"""What recognition returns. Times are seconds from the start of the audio."""

import heapq
import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from typing import Any

UNKNOWN = "[unk]"
"""Stands for refused speech among accepted words, as in Vosk."""
FAINT_DB = 22
"""An utterance this far below the accepted ones is talk in the background."""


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
    """The probability that it is right. For `UNKNOWN`, that no entry was said there."""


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
    confidence: float = 0.0
    """The probability that the whole result is right. For a rejection, that `nearest` is."""
    intent: str | None = None
    """The name of the grammar's public rule that matched."""
    slots: Mapping[str, str] = field(default_factory=dict, hash=False)
    """What was said for each of the grammar's `{slot:NAME}` tags."""
    alternatives: tuple[Result, ...] = ()
    """If they were asked for, the best distinct hypotheses. An accepted result is the first."""
    wake: Word | None = None
    """The wake word that began it, in a stream that has one."""
    refused: tuple[Word, ...] = field(default=(), repr=False, compare=False)
    """Where a rejected utterance had speech, for `join`."""
    level: float = field(default=0.0, repr=False, compare=False)
    """How loud the utterance was, in decibels, for `join`."""

    @property
    def text(self) -> str:
        return " ".join(word.word for word in self.words)

    def to_dict(self) -> dict[str, Any]:
        """The result as `--json` prints it."""
        fields: dict[str, Any] = {"text": self.text, "words": [asdict(word) for word in self.words]}
        fields["confidence"] = self.confidence
        if self.value is not None:
            fields["value"] = self.value
        if self.intent is not None:
            fields |= {"intent": self.intent, "slots": dict(self.slots)}
        if self.wake is not None:
            fields["wake"] = asdict(self.wake)
        if self.reason is not None:
            fields |= {"reason": self.reason.value, "nearest": self.nearest}
        if self.alternatives:
            fields["alternatives"] = [each.to_dict() for each in self.alternatives]
        if not self.final:
            fields["final"] = False
        return fields


def join(results: Sequence[Result]) -> Result:
    """One result for several utterances, in which each refused one shows as `UNKNOWN`."""
    accepted = [result for result in results if result.words]
    if not accepted:
        speech = (result for result in results if result.reason is not Reason.NO_SPEECH)
        return max(
            speech, key=lambda each: each.confidence, default=Result(reason=Reason.NO_SPEECH)
        )
    if len(results) == 1:
        return results[0]
    return replace(_joined(results), alternatives=tuple(_joined_alternatives(results)))


def _joined(results: Sequence[Result]) -> Result:
    quietest = min(result.level for result in results if result.words)
    words: list[Word] = []
    for result in results:
        for word in result.words or (result.refused if result.level > quietest - FAINT_DB else ()):
            if words and words[-1].word == word.word == UNKNOWN:
                both = round(words[-1].confidence * word.confidence, 3)
                words[-1] = replace(words[-1], end=word.end, confidence=both)
            else:
                words.append(word)
    return Result(tuple(words), confidence=joint_confidence(words))


def _joined_alternatives(results: Sequence[Result]) -> Iterator[Result]:
    """Each changes some of the utterances. Those that lose the least confidence come first."""
    count = max(len(result.alternatives) for result in results)
    unchanged: dict[int, Result] = {}
    best = [(1.0, unchanged)]
    for number, result in enumerate(results):
        own = max(result.confidence if result.words else 1 - result.confidence, 0.001)
        others = result.alternatives[1:] if result.words else result.alternatives
        best += [
            (ratio * other.confidence / own, changes | {number: other})
            for ratio, changes in best
            for other in others
        ]
        best[1:] = heapq.nlargest(count - 1, best[1:], key=lambda each: each[0])
    for _, changes in best[:count]:
        yield _joined([changes.get(number, result) for number, result in enumerate(results)])


def joint_confidence(parts: Sequence[Word | Result]) -> float:
    """The probability that all `parts` are right, if their errors are independent. 0 for none."""
    return round(math.prod(part.confidence for part in parts), 3) if parts else 0.0
