"""Fits the weights that turn evidence into confidence. Run it after any change to the encoder.

It uses no Gujarati, no Lithuanian, no Malayalam digits and none of the false-alarm audio, so that
the benchmark shows how the calibration carries over.
"""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import StandardScaler

import fewwords
from benchmarks import corpora, strings
from benchmarks.corpora import Sample
from benchmarks.rejection import teach_half
from benchmarks.tables import percent, show
from fewwords import Audio, audio
from fewwords.engines.embedding import EmbeddingClassifier, bundle
from fewwords.engines.embedding.acoustics import Heard
from fewwords.engines.embedding.confidence import Evidence, Judge
from fewwords.engines.embedding.graph import Stretch
from fewwords.evaluation.alignment import align

TESTS_PER_DRAW = 250
SEQUENCES_PER_DRAW = 60
TRAINING_SPEAKERS = (5, 5, 5, 5, 3, 2, 1, 1)
IMPOSTOR_WEIGHT = 1.5
"""How much more than a miss a false accept weighs."""

Row = tuple[Sequence[float], bool]
"""A decoded word's evidence, and whether that word was really said."""


@dataclass(frozen=True, eq=False)
class _Recorder(Judge):
    """Accepts every word, and keeps its evidence."""

    seen: list[Sequence[float]] = field(default_factory=list)

    def confidences(self, stretches: Sequence[Stretch], heard: Heard) -> list[float]:
        evidence = self.evidence(stretches, heard).tolist()
        self.seen.extend(evidence)
        return [1.0] * len(evidence)


def run(root: Path, draws: int) -> None:
    rows = [*_isolated_rows(root), *_string_rows(root), *_phrase_rows(root)]
    evidence, is_right = map(np.array, zip(*rows, strict=True))
    weights = np.where(is_right, 1, IMPOSTOR_WEIGHT)
    scaler = StandardScaler().fit(evidence)
    fitted = LogisticRegression(C=0.3).fit(scaler.transform(evidence), is_right, weights)
    slopes = fitted.coef_[0] / scaler.scale_
    calibration = {
        "weights": Evidence(*slopes.round(3).tolist())._asdict(),
        "bias": round(float(fitted.intercept_[0] - slopes @ scaler.mean_), 3),
    }
    Path(str(bundle.FOLDER / "calibration.json")).write_text(
        json.dumps(calibration, indent=2) + "\n"
    )
    fifth = (5 * fitted.predict_proba(scaler.transform(evidence))[:, 1]).astype(int).clip(max=4)
    show(
        "Calibration, on the words that it was fitted to",
        ["Confidence", "Words", "Right %"],
        (
            [f"{n / 5} to {(n + 1) / 5}", (fifth == n).sum(), percent(is_right[fifth == n].mean())]
            for n in range(5)
        ),
    )


def _isolated_rows(root: Path) -> Iterator[Row]:
    noises, rng = corpora.load_noises(root), np.random.default_rng(0)
    sentences = [
        Sample("", "", audio.read(path)) for path in sorted(root.glob("timit/*/s[ix]*.wav"))
    ]
    for name in ("FSDD", "Speech Commands", "Arabic"):
        samples = corpora.load_isolated(root, name, "*_0[1-3].wav" if name == "Arabic" else "*.wav")
        for seed, speakers in enumerate(TRAINING_SPEAKERS):
            lessons, _, others = teach_half(samples, speakers, seed)
            if seed == len(TRAINING_SPEAKERS) - 1:  # the personal case, and its guests
                own = [sample for sample in samples if sample.speaker == lessons[0].speaker]
                labels = {lesson.label for lesson in lessons}
                lessons = [s for label in labels for s in [s for s in own if s.label == label][:3]]
            tests = [others[index] for index in rng.choice(len(others), TESTS_PER_DRAW)]
            tests += corpora.as_noisy_calls(tests[: TESTS_PER_DRAW // 3], noises)
            model = _train(lessons)
            yield from _rows(model, tests + sentences * (name == "Arabic" and seed < 3))
            if name == "FSDD":
                yield from _sequence_rows(model, others, rng)


def _sequence_rows(
    model: fewwords.Model, samples: Sequence[Sample], rng: np.random.Generator
) -> Iterator[Row]:
    """Words in a row: with an impostor among them, or with one fewer than is asked for."""
    taught = [sample for sample in samples if sample.label in model.entries]
    for number in range(SEQUENCES_PER_DRAW):
        first = taught[rng.integers(len(taught))]
        pool = [s for s in (samples if number % 2 else taught) if s.speaker == first.speaker]
        said = [first, *(pool[index] for index in rng.integers(len(pool), size=2))]
        gap = (0, int(rng.uniform(0, 0.3) * first.audio.rate))
        joined = Audio(
            np.concatenate([np.pad(s.audio.samples, gap) for s in said]), first.audio.rate
        )
        sequence = Sample(" ".join(sample.label for sample in said), first.speaker, joined)
        yield from _rows(model, [sequence], words=None if number % 2 else len(said) + 1)


def _phrase_rows(root: Path) -> Iterator[Row]:
    """Entries that last several seconds."""
    takes = fewwords.load_takes(root / "malayalam-phrases/manifest.csv")
    samples = [Sample(t.text.replace(" ", "_"), str(t.speaker), t.segment.audio) for t in takes]
    for fold, (train, test) in enumerate(strings.folds(samples)):
        taught = sorted({sample.label for sample in samples})[fold % 2 :: 2]
        model = _train([sample for sample in train[:: 1 + fold] if sample.label in taught])
        tests = [samples[index] for index in test]
        yield from _rows(model, tests)
        yield from _rows(model, tests, words=1)


def _string_rows(root: Path) -> Iterator[Row]:
    """Whole vocabularies, then vocabularies that lack one word, so that strings hold impostors."""
    samples, noises = corpora.load_strings(root, "AN4"), corpora.load_noises(root)
    for (train, test), missing in zip(
        strings.folds(samples), ("two", "five", "six", "nine"), strict=True
    ):
        tests = [samples[index] for index in test]
        yield from _rows(_train(train), tests + corpora.as_noisy_calls(tests, noises))
        yield from _rows(_train([s for s in train if missing not in s.label.split()]), tests)


def _train(lessons: Sequence[Sample]) -> fewwords.Model:
    return fewwords.train([lesson.as_take() for lesson in lessons])


def _rows(
    model: fewwords.Model, tests: Sequence[Sample], words: int | None = None
) -> Iterator[Row]:
    assert isinstance(model.classifier, EmbeddingClassifier)
    judge = model.classifier.judge
    model.classifier.judge = recorder = _Recorder(judge.weights, judge.bias, judge.traits)
    for test in tests:
        recorder.seen.clear()
        heard = [
            word.word for word in model.recognize(test.audio, words=words, reject=not words).words
        ]
        pairs = align(test.label.split(), heard)
        is_right = [said == word for said, word in pairs if word is not None]
        yield from zip(recorder.seen, is_right, strict=True)
