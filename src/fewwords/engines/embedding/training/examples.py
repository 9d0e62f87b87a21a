"""Takes as training sees them: encoded, augmented, and aligned with their entries."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from fewwords.audio import Floats
from fewwords.corpus.takes import Take
from fewwords.engines.embedding.acoustic import voice
from fewwords.engines.embedding.acoustic.observations import (
    Observations,
    observe,
    to_vectors,
    unit_length,
)
from fewwords.engines.embedding.encoder.network import Encoder
from fewwords.engines.embedding.knowledge import EntryStatistics
from fewwords.engines.embedding.search.states import Indices
from fewwords.engines.embedding.tone.pitch import PitchStream
from fewwords.engines.embedding.training import augment
from fewwords.engines.embedding.training.screening import with_speech
from fewwords.engines.embedding.tuning import Tuning
from fewwords.progress import Progress

FRAMES_PER_STATE = 2
MIN_STATES, MAX_STATES = 2, 150
SMOOTHING = 0.05
"""Each state borrows this much from the next, so that one that is always skipped is defined."""
AUGMENTED_TAKES = 30
"""About this many takes of each entry are augmented. More would only slow training."""
PITCHED_TAKES = 100
"""The same for tracking the pitch."""
MIN_AUGMENTED_SECONDS = 0.25
"""A shorter segment, such as a phone, says little once it is cut from its context."""


@dataclass(frozen=True, eq=False)
class Occurrence:
    """Where an entry lies in an example."""

    entry: int
    frames: Indices
    """Those of a pause inside the entry are left out."""
    position: NDArray[np.float64]
    """How far through the entry each of those frames is, from 0 up to 1."""
    variant: int = 0

    def states(self, length: int) -> Indices:
        """The state of each frame, in a model of `length` states."""
        return (self.position * length).astype(np.intp)


@dataclass(eq=False)
class Example:
    name: str
    entries: tuple[int, ...]
    is_cut: bool
    """Whether its labels gave its start and end, so that all of it belongs to its entries."""
    observed: Observations
    faintness: Floats
    versions: Floats
    """(versions, frames, width): the take, then its copies, weighted and brought to its timing.
    They share the take's alignment, which noise would only make worse."""
    occurrences: list[Occurrence] = field(default_factory=list)
    take: Take | None = None
    summary: EntryStatistics | None = None
    """If it is not a take, the statistics of the takes that it stands for."""

    @property
    def speaker(self) -> str | None:
        return self.take.speaker if self.take else None

    @property
    def takes(self) -> int:
        return self.summary.takes if self.summary else 1

    @property
    def is_isolated(self) -> bool:
        """Whether it is a whole recording of one entry, which may have other sound around it."""
        return len(self.entries) == 1 and not self.is_cut

    def state_sums(self, occurrence: Occurrence, length: int) -> Floats:
        """The sum of each state's vectors, over all versions: shape (length, width)."""
        members = np.arange(length)[:, None] == occurrence.states(length)
        return np.asarray(members.astype(np.float32) @ self.versions[:, occurrence.frames].sum(0))


def prepare(
    takes: Sequence[Take],
    entries: Sequence[str],
    encoder: Encoder,
    codebook: Floats,
    tuning: Tuning,
    seed: int,
    progress: Progress,
) -> list[Example]:
    """One example for each take that has speech. The others are named in a warning."""
    numbers = {entry: number for number, entry in enumerate(entries)}
    counts = Counter(entry for take in takes for entry in take.entries)
    examples = []
    for take, frames in with_speech(takes, _encoded(takes, encoder), progress):
        is_cut = take.segment.span is not None
        observed, audio = observe(frames, codebook, tuning), take.segment.audio
        copies = []
        if audio.seconds >= MIN_AUGMENTED_SECONDS:
            # Seeded by the take, so that neither its gain nor the other takes change its copies.
            rng = np.random.default_rng([seed, len(audio.samples), int(audio.samples.argmax())])
            if rng.random() < AUGMENTED_TAKES / min(counts[entry] for entry in take.entries):
                copies = augment.copies(audio, rng)
        versions = np.stack(
            [observed.vectors]
            + [
                weight * _retimed(to_vectors(encoder.encode(copy), tuning), len(frames))
                for copy, weight in copies
            ]
        )
        said = tuple(numbers[entry] for entry in take.entries)
        faintness = voice.faintness(observed, tuning)
        observed = observed._replace(vectors=versions[0])  # so that they are held only once
        examples.append(Example(take.name, said, is_cut, observed, faintness, versions, take=take))
    return examples


def _encoded(takes: Sequence[Take], encoder: Encoder) -> Iterator[Floats]:
    """The frames of each take. Only an entry's first takes have their pitch."""
    counts: Counter[str] = Counter()
    pitched = set()
    for take in takes:
        counts.update(take.entries)
        if min(counts[entry] for entry in take.entries) <= PITCHED_TAKES:
            pitched.add(take)
    with_pitch = encoder.encode_segments((t.segment for t in takes if t in pitched), PitchStream)
    without = encoder.encode_segments(t.segment for t in takes if t not in pitched)
    return (next(with_pitch if take in pitched else without) for take in takes)


def summarise(name: str, entry: int, statistics: EntryStatistics, codebook: Floats) -> Example:
    """The average of an entry's takes, as an example that weighs as much as they do."""
    sums = statistics.sums.repeat(FRAMES_PER_STATE, axis=0) / np.float32(FRAMES_PER_STATE)
    vectors = directions(statistics.sums).repeat(FRAMES_PER_STATE, axis=0)
    zeros = np.zeros(len(sums), np.float32)
    fit = (vectors @ codebook.T).max(axis=1)
    observed = Observations(vectors, fit, speech=zeros + 1, levels=zeros)
    return Example(name, (entry,), True, observed, zeros, sums[None], summary=statistics)


def states_for(frames: float) -> int:
    """The length of the word model for an entry that lasts this long."""
    return min(max(round(frames / FRAMES_PER_STATE), MIN_STATES), MAX_STATES)


def directions(sums: Floats) -> Floats:
    """The unit vector of each state of one word model, from the sums of its frames."""
    distance = np.abs(np.subtract.outer(np.arange(len(sums)), np.arange(len(sums))))
    return unit_length((SMOOTHING**distance).astype(np.float32) @ sums)


def _retimed(vectors: Floats, count: int) -> Floats:
    """`vectors`, stretched or squeezed evenly to `count` rows."""
    return np.asarray(vectors[((np.arange(count) + 0.5) * len(vectors) / count).astype(np.intp)])
