"""A trained vocabulary, with the encoder that it was trained on."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np

from fewwords.audio import Floats
from fewwords.corpus.takes import Segment
from fewwords.engines.embedding import stored_form
from fewwords.engines.embedding.acoustic import voice
from fewwords.engines.embedding.acoustic.models import WordModels
from fewwords.engines.embedding.acoustic.observations import observe
from fewwords.engines.embedding.confidence.decision import DecisionRule
from fewwords.engines.embedding.confidence.model import ConfidenceModel
from fewwords.engines.embedding.encoder.network import Encoder, FrameStream
from fewwords.engines.embedding.knowledge import Lexicon, Statistics
from fewwords.engines.embedding.listener import FrameListener
from fewwords.engines.embedding.search.graph import SearchGraph, expand
from fewwords.engines.embedding.search.utterance import Utterance
from fewwords.engines.embedding.tone.pitch import PitchStream
from fewwords.engines.embedding.wake.listener import WakeListener
from fewwords.engines.protocol import Listener
from fewwords.grammar.network import Network, any_sequence, one_of
from fewwords.options import Timers
from fewwords.storage.modelfile import Stored

MAX_FREE_ENTRIES = 2_000
"""A constraint is checked against a free search, which cannot be pruned. In a larger vocabulary
it takes a sample of the entries, which is already enough to follow any speech."""


class EmbeddingClassifier:
    def __init__(
        self,
        entries: tuple[str, ...],
        encoder: Encoder,
        models: WordModels,
        confidence: ConfidenceModel,
        lexicon: Lexicon,
        statistics: Statistics | None,
    ) -> None:
        """`statistics` is None for a model that was trained in a format that kept none."""
        self.entries = entries
        self.encoder = encoder
        self.models = models
        self.confidence = confidence
        self.lexicon = lexicon
        self.statistics = statistics
        self._stream = PitchStream if models.tones else FrameStream
        self._alternatives = 0
        self._graphs: WeakKeyDictionary[Network, dict[bool, SearchGraph]] = WeakKeyDictionary()

    def __reduce__(self) -> tuple[Any, ...]:
        """The cache of graphs cannot be pickled."""
        return type(self), (self.entries, *self._parts())

    @property
    def language(self) -> str | None:
        return self.lexicon.language

    @property
    def pronunciations(self) -> Mapping[str, tuple[str, ...]]:
        return self.lexicon.pronunciations

    @property
    def left_out(self) -> frozenset[int]:
        return self.statistics.left_out if self.statistics else frozenset()

    def classify(self, segments: Sequence[Segment]) -> Floats:
        models, graph = self.models, self._graph(one_of(len(self.entries)), filler=False)
        shares = np.empty((len(segments), len(self.entries)), np.float32)
        encoded = self.encoder.encode_segments(segments, self._stream)
        for row, frames in zip(shares, encoded, strict=True):
            if models.tones:
                frame_scores = Utterance(graph, models, 0, frames).with_tone().complete().scores
            else:
                observed = observe(frames, models.codebook, models.tuning)
                frame_scores = models.score(observed, voice.faintness(observed, models.tuning))
            scores = graph.final_scores(frame_scores).clip(-1e9)
            row[:] = np.exp(scores - scores.max())
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def with_alternatives(self, count: int) -> Self:
        twin = type(self)(self.entries, *self._parts())
        twin._graphs, twin._alternatives = self._graphs, count
        return twin

    def listen(
        self, rate: int, network: Network | None, threshold: float, timers: Timers | None
    ) -> Listener:
        graph, rule = self._search_for(network, threshold)
        return FrameListener(graph, rule, self._stream(self.encoder, rate), timers)

    def listen_after(
        self, wake: int, rate: int, network: Network | None, threshold: float, timers: Timers
    ) -> Listener:
        graph, rule = self._search_for(network, threshold)
        return WakeListener(wake, graph, rule, self._stream(self.encoder, rate), timers)

    def _search_for(
        self, network: Network | None, threshold: float
    ) -> tuple[SearchGraph, DecisionRule]:
        count = len(self.entries)
        free = any_sequence(count, math.ceil(count / MAX_FREE_ENTRIES))
        rule = DecisionRule(
            self.entries,
            self.models,
            self.confidence,
            free_graph=self._graph(free, filler=True),
            nearest_graph=self._graph(one_of(count), filler=False),
            density=network.density if network else 1,
            threshold=threshold,
            alternatives=self._alternatives,
            frame_seconds=self.encoder.front_end.frame_seconds,
        )
        return self._graph(network or any_sequence(count, 1), filler=threshold > 0), rule

    def describe(self) -> list[str]:
        tonal = np.unique(self.models.tones.rivals) if self.models.tones else ()
        return [
            f"Encoder: {len(self.encoder.graph) / 1e6:.1f} MB, inside the model",
            f"Word models: {len(self.models.discriminants)} states",
            f"Rejection: against a codebook of {len(self.models.codebook)} speech sounds",
            *[f"Tone: tells {len(tonal)} entries apart"] * bool(len(tonal)),
        ]

    def store(self) -> Stored:
        return stored_form.pack(self.entries, self._parts())

    @classmethod
    def restore(cls, stored: Stored) -> Self:
        return cls(stored.entries, *stored_form.unpack(stored))

    def _parts(self) -> stored_form.Parts:
        return stored_form.Parts(
            self.encoder, self.models, self.confidence, self.lexicon, self.statistics
        )

    def _graph(self, network: Network, *, filler: bool) -> SearchGraph:
        graphs = self._graphs.setdefault(network, {})
        if filler not in graphs:
            # The graph gets a copy, or it would keep its own key alive.
            graphs[filler] = expand(replace(network), self.models, filler=filler)
        return graphs[filler]
