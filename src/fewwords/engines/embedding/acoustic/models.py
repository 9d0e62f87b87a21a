"""Word models, and the scores that they and the sound between words give to frames.

A *unit* is a column of the scores: background, filler, pause, and then each state of each word.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.observations import Observations
from fewwords.engines.embedding.search.states import IMPOSSIBLE, Indices
from fewwords.engines.embedding.tone.contours import Tones
from fewwords.engines.embedding.tuning import Tuning

BACKGROUND = 0
"""Silence, noise and faint speech between entries."""
FILLER = 1
"""Speech by the main voice that is not an entry."""
PAUSE = 2
"""Silence inside an entry."""
FIRST_WORD_UNIT = 3


@dataclass(frozen=True, eq=False)
class WordModels:
    """A *word model* is a left-to-right chain of states. An entry's are called its *variants*.

    Models are numbered entry by entry, and states model by model.
    """

    variants: Indices
    """(entries,): the number of word models."""
    lengths: Indices
    """(models,): the number of states."""
    takes: Indices
    """(models,): how many went into each. With 0, it was predicted from text alone."""
    costs: Floats
    """(entries,): what a path pays for an entry that training heard less often than others."""
    discriminants: Floats
    """(states, width): a frame's score under a state is its dot product with this."""
    peaks: Floats
    """(states,): the score of a frame that is exactly the state's mean."""
    codebook: Floats
    """(vectors, width): the sounds of speech in general, from which the filler chooses."""
    tuning: Tuning
    tones: Tones | None = None

    @classmethod
    def of(
        cls, chains: Sequence[Sequence[Floats]], costs: Floats, codebook: Floats, tuning: Tuning
    ) -> WordModels:
        """From the means of the states of each variant of each entry. Each counts as one take."""
        flat = [chain for own in chains for chain in own]
        variants, lengths = (np.array([*map(len, each)], np.intp) for each in (chains, flat))
        takes = np.ones_like(lengths)
        means = np.concatenate(flat)
        peaks = np.linalg.norm(means, axis=1).clip(1e-9)
        return cls(variants, lengths, takes, costs, means, peaks, codebook, tuning)

    @cached_property
    def first_models(self) -> Indices:
        return np.asarray(self.variants.cumsum() - self.variants)

    @cached_property
    def first_states(self) -> Indices:
        return np.asarray(self.lengths.cumsum() - self.lengths)

    def chain(self, model: int) -> Floats:
        """The discriminants of one word model."""
        return self.discriminants[self._states_of_model(model)]

    def commonness(self, model: int) -> Floats:
        """How well the nearest vector of the codebook fits each state of a word model."""
        if model not in self._commonness:
            states = self._states_of_model(model)
            scores = self.discriminants[states] @ self.codebook.T
            self._commonness[model] = scores.max(axis=1) / self.peaks[states]
        return self._commonness[model]

    @cached_property
    def _commonness(self) -> dict[int, Floats]:
        """Filled on demand, because most of a long list is never heard."""
        return {}

    def _states_of_model(self, model: int) -> slice:
        return slice(self.first_states[model], self.first_states[model] + self.lengths[model])

    def models_of(self, entry: int) -> range:
        return range(self.first_models[entry], self.first_models[entry] + self.variants[entry])

    def states_of(self, entry: int) -> slice:
        """The states of all the entry's variants."""
        own = self.models_of(entry)
        return slice(self.first_states[own[0]], self.first_states[own[-1]] + self.lengths[own[-1]])

    def only(self, entries: Sequence[int]) -> WordModels:
        """The models of `entries`, which are numbered afresh in that order, without tones."""
        models = [model for entry in entries for model in self.models_of(entry)]
        states = np.r_[tuple(map(self.states_of, entries))]
        return replace(
            self,
            variants=self.variants[list(entries)],
            costs=self.costs[list(entries)],
            lengths=self.lengths[models],
            takes=self.takes[models],
            discriminants=self.discriminants[states],
            peaks=self.peaks[states],
            tones=None,
        )

    def score(self, observed: Observations, faintness: Floats) -> Floats:
        """The score of each frame under each unit: shape (frames, units)."""
        scores = np.empty((len(faintness), FIRST_WORD_UNIT + len(self.discriminants)), np.float32)
        np.matmul(observed.vectors, self.discriminants.T, out=scores[:, FIRST_WORD_UNIT:])
        tuning = self.tuning
        silence = observed.vectors[:, -1] + tuning.background_bonus
        penalty = tuning.loud_penalty + faintness * (tuning.faint_penalty - tuning.loud_penalty)
        scores[:, BACKGROUND] = np.maximum(silence, observed.codebook_fit - penalty)
        scores[:, FILLER] = observed.codebook_fit - tuning.filler_penalty
        is_pause = (observed.speech < 0) | (faintness == 1)
        scores[:, PAUSE] = np.where(is_pause, scores[:, BACKGROUND] - tuning.pause_cost, IMPOSSIBLE)
        return scores
