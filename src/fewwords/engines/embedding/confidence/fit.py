"""How well one word of a path fits the frames that it was given.

The decoder only ranks entries, and one always comes first. So each state of a word is compared with
the mean of its frames. Their score, as a share of the state's peak, is its *fit*. That is a cosine,
in the metric that training chose.
"""

from functools import cache
from typing import NamedTuple

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.models import FIRST_WORD_UNIT, PAUSE, WordModels
from fewwords.engines.embedding.search.graph import PathSegment
from fewwords.engines.embedding.search.hypothesis import Hypothesis

MIN_CODEBOOK_FIT = 0.45
"""A noise that fits nothing must not make a poor word look good."""
OTHER_FIT_RANGE = 0.3
"""Bounds the other entries' fit, so that it means the same with one entry or with thousands."""
SKIPPED_FRAMES = 0.3
"""Added to each state's duration, so that a skipped one still counts."""
EDGE_STATES = 2
REFERENCE_SHARE = 0.7
"""A *lead* is a fit less this share of what other sounds reach. A clear but wrong sound has the
lowest, and a blurred one is in between."""
WEAK_STATES = 7
"""About a syllable."""


class WordFit(NamedTuple):
    """`Features` explains the first three."""

    fit: float
    reference_fit: float
    commonness: float
    clarity: float
    """The mean length of the frames' vectors, which noise shortens."""
    pause_frames: int
    state_leads: Floats

    @property
    def lead(self) -> float:
        return self.fit - REFERENCE_SHARE * self.reference_fit


def measure(hypothesis: Hypothesis, word: PathSegment, models: WordModels) -> WordFit:
    """`word` may be from any path through the frames of `hypothesis`."""
    first, length = int(models.first_states[word.model]), int(models.lengths[word.model])
    (sounding,) = (word.units != PAUSE).nonzero()
    states, frames = word.units[sounding] - (FIRST_WORD_UNIT + first), word.start + sounding
    # A skipped state gets the next one's frames, so a word cannot hide a part by hurrying over it.
    members = (states == states[states.searchsorted(np.arange(length)), None]).astype(np.float32)
    vectors = hypothesis.observed.vectors[frames]
    sums = members @ vectors
    # This maps the frames' scores to those of each state's unit-length mean, which saves scoring.
    to_means = members / np.sqrt(np.vecdot(sums, sums) + 1e-9)[:, None]
    all_fits = to_means @ hypothesis.scores[frames, FIRST_WORD_UNIT:] / models.peaks
    fits = all_fits.diagonal(first).copy()
    all_fits[:, models.states_of(word.entry)] = 0
    common = to_means @ np.maximum(hypothesis.observed.codebook_fit[frames], vectors[:, -1])
    other = np.minimum(np.maximum(all_fits.max(axis=1), common - OTHER_FIT_RANGE), common)
    shares = np.sqrt(np.bincount(states) + SKIPPED_FRAMES) * _taper(length)
    shares /= shares.sum()
    return WordFit(
        fit=float(shares @ fits),
        reference_fit=float(shares @ (np.maximum(common, MIN_CODEBOOK_FIT) + other)) / 2,
        commonness=float(shares @ models.commonness(word.model)),
        clarity=float(np.sqrt(np.vecdot(vectors, vectors)).sum()) / len(vectors),
        pause_frames=len(word.units) - len(frames),
        state_leads=fits - REFERENCE_SHARE * common,
    )


def dip(state_leads: Floats) -> float:
    """`Features.dip`."""
    size = min(WEAK_STATES, len(state_leads))
    worst = np.convolve(state_leads, np.ones(size), "valid").min() / size
    return float(state_leads.sum() / len(state_leads) - worst)


def ramp(value: float, start: float, end: float) -> float:
    """From 0 at `start` to 1 at `end`."""
    return min(max((value - start) / (end - start), 0), 1)


@cache
def _taper(length: int) -> Floats:
    from_end = np.minimum(np.arange(length), np.arange(length)[::-1]) + 0.5
    return np.asarray(np.minimum(1, from_end / EDGE_STATES), np.float32)
