"""The training and test takes. No test speaker is heard in training."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from benchmarks.corpora import NOISES
from fewwords import audio, load_takes
from fewwords.audio import Audio, Floats
from fewwords.corpus.takes import Segment, Take

RATE = 16_000
TIMIT_TEST_SPEAKERS = ("fvmh0", "madc0", "fapb0", "mbcg0")
SPEEDS = (1, 15 / 16, 17 / 16, 9 / 8)
"""Each Arabic training recording is played at these speeds, for ten times TIMIT's takes."""


def timit(root: Path) -> tuple[list[Take], list[Take]]:
    """39 classes, without the two SA sentences that every speaker says."""
    takes = load_takes(root / "timit", fold_phones=True)
    takes = [take for take in takes if not Path(take.name).name.lower().startswith("sa")]
    return _split(takes, {s for t in takes if (s := str(t.speaker)).endswith(TIMIT_TEST_SPEAKERS)})


def arabic(root: Path) -> tuple[list[Take], list[Take]]:
    """40 commands, as recorded, with every fifth speaker held out."""
    folder = root / "arabic-speech-commands-dataset/dataset"
    takes = load_takes(folder, pattern="{label}/{speaker}_*_*")
    train, test = _split(takes, set(sorted({str(take.speaker) for take in takes})[::5]))
    return [_at_speed(take, speed) for take in train for speed in SPEEDS], test


def noises(root: Path) -> dict[str, list[Floats]]:
    return {
        "White noise": [np.random.default_rng(0).standard_normal(60 * RATE, np.float32)],
        "Household noise": [audio.read(root / path).at_rate(RATE).samples for path in NOISES],
    }


def in_noise(takes: Sequence[Take], sources: Sequence[Floats], snr_db: float) -> list[Take]:
    """The takes, with noise `snr_db` below the mean power of each one's sentence."""
    rng = np.random.default_rng(0)
    noisy = {}
    for sentence in dict.fromkeys(take.segment.recording for take in takes):
        speech, source = sentence.samples, sources[int(rng.integers(len(sources)))]
        noise = source[rng.integers(len(source) - len(speech)) :][: len(speech)]
        gain = speech.std() / noise.std() / 10 ** (snr_db / 20)
        noisy[sentence] = Audio(speech + gain * noise, sentence.rate)
    return [replace(t, segment=Segment(noisy[t.segment.recording], t.segment.span)) for t in takes]


def _split(takes: Sequence[Take], unseen: set[str]) -> tuple[list[Take], list[Take]]:
    return [t for t in takes if t.speaker not in unseen], [t for t in takes if t.speaker in unseen]


def _at_speed(take: Take, speed: float) -> Take:
    recording = take.segment.recording
    return replace(take, segment=Segment(Audio(recording.samples, round(speed * recording.rate))))
