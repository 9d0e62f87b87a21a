"""Digit strings of unknown length, learnt from untimed transcripts, on unseen speakers."""

import itertools
from collections.abc import Iterator, Sequence
from pathlib import Path

import fewwords
from benchmarks import corpora
from benchmarks.corpora import Sample, cut_into_words
from benchmarks.peers.sphinx import Sphinx
from benchmarks.tables import percent, show
from fewwords.evaluation.alignment import align

FOLDS = 4
SPHINX_PENALTIES = (0.65, 1e-2, 1e-3, 1e-4, 1e-5, 1e-6, 1e-8)
"""The first is its default. The best is chosen on the test strings, which favours the peer."""


def run(root: Path, draws: int) -> None:
    malayalam, an4 = (corpora.load_strings(root, name) for name in ("Malayalam", "AN4"))
    calls = corpora.as_noisy_calls(malayalam, corpora.load_noises(root))
    rows = [
        *_product_rows("Malayalam", malayalam, malayalam),
        *_product_rows("Malayalam, isolated digits to noisy calls", malayalam, calls, cut=True),
        *_product_rows("AN4", an4, an4),
    ]
    words = sorted({word for sample in an4 for word in sample.label.split()})
    peer = {}
    for penalty in SPHINX_PENALTIES:
        sphinx = Sphinx(words, wip=penalty)
        peer[penalty] = [(sample.label, sphinx.recognize(sample.audio)) for sample in an4]
    best = min(peer, key=lambda penalty: _word_errors(peer[penalty]))
    rows.append(["AN4", f"PocketSphinx, insertion penalty {best:g}", *errors(peer[best])])
    show("Strings", ["Corpus", "System", "Word error %", "String error %"], rows)
    show(
        "Strings accepted under a word count: right / wrong",
        ["Corpus", "Strings", "One too few", "The true count", "One too many"],
        [_count_row("Malayalam", malayalam), _count_row("AN4", an4)],
    )


def folds(samples: Sequence[Sample]) -> Iterator[tuple[list[Sample], list[int]]]:
    """The strings to train on, and the indices of those by the speakers left out."""
    speakers = sorted({sample.speaker for sample in samples})
    for fold in range(FOLDS):
        left_out = speakers[fold::FOLDS]
        test = [index for index, sample in enumerate(samples) if sample.speaker in left_out]
        yield [sample for sample in samples if sample.speaker not in left_out], test


def _product_rows(
    name: str, samples: list[Sample], heard: list[Sample], *, cut: bool = False
) -> Iterator[list[str]]:
    models = [
        (fewwords.train([s.as_take() for s in (cut_into_words(train) if cut else train)]), test)
        for train, test in folds(samples)
    ]
    for system, reject in (("fewwords", True), ("fewwords --no-reject", False)):
        pairs = [
            (heard[index].label, model.recognize(heard[index].audio, reject=reject).text)
            for model, test in models
            for index in test
        ]
        yield [name, system, *errors(pairs)]


def _count_row(name: str, samples: list[Sample]) -> list[object]:
    accepted: dict[int, list[bool]] = {-1: [], 0: [], 1: []}
    for train, test in folds(samples):
        model = fewwords.train([sample.as_take() for sample in train])
        for sample, offset in itertools.product((samples[index] for index in test), accepted):
            if text := model.recognize(sample.audio, words=len(sample.label.split()) + offset).text:
                accepted[offset].append(text == sample.label)
    return [name, len(samples), *(f"{sum(r)} / {r.count(False)}" for r in accepted.values())]


def _word_errors(pairs: list[tuple[str, str]]) -> int:
    return sum(a != b for said, heard in pairs for a, b in align(said.split(), heard.split()))


def errors(pairs: list[tuple[str, str]]) -> list[str]:
    wrong, words = _word_errors(pairs), sum(len(said.split()) for said, _ in pairs)
    strings = sum(said != heard for said, heard in pairs) / len(pairs)
    return [f"{percent(wrong / words)} ({wrong} of {words})", percent(strings)]
