"""From takes to a trained classifier."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from fewwords.audio import Audio
from fewwords.engines.embedding import augment, bundle
from fewwords.engines.embedding.acoustics import to_vectors
from fewwords.engines.embedding.classifier import NAME, EmbeddingClassifier
from fewwords.engines.embedding.confidence import Judge
from fewwords.engines.embedding.fitting import Example, fit
from fewwords.engines.embedding.tuning import Tuning
from fewwords.progress import Progress, track
from fewwords.takes import Take


@dataclass(frozen=True, kw_only=True)
class EmbeddingEngine:
    name: ClassVar[str] = NAME

    counter_examples: Sequence[Audio] = ()
    """Recordings of words and sounds that must be rejected."""

    def train(self, takes: Sequence[Take], *, seed: int, progress: Progress) -> EmbeddingClassifier:
        encoder, units, tuning = bundle.encoder(), bundle.general_units(), Tuning()
        counts = Counter(entry for take in takes for entry in take.entries)
        entries = tuple(sorted(counts))
        rng = np.random.default_rng(seed)
        examples = []
        encoded = encoder.encode_segments(take.segment for take in takes)
        for take, frames in zip(track(takes, "Encoding", progress), encoded, strict=True):
            example = Example(
                tuple(map(entries.index, take.entries)),
                to_vectors(frames, tuning),
                frames[:, -1] > 0,
            )
            if take.segment.span is None:
                example.copies = [
                    to_vectors(encoder.encode(augment.vary(take.segment.audio, k, rng)[0]), tuning)
                    for k in (2, 3)
                ]
            examples.append(example)
        return EmbeddingClassifier(entries, encoder, Judge(fit(examples, units, tuning, progress)))
