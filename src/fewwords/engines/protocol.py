"""What an engine must provide. Engines know nothing of files, of HTTP or of each other."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol, runtime_checkable

from fewwords.audio import Floats
from fewwords.modelfile import Stored
from fewwords.progress import Progress
from fewwords.takes import Segment, Take


class Classifier(Protocol):
    """What an engine has learnt."""

    @property
    def entries(self) -> tuple[str, ...]: ...

    def classify(self, segments: Sequence[Segment]) -> Floats:
        """Each entry's share of belief in each segment: (segments, entries), rows summing to 1."""


@runtime_checkable
class Storable(Classifier, Protocol):
    """A classifier that a model file can hold."""

    def store(self) -> Stored: ...

    def describe(self) -> list[str]:
        """Lines for `fewwords info`."""


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    def train(self, takes: Sequence[Take], *, seed: int, progress: Progress) -> Classifier:
        """Learn from `takes`. The same takes and seed give the same classifier."""
