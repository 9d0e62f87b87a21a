"""What is learnt: the shapes of the linguistic terms, and each entry's definition in them."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from functools import cache, cached_property

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.fuzzy.quantisation import MISSING, STEPS

LEVEL_TERMS = ("silent", "faint", "soft", "moderate", "loud", "very loud")
LENGTH_TERMS = ("very short", "short", "medium", "long", "very long")
NEUTRAL = 0.4
"""The degree around which definitions start. Above 0.5, overlapping terms blur together."""
CRISPNESS = 2
"""The slope of a term's sides. At 1 the terms would be triangles."""
FIRST_LEARNING_RATE = 0.02
CENTRE_MUTATION = 0.002
"""Small, because every definition has to be relearnt when the terms move."""
NEIGHBOUR_CORRELATION = 0.8


@dataclass(frozen=True, eq=False)
class Genome:
    """Entries are the last axis, so that the matcher can score them all side by side."""

    levels: Floats
    """The degree, 0 to 1, to which each term is allowed: (parts + 2, bands, terms, entries)."""
    lengths: Floats
    """The same for the terms of length: (terms, entries)."""
    level_centres: Floats
    length_centres: Floats
    """Where each term is most true, in rising order on a scale from 0 to 1."""
    learning_rate: Floats
    """A single number."""

    @classmethod
    def random(cls, parts: int, bands: int, entries: int, rng: np.random.Generator) -> Genome:
        def degrees(*shape: int) -> Floats:
            return rng.uniform(NEUTRAL - 0.1, NEUTRAL + 0.1, shape).astype(np.float32)

        def centres(count: int) -> Floats:
            return np.sort(rng.normal(np.linspace(0.05, 0.95, count), 0.02)).astype(np.float32)

        return cls(
            degrees(parts + 2, bands, len(LEVEL_TERMS), entries),
            degrees(len(LENGTH_TERMS), entries),
            centres(len(LEVEL_TERMS)),
            centres(len(LENGTH_TERMS)),
            rng.lognormal(np.log(FIRST_LEARNING_RATE), 0.3, 1).astype(np.float32),
        )

    @property
    def genes(self) -> dict[str, Floats]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    @cached_property
    def level_terms(self) -> Floats:
        """How true each term is of each level: (256, terms)."""
        return _memberships(self.level_centres)

    @cached_property
    def length_terms(self) -> Floats:
        return _memberships(self.length_centres)


def blend(genomes: Sequence[Genome]) -> Genome:
    """The average of each gene. It shares no memory with `genomes`."""
    genes = [genome.genes for genome in genomes]
    return Genome(**{name: np.mean([g[name] for g in genes], axis=0) for name in genes[0]})


def mutate(genome: Genome, share: float, size: float, rng: np.random.Generator) -> Genome:
    """A copy in which `share` of the bands' definitions have moved by about `size`."""

    def moved(degrees: Floats) -> Floats:
        terms, entries = degrees.shape[-2:]
        rows = degrees.reshape(-1, terms, entries).copy()
        count = rng.binomial(len(rows) * entries, share)
        shifts = rng.normal(0, size, (count, terms)) @ term_coupling(terms)
        rows[rng.integers(len(rows), size=count), :, rng.integers(entries, size=count)] += shifts
        return rows.clip(0, 1).reshape(degrees.shape)

    def shifted(centres: Floats) -> Floats:
        return np.sort(rng.normal(centres, CENTRE_MUTATION)).astype(np.float32)

    return Genome(
        moved(genome.levels),
        moved(genome.lengths),
        shifted(genome.level_centres),
        shifted(genome.length_centres),
        genome.learning_rate * np.float32(rng.lognormal(0, 0.1)),
    )


@cache
def term_coupling(terms: int) -> Floats:
    """How much a change to one term spreads to each other: (terms, terms).

    What is good for "loud" is probably good for "very loud", and bad for "silent".
    """
    correlation = NEIGHBOUR_CORRELATION ** np.abs(np.subtract.outer(range(terms), range(terms)))
    centring = np.eye(terms) - 1 / terms
    spread = centring @ correlation @ centring
    return np.asarray(spread / spread.diagonal().mean(), np.float32)


def _memberships(centres: Floats) -> Floats:
    """Trapezoids, each falling to 0 at its neighbours' centres."""
    position = np.interp(np.arange(MISSING + 1) / (STEPS - 1), centres, range(len(centres)))
    table = np.clip(CRISPNESS * (1 - np.abs(position[:, None] - np.arange(len(centres)))), 0, 1)
    table[MISSING] = 0
    return np.asarray(table, np.float32)
