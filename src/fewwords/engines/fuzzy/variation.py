"""Data augmentation: small random changes of voice, level and timing in each training segment.

Definitions have thousands of genes, and would otherwise overfit the training takes.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.fuzzy.compiling import compiled
from fewwords.engines.fuzzy.quantisation import MISSING, STEPS, Indices, QuantisedFeatures

TELEPHONE_SHARE = 0.72
"""The share of the mel bands up to 8 kHz that lie below 4 kHz."""


@dataclass(frozen=True, kw_only=True)
class Variation:
    """Sizes are standard deviations. With every field at 0, nothing changes."""

    warp: float = 0.7
    """How far the spectrum slides, in bands, as with a longer or shorter vocal tract."""
    gain: float = 0.03
    tilt: float = 0.05
    """The change in all bands, and in the top one against the middle, as shares of the scale."""
    timing: float = 0.35
    """How far each boundary moves, in parts."""
    telephone: float = 0
    """The share of segments that lose their top bands, as wide-band speech does on a call."""

    def __call__(self, quantised: QuantisedFeatures, rng: np.random.Generator) -> QuantisedFeatures:
        count, bands = len(quantised), quantised.levels.shape[1]
        warp, gain, tilt = rng.standard_normal((3, count, 1), np.float32)
        band = np.arange(bands, dtype=np.float32)
        # A change of scale in hertz moves the nearly linear low end of the mel scale less.
        slide = self.warp * warp * np.minimum(1, (band + 1) / (0.4 * bands))
        sources = np.clip(band + slide, 0, bands - 1)
        offsets = STEPS * (self.gain * gain + self.tilt * tilt * (2 * band / bands - 1))
        moves = rng.normal(0, self.timing, (count, quantised.bounds.shape[1] + 1))
        kept = np.where(rng.random(count) < self.telephone, round(TELEPHONE_SHARE * bands), bands)
        levels, bounds = _vary(quantised.levels, quantised.bounds, sources, offsets, kept, moves)
        return QuantisedFeatures(levels, bounds, quantised.lengths)


@compiled(fastmath=True)
def _vary(
    levels: NDArray[np.uint8],
    bounds: Indices,
    sources: Floats,
    offsets: Floats,
    kept: Indices,
    moves: NDArray[np.float64],
) -> tuple[NDArray[np.uint8], Indices]:
    """Band b becomes the level at the fractional band sources[b], plus offsets[b]."""
    segments, parts, _ = bounds.shape
    bands = levels.shape[1]
    sizes = bounds[:, -1, 1] - bounds[:, 0, 0]
    varied, new_bounds = np.full((sizes.sum(), bands), MISSING, np.uint8), np.empty_like(bounds)
    row = 0
    for segment in range(segments):
        start, size = bounds[segment, 0, 0], sizes[segment]
        for band in range(kept[segment]):
            below = int(sources[segment, band])
            above, share = min(below + 1, bands - 1), sources[segment, band] - np.float32(below)
            for frame in range(size):
                low, high = levels[start + frame, below], levels[start + frame, above]
                level = (1 - share) * low + share * high + offsets[segment, band]
                level = min(max(level + 0.5, 0), STEPS - 1)
                varied[row + frame, band] = MISSING if max(low, high) == MISSING else level
        for part in range(parts):
            first = bounds[segment, part, 0] - start + round(moves[segment, part] * size / parts)
            end = bounds[segment, part, 1] - start + round(moves[segment, part + 1] * size / parts)
            first = min(max(first, 0), size - 1)
            new_bounds[segment, part, 0] = row + first
            new_bounds[segment, part, 1] = row + min(max(end, first + 1), size)
        row += size
    return varied, new_bounds
