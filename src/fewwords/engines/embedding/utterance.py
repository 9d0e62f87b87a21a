"""One utterance: its search, and the words or the rejection that comes of it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustics import (
    FILLER,
    MIN_SPEECH_FRAMES,
    Heard,
    WordModels,
    is_speech,
)
from fewwords.engines.embedding.confidence import Judge
from fewwords.engines.embedding.decoder import Decoder
from fewwords.engines.embedding.graph import NO_ENTRY, SearchGraph, Stretch
from fewwords.results import Reason, Result, Word


@dataclass(frozen=True, eq=False)
class Task:
    """What stays the same from one utterance of a stream to the next."""

    entries: tuple[str, ...]
    models: WordModels
    judge: Judge
    graph: SearchGraph
    free_graph: SearchGraph
    """Any sequence of entries."""
    guess_graph: SearchGraph
    """One entry and no filler, to name the nearest entry when the filler took everything."""
    is_constrained: bool
    threshold: float
    frame_seconds: float


class Utterance:
    def __init__(self, task: Task, start: int) -> None:
        """Begin at frame `start` of the stream."""
        self.start = start
        self._task = task
        self._decoder = Decoder(task.graph.states)
        self._blocks: list[Heard] = []
        self._speech_frames = 0

    @property
    def end(self) -> int:
        return self.start + self._decoder.frames

    @property
    def has_speech(self) -> bool:
        return self._speech_frames >= MIN_SPEECH_FRAMES

    @property
    def heard(self) -> Heard:
        if len(self._blocks) > 1:
            self._blocks = [Heard(*map(np.concatenate, zip(*self._blocks, strict=True)))]
        return self._blocks[0]

    def extend(self, frames: Floats) -> None:
        self._blocks.append(block := self._task.models.hear(frames))
        self._speech_frames += int(is_speech(frames).sum())
        self._decoder.advance(block.scores)

    def best_node(self) -> int | None:
        """The node that the speech so far has most likely reached, or None inside an entry."""
        nodes, margin = self._decoder.node_scores, self._task.models.tuning.mid_entry_margin
        return None if self._decoder.scores.max() > nodes.max() + margin else int(nodes.argmax())

    def partial(self) -> Result:
        return Result(self._accepted(self._words(self._settled())), final=False)

    def cut(self) -> tuple[Result, int]:
        """The result up to the last gap between entries, and the frame at which that gap ends."""
        stretches = self._settled()
        if not stretches or stretches[-1].end < self._decoder.frames // 2:
            return self.finish(), self.end
        return self._word_by_word(stretches), self.start + stretches[-1].end

    def finish(self) -> Result:
        stretches = self._task.graph.best_stretches(self._decoder)
        if self._task.is_constrained:
            return self._as_a_whole(stretches)
        return self._word_by_word(stretches)

    def _as_a_whole(self, stretches: list[Stretch]) -> Result:
        task, said = self._task, Result(self._words(stretches))
        if not said.words or self._accepted(said.words) != said.words:
            return Result(reason=Reason.NO_MATCH, nearest=said.text or self._guess())
        if task.threshold and (reason := self._objection(stretches, len(said.words))):
            return Result(reason=reason, nearest=said.text)
        return said

    def _objection(self, stretches: list[Stretch], word_count: int) -> Reason | None:
        """Why to reject an utterance whose words are each good enough.

        A constraint can split, merge or drop words to get its way. A free search shows when it has.
        """
        task, tuning = self._task, self._task.models.tuning
        free = Decoder(task.free_graph.states)
        free.advance(self.heard.scores)
        cost = free.node_scores[0] - self._decoder.scores[task.graph.finals].max()
        if cost > tuning.max_constraint_cost:
            free_count = sum(s.entry != NO_ENTRY for s in task.free_graph.best_stretches(free))
            return Reason.EXTRA_SPEECH if free_count > word_count else Reason.NO_MATCH
        speech = is_speech(self.heard.frames, tuning.extra_speech_odds)
        fillers = (speech[s.start : s.end].sum() for s in stretches if s.units[0] == FILLER)
        return (
            Reason.EXTRA_SPEECH if max(fillers, default=0) >= tuning.extra_speech_frames else None
        )

    def _word_by_word(self, stretches: list[Stretch]) -> Result:
        words = self._words(stretches)
        if accepted := self._accepted(words):
            return Result(accepted)
        nearest = max(words, key=lambda word: word.confidence).word if words else self._guess()
        return Result(reason=Reason.NO_MATCH, nearest=nearest)

    def _settled(self) -> list[Stretch]:
        """The best path so far, less an entry that is still being said."""
        path = self._decoder.best_path(int(self._decoder.scores.argmax()))
        stretches = self._task.graph.stretches(path)
        return stretches[:-1] if stretches and stretches[-1].entry != NO_ENTRY else stretches

    def _accepted(self, words: tuple[Word, ...]) -> tuple[Word, ...]:
        return tuple(word for word in words if word.confidence >= self._task.threshold)

    def _words(self, stretches: list[Stretch]) -> tuple[Word, ...]:
        task = self._task
        said = [stretch for stretch in stretches if stretch.entry != NO_ENTRY]
        confidences = task.judge.confidences(stretches, self.heard) if said else []
        return tuple(
            Word(
                task.entries[stretch.entry],
                round((self.start + stretch.start) * task.frame_seconds, 3),
                round((self.start + stretch.end) * task.frame_seconds, 3),
                round(confidence, 3),
            )
            for stretch, confidence in zip(said, confidences, strict=True)
        )

    def _guess(self) -> str:
        return self._task.entries[self._task.guess_graph.final_scores(self.heard.scores).argmax()]
