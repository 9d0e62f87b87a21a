"""Clips on disk, as Opus, so that fifty hours are small enough to copy to a machine with a GPU."""

import itertools
import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import av
import numpy as np
import soundfile
from joblib import Parallel, delayed
from numpy.typing import NDArray

from fewwords.audio import Floats

RATE = 16_000
FRAME = RATE // 50  # 20 ms, the teacher's step
PCM_SCALE = 24_000
"""A clip's peak, which leaves room for the codec to overshoot."""
OPUS = {"application": "audio", "compression_level": "1", "frame_duration": "60"}


class Labels(NamedTuple):
    """Those of a whole recording. Its clips follow each other."""

    recording: int
    source: str
    speaker: str
    language: str
    pronunciation: str
    """In IPA, with spaces between words. It is empty if there is no transcript."""


class Cut(NamedTuple):
    """A clip on its way into a store."""

    frames: NDArray[np.int16]
    is_speech: NDArray[np.bool_]
    labels: Labels


@dataclass(frozen=True)
class Clip:
    """A range of frames in a `ClipStore`."""

    start: int
    frames: int
    labels: Labels

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.frames)


def write_shard(path: Path, cuts: Sequence[Cut], bit_rate: int) -> None:
    """Write `cuts` end to end to `path`, with their labels and marks in a file beside it."""
    samples = np.concatenate([cut.frames for cut in cuts]).reshape(1, -1)
    frame = av.AudioFrame.from_ndarray(samples, format="s16", layout="mono")
    frame.sample_rate = RATE
    with av.open(path, "w") as container:
        stream = container.add_stream("libopus", RATE, OPUS, layout="mono", bit_rate=bit_rate)
        assert isinstance(stream, av.AudioStream)
        container.mux([*stream.encode(frame), *stream.encode(None)])
    index = json.dumps([(len(cut.frames), cut.labels) for cut in cuts]).encode()
    is_speech = np.concatenate([cut.is_speech for cut in cuts])
    np.savez_compressed(path.with_suffix(".npz"), index=index, is_speech=is_speech)


class ClipStore:
    """The peak-normalised clips of a folder of shards, end to end in memory."""

    def __init__(self, folder: Path, pattern: str = "*") -> None:
        shards = sorted(folder.glob(f"{pattern}.opus"))
        if not shards:
            raise SystemExit(f"{folder} holds no clips. Run the step `clips` first.")
        self.clips: list[Clip] = []
        marks, start = [], 0
        for shard in shards:
            with np.load(shard.with_suffix(".npz")) as file:
                marks.append(file["is_speech"])
                for frames, labels in json.loads(file["index"].item()):
                    self.clips.append(Clip(start, frames, Labels(*labels)))
                    start += frames
        self.is_speech: NDArray[np.bool_] = np.concatenate(marks)
        parts = Parallel(-1, prefer="threads")(map(delayed(decode), shards))
        self.pcm: NDArray[np.int16] = np.concatenate(parts).reshape(start, FRAME)

    def samples(self, span: slice) -> Floats:
        return np.asarray(self.pcm[span], np.float32).ravel() / np.float32(PCM_SCALE)

    def transcribed(self) -> Iterator[tuple[Labels, slice]]:
        """Each recording that has a pronunciation, with the frames of all its clips."""
        for labels, group in itertools.groupby(self.clips, lambda clip: clip.labels):
            if labels.pronunciation:
                clips = list(group)
                yield labels, slice(clips[0].start, clips[-1].span.stop)


def decode(shard: Path) -> NDArray[np.int16]:
    """Decoding is slow and several steps need it, so the samples are kept beside the shard."""
    kept = shard.with_suffix(".npy")
    if not kept.exists():
        samples, _ = soundfile.read(shard, dtype="float32")
        samples = samples[: len(samples) // FRAME * FRAME]  # the codec may add a few
        partial = shard.with_suffix(".partial.npy")
        np.save(partial, (samples.clip(-1, 1) * np.iinfo(np.int16).max).round().astype(np.int16))
        partial.replace(kept)
    return np.asarray(np.load(kept, mmap_mode="r"))
