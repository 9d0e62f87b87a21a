"""What a trainer is given, and how the segments that it scores are counted."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.fuzzy.genome import Genome
from fewwords.engines.fuzzy.matching import Matcher
from fewwords.engines.fuzzy.sketch import Indices, Sketches
from fewwords.engines.fuzzy.variation import Variation


class BudgetSpentError(Exception):
    """Ends training. A trainer lets it pass."""


@dataclass(eq=False)
class Task:
    sketches: Sketches
    answers: Indices
    """The number of each segment's entry."""
    matcher: Matcher
    budget: int
    variation: Variation
    segments_scored: int = field(default=0, init=False)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[Sketches, Indices]:
        """Random segments, each varied a little, with their answers."""
        chosen = rng.integers(len(self.answers), size=count)
        return self.variation(self.sketches[chosen], rng), self.answers[chosen]

    def score(self, genome: Genome, sketches: Sketches) -> Floats:
        """Match segments against all of one genome's definitions. Each segment counts once."""
        if self.segments_scored + len(sketches) > self.budget:
            raise BudgetSpentError
        self.segments_scored += len(sketches)
        return self.matcher(genome, sketches)


class Trainer(Protocol):
    def evolve(
        self, founders: Sequence[Genome], task: Task, rng: np.random.Generator
    ) -> Iterator[Sequence[Genome]]:
        """After each step, yield the genomes that have survived. The model is their blend."""
