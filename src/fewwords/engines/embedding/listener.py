"""Cuts a stream into utterances. Every decision depends on frames alone, never on chunks."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.encoder import FrameStream
from fewwords.engines.embedding.utterance import MAX_CELLS, Task, Utterance
from fewwords.options import MAX_UTTERANCE_SECONDS, Timers
from fewwords.results import Reason, Result

PRE_ROLL_FRAMES = 10
"""An utterance starts this long before its first frame of speech, to keep a faint consonant."""
CLOSED_PAUSE_SECONDS = 0.16
OPEN_PAUSE_SECONDS = 0.5
CHECK_EVERY_FRAMES = 2


class _BaseListener:
    def __init__(self, task: Task, stream: FrameStream) -> None:
        self._task = task
        self._stream = stream
        self._utterance: Utterance | None = None

    def partial(self) -> Result:
        return self._utterance.partial() if self._utterance else Result(final=False)

    def _frames(self, seconds: float) -> int:
        return max(1, round(seconds / self._task.frame_seconds))

    def _longest(self, seconds: float) -> int:
        return min(self._frames(seconds), MAX_CELLS // self._task.graph.states.size)

    def _within_stream(self, result: Result) -> Result:
        """The last frame is padded, so a word could otherwise end after the audio does."""
        seconds = self._stream.seconds
        if not result.words or result.words[-1].end <= seconds:
            return result
        last = replace(result.words[-1], end=int(seconds * 1000) / 1000)
        return replace(result, words=(*result.words[:-1], last))


class WholeListener(_BaseListener):
    """Takes a whole recording as one utterance, whatever its pauses."""

    def __init__(self, task: Task, stream: FrameStream) -> None:
        super().__init__(task, stream)
        self._utterance = Utterance(task, 0)

    def push(self, samples: Floats, *, last: bool = False) -> list[Result]:
        if (utterance := self._utterance) is None:
            return []
        frames = self._stream.push(samples, last=last)
        if utterance.end + len(frames) > self._longest(MAX_UTTERANCE_SECONDS):
            self._utterance = None
            return [Result(reason=Reason.TOO_LONG)]
        if len(frames):
            utterance.extend(frames)
        return [self._within_stream(utterance.finish())] if last else []


class TimedListener(_BaseListener):
    """Ends each utterance at a pause, and searches nothing while there is no speech."""

    def __init__(self, task: Task, stream: FrameStream, timers: Timers) -> None:
        super().__init__(task, stream)
        self._no_input = self._frames(timers.no_input) if timers.no_input else None
        self._closed_pause = self._frames(timers.end_of_speech or CLOSED_PAUSE_SECONDS)
        self._open_pause = self._frames(timers.end_of_speech or OPEN_PAUSE_SECONDS)
        self._incomplete_pause = self._frames(timers.incomplete)
        self._shortest_pause = (
            min(self._closed_pause, self._incomplete_pause)
            if task.is_constrained
            else self._open_pause
        )
        self._max_length = self._longest(timers.max_length)
        self._now = 0
        self._pause = 0
        self._waiting_since = 0
        # The frames that no utterance has been given, and the number of the first.
        self._unsearched: Floats = np.empty((0, stream.width), np.float32)
        self._first_unsearched = 0

    def push(self, samples: Floats, *, last: bool = False) -> list[Result]:
        frames = self._stream.push(samples, last=last)
        self._unsearched = np.concatenate([self._unsearched, frames])
        results = []
        for is_speech in (frames[:, -1] > 0).tolist():
            self._now += 1
            self._pause = 0 if is_speech else self._pause + 1
            if self._utterance is None and is_speech:
                self._take(self._now - 1 - PRE_ROLL_FRAMES)
                self._utterance = Utterance(self._task, self._first_unsearched)
            if result := self._check_timers():
                results.append(result)
                self._waiting_since = self._now
        if self._utterance is None:
            self._take(self._now - PRE_ROLL_FRAMES)
        else:
            self._search(self._utterance)
            if last and (result := self._finish(self._utterance)):
                results.append(self._within_stream(result))
        return results

    def _check_timers(self) -> Result | None:
        if (utterance := self._utterance) is None:
            is_overdue = self._no_input and self._now - self._waiting_since >= self._no_input
            return Result(reason=Reason.NO_SPEECH) if is_overdue else None
        excess = self._pause - self._shortest_pause
        if excess >= 0 and excess % CHECK_EVERY_FRAMES == 0:
            self._search(utterance)
            if not utterance.has_speech or self._pause >= self._pause_needed(utterance):
                return self._finish(utterance)
        if self._now - utterance.start >= self._max_length:
            self._search(utterance)
            return self._cut(utterance)
        return None

    def _pause_needed(self, utterance: Utterance) -> int:
        node, network = utterance.best_node(), self._task.graph.network
        if node not in network.finals:
            return self._incomplete_pause
        return self._closed_pause if node in network.dead_ends else self._open_pause

    def _finish(self, utterance: Utterance) -> Result | None:
        self._utterance = None
        return utterance.finish() if utterance.has_speech else None

    def _cut(self, utterance: Utterance) -> Result:
        """End an utterance that is too long. With no grammar, no word is lost at the cut."""
        self._utterance = None
        if self._task.is_constrained:
            return Result(reason=Reason.TOO_LONG)
        result, end = utterance.cut()
        self._utterance = Utterance(self._task, end)
        if end < utterance.end:
            self._utterance.extend(utterance.frames[end - utterance.start :])
        return result

    def _search(self, utterance: Utterance) -> None:
        if len(frames := self._take(self._now)):
            utterance.extend(frames)

    def _take(self, end: int) -> Floats:
        """Remove and return the unsearched frames before frame `end`."""
        count = max(0, end - self._first_unsearched)
        taken, self._unsearched = self._unsearched[:count], self._unsearched[count:]
        self._first_unsearched += count
        return taken
