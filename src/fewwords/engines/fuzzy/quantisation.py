"""Quantises each segment's levels and length to fixed scales, and cuts it into parts."""

import functools
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.corpus.takes import Segment
from fewwords.engines.fuzzy.bands import FRAMES_A_SECOND, Features, checked_features
from fewwords.engines.fuzzy.noise import NoiseSuppressor
from fewwords.engines.fuzzy.word import WordFinder
from fewwords.errors import OptionError
from fewwords.progress import Progress, quiet, track

STEPS = 255
"""Levels and lengths are whole numbers below this, so that a term's shape is a small table."""
MISSING = STEPS
"""The level of a band that the recording does not have. It belongs to no term."""
MAX_PARTS = 32

Indices = NDArray[np.int64]


@dataclass(frozen=True, eq=False)
class QuantisedFeatures:
    """Any number of segments. Indexing by an array picks some, and copies no frames."""

    levels: NDArray[np.uint8]
    """(frames, bands), for all the segments together."""
    bounds: Indices
    """(segments, parts + 2, 2): the first and the end frame of each part, which is never empty.

    The two extra parts, first and last, are the sound just before and after the segment.
    """
    lengths: NDArray[np.uint8]
    """(segments,)"""

    def __len__(self) -> int:
        return len(self.bounds)

    def __getitem__(self, chosen: Indices) -> QuantisedFeatures:
        return QuantisedFeatures(self.levels, self.bounds[chosen], self.lengths[chosen])


@dataclass(frozen=True, kw_only=True)
class Quantiser:
    """Puts features on scales that do not depend on gain, and cuts segments into parts."""

    parts: int
    shortest_seconds: float
    longest_seconds: float
    """The ends of the scale of lengths, which is logarithmic."""
    context_seconds: float = 0.03
    nearby_seconds: float = 1
    """Levels are relative to the sound within this time of the segment."""
    range_db: float = 80
    """The scale of levels runs from this far below the peak up to the peak."""
    flattening: float = 0.5
    """The share of the long-term spectrum to remove. It is mostly microphone and voice."""
    speech_db: float = 30
    """The long-term spectrum is that of the frames within this of the loudest."""
    word_finder: WordFinder = field(default_factory=WordFinder)
    noise_suppressor: NoiseSuppressor | None = field(default_factory=NoiseSuppressor)
    """Models from before release 0.4.0 have none."""

    def __post_init__(self) -> None:
        if not isinstance(self.parts, int) or not 1 <= self.parts <= MAX_PARTS:
            raise OptionError(f"There are {self.parts} parts. Give a number from 1 to {MAX_PARTS}.")
        if not (0 < self.shortest_seconds < self.longest_seconds and self.range_db > 0):
            raise OptionError("The scale of lengths or of levels is empty.")

    def __call__(
        self, segments: Sequence[Segment], features: Features, progress: Progress = quiet
    ) -> QuantisedFeatures:
        # The segments of one recording come together, and share its features.
        levels_of = functools.lru_cache(maxsize=8)(functools.partial(checked_features, features))
        levels, bounds, seconds = [], [], []
        frames = 0
        for segment in track(segments, "Making features", progress):
            decibels = levels_of(segment.recording)
            start, end = segment.span or self.word_finder(decibels)
            parts = self._cut(start, end, len(decibels))
            first, last = int(parts.min()), int(parts.max())
            levels.append(self._scale(decibels, first, last))
            bounds.append(parts - first + frames)
            seconds.append(end - start)
            frames += last - first
        ends = np.log([self.shortest_seconds, self.longest_seconds])
        lengths = np.interp(np.log(np.maximum(seconds, 1e-3)), ends, [0, STEPS - 1])
        return QuantisedFeatures(
            np.vstack(levels), np.array(bounds), lengths.round().astype(np.uint8)
        )

    def _cut(self, start: float, end: float, frames: int) -> Indices:
        """Each part has the frames centred in it, or else the nearest one."""
        before, after = start - self.context_seconds, end + self.context_seconds
        edges = np.r_[before, np.linspace(start, end, self.parts + 1), after] * FRAMES_A_SECOND
        edges = edges.round(6)  # so that rounding error cannot move an edge past a frame
        first, last = np.ceil(edges[:-1]), np.ceil(edges[1:])
        first = np.where(last > first, first, np.round((edges[:-1] + edges[1:]) / 2))
        first = first.clip(0, frames - 1)
        return np.column_stack([first, last.clip(first + 1, frames)]).astype(np.int64)

    def _scale(self, decibels: Floats, first: int, end: int) -> NDArray[np.uint8]:
        reach = round(self.nearby_seconds * FRAMES_A_SECOND)
        start = max(0, first - reach)
        nearby = decibels[start : end + reach]
        loudness = np.nanmax(nearby, axis=1)
        peak = loudness.max()
        nearby = nearby - peak
        if self.noise_suppressor:
            nearby = self.noise_suppressor(nearby)
        speech = nearby[loudness >= peak - self.speech_db]
        spectrum = np.maximum(speech, -self.range_db).mean(axis=0)
        levels = nearby[first - start : end - start]
        relative = levels - self.flattening * (spectrum + self.range_db / 2)
        steps = np.clip(1 + relative / self.range_db, 0, 1) * (STEPS - 1)
        return np.where(np.isnan(steps), MISSING, steps.round()).astype(np.uint8)
