"""Picovoice's Rhino 1.6, the last release that needs no key."""

from collections.abc import Iterator, Mapping
from pathlib import Path

import numpy as np
import pvrhino

from fewwords import Audio

SENSITIVITY = 0.75
"""As in Picovoice's own benchmark."""
SILENCE_SECONDS = 2
"""Added after a recording, because Rhino answers only once it has heard a pause."""


class Rhino:
    def __init__(self, context: Path) -> None:
        self._context = str(context)

    def first_answer(self, clip: Audio) -> Mapping[str, str]:
        """As Picovoice's benchmark drives it. A noise before the order can use up that answer."""
        return next(self._answers(clip, silence=0), {})

    def first_understood(self, clip: Audio) -> Mapping[str, str]:
        """Listen on after a refusal, and past the end of the recording."""
        return next(filter(None, self._answers(clip, SILENCE_SECONDS)), {})

    def _answers(self, clip: Audio, silence: int) -> Iterator[Mapping[str, str]]:
        rhino = pvrhino.create(self._context, sensitivity=SENSITIVITY)
        pcm = np.frombuffer(clip.at_rate(rhino.sample_rate).to_pcm(), "<i2")
        samples, size = np.pad(pcm, (0, silence * rhino.sample_rate)).tolist(), rhino.frame_length
        try:
            for end in range(size, len(samples) + 1, size):
                if rhino.process(samples[end - size : end]):
                    yield rhino.get_inference().slots
        finally:
            rhino.delete()
