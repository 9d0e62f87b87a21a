"""Step 1: decode the sources into clips of whole frames, each frame marked as speech or not."""

from __future__ import annotations

import json
import sys
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy import ndimage

from fewwords import audio
from fewwords.audio import Floats
from fewwords.errors import AudioError
from recipes.encoder.sources import Source, find_recordings

RATE = 16_000
FRAME = RATE // 50  # 20 ms, the teacher's step
MARGIN_FRAMES = 10  # 200 ms of a recording's own background stays around its speech
MAX_FRAMES = 250  # 5 s
PCM_SCALE = 30_000


@dataclass(frozen=True)
class Clip:
    """A range of frames in a `ClipStore`."""

    start: int
    frames: int
    recording: int
    """Clips of one recording follow each other, and have the whole recording's text."""
    source: str
    speaker: str
    language: str
    text: str

    @property
    def span(self) -> slice:
        return slice(self.start, self.start + self.frames)


class ClipStore:
    """Peak-normalised clips, end to end in one file, which is read whole for fast random access."""

    def __init__(self, stem: Path) -> None:
        self.clips = [Clip(**clip) for clip in json.loads(stem.with_suffix(".json").read_text())]
        self.is_speech: NDArray[np.bool_] = np.fromfile(stem.with_suffix(".marks"), np.bool_)
        self._pcm = np.fromfile(stem.with_suffix(".pcm"), np.int16).reshape(-1, FRAME)

    def samples(self, span: slice) -> Floats:
        return np.asarray(self._pcm[span], np.float32).ravel() / np.float32(PCM_SCALE)


def write_store(data: Path, sources: Iterable[Source], stem: Path, *, speech: bool) -> None:
    """Decode `sources`. Speech is trimmed and cut into short clips; noise is kept whole."""
    recordings = [(s.name, each) for s in sources for each in find_recordings(data, s)]
    decoded = Parallel(-1, return_as="generator")(
        delayed(_decode)(each.path, speech=speech) for _, each in recordings
    )
    clips = []
    position = 0
    hours: Counter[str] = Counter()
    with stem.with_suffix(".pcm").open("wb") as pcm, stem.with_suffix(".marks").open("wb") as marks:
        for number, ((source, each), parts) in enumerate(zip(recordings, decoded, strict=True)):
            for frames, is_speech in parts:
                pcm.write(frames.tobytes())
                marks.write(is_speech.tobytes())
                labels = source, each.speaker, each.language, each.text
                clips.append(Clip(position, len(frames), number, *labels))
                position += len(frames)
                hours[source] += frames.size / RATE / 3600
    stem.with_suffix(".json").write_text(json.dumps([asdict(clip) for clip in clips]))
    print(*(f"{source}: {total:.2f} h" for source, total in hours.items()), sep="\n")


def _decode(path: Path, *, speech: bool) -> list[tuple[NDArray[np.int16], NDArray[np.bool_]]]:
    """The frames of each clip of a recording, and which of them are speech."""
    try:
        samples = audio.read(path).at_rate(RATE).samples
    except AudioError as error:
        print(f"Left out: {error}", file=sys.stderr)
        return []
    frames = samples[: len(samples) // FRAME * FRAME].reshape(-1, FRAME)
    if len(frames) < 5 or not frames.std():
        return []
    frames = frames - frames.mean()
    frames *= PCM_SCALE / np.abs(frames).max()
    is_speech = mark_speech(frames) if speech else np.zeros(len(frames), np.bool_)
    spans = _short_spans(frames, is_speech) if speech else [slice(None)]
    return [(frames[span].round().astype(np.int16), is_speech[span]) for span in spans]


def mark_speech(frames: Floats) -> NDArray[np.bool_]:
    """Which frames of a clean recording, shape (frames, FRAME), hold speech, by their energy."""
    power = np.abs(np.fft.rfft(frames * np.hanning(FRAME).astype(np.float32))) ** 2
    decibels = 10 * np.log10(power[:, 3:].sum(axis=1) + 1.0)  # above 150 Hz: no hum or rumble
    peak = decibels.max()
    floor = np.percentile(decibels[decibels > peak - 80], 8)
    audible = decibels > np.clip(floor + 8, peak - 38, peak - 18)
    # The closure of a stop consonant is silent, but it is part of the word.
    joined = ndimage.binary_closing(np.pad(audible, 8), np.ones(8))[8:-8]
    runs, _ = ndimage.label(joined)
    is_speech = np.zeros(len(frames), np.bool_)
    for (run,) in ndimage.find_objects(runs):
        # Short or faint runs are clicks and breaths.
        is_speech[run] = run.stop - run.start >= 5 and decibels[run].max() > peak - 20
    return is_speech


def _short_spans(frames: Floats, is_speech: NDArray[np.bool_]) -> Iterator[slice]:
    """Spans that cover the speech, cut at the quietest frame where it runs on for too long."""
    runs, _ = ndimage.label(ndimage.maximum_filter1d(is_speech, 2 * MARGIN_FRAMES + 1))
    loudness = ndimage.uniform_filter1d(frames.std(axis=1), 5)
    for (run,) in ndimage.find_objects(runs):
        start = int(run.start)
        while run.stop - start > MAX_FRAMES:
            first, last = start + MAX_FRAMES // 3, min(start + MAX_FRAMES, run.stop - 25)
            cut = first + int(loudness[first:last].argmin())
            yield slice(start, cut)
            start = cut
        yield slice(start, int(run.stop))
