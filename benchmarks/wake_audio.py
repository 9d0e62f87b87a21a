"""The audio of the wake-word benchmark, as clips of PCM that are played one after another."""

import csv
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from benchmarks import corpora
from fewwords import Audio, audio
from recipes import mixing

RATE = 16_000
SENTENCES = "whisper/dataset"
HOURS = 10
SNR_DB = 10
TEACHING_TAKES = 5
PEAK = 0.9


class WakeWord(NamedTuple):
    word: str
    source: str
    """Whose takes they are: a key of `TAKES`."""
    spoken_in: tuple[str, ...] = ()
    """The background's clips that hold the word."""


TAKES = {
    "OpenVoiceOS": "ovos-ww-community-dataset/wake-words/en/{}/*.wav",
    "Picovoice": "wake-word-benchmark/audio/{}/*.*",
}
COMPUTER_CLIPS = tuple(
    f"common_voice_en_{n}" for n in (37040032, 37045835, 37050990, 37109721, 37116276, 37201197)
)
"""Model-labelled: Whisper-base transcribed the clips that each system scored highest."""
WORDS = (
    WakeWord("computer", "OpenVoiceOS", COMPUTER_CLIPS),
    *(WakeWord(word, "OpenVoiceOS") for word in ("athena", "amelia")),
    WakeWord("computer", "Picovoice", COMPUTER_CLIPS),
    *(
        WakeWord(word, "Picovoice")
        for word in ("alexa", "jarvis", "smart mirror", "snowboy", "view glass")
    ),
)


@cache
def background(root: Path) -> dict[str, bytes]:
    """The `sentences` as PCM, which takes longer to decode than to listen to."""
    return {name: clip.to_pcm() for name, clip in sentences(root)}


def sentences(root: Path) -> Iterator[tuple[str, Audio]]:
    """Common Voice's clips by name, less the validated ones, which recipes may use."""
    folder, seconds = root / SENTENCES, 0.0
    with (folder / "validated.tsv").open(encoding="utf-8") as file:
        rows = csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE)
        validated = {row["path"] for row in rows}
    for path in sorted(folder.glob("clips/*.mp3")):
        if path.name not in validated and seconds < 3_600 * HOURS:
            clip = audio.read(path).at_rate(RATE)
            seconds += clip.seconds
            yield path.stem, clip


def takes(root: Path, wake: WakeWord) -> tuple[list[Audio], list[Audio]]:
    """The takes to teach with, drawn at random, and the rest."""
    pattern = TAKES[wake.source].format(wake.word)
    paths = sorted(root.glob(pattern))
    if not paths:
        raise SystemExit(f"{root / pattern} is missing. docs/benchmarks.md says where it is.")
    order = np.random.default_rng(0).permutation(len(paths))
    clips = [audio.read(paths[index]).at_rate(RATE) for index in order]
    return clips[:TEACHING_TAKES], clips[TEACHING_TAKES:]


def conditions(root: Path, tests: list[Audio]) -> tuple[list[Audio], list[Audio]]:
    """Each take with a second before and after it, clean and in kitchen noise."""
    kitchen = audio.read(root / corpora.NOISES[0]).at_rate(RATE).samples
    rng, clean = np.random.default_rng(0), [mixing.padded(clip, 1, 1) for clip in tests]
    noisy = [_unclipped(mixing.with_noise(clip, kitchen, SNR_DB, rng)) for clip in clean]
    return clean, noisy


def _unclipped(clip: Audio) -> Audio:
    return Audio(clip.samples / max(1, np.abs(clip.samples).max() / PEAK), clip.rate)
