"""Fits the confidence model's weights to trials, by maximum likelihood."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from fewwords.engines.embedding.confidence.model import TERMS, ConfidenceModel
from recipes.confidence.trials import Trial

FACTORS = {
    "is an entry": (
        *("fit", "reference_fit", "length", "halting"),
        *("faintness", "support", "typed", "scarcity"),
    ),
    "is not part of other talk": (
        *("fit", "reference_fit", "length", "commonness"),
        *("talk", "typed_talk", "neighbours_lead"),
    ),
    "has no wrong part": ("fit", "dip", "noisiness", "support"),
    "beats its rivals": ("margin",),
    "is not forced": ("constraint_cost", "extra_speech", "noisiness", "vocabulary"),
    "is not miscounted": ("miscount",),
}
"""The features that each factor weighs."""
UNBIASED = "beats its rivals"
"""In a tie, each side must get a half."""
PENALTY = 30.0
"""On the squared weights of standardised features. Factors can stand in for each other, so with
less, the weights swing from one seed to the next."""
FIRST_WEIGHT, FIRST_BIAS = 0.3, 2.0
WEIGHTS = {
    "talk": (0, 120),
    "talk, constrained": (0, 3),
    "word in talk": (8, 1),
    "string": (1, 0.5),
    "other words": (0, 0.5),
    "sentence": (2, 1),
    "sentence, constrained": (2, 2),
    "phrase": (2, 2),
    "phrase, constrained": (2, 2),
    "listed string, constrained": (2, 2),
    "command, constrained": (5, 1.5),
}
"""Of a right and of a wrong trial, if not 1. They set the prior. A microphone hears far more talk
than these hours, and people who have begun a string or a command mostly keep to the vocabulary."""
TYPED_WEIGHTS = WEIGHTS | {"talk": (0, 80), "word in talk": (1, 1)}
"""Typed entries cannot be found in talk without many false alarms, so finding them counts less."""
RAISING = {
    *("fit", "support", "neighbours_lead", "length", "halting"),
    *("noisiness", "margin", "scarcity", "vocabulary"),
}
"""These may only raise confidence, and the others only lower it. With so few corpora, a free sign
would learn which corpus a trial came from."""
EITHER_WAY = {"typed", "bias"}

Doubles = NDArray[np.float64]


def fit(trials: Sequence[Trial]) -> ConfidenceModel:
    features = np.array([trial.features for trial in trials], np.float64)
    is_right = np.array([trial.is_right for trial in trials])
    weights = np.array([_weight(trial) for trial in trials])
    spread = np.append(features.std(axis=0), 1)
    terms = np.column_stack([features, np.ones(len(trials))]) / spread
    is_used = np.array([[term in _terms(name) for term in TERMS] for name in FACTORS])

    def loss_and_gradient(flat: Doubles) -> tuple[float, Doubles]:
        matrix = flat.reshape(is_used.shape)
        log_odds = terms @ matrix.T
        log_right = special.log_expit(log_odds).sum(axis=1).clip(max=-1e-9)
        log_wrong = np.log(-np.expm1(log_right))
        slopes = weights * np.where(is_right, -1, np.exp(log_right - log_wrong))
        gradient = (slopes[:, None] * special.expit(-log_odds)).T @ terms
        gradient[:, :-1] += 2 * PENALTY * matrix[:, :-1]
        loss = -weights @ np.where(is_right, log_right, log_wrong)
        loss += PENALTY * np.square(matrix[:, :-1]).sum()
        return float(loss), (gradient * is_used).ravel()

    signs = np.array([0 if term in EITHER_WAY else 1 if term in RAISING else -1 for term in TERMS])
    start = FIRST_WEIGHT * signs * is_used
    start[:, -1] = (FIRST_BIAS - start @ terms.mean(axis=0)) * is_used[:, -1]
    bounds = [(0 if sign > 0 else None, 0 if sign < 0 else None) for sign in signs] * len(FACTORS)
    best = optimize.minimize(loss_and_gradient, start.ravel(), jac=True, bounds=bounds)
    return named(best.x.reshape(is_used.shape) / spread)


def named(weights: Doubles) -> ConfidenceModel:
    """The model with these weights, of shape (factors, terms)."""
    return ConfidenceModel(
        {
            name: {term: round(row[TERMS.index(term)], 3) for term in _terms(name)}
            for name, row in zip(FACTORS, weights.tolist(), strict=True)
        }
    )


def _weight(trial: Trial) -> float:
    right, wrong = (TYPED_WEIGHTS if trial.features.typed else WEIGHTS).get(trial.kind, (1, 1))
    return right if trial.is_right else wrong


def _terms(factor: str) -> tuple[str, ...]:
    return FACTORS[factor] if factor == UNBIASED else (*FACTORS[factor], "bias")
