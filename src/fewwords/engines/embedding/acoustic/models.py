"""Word models, and the scores that they and the sound between words give to frames.

A *unit* is a column of the scores: background, filler, pause, and then each state of each word.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.observations import Observations
from fewwords.engines.embedding.search.states import IMPOSSIBLE, Indices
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
    typed: Floats
    """(models,): 1 for a model that was predicted from text alone, and otherwise 0."""
    costs: Floats
    """(entries,): what a path pays for an entry that training heard less often than others."""
    discriminants: Floats
    """(states, width): a frame's score under a state is its dot product with this."""
    codebook: Floats
    """(vectors, width): the sounds of speech in general, from which the filler chooses."""
    tuning: Tuning

    @classmethod
    def of(
        cls, chains: Sequence[Sequence[Floats]], costs: Floats, codebook: Floats, tuning: Tuning
    ) -> WordModels:
        """From the discriminants of each variant of each entry. None is marked as typed."""
        flat = [chain for own in chains for chain in own]
        variants, lengths = (np.array([*map(len, each)], np.intp) for each in (chains, flat))
        typed = np.zeros(len(flat), np.float32)
        return cls(variants, lengths, typed, costs, np.concatenate(flat), codebook, tuning)

    @cached_property
    def first_models(self) -> Indices:
        return np.asarray(self.variants.cumsum() - self.variants)

    @cached_property
    def first_states(self) -> Indices:
        return np.asarray(self.lengths.cumsum() - self.lengths)

    @cached_property
    def norms(self) -> Floats:
        """(states,): the length of each discriminant."""
        return np.asarray(np.linalg.norm(self.discriminants, axis=1).clip(1e-9))

    def chain(self, model: int) -> Floats:
        """The discriminants of one word model."""
        return self.discriminants[self.first_states[model] :][: self.lengths[model]]

    def models_of(self, entry: int) -> range:
        return range(self.first_models[entry], self.first_models[entry] + self.variants[entry])

    def states_of(self, entry: int) -> slice:
        """The states of all the entry's variants."""
        own = self.models_of(entry)
        return slice(self.first_states[own[0]], self.first_states[own[-1]] + self.lengths[own[-1]])

    def only(self, entries: Sequence[int]) -> WordModels:
        """The models of `entries`, which are numbered afresh in that order."""
        chains = [[self.chain(model) for model in self.models_of(entry)] for entry in entries]
        return self.of(chains, self.costs[list(entries)], self.codebook, self.tuning)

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
