"""Typed entries: alone, with takes, beside recorded entries and added to a model."""

import itertools
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

import fewwords
from benchmarks import commands, corpora, strings
from benchmarks.corpora import Sample
from benchmarks.outcomes import mistakes
from benchmarks.rejection import teach_some
from benchmarks.tables import percent, show
from fewwords import Model, Take, TypedEntry, engines
from fewwords.engines.protocol import Caching
from fewwords.training import MAX_ENTRIES

LANGUAGES = {"Gujarati": "gu", "Lithuanian": "lt", "FSDD": "en", "Speech Commands": "en"}
"""A label is its own spelling, and a numeral is read in the language."""
STRING_LANGUAGES = {"Malayalam": "ml", "AN4": "en"}
TESTS_A_DRAW = 300
"""A seeded sample of the other speakers' takes, which every way of teaching shares."""
CLIPS = 200
REPEATS = 5
SYLLABLES = [onset + vowel for onset in "bdfgklmnprstv" for vowel in "aeiou"]


class Draw:
    """The ways to teach the words of `takes`, which have one take of each by each speaker."""

    def __init__(self, takes: list[Take], language: str, train: Callable[..., Model], seed: int):
        self._takes = takes
        self._train = train
        self._train_with_text = partial(train, language=language)
        self.words = np.random.default_rng([seed, 2]).permutation(_words(takes)).tolist()
        self.first_half = self.words[: len(self.words) // 2]

    def text(self) -> Model:
        return self._train_with_text(_typed(self.words))

    def takes(self) -> Model:
        return self._train(self._takes)

    def text_and_takes(self) -> Model:
        return self._train_with_text(self._takes)

    def one_wrong_spelling(self) -> Model:
        """The worst kind of wrong spelling is that of another entry."""
        return self._train_with_text([*self._takes, TypedEntry(*self.words[:2])])

    def all_wrong_spellings(self) -> Model:
        pairs = itertools.pairwise([*self.words, self.words[0]])
        return self._train_with_text([*self._takes, *itertools.starmap(TypedEntry, pairs)])

    def half_typed(self) -> Model:
        """With IPA and no language, the recorded half gets no help from its labels."""
        phones = self.text().pronunciations
        typed = [TypedEntry(word, f"/{phones[word][0]}/") for word in self.first_half]
        return self._train([*typed, *(t for t in self._takes if t.text not in self.first_half)])

    def grown_by_speakers(self) -> Model:
        return self._grown(lambda take: take.speaker == self._takes[-1].speaker)

    def grown_by_entries(self) -> Model:
        return self._grown(lambda take: take.text in self.first_half)

    def _grown(self, is_old: Callable[[Take], bool]) -> Model:
        old = self._train(list(filter(is_old, self._takes)))
        return self._train([old, *itertools.filterfalse(is_old, self._takes)])


Teaching = tuple[int, Callable[[Draw], Model]]
"""The number of training speakers, who are left out of the test, and the way to teach."""

COMPARED: dict[str, Teaching] = {
    "Text": (1, Draw.text),
    "1 speaker": (1, Draw.takes),
    "Text and 1 speaker": (1, Draw.text_and_takes),
    "5 speakers": (5, Draw.takes),
    "Text and 5 speakers": (5, Draw.text_and_takes),
}
STRESSED: dict[str, Teaching] = {
    "1 speaker, one spelling wrong": (1, Draw.one_wrong_spelling),
    "1 speaker, all spellings wrong": (1, Draw.all_wrong_spellings),
    "5 speakers, one spelling wrong": (5, Draw.one_wrong_spelling),
    "1 speaker's model, grown by 4 speakers": (5, Draw.grown_by_speakers),
    "5 speakers' model of half the words, grown by the rest": (5, Draw.grown_by_entries),
}


def run(root: Path, draws: int) -> None:
    show_costs(root)
    show(
        "Strings from text", ["Corpus", "System", "Word error %", "String error %"], _strings(root)
    )
    tests = [Corpus(root, name, draws) for name in LANGUAGES]
    header = ["Taught by", *LANGUAGES, "Mean"]
    show(
        "Error in percent",
        header,
        (_row(name, [c.error(how) for c in tests]) for name, how in (COMPARED | STRESSED).items()),
    )
    show(
        "Half of the words are taught: accepted and right / impostors accepted, in percent",
        header,
        (_row(name, [c.accept_rates(how) for c in tests]) for name, how in COMPARED.items()),
    )
    show(
        "Half of the words are typed and half recorded: error on each half, in percent",
        header,
        (
            _row(name, [c.error_by_half((count, Draw.half_typed)) for c in tests])
            for name, count in (("1 speaker", 1), ("5 speakers", 5))
        ),
    )


class Corpus:
    def __init__(self, root: Path, name: str, draws: int) -> None:
        self._samples = corpora.load_isolated(root, name)
        self._language = LANGUAGES[name]
        self._seeds = range(draws)
        engine = engines.create(engines.DEFAULT)
        assert isinstance(engine, Caching)
        self._train = partial(fewwords.train, engine=engine.with_cache())

    def error(self, teaching: Teaching) -> list[float]:
        return [self._mistakes(teaching)[0].mean()]

    def error_by_half(self, teaching: Teaching) -> list[float]:
        is_wrong, in_first_half = self._mistakes(teaching)
        return [is_wrong[in_first_half].mean(), is_wrong[~in_first_half].mean()]

    def accept_rates(self, teaching: Teaching) -> list[float]:
        speakers, teach = teaching
        right, false = [], []
        for seed in self._seeds:
            taught, _, tests = teach_some(self._samples, speakers, seed)
            model = teach(self._draw(taught, seed))
            for test in _sample(tests, seed):
                text = model.recognize(test.audio).text
                if test.label in model.entries:
                    right.append(text == test.label)
                else:
                    false.append(bool(text))
        return [float(np.mean(right)), float(np.mean(false))]

    def _mistakes(self, teaching: Teaching) -> NDArray[np.bool_]:
        """Shape (2, tests): whether each was wrong, and whether it is of the first half's words."""
        speakers, teach = teaching
        rows: list[NDArray[np.bool_]] = []
        for seed in self._seeds:
            train, test = corpora.draw_speakers(self._samples, speakers, seed)
            draw = self._draw([self._samples[index] for index in train], seed)
            tests = _sample([self._samples[index] for index in test], seed)
            in_first_half = np.isin([test.label for test in tests], draw.first_half)
            rows.append(np.stack([mistakes(teach(draw), tests), in_first_half]))
        return np.hstack(rows)

    def _draw(self, samples: Sequence[Sample], seed: int) -> Draw:
        return Draw([sample.as_take() for sample in samples], self._language, self._train, seed)


def show_costs(root: Path) -> None:
    names = ["".join(parts) for parts in itertools.product(SYLLABLES, repeat=3)]
    many = np.random.default_rng(0).choice(names, MAX_ENTRIES, replace=False).tolist()
    rows: list[list[object]] = []
    with tempfile.TemporaryDirectory() as folder:
        for words in (list(corpora.DIGITS), many):
            Path(folder, "words.txt").write_text("\n".join(words))
            cost = commands.fewwords("train words.txt --language en -o m.fw", Path(folder), runs=3)
            rows.append([f"`train`, {len(words):,} typed entries", cost])
    samples = corpora.load_isolated(root, "Speech Commands")
    train, test = corpora.draw_speakers(samples, 5, seed=0)
    draw = Draw([samples[index].as_take() for index in train], "en", fewwords.train, seed=0)
    models = {"recorded": draw.takes(), "typed": draw.text()}
    clips = [samples[index] for index in test[:CLIPS]]
    # Taking turns keeps a slow spell of the machine from falling on one model.
    times = np.median([[_time(m, clips) for m in models.values()] for _ in range(REPEATS)], axis=0)
    for kind, milliseconds in zip(models, times, strict=True):
        rows.append([f"Recognise with ten {kind} entries", f"{milliseconds:.2f} ms a second"])
    show("The cost of typed entries", ["Task", "Cost"], rows)


def _time(model: Model, clips: Sequence[Sample]) -> float:
    started = time.process_time()
    for clip in clips:
        model.recognize(clip.audio)
    return 1000 * (time.process_time() - started) / sum(clip.audio.seconds for clip in clips)


def _strings(root: Path) -> Iterator[list[str]]:
    for name, language in STRING_LANGUAGES.items():
        samples = corpora.load_strings(root, name)
        words = _words([sample.as_take() for sample in samples])
        model = fewwords.train(_typed(words), language=language)
        for system, reject in (("fewwords", True), ("fewwords --no-reject", False)):
            pairs = [(s.label, model.recognize(s.audio, reject=reject).text) for s in samples]
            yield [name, system, *strings.errors(pairs)]


def _sample(tests: Sequence[Sample], seed: int) -> list[Sample]:
    order = np.random.default_rng([seed, 3]).permutation(len(tests))
    return [tests[index] for index in order[:TESTS_A_DRAW].tolist()]


def _words(takes: Sequence[Take]) -> list[str]:
    return sorted({word for take in takes for word in take.entries})


def _typed(words: Sequence[str]) -> list[TypedEntry]:
    return [TypedEntry(word, word) for word in words]


def _row(name: str, by_corpus: Sequence[Sequence[float]]) -> list[str]:
    cells = (*by_corpus, np.mean(by_corpus, axis=0))
    return [name, *(" / ".join(map(percent, cell)) for cell in cells)]
