"""Training: hold some takes out, augment the rest, and fit a matcher to their features."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.corpus.takes import Take, isolated_entries
from fewwords.engines.wavelet import waveform
from fewwords.engines.wavelet.classifier import WaveletClassifier
from fewwords.engines.wavelet.features import Bands, Coefficients, Features
from fewwords.engines.wavelet.learning import Backpropagation, Examples, Learner
from fewwords.engines.wavelet.packets import PacketTree
from fewwords.errors import FewwordsWarning, OptionError
from fewwords.progress import Progress, track

MIN_TAKES_TO_VALIDATE = 6
"""An entry with fewer takes needs them all for training."""
COPY_BUDGET = 4_000
"""By default, the entries share this many copies equally, which also helps the rare ones."""
ENOUGH_COPIES = 16
"""More copies of one take than this cost time, and add no accuracy."""
MAX_COPIES = 40


@dataclass(frozen=True, kw_only=True)
class WaveletEngine:
    name: ClassVar[str] = "wavelet"

    wavelet: str = PacketTree.wavelet
    depth: int = PacketTree.depth
    pooling: bool = True
    """Whether the features are `Bands`, or the last level's `Coefficients` as they are."""
    features: Features | None = None
    """A function to use in place of the built-in features."""
    layers: Sequence[int] | None = None
    """The sizes of the hidden layers. None keeps those of `Backpropagation`."""
    learner: Learner | None = None
    """A function to use in place of back-propagation. It returns its own matcher."""
    copies: int | None = None
    """Perturbed copies of each training take. None gives more where there are fewer takes."""
    validation: float = 15 / (70 + 15)
    """The share of takes held out to stop training. The default is the paper's 15 to 70."""

    def __post_init__(self) -> None:
        if self.copies is not None and not 0 <= self.copies <= MAX_COPIES:
            raise OptionError(f"The number of copies is {self.copies}. Give 0 to {MAX_COPIES}.")
        if not 0 <= self.validation <= 0.5:
            raise OptionError(f"The validation share is {self.validation}. Give 0 to 0.5.")
        self._parts()  # so that a bad option fails before any take is read

    def train(self, takes: Sequence[Take], *, seed: int, progress: Progress) -> WaveletClassifier:
        entries = isolated_entries(takes, self.name)
        tree, features, learner = self._parts()
        rng = np.random.default_rng(seed)
        labels = np.array([entries.index(take.text) for take in takes])
        held_out = self._hold_out(labels, rng)
        copies = np.where(held_out, 0, self._copies(labels))

        def decomposed() -> Iterator[Floats]:
            for index in track(range(len(takes)), "Decomposing takes", progress):
                samples = waveform.prepare(takes[index].segment, takes[index].name)
                yield features(samples, tree)
                for _ in range(copies[index]):
                    yield features(waveform.perturb(samples, rng), tree)

        table = _stacked(decomposed(), len(takes) + int(copies.sum()))
        labels, held_out = np.repeat(labels, copies + 1), np.repeat(held_out, copies + 1)

        training = Examples(table[~held_out], labels[~held_out])
        validation = Examples(table[held_out], labels[held_out]) if held_out.any() else None
        matcher = learner(training, validation, rng, progress)
        return WaveletClassifier(entries, tree, features, matcher)

    def _parts(self) -> tuple[PacketTree, Features, Learner]:
        if self.features is not None and not (self.pooling and callable(self.features)):
            raise OptionError("Give the features as a function, and no pooling option with them.")
        features = self.features or (Bands() if self.pooling else Coefficients())
        learner = self.learner or Backpropagation()
        if self.layers is not None:
            if self.learner is not None:
                raise OptionError("Give the layers to the learner itself.")
            learner = Backpropagation(layers=tuple(self.layers))
        return PacketTree(self.wavelet, self.depth), features, learner

    def _hold_out(self, labels: NDArray[np.intp], rng: np.random.Generator) -> NDArray[np.bool_]:
        """Which takes are for validation: the same share of each entry that can spare some."""
        order = np.lexsort((rng.random(len(labels)), labels))
        order = order[np.bincount(labels)[labels[order]] >= MIN_TAKES_TO_VALIDATE]
        held_out = np.zeros(len(labels), bool)
        held_out[order] = np.diff(np.floor(np.arange(len(order) + 1) * self.validation)) > 0
        if self.validation and not held_out.any():
            warnings.warn(
                "There are too few takes to hold any out for validation, so the wavelet engine "
                f"cannot test its training. Record {MIN_TAKES_TO_VALIDATE} or more of each entry.",
                FewwordsWarning,
                stacklevel=4,
            )
        return held_out

    def _copies(self, labels: NDArray[np.intp]) -> NDArray[np.intp]:
        """How many copies to make of each take."""
        if self.copies is not None:
            return np.full(len(labels), self.copies)
        counts = np.bincount(labels)
        return np.minimum(COPY_BUDGET // (len(counts) * counts[labels]), ENOUGH_COPIES)


def _stacked(arrays: Iterator[Floats], count: int) -> Floats:
    """`np.stack` with no list, whose small arrays would pin the freed memory between them."""
    first = next(arrays)
    table = np.empty((count, *np.shape(first)), np.float32)
    table[0] = first
    for row, array in zip(table[1:], arrays, strict=True):
        if np.shape(array) != row.shape:  # assignment would repeat a lone row in silence
            raise OptionError("The features must have the same shape for every take.")
        row[...] = array
    return table
