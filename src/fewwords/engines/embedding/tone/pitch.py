"""Pitch tracking: each frame scores every candidate, and a word takes the best smooth path."""

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.encoder.network import Encoder, FrameStream
from fewwords.engines.embedding.encoder.spectrogram import SILENCE_POWER, FrontEnd, Spectrogram

FRONT_END = FrontEnd(
    rate=3_200, window=160, hop=64, step=64, frame=64, delay_frames=1, memory_steps=0
)
"""One window for each frame of the encoder. Its 50 ms resolve the harmonics of a low voice."""
LOWEST_HERTZ = 65
SEMITONES = np.arange(0, 39, 0.5, dtype=np.float32)
"""The candidates for the pitch, above `LOWEST_HERTZ`. They reach a child's voice."""
COMPRESSION = 0.25
"""The power spectrum is raised to this, or one formant would pass for the pitch."""
JUMP_COST = 0.005
"""For each squared semitone between one frame and the next."""


def _comb() -> Floats:
    """(bins, candidates): a peak at each harmonic of a candidate, and a trough between them."""
    hertz = np.fft.rfftfreq(FRONT_END.window, 1 / FRONT_END.rate)[:, None]
    harmonic = hertz / (LOWEST_HERTZ * 2 ** (SEMITONES / 12))
    # Later harmonics count less, so that half the pitch, which has them all too, scores lower.
    comb = np.cos(2 * np.pi * harmonic) * (harmonic > 0.25) / harmonic.clip(1) ** 0.25
    comb *= np.cos(np.pi * hertz / FRONT_END.rate)
    return np.asarray(comb / np.linalg.norm(comb, axis=0), np.float32)


_COMB = _comb()
# The spectra are of differenced samples. That tilt is left only on the rumble below 80 Hz.
_TILT = np.sin(np.pi * np.arange(FRONT_END.bins, dtype=np.float32).clip(4) / FRONT_END.window) ** 2
_JUMP_COSTS = JUMP_COST * np.subtract.outer(SEMITONES, SEMITONES) ** 2


class PitchStream(FrameStream):
    """Puts `Observations.salience` in front of each frame. The encoder's look-ahead covers it."""

    def __init__(self, encoder: Encoder, rate: int) -> None:
        super().__init__(encoder, rate)
        self.width += len(SEMITONES)
        self._harmonics = Spectrogram(FRONT_END, rate)
        self._waiting: Floats = np.empty((0, len(SEMITONES)), np.float32)
        self._early_rows = FRONT_END.delay_frames

    def push(self, samples: Floats, *, last: bool = False) -> Floats:
        frames = super().push(samples, last=last)
        power = self._harmonics.push(samples, last=last)
        spectra = (power[self._early_rows :] / _TILT + np.float32(SILENCE_POWER)) ** COMPRESSION
        self._early_rows = max(0, self._early_rows - len(power))
        salience = spectra @ _COMB / np.linalg.norm(spectra, axis=1, keepdims=True)
        ready, self._waiting = np.split(np.concatenate([self._waiting, salience]), [len(frames)])
        return np.concatenate([ready, frames], axis=1)


def track(salience: Floats) -> tuple[Floats, Floats]:
    """Each frame's pitch in semitones, by a Viterbi search, and the salience of that pitch."""
    totals = salience.copy()
    for frame in range(1, len(totals)):
        totals[frame] += (totals[frame - 1] - _JUMP_COSTS).max(axis=1)
    path = [int(totals[-1].argmax())]
    for row in totals[-2::-1]:
        path.append(int((row - _JUMP_COSTS[path[-1]]).argmax()))
    path.reverse()
    return SEMITONES[path], salience[np.arange(len(path)), path]
