"""Every command at two sizes, ten times apart, on Arabic commands that no speed was tuned to."""

import itertools
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from benchmarks import commands, corpora
from benchmarks.commands import write_wav
from benchmarks.corpora import Sample
from benchmarks.tables import show
from fewwords import Audio, engines, load_takes

SCALES = (1, 10)
TAKES, ENTRIES, PHRASES, FILES = 1_200, 50, 100, 1_000
"""The smaller size of each kind of input."""
PHRASE_WORDS = 4
SPOKEN_PHRASES = 100
HOUR = 3_600

JOBS = {
    "1,200 / 12,000 takes of 40 words": [
        *(f"train takes{{n}} --engine {name} -o {name}{{n}}.fw" for name in engines.NAMES),
        *(f"evaluate takes{{n}} --engine {name} --folds 2" for name in engines.NAMES),
    ],
    "1,000 / 10,000 files": [f"recognize {name}1.fw files{{n}}" for name in engines.NAMES],
    "50 / 500 entries": [
        "train entries{n} -o entries{n}.fw",
        "recognize entries{n}.fw phrases1.wav",
    ],
    "100 / 1,000 phrases": [
        "listen embedding1.fw --stdin --rate 16000 --grammar phrases{n}.jsgf < phrases{n}.wav"
    ],
    "1 / 10 hours": [
        "recognize embedding1.fw hours{n}.wav",
        "listen embedding1.fw --stdin --rate 8000 < hours{n}.wav",
    ],
}
"""By the kind of input. `{n}` stands for the scale."""


def run(root: Path, draws: int) -> None:
    with tempfile.TemporaryDirectory() as name:
        write_inputs(root, Path(name))
        show("Sizes", ["Input", "Command", "Smaller", "Larger"], _rows(Path(name)))


def write_inputs(root: Path, folder: Path) -> None:
    corpus = load_takes(root / corpora.ARABIC[0], pattern="{label}/{speaker}_*_*")
    samples = [Sample(t.text.replace(" ", "-"), str(t.speaker), t.segment.audio) for t in corpus]
    rng = np.random.default_rng(0)
    takes: dict[str, list[Audio]] = {}
    for sample in samples:
        takes.setdefault(sample.label, []).append(sample.audio)
    pairs = rng.permutation(list(itertools.permutations(takes, 2)))

    def spoken(words: list[str]) -> list[Audio]:
        return [takes[word][rng.integers(len(takes[word]))] for word in words]

    for scale in SCALES:
        for number, sample in enumerate(samples[:: len(samples) // (TAKES * scale)]):
            name = f"takes{scale}/{sample.label}/{sample.speaker}/{number}.wav"
            write_wav(folder / name, [sample.audio])
        for number in rng.permutation(len(samples))[: FILES * scale]:
            write_wav(folder / f"files{scale}/{number}.wav", [samples[number].audio])
        for pair, number in itertools.product(pairs[: ENTRIES * scale], range(3)):
            write_wav(folder / f"entries{scale}/{' '.join(pair)}/{number}.wav", spoken(pair))
        phrases = rng.choice(list(takes), (PHRASES * scale, PHRASE_WORDS))
        rule = " | ".join(map(" ".join, phrases))
        (folder / f"phrases{scale}.jsgf").write_text(f"public <phrase> = {rule};")
        pause = Audio(np.zeros(samples[0].audio.rate, np.float32), samples[0].audio.rate)
        said = (clip for words in phrases[:SPOKEN_PHRASES] for clip in (*spoken(words), pause))
        write_wav(folder / f"phrases{scale}.wav", said)
        calls = [sample.audio.at_rate(corpora.CALL_RATE) for sample in samples[::10]]
        count = round(scale * HOUR / np.mean([call.seconds for call in calls]))
        write_wav(folder / f"hours{scale}.wav", itertools.islice(itertools.cycle(calls), count))


def _rows(folder: Path) -> Iterator[list[object]]:
    for kind, lines in JOBS.items():
        for line in lines:
            costs = [commands.fewwords(line.format(n=scale), folder) for scale in SCALES]
            engine = next((name for name in engines.NAMES if name in line), engines.DEFAULT)
            yield [kind, f"`{line.split()[0]}`, {engine}", *costs]
