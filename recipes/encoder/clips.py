"""Step 1: decode the sources into clips of whole frames, each frame marked as speech or not."""

import shutil
import sys
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import numpy as np
from joblib import Parallel, delayed
from numpy.typing import NDArray
from scipy import ndimage

from fewwords import audio
from fewwords.audio import Floats
from fewwords.engines.embedding.text.phonemizer import Phonemizer
from fewwords.errors import AudioError, FewwordsError
from recipes.encoder import sources
from recipes.encoder.sources import Recording, Source, find_recordings
from recipes.encoder.store import FRAME, PCM_SCALE, RATE, Cut, Labels, write_shard

MARGIN_FRAMES = 10  # 200 ms of a recording's own background stays around its speech
MAX_FRAMES = 250  # 5 s
SHARD_RECORDINGS = 200
SPEECH_BIT_RATE, NOISE_BIT_RATE, ROOM_BIT_RATE = 20_000, 32_000, 96_000

Numbered = tuple[int, tuple[str, Recording]]
"""A recording's number, its source's name, and the recording."""


def write_stores(data: Path, work: Path) -> None:
    write_store(data, sources.NOISE, work / "noise", NOISE_BIT_RATE, speech=False)
    write_store(data, sources.ROOMS, work / "rooms", ROOM_BIT_RATE, speech=False)
    write_store(data, sources.SPEECH, work / "speech", SPEECH_BIT_RATE, speech=True)


def write_store(
    data: Path, wanted: Iterable[Source], folder: Path, bit_rate: int, *, speech: bool
) -> None:
    """Replace `folder`. Speech is trimmed and cut into short clips; other sound is kept whole."""
    found = list(enumerate((s.name, each) for s in wanted for each in find_recordings(data, s)))
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    shards = Parallel(-1)(
        delayed(_fill)(
            folder / f"{start:06}.opus", found[start : start + SHARD_RECORDINGS], bit_rate, speech
        )
        for start in range(0, len(found), SHARD_RECORDINGS)
    )
    for source, frames in sum(shards, Counter[str]()).items():
        print(f"{source}: {frames * FRAME / RATE / 3600:.2f} h")


def _fill(shard: Path, recordings: Sequence[Numbered], bit_rate: int, speech: bool) -> Counter[str]:
    """Write one shard, and give how many frames each source has in it."""
    cuts, counts = [], Counter[str]()
    for number, (source, each) in recordings:
        labels = Labels(number, source, each.speaker, *_pronounce(each))
        for frames, is_speech in _decode(each.path, speech=speech):
            cuts.append(Cut(frames, is_speech, labels))
            counts[source] += len(frames)
    if cuts:
        write_shard(shard, cuts, bit_rate)
    return counts


def _pronounce(recording: Recording) -> tuple[str, str]:
    """The language's code and the text in IPA, or nothing if eSpeak NG cannot read it."""
    if not recording.text:
        return "", ""
    try:
        phonemizer = Phonemizer(recording.language)
        assert phonemizer.language
        return phonemizer.language.code, phonemizer.pronounce(recording.text)
    except FewwordsError:
        return "", ""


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
