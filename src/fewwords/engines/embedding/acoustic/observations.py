"""Frames in the form that word models score, with the measures that need no word model."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.embedding.encoder.network import LEVEL, SPEECH
from fewwords.engines.embedding.tuning import Tuning

MIN_SPEECH_FRAMES = 4
"""Less speech than this is a click or a knock."""


class Observations(NamedTuple):
    """Each field has a row for each frame."""

    vectors: Floats
    """From `to_vectors`."""
    codebook_fit: Floats
    """The score of the codebook's best vector: how well any speech at all can fit the frame."""
    speech: Floats
    """The log-odds of speech."""
    levels: Floats
    """In decibels."""
    salience: Floats = np.empty((0, 0), np.float32)
    """How well each candidate pitch fits. It has columns only in frames of a `PitchStream`."""


def observe(frames: Floats, codebook: Floats, tuning: Tuning) -> Observations:
    first = LEVEL - codebook.shape[1]
    vectors, salience = to_vectors(frames[:, first:], tuning), frames[:, :first].copy()
    speech, levels = frames[:, SPEECH].copy(), frames[:, LEVEL].copy()
    return Observations(vectors, (vectors @ codebook.T).max(axis=1), speech, levels, salience)


def is_speech(frames: Floats) -> NDArray[np.bool_]:
    return frames[:, SPEECH] > 0


def to_vectors(frames: Floats, tuning: Tuning) -> Floats:
    """Frames as vectors of length up to 1, whose last axis stands for the absence of speech."""
    vectors = frames[:, :LEVEL].copy()
    vectors[:, -1] = 0.5 * tuning.silence_weight * (1 - np.tanh(0.5 * frames[:, SPEECH]))
    vectors /= np.sqrt(np.vecdot(vectors, vectors) + tuning.shrinkage**2)[:, None]
    return vectors


def unit_length(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))
