"""Forced alignment of examples with the word models that are being trained."""

import numpy as np

from fewwords.engines.embedding.acoustic.models import FIRST_WORD_UNIT, PAUSE, WordModels
from fewwords.engines.embedding.search.decoder import MAX_CELLS
from fewwords.engines.embedding.search.graph import NO_ENTRY, expand
from fewwords.engines.embedding.training.examples import Example, Occurrence
from fewwords.errors import CorpusError
from fewwords.grammar.network import exactly

MAX_ALIGNERS = 1_024
"""How many a caller should keep for reuse."""


class Aligner:
    """For one transcript. It scores only the entries said, so a large vocabulary costs no more."""

    def __init__(self, models: WordModels, said: tuple[int, ...], *, filler: bool) -> None:
        self._entries = sorted(set(said))
        self._models = models.only(self._entries)
        network = exactly(tuple(map(self._entries.index, said)))
        self._graph = expand(network, self._models, filler=filler)

    def align(self, example: Example) -> list[Occurrence]:
        """Where each entry lies, or nothing if the example is too short for its models."""
        models, graph = self._models, self._graph
        if len(example.faintness) * graph.states.width > MAX_CELLS:
            raise CorpusError(f"{example.name} is too long to align. Split it into parts.")
        occurrences = []
        for segment in graph.search(models.score(example.observed, example.faintness)):
            if segment.entry != NO_ENTRY:
                offsets = np.flatnonzero(segment.units != PAUSE)
                first_unit = FIRST_WORD_UNIT + models.first_states[segment.model]
                states = segment.units[offsets] - first_unit
                position = (states + 0.5) / models.lengths[segment.model]
                entry = self._entries[segment.entry]
                variant = int(segment.model - models.first_models[segment.entry])
                occurrences.append(Occurrence(entry, segment.start + offsets, position, variant))
        return occurrences
