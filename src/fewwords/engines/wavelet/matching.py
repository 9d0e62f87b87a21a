"""From rows of features to each entry's probability."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from fewwords.audio import Floats

type Matcher = Callable[[Floats], Floats]
"""Turns (rows, features) into (rows, entries), each row summing to 1."""

PROBABILITY_FLOOR = 1e-4
"""Added to every probability, so that no single row can rule an entry out."""


@dataclass(frozen=True, eq=False)
class Perceptron:
    """A multilayer perceptron with rectified hidden layers and a softmax output."""

    weights: Sequence[Floats]
    """For each layer, (inputs, outputs)."""
    biases: Sequence[Floats]
    learning_curve: Sequence[Mapping[str, float]] = ()

    def __call__(self, rows: Floats) -> Floats:
        for weights, biases in zip(self.weights[:-1], self.biases[:-1], strict=True):
            rows = np.maximum(rows @ weights + biases, 0)
        return _softmax(rows @ self.weights[-1] + self.biases[-1])


def match_takes(matcher: Matcher, takes: Floats) -> Floats:
    """The geometric mean of the rows' probabilities: (takes, rows, features) → (takes, entries)."""
    probabilities = np.asarray(matcher(takes.reshape(-1, takes.shape[-1])), np.float32)
    logs = np.log(probabilities + PROBABILITY_FLOOR).reshape(*takes.shape[:2], -1)
    return _softmax(logs.mean(axis=1, dtype=np.float32))


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max(axis=1, keepdims=True))
    return np.asarray(powers / powers.sum(axis=1, keepdims=True))
