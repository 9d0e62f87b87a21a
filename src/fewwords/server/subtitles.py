"""Timed words as the cues of SubRip (SRT) and WebVTT files."""

import html
from collections.abc import Sequence
from typing import NamedTuple

from fewwords.results import Word

MAX_PAUSE_SECONDS = 0.5
MAX_CHARACTERS = 42
"""The usual length of a line of subtitles."""


class Cue(NamedTuple):
    start: float
    end: float
    text: str


def cues_of(words: Sequence[Word]) -> list[Cue]:
    """A cue ends at a pause, or when its line is full."""
    cues: list[Cue] = []
    for word in words:
        if (
            cues
            and word.start - cues[-1].end < MAX_PAUSE_SECONDS
            and len(text := f"{cues[-1].text} {word.word}") <= MAX_CHARACTERS
        ):
            cues[-1] = Cue(cues[-1].start, word.end, text)
        else:
            cues.append(Cue(word.start, word.end, word.word))
    return cues


def to_srt(cues: Sequence[Cue]) -> str:
    """SubRip has no escapes, so the text is as it stands."""
    return "".join(
        f"{number}\n{_span(cue).replace('.', ',')}\n{cue.text}\n\n"
        for number, cue in enumerate(cues, start=1)
    )


def to_vtt(cues: Sequence[Cue]) -> str:
    blocks = (f"{_span(cue)}\n{html.escape(cue.text, quote=False)}\n\n" for cue in cues)
    return "WEBVTT\n\n" + "".join(blocks)


def _span(cue: Cue) -> str:
    return f"{_clock(cue.start)} --> {_clock(cue.end)}"


def _clock(seconds: float) -> str:
    minutes, milliseconds = divmod(round(1000 * seconds), 60_000)
    return f"{minutes // 60:02}:{minutes % 60:02}:{milliseconds / 1000:06.3f}"
