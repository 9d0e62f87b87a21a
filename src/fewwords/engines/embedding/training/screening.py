"""Leaves out takes with no speech, and refuses an entry that is not spoken."""

import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fewwords.audio import Floats
from fewwords.corpus.takes import Take
from fewwords.engines.embedding.acoustic.observations import MIN_SPEECH_FRAMES
from fewwords.engines.embedding.encoder.network import SPEECH
from fewwords.errors import CorpusError, FewwordsWarning
from fewwords.progress import Progress, track

CLEAR_SPEECH = 1.1
"""In log-odds. Clean words reach 4 to 9. A whistle or a clap may just pass for speech in one take,
and is then not heard at all in the next."""


def with_speech(
    takes: Sequence[Take], encoded: Iterable[Floats], progress: Progress
) -> Iterator[tuple[Take, Floats]]:
    """Each take that has speech, with its frames. At the end, warnings name the others."""
    odds = {}
    for take, frames in zip(track(takes, "Encoding", progress), encoded, strict=True):
        # A labelled segment may be a pause or a stop consonant, with no speech in it.
        odds[take] = _speech_odds(frames) if take.segment.span is None else np.inf
        if odds[take] > 0:
            yield take, frames
    _refuse_unspoken_entries(odds)
    for take in (each for each in odds if odds[each] <= 0):
        message = f"{take.name} has no speech. Record it again or remove it. It is left out."
        warnings.warn(message, FewwordsWarning, stacklevel=5)


def _speech_odds(frames: Floats) -> float:
    """The log-odds of speech that `MIN_SPEECH_FRAMES` frames reach."""
    is_long_enough = len(frames) >= MIN_SPEECH_FRAMES
    return float(np.sort(frames[:, SPEECH])[-MIN_SPEECH_FRAMES]) if is_long_enough else -np.inf


def _refuse_unspoken_entries(odds: dict[Take, float]) -> None:
    takes_of = defaultdict(list)
    for take in odds:
        for entry in take.entries:
            takes_of[entry].append(take)
    for entry, takes in takes_of.items():
        best = max(takes, key=odds.__getitem__)
        if odds[best] < CLEAR_SPEECH:
            raise CorpusError(
                f"{best.name} has no {'clear ' if odds[best] > 0 else ''}speech. Record it again "
                f'or remove it. That leaves "{entry}" with no usable take. An entry must be '
                "spoken, not whistled or clapped."
            )
