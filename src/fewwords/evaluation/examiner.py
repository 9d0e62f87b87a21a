"""Deciding which trials a model is put to, and recording them."""

from __future__ import annotations

import time
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import compress

import numpy as np
from numpy.typing import NDArray

from fewwords.engines.protocol import Transcriber
from fewwords.errors import CorpusError, OptionError
from fewwords.evaluation import trials
from fewwords.evaluation.contestants import Contestant
from fewwords.evaluation.scores import Scores
from fewwords.evaluation.splits import Plan
from fewwords.evaluation.trials import Question, Recognition, Trial
from fewwords.model import Model
from fewwords.options import parse_word_count
from fewwords.progress import Progress, track
from fewwords.takes import Take

MIN_WORD_SECONDS = 0.2
"""Takes that are mostly shorter are phones, which nobody would ask to have recognised alone."""


@dataclass(frozen=True)
class Examiner:
    takes: Sequence[Take]
    plan: Plan
    recognition: Recognition
    progress: Progress

    @property
    def transcripts(self) -> bool:
        return any(len(take.entries) > 1 for take in self.takes)

    def score_model(self, model: Model) -> Scores:
        """Takes with none of the model's entries are impostors, and are not in its accuracy."""
        self._check_abilities([model], impostors=False)
        scores = Scores(model.engine, self.transcripts)
        self._examine(model, self._questions(self.plan.tests[0]), scores)
        scores.trials = [trial for trial in scores.trials if not trial.is_impostor]
        if not scores.trials and not scores.rejection_trials:
            raise CorpusError(
                f'The model has none of the labels, such as "{self.takes[0].text}". '
                f'Its entries are like "{model.entries[0]}".'
            )
        return scores

    def cross_validate(
        self, contestants: Sequence[Contestant], seed: int, *, impostors: bool
    ) -> list[Scores]:
        """With `impostors`, rejection is tested on further models that learn half the entries."""
        self._check_testable(impostors=impostors)
        entries = sorted({take.text for take in self.takes})
        all_scores = [Scores(contestant.name, self.transcripts) for contestant in contestants]
        for number, tested in track(list(enumerate(self.plan.tests)), "Rounds", self.progress):
            lessons, questions = list(compress(self.takes, ~tested)), self._questions(tested)
            half = set(entries[number % 2 :: 2])
            models = []
            for contestant, scores in zip(contestants, all_scores, strict=True):
                started = time.monotonic()
                models.append(contestant.train(lessons, seed, self.progress))
                scores.training_seconds.append(time.monotonic() - started)
                self._examine(models[-1], questions, scores, rejection=not impostors)
                if impostors and isinstance(models[-1].classifier, Transcriber):
                    kept = [take for take in lessons if take.text in half] or lessons
                    smaller = contestant.train(kept, seed, self.progress)
                    scores.rejection_trials += self._recognize(smaller, questions)
            self._check_abilities(models, impostors=impostors)
        return all_scores

    def _examine(
        self, model: Model, questions: list[Question], scores: Scores, *, rejection: bool = True
    ) -> None:
        can_transcribe = isinstance(model.classifier, Transcriber)
        if self.transcripts and not can_transcribe:
            raise OptionError(
                f"The {model.engine} engine classifies one entry a clip, and cannot be tested on "
                "transcripts."
            )
        if self.transcripts:
            heard = self._recognize(model, questions)
            scores.trials += heard
            scores.rejection_trials += heard if self.recognition.reject else []
            return
        scores.trials += trials.classify(model, questions)
        if rejection and can_transcribe and self._wants_recognition():
            scores.rejection_trials += self._recognize(model, questions)

    def _wants_recognition(self) -> bool:
        """Whether takes of one entry are to be recognised, as well as classified."""
        seconds = np.median([take.segment.audio.seconds for take in self.takes])
        return self._needs_transcriber() or (self.recognition.reject and seconds > MIN_WORD_SECONDS)

    def _needs_transcriber(self) -> bool:
        options = self.recognition
        several = options.words is not None and parse_word_count(options.words) != (1, 1)
        return several or options.grammar is not None or options.threshold is not None

    def _recognize(self, model: Model, questions: list[Question]) -> list[Trial]:
        return trials.recognize(model, questions, self.recognition, self.progress)

    def _questions(self, tested: NDArray[np.bool_]) -> list[Question]:
        return list(compress(zip(self.takes, self.plan.groups.tolist(), strict=True), tested))

    def _check_abilities(self, models: Sequence[Model], *, impostors: bool) -> None:
        able = any(isinstance(model.classifier, Transcriber) for model in models)
        if not able and (impostors or self._needs_transcriber()):
            raise OptionError(
                f"The {models[0].engine} engine classifies one entry a clip and rejects nothing, "
                "so impostors, a threshold, a grammar and word counts do not apply to it."
            )

    def _check_testable(self, *, impostors: bool) -> None:
        if impostors and (self.transcripts or len({take.text for take in self.takes}) < 2):
            raise OptionError("Impostors need at least two entries, and one entry a take.")
        if impostors and not self.recognition.reject:
            raise OptionError("Impostors test rejection, which is off. Give one or the other.")
        if not any(self._entries(tested) & self._entries(~tested) for tested in self.plan.tests):
            raise CorpusError(
                "No entry has takes both to train on and to test. Record each entry at least "
                "twice, in separate files, and by two speakers if speakers are named."
            )

    def _entries(self, chosen: NDArray[np.bool_]) -> set[str]:
        return {entry for take in compress(self.takes, chosen) for entry in take.entries}
