"""Finds the entries in a take: first by level, and then by what the takes of an entry share."""

from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import NDArray

from fewwords.engines.embedding.acoustic import voice
from fewwords.engines.embedding.acoustic.observations import Observations, unit_length
from fewwords.engines.embedding.search.states import Indices
from fewwords.engines.embedding.training.examples import Example, Occurrence

MIN_FRAMES_PER_ENTRY = 2
CORE_DB = 10
"""Frames this near the level of the main voice are surely part of it."""
SOFT_DB = 20
"""So are frames this near, if they stand out from the room."""
EDGE_FRAMES = 12
"""How far a weak consonant may lie from a louder sound."""
CLOSURE_FRAMES = 3
"""Gaps up to twice this long are the closures of stop consonants."""
ROOM_PERCENTILE = 80
STRAY_GAP_FRAMES = 12
STRAY_SHARE = 0.3
MAX_LENGTH_RATIO = 1.4
"""A take this much longer than the entry's short ones may hold other speech too."""
MIN_AGREEMENT = 0.6
"""Relative to that of the entry's typical state."""


def flat_start(example: Example) -> Iterator[Occurrence]:
    """Divide the main voice's frames equally among the entries, and then among their states."""
    count, total = len(example.entries), len(example.faintness)
    if example.is_cut and count == 1:
        frames = np.flatnonzero(example.observed.speech > 0)
    else:
        frames = _main_voice(example.observed)
    if len(frames) < MIN_FRAMES_PER_ENTRY * count:
        frames = np.arange(max(total, count)) % total
    elif count == 1:
        frames = _without_strays(frames)
    for entry, part in zip(example.entries, np.array_split(frames, count), strict=True):
        yield Occurrence(entry, part, (np.arange(len(part)) + 0.5) / len(part))


def set_aside_long_takes(takes: Sequence[Example]) -> None:
    """Leave the first model of an entry to its shorter takes. It then finds itself in the rest."""
    durations = [len(take.occurrences[0].frames) for take in takes]
    limit = MAX_LENGTH_RATIO * sorted(durations)[len(durations) // 3]
    for take, duration in zip(takes, durations, strict=True):
        if duration > limit:
            take.occurrences = []


def trim_unshared_ends(takes: Sequence[Example], length: int) -> None:
    """Drop the first and last of an entry's `length` states where its takes disagree.

    Those states hold a breath, a room or someone else's talk, which differs from take to take.
    """
    takes = [take for take in takes if take.occurrences]
    if len(takes) < 2:
        return
    sounds = unit_length(np.stack([take.state_sums(take.occurrences[0], length) for take in takes]))
    total, visits = sounds.sum(axis=0), np.count_nonzero(sounds.any(axis=2), axis=0)
    # The mean cosine between two takes' sounds in each state.
    agreement = (np.vecdot(total, total) - visits) / (visits * (visits - 1)).clip(1)
    shared = np.flatnonzero(agreement >= MIN_AGREEMENT * max(0, np.median(agreement)))
    start, end = (shared[0] / length, (shared[-1] + 1) / length) if len(shared) else (0, 1)
    for take in takes:
        (whole,) = take.occurrences
        if (kept := (whole.position > start) & (whole.position < end)).any():
            position = (whole.position[kept] - start) / (end - start)
            take.occurrences = [Occurrence(whole.entry, whole.frames[kept], position)]


def _main_voice(observed: Observations) -> Indices:
    """Speech that is loud, or that adjoins loud speech and stands out from the room's sound.

    These are the two thresholds of Rabiner and Sambur's endpoint detector.
    """
    depth, is_speech = voice.depths(observed), observed.speech > 0
    is_near = _spread(is_speech & (depth < CORE_DB), EDGE_FRAMES)
    room = depth[~is_near]
    room_depth = np.percentile(room, 100 - ROOM_PERCENTILE) if len(room) > EDGE_FRAMES else np.inf
    is_audible = is_speech & (depth < max(room_depth, CORE_DB))
    if room_depth > SOFT_DB + CORE_DB:
        is_near |= _spread(is_speech & (depth < SOFT_DB), EDGE_FRAMES)
    is_joined = ~_spread(~_spread(is_audible, CLOSURE_FRAMES), CLOSURE_FRAMES)
    return np.flatnonzero(is_near & is_speech & is_joined)


def _spread(marks: NDArray[np.bool_], reach: int) -> NDArray[np.bool_]:
    """`marks`, extended by `reach` frames on each side."""
    return np.convolve(marks, np.ones(2 * reach + 1))[reach:-reach] > 0


def _without_strays(frames: Indices) -> Indices:
    """A cough or a click, well apart from the word, must not become part of it."""
    runs = np.split(frames, 1 + np.flatnonzero(np.diff(frames) > STRAY_GAP_FRAMES))
    shortest = STRAY_SHARE * max(map(len, runs))
    kept = [run for run in runs if len(run) >= shortest]
    return np.asarray(frames[(frames >= kept[0][0]) & (frames <= kept[-1][-1])])
