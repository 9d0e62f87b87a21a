"""A path through an utterance, with all that is needed to judge it."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.observations import Observations
from fewwords.engines.embedding.search.graph import PathSegment, words_of

SURE_SPEECH = 2.5
"""Log-odds that speech passes, and that a breath or a thump does not."""


@dataclass(frozen=True, eq=False)
class Hypothesis:
    start: int
    """The frame of the stream at which the utterance begins. Segments count from there."""
    segments: Sequence[PathSegment]
    margins: Sequence[float]
    """For each word, its lead over the best rival that would change the result. It is
    negative where a path that lost differs from the best one."""
    observed: Observations
    faintness: Floats
    scores: Floats

    @cached_property
    def words(self) -> list[PathSegment]:
        return words_of(self.segments)

    @cached_property
    def is_sure_speech(self) -> NDArray[np.bool_]:
        return self.observed.speech > SURE_SPEECH
