"""The training set: takes as quantised features, with scales fitted to them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from fewwords.corpus.takes import Take, isolated_entries
from fewwords.engines.fuzzy.bands import Features, MelBands, checked_features
from fewwords.engines.fuzzy.quantisation import Indices, QuantisedFeatures, Quantiser
from fewwords.engines.fuzzy.word import WordFinder
from fewwords.progress import Progress, quiet

PART_SECONDS = 0.06
FEWEST_PARTS, MOST_PARTS = 3, 8
MEASURED_TAKES = 300
"""This many takes are enough to show the range of lengths."""


@dataclass(frozen=True, eq=False)
class Examples:
    features: Features
    quantiser: Quantiser
    entries: tuple[str, ...]
    quantised: QuantisedFeatures
    labels: Indices
    """The index of each segment's entry, or -1 if it is none of `entries`."""

    @classmethod
    def of(
        cls,
        takes: Sequence[Take],
        *,
        features: Features | None = None,
        parts: int | None = None,
        progress: Progress = quiet,
    ) -> Examples:
        """By default the bands reach as high as all takes do, and longer takes get more parts."""
        entries = isolated_entries(takes, "fuzzy")
        if features is None:
            lowest_rate = min(take.segment.recording.rate for take in takes)
            features = MelBands(high_hertz=min(MelBands.high_hertz, lowest_rate / 2))
        quantiser = _fit_quantiser(takes, features, parts)
        quantised = quantiser([take.segment for take in takes], features, progress)
        return cls(features, quantiser, entries, quantised, _labels(takes, entries))

    def like(self, takes: Sequence[Take]) -> Examples:
        """Other takes on the same scales, to test on."""
        quantised = self.quantiser([take.segment for take in takes], self.features)
        return replace(self, quantised=quantised, labels=_labels(takes, self.entries))

    def sample(self, count: int) -> Examples:
        """At most `count` of the examples, always the same ones."""
        chosen = np.random.default_rng(0).permutation(len(self.labels))[:count]
        return replace(self, quantised=self.quantised[chosen], labels=self.labels[chosen])


def _fit_quantiser(takes: Sequence[Take], features: Features, parts: int | None) -> Quantiser:
    chosen = np.random.default_rng(0).permutation(len(takes))[:MEASURED_TAKES]
    segments = (takes[index].segment for index in chosen)
    spans = [s.span or WordFinder()(checked_features(features, s.recording)) for s in segments]
    short, median, long = np.percentile(np.diff(spans).clip(min=0.01), [2, 50, 98]).tolist()
    if parts is None:
        parts = min(max(round(median / PART_SECONDS), FEWEST_PARTS), MOST_PARTS)
    # Widen the range, because new speech will vary more in length than a few takes do.
    shortest, longest = min(short, median / 2), max(long, median * 2)
    return Quantiser(parts=parts, shortest_seconds=shortest, longest_seconds=longest)


def _labels(takes: Sequence[Take], entries: Sequence[str]) -> Indices:
    numbers = {entry: number for number, entry in enumerate(entries)}
    return np.array([numbers.get(take.text, -1) for take in takes])
