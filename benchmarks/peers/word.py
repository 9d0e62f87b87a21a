"""What the peers that match whole words are given: the word alone, at 16 kHz and full scale."""

import numpy as np
import soxr

from fewwords.audio import Audio, Floats

RATE = 16_000
HOP = RATE // 100
MARGIN_HOPS = 10


def isolate(clip: Audio) -> Floats:
    """The cut is generous: tighter ones raised local-wake's errors by up to half."""
    samples = clip.samples
    if clip.rate != RATE:  # as librosa.load does for local-wake
        samples = soxr.resample(samples, clip.rate, RATE)
    hops = np.pad(samples, (0, -len(samples) % HOP)).reshape(-1, HOP)
    decibels = 10 * np.log10(np.convolve(hops.var(axis=1), np.ones(3), "same") + 1e-12)
    peak, floor = decibels.max(), np.sort(decibels)[len(decibels) // 10]
    loud = np.flatnonzero(decibels >= np.clip(floor + 3, peak - 38, peak - 6))
    runs = np.split(loud, np.flatnonzero(np.diff(loud) > 25) + 1)
    run = max(runs, key=lambda run: np.sum(10 ** (decibels[run] / 20)))
    word = samples[max(0, run[0] - MARGIN_HOPS) * HOP : (run[-1] + 1 + MARGIN_HOPS) * HOP]
    return np.asarray(word / max(np.abs(word).max(), 1e-9))
