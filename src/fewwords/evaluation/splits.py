"""Ways to divide takes into training and test sets.

A *group* is takes that must stay on one side of a split: a speaker's, or a recording's and its
copies'.
"""

from collections import Counter, defaultdict
from collections.abc import Collection, Hashable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from fewwords.corpus.listing import fingerprint
from fewwords.corpus.spelling import quote_some
from fewwords.corpus.takes import Take
from fewwords.errors import CorpusError, OptionError

MAX_SPLITS = 1_000
TAKES_PER_TEST_SET = 100
"""A trained model is tested on about this many takes at a time, so that workers can share them."""
MIN_DUPLICATE_SECONDS = 0.1
"""Shorter segments of different recordings, and silent ones, could be equal by chance."""
MAX_UNSHARED = 0.1
"""If a larger share of the takes have an entry that no other speaker says, folds ignore speakers.
A figure that mixed many known and new voices would describe neither."""


@dataclass(frozen=True, eq=False)
class Plan:
    tests: list[NDArray[np.intp]]
    """The indices of the takes in each test set. An engine is trained on all the others."""
    groups: NDArray[np.intp]
    """The group of each take. Errors within a group may be correlated."""
    method: str
    speaker_disjoint: bool | None
    """None where the training speakers are not known."""


@dataclass(frozen=True)
class Folds:
    """Cross-validation: every take is tested once, by a model that has not heard its speaker."""

    count: int = 5
    """Lowered if there are fewer speakers or recordings."""

    def __post_init__(self) -> None:
        if not 2 <= self.count <= MAX_SPLITS:
            raise OptionError(f"The number of folds is {self.count}. Give 2 to {MAX_SPLITS}.")

    def plan(self, takes: Sequence[Take], rng: np.random.Generator) -> Plan:
        # A speaker cannot be held out with an entry's only takes, which would leave it untaught.
        unshared = _unshared_entries(takes)
        held_together = {take for take in takes if unshared.isdisjoint(take.entries)}
        is_shared = len(held_together) >= (1 - MAX_UNSHARED) * len(takes)
        groups = _widest_groups(takes, held_together if is_shared else ())
        folds = _stratify(takes, groups, self.count, rng)
        tests = [np.flatnonzero(folds == fold) for fold in np.unique(folds)]
        speakers = {take.speaker for take in takes}
        if speakers == {None}:
            flaw = "speakers are not known"
        elif None in speakers:
            flaw = "some takes have no speaker"
        elif len(speakers) == 1:
            flaw = "there is only one speaker"
        elif unshared:
            flaw = f"only one speaker says {quote_some(unshared)}"
        elif len(set(zip((take.speaker for take in takes), folds, strict=True))) > len(speakers):
            flaw = "the speakers share recordings"
        else:
            method = f"{len(tests)} speaker-disjoint folds of {len(speakers)} speakers."
            return Plan(tests, groups, method, speaker_disjoint=True)
        method = f"{len(tests)} folds, not speaker-disjoint: {flaw}. New voices may score lower."
        return Plan(tests, groups, method, speaker_disjoint=False)


@dataclass(frozen=True)
class PaperSplit:
    """The random 70/15/15 split of Sunny et al. The engine gets 85%, to train and validate."""

    repeats: int = 5

    def __post_init__(self) -> None:
        if not 1 <= self.repeats <= MAX_SPLITS:
            raise OptionError(f"The number of repeats is {self.repeats}. Give 1 to {MAX_SPLITS}.")

    def plan(self, takes: Sequence[Take], rng: np.random.Generator) -> Plan:
        groups = _group(takes)
        tests = []
        for _ in range(self.repeats):
            parts = _stratify(takes, groups, 20, rng)
            count = parts.max() + 1
            chosen = rng.choice(count, max(1, round(0.15 * count)), replace=False)
            tests.append(np.flatnonzero(np.isin(parts, chosen)))
        method = (
            f"Random 70/15/15 splits ({self.repeats}), not speaker-disjoint. "
            "New voices may score lower."
        )
        return Plan(tests, groups, method, speaker_disjoint=False)


def for_trained_model(takes: Sequence[Take], method: str) -> Plan:
    """Test every take. A test set ends between recordings, so that each is encoded only once."""
    starts = [0]
    for index, (last, take) in enumerate(pairwise(takes), start=1):
        is_full = index - starts[-1] >= TAKES_PER_TEST_SET
        if is_full and take.segment.recording is not last.segment.recording:
            starts.append(index)
    tests = np.split(np.arange(len(takes)), starts[1:])
    return Plan(tests, _widest_groups(takes, set(takes)), method, speaker_disjoint=None)


def _unshared_entries(takes: Sequence[Take]) -> set[str]:
    """The entries that are in several recordings, in all of which the same person speaks alone."""
    voices, recordings = defaultdict(set), defaultdict(set)
    for take in takes:
        voices[take.segment.recording].add(take.speaker)
        for entry in take.entries:
            recordings[entry].add(take.segment.recording)
    speakers = {entry: set().union(*(voices[r] for r in own)) for entry, own in recordings.items()}
    return {
        entry
        for entry, own in speakers.items()
        if len(own) == 1 and None not in own and len(recordings[entry]) > 1
    }


def _widest_groups(takes: Sequence[Take], by_speaker: Collection[Take]) -> NDArray[np.intp]:
    """Group by speaker, or by recording if that would leave only one group."""
    speakers = _group(takes, by_speaker)
    return speakers if speakers.any() else _group(takes)


def _group(takes: Sequence[Take], by_speaker: Collection[Take] = ()) -> NDArray[np.intp]:
    """Number the takes from 0, alike where they share a recording or a duplicate.

    Those in `by_speaker` are also alike where they share a speaker.
    """
    parents: dict[Hashable, Hashable] = {}  # a union-find forest of takes and what they share

    def root_of(key: Hashable) -> Hashable:
        while parents.setdefault(key, key) != key:
            parents[key] = parents[parents[key]]
            key = parents[key]
        return key

    of_recording = cache(fingerprint)
    for take in takes:
        shared: list[Hashable] = [of_recording(take.segment.recording)]
        clip = take.segment.audio
        if take.segment.span and clip.seconds >= MIN_DUPLICATE_SECONDS and np.ptp(clip.samples):
            shared.append(fingerprint(clip))
        if take in by_speaker and take.speaker is not None:
            shared.append(take.speaker)
        for key in shared:
            parents[root_of(take)] = root_of(key)
    numbers: dict[Hashable, int] = {}
    return np.array([numbers.setdefault(root_of(take), len(numbers)) for take in takes], np.intp)


def _stratify(
    takes: Sequence[Take], groups: NDArray[np.intp], parts: int, rng: np.random.Generator
) -> NDArray[np.intp]:
    """The part of each take. Each group goes whole to the part that has least of its entries."""
    contents: dict[int, Counter[str]] = defaultdict(Counter)
    for take, number in zip(takes, groups, strict=True):
        contents[number].update(take.entries)
    if len(contents) < 2:
        raise CorpusError(
            "All the takes come from one recording or its copies, so none can be tested fairly. "
            "Record a second one."
        )
    filled: list[Counter[str]] = [Counter() for _ in range(min(parts, len(contents)))]
    part_of = np.empty(len(contents), np.intp)
    for number in sorted(rng.permutation(len(contents)), key=lambda n: -contents[n].total()):
        costs = [
            (sum(part[entry] * count for entry, count in contents[number].items()), part.total())
            for part in filled
        ]
        part_of[number] = best = costs.index(min(costs))
        filled[best].update(contents[number])
    return part_of[groups]
