"""Makes the noise in each band read as silence, and leaves the loud sounds as they are.

Noise fills the bands that a definition wants silent, and the match would count that against it.
"""

from dataclasses import dataclass

import numpy as np

from fewwords.audio import Floats
from fewwords.errors import OptionError


@dataclass(frozen=True, kw_only=True)
class NoiseSuppressor:
    percentile: float = 7
    """A band's noise floor is this percentile of its levels."""
    loudest_db: float = 20
    """The floor is at least this far below the peak, since a take may be all speech."""
    silence_db: float = 65
    """Every band's floor is moved to this far below the peak."""
    fade_db: float = 7
    """The move shrinks by a factor of e for each step of this size above the floor."""

    def __post_init__(self) -> None:
        if self.percentile > 100 or self.fade_db <= 0:
            raise OptionError(f"{self} is out of range.")

    def __call__(self, decibels: Floats) -> Floats:
        """`decibels` is (frames, bands), relative to its peak."""
        # To raise a floor by more than `fade_db` would put it above louder sounds.
        decibels = np.maximum(decibels, -self.silence_db - self.fade_db)
        rank = round(self.percentile / 100 * (len(decibels) - 1))
        floor = np.minimum(np.partition(decibels, rank, axis=0)[rank], -self.loudest_db)
        share = np.exp(np.minimum(floor - decibels, 0) / self.fade_db)
        return np.asarray(decibels - share * (floor + self.silence_db), np.float32)
