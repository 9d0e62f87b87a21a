"""Keyword spotting: the decoder runs without end over a graph of one entry.

Every score is taken relative to that of the best other sound, filler or background. A path then
reaches the entry's start with a score of 0 at any frame, and leaves with the entry's *lead* over
other sound. Each peak of that lead is a detection, which the confidence model then scores.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.models import BACKGROUND, FILLER, PAUSE, WordModels
from fewwords.engines.embedding.acoustic.observations import observe
from fewwords.engines.embedding.acoustic.voice import VOICE_RANGE_DB, main_level
from fewwords.engines.embedding.confidence import features
from fewwords.engines.embedding.confidence.model import ConfidenceModel
from fewwords.engines.embedding.encoder.network import LEVEL, SPEECH
from fewwords.engines.embedding.search.decoder import Decoder
from fewwords.engines.embedding.search.graph import NO_ENTRY, expand, words_of
from fewwords.engines.embedding.search.utterance import Utterance
from fewwords.grammar.network import exactly

HOLD_FRAMES = 8
"""A peak must stay the highest for this long, or the entry may not be over yet."""
PAUSE_COST = 0.1
"""For each frame of silence inside the entry, so that the end of one sentence and the start of
the next do not join up into it."""
WINDOW_FRAMES = 1_000
OVERLAP_FRAMES = 200
"""The decoder keeps every frame, so it starts afresh after each window, with this much of the last
one. That is the longest entry that is sure to be found."""
TALK_FRAMES, EDGE_FRAMES = 150, 5
"""Other talk is measured between these distances before the entry."""
SURE_SPEECH = 3
"""In log-odds. Noise beside a word often passes for speech, but seldom this surely."""
MAX_LENGTH, MIN_TALK, TYPED_TALK = 0.5, 0.35, 0.2
"""For `Features.length`, `talk` and `typed_talk`. Over hours of talk even a long phrase fits by
chance, but one entry does so less often than the vocabularies of the calibration do.
docs/benchmarks.md says how these were chosen. Check them after each new calibration."""
END_NODE = 1


class Detection(NamedTuple):
    """Times are frames of the stream."""

    start: int
    frames: Floats
    decided: int
    """When it became known."""
    confidence: float
    level: float
    talk_level: float
    """In decibels: that of the entry, and that of any speech in the seconds before it."""

    @property
    def end(self) -> int:
        return self.start + len(self.frames)


class _Peak(NamedTuple):
    lead: float
    frame: int
    state: int


class Spotter:
    """Finds the one entry of `models` in a stream. Frames can be given in any chunks."""

    def __init__(self, models: WordModels, confidence: ConfidenceModel, width: int) -> None:
        self._models = models
        self._confidence = confidence
        self._graph = expand(exactly((0,)), models, filler=False)
        self._decoder = Decoder(self._graph.states)
        self._window: Floats = np.empty((WINDOW_FRAMES, width), np.float32)
        self._window_start = 0
        self._last_lead = 0.0
        self._peak: _Peak | None = None

    def push(self, frames: Floats, *, last: bool = False) -> list[Detection]:
        """Every detection that `frames` decide, however low its confidence."""
        found: list[Detection] = []
        while len(frames):
            first = self._decoder.frames
            piece, frames = frames[: WINDOW_FRAMES - first], frames[WINDOW_FRAMES - first :]
            self._advance(piece)
            found += self._detections_from(first)
            if self._decoder.frames == WINDOW_FRAMES:
                self._slide()
        if last and self._peak:
            found.append(self._measure(self._peak, self._decoder.frames))
        return found

    def _advance(self, frames: Floats) -> None:
        models = self._models
        observed = observe(frames, models.codebook, models.tuning)
        scores = models.score(observed, faintness=np.zeros(len(frames), np.float32))
        scores -= np.maximum(scores[:, BACKGROUND], scores[:, FILLER])[:, None]
        scores[:, BACKGROUND] = 0
        scores[:, PAUSE] -= PAUSE_COST
        self._window[self._decoder.frames :][: len(frames)] = frames
        self._decoder.advance(scores)

    def _slide(self) -> None:
        dropped = WINDOW_FRAMES - OVERLAP_FRAMES
        self._window_start += dropped
        self._decoder = Decoder(self._graph.states)
        self._advance(self._window[dropped:])
        if self._peak:
            self._peak = self._peak._replace(frame=self._peak.frame - dropped)

    def _detections_from(self, first: int) -> Iterator[Detection]:
        for frame in range(first, self._decoder.frames):
            states, scores = self._decoder.exit_scores(END_NODE, frame)
            exits = zip(scores.tolist(), states.tolist(), strict=True)
            lead, state = max(each for each in exits if self._graph.entries[each[1]] != NO_ENTRY)
            if lead > max(self._last_lead, self._peak.lead if self._peak else 0):
                self._peak = _Peak(lead, frame, state)
            elif self._peak and frame - self._peak.frame >= HOLD_FRAMES:
                yield self._measure(self._peak, frame + 1)
                self._peak = None
            self._last_lead = lead

    def _measure(self, peak: _Peak, now: int) -> Detection:
        graph, models, offset = self._graph, self._models, self._window_start
        (word,) = words_of(graph.segments(self._decoder.best_path(peak.state, peak.frame + 1)))
        frames = self._window[word.start : word.end].copy()
        alone = Utterance(graph, models, 0, frames).complete()
        (measured,) = features.of_words(alone, models)
        before, after = self._window[: word.start], self._window[word.end : now]
        level = main_level(alone.observed)
        unprompted = _unprompted(measured.features, _adjoining_speech(before, after, level))
        (confidence,) = self._confidence.probabilities([unprompted])
        talk = observe(before[-TALK_FRAMES:-EDGE_FRAMES], models.codebook, models.tuning)
        levels = level, main_level(talk)
        return Detection(offset + word.start, frames, offset + now, round(confidence, 3), *levels)


def _adjoining_speech(before: Floats, after: Floats, level: float) -> float:
    """The share of the frames on each side of an entry that are speech at about its `level`."""
    sides = np.concatenate([before[-HOLD_FRAMES:], after[:HOLD_FRAMES]])
    is_speech = (sides[:, SPEECH] > SURE_SPEECH) & (sides[:, LEVEL] > level - VOICE_RANGE_DB)
    return int(is_speech.sum()) / (2 * HOLD_FRAMES)


def _unprompted(own: features.Features, adjoining_speech: float) -> features.Features:
    """Nobody was asked to say a wake word, so it must be nearly as clear as a word amid talk.

    Most chance matches are parts of sentences, so one with a pause beside it is doubted less.
    """
    talk, length = MIN_TALK + (1 - MIN_TALK) * adjoining_speech, min(own.length, MAX_LENGTH)
    return own._replace(talk=talk, typed_talk=TYPED_TALK * talk * own.typed, length=length)
