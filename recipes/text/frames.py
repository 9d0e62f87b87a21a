"""Encode each source once, and keep its vectors beside its transcripts."""

from __future__ import annotations

import json
import sys
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.signal import lfilter

from fewwords import audio
from fewwords.audio import Audio
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.acoustic.observations import is_speech, to_vectors
from fewwords.engines.embedding.training.augment import TELEPHONE_RATE
from fewwords.engines.embedding.tuning import Tuning
from fewwords.errors import AudioError
from recipes.text.sources import find_transcribed

MARGIN_FRAMES = 8  # 160 ms of background stays around the speech
MAX_SECONDS = 20
TELEPHONE_SHARE = 0.25
NOISY_SHARE = 0.25
SNR_DECIBELS = (5, 25)


@dataclass(frozen=True, eq=False)
class Utterance:
    text: str
    language: str
    speaker: str
    source: str
    vectors: NDArray[np.float16]
    """(frames, width)"""


def write_frames(data: Path, source: str, work: Path, seed: int) -> None:
    encoder, tuning = bundle.encoder(), Tuning()
    rng = np.random.default_rng([seed, zlib.crc32(source.encode())])
    rows, parts = [], []
    for each in find_transcribed(data, source):
        try:
            recording = audio.read(each.path)
        except AudioError as error:
            print(f"Left out: {error}", file=sys.stderr)
            continue
        if len(recording.samples) > MAX_SECONDS * recording.rate:
            continue
        frames = encoder.encode(_degraded(recording, rng))
        if len(speech := np.flatnonzero(is_speech(frames))):
            frames = frames[max(0, speech[0] - MARGIN_FRAMES) : speech[-1] + 1 + MARGIN_FRAMES]
            parts.append(to_vectors(frames, tuning).astype(np.float16))
            rows.append((each.text, each.language, each.speaker, len(frames)))
    np.save(work / f"{source}.npy", np.concatenate(parts))
    (work / f"{source}.json").write_text(json.dumps(rows))
    hours = sum(map(len, parts)) * encoder.front_end.frame_seconds / 3600
    print(f"{source}: {len(rows)} recordings, {hours:.2f} h", flush=True)


def read_frames(work: Path) -> Iterator[Utterance]:
    """All that `write_frames` left in `work`. The vectors stay on disk until they are used."""
    for table in sorted(work.glob("*.json")):
        vectors, start = np.asarray(np.load(table.with_suffix(".npy"), mmap_mode="r")), 0
        for text, language, speaker, frames in json.loads(table.read_text()):
            yield Utterance(text, language, speaker, table.stem, vectors[start : start + frames])
            start += frames


def _degraded(recording: Audio, rng: np.random.Generator) -> Audio:
    """Now and then in the telephone band or in coloured noise, as a user's audio will be."""
    if rng.random() < TELEPHONE_SHARE:
        recording = recording.at_rate(TELEPHONE_RATE)
    if rng.random() < NOISY_SHARE:
        white = rng.standard_normal(len(recording.samples))
        noise = lfilter([1], [1, -rng.uniform(0, 0.99)], white)
        gain = recording.samples.std() / noise.std() * 10 ** (-rng.uniform(*SNR_DECIBELS) / 20)
        recording = Audio((recording.samples + gain * noise).astype(np.float32), recording.rate)
    return recording
