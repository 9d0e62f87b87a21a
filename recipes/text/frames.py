"""Encode the transcribed recordings of the encoder recipe's store."""

import zlib
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy import signal

from fewwords.audio import Audio, Floats
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.acoustic.observations import is_speech, to_vectors
from fewwords.engines.embedding.training.augment import TELEPHONE_RATE
from fewwords.engines.embedding.tuning import Tuning
from recipes.encoder.store import RATE, ClipStore, Labels

MARGIN_FRAMES = 8  # 160 ms of background stays around the speech
MAX_SECONDS = 20
TELEPHONE_SHARE = 0.25
NOISY_SHARE = 0.25
SNR_DECIBELS = (5, 25)


@dataclass(frozen=True, eq=False)
class Utterance:
    labels: Labels
    vectors: NDArray[np.float16]
    """(frames, width)"""


def encode_store(folder: Path, seed: int) -> list[Utterance]:
    shards = sorted(folder.glob("*.opus"))
    parts = Parallel(-1)(delayed(_encode_shard)(shard, seed) for shard in shards)
    return [utterance for part in parts for utterance in part]


def _encode_shard(shard: Path, seed: int) -> list[Utterance]:
    store, encoder, tuning = ClipStore(shard.parent, shard.stem), bundle.encoder(), Tuning()
    rng = np.random.default_rng([seed, zlib.crc32(shard.stem.encode())])
    utterances = []
    for labels, span in store.transcribed():
        samples = store.samples(span)
        if len(samples) > MAX_SECONDS * RATE:
            continue
        frames = encoder.encode(_degraded(samples, rng))
        if len(speech := np.flatnonzero(is_speech(frames))):
            frames = frames[max(0, speech[0] - MARGIN_FRAMES) : speech[-1] + 1 + MARGIN_FRAMES]
            utterances.append(Utterance(labels, to_vectors(frames, tuning).astype(np.float16)))
    return utterances


def _degraded(samples: Floats, rng: np.random.Generator) -> Audio:
    """Now and then in the telephone band or in coloured noise, as a user's audio will be."""
    rate = TELEPHONE_RATE if rng.random() < TELEPHONE_SHARE else RATE
    samples = signal.resample_poly(samples, rate, RATE)
    if rng.random() < NOISY_SHARE:
        noise = signal.lfilter([1], [1, -rng.uniform(0, 0.99)], rng.standard_normal(len(samples)))
        samples += noise * samples.std() / noise.std() * 10 ** (-rng.uniform(*SNR_DECIBELS) / 20)
    return Audio(samples, rate)
