"""A *contour* is the shape of a word's pitch, with the voice's height, range and tempo taken out.

The distance between two contours is their mean squared difference. It is about 1 between a level
tone and a moving one, and 4 between a rise and a fall.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.observations import Observations
from fewwords.engines.embedding.search.states import Indices
from fewwords.engines.embedding.tone import pitch

POINTS = 12
MOMENTS = POINTS + 2
MIN_SALIENCE, VOICED_RANGE_DB = 0.16, 35
"""A frame is voiced if its pitch is this salient, and it is this near the word's loudest."""
MIN_VOICED_FRAMES = 3
LEVEL_SEMITONES = 0.7
"""Pitch that strays less than this from its mean is nearly level, and is not scaled up."""
STEP_SEMITONES = 2
"""Between two of Chao's five levels of tone."""
COST_WEIGHT, MAX_COST = 0.6, 0.3
"""What each frame of a word pays for each unit of distance that a rival is nearer, and at most."""
MARGIN_WEIGHT = 0.6
"""Turns a lead in distance into a margin, as the confidence expects one."""


@dataclass(frozen=True, eq=False)
class Tones:
    """The entries that only tone tells apart."""

    rivals: Indices
    """(pairs, 2): an entry and its rival. Each pair is there in both orders."""
    contours: Floats
    """(entries, POINTS). A grammar's new words may follow these entries."""

    def leads(self, observed: Observations, frames: slice) -> dict[int, float]:
        """For each entry with rivals, how much nearer to `frames` it is than the nearest one."""
        leads = np.full(len(self.contours), np.inf)
        heard = measured(observed, frames)
        # A whisper has no pitch, so no entry leads.
        distances = np.zeros(len(leads)) if heard is None else distance(self.contours, heard)
        entries, rivals = self.rivals.T
        np.minimum.at(leads, entries, distances[rivals] - distances[entries])
        return {entry: float(leads[entry]) for entry in np.unique(entries).tolist()}


@dataclass(frozen=True, eq=False)
class Moments:
    """The sufficient statistics of the contours of an entry's takes."""

    sums: Floats = field(default_factory=lambda: np.zeros(MOMENTS, np.float32))
    """Of each point, then of the contours' mean squares, and then of their number."""

    @classmethod
    def of(cls, contour: Floats | None) -> Moments:
        if contour is None:
            return cls()
        return cls(np.array([*contour, np.square(contour).mean(), 1], np.float32))

    def __add__(self, other: Moments) -> Moments:
        return Moments(self.sums + other.sums)

    @property
    def count(self) -> float:
        return float(self.sums[-1])

    @property
    def mean(self) -> Floats:
        return self.sums[:POINTS] / self.count

    @property
    def scatter(self) -> float:
        """The summed distance of the contours from their mean."""
        return float(self.sums[-2] - self.count * np.square(self.mean).mean())


def cost(lead: float) -> float:
    """For each frame. The best tone pays nothing, so it competes with other sound as ever."""
    return min(max(-COST_WEIGHT * lead, 0), MAX_COST)


def distance(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.square(one - other).mean(axis=-1))


def measured(observed: Observations, frames: slice | Indices) -> Floats | None:
    """The contour of the voiced ones among `frames`, if there are enough."""
    if not observed.salience.size:
        return None
    semitones, salience = pitch.track(observed.salience[frames])
    levels = observed.levels[frames]
    voiced = semitones[(salience > MIN_SALIENCE) & (levels > levels.max() - VOICED_RANGE_DB)]
    if len(voiced) < MIN_VOICED_FRAMES:
        return None
    # A median of three removes a slip of one frame.
    padded = np.r_[voiced[0], voiced, voiced[-1]]
    return _shape(np.median([padded[:-2], voiced, padded[2:]], axis=0))


def written(tones: Sequence[str]) -> Floats:
    """The contour of syllables whose tones are in Chao's numerals, such as "35" for a rise."""
    levels = [
        np.interp(np.linspace(0, len(tone) - 1, POINTS), range(len(tone)), [*map(int, tone)])
        for tone in tones
    ]
    return _shape(STEP_SEMITONES * np.concatenate(levels, dtype=np.float32))


def _shape(semitones: Floats) -> Floats:
    places = (np.arange(POINTS) + 0.5) * len(semitones) / POINTS - 0.5
    points = np.interp(places, np.arange(len(semitones)), semitones)
    return np.asarray(
        (points - points.mean()) / np.hypot(points.std(), LEVEL_SEMITONES), np.float32
    )
