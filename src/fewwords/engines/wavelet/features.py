"""From the packet tree to the rows of features. The paper leaves this step open."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.wavelet.packets import PacketTree
from fewwords.engines.wavelet.waveform import RATE
from fewwords.errors import OptionError

type Features = Callable[[Floats, PacketTree], Floats]
"""Turns the 8 kHz samples of a take into (rows, features), the same shape for every take.
Each row is matched alone, and their scores are averaged. One row is enough."""

_TINY = 1e-12


@dataclass(frozen=True, kw_only=True)
class Bands:
    """Log energies of mel-spaced groups of nodes, in windows spread over the speech of a take."""

    bands: int = 20
    lowest_hertz: float = 60
    cosines: int = 11
    """The terms kept of a cosine transform across the bands."""
    windows: int = 12
    slice_edges_ms: tuple[float, ...] = (8, 28, 56, 96, 152, 240)
    """Where a window's time slices end, on each side of its centre."""
    smoothing_ms: float = 24
    pre_emphasis: float = 0.97
    """Flattens the spectrum, or short filters would leak the vowels into every high band."""
    floor_db: float = 50
    """The floor of the log energies, below the loudest frame."""
    speech_db: float = 30
    """A frame further than this below the loudest is never speech."""
    colour_removed: float = 0.8
    """How much to subtract of the mean spectrum's shape, which is mostly the microphone's."""

    def __post_init__(self) -> None:
        _check(self, 1, 128, "bands", "windows", "floor_db", "speech_db", "smoothing_ms")
        _check(self, 1, self.bands, "cosines")
        _check(self, 0, 1, "pre_emphasis", "colour_removed")
        _check(self, 0, 1_000, "lowest_hertz")
        steps = np.diff([0, *self.slice_edges_ms])
        if not 1 <= len(steps) <= 32 or not np.all((steps > 0) & (steps <= 1_000)):
            raise OptionError("Give 1 to 32 slice edges, rising in steps of up to 1000 ms.")

    def __call__(self, samples: Floats, tree: PacketTree) -> Floats:
        # The last level has fine frequency resolution, and two levels up has finer time.
        inner = tree.depth - 2
        emphasised = np.append(np.float32(0), samples[1:] - self.pre_emphasis * samples[:-1])
        energy = np.add.reduce(
            [
                nodes.T @ _mel_weights(len(nodes), self.bands, self.lowest_hertz)
                for nodes in tree.energies(emphasised, (inner, tree.depth), hop=2**inner)
            ]
        )
        frames_per_ms = RATE / 1_000 / 2**inner
        smoothing = np.array([-0.5, 0.5]) * self.smoothing_ms * frames_per_ms
        energy = _slice_means(energy, np.arange(len(energy)), smoothing)[:, 0]
        energy /= energy.mean(axis=1).max() + _TINY
        speech = self._speech_weights(energy.mean(axis=1))
        spectra = np.log1p(energy * 10 ** (self.floor_db / 10))

        # Equal amounts of speech lie between the windows, so no exact endpoints are needed.
        positions = (np.arange(self.windows) + 0.5) / self.windows
        centres = np.searchsorted(np.cumsum(speech), positions)
        edges = np.array(self.slice_edges_ms) * frames_per_ms
        slices = _slice_means(spectra, centres, np.append(-edges[::-1], edges))

        colour = self.colour_removed * (speech @ spectra)
        cepstra = (slices - (colour - colour.mean())) @ _cosines(self.bands, self.cosines)
        rows = np.hstack([cepstra.reshape(self.windows, -1), _position_encoding(positions)])
        return rows.astype(np.float32)

    def _speech_weights(self, power: NDArray[Any]) -> NDArray[Any]:
        """Each frame's share of the speech, given its power relative to the loudest: (frames,)."""
        level_db = 10 * np.log10(power + _TINY)
        # A take that is all speech has no noise floor to find, hence the upper limit.
        above_noise_db = min(np.percentile(level_db, 10) + 6, -15)
        weights = np.clip((level_db - max(above_noise_db, -self.speech_db)) / 10, _TINY, 1)
        return np.asarray(weights / weights.sum())


@dataclass(frozen=True, kw_only=True)
class Coefficients:
    """The leaves' coefficients as they are, for a fixed length around the loudest speech."""

    length: int = 8_192  # 1.02 s

    def __post_init__(self) -> None:
        _check(self, 1, 8 * RATE, "length")

    def __call__(self, samples: Floats, tree: PacketTree) -> Floats:
        energy = np.cumsum(samples**2)
        middle = np.searchsorted(energy, energy[-1] / 2)
        word = np.pad(samples, (self.length // 2, self.length))[middle : middle + self.length]
        return tree.decompose(word)[-1].reshape(1, -1)


BUILT_IN: dict[str, type[Bands | Coefficients]] = {"bands": Bands, "coefficients": Coefficients}


def _slice_means(frames: NDArray[Any], centres: NDArray[Any], edges: NDArray[Any]) -> NDArray[Any]:
    """Means of (frames, bands) between `edges` around each centre: (centres, slices, bands).

    Edges may fall inside a frame, and beyond the ends there is silence.
    """
    totals = np.cumsum(frames, axis=0, dtype=np.float64)
    times = np.clip(centres[:, None] + 0.5 + edges, 0, len(frames))
    inside = np.minimum(times.astype(np.intp), len(frames) - 1)
    so_far = totals[inside] - frames[inside] * (inside + 1 - times)[..., None]
    return np.asarray(np.maximum(np.diff(so_far, axis=1), 0) / np.diff(edges)[:, None])


def _position_encoding(positions: NDArray[Any]) -> NDArray[Any]:
    """How near each position in the word, from 0 to 1, is to five fixed points: (positions, 5)."""
    return np.asarray(8 * np.maximum(0, 1 - np.abs(4 * positions[:, None] - np.arange(5))))


@cache
def _mel_weights(nodes: int, bands: int, lowest_hertz: float) -> Floats:
    """Triangular bands as weighted means of a level's nodes: (nodes, bands)."""
    # A low band can be narrower than a node, so weights are summed on a finer grid.
    grid = np.log1p((np.arange(4_096) + 0.5) / 4_096 * RATE / 2 / 700)
    corners = np.linspace(np.log1p(lowest_hertz / 700), grid[-1], bands + 2)
    triangles = [np.interp(grid, corners[band : band + 3], [0, 1, 0]) for band in range(bands)]
    weights = np.reshape(triangles, (bands, nodes, -1)).sum(axis=2).T
    return np.asarray(weights / weights.sum(axis=0), np.float32)


@cache
def _cosines(bands: int, terms: int) -> NDArray[Any]:
    """The first `terms` of an orthonormal DCT-II: (bands, terms)."""
    basis = np.cos(np.outer(np.arange(bands) + 0.5, np.arange(terms)) * np.pi / bands)
    return np.asarray(basis / np.linalg.norm(basis, axis=0))


def _check(features: object, lowest: float, highest: float, *names: str) -> None:
    for name in names:
        if not lowest <= (value := getattr(features, name)) <= highest:
            raise OptionError(f"The features' {name} is {value}. Give {lowest} to {highest}.")
