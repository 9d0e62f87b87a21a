"""The benchmark's corpora, each a folder under one root, and the noisy-call condition."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from fewwords import Segment, Take, audio, load_takes, train
from fewwords.audio import Audio, Floats
from fewwords.corpus.spelling import normalise
from recipes.mixing import as_call

ISOLATED = {
    "Gujarati": (
        "free-spoken-gujarati-digit-dataset",
        # Three file names are misspelt, so the speaker comes from the folders.
        r"^(?P<speaker>R\d[^/]*/S\d+)/[^/]*(?P<label>\d)\D*\.wav$",
    ),
    "Lithuanian": ("lt_speech_commands/dataset", r"^(?P<label>[^_/][^/]*)/(?P<speaker>\d+)_"),
    "FSDD": ("fsdd/recordings", r"^(?P<label>\d)_(?P<speaker>[a-z]+)_"),
    "Speech Commands": (
        "PICO-tinyML-benchmark/MLTK_keyworkSpotting/dataset",
        r"^(?P<label>[a-z]+)/(?P<speaker>[0-9a-f]+)_",
    ),
}
ARABIC = ("arabic-speech-commands-dataset/dataset", r"^(?P<label>[a-z]+)/(?P<speaker>\d+)_")
"""The encoder was trained on these, so they never measure the default engine."""
NOISES = (
    "speech-to-intent-benchmark/data/noise/kitchen.wav",
    "arabic-speech-commands-dataset/background_noise/boiler.wav",
    "arabic-speech-commands-dataset/background_noise/washing_machine.wav",
)
CALL_RATE = 8_000
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")


@dataclass(frozen=True, eq=False)
class Sample:
    label: str
    speaker: str
    audio: Audio

    def as_take(self) -> Take:
        return Take(tuple(self.label.split()), Segment(self.audio), self.speaker)


def load_isolated(root: Path, name: str) -> list[Sample]:
    """The takes of one corpus of single words, as recorded."""
    folder, pattern = ARABIC if name == "Arabic" else ISOLATED[name]
    samples = []
    for path in sorted((root / folder).rglob("*.wav")):
        relative = unicodedata.normalize("NFC", path.relative_to(root / folder).as_posix())
        if match := re.search(pattern, relative):
            samples.append(Sample(match["label"], match["speaker"], audio.read(path)))
    if not samples:
        raise SystemExit(
            f"{root / folder} holds no takes. docs/benchmarks.md says where to get it."
        )
    return samples


def load_strings(root: Path, name: str) -> list[Sample]:
    """The "AN4" or "Malayalam" digit strings. Each label is a transcript."""
    if name == "AN4":
        takes = load_takes(root / "an4-digits/manifest.csv")
        return [Sample(take.text, str(take.speaker), take.segment.audio) for take in takes]
    raw = root / "Malayalam-ASR-for-digits/raw"
    texts = {path.stem: path.read_text(encoding="utf-8") for path in raw.glob("text/*/*.lab")}
    return [
        Sample(normalise(texts[path.stem]), path.stem.split("_")[0], audio.read(path))
        for path in sorted(raw.glob("waves/*/*.wav"))
    ]


def cut_into_words(strings: Sequence[Sample]) -> list[Sample]:
    """Each word as a recording of its own, at model-labelled boundaries."""
    model = train([string.as_take() for string in strings])
    return [
        Sample(word.word, string.speaker, string.audio.cut(word.start, word.end))
        for string in strings
        for word in model.align(string.audio, string.label).words
    ]


def load_noises(root: Path) -> list[Floats]:
    return [audio.read(root / path).at_rate(CALL_RATE).samples for path in NOISES]


def as_noisy_calls(samples: list[Sample], noises: list[Floats], snr_db: float = 10) -> list[Sample]:
    """The takes at 8 kHz in mu-law, with noise `snr_db` below each one's loudest 200 ms."""
    rng = np.random.default_rng(0)
    return [
        replace(sample, audio=as_call(sample.audio, noises[rng.integers(len(noises))], snr_db, rng))
        for sample in samples
    ]


def draw_speakers(samples: list[Sample], count: int, seed: int) -> tuple[list[int], list[int]]:
    """Indices to train on (one take of each word by `count` speakers) and to test (the others)."""
    rng = np.random.default_rng(seed)
    labels = sorted({sample.label for sample in samples})
    takes: dict[str, dict[str, list[int]]] = {}
    for index, sample in enumerate(samples):
        takes.setdefault(sample.speaker, {}).setdefault(sample.label, []).append(index)
    complete = sorted(speaker for speaker, said in takes.items() if len(said) == len(labels))
    chosen = rng.choice(complete, count, replace=False).tolist()
    train = [int(rng.choice(takes[speaker][label])) for speaker in chosen for label in labels]
    return train, [index for index, sample in enumerate(samples) if sample.speaker not in chosen]
