"""Endpointing: finds the word in a take that has silence or noise around it."""

from dataclasses import dataclass

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.fuzzy.bands import FRAMES_A_SECOND
from fewwords.errors import OptionError


@dataclass(frozen=True, kw_only=True)
class WordFinder:
    noise_percentile: float = 20
    noise_range_db: float = 55
    """Each band is measured against its own noise, taken to be at most this far below the peak."""
    background_percentile: float = 10
    range_db: float = 30
    threshold: float = 0.36
    """Where the word starts and ends, from the background (0) to the loudest frame (1)."""
    gap_seconds: float = 0.2
    """A longer pause separates the word from clicks and breaths around it."""
    silence_seconds: float = 0.06
    """Percentiles include this much silence, or a trimmed take would lose its weak sounds."""

    def __post_init__(self) -> None:
        percentile = max(self.noise_percentile, self.background_percentile)
        if percentile > 100 or self.threshold > 1 or self.silence_seconds > 1:
            raise OptionError(f"{self} is out of range.")

    def __call__(self, decibels: Floats) -> tuple[float, float]:
        """The start and end, in seconds, of the run of sound that has the most energy."""
        decibels = decibels - np.nanmax(decibels)
        # Relative to each band's noise, a weak fricative stands out and a loud hum does not.
        noise = self._percentile(decibels, self.noise_percentile, -self.noise_range_db)
        amplitude = np.nanmean(10 ** ((decibels - np.fmax(noise, -self.noise_range_db)) / 20), 1)
        loudness = 20 * np.log10(
            np.maximum(amplitude / amplitude.max(), 10 ** (-self.range_db / 20))
        )
        background = self._percentile(loudness, self.background_percentile, -self.range_db)
        loud = np.flatnonzero(loudness >= background * (1 - self.threshold))
        runs = np.split(
            loud, np.flatnonzero(np.diff(loud) > self.gap_seconds * FRAMES_A_SECOND) + 1
        )
        word = max(runs, key=lambda run: amplitude[run].sum())
        return word[0] / FRAMES_A_SECOND, (word[-1] + 1) / FRAMES_A_SECOND

    def _percentile(self, levels: Floats, percentile: float, silence_db: float) -> Floats:
        shape = round(self.silence_seconds * FRAMES_A_SECOND), *levels.shape[1:]
        silence = np.full(shape, silence_db, levels.dtype)
        return np.asarray(np.percentile(np.concatenate([levels, silence]), percentile, axis=0))
