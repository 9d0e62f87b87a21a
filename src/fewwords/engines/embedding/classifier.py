"""A trained vocabulary, with the encoder that it was trained on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict
from functools import lru_cache

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustics import WordModels, to_vectors
from fewwords.engines.embedding.confidence import Judge
from fewwords.engines.embedding.decoder import Decoder
from fewwords.engines.embedding.encoder import Encoder, FrameStream
from fewwords.engines.embedding.graph import SearchGraph, expand
from fewwords.engines.embedding.listener import TimedListener, WholeListener
from fewwords.engines.embedding.tuning import Tuning
from fewwords.engines.embedding.utterance import Task
from fewwords.engines.protocol import Listener
from fewwords.errors import ModelError
from fewwords.grammar.network import Network, any_sequence, one_of
from fewwords.modelfile import Stored
from fewwords.options import Timers
from fewwords.takes import Segment

NAME = "embedding"


class EmbeddingClassifier:
    def __init__(self, entries: tuple[str, ...], encoder: Encoder, judge: Judge) -> None:
        self.entries = entries
        self._encoder = encoder
        self._judge = judge
        self._models = judge.models
        self._graph = lru_cache(maxsize=32)(self._expand)

    def classify(self, segments: Sequence[Segment]) -> Floats:
        graph = self._graph(one_of(len(self.entries)), False)
        shares = np.empty((len(segments), len(self.entries)), np.float32)
        encoded = self._encoder.encode_segments(segments)
        for row, frames in zip(shares, encoded, strict=True):
            decoder = Decoder(graph.states)
            decoder.advance(self._models.score(to_vectors(frames, self._models.tuning)))
            scores = decoder.scores[graph.finals].clip(-1e9)
            row[:] = np.exp(scores - scores.max())
        return np.asarray(shares / shares.sum(axis=1, keepdims=True))

    def listen(
        self, rate: int, network: Network | None, threshold: float, timers: Timers | None
    ) -> Listener:
        task = Task(
            self.entries,
            self._judge,
            self._graph(network or any_sequence(len(self.entries)), threshold > 0),
            self._graph(one_of(len(self.entries)), False),
            network is not None,
            threshold,
            self._encoder.front_end.frame_seconds,
        )
        stream = FrameStream(self._encoder, rate)
        return TimedListener(task, stream, timers) if timers else WholeListener(task, stream)

    def describe(self) -> list[str]:
        return [
            f"Encoder: {len(self._encoder.graph) / 1e6:.1f} MB, inside the model",
            f"Word models: {len(self._models.means)} states",
        ]

    def store(self) -> Stored:
        models = self._models
        tensors = {
            "encoder": np.frombuffer(self._encoder.graph, np.uint8),
            "lengths": models.lengths.astype(np.int32),
            "means": models.means,
            "general_units": models.general_units,
        }
        return Stored(NAME, self.entries, {"tuning": asdict(models.tuning)}, tensors)

    @classmethod
    def restore(cls, stored: Stored) -> EmbeddingClassifier:
        tensors = stored.tensors
        encoder = Encoder(tensors["encoder"].tobytes())
        lengths, means = tensors["lengths"].astype(np.intp), tensors["means"]
        if (
            lengths.shape != (len(stored.entries),)
            or lengths.min() < 1
            or means.shape != (lengths.sum(), encoder.width)
            or tensors["general_units"].shape[1:] != (encoder.width,)
        ):
            raise ModelError("its word models do not fit its entries and encoder")
        tuning = Tuning(**stored.settings["tuning"])
        models = WordModels(lengths, means, tensors["general_units"], tuning)
        return cls(stored.entries, encoder, Judge(models))

    def _expand(self, network: Network, filler: bool) -> SearchGraph:
        return expand(network, self._models.lengths, self._models.tuning, filler=filler)
