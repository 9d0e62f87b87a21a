"""The part of the folder that an engine can learn from. A warning names whatever is left out."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Self

from fewwords import engines
from fewwords.corpus.listing import read_takes
from fewwords.corpus.spelling import quote_some
from fewwords.corpus.takes import Take, TypedEntry
from fewwords.engines.protocol import Engine
from fewwords.errors import FewwordsWarning
from fewwords.evaluation import Evaluation, Folds, evaluate
from fewwords.grammar import Grammar
from fewwords.model import Model
from fewwords.parallel import capture_warnings
from fewwords.progress import Progress
from fewwords.studio.store import Snapshot
from fewwords.training import train

FOLDS = Folds(3)
"""Fewer than `evaluate` uses, because the user is waiting and each fold trains a model."""


@dataclass(frozen=True)
class TrainingData:
    engine: str | Engine
    takes: Sequence[Take]
    typed: Sequence[TypedEntry] = ()
    language: str | None = None
    grammar: Grammar | None = None

    @classmethod
    def read(cls, now: Snapshot, engine: str, default: Engine, progress: Progress) -> Self:
        """`default` stands for the default engine, if that is the one that `engine` names."""
        takes, vocabulary = read_takes(list(now.takes.values()), None, progress), now.vocabulary
        typed, grammar = vocabulary.typed_entries(), vocabulary.grammar
        if engine != engines.DEFAULT:
            singles = [take for take in takes if len(take.entries) == 1]
            if typed or grammar or singles != takes:
                _warn(
                    f"The {engine} engine learns only from takes of one entry, and not from text."
                )
            return cls(engine, singles or takes)
        learnt = {each.entry for each in typed}.union(*(take.entries for take in takes))
        if grammar and (missing := [each.entry for each in grammar.typed_entries(learnt)]):
            _warn(
                f"The grammar is off until there are takes or spellings of {quote_some(missing)}."
            )
            grammar = None
        return cls(default, takes, typed, vocabulary.language, grammar)

    def train(self, progress: Progress, **options: Any) -> Model:
        data = [self.takes, self.typed, self.grammar or []]
        return train(data, language=self.language, engine=self.engine, progress=progress, **options)

    def evaluate(self, progress: Progress) -> Evaluation:
        """Cross-validate without the grammar, which would refuse a take of one of its words."""
        # Warnings are dropped: a fold has fewer takes than the model, so they would mislead.
        # There is one job, because the Stop button cannot interrupt other processes.
        with capture_warnings():
            return evaluate(
                [self.takes, self.typed],
                language=self.language,
                engine=self.engine,
                split=FOLDS,
                jobs=1,
                progress=progress,
            )


def _warn(message: str) -> None:
    warnings.warn(message, FewwordsWarning, stacklevel=2)
