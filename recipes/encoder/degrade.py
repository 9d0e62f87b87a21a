"""What rooms, microphones and telephone lines do to speech. The teacher hears none of it."""

import io

import numpy as np
import scipy.fft
import scipy.signal
import soundfile
import torch
from joblib import Parallel, delayed

from fewwords.audio import Floats
from fewwords.engines.embedding.training.augment import TELEPHONE_RATE
from recipes.encoder import features
from recipes.encoder.dice import Dice
from recipes.encoder.store import FRAME, PCM_SCALE, RATE, ClipStore

TAIL_SAMPLES, DIRECT_SAMPLES = round(0.6 * RATE), round(0.003 * RATE)
ROOM_COUNT, MEASURED_SHARE = 2_000, 0.6
CODECS, CODEC_SHARE, CODEC_RUN_CLIPS = ("GSM610", "ULAW", "ALAW"), 0.05, 10
WARPS = np.geomspace(0.87, 1.15, 21)
TELEPHONE_SHARE = 0.5


class Rooms:
    """Measured rooms and loudspeakers, and synthetic rooms."""

    def __init__(self, responses: ClipStore, seed: int, device: str) -> None:
        rng = np.random.default_rng(seed)
        tails = np.zeros((ROOM_COUNT, TAIL_SAMPLES), np.float32)
        for tail in tails:
            if rng.random() < MEASURED_SHARE:
                measured = responses.samples(
                    responses.clips[rng.integers(len(responses.clips))].span
                )
                # It starts at its direct sound, so that the speech stays in step with its targets.
                measured = measured[np.argmax(np.abs(measured) > 0.4) :][:TAIL_SAMPLES]
                tail[: len(measured)] = measured
            else:
                decay = 1e-3 ** (np.arange(TAIL_SAMPLES) / RATE / rng.uniform(0.15, 0.8))
                tail[:] = rng.standard_normal(TAIL_SAMPLES) * decay
        tails[:, :DIRECT_SAMPLES] = 0
        self._tails = torch.nn.functional.normalize(torch.from_numpy(tails)).to(device)

    def reverberate_some(self, rows: torch.Tensor, share: float, dice: Dice) -> None:
        """Add the tail of a room, from 15 dB below the direct sound to 3 dB above it."""
        chosen = dice.some_rows(share)
        responses = (self._tails[dice.indices(ROOM_COUNT)] * 10 ** dice.uniform(-0.75, 0.15))[
            chosen
        ]
        responses[:, 0].fill_(1)
        dry, length = rows[chosen], rows.shape[1]
        size = scipy.fft.next_fast_len(length + TAIL_SAMPLES, real=True)
        wet = torch.fft.irfft(torch.fft.rfft(dry, size) * torch.fft.rfft(responses, size), size)
        wet = wet[:, :length]
        rows[chosen] = wet * (dry.std(1, keepdim=True) / (wet.std(1, keepdim=True) + 1e-9))


class Channels:
    """Vocal tracts of other lengths, microphones, and the telephone band."""

    def __init__(self, device: str) -> None:
        self._warped = torch.stack([features.filterbank(warp) for warp in WARPS]).to(device)
        self._hertz = features.BIN_HERTZ.to(device)

    def filterbanks(self, dice: Dice) -> torch.Tensor:
        """Shape (rows, bins, BANDS + 1): a filterbank that hears through each row's channel."""
        hertz = self._hertz
        position = torch.log1p(hertz / 700) / np.log1p(8_000 / 700)
        decibels = dice.normal(8) * (position - 0.5)
        for cycles in (1, 2, 3, 5):
            ripple = torch.cos(torch.pi * cycles * position + dice.uniform(0, 2 * torch.pi))
            decibels += dice.normal(2) * ripple
        low = dice.uniform(150, 400).where(dice.chance(0.3), 30)
        wide = dice.uniform(5_000, 15_000).clamp(max=8_000)
        high = dice.uniform(3_300, 3_900).where(dice.chance(TELEPHONE_SHARE), wide)
        passband = (1 - 1 / (1 + (hertz / low) ** 6)) * torch.sigmoid((high - hertz) / 40)
        response = 10 ** (decibels / 10) * passband
        return torch.mul(self._warped[dice.indices(len(WARPS))], response[..., None])


def change_speed(rows: torch.Tensor, speeds: torch.Tensor, length: int) -> torch.Tensor:
    """The first `length` samples at each row's speed, which moves tempo, pitch and formants."""
    positions = torch.arange(length, device=rows.device) * speeds
    before = positions.long()
    return rows.gather(1, before).lerp_(rows[:, 1:].gather(1, before), positions.frac_())


def transmit_some(speech: ClipStore, seed: int) -> None:
    """Put some clips through a telephone codec, once for all, since codecs run only on a CPU."""

    def replace(first: int) -> None:
        run = speech.clips[first : first + CODEC_RUN_CLIPS]
        span = slice(run[0].start, run[-1].span.stop)
        heard = _transmit(speech.samples(span), np.random.default_rng([seed, first]))
        speech.pcm[span] = (PCM_SCALE * heard / np.abs(heard).max()).reshape(-1, FRAME)

    firsts = range(0, len(speech.clips), round(CODEC_RUN_CLIPS / CODEC_SHARE))
    Parallel(-1, require="sharedmem")(map(delayed(replace), firsts))


def _transmit(samples: Floats, rng: np.random.Generator) -> Floats:
    factor = RATE // TELEPHONE_RATE
    narrow = scipy.signal.resample_poly(samples, 1, factor) * 10 ** rng.uniform(-1.5, -0.2)
    file = io.BytesIO()
    soundfile.write(file, narrow, TELEPHONE_RATE, str(rng.choice(CODECS)), format="WAV")
    file.seek(0)
    decoded, _ = soundfile.read(file, len(narrow), dtype="float32")
    return np.asarray(scipy.signal.resample_poly(decoded, factor, 1))
