"""Accepts or rejects what the search found."""

from collections.abc import Sequence
from dataclasses import dataclass

from fewwords.engines.embedding.acoustic.models import WordModels
from fewwords.engines.embedding.acoustic.voice import depths, main_level
from fewwords.engines.embedding.confidence import features
from fewwords.engines.embedding.confidence.model import ConfidenceModel
from fewwords.engines.embedding.search.graph import PathSegment, SearchGraph, words_of
from fewwords.engines.embedding.search.hypothesis import Hypothesis
from fewwords.results import UNKNOWN, Reason, Result, Word, joint_confidence

MIN_UNKNOWN_FRAMES = 6
"""Less speech than this beside a word is a breath or a part of that word."""
MAX_UNKNOWN_FAINTNESS = 0.75
"""One digit of a string can be 20 dB below another, and must not be dropped in silence."""
MIN_EXTRA_SPEECH = 0.2
"""This much unexplained speech makes the reason for a rejection "extra-speech"."""


@dataclass(frozen=True, eq=False)
class DecisionRule:
    entries: tuple[str, ...]
    models: WordModels
    confidence: ConfidenceModel
    free_graph: SearchGraph
    """Any sequence of entries and other speech."""
    nearest_graph: SearchGraph
    """One entry and no filler, to name the nearest entry when the filler took everything."""
    density: float
    """That of the constraint's network."""
    threshold: float
    alternatives: int
    """How many each result should have."""
    frame_seconds: float

    def word_by_word(self, hypothesis: Hypothesis) -> Result:
        """Keep the words that pass the threshold, and mark other speech among them as unknown."""
        words = self._words(hypothesis, features.of_words(hypothesis, self.models))
        shown = tuple(self._with_unknowns(hypothesis, words))
        level = main_level(hypothesis.observed)
        if any(word.confidence >= self.threshold for word in words):
            return Result(shown, confidence=joint_confidence(shown), level=level)
        best = max(words, key=lambda word: word.confidence, default=None)
        return Result(
            reason=Reason.NO_MATCH,
            nearest=best.word if best else self._nearest(hypothesis),
            confidence=best.confidence if best else 0.0,
            refused=shown,
            level=level,
        )

    def as_a_whole(self, hypothesis: Hypothesis, free: Sequence[PathSegment] = ()) -> Result:
        """Accept all the words or none.

        A constraint can split, merge, replace or drop words. A `free` path shows where it has.
        """
        if not hypothesis.words:
            return Result(reason=Reason.NO_MATCH, nearest=self._nearest(hypothesis))
        measured = features.of_words(hypothesis, self.models)
        free = free or self.free_graph.search(hypothesis.scores)
        whole = features.of_utterance(hypothesis, measured, free, self.models, self.density)
        confidence = round(self.confidence.probabilities([whole])[0], 3)
        result = Result(tuple(self._words(hypothesis, measured)), confidence=confidence)
        if confidence >= self.threshold:
            return result
        has_more_words = len(words_of(free)) > len(result.words)
        is_extra = has_more_words or whole.extra_speech >= MIN_EXTRA_SPEECH
        is_match = min(word.confidence for word in result.words) >= self.threshold / 2
        reason = Reason.EXTRA_SPEECH if is_extra and is_match else Reason.NO_MATCH
        return Result(reason=reason, nearest=result.text, confidence=confidence)

    def _words(
        self, hypothesis: Hypothesis, measured: Sequence[features.MeasuredWord]
    ) -> list[Word]:
        confidences = self.confidence.probabilities([word.features for word in measured])
        return [
            self._timed(self.entries[word.entry], hypothesis, word.start, word.end, confidence)
            for word, confidence in zip(hypothesis.words, confidences, strict=True)
        ]

    def _with_unknowns(self, hypothesis: Hypothesis, words: Sequence[Word]) -> list[Word]:
        """The accepted words, with one unknown word for each stretch of refused speech."""
        # Outside words, frames must be audible one by one, or a smack of the lips would be speech.
        is_held = depths(hypothesis.observed) < self.models.tuning.faint_to_db
        for segment in hypothesis.words:
            is_held[segment.start : segment.end] = True
        is_audible = is_held & (hypothesis.faintness < MAX_UNKNOWN_FAINTNESS)
        speech = is_audible & hypothesis.is_sure_speech
        shown: list[Word] = []
        start, none_is_right = 0, 1.0

        def close_gap(end: int) -> None:
            if self.threshold and speech[start:end].sum() >= MIN_UNKNOWN_FRAMES:
                first, last = start + speech[start:end].nonzero()[0][[0, -1]]
                shown.append(self._timed(UNKNOWN, hypothesis, first, last + 1, none_is_right))

        for segment, word in zip(hypothesis.words, words, strict=True):
            if word.confidence >= self.threshold:
                close_gap(segment.start)
                shown.append(word)
                start, none_is_right = segment.end, 1.0
            else:
                none_is_right *= 1 - word.confidence
        close_gap(hypothesis.segments[-1].end if hypothesis.segments else 0)
        return shown

    def _timed(
        self, text: str, hypothesis: Hypothesis, start: int, end: int, confidence: float
    ) -> Word:
        times = (int(hypothesis.start + frame) * self.frame_seconds for frame in (start, end))
        return Word(text, *(round(number, 3) for number in (*times, confidence)))

    def _nearest(self, hypothesis: Hypothesis) -> str:
        return self.entries[self.nearest_graph.final_scores(hypothesis.scores).argmax()]
