"""Builds the word models that a classifier searches, from its statistics and its spellings."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.models import WordModels
from fewwords.engines.embedding.knowledge import EntryStatistics, Statistics
from fewwords.engines.embedding.text.model import Prediction
from fewwords.engines.embedding.training import discriminants, spelling
from fewwords.engines.embedding.training.alignment import Aligner
from fewwords.engines.embedding.training.examples import FRAMES_PER_STATE, directions, summarise
from fewwords.engines.embedding.training.fitting import rarity_costs
from fewwords.engines.embedding.tuning import Tuning

TEXT_WEIGHT = 28
"""In vectors for each state, of which a take and its copies give about 7. Text mostly makes up for
having heard few voices, so its weight is divided by the square of the number of speakers."""
TYPED_GAIN = 1.1
"""Takes share an accent and a microphone with the speech to come, and text does not. So beside
recorded entries, the scores of one that is only typed are raised by this factor."""


def assemble(
    entries: Sequence[str],
    statistics: Statistics,
    variants: Mapping[str, Sequence[Prediction]],
    priors: Mapping[str, Prediction],
    codebook: Floats,
    tuning: Tuning,
) -> WordModels:
    """An entry's takes make one word model, which replaces the variant that was their prior."""
    chains, takes = [], np.zeros(len(entries), np.intp)
    for number, entry in enumerate(entries):
        prior = priors.get(entry)
        own = [spelling.state_means(each) for each in variants.get(entry, ()) if each is not prior]
        if recorded := statistics.recorded.get(entry):
            own.insert(0, _map_means(recorded, prior, codebook, tuning))
            takes[number] = recorded.takes
        chains.append(own)
    models = WordModels.of(chains, rarity_costs(takes), codebook, tuning)
    whitened = discriminants.whitened(models.discriminants, statistics.scatter, statistics.frames)
    vectors = discriminants.discounted(whitened, codebook)
    if statistics.recorded:
        for number in np.flatnonzero(takes == 0).tolist():
            vectors[models.states_of(number)] *= TYPED_GAIN
    model_takes = np.zeros_like(models.takes)
    model_takes[models.first_models] = takes
    peaks = np.vecdot(vectors, models.discriminants).clip(1e-9)
    return replace(models, discriminants=vectors, peaks=peaks, takes=model_takes)


def _map_means(
    recorded: EntryStatistics, prior: Prediction | None, codebook: Floats, tuning: Tuning
) -> Floats:
    """The maximum a posteriori direction of each state: takes outweigh text as they add up."""
    if prior is None:
        return directions(recorded.sums)
    chain = spelling.state_means(prior)
    typed = WordModels.of([[chain]], np.zeros(1, np.float32), codebook, tuning)
    summary = summarise("An entry", 0, recorded, codebook)
    # Each recorded state gets the predicted states that are aligned with it.
    predicted, sums = prior.resampled(len(chain)), recorded.sums.copy()
    weight = TEXT_WEIGHT / recorded.speakers**2 / FRAMES_PER_STATE
    for found in Aligner(typed, (0,), filler=False).align(summary):
        np.add.at(
            sums, found.frames // FRAMES_PER_STATE, weight * predicted[found.states(len(chain))]
        )
    return directions(sums)
