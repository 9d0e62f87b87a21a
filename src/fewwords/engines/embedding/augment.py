"""Copies of a take as other voices, rooms and lines might deliver it."""

from __future__ import annotations

import numpy as np

from fewwords.audio import Audio, Floats

TELEPHONE_RATE = 8_000
SPEEDS = (0.9, 1.1, 1.0, 1.0)
SNR_DB = (8, 20)


def vary(audio: Audio, copy: int, rng: np.random.Generator) -> tuple[Audio, float]:
    """Copy number `copy` of `audio`, and how much faster it plays."""
    speed = SPEEDS[copy % len(SPEEDS)]
    if speed != 1:  # tempo, pitch and formants move together, as between large and small voices
        return Audio(audio.samples, round(audio.rate * speed)), speed
    samples = audio.at_rate(TELEPHONE_RATE).samples
    level = _loudest_level(samples) * 10 ** (-rng.uniform(*SNR_DB) / 20)
    return Audio(samples + np.float32(level) * _noise(len(samples), rng), TELEPHONE_RATE), speed


def _loudest_level(samples: Floats) -> float:
    """The root mean square of the loudest 200 ms."""
    window = min(len(samples), TELEPHONE_RATE // 5)
    energy = np.cumsum(np.square(np.append(0, samples - samples.mean()), dtype=np.float64))
    return float(np.sqrt((energy[window:] - energy[:-window]).max() / window))


def _noise(length: int, rng: np.random.Generator) -> Floats:
    """Unit-power noise, between white and a rumble."""
    smoothing = rng.uniform(0, 0.95) ** np.arange(32)
    noise = np.convolve(rng.standard_normal(length + 31), smoothing, "valid")
    return (noise / np.linalg.norm(smoothing)).astype(np.float32)
