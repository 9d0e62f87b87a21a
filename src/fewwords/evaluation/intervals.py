"""Rates, with 95% confidence intervals that allow for related takes.

One speaker's takes tend to be right or wrong together, so 500 takes by five speakers say much less
than 500 by fifty. The interval is Clopper and Pearson's, on the number of independent trials that
would give the variance seen between groups (Korn and Graubard's method).
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

TAIL = 0.025


@dataclass(frozen=True)
class Rate:
    count: int
    total: int
    low: float
    high: float

    @property
    def value(self) -> float:
        return self.count / self.total

    def __str__(self) -> str:
        return f"{self.value:.1%} ({100 * self.low:.1f}–{100 * self.high:.1f})"


def estimate(counts: ArrayLike, totals: ArrayLike, groups: ArrayLike, distinct: int) -> Rate:
    """The rate sum(counts) / sum(totals). Each array has an item for each trial.

    Args:
        distinct: The part of sum(totals) that is not a take being tested again.
    """
    from scipy.special import betaincinv, stdtrit  # slow to import

    numbers = np.unique(np.asarray(groups), return_inverse=True)[1]
    hits, sizes = np.bincount(numbers, np.asarray(counts)), np.bincount(numbers, np.asarray(totals))
    count, total, size = int(hits.sum()), int(sizes.sum()), float(distinct)
    rate = min(count / total, 1)  # insertions can push word error past 1
    if len(sizes) > 1:
        variance = np.var(hits - rate * sizes, ddof=1) * len(sizes) / total**2
        if variance > 0 and rate < 1:
            size = min(size, rate * (1 - rate) / variance)
        # With few groups, the variance itself is uncertain.
        size *= (stdtrit(distinct - 1, TAIL) / stdtrit(len(sizes) - 1, TAIL)) ** 2
    low = betaincinv(rate * size, (1 - rate) * size + 1, TAIL) if rate > 0 else 0
    high = betaincinv(rate * size + 1, (1 - rate) * size, 1 - TAIL) if rate < 1 else count / total
    return Rate(count, total, float(low), float(high))
