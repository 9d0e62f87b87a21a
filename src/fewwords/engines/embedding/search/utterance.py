"""The search of one utterance, kept up to date as its frames arrive."""

from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import replace
from typing import Self

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic import voice
from fewwords.engines.embedding.acoustic.models import FIRST_WORD_UNIT, WordModels
from fewwords.engines.embedding.acoustic.observations import (
    MIN_SPEECH_FRAMES,
    Observations,
    observe,
)
from fewwords.engines.embedding.search import lattice
from fewwords.engines.embedding.search.decoder import Decoder
from fewwords.engines.embedding.search.graph import (
    NO_ENTRY,
    PathSegment,
    SearchGraph,
    unmatched_words,
    words_of,
)
from fewwords.engines.embedding.search.hypothesis import Hypothesis
from fewwords.engines.embedding.tone import contours

EDGE_STATES = 3
"""A path further than this from both ends of an entry has said a part, and has a part to come."""


class Utterance:
    def __init__(self, graph: SearchGraph, models: WordModels, start: int, frames: Floats) -> None:
        """Begin with `frames`, of which the first is frame `start` of the stream."""
        self.start = start
        self.frames = frames
        self.graph = graph
        self._models = models
        self._decoder = Decoder(graph.states)
        self._observed = observe(frames, models.codebook, models.tuning)
        self._faintness = voice.faintness(self._observed, models.tuning)
        self._scores = models.score(self._observed, self._faintness)
        self._decoder.advance(self._scores)

    @property
    def end(self) -> int:
        return self.start + len(self.frames)

    @property
    def has_speech(self) -> bool:
        return int(np.count_nonzero(self._observed.speech > 0)) >= MIN_SPEECH_FRAMES

    def extend(self, frames: Floats) -> None:
        """Add `frames`. If they are louder, earlier ones become faint and are searched again."""
        models, earlier = self._models, self._faintness
        added = observe(frames, models.codebook, models.tuning)
        self.frames = np.concatenate([self.frames, frames])
        self._observed = Observations(*map(np.concatenate, zip(self._observed, added, strict=True)))
        self._faintness = voice.faintness(self._observed, models.tuning)
        changed = np.flatnonzero(self._faintness[: len(earlier)] != earlier)
        kept = int(changed[0]) if len(changed) else len(earlier)
        rest = Observations(*(field[kept:] for field in self._observed))
        scores = models.score(rest, self._faintness[kept:])
        if len(self.frames) > len(self._scores):
            # With thousands of entries, copying every earlier score for each chunk would be slow.
            roomier = np.empty((2 * len(self.frames), scores.shape[1]), np.float32)
            roomier[:kept] = self._scores[:kept]
            self._scores = roomier
        self._scores[kept : len(self.frames)] = scores
        self._decoder.rewind(kept)
        self._decoder.advance(scores)

    def best_node(self) -> int:
        """The node that the speech so far has most likely reached, if it is between entries."""
        return int(self._decoder.node_scores.argmax())

    def mid_entry_lead(self) -> float:
        """How much better the speech so far fits an unfinished entry than any finished ones."""
        _, inside = self._decoder.best_state(margin=EDGE_STATES)
        return float(inside - self._decoder.node_scores.max())

    def with_tone(self, *, is_finished: bool = True) -> Self:
        """A second search, in which an entry pays for the words whose pitch fits a rival better.

        A tone belongs to a whole word, so the first search has to find the words.
        """
        if (tones := self._models.tones) is None:
            return self
        second = copy(self)
        second._scores = self._scores[: len(self.frames)].copy()
        by_state = second._scores[:, FIRST_WORD_UNIT:]
        for word in (self.complete() if is_finished else self.to_best_node()).words:
            frames = slice(word.start, word.end)
            for entry, lead in tones.leads(self._observed, frames).items():
                by_state[frames, self._models.states_of(entry)] -= contours.cost(lead)
        second._decoder = Decoder(self.graph.states)
        second._decoder.advance(second._scores)
        return second

    def complete(self) -> Hypothesis:
        """The best path that the network allows."""
        return self._hypothesis(self.graph.best_segments(self._decoder))

    def n_best(self, best: Hypothesis) -> Iterator[Hypothesis]:
        """`best`, from `complete`, and then each other path that gives a distinct result."""
        for number, (behind, segments) in enumerate(lattice.n_best(self.graph, self._decoder)):
            words = words_of(segments)
            changed = unmatched_words(segments, best.segments) or words
            margins = [-behind if word in changed else lattice.MAX_MARGIN for word in words]
            yield replace(best, segments=segments, margins=margins) if number else best

    def to_best_node(self) -> Hypothesis:
        """The best path so far that does not stop inside an entry."""
        path = self._decoder.best_path(self.graph.states.first_node + self.best_node())
        return self._hypothesis(self.graph.segments(path))

    def settled(self) -> Hypothesis:
        """The best path so far, less an entry that is still being said."""
        state, _ = self._decoder.best_state()
        segments = self.graph.segments(self._decoder.best_path(state))
        return self._hypothesis(segments if segments[-1].entry == NO_ENTRY else segments[:-1])

    def _hypothesis(self, segments: Sequence[PathSegment]) -> Hypothesis:
        margins = lattice.margins(self.graph, self._decoder, segments)
        if tones := self._models.tones:
            # Rivals in tone differ in score mostly by chance, which must not give confidence.
            for number, word in enumerate(words_of(segments)):
                lead = tones.leads(self._observed, slice(word.start, word.end)).get(word.entry)
                if lead is not None:
                    margins[number] = min(margins[number], contours.MARGIN_WEIGHT * lead)
        scores = self._scores[: len(self.frames)]
        return Hypothesis(self.start, segments, margins, self._observed, self._faintness, scores)
