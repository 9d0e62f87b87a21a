"""Word models, and the scores that they give to frames."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.decoder import Indices
from fewwords.engines.embedding.graph import BACKGROUND, FILLER, FIRST_WORD_UNIT
from fewwords.engines.embedding.tuning import Tuning


def speech_probability(frames: Floats) -> Floats:
    """From the encoder's last column, which holds log-odds."""
    return np.asarray(0.5 + 0.5 * np.tanh(0.5 * frames[:, -1]))


def to_vectors(frames: Floats, tuning: Tuning) -> Floats:
    """Frames as vectors of length up to 1, whose last axis stands for the absence of speech.

    With that axis, a pause inside a phrase is learnt like any other sound.
    """
    vectors = frames.copy()
    vectors[:, -1] = tuning.quiet_weight * (1 - speech_probability(frames))
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors) + tuning.doubt**2)[:, None]
    return vectors


def unit_length(vectors: Floats) -> Floats:
    return np.asarray(vectors / np.linalg.norm(vectors, axis=-1, keepdims=True).clip(1e-9))


@dataclass(frozen=True, eq=False)
class WordModels:
    """A left-to-right chain of states for each entry, with one direction for each state."""

    lengths: Indices
    """(entries,): the number of states."""
    means: Floats
    """(states, width), entry by entry."""
    general_units: Floats
    """(units, width): the sounds of speech in general, which make up the filler."""
    tuning: Tuning

    @cached_property
    def first_states(self) -> Indices:
        return self.lengths.cumsum() - self.lengths

    def score(self, vectors: Floats, is_exact: bool = False) -> Floats:
        """The score of each frame under each unit: shape (frames, FIRST_WORD_UNIT + states)."""
        scores = np.empty((len(vectors), FIRST_WORD_UNIT + len(self.means)), np.float32)
        scores[:, BACKGROUND] = vectors[:, -1]
        scores[:, FILLER] = (vectors @ self.general_units.T).max(1) - self.tuning.filler_handicap
        np.matmul(vectors, self.means.T, out=scores[:, FIRST_WORD_UNIT:])
        if is_exact:
            scores[:, :FIRST_WORD_UNIT] = -2
        return scores
