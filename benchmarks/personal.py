"""Three takes by one speaker, tested on that speaker's other takes, also slowed and halting."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
from librosa.effects import time_stretch

import fewwords
from benchmarks import corpora
from benchmarks.corpora import Sample
from benchmarks.outcomes import mistakes
from benchmarks.tables import percent, show
from fewwords import Audio
from recipes.mixing import halting

OWN_TAKES = 3
SLOWNESS = (1.5, 2.5)
CORPORA = ("Gujarati", "FSDD")


def run(root: Path, draws: int) -> None:
    columns = [_errors(corpora.load_isolated(root, name)) for name in CORPORA]
    show(
        "Three takes by the user: error in percent on that user's other takes",
        ["Training takes", "Test takes", *CORPORA],
        ([*manners, *(percent(each[manners]) for each in columns)] for manners in columns[0]),
    )


def slowed(clip: Audio, rng: np.random.Generator) -> Audio:
    """At the same pitch, by a phase vocoder."""
    rate, window = 1 / rng.uniform(*SLOWNESS), 2 ** round(np.log2(0.032 * clip.rate))
    return Audio(time_stretch(clip.samples, rate=rate, n_fft=window), clip.rate)


def _errors(samples: list[Sample]) -> dict[tuple[str, str], float]:
    rng = np.random.default_rng(0)
    pairs = {("As recorded", "As recorded"): (samples, samples)}
    for manner, change in (("Slowed", slowed), ("Halting", halting)):
        changed = [replace(sample, audio=change(sample.audio, rng)) for sample in samples]
        pairs |= {("As recorded", manner): (samples, changed), (manner, manner): (changed, changed)}
    return {manners: float(np.mean(list(_own_mistakes(*pair)))) for manners, pair in pairs.items()}


def _own_mistakes(training: Sequence[Sample], tests: Sequence[Sample]) -> Iterator[bool]:
    """`training` and `tests` are versions of the same takes, and none serves as both."""
    takes: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index in np.random.default_rng(0).permutation(len(training)):
        takes[training[index].speaker][training[index].label].append(index)
    for own in takes.values():
        model = fewwords.train(
            [training[i].as_take() for said in own.values() for i in said[:OWN_TAKES]]
        )
        yield from mistakes(model, [tests[i] for said in own.values() for i in said[OWN_TAKES:]])
