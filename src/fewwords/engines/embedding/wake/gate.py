"""A noise gate that silences other people's talk around a command.

The wake word shows how loud its speaker is, and the seconds before it how loud the others are. So
talk can be told apart that is too near the speaker's level for `acoustic.voice` to ignore.
"""

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.encoder.network import LEVEL, SPEECH

TALK_MARGIN_DB = 10
"""Talk may grow this much louder than it was before the wake word."""
MIN_DEPTH_DB, MAX_DEPTH_DB = 10, 25
"""The gate's level stays between these depths below the wake word."""
NEAR_DB = 6
"""Talk this near the wake word's level is the speaker's own, or else too loud for a gate."""
ATTACK_FRAMES, RELEASE_FRAMES = 8, 14
"""The gate is open this long before and after a loud frame, for consonants and weak syllables."""
SILENT_LOG_ODDS = -10


class Gate:
    def __init__(self, voice_level: float, talk_level: float, width: int) -> None:
        talk_depth = voice_level - talk_level
        depth = np.clip(talk_depth - TALK_MARGIN_DB, MIN_DEPTH_DB, MAX_DEPTH_DB)
        self._level = voice_level - (MAX_DEPTH_DB if talk_depth < NEAR_DB else depth)
        # Frames that have been passed on, and then those that wait to see what follows them.
        self._held: Floats = np.zeros((RELEASE_FRAMES, width), np.float32)

    def push(self, frames: Floats, *, last: bool = False) -> Floats:
        """The frames that are ready, with those that are far from any loud one made silent."""
        held = np.concatenate([self._held, frames])
        end = max(RELEASE_FRAMES, len(held) - (0 if last else ATTACK_FRAMES))
        is_loud = (held[:, SPEECH] > 0) & (held[:, LEVEL] > self._level)
        nearby = np.convolve(is_loud, np.ones(ATTACK_FRAMES + 1 + RELEASE_FRAMES))[ATTACK_FRAMES:]
        ready, is_shut = held[RELEASE_FRAMES:end].copy(), nearby[RELEASE_FRAMES:end] == 0
        ready[is_shut, :SPEECH] = 0
        ready[is_shut, SPEECH] = SILENT_LOG_ODDS
        self._held = held[end - RELEASE_FRAMES :]
        return ready
