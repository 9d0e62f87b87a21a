"""Which entries of a transcript were substituted, deleted or inserted."""

from collections.abc import Sequence

import numpy as np

type Pair = tuple[str | None, str | None]
"""What was said and what was heard. None makes it an insertion or a deletion."""


def align(said: Sequence[str], heard: Sequence[str]) -> list[Pair]:
    """The pairing with the fewest errors.

    cost[i, j] = min(cost[i-1, j-1] + (said[i] ≠ heard[j]), cost[i-1, j] + 1, cost[i, j-1] + 1)
    """
    steps, words = np.arange(len(heard) + 1), np.array(heard, object)
    cost = np.add.outer(np.arange(len(said) + 1), steps)
    for i, entry in enumerate(said, start=1):
        cost[i, 1:] = np.minimum(cost[i - 1, :-1] + (words != entry), cost[i - 1, 1:] + 1)
        cost[i] = np.minimum.accumulate(cost[i] - steps) + steps  # the third term, for all j
    pairs: list[Pair] = []
    i, j = len(said), len(heard)
    while i or j:
        if i and j and cost[i, j] == cost[i - 1, j - 1] + (said[i - 1] != heard[j - 1]):
            i, j = i - 1, j - 1
            pairs.append((said[i], heard[j]))
        elif i and cost[i, j] == cost[i - 1, j] + 1:
            i -= 1
            pairs.append((said[i], None))
        else:
            j -= 1
            pairs.append((None, heard[j]))
    return pairs[::-1]
