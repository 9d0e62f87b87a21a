"""Endpointing: cuts a stream into utterances. Decisions depend on frames alone, never on chunks."""

import math
from dataclasses import replace

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.voice import NO_LEVEL, ONSET_FRAMES, MainVoice
from fewwords.engines.embedding.confidence import alternatives
from fewwords.engines.embedding.confidence.decision import DecisionRule
from fewwords.engines.embedding.encoder.network import LEVEL, SPEECH, FrameStream
from fewwords.engines.embedding.search.decoder import MAX_CELLS
from fewwords.engines.embedding.search.graph import SearchGraph
from fewwords.engines.embedding.search.utterance import Utterance
from fewwords.options import MAX_UTTERANCE_SECONDS, Timers
from fewwords.results import UNKNOWN, Reason, Result

MARGIN_FRAMES = 8
"""The search covers this much before and after speech, to keep a faint consonant."""
SHORT_PAUSE_SECONDS = 0.5
LONG_PAUSE_SECONDS = 0.8
"""For when more speech would change the result: under a constraint, or after the start of a longer
entry. It outlasts a gap of 0.6 s between words that end or start softly."""
CLEAR_LEAD = 1.0
"""In score. With a smaller lead either way, an entry may or may not be finished."""
BATCH_FRAMES = 25
STATES_PER_WAIT = 2_500
"""Each step of a live search has a fixed cost, and reads every state. So frames wait for a batch,
which is at least one frame for each time that the vocabulary has this many states."""


class FrameListener:
    def __init__(
        self,
        graph: SearchGraph,
        rule: DecisionRule,
        stream: FrameStream,
        timers: Timers | None,
        first_frame: int = 0,
    ) -> None:
        """With no `timers`, the whole stream is one utterance, whatever its pauses."""
        self._graph = graph
        self._rule = rule
        self._stream = stream
        self._is_constrained = not graph.network.is_free
        self._no_input = self._end_pause = self._phrase_pause = self._incomplete_pause = math.inf
        if timers:
            usual = LONG_PAUSE_SECONDS if self._is_constrained else SHORT_PAUSE_SECONDS
            self._no_input = self._frames(timers.no_input) if timers.no_input else math.inf
            self._end_pause = self._frames(timers.end_of_speech or usual)
            self._phrase_pause = self._frames(timers.end_of_speech or LONG_PAUSE_SECONDS)
            self._incomplete_pause = self._frames(timers.incomplete)
        units = len(rule.models.discriminants)
        # A frame has a row in each search, and its scores, which are copied as they grow.
        cells = graph.states.width + rule.free_graph.states.width + 2 * units
        self._max_length = min(
            self._frames(timers.max_length if timers else MAX_UTTERANCE_SECONDS), MAX_CELLS // cells
        )
        # A file is searched at its end, so that one which is too long is refused at no cost.
        self._batch = max(BATCH_FRAMES, units // STATES_PER_WAIT) if timers else math.inf
        self._first_check = min(MARGIN_FRAMES, self._end_pause, self._incomplete_pause)
        self._voice = MainVoice()
        self._start: int | None = None
        """The first frame of the utterance in progress, if there is one."""
        self._utterance: Utterance | None = None
        self._pause_needed = math.inf
        self._is_overrun = False
        self._now = self._speech_end = self._voice_end = self._waiting_since = first_frame
        # The frames that no utterance has been given, and the number of the first.
        self._unsearched: Floats = np.empty((0, stream.width), np.float32)
        self._first_unsearched = first_frame

    def push(self, samples: Floats, *, last: bool = False) -> list[Result]:
        return self.push_frames(self._stream.push(samples, last=last), last=last)

    def push_frames(self, frames: Floats, *, last: bool = False) -> list[Result]:
        self._unsearched = np.concatenate([self._unsearched, frames])
        results = []
        for speech, level in frames[:, [SPEECH, LEVEL]].tolist():
            self._hear(speech > 0, level)
            if result := self._check_timers():
                results.append(result)
                self._waiting_since = self._now
        if self._start is None:
            self._take(self._now - ONSET_FRAMES)
        elif last:
            results += filter(None, [self._finish()])
        elif len(self._unsearched) >= self._batch:
            self._search()  # now, so that the end of a long utterance brings no delay
        return results

    def partial(self) -> Result:
        if self._start is None:
            return Result(final=False)
        utterance = self._search().with_tone(is_finished=False)
        # In a pause, the best path often waits just short of the end of a word that is finished.
        has_paused = self._now - self._voice_end >= MARGIN_FRAMES
        is_finished = has_paused and utterance.mid_entry_lead() <= CLEAR_LEAD
        so_far = utterance.to_best_node() if is_finished else utterance.settled()
        words = self._rule.word_by_word(so_far).words
        # What follows the last word may yet turn out to be the start of another.
        return Result(words[:-1] if words and words[-1].word == UNKNOWN else words, final=False)

    def _hear(self, is_speech: bool, level: float) -> None:
        """Move on by one frame."""
        is_voice = self._voice.hear(level if is_speech else NO_LEVEL)
        if self._is_constrained and self._end_pause < math.inf and self._voice.has_risen:
            # Someone much nearer has begun to speak, and earlier talk must not use up their time.
            self._restart(max(self._now - ONSET_FRAMES, self._start or 0))
            self._is_overrun = False
        if is_speech:
            self._speech_end = self._now + 1
        if is_voice:
            self._voice_end = self._now + 1
            if self._start is None and not self._is_overrun:
                self._restart(self._now - MARGIN_FRAMES)
        self._now += 1

    def _restart(self, start: int) -> None:
        """Begin a new utterance at frame `start`, which may have been searched already."""
        if self._utterance:
            self._unsearched = np.concatenate([self._utterance.frames, self._unsearched])
            self._first_unsearched = self._utterance.start
        self._take(start)
        self._start, self._utterance = self._first_unsearched, None

    def _check_timers(self) -> Result | None:
        pause = self._now - self._voice_end
        if self._start is None:
            if self._is_overrun:
                self._waiting_since = max(self._waiting_since, self._voice_end)
                if pause >= self._end_pause:
                    self._is_overrun, self._voice = False, MainVoice()
            is_overdue = self._now - self._waiting_since >= self._no_input
            return Result(reason=Reason.NO_SPEECH) if is_overdue else None
        if pause == self._first_check and self._end_pause < math.inf:
            self._pause_needed = self._pause_after(self._search())
        if pause >= self._first_check and pause >= self._pause_needed:
            return self._finish()
        if self._now - self._start >= self._max_length:
            return self._finish() if pause >= MARGIN_FRAMES else self._cut()
        return None

    def _pause_after(self, utterance: Utterance) -> float:
        """The pause that would end `utterance`, given what has been said."""
        if not utterance.has_speech:
            return 0
        lead = utterance.mid_entry_lead()
        if lead > CLEAR_LEAD or utterance.best_node() not in self._graph.network.finals:
            return self._incomplete_pause
        return self._phrase_pause if lead > -CLEAR_LEAD else self._end_pause

    def _finish(self) -> Result | None:
        utterance = self._search()
        self._start, self._utterance, self._voice = None, None, MainVoice()
        return self._decide(utterance.with_tone()) if utterance.has_speech else None

    def _decide(self, utterance: Utterance) -> Result:
        decide = self._rule.as_a_whole if self._is_constrained else self._rule.word_by_word
        best = utterance.complete()
        result = decide(best)
        if self._rule.alternatives:
            others = alternatives.find(result, best, utterance, self._rule)
            result = replace(result, alternatives=others)
        return self._within_audio(result)

    def _within_audio(self, result: Result) -> Result:
        """The stream's last frame is padded, but no word may end after the audio does."""
        if result.alternatives:
            others = tuple(map(self._within_audio, result.alternatives))
            result = replace(result, alternatives=others)
        if not result.words or result.words[-1].end <= self._stream.seconds:
            return result
        last = replace(result.words[-1], end=math.floor(self._stream.seconds * 1000) / 1000)
        return replace(result, words=(*result.words[:-1], last))

    def _cut(self) -> Result | None:
        """End an utterance that is too long. With no constraint, no word is lost at the cut."""
        if self._is_constrained:
            # Ignore the rest until a pause, or it could pass for a whole answer.
            self._start, self._utterance, self._is_overrun = None, None, True
            return Result(reason=Reason.TOO_LONG)
        utterance = self._search().with_tone(is_finished=False)
        settled = utterance.settled()
        end = settled.segments[-1].end if settled.segments else 0
        if end < len(utterance.frames) // 2:
            return self._finish()
        self._restart(utterance.start + end)
        result = self._rule.word_by_word(settled)
        is_asked = self._rule.alternatives and result.words
        return replace(result, alternatives=(result,)) if is_asked else result

    def _search(self) -> Utterance:
        """Bring the search up to date. A pause is searched only if speech follows it."""
        start = self._first_unsearched
        frames = self._take(min(self._now, self._speech_end + MARGIN_FRAMES))
        if self._utterance is None:
            self._utterance = Utterance(self._graph, self._rule.models, start, frames)
        elif len(frames):
            self._utterance.extend(frames)
        return self._utterance

    def _take(self, end: int) -> Floats:
        """Remove and return the unsearched frames before frame `end`."""
        count = max(0, end - self._first_unsearched)
        taken, self._unsearched = self._unsearched[:count], self._unsearched[count:]
        self._first_unsearched += count
        return taken

    def _frames(self, seconds: float) -> int:
        return max(1, round(seconds / self._rule.frame_seconds))
