"""Decodes an uploaded take, checks it for faults, and summarises its waveform."""

from functools import cache
from typing import Any

import numpy as np

from fewwords.audio import Audio
from fewwords.audio.sources import Source
from fewwords.corpus.takes import Segment, Take
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.acoustic.observations import MIN_SPEECH_FRAMES, is_speech
from fewwords.errors import AudioError
from fewwords.evaluation.suspects import find_suspects

MAX_SECONDS = 60
WAVEFORM_BARS = 32
MARGIN_SECONDS = 0.3
"""Kept on each side of speech, as in a recorded take."""

_encoder = cache(bundle.encoder)


def decode(data: bytes, name: str, channel: int | None = None) -> Audio:
    """An upload, in any format. Decoding stops as soon as it proves too long."""
    return Source(data, None, channel, name, MAX_SECONDS).read()


def require_speech(clip: Audio, name: str) -> None:
    """Refuse a clip with too little speech to train on."""
    if is_speech(_encoder().encode(clip)).sum() < MIN_SPEECH_FRAMES:
        fault = "has no speech" if np.ptp(clip.samples) else "is silent"
        raise AudioError(f"{name} {fault}, so it was not saved.")


def trimmed(clip: Audio) -> Audio:
    """`clip` without the wait before and after its speech."""
    has_speech = is_speech(_encoder().encode(clip))
    if not has_speech.any():
        return clip
    times = np.flatnonzero(has_speech) * clip.seconds / len(has_speech)
    return clip.cut(times[0] - MARGIN_SECONDS, times[-1] + MARGIN_SECONDS)


def thumbnail(clip: Audio) -> dict[str, Any]:
    """The waveform's bar heights, from 0 to 1, and a fault: "silent", "clipped" or None."""
    parts = np.array_split(np.abs(clip.samples - clip.samples.mean()), WAVEFORM_BARS)
    peaks = np.array([part.max(initial=0) for part in parts], float)
    waveform = (peaks / (peaks.max() or 1)).round(2).tolist()
    suspects = find_suspects([Take(("",), Segment(clip))], [])
    return {"waveform": waveform, "fault": suspects[0].fault if suspects else None}
