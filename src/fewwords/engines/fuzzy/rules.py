"""Definitions in words. A rule gives the strongest traits of a definition, not all of it."""

from __future__ import annotations

import itertools

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.fuzzy.genome import LENGTH_TERMS, LEVEL_TERMS, Genome

TRAITS = 2
"""A rule names this many runs of bands for each stretch of the segment."""
BAND_SPREAD = 1.5
"""Preferences are smoothed over about this many bands, because neighbours share the work."""


def preferences(genome: Genome, entry: int) -> Floats:
    """How much more `entry` allows each term than others do: (parts + 2, bands, terms)."""
    bands = np.arange(genome.levels.shape[1])
    weights = np.exp(-0.5 * ((bands[:, None] - bands) / BAND_SPREAD) ** 2)
    smoothed = weights / weights.sum(axis=1, keepdims=True) @ _contrast(genome.levels, entry)
    return np.asarray(smoothed, np.float32)


def rule(genome: Genome, entry: int) -> str:
    """Such as "bands 20–25 loud, bands 1–8 silent; medium or long"."""
    parts = preferences(genome, entry)[1:-1]
    if len(parts) <= 3:
        clauses = [_traits(parts.mean(axis=0))]
    else:
        thirds = zip(("first", "then", "last"), np.array_split(parts, 3), strict=True)
        clauses = [f"{when} {_traits(third.mean(axis=0))}" for when, third in thirds]
    lengths = _contrast(genome.lengths, entry)
    liked = np.flatnonzero(lengths >= lengths.max() / 2)
    named = " or ".join(LENGTH_TERMS[term] for term in liked)
    return "; ".join([*clauses, named if 0 < len(liked) < len(lengths) else "any length"])


def _contrast(degrees: Floats, entry: int) -> Floats:
    """Only differences between entries decide a match, and only those between terms describe it."""
    own = degrees[..., entry] - degrees.mean(axis=-1)
    return np.asarray(own - own.mean(axis=-1, keepdims=True), np.float32)


def _traits(liking: Floats) -> str:
    """The strongest runs of bands that lean the same way, from a (bands, terms) array."""
    strength = np.ptp(liking, axis=1)
    leaning = np.where(liking.argmax(axis=1) < len(LEVEL_TERMS) / 2, -1, 1)
    leaning[strength <= strength.max() / 3] = 0
    groups = itertools.groupby(range(len(liking)), key=leaning.__getitem__)
    runs = sorted((list(run) for lean, run in groups if lean), key=lambda run: -strength[run].sum())
    traits = []
    for run in runs[:TRAITS]:
        where = f"bands {run[0] + 1}–{run[-1] + 1}" if len(run) > 1 else f"band {run[0] + 1}"
        traits.append(f"{where} {LEVEL_TERMS[liking[run].mean(axis=0).argmax()]}")
    return ", ".join(traits) or "any sound"
