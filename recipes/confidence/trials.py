"""Recognises scenes with every hypothesis accepted, and notes its features and if it was right."""

import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from joblib import Parallel, delayed

import fewwords
from fewwords import TypedEntry
from fewwords.engines.embedding.classifier import EmbeddingClassifier
from fewwords.engines.embedding.confidence.features import Features
from fewwords.engines.embedding.confidence.model import ConfidenceModel
from fewwords.engines.embedding.training.engine import EmbeddingEngine
from fewwords.evaluation.alignment import align
from fewwords.results import UNKNOWN
from recipes.confidence import commands, spellings
from recipes.confidence.scenes import Draw, Lesson, Scene
from recipes.confidence.sources import Sources

SPEAKERS = (1, 1, 2, 5, 5, 8)
PERSONAL = ((1, 1), (1, 2), (2, 2))
"""The speakers, and the takes from each, of models that hear the voices that taught them."""
ROUNDS = {"Arabic": 6, "Mandarin": 6, "Mandarin syllables": 3, "Serbian": 4}
"""Many small draws, because results vary more between vocabularies than within one. The syllables
are the Mandarin recordings again, and rhyme more than most vocabularies do."""
GRAMMARS, WORD_LISTS = 5, 16
"""For each language of the commands."""


class Trial(NamedTuple):
    corpus: str
    kind: str
    features: Features
    is_right: bool


@dataclass(frozen=True, eq=False)
class _Recorder(ConfidenceModel):
    seen: list[Sequence[Features]] = field(default_factory=list)

    def probabilities(self, features: Sequence[Features]) -> list[float]:
        self.seen.append(features)
        return [1.0] * len(features)


def collect(sources: Sources, seed: int) -> list[Trial]:
    lessons = _lessons(sources, np.random.default_rng(seed))
    parts = Parallel(-1, max_nbytes=None)(delayed(_run)(*each) for each in lessons)
    return [trial for part in parts for trial in part]


def _lessons(sources: Sources, rng: np.random.Generator) -> Iterator[tuple[str, Lesson]]:
    for corpus in (name for name, count in ROUNDS.items() for _ in range(count)):
        for lesson in _word_lessons(sources, corpus, rng):
            yield corpus, lesson
    for language in sources.commands:
        for draw in [commands.under_a_grammar] * GRAMMARS + [commands.word_by_word] * WORD_LISTS:
            yield language, draw(sources, language, rng)


def _word_lessons(sources: Sources, corpus: str, rng: np.random.Generator) -> Iterator[Lesson]:
    words = sources.words[corpus]
    draws = [Draw(sources, words, count, rng) for count in SPEAKERS]
    draws += [Draw(sources, words, 1, rng, repeats=3)]
    draws += [Draw(sources, words, n, rng, repeats, is_personal=True) for n, repeats in PERSONAL]
    for draw in draws:
        yield Lesson(draw.word_takes(), _scenes(draw))
        yield draw.phrases(16)
    for has_takes in (False, False, True):
        draw = Draw(sources, words, 1, rng)
        typed = [TypedEntry(word, spellings.spell(corpus, word)) for word in draw.taught]
        takes = draw.word_takes() if has_takes else []
        yield Lesson([*typed, *takes], _scenes(draw), spellings.LANGUAGES[corpus])


def _scenes(draw: Draw) -> list[Scene]:
    said = [*draw.single_words(80), *draw.strings(16), *draw.listed_strings(12)]
    return [*said, *draw.other_words(4), *draw.other_talk(16)]


def _run(corpus: str, lesson: Lesson) -> list[Trial]:
    with warnings.catch_warnings(action="ignore", category=fewwords.FewwordsWarning):
        return list(_trials(corpus, lesson))


def _trials(corpus: str, lesson: Lesson) -> Iterator[Trial]:
    engine = EmbeddingEngine().with_cache()
    model = fewwords.train(lesson.data, language=lesson.language, engine=engine)
    assert isinstance(model.classifier, EmbeddingClassifier)
    model.classifier.confidence = recorder = _Recorder(model.classifier.confidence.factors)
    for scene in lesson.scenes:
        recorder.seen.clear()
        result = model.recognize(scene.audio, **scene.options)
        heard = [word.word for word in result.words if word.word != UNKNOWN]
        if not scene.options:
            seen = [features for utterance in recorder.seen for features in utterance]
            for features, is_right in zip(seen, _verdicts(scene.said, heard, seen), strict=True):
                yield Trial(corpus, scene.kind, features, is_right)
        elif heard:
            (whole,) = recorder.seen[0]  # it is judged before its words are
            meant = heard if result.value is None else result.value.split("+")[:-1]
            yield Trial(corpus, f"{scene.kind}, constrained", whole, meant == list(scene.said))


def _verdicts(said: Sequence[str], heard: Sequence[str], seen: Sequence[Features]) -> list[bool]:
    """Whether each word that was heard is right."""
    if len(said) == 1 and said[0] in heard:
        # Talk around the word may be heard as that same entry, and alignment cannot tell which.
        own = (number for number, word in enumerate(heard) if word == said[0])
        best = max(own, key=lambda number: seen[number].fit)
        return [number == best for number in range(len(heard))]
    return [expected == word for expected, word in align(said, heard) if word is not None]
