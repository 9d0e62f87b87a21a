"""Copies of a take as other voices and a noisy telephone line might deliver it."""

import numpy as np

from fewwords.audio import Audio, Floats

SPEEDS = (0.9, 1.1)
TELEPHONE_RATE = 8_000
SNR_DB = (8, 20)
NOISY_WEIGHT = 0.5
"""Noise blurs a word, so at full weight the noisy copy costs accuracy on clean speech."""


def copies(audio: Audio, rng: np.random.Generator) -> list[tuple[Audio, float]]:
    """Each copy, with its weight beside the take's own weight of 1."""
    # Played at another rate, tempo, pitch and formants move together, as between voices.
    voices = [(Audio(audio.samples, round(audio.rate * speed)), 1.0) for speed in SPEEDS]
    samples = (
        Audio(audio.samples - audio.samples.mean(), audio.rate).at_rate(TELEPHONE_RATE).samples
    )
    level = loudest_level(samples, TELEPHONE_RATE) * 10 ** (-rng.uniform(*SNR_DB) / 20)
    call = Audio(samples + np.float32(level) * _noise(len(samples), rng), TELEPHONE_RATE)
    return [*voices, (call, NOISY_WEIGHT)]


def loudest_level(samples: Floats, rate: int) -> float:
    """The root mean square of the loudest 200 ms."""
    window = min(len(samples), rate // 5)
    energy = np.cumsum(np.square(np.concatenate([[0], samples]), dtype=np.float64))
    return float(np.sqrt((energy[window:] - energy[:-window]).max() / window))


def _noise(length: int, rng: np.random.Generator) -> Floats:
    """Unit-power noise, between white and a rumble."""
    smoothing = rng.uniform(0, 0.95) ** np.arange(32)
    noise = np.convolve(rng.standard_normal(length + 31), smoothing, "valid")
    return np.asarray(noise / np.linalg.norm(smoothing), np.float32)
