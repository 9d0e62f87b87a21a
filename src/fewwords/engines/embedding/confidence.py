"""How likely it is that a stretch of frames really is the entry that the decoder chose.

The decoder only ranks entries, and something always comes first. So a word is compared with the
*general units*, which can follow any speech: its *lead* is how much better it fits than they do.
Leads and a few other measures go through a logistic function, fitted by `benchmarks.calibrate`.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.embedding.acoustics import Heard, WordModels, is_speech
from fewwords.engines.embedding.examples import Example
from fewwords.engines.embedding.fitting import directions
from fewwords.engines.embedding.graph import NO_ENTRY, Stretch

CONTEXT_FRAMES = 20
MISFIT_LEAD = -0.1
OWN_LEAD_RANGE = (-0.25, 0.05)
"""Bounded, so that mislabelled takes cannot make an entry accept anything, nor copies nothing."""
USUAL_OWN_LEAD = -0.1


class Evidence(NamedTuple):
    frame_lead: float
    state_lead: float
    """The mean over states, so that a long vowel cannot hide a missing consonant."""
    general_fit: float
    clarity: float
    """How sure the encoder was of the frames."""
    own_lead: float
    """The lead of the entry's own takes. Less is expected of speech that varies or is unusual."""
    company: float
    """How much speech is close by."""
    strangers: float
    """How badly the vocabulary fits that speech. A fragment of a longer word has a lot."""


@dataclass(frozen=True, eq=False)
class Judge:
    weights: Evidence
    bias: float
    own_leads: Floats
    """(entries,)"""

    def confidences(self, stretches: Sequence[Stretch], heard: Heard) -> list[float]:
        """One for each stretch that is an entry. `stretches` are a path, from the first frame."""
        log_odds = np.dot(self.evidence(stretches, heard), self.weights) + self.bias
        return list((0.5 + 0.5 * np.tanh(0.5 * log_odds)).tolist())

    def evidence(self, stretches: Sequence[Stretch], heard: Heard) -> Floats:
        """Shape (entries in the path, fields of `Evidence`)."""
        units = np.concatenate([stretch.units for stretch in stretches])
        fit, speech = heard.general_fit[: len(units)], is_speech(heard.frames[: len(units)])
        leads = heard.scores[np.arange(len(units)), units] - fit
        misfits = (MISFIT_LEAD - leads).clip(0) * speech
        rows = []
        for stretch in stretches:
            if stretch.entry == NO_ENTRY:
                continue
            start, end, count = stretch.start, stretch.end, len(stretch.units)
            around = slice(max(0, start - CONTEXT_FRAMES), end + CONTEXT_FRAMES)
            states = stretch.units - stretch.units[0]
            durations, vectors = np.bincount(states), heard.vectors[start:end]
            evidence = Evidence(
                frame_lead=leads[start:end].sum() / count,
                state_lead=leads[start:end] @ (1 / durations[states]) / np.count_nonzero(durations),
                general_fit=fit[start:end].sum() / count,
                clarity=np.sqrt(np.vecdot(vectors, vectors)).sum() / count,
                own_lead=self.own_leads[stretch.entry],
                company=(speech[around].sum() - speech[start:end].sum()) / CONTEXT_FRAMES,
                strangers=misfits[around].sum() - misfits[start:end].sum(),
            )
            rows.append(evidence)
        return np.array(rows, np.float32).reshape(-1, len(Evidence._fields))


def own_leads(examples: Sequence[Example], models: WordModels, sums: Sequence[Floats]) -> Floats:
    """For each entry, the median lead of a take under the model of its other takes."""
    leads: list[list[float]] = [[] for _ in sums]
    for example in examples:
        general_fit = models.general_fit(example.vectors)
        for occurrence in example.occurrences:
            length, frames = models.lengths[occurrence.entry], occurrence.frames
            others = directions(sums[occurrence.entry] - example.state_sums(occurrence, length))
            fit = np.vecdot(example.vectors[frames], others[occurrence.states(length)])
            leads[occurrence.entry].append((fit - general_fit[frames]).mean())
    medians = [np.median(each) if len(each) > 1 else USUAL_OWN_LEAD for each in leads]
    return np.asarray(np.clip(medians, *OWN_LEAD_RANGE), np.float32)
