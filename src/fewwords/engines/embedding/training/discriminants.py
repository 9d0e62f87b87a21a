"""Turns the states' means into vectors that tell entries apart better."""

from collections.abc import Sequence

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.training.examples import Example

MAX_WHITENING = 0.8
HALF_WHITENING_FRAMES = 6_000
COMMONNESS_DISCOUNT = 0.5
MIN_COMMONNESS = 0.3
BLOCK_STATES = 1_024
"""This many are compared with the codebook at a time, which bounds the memory."""
SILENT_STATE = 0.7
"""A state that points this far along the silence axis is a silence, such as a labelled pause."""


def scatter_of(
    examples: Sequence[Example], means: Sequence[Floats], width: int
) -> tuple[Floats, int]:
    """`Statistics.scatter` and its number of frames, given the means of each entry's states."""
    scatter, count = np.zeros((width, width)), 0
    for example in examples:
        for occurrence in example.occurrences:
            chain = means[occurrence.entry]
            own = chain[occurrence.states(len(chain))]
            vectors = example.versions[:, occurrence.frames]
            residuals = np.vstack(vectors - own * np.vecdot(vectors, own)[..., None])
            scatter += residuals.T @ residuals
            count += len(own)
    return scatter.astype(np.float32), count


def whitened(means: Floats, scatter: Floats, count: int) -> Floats:
    """Linear discriminants, which discount the ways in which takes of one entry differ.

    The covariance is shrunk towards a sphere, and the more so the lower the `count` of frames.
    """
    if not count:
        return means
    weight = MAX_WHITENING * count / (count + HALF_WHITENING_FRAMES)
    sphere = np.eye(len(scatter))
    covariance = weight * scatter / (scatter.diagonal().mean() + 1e-9) + (1 - weight) * sphere
    discriminants = means @ np.linalg.inv(covariance).astype(np.float32)
    # Each state gets the same length under the new metric, on the scale of a cosine.
    squares = np.vecdot(discriminants, means)[:, None].clip(1e-9)
    return np.asarray(discriminants / np.sqrt(squares * squares.mean()), np.float32)


def discounted(discriminants: Floats, codebook: Floats) -> Floats:
    """Weaken the states that lie close to common sounds, and strengthen the distinctive ones.

    A vague or commonplace take fits every voice fairly well, so it would attract other entries.
    """
    blocks = np.split(discriminants, range(BLOCK_STATES, len(discriminants), BLOCK_STATES))
    fits = np.concatenate([np.sort(each @ codebook.T)[:, -2:].mean(axis=1) for each in blocks])
    is_sound = discriminants[:, -1] < SILENT_STATE
    commonness = np.log(fits.clip(MIN_COMMONNESS)) * is_sound
    excess = commonness - is_sound * commonness.sum() / max(1, is_sound.sum())
    gains = np.exp(-COMMONNESS_DISCOUNT * excess).astype(np.float32)
    return np.asarray(discriminants * gains[:, None])
