"""Forced alignment of an utterance with the states of its phones.

The product's decoder takes a Python step for each frame, which is too slow for tens of hours.
"""

from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats

BACKGROUND_BONUS = 0.15
SKIP_COST = 0.15
PAUSE_COST = 0.5


class Alignment(NamedTuple):
    sums: Floats
    """(states, width): the sum of the vectors of each state's frames."""
    frames: Floats
    """(states,): how many frames each state has. A skipped state has none."""
    pauses: NDArray[np.bool_]
    """(states,): whether background follows the state."""
    path: NDArray[np.int32]
    """The state of each frame, or -1 for background."""


def align(vectors: Floats, means: Floats, ends_word: NDArray[np.bool_]) -> Alignment:
    """Align `vectors`, of which there must be at least one for every two states.

    Args:
        means: The direction of each state, shape (states, width).
        ends_word: (states,): where background may follow. It may also come first.
    """
    directions = means / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-6)
    path = _viterbi(vectors @ directions.T, vectors[:, -1] + BACKGROUND_BONUS, ends_word)
    sums, frames, pauses = _accumulate(vectors, path, len(means))
    return Alignment(sums, frames, pauses, path)


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _viterbi(scores: Floats, background: Floats, ends_word: NDArray[np.bool_]) -> NDArray[np.int32]:
    """The best path. Position 2s + 1 is state s, and position 2s is the background before it."""
    frames, states = scores.shape
    size = 2 * states + 1
    steps = np.zeros((frames, size), np.int8)
    previous, current = np.full(size, -np.inf), np.full(size, -np.inf)
    previous[0] = 0
    for frame in range(frames):
        current[0] = previous[0] + background[frame]
        for state in range(states):
            here = 2 * state + 1
            best, step = previous[here], 0
            # From the background or the state before, or past that state from either.
            for back in range(1, min(4, here) + 1):
                score = previous[here - back] - (SKIP_COST if back > 2 else 0)
                if score > best:
                    best, step = score, back
            current[here], steps[frame, here] = best + scores[frame, state], step
            if ends_word[state]:
                entering = previous[here] - (PAUSE_COST if state < states - 1 else 0)
                current[here + 1] = max(entering, previous[here + 1]) + background[frame]
                steps[frame, here + 1] = entering > previous[here + 1]
        previous, current = current, previous
    path = np.empty(frames, np.int32)
    here = size - 1 if previous[size - 1] > previous[size - 2] else size - 2
    for frame in range(frames - 1, -1, -1):
        path[frame] = here // 2 if here % 2 else -1
        here -= steps[frame, here]
    return path


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _accumulate(
    vectors: Floats, path: NDArray[np.int32], states: int
) -> tuple[Floats, Floats, NDArray[np.bool_]]:
    sums = np.zeros((states, vectors.shape[1]), np.float32)
    frames = np.zeros(states, np.float32)
    pauses = np.zeros(states, np.bool_)
    for frame, state in enumerate(path):
        if state >= 0:
            for axis in range(vectors.shape[1]):
                sums[state, axis] += vectors[frame, axis]
            frames[state] += 1
        elif frame and path[frame - 1] >= 0:
            pauses[path[frame - 1]] = True
    return sums, frames, pauses
