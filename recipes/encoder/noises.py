"""The noise that is added to speech."""

from __future__ import annotations

from collections import defaultdict

import numpy as np
import scipy.fft

from fewwords.audio import Floats
from recipes.encoder.clips import FRAME, RATE, ClipStore
from recipes.encoder.degrade import change_speed

BANK_SIZE, BANK_SAMPLES = 1_500, 6 * RATE
BABBLE_VOICES = (4, 9)
RUMBLE_HERTZ = 200


class Noises:
    """Recorded ambience and music, babble, and synthetic hiss, hum and clatter.

    They are made beforehand, because making each as it is needed would slow training.
    """

    def __init__(self, recorded: ClipStore, speech: ClipStore, seed: int) -> None:
        self._speech = speech
        parts = defaultdict(list)
        for clip in recorded.clips:
            samples = recorded.samples(clip.span)
            parts[clip.source].append(samples / samples.std())
        self._recorded = [np.concatenate(each) for each in parts.values()]
        weights = np.sqrt([len(each) for each in self._recorded])
        self._shares = weights / weights.sum()
        rng = np.random.default_rng(seed)
        kinds = (self._ambience, self._babble, _hiss, _clatter)
        chosen = rng.choice(len(kinds), BANK_SIZE, p=(0.5, 0.08, 0.26, 0.16))
        self._bank = [_filtered(kinds[kind](rng), rng) for kind in chosen]

    def draw(self, length: int, rng: np.random.Generator) -> Floats:
        """One noise or a mix of two, with a power near 1."""
        gains = 10 ** rng.uniform(-0.5, 0, rng.integers(1, 3))
        mixed = np.zeros(length, np.float32)
        for gain in gains / np.linalg.norm(gains):
            noise = self._bank[rng.integers(BANK_SIZE)]
            mixed += np.roll(noise, rng.integers(BANK_SAMPLES))[:length] * np.float32(gain)
        return mixed

    def talk(self, length: int, rng: np.random.Generator) -> Floats:
        """Other people's speech, one voice at a time."""
        frames = length // FRAME + 1
        start = int(rng.integers(len(self._speech.is_speech) - frames))
        return self._speech.samples(slice(start, start + frames))[:length]

    def _ambience(self, rng: np.random.Generator) -> Floats:
        recorded = self._recorded[rng.choice(len(self._recorded), p=self._shares)]
        length = int(BANK_SAMPLES * 2 ** rng.uniform(-0.7, 0.7))
        start = rng.integers(len(recorded) - length)
        return change_speed(recorded[start : start + length], BANK_SAMPLES)

    def _babble(self, rng: np.random.Generator) -> Floats:
        voices = [self.talk(BANK_SAMPLES, rng) for _ in range(rng.integers(*BABBLE_VOICES))]
        return np.asarray(np.sum(voices, axis=0))


def _filtered(noise: Floats, rng: np.random.Generator) -> Floats:
    """Through a random smooth filter, with a power of 1 above the rumble, which masks no speech."""
    hertz = np.fft.rfftfreq(len(noise), 1 / RATE)
    knots = np.geomspace(30, 8_000, 12)
    gains = np.interp(hertz, knots, 10 ** (np.cumsum(rng.normal(0, 3, len(knots))) / 20))
    spectrum = scipy.fft.rfft(noise) * gains.astype(np.float32)
    norm = np.linalg.norm(spectrum[hertz > RUMBLE_HERTZ]) + 0.1 * np.linalg.norm(spectrum)
    return np.asarray(scipy.fft.irfft(spectrum) * np.float32(len(noise) / (2**0.5 * norm + 1e-9)))


def _hiss(rng: np.random.Generator) -> Floats:
    """Noise with a random slope. It often has a motor's hum, and often swells and fades."""
    hertz = np.fft.rfftfreq(BANK_SAMPLES, 1 / RATE).astype(np.float32)
    spectrum = scipy.fft.rfft(rng.standard_normal(BANK_SAMPLES, np.float32))
    spectrum *= hertz.clip(30) ** np.float32(rng.uniform(-1, 0.2))
    if rng.random() < 0.5:
        harmonics = spectrum[:: rng.integers(6 * 45, 6 * 400)][1 : rng.integers(2, 20)]
        harmonics *= 10 ** rng.uniform(0.5, 2.2, len(harmonics))
    swell = 10 ** rng.normal(0, rng.choice((0, 0.1, 0.25)), rng.integers(6, 120))
    return np.asarray(
        scipy.fft.irfft(spectrum) * change_speed(swell.astype(np.float32), BANK_SAMPLES)
    )


def _clatter(rng: np.random.Generator) -> Floats:
    bursts = (
        10 ** rng.uniform(-1, 0) * burst(BANK_SAMPLES, rng) for _ in range(rng.integers(2, 30))
    )
    return np.asarray(sum(bursts))


def burst(length: int, rng: np.random.Generator) -> Floats:
    """Silence but for one knock, clink or beep: a burst of noise and ringing tones."""
    start, decay_seconds = int(rng.integers(length)), 10 ** rng.uniform(-2.5, -1)
    time = np.arange(min(int(4 * decay_seconds * RATE), length - start), dtype=np.float32) / RATE
    hertz = (10 ** rng.uniform(2, 3.85, (rng.integers(1, 5), 1))).astype(np.float32)
    sound = np.sin(2 * np.pi * hertz * time).sum(0)
    sound += rng.random() ** 2 * 2 * rng.standard_normal(len(time), np.float32)
    samples = np.zeros(length, np.float32)
    envelope = np.exp(-time / decay_seconds) if rng.random() < 0.9 else 0.3
    samples[start : start + len(time)] = sound * envelope
    return samples
