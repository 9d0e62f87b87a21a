"""local-wake's method: Google's speech embedding, and the nearest take by cosine DTW.

The embedding is local-wake's own. Its DTW is rewritten with Numba, which gives the same distances
several times faster, so that the comparison is with the method at its best.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from weakref import WeakKeyDictionary

import numba
import numpy as np
from lwake.features import extract_embedding_features
from numpy.typing import NDArray
from scipy.special import softmax

from benchmarks.peers.word import RATE, isolate
from fewwords.audio import Audio, Floats
from fewwords.corpus.takes import Segment, Take
from fewwords.progress import Progress

PADDING = int(0.4 * RATE)
"""The embedding's window is 775 ms, which is longer than many words."""

_embeddings: WeakKeyDictionary[Audio, Floats] = WeakKeyDictionary()


@dataclass(frozen=True)
class LocalWake:
    tuned: bool = False
    """Standardise the features, and average each entry's three nearest takes."""

    @property
    def name(self) -> str:
        return "local-wake, tuned" if self.tuned else "local-wake, plain"

    def train(self, takes: Sequence[Take], *, seed: int, progress: Progress) -> Templates:
        return Templates(takes, self.tuned)


class Templates:
    def __init__(self, takes: Sequence[Take], tuned: bool) -> None:
        self.entries = tuple(sorted({take.text for take in takes}))
        labels = np.array([take.text for take in takes])
        self._takes_of = [np.flatnonzero(labels == entry) for entry in self.entries]
        self._neighbours = 3 if tuned else 1
        embedded = [embed(take.segment.audio) for take in takes]
        frames = np.concatenate(embedded)
        self._mean: Floats | float = frames.mean(0) if tuned else 0
        self._scale: Floats | float = frames.std(0) if tuned else 1
        self._frames = self._directions(frames)
        self._bounds = np.cumsum([0, *map(len, embedded)])

    def classify(self, segments: Sequence[Segment]) -> Floats:
        distances = [self.distances(segment.audio) for segment in segments]
        return np.asarray(softmax(-100 * np.array(distances), axis=1), np.float32)

    def distances(self, clip: Audio) -> list[float]:
        """The distance from `clip` to each entry."""
        to_takes = _warp(1 - self._directions(embed(clip)) @ self._frames.T, self._bounds).tolist()
        nearest = (
            sorted(to_takes[i] for i in takes)[: self._neighbours] for takes in self._takes_of
        )
        return [sum(distances) / len(distances) for distances in nearest]

    def _directions(self, frames: Floats) -> Floats:
        frames = (frames - self._mean) / self._scale
        return np.asarray(frames / np.linalg.norm(frames, axis=1, keepdims=True))


def embed(clip: Audio) -> Floats:
    """Frames (frames, 96). They are kept while `clip` lives, to spare work across draws."""
    if clip not in _embeddings:
        _embeddings[clip] = extract_embedding_features(y=np.pad(isolate(clip), PADDING)).T
    return _embeddings[clip]


@numba.njit(cache=True)  # type: ignore[untyped-decorator]
def _warp(costs: Floats, bounds: NDArray[np.intp]) -> Floats:
    """DTW against each take, whose columns of `costs` lie between two `bounds`."""
    distances = np.empty(len(bounds) - 1, np.float32)
    for take in range(len(distances)):
        cost = costs[:, bounds[take] : bounds[take + 1]]
        rows, columns = cost.shape
        total = np.full((rows + 1, columns + 1), np.inf)
        total[0, 0] = 0
        for i in range(rows):
            for j in range(columns):
                total[i + 1, j + 1] = cost[i, j] + min(
                    total[i, j], total[i, j + 1], total[i + 1, j]
                )
        distances[take] = total[rows, columns] / (rows + columns)
    return distances
