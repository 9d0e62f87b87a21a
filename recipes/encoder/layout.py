"""Where clips and pauses go in each row of a batch. Worker processes plan this, without audio."""

import math
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch.utils.data import Dataset

from fewwords.audio import Floats
from recipes.encoder.store import Clip, ClipStore

ROW_FRAMES = 256  # 5.12 s
SPEEDS, SPEED_SHARE = (0.8, 1.2), 0.6
SOURCE_FRAMES = math.ceil(ROW_FRAMES * SPEEDS[1])
PAUSE = -1
LEADING_SILENCE_FRAMES = (20, 70)
TALK_SHARE, VOICE_MEMORY_FRAMES = 0.1, 60
VOICE_BALANCE, MIN_VOICE_FRAMES = 0.4, 5_000


class Layout(NamedTuple):
    sources: torch.Tensor  # (rows, SOURCE_FRAMES): frames of the store, before the change of speed
    gains: torch.Tensor  # (rows, SOURCE_FRAMES): zero in a pause
    speeds: torch.Tensor  # (rows, 1)
    has_talk: torch.Tensor  # (rows, 1)
    origins: torch.Tensor  # (rows, ROW_FRAMES): frames of the store, or `PAUSE`
    is_live: torch.Tensor  # (rows, ROW_FRAMES): where this is false, there are digital zeros
    is_known: torch.Tensor  # (rows, ROW_FRAMES): whether the audio so far shows the right target


class Layouts(Dataset[Layout]):
    def __init__(self, speech: ClipStore, levels: Floats, rows: int, seed: int) -> None:
        """`levels` holds the level around each frame of `speech`."""
        self._clips, self._is_speech = speech.clips, speech.is_speech
        self._levels, self._rows, self._seed = levels, rows, seed
        self._cumulative_shares = _shares(speech.clips).cumsum()[:-1]

    def __getitem__(self, step: int) -> Layout:
        rng = np.random.default_rng([self._seed, step])
        columns = zip(*(self._row(rng) for _ in range(self._rows)), strict=True)
        return Layout(*(torch.from_numpy(np.stack(column)) for column in columns))

    def _row(self, rng: np.random.Generator) -> tuple[NDArray[np.generic], ...]:
        speed = np.array([rng.uniform(*SPEEDS) if rng.random() < SPEED_SHARE else 1], np.float32)
        sources, gains, is_live = self._fill(rng)
        heard = ((np.arange(ROW_FRAMES) + 0.5) * speed).astype(np.intp)
        origins, is_known = sources[heard], np.ones(ROW_FRAMES, np.bool_)
        has_talk = rng.random(1) < TALK_SHARE
        if has_talk[0]:
            # Until the main voice is heard, nothing shows that the talk is not that voice.
            is_speech = (origins != PAUSE) & self._is_speech[origins]
            is_known = np.convolve(is_speech, np.ones(VOICE_MEMORY_FRAMES))[:ROW_FRAMES] > 0
        return sources, gains, speed, has_talk, origins, is_live[heard], is_known

    def _fill(self, rng: np.random.Generator) -> tuple[NDArray[np.intp], Floats, NDArray[np.bool_]]:
        """The product puts digital zeros around a file, so some rows are a run of short files."""
        sources, gains = np.full(SOURCE_FRAMES, PAUSE), np.zeros(SOURCE_FRAMES, np.float32)
        is_live = np.ones(SOURCE_FRAMES, np.bool_)
        is_files = rng.random() < 0.4
        # Rows run on from one another, so a file's start needs silence of its own before it.
        silence = int(rng.integers(*LEADING_SILENCE_FRAMES)) if is_files else 0
        is_live[:silence] = False
        lead_in = int(rng.exponential(8) * (rng.random() < 0.5))
        position = SOURCE_FRAMES if rng.random() < 0.03 else silence + lead_in
        while position < SOURCE_FRAMES:
            clip = self._clips[self._cumulative_shares.searchsorted(rng.random())]
            span = self._trimmed(clip, rng)
            count = min(span.stop - span.start, SOURCE_FRAMES - position)
            place = slice(position, position + count)
            sources[place] = np.arange(span.start, span.start + count)
            gains[place] = 10 ** rng.uniform(-0.15, 0.15) / self._levels[span].max()
            position += count + int(rng.exponential(6) * (rng.random() < 0.6))
            if is_files:
                gap = int(rng.integers(8, 30))
                is_live[position : position + gap] = False
                position += gap + int(rng.exponential(10) * (rng.random() < 0.5))
        return sources, gains, is_live

    def _trimmed(self, clip: Clip, rng: np.random.Generator) -> slice:
        """The clip's span, often cut close to its speech, as users' takes often are."""
        spoken = clip.start + np.flatnonzero(self._is_speech[clip.span])
        if not len(spoken) or rng.random() < 0.5:
            return clip.span
        before, after = rng.integers(-1, 4, 2) if len(spoken) > 10 else (0, 0)
        return slice(
            max(clip.start, spoken[0] - before), min(clip.span.stop, spoken[-1] + 1 + after)
        )


def _shares(clips: Sequence[Clip]) -> NDArray[np.float64]:
    """How often each clip is drawn. A voice with hours of speech must not drown out the others."""
    voices = [(clip.labels.source, clip.labels.speaker) for clip in clips]
    frames: Counter[tuple[str, str]] = Counter()
    for voice, clip in zip(voices, clips, strict=True):
        frames[voice] += clip.frames
    weights = np.array([frames[voice] for voice in voices]).clip(MIN_VOICE_FRAMES) ** -VOICE_BALANCE
    return np.asarray(weights / weights.sum())
