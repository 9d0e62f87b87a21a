"""The noise that is added to speech."""

from collections import defaultdict

import numpy as np
import scipy.fft
import torch

from fewwords.audio import Floats
from recipes.encoder.degrade import change_speed
from recipes.encoder.dice import Dice
from recipes.encoder.store import RATE, ClipStore

NOISE_SAMPLES = 6 * RATE
NOISES_PER_ROW, RENEWAL_STEPS = 8, 100
"""Making noises is slow, so a bank of so many for each row of a batch serves so many steps."""
SYNTHETIC_PER_ROW = 3
SHARES = {"recorded": 0.5, "babble": 0.08, "hiss": 0.26, "clatter": 0.16}
MAX_SPEED = 1.6
BABBLE_VOICES = (4, 8)
RUMBLE_HERTZ = 200
KNOTS = np.geomspace(30, 8_000, 12)


class Noises:
    """Recorded ambience and music, babble, and synthetic hiss, hum and clatter."""

    def __init__(self, recorded: ClipStore, speech: torch.Tensor, rows: int, seed: int) -> None:
        """`speech` is all the samples of speech, on the device that the noise is wanted on."""
        self._speech, self._size, self._seed = speech, NOISES_PER_ROW * rows, seed
        parts = defaultdict(list)
        for clip in recorded.clips:
            samples = recorded.samples(clip.span)
            parts[clip.labels.source].append(samples / samples.std())
        weights = np.sqrt([sum(map(len, each)) for each in parts.values()])
        self._shares = [*(SHARES["recorded"] * weights / weights.sum()), SHARES["hiss"]]
        self._shares.append(SHARES["clatter"])
        rng = np.random.default_rng(seed)
        synthetic = (
            [make(rng) for _ in range(SYNTHETIC_PER_ROW * rows)]
            for make in (_hiss, _clatter, _burst)
        )
        *self._sounds, self._bangs = (
            torch.from_numpy(np.concatenate(each)).to(speech.device)
            for each in (*parts.values(), *synthetic)
        )
        hertz = np.fft.rfftfreq(NOISE_SAMPLES, 1 / RATE)
        curves = np.array([np.interp(hertz, KNOTS, knot) for knot in np.eye(len(KNOTS))])
        self._curves = torch.from_numpy(curves).float().to(speech.device)
        self._banks: dict[int, torch.Tensor] = {}

    def draw(self, length: int, dice: Dice, step: int) -> torch.Tensor:
        """For each row, one noise or a mix of two, with a power near 1."""
        number = step // RENEWAL_STEPS
        if number not in self._banks:
            self._banks = {number: self._bank(number)}
        bank = self._banks[number]
        spare = NOISE_SAMPLES - length
        first, second = (
            bank.unfold(1, length, 1)[dice.indices(len(bank)), dice.indices(spare)] for _ in "12"
        )
        gain = dice.chance(0.5) * 10 ** dice.uniform(-0.5, 0)
        return first.addcmul_(second, gain).mul_((1 + gain.square()).rsqrt())

    def bangs(self, length: int, dice: Dice) -> torch.Tensor:
        """For each row, about one knock, clink or beep."""
        return dice.pieces(self._bangs, length)

    def _bank(self, number: int) -> torch.Tensor:
        def dice_for(share: float, kind: int) -> Dice:
            rows = max(1, round(share * self._size))
            return Dice(rows, self._speech.device, self._seed, number, kind + 1)

        dice = dice_for(SHARES["babble"], len(self._sounds))
        voices = (dice.pieces(self._speech, NOISE_SAMPLES) for _ in range(BABBLE_VOICES[1]))
        count = dice.uniform(BABBLE_VOICES[0] - 1, BABBLE_VOICES[1])
        babble = torch.stack([voice * (n < count) for n, voice in enumerate(voices)]).sum(0)
        noises = [self._filtered(babble, dice)]
        for kind, (sound, share) in enumerate(zip(self._sounds, self._shares, strict=True)):
            dice = dice_for(share, kind)
            pieces = dice.pieces(sound, round(MAX_SPEED * NOISE_SAMPLES) + 1)
            speeds = MAX_SPEED ** dice.uniform(-1, 1)
            noises.append(self._filtered(change_speed(pieces, speeds, NOISE_SAMPLES), dice))
        return torch.cat(noises)

    def _filtered(self, noises: torch.Tensor, dice: Dice) -> torch.Tensor:
        """Through random smooth filters. The power is 1 without rumble, which masks nothing."""
        gains = 10 ** (dice.normal(3, len(KNOTS)).cumsum(1) / 20)
        spectra = torch.fft.rfft(noises) * (gains @ self._curves)
        above = spectra[:, RUMBLE_HERTZ * NOISE_SAMPLES // RATE :]
        norms = above.norm(dim=1, keepdim=True) + 0.1 * spectra.norm(dim=1, keepdim=True)
        return torch.mul(torch.fft.irfft(spectra), NOISE_SAMPLES / (2**0.5 * norms + 1e-9))


def _hiss(rng: np.random.Generator) -> Floats:
    """Noise with a random slope. It often has a motor's hum, and often swells and fades."""
    hertz = np.fft.rfftfreq(NOISE_SAMPLES, 1 / RATE).astype(np.float32)
    spectrum = scipy.fft.rfft(rng.standard_normal(NOISE_SAMPLES, np.float32))
    spectrum *= hertz.clip(30) ** np.float32(rng.uniform(-1, 0.2))
    if rng.random() < 0.5:
        harmonics = spectrum[:: rng.integers(6 * 45, 6 * 400)][1 : rng.integers(2, 20)]
        harmonics *= 10 ** rng.uniform(0.5, 2.2, len(harmonics))
    swell = 10 ** rng.normal(0, rng.choice((0, 0.1, 0.25)), rng.integers(6, 120))
    envelope = np.interp(np.linspace(0, len(swell) - 1, NOISE_SAMPLES), range(len(swell)), swell)
    hiss = scipy.fft.irfft(spectrum) * envelope.astype(np.float32)
    return np.asarray(hiss / hiss.std())


def _clatter(rng: np.random.Generator) -> Floats:
    return np.asarray(
        sum(10 ** rng.uniform(-1, 0) * _burst(rng) for _ in range(rng.integers(2, 30)))
    )


def _burst(rng: np.random.Generator) -> Floats:
    """Silence but for one knock, clink or beep: a burst of noise and ringing tones."""
    start, decay_seconds = int(rng.integers(NOISE_SAMPLES)), 10 ** rng.uniform(-2.5, -1)
    length = min(int(4 * decay_seconds * RATE), NOISE_SAMPLES - start)
    time = np.arange(length, dtype=np.float32) / RATE
    hertz = (10 ** rng.uniform(2, 3.85, (rng.integers(1, 5), 1))).astype(np.float32)
    sound = np.sin(2 * np.pi * hertz * time).sum(0)
    sound += rng.random() ** 2 * 2 * rng.standard_normal(len(time), np.float32)
    samples = np.zeros(NOISE_SAMPLES, np.float32)
    envelope = np.exp(-time / decay_seconds) if rng.random() < 0.9 else 0.3
    samples[start : start + len(time)] = sound * envelope
    return samples
