"""What an engine must provide. Engines know nothing of files, of HTTP or of each other."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Protocol, runtime_checkable

from fewwords.audio import Floats
from fewwords.corpus.takes import Segment, Take, TypedEntry
from fewwords.grammar import Grammar
from fewwords.grammar.network import Network
from fewwords.options import Timers
from fewwords.progress import Progress
from fewwords.results import Result
from fewwords.storage.modelfile import Stored

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Classifier(Protocol):
    """What an engine has learnt."""

    @property
    def entries(self) -> tuple[str, ...]: ...

    def classify(self, segments: Sequence[Segment]) -> Floats:
        """Each entry's probability for each segment: (segments, entries), rows summing to 1."""


@runtime_checkable
class Storable(Classifier, Protocol):
    """A classifier that a model file can hold."""

    def store(self) -> Stored: ...

    def describe(self) -> list[str]:
        """Lines for `fewwords info`."""


@runtime_checkable
class Drawable(Classifier, Protocol):
    """A classifier that can show how it sees a take."""

    def draw(self, figure: Figure, segment: Segment, entry: str) -> None:
        """Draw `segment` on an empty `figure`, beside whatever can be shown of `entry`."""


@runtime_checkable
class Traced(Classifier, Protocol):
    """A classifier that keeps the learning curve of its training."""

    @property
    def learning_curve(self) -> Sequence[Mapping[str, float]]:
        """Rows in order of time, all with the same columns."""


@runtime_checkable
class Pronouncing(Classifier, Protocol):
    """A classifier that may have learnt entries from their spelling."""

    @property
    def language(self) -> str | None:
        """The code of the language in which it reads spellings, if it has one."""

    @property
    def pronunciations(self) -> Mapping[str, tuple[str, ...]]:
        """Each entry's phones, in IPA with no slashes. One learnt from takes alone is absent."""


@runtime_checkable
class Selective(Classifier, Protocol):
    """A classifier whose training may have left takes out, each with a warning."""

    @property
    def left_out(self) -> frozenset[int]:
        """Their indices among the takes that it was given."""


class Listener(Protocol):
    """Recognises one stream of samples."""

    def push(self, samples: Floats, *, last: bool = False) -> list[Result]:
        """The results of the utterances that end in `samples`."""

    def partial(self) -> Result:
        """The words so far in an utterance that has not ended."""


@runtime_checkable
class Transcriber(Classifier, Protocol):
    """A classifier that can also find connected entries in a stream."""

    def listen(
        self, rate: int, network: Network | None, threshold: float, timers: Timers | None
    ) -> Listener:
        """Start a stream.

        Args:
            network: What an utterance must be, as a whole. None accepts entries one by one.
            threshold: The lowest confidence to accept. At 0 nothing is rejected.
            timers: When an utterance ends. With None, the whole stream is one utterance.
        """


@runtime_checkable
class Ranking(Transcriber, Protocol):
    """A transcriber that can also tell what else may have been said."""

    def with_alternatives(self, count: int) -> Transcriber:
        """A copy whose final results have up to `count` alternatives."""


@runtime_checkable
class Wakeable(Transcriber, Protocol):
    """A transcriber that can also find a wake word anywhere in running sound."""

    def listen_after(
        self, wake: int, rate: int, network: Network | None, threshold: float, timers: Timers
    ) -> Listener:
        """`listen`, for one utterance after each time that entry `wake` is said.

        With no `network`, each result is the wake word itself.
        """


class Engine(Protocol):
    @property
    def name(self) -> str: ...

    def train(self, takes: Sequence[Take], *, seed: int, progress: Progress) -> Classifier:
        """Learn from `takes`. The same takes and seed give the same classifier."""


@dataclass(frozen=True, kw_only=True)
class TrainingSet:
    """All that a `TextEngine` learns from. It has a take, a typed entry or a classifier."""

    takes: Sequence[Take] = ()
    typed: Sequence[TypedEntry] = ()
    language: str | None = None
    """A code such as `en-US`. By default it is that of `earlier`. With a language, the label of a
    take is a spelling too, unless the entry is also typed. With none, only /IPA/ can be read."""
    grammar: Grammar | None = None
    """Shows the sentences in which entries are said. It adds no entry."""
    earlier: Mapping[str, Classifier] = field(default_factory=dict)
    """Classifiers to grow, each under the name that messages call it."""


@runtime_checkable
class TextEngine(Engine, Protocol):
    """An engine that can also learn from text, and add to what it has learnt before."""

    def learn(self, data: TrainingSet, *, seed: int, progress: Progress) -> Classifier:
        """`train`, for more than takes. What the user should know is a `FewwordsWarning`."""


@runtime_checkable
class Caching(Engine, Protocol):
    """An engine that can save work when it is trained and tested on the same audio many times."""

    def with_cache(self) -> Engine:
        """A copy that keeps the features of what it and its models hear. Results are the same."""


@runtime_checkable
class Screening(Engine, Protocol):
    """An engine that can tell, without training, that a take is of no use."""

    def usable(self, takes: Sequence[Take], progress: Progress) -> list[Take]:
        """The takes that are worth splitting into folds. A warning names each of the others."""
