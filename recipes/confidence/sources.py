"""The speech and noise on which the confidence is fitted. No benchmark uses their languages."""

import csv
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

import numpy as np

import fewwords
from fewwords import Audio, Segment, Take, audio
from fewwords.audio import Floats
from fewwords.engines.embedding import bundle
from fewwords.engines.embedding.encoder.network import SPEECH
from fewwords.engines.embedding.training.augment import TELEPHONE_RATE
from fewwords.engines.embedding.training.screening import CLEAR_SPEECH
from recipes.confidence.spellings import MANDARIN
from recipes.mixing import padded

RATE = 16_000
WORD_CORPORA = {
    "Arabic": (
        "arabic-speech-commands-dataset",
        r"dataset/(?P<word>[^/]+)/(?P<speaker>\d+)_NO_0[1-4]",
    ),
    # Word 07 differs from 06 in tone alone, which the encoder does not hear.
    "Mandarin": ("DSPSpeech-20", r"(?P<speaker>\d+)/\d+-(?P<word>0[0-689]|1[01])-0[1-3]\.wav"),
    "Serbian": ("voice-command-recognition", r"dataset/(?P<word>[a-z]+)-(?P<speaker>\d+-\d\d)"),
}
SENTENCES = "rsample-100-cv-corpus-6.1-2020-12-11"
BENCHMARK_LANGUAGES = {"en", "gu", "lt", "ml"}
SENTENCE_COUNT = 1_200
COMMAND_LANGUAGES = (
    *("ca", "cs", "cy", "de", "el", "es", "et", "eu", "fi", "fr", "hu"),
    *("id", "it", "lv", "nl", "pl", "pt", "ro", "ru", "sl", "sv-SE", "tr"),
)
COMMAND_WORDS = range(3, 13)
NOISES = ("birds", "boat", "fireplace", "summer-night", "wind")
BABBLE_VOICES = 6
MIN_WORD_FRAMES = 8
"""A take with less clear speech is a failed recording."""

type Words = dict[str, dict[str, list[Audio]]]
"""Takes by speaker, then by word. Each speaker has every word."""


class Sentence(NamedTuple):
    audio: Audio
    words: list[str]


@dataclass(frozen=True)
class Sources:
    words: dict[str, Words]
    sentences: list[Audio]
    commands: dict[str, list[Sentence]]
    """By language."""
    noises: list[Floats]
    """At 8 kHz."""


def load(data: Path, rng: np.random.Generator) -> Sources:
    words = {
        name: _read_words(data / folder, rule) for name, (folder, rule) in WORD_CORPORA.items()
    }
    words["Mandarin syllables"] = _cut_syllables(words["Mandarin"])
    paths = sentence_paths(data / SENTENCES)
    sentences = [_read(paths[index]) for index in rng.permutation(len(paths))[:SENTENCE_COUNT]]
    noises = [audio.read(next(data.glob(f"blanket/**/{name}.ogg"))) for name in NOISES]
    noises += [_babble(sentences[start::200][:BABBLE_VOICES]) for start in range(3)]
    commands = {code: list(_commands(data / SENTENCES / code)) for code in COMMAND_LANGUAGES}
    narrow = [noise.at_rate(TELEPHONE_RATE).samples for noise in noises]
    return Sources(words, sentences, commands, narrow)


def sentence_paths(folder: Path) -> list[Path]:
    """Common Voice's clips, which lie in a folder for each locale."""
    paths = sorted(folder.glob("*/clips/*.mp3"))
    return [path for path in paths if path.parts[-3].split("-")[0] not in BENCHMARK_LANGUAGES]


def _commands(folder: Path) -> Iterator[Sentence]:
    """The sentences that are as short as a command, and have only plain words."""
    with (folder / "validated.tsv").open(encoding="utf-8") as table:
        for row in csv.DictReader(table, delimiter="\t", quoting=csv.QUOTE_NONE):
            words = re.sub(r"[.,!?;:]", " ", row["sentence"].lower()).split()
            if len(words) in COMMAND_WORDS and "".join(words).isalpha():
                yield Sentence(_read(folder / "clips" / row["path"]), words)


def _read(path: Path) -> Audio:
    return audio.read(path).at_rate(RATE)


def _read_words(folder: Path, rule: str) -> Words:
    matches = ((re.search(rule, path.as_posix()), path) for path in sorted(folder.rglob("*.wav")))
    takes = [(match["speaker"], match["word"], _read(path)) for match, path in matches if match]
    if not takes:
        raise SystemExit(f"{folder} holds no takes. README.md says where to get it.")
    return _by_speaker(takes)


def _by_speaker(takes: Iterable[tuple[str, str, Audio]]) -> Words:
    words: Words = defaultdict(dict)
    encoder = bundle.encoder()
    for speaker, word, clip in takes:
        if (encoder.encode(clip)[:, SPEECH] > CLEAR_SPEECH).sum() >= MIN_WORD_FRAMES:
            words[speaker].setdefault(word, []).append(clip)
    count = max(map(len, words.values()))
    return {speaker: said for speaker, said in words.items() if len(said) == count}


def _cut_syllables(words: Words) -> Words:
    """Short words, many of which rhyme, cut from the Mandarin ones at model-labelled boundaries."""
    takes = [
        Take(tuple(MANDARIN[word].split()), Segment(clip), speaker)
        for speaker, said in words.items()
        for word, clips in said.items()
        for clip in clips
    ]
    model = fewwords.train(takes)
    return _by_speaker(
        (str(take.speaker), part.word, _faded(take.segment.audio.cut(part.start, part.end)))
        for take in takes
        for part in model.align(take.segment.audio, take.text).words
    )


def _faded(clip: Audio) -> Audio:
    """With no click at either cut."""
    ramp = np.arange(len(clip.samples), dtype=np.float32) / (0.015 * clip.rate)
    faded = (clip.samples - clip.samples.mean()) * np.minimum(1, np.minimum(ramp, ramp[::-1]))
    return padded(Audio(faded, clip.rate), 0.1, 0.1)


def _babble(voices: list[Audio]) -> Audio:
    tracks = [np.resize(voice.samples / voice.samples.std(), 30 * RATE) for voice in voices]
    return Audio(np.sum(tracks, axis=0), RATE)
