"""The front end, as far as the power spectrum. The encoder's own graph does the rest."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewwords.audio import Floats


@dataclass(frozen=True)
class FrontEnd:
    """What an encoder expects. Lengths are in samples unless their names say otherwise."""

    rate: int
    window: int
    hop: int
    step: int
    """The encoder takes whole steps, each of several hops."""
    frame: int
    delay_frames: int
    """How far the encoder's output lags its input."""
    memory_steps: int
    """How long silence takes to settle the encoder's state."""

    @property
    def frame_seconds(self) -> float:
        return self.frame / self.rate

    @cached_property
    def hann(self) -> Floats:
        return np.hanning(self.window + 1)[:-1].astype(np.float32)


class Spectrogram:
    """Turns a stream of samples into power spectra, shape (hops, bins), in whole steps.

    It works on the differences between samples. That removes a DC offset exactly, so a stream can
    begin and end in zeros without a click.
    """

    def __init__(self, front_end: FrontEnd) -> None:
        self._front_end = front_end
        self._last_sample: Floats | None = None
        self._slopes = np.zeros(front_end.window - front_end.hop, np.float32)

    def push(self, samples: Floats, *, then_silence: int = 0) -> Floats:
        """The spectra that `samples`, and `then_silence` samples of silence, complete."""
        front_end = self._front_end
        slopes = samples
        if len(samples):
            before = samples[:1] if self._last_sample is None else self._last_sample
            slopes = samples - np.concatenate([before, samples[:-1]])
            self._last_sample = samples[-1:].copy()
        slopes = np.concatenate([self._slopes, slopes, np.zeros(then_silence, np.float32)])
        ready = (len(slopes) - front_end.window + front_end.hop) // front_end.step * front_end.step
        self._slopes = slopes[ready:]
        shape, size = (ready // front_end.hop, front_end.window), slopes.itemsize
        windows: Floats = np.ndarray(shape, np.float32, slopes, 0, (front_end.hop * size, size))
        return np.square(np.abs(np.fft.rfft(windows * front_end.hann)), dtype=np.float32)
