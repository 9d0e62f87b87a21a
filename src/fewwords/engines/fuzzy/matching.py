"""The fuzzy match: AND is min, OR is max, and bands, frames and parts are averaged."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.fuzzy.compiling import compiled
from fewwords.engines.fuzzy.genome import Genome
from fewwords.engines.fuzzy.quantisation import Indices, QuantisedFeatures
from fewwords.errors import OptionError

type Matcher = Callable[[Genome, QuantisedFeatures], Floats]
"""How well each segment fits each definition, from 0 to 1: (segments, entries)."""

SHARPNESS = 0.8
"""The log odds that a perfect fit in one band of one part is worth."""


@dataclass(frozen=True, kw_only=True)
class MaxMin:
    """The default `Matcher`.

    With t[k] the truth of term k for a level or length, and d[k] the degree to which a definition
    allows that term, the fit is the max over k of min(t[k], d[k]).
    """

    length_weight: float = 6
    """In the average, the length counts as much as this many bands of one part."""

    def __call__(self, genome: Genome, quantised: QuantisedFeatures) -> Floats:
        parts, bands, terms, _ = genome.levels.shape
        truth, levels, bounds = genome.level_terms, quantised.levels, quantised.bounds
        # Compiled code checks no bounds.
        if (parts, bands, terms) != (bounds.shape[1], levels.shape[1], truth.shape[1]):
            raise OptionError("The definitions do not fit the features' parts, bands or terms.")
        level_fits: Floats = _sum_fits(genome.levels, truth, levels, bounds)
        truths = genome.length_terms[quantised.lengths]
        length_fits: Floats = np.minimum(truths[:, :, None], genome.lengths).max(axis=1)
        total = level_fits + self.length_weight * length_fits
        return np.asarray(total / (parts * bands + self.length_weight), np.float32)


def posteriors(matches: Floats, genome: Genome, sharpness: float = SHARPNESS) -> Floats:
    """A softmax over each row of `matches`, which is sharper with more parts and bands."""
    parts, bands = genome.levels.shape[:2]
    odds = np.exp(sharpness * parts * bands * (matches - matches.max(axis=1, keepdims=True)))
    return np.asarray(odds / odds.sum(axis=1, keepdims=True), np.float32)


def mean_truths(genome: Genome, quantised: QuantisedFeatures) -> Floats:
    """How true each term is, on average over a part: (segments, parts + 2, bands, terms)."""
    truths: Floats = _mean_truths(genome.level_terms, quantised.levels, quantised.bounds)
    return truths


@compiled(fastmath=True)
def _sum_fits(allowed: Floats, truth: Floats, levels: NDArray[np.uint8], bounds: Indices) -> Floats:
    parts, bands, _, entries = allowed.shape
    lower = _lower_terms(truth)
    sums = np.zeros((len(bounds), entries), np.float32)
    for segment in range(len(bounds)):
        for part in range(parts):
            first, end = bounds[segment, part]
            weight = np.float32(1 / (end - first))
            for frame in range(first, end):
                for band in range(bands):
                    level = levels[frame, band]
                    term = lower[level]
                    below, above = truth[level, term], truth[level, term + 1]
                    for entry in range(entries):
                        sums[segment, entry] += weight * max(
                            min(below, allowed[part, band, term, entry]),
                            min(above, allowed[part, band, term + 1, entry]),
                        )
    return sums


@compiled(fastmath=True)
def _mean_truths(truth: Floats, levels: NDArray[np.uint8], bounds: Indices) -> Floats:
    segments, parts, _ = bounds.shape
    lower = _lower_terms(truth)
    means = np.zeros((segments, parts, levels.shape[1], truth.shape[1]), np.float32)
    for segment in range(segments):
        for part in range(parts):
            first, end = bounds[segment, part]
            weight = np.float32(1 / (end - first))
            for frame in range(first, end):
                for band, level in enumerate(levels[frame]):
                    for term in (lower[level], lower[level] + 1):
                        means[segment, part, band, term] += weight * truth[level, term]
    return means


@compiled()
def _lower_terms(truth: Floats) -> Indices:
    """At most two neighbouring terms are true of a level. This gives the lower, for each level."""
    lower = np.zeros(len(truth), np.int64)
    for level in range(len(truth)):
        while lower[level] < truth.shape[1] - 2 and not truth[level, lower[level]]:
            lower[level] += 1
    return lower
