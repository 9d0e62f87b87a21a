"""Sleeps until the wake word is said, and then listens for one command."""

from dataclasses import dataclass, replace

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.confidence.decision import DecisionRule
from fewwords.engines.embedding.encoder.network import FrameStream
from fewwords.engines.embedding.listener import FrameListener
from fewwords.engines.embedding.search.graph import SearchGraph
from fewwords.engines.embedding.search.utterance import Utterance
from fewwords.engines.embedding.wake.gate import Gate
from fewwords.engines.embedding.wake.spotter import HOLD_FRAMES, Detection, Spotter
from fewwords.options import Timers
from fewwords.results import Result, Word

WAIT_SECONDS = 5
"""For a command to begin, unless the no-input timer is set."""
DOUBTFUL_SHARE = 0.2
"""A wake word that reaches this share of the threshold counts if a command follows it."""


@dataclass
class _Command:
    wake: Word
    is_sure: bool
    """If the wake word is not, nothing is reported unless the command is accepted."""
    gate: Gate
    listener: FrameListener
    next_frame: int


class WakeListener:
    def __init__(
        self,
        entry: int,
        graph: SearchGraph,
        rule: DecisionRule,
        stream: FrameStream,
        timers: Timers,
    ) -> None:
        """Where `graph` has no constraint there is no command, and the wake word is the result."""
        self._entry = entry
        self._graph = graph
        self._rule = rule
        self._stream = stream
        self._timers = replace(timers, no_input=timers.no_input or WAIT_SECONDS)
        self._spotter = Spotter(rule.models.only([entry]), rule.confidence, stream.width)
        self._command: _Command | None = None
        self._last_middle = 0
        """That of the last wake word. A detection that starts before it is of the same word."""
        # The latest frames, which reach back to the end of any wake word that is not yet decided.
        self._recent: Floats = np.empty((0, stream.width), np.float32)
        self._now = 0

    def push(self, samples: Floats, *, last: bool = False) -> list[Result]:
        frames = self._stream.push(samples, last=last)
        self._recent = np.concatenate([self._recent[-HOLD_FRAMES:], frames])
        self._now += len(frames)
        results = []
        for detection in self._spotter.push(frames, last=last):
            results += self._listen_until(detection.decided)
            if self._is_candidate(detection):
                results += self._wake(detection)
        return results + self._listen_until(self._now, last=last)

    def partial(self) -> Result:
        if self._command is None or not self._command.is_sure:
            return Result(final=False)
        return replace(self._command.listener.partial(), wake=self._command.wake)

    def _is_candidate(self, detection: Detection) -> bool:
        rule = self._rule
        share = 1 if self._graph.network.is_free else DOUBTFUL_SHARE
        if detection.confidence < share * rule.threshold or detection.start < self._last_middle:
            return False
        # The spotter hears no other entry, and one of them may fit better.
        nearest = Utterance(rule.nearest_graph, rule.models, 0, detection.frames).with_tone()
        return all(word.entry == self._entry for word in nearest.complete().words)

    def _wake(self, detection: Detection) -> list[Result]:
        """Begin to listen for a command, in place of any that is not finished."""
        word = self._word(detection)
        is_sure = detection.confidence >= self._rule.threshold
        may_be_in_command = not is_sure or self._entry in self._graph.entries
        if self._command and self._command.is_sure and may_be_in_command:
            return []
        if is_sure:
            self._last_middle = (detection.start + detection.end) // 2
        if self._graph.network.is_free:
            return [Result((word,), confidence=word.confidence, wake=word)]
        gate = Gate(detection.level, detection.talk_level, self._stream.width)
        listener = FrameListener(self._graph, self._rule, self._stream, self._timers, detection.end)
        self._command = _Command(word, is_sure, gate, listener, detection.end)
        return []

    def _word(self, detection: Detection) -> Word:
        step = self._rule.frame_seconds
        start, end = step * detection.start, min(step * detection.end, self._stream.seconds)
        return Word(
            self._rule.entries[self._entry], round(start, 3), round(end, 3), detection.confidence
        )

    def _listen_until(self, end: int, *, last: bool = False) -> list[Result]:
        """Give the command the frames before `end`. Its first result ends it."""
        if (command := self._command) is None:
            return []
        first = self._now - len(self._recent)
        frames, command.next_frame = self._recent[command.next_frame - first : end - first], end
        results = command.listener.push_frames(command.gate.push(frames, last=last), last=last)
        if not results:
            return []
        self._command = None
        is_reported = command.is_sure or results[0].words
        return [replace(results[0], wake=command.wake)] if is_reported else []
