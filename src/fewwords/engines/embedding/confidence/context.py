"""What the speech around a word says about it: is it a string of entries, or other talk?"""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from fewwords.engines.embedding.acoustic.observations import MIN_SPEECH_FRAMES
from fewwords.engines.embedding.confidence.fit import WordFit, ramp
from fewwords.engines.embedding.search.hypothesis import Hypothesis

SUPPORT_FROM, SUPPORT_TO = 0.25, 0.5
"""A neighbour's support grows from none to full between these fits."""
MAX_SUPPORT = 4
NEAR_FRAMES = 75
TALK_FRAMES = 25
"""About a word. Once this much other speech is near, more of it changes little."""
PRIOR_FRAMES = 15
"""Added to the speech around a word, so that a little of it says little."""
TALK_FAINTNESS = 0.3
"""Speech this faint may be someone else's, so it does not count against a word."""


class Context(NamedTuple):
    """`Features` explains these."""

    support: float
    neighbours_lead: float
    talk: float


def of_words(hypothesis: Hypothesis, fits: Sequence[WordFit]) -> Iterator[Context]:
    nearness = np.maximum(1 - hypothesis.faintness / TALK_FAINTNESS, 0)
    speech = hypothesis.is_sure_speech * nearness
    # For each frame: whether anything is said, how far that is unexplained, and its word's lead.
    tracks = np.array([speech, speech, np.zeros_like(speech)])
    supports = [ramp(fit.fit, SUPPORT_FROM, SUPPORT_TO) for fit in fits]
    # The words of a *run* have no other speech between them.
    runs: list[int] = []
    run, previous_end, run_support = 0, 0, defaultdict[int, float](float)
    for word, fit, support in zip(hypothesis.words, fits, supports, strict=True):
        run += int(speech[previous_end : word.start].sum() >= MIN_SPEECH_FRAMES)
        runs.append(run)
        run_support[run] += support
        said, unexplained, leads = tracks[:, word.start : word.end]
        said[:], leads[:], previous_end = 1, fit.lead, word.end
        unexplained *= 1 - support
    for word, run, support in zip(hypothesis.words, runs, supports, strict=True):
        before = tracks[:, max(0, word.start - NEAR_FRAMES) : word.start].sum(axis=1)
        near = before + tracks[:, word.end : word.end + NEAR_FRAMES].sum(axis=1)
        said_frames, unexplained_frames, lead_sum = near.tolist()
        yield Context(
            support=min(run_support[run] - support, MAX_SUPPORT),
            neighbours_lead=lead_sum / (said_frames + PRIOR_FRAMES),
            talk=1 - math.exp(-unexplained_frames / TALK_FRAMES),
        )
