"""Porcupine 1.9, openWakeWord and microWakeWord, each with the models that it ships.

Each hears clips of 16 kHz PCM as one stream, and `score` gives its highest score in a clip.
"""

from bisect import bisect_left

import numpy as np
import pvporcupine
import pymicro_wakeword as micro
import pyopen_wakeword as oww


class Porcupine:
    """It gives no score, so a clip's is 1 less the lowest sensitivity at which it fires."""

    name = "Porcupine 1.9"
    words = ("alexa", "computer", "jarvis", "smart mirror", "snowboy", "view glass")
    threshold = 0.5

    def __init__(self, word: str) -> None:
        self._engines = [
            pvporcupine.create(keywords=[word], sensitivities=[step / 10]) for step in range(11)
        ]

    def score(self, pcm: bytes) -> float:
        size, samples = self._engines[0].frame_length, np.frombuffer(pcm, "<i2")
        frames = np.pad(samples, (0, -len(samples) % size)).reshape(-1, size).tolist()

        def fires(step: int) -> bool:
            return 0 in [self._engines[step].process(frame) for frame in frames]

        return (10 - bisect_left(range(10), True, key=fires)) / 10 if fires(10) else -1


class OpenWakeWord:
    name = "openWakeWord"
    words = ("alexa",)
    threshold = 0.5

    def __init__(self, word: str) -> None:
        self._features = oww.OpenWakeWordFeatures.from_builtin()
        self._model = oww.OpenWakeWord.from_builtin(oww.Model(word))

    def score(self, pcm: bytes) -> float:
        chunks = (pcm[start : start + 2_560] for start in range(0, len(pcm), 2_560))
        frames = (frame for chunk in chunks for frame in self._features.process_streaming(chunk))
        scores = (score for frame in frames for score in self._model.process_streaming(frame))
        return float(max(scores, default=0))


class MicroWakeWord:
    name = "microWakeWord"
    words = ("alexa",)
    threshold = 0.9

    def __init__(self, word: str) -> None:
        self._features = micro.MicroWakeWordFeatures()
        self._model = micro.MicroWakeWord.from_builtin(micro.Model(word))

    def score(self, pcm: bytes) -> float:
        frames = self._features.process_streaming(pcm)
        return float(max(map(self._model.process_streaming_prob, frames), default=0))


PEERS = (Porcupine, OpenWakeWord, MicroWakeWord)
