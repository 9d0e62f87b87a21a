"""The measures from which confidence is computed."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustic.models import WordModels
from fewwords.engines.embedding.confidence import constraint, context
from fewwords.engines.embedding.confidence.fit import dip, measure, ramp
from fewwords.engines.embedding.search.graph import PathSegment
from fewwords.engines.embedding.search.hypothesis import Hypothesis

CLEAN_CLARITY = 0.82
"""The usual length of the vectors of clean speech."""
PAUSE_FRAMES = 8
WORD_STATES = 16
MANY_ENTRIES = 64
"""The weights were fitted on no larger vocabulary."""


class Features(NamedTuple):
    """Of one word, or of a whole utterance under a grammar or word count."""

    fit: float
    """The mean over states. Each counts by the root of its duration, so that a long vowel cannot
    hide a wrong consonant. The ends count less, because they blur into other sound."""
    dip: float
    """How far the worst syllable falls below the rest, as where a phrase has a wrong word."""
    reference_fit: float
    """How well the filler's codebook and the other entries fit the same frames. A common sound or
    a familiar voice fits everything well."""
    noisiness: float
    """How much noise has shortened the frames' vectors. Less is expected in noise."""
    halting: float
    """From 0 to 1: whether the speaker paused inside the entry, which distorts its sounds."""
    faintness: float
    margin: float
    """The lead in score over the best rival that would change the result."""

    length: float
    """The logarithm of how much longer than a word the entry is. A phrase seldom fits by chance."""
    commonness: float
    """How near the entry's states are to the codebook. Common sounds turn up in any talk."""
    typed: float
    """1 for a word model from text alone. It fits a true word less closely than takes do."""
    scarcity: float
    """One over the number of takes in the word model. The fewer, the less closely it can fit."""

    support: float
    """How many other words of its run fit well. A digit among digits is likely to be one."""
    neighbours_lead: float
    """The mean lead of the speech around it. Entries can tile other talk, but they lead little."""
    talk: float
    """From 0 to 1: how much of the speech around it no entry explains."""
    typed_talk: float
    """The root of `talk`, for a typed word model. That fits running talk better than takes do."""

    constraint_cost: float = 0
    """The root of what a constraint cost a frame against a free search, where it cost most."""
    miscount: float = 0
    """From 0 to 1: whether the constraint split, merged or dropped a word, times its density."""
    extra_speech: float = 0
    """From 0 to 1: the longest stretch of the main voice that a constraint leaves unexplained."""
    vocabulary: float = 0
    """The logarithm of the number of entries. With more, a free search oftener wins by luck."""


class MeasuredWord(NamedTuple):
    features: Features
    state_leads: Floats


def of_words(hypothesis: Hypothesis, models: WordModels) -> list[MeasuredWord]:
    fits = [measure(hypothesis, word, models) for word in hypothesis.words]
    contexts, measured = context.of_words(hypothesis, fits), []
    for word, margin, own, around in zip(
        hypothesis.words, hypothesis.margins, fits, contexts, strict=True
    ):
        takes = int(models.takes[word.model])
        features = Features(
            fit=own.fit,
            dip=dip(own.state_leads),
            reference_fit=own.reference_fit,
            noisiness=max(0, CLEAN_CLARITY - own.clarity),
            halting=ramp(own.pause_frames, 0, PAUSE_FRAMES),
            faintness=float(hypothesis.faintness[word.start : word.end].min()),
            margin=margin,
            length=max(0, math.log(len(own.state_leads) / WORD_STATES)),
            commonness=own.commonness,
            typed=not takes,
            scarcity=1 / takes if takes else 0,
            support=around.support,
            neighbours_lead=around.neighbours_lead,
            talk=around.talk,
            typed_talk=0 if takes else math.sqrt(around.talk),
            vocabulary=math.log(min(len(models.variants), MANY_ENTRIES)),
        )
        measured.append(MeasuredWord(features, own.state_leads))
    return measured


def of_utterance(
    hypothesis: Hypothesis,
    words: Sequence[MeasuredWord],
    free: Sequence[PathSegment],
    models: WordModels,
    density: float,
) -> Features:
    """The words count by their length, as if they were one phrase, so a weak "an" counts little.

    Args:
        density: The network's. Where any words may follow each other, their fit cannot vouch for
            their number, as it does for a listed sentence.
    """
    state_leads = np.concatenate([word.state_leads for word in words])
    shares = np.array([len(word.state_leads) for word in words]) / len(state_leads)
    mean = Features(*(shares @ np.array([word.features for word in words])))
    forcing = constraint.forcing(hypothesis, free, models)
    return mean._replace(
        dip=dip(state_leads),
        margin=min(hypothesis.margins),
        constraint_cost=forcing.constraint_cost,
        miscount=forcing.miscount * density,
        extra_speech=forcing.extra_speech,
    )
