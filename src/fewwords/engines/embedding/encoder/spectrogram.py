"""The front end, as far as the power spectrum. The encoder's own graph does the rest.

Spectra are taken at the audio's own rate. A window of a given duration has the same bins at any
rate, so nothing is resampled, which would cost more time than the FFT and would add delay.
"""

from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np

from fewwords.audio import Floats

FAST_FACTORS = 2**10 * 3**5 * 5**4 * 7**3 * 11**2
"""The FFT is fast for sizes that divide this."""
LEVEL_BAND_HERTZ = (150, 3_400)
"""Leaves out hum and rumble, and gives a telephone call the level of its wide-band original."""
SILENCE_POWER = 1e-30


@dataclass(frozen=True)
class FrontEnd:
    """What an encoder expects. Lengths are in samples at `rate` unless named otherwise."""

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

    @property
    def bins(self) -> int:
        return self.window // 2 + 1

    @cached_property
    def _level_weights(self) -> Floats:
        hertz = np.fft.rfftfreq(self.window, 1 / self.rate)
        in_band = (hertz >= LEVEL_BAND_HERTZ[0]) & (hertz <= LEVEL_BAND_HERTZ[1])
        tilt = np.sin(np.pi * hertz.clip(1) / self.rate) ** 2  # from differencing the samples
        return np.asarray(in_band / tilt, np.float32)

    def levels(self, power: Floats) -> Floats:
        """The level of each frame of `power`, in decibels. Only differences between them matter."""
        by_hop = (power @ self._level_weights).reshape(-1, self.frame // self.hop)
        return np.asarray(10 * np.log10(by_hop.sum(axis=1) + np.float32(SILENCE_POWER)))


class Spectrogram:
    """Turns a stream of samples into power spectra, shape (hops, bins), in whole steps.

    It works on the differences between samples. That removes a DC offset exactly, so a stream can
    begin and end in zeros without a click.
    """

    def __init__(self, front_end: FrontEnd, rate: int) -> None:
        self._front_end = front_end
        self._rate = rate
        self._window, self._gains = _analysis(front_end, rate)
        self._last_sample: Floats | None = None
        self._slopes = np.zeros(len(self._window), np.float32)  # the newest that are still needed
        self._samples_in = 0
        self._hops_out = 0

    @property
    def frames(self) -> int:
        """How many frames cover the audio so far."""
        front_end = self._front_end
        return -(-self._samples_in * front_end.rate // (self._rate * front_end.frame))

    def push(self, samples: Floats, *, last: bool = False) -> Floats:
        """The spectra that are ready; with `last`, enough to bring out the encoder's last frame."""
        front_end, size = self._front_end, len(self._window)
        if len(samples):
            before = samples[:1] if self._last_sample is None else self._last_sample
            slopes = (self._slopes, samples[:1] - before, samples[1:] - samples[:-1])
            self._slopes, self._last_sample = np.concatenate(slopes), samples[-1:].copy()
            self._samples_in += len(samples)
        if last:
            steps = -(-(self.frames + front_end.delay_frames) * front_end.frame // front_end.step)
        else:
            steps = self._samples_in * front_end.rate // (self._rate * front_end.step)
        hops = np.arange(self._hops_out + 1, steps * front_end.step // front_end.hop + 1)
        self._hops_out += len(hops)
        power = np.zeros((len(hops), front_end.bins), np.float32)
        if not len(hops):
            return power

        # Where each window starts in the slopes. Those that start past the end are silent.
        ends = hops * (front_end.hop * self._rate) // front_end.rate
        starts = ends + (len(self._slopes) - self._samples_in - size)
        starts = starts[starts < len(self._slopes)]
        padded = (
            np.concatenate([self._slopes, np.zeros(size, np.float32)]) if last else self._slopes
        )
        windows = np.ndarray((len(padded) - size + 1, size), np.float32, padded, 0, (4, 4))[starts]
        windows *= self._window
        # With its default norm, NumPy would take the slower route through float64.
        spectra = np.fft.rfft(windows, norm="forward")[:, : len(self._gains)]
        power[: len(starts), : len(self._gains)] = np.square(np.abs(spectra)) * self._gains
        self._slopes = self._slopes[starts[-1] :]
        return power


@lru_cache
def _analysis(front_end: FrontEnd, rate: int) -> tuple[Floats, Floats]:
    """The window for `rate`, and the gains that make its bins equal to those at the encoder's."""
    exact = front_end.window * rate / front_end.rate
    nearby = range(int(exact * 0.97), int(exact * 1.03) + 2)
    size = min(nearby, key=lambda size: (FAST_FACTORS % size > 0, abs(size - exact)))
    hertz = (np.arange(min(front_end.bins, size // 2 + 1)) * rate / size).clip(1)
    # Differencing tilts the spectrum in a way that depends on the rate.
    gains = (
        front_end.window * np.sin(np.pi * hertz / front_end.rate) / np.sin(np.pi * hertz / rate)
    ) ** 2
    if rate < front_end.rate:  # end in the roll-off of a telephone line, which the encoder knows
        gains *= 0.5 + 0.5 * np.tanh((0.48 * rate - hertz) / 80)
    return np.hanning(size + 1)[:-1].astype(np.float32), gains.astype(np.float32)
