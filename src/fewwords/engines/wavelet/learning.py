"""Back-propagation that stops on a validation split, or else when its training loss levels off."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.wavelet.matching import Matcher, Perceptron, match_takes
from fewwords.errors import OptionError
from fewwords.progress import Progress, track

MAX_LAYERS = 8
MAX_UNITS = 4_096
BATCH_ROWS = 256


@dataclass(frozen=True, eq=False)
class Examples:
    features: Floats
    """(takes, rows, features)."""
    labels: NDArray[np.intp]
    """The index of each take's entry."""

    def as_rows(self) -> tuple[Floats, NDArray[np.intp]]:
        """(rows, features) and a label for each row, as scikit-learn takes them."""
        _, rows, size = self.features.shape
        return self.features.reshape(-1, size), np.repeat(self.labels, rows)


type Learner = Callable[[Examples, Examples | None, np.random.Generator, Progress], Matcher]
"""Fits a matcher to training examples, which hold every entry, and validation examples, if any."""


@dataclass(frozen=True, kw_only=True)
class Backpropagation:
    layers: tuple[int, ...] = (192, 128)
    """The size of each hidden layer."""
    learning_rate: float = 3e-3
    weight_decay: float = 0.01
    input_noise: float = 0.5
    """Noise added to the standardised features, so that the network cannot rely on a few."""
    max_epochs: int = 20
    patience: int = 3
    """How many epochs to wait for a lower validation loss."""
    least_gain: float = 0.04
    """With no validation takes, the training loss must fall this much in `patience` epochs."""

    def __post_init__(self) -> None:
        if not 1 <= len(self.layers) <= MAX_LAYERS or not all(
            1 <= units <= MAX_UNITS for units in self.layers
        ):
            raise OptionError(f"Give 1 to {MAX_LAYERS} hidden layers of 1 to {MAX_UNITS} units.")
        if min(self.max_epochs, self.patience) < 1:
            raise OptionError("Give max_epochs and patience as 1 or more.")

    def __call__(
        self,
        training: Examples,
        validation: Examples | None,
        rng: np.random.Generator,
        progress: Progress,
    ) -> Perceptron:
        from sklearn.neural_network import MLPClassifier  # slow, and recognition needs none of it

        rows, labels = training.as_rows()
        mean, deviation = rows.mean(axis=0), rows.std(axis=0)
        # Scale only halfway to unit variance: the features that vary most discriminate best.
        scale = np.sqrt(deviation * deviation.mean()) + np.float32(1e-6)
        rows = (rows - mean) / scale
        entries = int(labels.max()) + 1
        network = MLPClassifier(
            self.layers,
            alpha=self.weight_decay,
            batch_size=min(BATCH_ROWS, len(rows)),
            learning_rate_init=self.learning_rate,
            random_state=np.random.RandomState(rng.integers(2**32)),
        )
        classes = np.arange(max(entries, 3))  # with fewer, scikit-learn has no softmax layer
        history: list[Perceptron] = []
        curve: list[dict[str, float]] = []
        best = 0
        for epoch in track(range(self.max_epochs), "Training the network", progress):
            noise = rng.standard_normal(rows.shape, np.float32)
            network.partial_fit(rows + self.input_noise * noise, labels, classes=classes)
            latest = _as_perceptron(network, mean, scale, entries)
            history.append(_average(history[-1], latest) if history else latest)
            curve.append({"epoch": epoch + 1, "training_loss": float(network.loss_)})
            if validation is None:
                best = epoch
                if self._has_levelled_off([row["training_loss"] for row in curve]):
                    break
                continue
            curve[-1] |= _validate(history[-1], validation)
            best = int(np.argmin([row["validation_loss"] for row in curve]))
            if epoch - best >= self.patience:
                break
        return replace(history[best], learning_curve=curve)

    def _has_levelled_off(self, losses: list[float]) -> bool:
        earlier = losses[: -self.patience]
        return bool(earlier) and earlier[-1] - losses[-1] < self.least_gain


def _as_perceptron(network: Any, mean: Floats, scale: Floats, entries: int) -> Perceptron:
    """A copy of scikit-learn's `network`, with the standardisation folded into its first layer."""
    weights = [layer.copy() for layer in network.coefs_]
    biases = [layer.copy() for layer in network.intercepts_]
    weights[0] /= scale[:, None]
    biases[0] -= mean @ weights[0]
    weights[-1], biases[-1] = weights[-1][:, :entries], biases[-1][:entries]
    return Perceptron(weights, biases)


def _average(old: Perceptron, new: Perceptron) -> Perceptron:
    """Averaging the weights over epochs takes out the jitter of the last few batches."""
    return Perceptron(
        [(a + b) / 2 for a, b in zip(old.weights, new.weights, strict=True)],
        [(a + b) / 2 for a, b in zip(old.biases, new.biases, strict=True)],
    )


def _validate(perceptron: Perceptron, validation: Examples) -> dict[str, float]:
    probabilities = match_takes(perceptron, validation.features)
    of_labels = probabilities[np.arange(len(probabilities)), validation.labels]
    return {
        "validation_loss": float(-np.log(of_labels).mean()),
        "validation_accuracy": float(np.mean(probabilities.argmax(axis=1) == validation.labels)),
    }
