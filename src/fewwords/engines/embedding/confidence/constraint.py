"""Signs that a grammar or word count has forced the speech into a sentence that was not said.

They show where the path parts from a *free* path: the best one with no constraint.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic import voice
from fewwords.engines.embedding.acoustic.models import FILLER, FIRST_WORD_UNIT, PAUSE, WordModels
from fewwords.engines.embedding.confidence.fit import measure, ramp
from fewwords.engines.embedding.search.graph import PathSegment, unmatched_words, words_of
from fewwords.engines.embedding.search.hypothesis import Hypothesis

LOUD_FROM_DB, LOUD_TO_DB = 8, 14
"""Between these depths below the main voice, speech that is left out ceases to matter."""
SHORT_WORD_FRAMES = 12
MAX_EXTRA_FRAMES = 25
SLIGHT_COST = 0.05
"""Paths that differ by less have only moved the border between two states."""
POOR_LEAD, FAIR_LEAD, CLEAR_LEAD = -0.1, 0.2, 0.35


class Forcing(NamedTuple):
    """`Features` explains these."""

    constraint_cost: float
    miscount: float
    extra_speech: float


class _Disagreement(NamedTuple):
    cost: float
    """In score, for each frame that the free path spends in words."""
    forced: list[PathSegment]
    free: list[PathSegment]
    """The words there that only the one path has, and that only the other has."""


def forcing(hypothesis: Hypothesis, free: Sequence[PathSegment], models: WordModels) -> Forcing:
    depths = voice.word_depths(hypothesis.observed)
    loudness = ((LOUD_TO_DB - depths) / (LOUD_TO_DB - LOUD_FROM_DB)).clip(0, 1)
    loudness *= hypothesis.is_sure_speech
    can_miscount = len(hypothesis.words) > 1 and len(hypothesis.words) != len(words_of(free))
    left_out = hypothesis.is_sure_speech * (1 - hypothesis.faintness)
    for word in hypothesis.words:
        left_out[word.start : word.end] = 0
    cost = miscount = 0.0
    for place in _disagreements(hypothesis, free, loudness):
        is_miscount = can_miscount and len(place.forced) != len(place.free)
        if place.cost <= cost and not is_miscount:
            continue
        # In noise a free search makes many slips, but the words of those fit badly.
        lead = min((measure(hypothesis, w, models).lead for w in place.free), default=FAIR_LEAD)
        cost = max(cost, place.cost * ramp(lead, POOR_LEAD, CLEAR_LEAD))
        if is_miscount and place.forced:
            miscount = 1
        elif is_miscount:
            # A word that was left out whole may be from talk in the background, unless it is loud,
            # or clear, or all that was left out.
            spans = [slice(word.start, word.end) for word in place.free]
            loudest = max(float(loudness[span].max()) for span in spans)
            share = max(float(left_out[span].sum()) for span in spans) / max(
                float(left_out.sum()), 1
            )
            miscount = max(miscount, loudest, ramp(lead, FAIR_LEAD, CLEAR_LEAD), share)
    fillers = (each for each in hypothesis.segments if each.units[0] == FILLER)
    extra = max((float(loudness[each.start : each.end].sum()) for each in fillers), default=0)
    return Forcing(math.sqrt(cost), miscount, min(extra / MAX_EXTRA_FRAMES, 1))


def _disagreements(
    hypothesis: Hypothesis, free: Sequence[PathSegment], loudness: Floats
) -> Iterator[_Disagreement]:
    paths = hypothesis.segments, free
    forced, chosen = (np.concatenate([segment.units for segment in path]) for path in paths)
    frames = np.arange(len(forced))
    costs = hypothesis.scores[frames, chosen] - hypothesis.scores[frames, forced]
    costs *= np.where(forced >= PAUSE, 1 - hypothesis.faintness, loudness)
    only_forced, only_free = unmatched_words(*paths), unmatched_words(*paths[::-1])
    edges = np.flatnonzero(np.diff(forced != chosen, prepend=False, append=False))
    for start, end in edges.reshape(-1, 2).tolist():
        words = [
            [word for word in own if word.start < end and word.end > start]
            for own in (only_forced, only_free)
        ]
        if (cost := float(costs[start:end].sum())) > SLIGHT_COST or any(words):
            speech = int(np.count_nonzero(chosen[start:end] >= FIRST_WORD_UNIT))
            yield _Disagreement(cost / max(speech, SHORT_WORD_FRAMES), *words)
