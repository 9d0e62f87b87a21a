"""One utterance: its search, and the words or the rejection that comes of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustics import to_vectors
from fewwords.engines.embedding.confidence import Judge
from fewwords.engines.embedding.decoder import Decoder
from fewwords.engines.embedding.graph import FILLER, NO_ENTRY, SearchGraph, Stretch
from fewwords.results import Reason, Result, Word

MIN_SPEECH_FRAMES = 4
"""Less speech than this is a click or a knock."""
MAX_CELLS = 250_000_000
"""The most states times frames that one search may hold: 1 GB."""


@dataclass(frozen=True, eq=False)
class Task:
    """What stays the same from one utterance of a stream to the next."""

    entries: tuple[str, ...]
    judge: Judge
    graph: SearchGraph
    guess_graph: SearchGraph
    """Entries with no filler, which names the nearest entry when the filler took everything."""
    is_constrained: bool
    threshold: float
    frame_seconds: float


class Utterance:
    def __init__(self, task: Task, start: int) -> None:
        """Begin at frame `start` of the stream."""
        self.start = start
        self._task = task
        self._decoder = Decoder(task.graph.states)
        self._blocks: list[tuple[Floats, Floats, Floats]] = []
        self._words: dict[tuple[int, int, int], Word] = {}

    @property
    def end(self) -> int:
        return self.start + self._decoder.frames

    @property
    def frames(self) -> Floats:
        return self._joined()[0]

    @property
    def has_speech(self) -> bool:
        return bool(self._blocks) and np.count_nonzero(self.frames[:, -1] > 0) >= MIN_SPEECH_FRAMES

    def extend(self, frames: Floats) -> None:
        models = self._task.judge.models
        vectors = to_vectors(frames, models.tuning)
        scores = models.score(vectors)
        self._blocks.append((frames, vectors, scores))
        self._decoder.advance(scores)

    def best_node(self) -> int:
        """The node of the network that the speech so far has most likely reached."""
        return int(self._decoder.node_scores.argmax())

    def partial(self) -> Result:
        """The accepted words that the best path has left behind."""
        words = self._accepted(self._settled())
        return Result(words, final=False)

    def cut(self) -> tuple[Result, int]:
        """The result up to the last gap between entries, and the frame at which that gap ends."""
        stretches = self._settled()
        if not stretches or stretches[-1].end < self._decoder.frames // 2:
            return self.finish(), self.end
        return self._word_by_word(stretches), self.start + stretches[-1].end

    def finish(self) -> Result:
        task = self._task
        if not self.has_speech and not (
            task.is_constrained
            and not task.threshold
            and self._blocks
            and self.frames[:, -1].max() > -3
        ):
            return Result(reason=Reason.NO_SPEECH)
        end = task.graph.finals[self._decoder.scores[task.graph.finals].argmax()]
        if not np.isfinite(self._decoder.scores[end]):  # too short to hold what the grammar needs
            return Result(reason=Reason.NO_MATCH, nearest=self._guess())
        stretches = task.graph.stretches(self._decoder.best_path(end))
        return self._as_a_whole(stretches) if task.is_constrained else self._word_by_word(stretches)

    def _as_a_whole(self, stretches: list[Stretch]) -> Result:
        said = self._said(stretches)
        if not said:
            return Result(reason=Reason.NO_MATCH, nearest=self._guess())
        nearest = Result(said).text
        if min(word.confidence for word in said) < self._task.threshold:
            return Result(reason=Reason.NO_MATCH, nearest=nearest)
        is_speech = self.frames[:, -1] > 0
        unexplained = max(
            (is_speech[s.start : s.end].sum() for s in stretches if s.entry == NO_ENTRY), default=0
        )
        if (
            self._task.threshold
            and unexplained >= self._task.judge.models.tuning.extra_speech_frames
        ):
            return Result(reason=Reason.EXTRA_SPEECH, nearest=nearest)
        return Result(said)

    def _word_by_word(self, stretches: list[Stretch]) -> Result:
        if accepted := self._accepted(stretches):
            return Result(accepted)
        closest = max(self._said(stretches), key=lambda word: word.confidence, default=None)
        return Result(reason=Reason.NO_MATCH, nearest=closest.word if closest else self._guess())

    def _settled(self) -> list[Stretch]:
        """The best path so far, less an entry that is still being said."""
        stretches = self._task.graph.stretches(
            self._decoder.best_path(int(self._decoder.scores.argmax()))
        )
        return stretches[:-1] if stretches and stretches[-1].entry != NO_ENTRY else stretches

    def _accepted(self, stretches: list[Stretch]) -> tuple[Word, ...]:
        threshold = self._task.threshold
        return tuple(word for word in self._said(stretches) if word.confidence >= threshold)

    def _said(self, stretches: list[Stretch]) -> tuple[Word, ...]:
        return tuple(self._word(stretch) for stretch in stretches if stretch.entry != NO_ENTRY)

    def _word(self, stretch: Stretch) -> Word:
        task = self._task
        _, vectors, scores = self._joined()
        start, end = ((self.start + f) * task.frame_seconds for f in (stretch.start, stretch.end))
        confidence = task.judge.confidence(stretch, vectors, scores)
        return Word(
            task.entries[stretch.entry], round(start, 3), round(end, 3), round(confidence, 3)
        )

    def _guess(self) -> str:
        graph = self._task.guess_graph
        decoder = Decoder(graph.states)
        decoder.advance(self._joined()[2])
        return self._task.entries[decoder.scores[graph.finals].argmax()]

    def _joined(self) -> tuple[Floats, Floats, Floats]:
        """The frames so far, their vectors and their scores."""
        if len(self._blocks) > 1:
            frames, vectors, scores = map(np.concatenate, zip(*self._blocks, strict=True))
            self._blocks = [(frames, vectors, scores)]
        return self._blocks[0]
