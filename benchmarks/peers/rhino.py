"""Picovoice's Rhino 1.6, the last release that needs no key."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pvrhino

from fewwords import Audio

SENSITIVITY = 0.75
"""As in Picovoice's own benchmark."""
SILENCE_SECONDS = 2
"""Added after a recording, because Rhino answers only once it has heard a pause."""


def understand(context: Path, clip: Audio) -> Mapping[str, str]:
    """The first slots that it gives. It listens on after a refusal, which a noise can cause."""
    rhino = pvrhino.create(str(context), sensitivity=SENSITIVITY)
    pcm = np.frombuffer(clip.at_rate(rhino.sample_rate).to_pcm(), "<i2")
    samples = np.pad(pcm, (0, SILENCE_SECONDS * rhino.sample_rate)).tolist()
    slots: Mapping[str, str] = {}
    for end in range(size := rhino.frame_length, len(samples) + 1, size):
        if rhino.process(samples[end - size : end]) and (slots := rhino.get_inference().slots):
            break
    rhino.delete()
    return slots
