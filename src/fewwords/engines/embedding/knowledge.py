"""What a model keeps of its training data, so that it can grow. The search uses none of it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from fewwords.audio import Floats
from fewwords.engines.embedding.text.model import TextModel
from fewwords.engines.embedding.tone.contours import Moments


@dataclass(frozen=True, eq=False)
class EntryStatistics:
    sums: Floats
    """(states, width): the sum of the vectors that the entry's takes gave each state."""
    takes: int
    speakers: int
    """At least 1. Takes with no speaker's name count as one speaker's."""
    contours: Moments


@dataclass(frozen=True, eq=False)
class Statistics:
    """The sufficient statistics of the takes: all that estimation needs of their audio."""

    recorded: Mapping[str, EntryStatistics]
    """An entry that has no takes is absent."""
    scatter: Floats
    """(width, width): the summed outer products of the vectors' residuals from their states."""
    frames: int
    """How many frames went into `scatter`."""
    counter_vectors: int = 0
    """How many vectors, at the end of the filler's codebook, come from counter-examples."""
    left_out: frozenset[int] = frozenset()
    """The indices of the takes that this training did not use. A model file does not keep them."""


@dataclass(frozen=True, eq=False)
class Lexicon:
    """How entries are spelt and said. An entry that was learnt from takes alone is absent."""

    language: str | None = None
    spellings: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    pronunciations: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    text_model: TextModel | None = None
    """The one that belongs with the model's encoder, if there is a language or a spelling."""

    def only(self, entries: Sequence[str]) -> Self:
        return replace(
            self,
            spellings={entry: self.spellings[entry] for entry in entries},
            pronunciations={entry: self.pronunciations[entry] for entry in entries},
        )
