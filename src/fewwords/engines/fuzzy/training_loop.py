"""Runs a trainer until it stops or its budget is spent, and keeps the learning curve."""

import contextlib
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Protocol

import numpy as np

from fewwords.audio import Floats
from fewwords.engines.fuzzy.examples import Examples
from fewwords.engines.fuzzy.genome import Genome, blend
from fewwords.engines.fuzzy.matching import Matcher
from fewwords.engines.fuzzy.quantisation import Indices, QuantisedFeatures
from fewwords.engines.fuzzy.variation import Variation
from fewwords.errors import OptionError
from fewwords.progress import Progress

CURVE_STEP = 1.25
"""The curve gets a row each time that the segments scored grow by this factor."""
CURVE_SEGMENTS = 1_000
"""The curve's training accuracy is measured on at most this many."""
CENSUS_SEGMENTS = 100
"""A census tests every survivor, so it uses fewer segments than the curve does."""


class BudgetSpentError(Exception):
    """Raised by `TrainingTask.score` to end training. A trainer must not catch it."""


@dataclass(eq=False)
class TrainingTask:
    """What a trainer is given: the training set, and a budget of segments to score."""

    examples: Examples
    matcher: Matcher
    budget: int
    variation: Variation
    segments_scored: int = field(default=0, init=False)

    def draw(self, count: int, rng: np.random.Generator) -> tuple[QuantisedFeatures, Indices]:
        """Random segments, each varied a little, with their labels."""
        chosen = rng.integers(len(self.examples.labels), size=count)
        return self.variation(self.examples.quantised[chosen], rng), self.examples.labels[chosen]

    def score(self, genome: Genome, quantised: QuantisedFeatures) -> Floats:
        """Match segments against all of one genome's definitions. Each segment counts once."""
        if self.segments_scored + len(quantised) > self.budget:
            raise BudgetSpentError
        self.segments_scored += len(quantised)
        return self.matcher(genome, quantised)


class Trainer(Protocol):
    def evolve(
        self, founders: Sequence[Genome], task: TrainingTask, rng: np.random.Generator
    ) -> Iterator[Sequence[Genome]]:
        """After each step, yield the genomes that have survived. The model is their average."""


@dataclass(frozen=True)
class Census:
    """The population at one row of the learning curve."""

    segments_scored: int
    accuracies: tuple[float, ...]
    """Each survivor's, on a sample of the training segments."""


def run_training(
    steps: Iterator[Sequence[Genome]],
    task: TrainingTask,
    held_out: Examples | None,
    progress: Progress,
    watch: Callable[[Census], None] | None = None,
) -> tuple[Genome, list[dict[str, float]]]:
    """Return the average of the last survivors, and the learning curve.

    Measuring the curve's accuracies counts towards neither the trainer's budget nor its CPU time.
    """
    test_sets = {"training_accuracy": task.examples.sample(CURVE_SEGMENTS)}
    if held_out is not None:
        test_sets["held_out_accuracy"] = held_out
    curve: list[dict[str, float]] = []
    started = time.process_time()

    def accuracy(genome: Genome, tests: Examples) -> float:
        return float(np.mean(task.matcher(genome, tests.quantised).argmax(axis=1) == tests.labels))

    def record(survivors: Sequence[Genome]) -> Genome:
        nonlocal started
        paused = time.process_time()
        genome = blend(survivors)
        row = {
            "segments_scored": task.segments_scored,
            "cpu_seconds": paused - started,
            "population": len(survivors),
        }
        curve.append(row | {column: accuracy(genome, tests) for column, tests in test_sets.items()})
        if watch:
            sample = test_sets["training_accuracy"].sample(CENSUS_SEGMENTS)
            watch(Census(task.segments_scored, tuple(accuracy(each, sample) for each in survivors)))
        started += time.process_time() - paused
        return genome

    survivors: Sequence[Genome] = []
    with contextlib.suppress(BudgetSpentError):
        for survivors in steps:
            progress("Training", task.segments_scored, task.budget)
            if not curve or task.segments_scored > CURVE_STEP * curve[-1]["segments_scored"]:
                record(survivors)
    if not survivors:
        raise OptionError(f"A budget of {task.budget:,} is too small for one step of the trainer.")
    progress("Training", task.budget, task.budget)
    return record(survivors), curve
