"""Long lists: load time, the speed and memory of the search, and what pruning changes."""

import itertools
import multiprocessing
import random
import resource
import time
import warnings
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from unittest import mock

import numpy as np

from benchmarks import corpora
from benchmarks.corpora import DIGITS, Sample
from benchmarks.tables import percent, show
from fewwords import Audio, FewwordsWarning, Grammar, Model, audio, make_word_list, train
from recipes.mixing import as_call, joined, trimmed

UTTERANCES = 40
COMPARED_UTTERANCES = 400
LIVE_SECONDS = 0.1
SPOKEN_NAMES = ("amelia", "athena")

Case = tuple[str, list[Sample]]
"""A grammar, and some of its sentences said aloud."""


def run(root: Path, draws: int) -> None:
    cases: dict[str, Callable[[], Case]] = {
        "100,000 ten-digit numbers": lambda: _numbers(root, 100_000, UTTERANCES),
        "Ten digits with a Luhn check": lambda: _luhn(root),
        "10,000 names, each a new word": lambda: _names(root),
    }
    rows = []
    for name, case in cases.items():
        with multiprocessing.get_context("spawn").Pool(1) as pool:  # for its own peak memory
            rows.append([name, *pool.apply(_measure, case())])
    header = ["List", "Load, s", "File, × real time", "Live, × real time", "Peak MB"]
    show("Long lists, in CPU time", [*header, "Right, %", "Right with `--no-reject`, %"], rows)
    header = ["Said", "Utterances", "Changed", "Changed with `--no-reject`"]
    show("Pruning against the exact search, 2,000 numbers", header, _pruning(root))


def luhn_grammar(length: int) -> str:
    """A rule for each number of digits still to come, and each sum so far."""
    rules = [f"public <number> = <r{length}s0>;"]
    for left, total in itertools.product(range(1, length + 1), range(10)):
        options = []
        for digit, word in enumerate(DIGITS):
            after = (total + (digit if left % 2 else sum(divmod(2 * digit, 10)))) % 10
            if left > 1 or not after:
                options.append(f"{word} {{{digit}}}" + f" <r{left - 1}s{after}>" * (left > 1))
        rules.append(f"<r{left}s{total}> = {' | '.join(options)};")
    return "\n".join(rules)


def _digit_model() -> Model:
    warnings.simplefilter("ignore", FewwordsWarning)
    return train(make_word_list(DIGITS), language="en")


def _measure(jsgf: str, said: Sequence[Sample]) -> list[str]:
    model, times = _digit_model(), [time.process_time()]
    model.stream(corpora.CALL_RATE, grammar=(grammar := Grammar(jsgf)))
    times.append(time.process_time())
    right = [model.recognize(each.audio, grammar=grammar).text == each.label for each in said]
    times.append(time.process_time())
    for each in said:
        stream, samples = model.stream(each.audio.rate, grammar=grammar), each.audio.samples
        for chunk in np.array_split(samples, round(each.audio.seconds / LIVE_SECONDS)):
            stream.feed(chunk)
        stream.finish()
    times.append(time.process_time())
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6
    best = [model.recognize(s.audio, grammar=grammar, reject=False).text == s.label for s in said]
    load, *searches = np.diff(times)
    speeds = (f"{sum(each.audio.seconds for each in said) / search:.0f}" for search in searches)
    return [f"{load:.1f}", *speeds, f"{megabytes:.0f}", *map(percent, np.mean([right, best], 1))]


def _pruning(root: Path) -> Iterator[list[object]]:
    jsgf, listed = _numbers(root, 2_000, COMPARED_UTTERANCES)
    unlisted = _spoken(root, _random_numbers(COMPARED_UTTERANCES // 4, seed=1))

    def results() -> list[list[list[str]]]:
        model, grammar = _digit_model(), Grammar(jsgf)
        return [
            [
                [model.recognize(each.audio, grammar=grammar, reject=reject).text for each in said]
                for reject in (True, False)
            ]
            for said in (listed, unlisted)
        ]

    pruned = results()
    with mock.patch("fewwords.engines.embedding.search.states.ACTIVE_CELLS", 10**9):
        exact = results()
    for name, one, other in zip(("Listed", "Not listed"), pruned, exact, strict=True):
        yield [name, len(one[0]), *np.not_equal(one, other).sum(axis=1)]


def _numbers(root: Path, count: int, utterances: int) -> Case:
    numbers = _random_numbers(count, seed=0)
    return f"public <number> = {' | '.join(numbers)};", _spoken(root, numbers[:utterances])


def _luhn(root: Path) -> Case:
    grammar = Grammar(luhn_grammar(10))
    valid = [number for number in _random_numbers(20 * UTTERANCES, 0) if grammar.meaning(number)]
    return grammar.jsgf, _spoken(root, valid[:UTTERANCES])


def _names(root: Path) -> Case:
    """Made-up names of two or three syllables, and two real ones that people have recorded."""
    rng = random.Random(0)
    syllables = [*map("".join, itertools.product("bdfghjklmnprstvz", "aeiou", ["", *"lnrs"]))]
    names = dict.fromkeys(SPOKEN_NAMES)
    while len(names) < 10_000:
        names["".join(rng.choices(syllables, k=rng.randint(2, 3)))] = None
    folder = root / "ovos-ww-community-dataset/wake-words/en"
    said = [
        Sample(name, "", audio.read(path))
        for name in SPOKEN_NAMES
        for path in rng.sample(sorted((folder / name).glob("*.wav")), UTTERANCES // 2)
    ]
    return f"public <name> = {' | '.join(names)};", said


def _random_numbers(count: int, seed: int) -> list[str]:
    rng = random.Random(seed)
    return [" ".join(rng.choices(DIGITS, k=10)) for _ in range(count)]


def _spoken(root: Path, numbers: Sequence[str]) -> list[Sample]:
    """Each number joined from one FSDD speaker's digits. Every other one is a noisy call."""
    rng, noises = np.random.default_rng(0), corpora.load_noises(root)
    takes: dict[str, dict[str, list[Audio]]] = {}
    for take in corpora.load_isolated(root, "FSDD"):
        takes.setdefault(take.speaker, {}).setdefault(DIGITS[int(take.label)], []).append(
            take.audio
        )
    said = []
    for index, number in enumerate(numbers):
        own = takes[speaker := str(rng.choice(list(takes)))]
        clip = joined([trimmed(own[w][rng.integers(len(own[w]))]) for w in number.split()], 0.05)
        if index % 2:
            clip = as_call(clip, noises[rng.integers(len(noises))], 15, rng)
        said.append(Sample(number, speaker, clip))
    return said
