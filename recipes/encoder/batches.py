"""Training batches: rows of clips and pauses, degraded, beside the targets of the clean clips."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy import ndimage
from torch.utils.data import Dataset

from fewwords.audio import Floats
from recipes.encoder import degrade, features
from recipes.encoder.clips import FRAME, Clip, ClipStore
from recipes.encoder.noises import Noises, burst
from recipes.encoder.phones import LETTER
from recipes.encoder.student import DELAY_FRAMES

ROWS = 28
ROW_FRAMES = 256  # 5.12 s
CONTRAST_FRAMES = 1_024
PAUSE = -1
LEADING_SILENCE_FRAMES = (20, 70)
NOISY_SHARE, NOISY_SNR_DB, QUIET_SNR_DB = 0.6, (3, 20), (20, 60)
TALK_SHARE, TALK_DEPTH_DB, VOICE_MEMORY_FRAMES = 0.1, (12, 25), 60
ROOM_SHARE = 0.2
CODEC_SHARE = 0.1
VOICE_BALANCE, MIN_VOICE_FRAMES = 0.4, 5_000


class Batch(NamedTuple):
    """The rows, end to end. The last `DELAY_FRAMES` have features but no targets."""

    features: torch.Tensor  # (steps, STEP_FEATURES)
    targets: torch.Tensor  # (frames, DIMENSIONS), zero away from speech
    is_speech: torch.Tensor  # (frames,)
    is_known: torch.Tensor  # (frames,): whether the audio so far shows what the target should be
    spoken: torch.Tensor  # (CONTRAST_FRAMES,): some frames of speech
    labelled: torch.Tensor  # (CONTRAST_FRAMES,): some frames that have a phone
    phones: torch.Tensor  # the labels of those


class Batches(Dataset[Batch]):
    def __init__(self, work: Path, seed: int) -> None:
        self._seed = seed
        self._speech = ClipStore(work / "speech")
        self._targets: NDArray[np.float16] = np.load(work / "targets.npy")
        self._phones: NDArray[np.int16] = np.load(work / "phones.npy")
        # The energy detector misses faint consonants at the edges of words.
        self._has_target = ndimage.maximum_filter1d(self._speech.is_speech, 5)
        self._noises = Noises(ClipStore(work / "noise"), self._speech, seed)
        self._rooms = degrade.Rooms(ClipStore(work / "rooms"))
        self._filterbanks = [features.filterbank(warp) for warp in np.geomspace(0.87, 1.15, 21)]
        self._cumulative_shares = _shares(self._speech.clips).cumsum()

    def __getitem__(self, step: int) -> Batch:
        """The batch depends only on the seed and `step`, so a resumed run sees the same data."""
        rng = np.random.default_rng([self._seed, step])
        bands, *by_frame = zip(*(self._row(rng) for _ in range(ROWS)), strict=True)
        origins, is_known = (np.concatenate(rows)[:-DELAY_FRAMES] for rows in by_frame)
        is_clip = origins != PAUSE
        targets = self._targets[origins]
        targets[~(is_clip & self._has_target[origins])] = 0
        is_speech = is_clip & self._speech.is_speech[origins]
        labelled = _spread(is_speech & (self._phones[origins, LETTER] > 0))
        return Batch(
            features.step_features(torch.stack(bands)).flatten(0, 1),
            torch.from_numpy(targets),
            torch.from_numpy(is_speech).float(),
            torch.from_numpy(is_known).float(),
            torch.from_numpy(_spread(is_speech)),
            torch.from_numpy(labelled),
            torch.from_numpy(self._phones[origins[labelled]]).long(),
        )

    def _row(
        self, rng: np.random.Generator
    ) -> tuple[torch.Tensor, NDArray[np.intp], NDArray[np.bool_]]:
        """Filterbank outputs, each frame's origin in the store, and whether its target is known."""
        speed = rng.uniform(0.8, 1.2) if rng.random() < 0.6 else 1.0
        samples, origins, is_live = self._lay_out(round(ROW_FRAMES * speed), rng)
        chosen = ((np.arange(ROW_FRAMES) + 0.5) * len(origins) / ROW_FRAMES).astype(np.intp)
        origins, is_live, is_known = origins[chosen], is_live[chosen], np.ones(ROW_FRAMES, np.bool_)
        if speed != 1:
            samples = degrade.change_speed(samples, ROW_FRAMES * FRAME)
        if rng.random() < TALK_SHARE:
            talk = self._noises.talk(len(samples), rng)
            samples += talk * float(10 ** (-rng.uniform(*TALK_DEPTH_DB) / 20) / _level(talk))
            # Until the main voice is heard, nothing shows that the talk is not that voice.
            is_speech = (origins != PAUSE) & self._speech.is_speech[origins]
            is_known = np.convolve(is_speech, np.ones(VOICE_MEMORY_FRAMES))[:ROW_FRAMES] > 0
        if rng.random() < ROOM_SHARE:
            samples = self._rooms.reverberate(samples, rng)
        snr_db = rng.uniform(*(NOISY_SNR_DB if rng.random() < NOISY_SHARE else QUIET_SNR_DB))
        samples += self._noises.draw(len(samples), rng) * float(10 ** (-snr_db / 20))
        if rng.random() < 0.15:  # a bang sets the level, and the speech after it must still count
            samples += burst(len(samples), rng) * float(10 ** rng.uniform(0.3, 1.6))
        samples /= np.abs(samples).max() + 1e-9
        if rng.random() < 0.08:
            samples = (samples * rng.uniform(1, 5)).clip(-1, 1)
        telephone = rng.random() < 0.5
        if telephone and rng.random() < CODEC_SHARE:
            samples = degrade.transmit(samples, rng)
        samples = (samples.reshape(-1, FRAME) * is_live[:, None]).ravel()
        response = degrade.channel_response(rng, telephone=telephone)
        filterbank = self._filterbanks[rng.integers(len(self._filterbanks))] * response[:, None]
        power = features.power_spectrogram(torch.from_numpy(samples)[None])[0]
        return power @ filterbank, origins, is_known

    def _lay_out(
        self, length: int, rng: np.random.Generator
    ) -> tuple[Floats, NDArray[np.intp], NDArray[np.bool_]]:
        """Fill `length` frames with clips. Frames that are not live become digital zeros.

        The product puts digital zeros around a file, so some rows are a run of short files.
        """
        samples = np.zeros((length, FRAME), np.float32)
        origins = np.full(length, PAUSE)
        is_live = np.ones(length, np.bool_)
        is_files = rng.random() < 0.4
        # Rows run on from one another, so a file's start needs silence of its own before it.
        silence = int(rng.integers(*LEADING_SILENCE_FRAMES)) if is_files else 0
        is_live[:silence] = False
        lead_in = int(rng.exponential(8) * (rng.random() < 0.5))
        position = length if rng.random() < 0.03 else silence + lead_in
        while position < length:
            clip = self._speech.clips[self._cumulative_shares[:-1].searchsorted(rng.random())]
            span = self._trimmed(clip, rng)
            frames = self._speech.samples(span).reshape(-1, FRAME)
            gain = float(10 ** rng.uniform(-0.15, 0.15) / _level(frames))
            count = min(len(frames), length - position)
            samples[position : position + count] = gain * frames[:count]
            origins[position : position + count] = np.arange(span.start, span.start + count)
            position += count + int(rng.exponential(6) * (rng.random() < 0.6))
            if is_files:
                gap = int(rng.integers(8, 30))
                is_live[position : position + gap] = False
                position += gap + int(rng.exponential(10) * (rng.random() < 0.5))
        return samples.ravel(), origins, is_live

    def _trimmed(self, clip: Clip, rng: np.random.Generator) -> slice:
        """The clip's span, often cut close to its speech, as users' takes often are."""
        spoken = clip.start + np.flatnonzero(self._speech.is_speech[clip.span])
        if not len(spoken) or rng.random() < 0.5:
            return clip.span
        before, after = rng.integers(-1, 4, 2) if len(spoken) > 10 else (0, 0)
        return slice(
            max(clip.start, spoken[0] - before), min(clip.span.stop, spoken[-1] + 1 + after)
        )


def _spread(is_wanted: NDArray[np.bool_]) -> NDArray[np.intp]:
    """An even sample of the wanted frames. Its size is fixed, so that the losses compile once."""
    wanted = np.flatnonzero(is_wanted)
    return wanted[np.arange(CONTRAST_FRAMES) * len(wanted) // CONTRAST_FRAMES]


def _shares(clips: Sequence[Clip]) -> NDArray[np.float64]:
    """How often each clip is drawn. A voice with hours of speech must not drown out the others."""
    frames: Counter[tuple[str, str]] = Counter()
    for clip in clips:
        frames[clip.source, clip.speaker] += clip.frames
    totals = np.array([frames[clip.source, clip.speaker] for clip in clips])
    weights = totals.clip(MIN_VOICE_FRAMES) ** -VOICE_BALANCE
    return np.asarray(weights / weights.sum())


def _level(samples: Floats) -> float:
    """The root mean square of the loudest 200 ms."""
    frames = samples.reshape(-1, FRAME)
    loudest = ndimage.uniform_filter1d(np.einsum("ij,ij->i", frames, frames), 10).max()
    return float(np.sqrt(loudest / FRAME + 1e-9))
