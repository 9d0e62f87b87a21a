"""The paper's front end: a spectrogram, reduced to the loudest tenth of each mel band."""

import itertools
import math
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from fewwords.audio import Audio, Floats
from fewwords.audio.samples import MAX_RATE
from fewwords.errors import AudioError, OptionError

MAX_BANDS = 256
FRAMES_A_SECOND = 100
BLOCK_FRAMES = 10 * FRAMES_A_SECOND
"""The spectrogram of a long recording is never in memory all at once."""

type Features = Callable[[Audio], Floats]
"""Levels in decibels, (frames, bands), with frame n centred at n / FRAMES_A_SECOND seconds.

NaN marks a band that the recording does not have.
"""


@dataclass(frozen=True, kw_only=True)
class MelBands:
    """The default `Features`. Sizes are in seconds and hertz, so they suit any sample rate."""

    bands: int = 25
    low_hertz: float = 60
    high_hertz: float = 8_000
    window_seconds: float = 0.02
    bin_hertz: float = 31.25
    loudest_share: float = 0.1

    def __post_init__(self) -> None:
        if not (
            isinstance(self.bands, int)
            and 1 <= self.bands <= MAX_BANDS
            and 0 <= self.low_hertz < self.high_hertz <= MAX_RATE / 2
            and 1 <= self.bin_hertz <= 1_000
            and 0.001 <= self.window_seconds <= 1 / self.bin_hertz
            and 0 < self.loudest_share <= 1
            and np.diff(self._edges()).all()
        ):
            raise OptionError(f"{self} is out of range, or has a band narrower than a bin.")

    def __call__(self, audio: Audio) -> Floats:
        size = round(self.window_seconds * audio.rate)
        windows = sliding_window_view(np.pad(audio.samples, (size // 2, size), "edge"), size)
        centres = np.arange(0, len(audio.samples), audio.rate / FRAMES_A_SECOND).astype(int)
        blocks = np.split(centres, range(BLOCK_FRAMES, len(centres), BLOCK_FRAMES))
        return np.vstack([self._levels(windows[block], audio.rate) for block in blocks])

    def _levels(self, frames: Floats, rate: int) -> Floats:
        frames = frames - frames.mean(axis=1, keepdims=True)  # a DC offset is not sound
        frames *= np.hanning(frames.shape[1]).astype(np.float32)
        amplitudes = np.abs(np.fft.rfft(frames, round(rate / self.bin_hertz)))
        levels = np.full((len(frames), self.bands), np.nan, np.float32)
        for band, (low, high) in enumerate(itertools.pairwise(self._edges())):
            if high <= amplitudes.shape[1]:
                count = math.ceil(self.loudest_share * (high - low))
                levels[:, band] = np.sort(amplitudes[:, low:high])[:, -count:].mean(axis=1)
        return np.asarray(20 * np.log10(levels + 1e-12), np.float32)

    def _edges(self) -> NDArray[np.int64]:
        """The bins at which the bands meet, evenly spaced in mels."""
        hertz = np.geomspace(700 + self.low_hertz, 700 + self.high_hertz, self.bands + 1) - 700
        return np.round(hertz / self.bin_hertz).astype(np.int64)


def checked_features(features: Features, recording: Audio) -> Floats:
    """The features of `recording`, checked because `features` may be a user's own function."""
    if not len(recording.samples):
        raise AudioError("A recording holds no samples.")
    decibels = np.asarray(features(recording), np.float32)
    if decibels.ndim != 2 or not decibels.size or not np.isfinite(decibels).any(axis=1).all():
        raise OptionError(
            f"The features have shape {decibels.shape}. Give (frames, bands), "
            "with a finite level in every frame."
        )
    return decibels
