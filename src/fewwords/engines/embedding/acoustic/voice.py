"""Tells the main voice from fainter sound, such as a room, a breath or other people's talk.

The main voice is the loudest speech in a take or an utterance. Every level is taken relative to
it, so overall gain has no effect.
"""

from collections import deque

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.observations import Observations
from fewwords.engines.embedding.tuning import Tuning

NO_LEVEL = -1_000.0
"""Below any sound, in decibels."""
NEIGHBOUR_FRAMES = 3
VOICE_RANGE_DB = 20
"""Speech that stays further below the main voice than this counts as its pause."""
NEW_VOICE_DB = 26
"""A rise this great is another speaker. Within one voice, words differ by less."""
HANGOVER_FRAMES = 10
"""How long a word may go on, in weak consonants, after its last loud frame."""
ONSET_FRAMES = 25
"""How long a word may have lasted before it becomes loud."""


def main_level(observed: Observations) -> float:
    """The highest level that speech holds for three frames. A click does not last so long."""
    voiced = np.where(observed.speech > 0, observed.levels, NO_LEVEL)
    held = np.minimum(np.minimum(voiced[2:], voiced[1:-1]), voiced[:-2])
    return float(held.max(initial=NO_LEVEL))


def depths(observed: Observations) -> Floats:
    """How far each frame is below the main voice, in decibels."""
    return np.asarray(main_level(observed) - observed.levels)


def word_depths(observed: Observations) -> Floats:
    """`depths`, where a frame counts as loud as its loudest neighbour.

    That is because a consonant can be 30 dB below its vowel.
    """
    depth = depths(observed)
    for _ in range(NEIGHBOUR_FRAMES):
        np.minimum(depth[1:], depth[:-1], out=depth[1:])
        np.minimum(depth[:-1], depth[1:], out=depth[:-1])
    return depth


def faintness(observed: Observations, tuning: Tuning) -> Floats:
    """From 0 for a frame of the main voice, to 1 for one that is surely background."""
    depth = word_depths(observed)
    share = (depth - tuning.faint_from_db) / (tuning.faint_to_db - tuning.faint_from_db)
    return np.minimum(np.maximum(share, 0), 1)


class MainVoice:
    """Follows `main_level` through a stream, a frame at a time, to tell when that voice pauses."""

    def __init__(self) -> None:
        self._recent = deque([NO_LEVEL] * 3, maxlen=3)
        self._main_levels = deque([NO_LEVEL] * ONSET_FRAMES, maxlen=ONSET_FRAMES)
        self._frames_since_loud = 0

    def hear(self, level: float) -> bool:
        """Whether the next frame is the main voice. Give NO_LEVEL for one that is not speech."""
        self._recent.append(level)
        if level == NO_LEVEL:
            self._main_levels.append(self._main_levels[-1])
            self._frames_since_loud += 1
            return False
        self._main_levels.append(main := max(self._main_levels[-1], min(self._recent)))
        is_loud = level > main - VOICE_RANGE_DB
        self._frames_since_loud = 0 if is_loud else self._frames_since_loud + 1
        return self._frames_since_loud <= HANGOVER_FRAMES

    @property
    def has_risen(self) -> bool:
        """Whether the last frame made all the speech before this word's onset background."""
        before, previous, now = (self._main_levels[index] for index in (0, -2, -1))
        return before > NO_LEVEL and previous < before + NEW_VOICE_DB <= now
