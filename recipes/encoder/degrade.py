"""What rooms, microphones and telephone lines do to speech. The teacher hears none of it."""

from __future__ import annotations

import io

import numpy as np
import scipy.fft
import soundfile
import torch

from fewwords.audio import Audio, Floats
from fewwords.engines.embedding.training.augment import TELEPHONE_RATE
from recipes.encoder.clips import RATE, ClipStore
from recipes.encoder.features import BIN_HERTZ

TAIL_SECONDS = 0.6
DIRECT_SECONDS = 0.003
CODECS = ("GSM610", "ULAW", "ALAW")


class Rooms:
    """Measured rooms and loudspeakers, and synthetic rooms."""

    def __init__(self, responses: ClipStore) -> None:
        measured = (responses.samples(clip.span) for clip in responses.clips)
        # Each starts at its direct sound, so that the speech stays in step with its targets.
        self._responses = [each[np.argmax(np.abs(each) > 0.4) :] for each in measured]

    def reverberate(self, samples: Floats, rng: np.random.Generator) -> Floats:
        """Add the tail of a room, from 15 dB below the direct sound to 3 dB above it."""
        time = np.arange(int(TAIL_SECONDS * RATE), dtype=np.float32) / RATE
        if rng.random() < 0.6:
            tail = self._responses[rng.integers(len(self._responses))][: len(time)].copy()
        else:
            decay = np.float32(1e-3) ** (time / np.float32(rng.uniform(0.15, 0.8)))
            tail = np.asarray(rng.standard_normal(len(time), np.float32) * decay, np.float32)
        tail[: int(DIRECT_SECONDS * RATE)] = 0
        response = tail * np.float32(10 ** rng.uniform(-0.75, 0.15) / np.linalg.norm(tail))
        response[0] = 1
        size = scipy.fft.next_fast_len(len(samples) + len(response), real=True)
        spectrum = scipy.fft.rfft(samples, size) * scipy.fft.rfft(response, size)
        reverberant = scipy.fft.irfft(spectrum, size)[: len(samples)]
        return np.asarray(reverberant * (samples.std() / (reverberant.std() + np.float32(1e-9))))


def change_speed(samples: Floats, length: int) -> Floats:
    """Stretch to `length` samples, which moves tempo, pitch and formants together."""
    stretched = torch.nn.functional.interpolate(
        torch.from_numpy(samples)[None, None], length, mode="linear"
    )
    return stretched[0, 0].numpy()


def transmit(samples: Floats, rng: np.random.Generator) -> Floats:
    """Through a telephone codec and back. The samples must lie between -1 and 1."""
    narrow = Audio(samples, RATE).at_rate(TELEPHONE_RATE).samples * 10 ** rng.uniform(-1.5, -0.2)
    file = io.BytesIO()
    soundfile.write(file, narrow, TELEPHONE_RATE, str(rng.choice(CODECS)), format="WAV")
    file.seek(0)
    decoded, _ = soundfile.read(file, len(narrow), dtype="float32")
    return Audio(decoded, TELEPHONE_RATE).at_rate(RATE).samples


def channel_response(rng: np.random.Generator, *, telephone: bool) -> torch.Tensor:
    """The power gain, for each bin, of a random microphone and, perhaps, a telephone line."""
    position = torch.log1p(BIN_HERTZ / 700) / np.log1p(8_000 / 700)
    decibels = rng.normal(0, 8) * (position - 0.5)
    for cycles in (1, 2, 3, 5):
        ripple = torch.cos(torch.pi * cycles * position + rng.uniform(0, 2 * np.pi))
        decibels += rng.normal(0, 2) * ripple
    low = rng.uniform(150, 400) if rng.random() < 0.3 else 30
    high = rng.uniform(3_300, 3_900) if telephone else min(rng.uniform(5_000, 15_000), 8_000)
    passband = (1 - 1 / (1 + (BIN_HERTZ / low) ** 6)) * torch.sigmoid((high - BIN_HERTZ) / 40)
    return torch.mul(10 ** (decibels / 10), passband)
