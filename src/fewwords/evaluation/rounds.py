"""Runs the rounds of an experiment, here or on workers, and gathers their predictions."""

from collections.abc import Generator
from contextlib import closing
from typing import NoReturn

import numpy as np
from numpy.typing import NDArray

from fewwords import engines
from fewwords.errors import OptionError
from fewwords.evaluation.experiment import Experiment, Predictions, Round
from fewwords.evaluation.scores import Scores
from fewwords.evaluation.splits import Plan
from fewwords.evaluation.trials import Prediction, Trial
from fewwords.model import Model
from fewwords.parallel import WorkerError, Workers, one_blas_thread
from fewwords.progress import Progress

# With less audio than these, starting workers takes more time than it saves the default engine.
WORTHWHILE_TRAINING_SECONDS = 500
WORTHWHILE_TESTING_SECONDS = 800
MAX_SHARED_SECONDS = 3_600
"""Each worker encodes all the takes again and keeps their frames. With more audio than this, that
would triple the memory of the default engine, and save little time."""


def run_rounds(
    experiment: Experiment, plan: Plan, workers: Workers, progress: Progress, *, impostors: bool
) -> list[Scores]:
    """Score each system on every test set of `plan`.

    With `impostors`, every second entry is a target, and the two halves swap at each test set.
    """
    takes, names = experiment.takes, list(experiment.systems)
    entries = sorted({take.text for take in takes})
    rounds = [
        Round(name, tested, frozenset(entries[number % 2 :: 2]) if impostors else None)
        for number, tested in enumerate(plan.tests)
        for name in names
    ]
    is_constrained = experiment.options.is_constrained
    scores = {name: Scores(name, experiment.has_transcripts, is_constrained) for name in names}
    # This stays true until some system turns out to be able to transcribe.
    lacks_transcriber = impostors or experiment.options.needs_transcriber

    def trials_of(predictions: list[Prediction], tested: NDArray[np.intp]) -> list[Trial]:
        pairs = zip(tested, predictions, strict=bool(predictions))
        return [Trial(**vars(each), take=takes[i], group=int(plan.groups[i])) for i, each in pairs]

    with closing(_outputs(experiment, rounds, workers, progress)) as outputs:
        for (name, tested, _), output in zip(rounds, outputs, strict=True):
            lacks_transcriber &= not output.can_transcribe
            if lacks_transcriber and name == names[-1]:
                raise OptionError(
                    f"The {names[0]} engine classifies one entry a clip and rejects nothing, "
                    "so impostors, a threshold, a grammar and word counts do not apply to it."
                )
            scores[name].trials += trials_of(output.for_accuracy, tested)
            scores[name].rejection_trials += trials_of(output.for_rejection, tested)
            scores[name].threshold = output.threshold if output.for_rejection else None
            scores[name].training_seconds += output.training_seconds
    return list(scores.values())


def _outputs(
    experiment: Experiment, rounds: list[Round], workers: Workers, progress: Progress
) -> Generator[Predictions]:
    by_default = len(rounds) > 1 and _is_worth_workers(experiment, len(rounds), workers)
    with one_blas_thread(), workers.open(experiment.run, by_default=by_default) as pool:
        if pool is None:
            outputs = (experiment.run(each, progress) for each in rounds)
        else:  # the progress inside a worker is not seen, so only whole rounds are counted
            progress("Rounds", 0, len(rounds))
            outputs = pool.map(rounds, _give_up)
        with closing(outputs):
            for done, output in enumerate(outputs, start=1):
                progress("Rounds", done, len(rounds))
                yield output


def _is_worth_workers(experiment: Experiment, rounds: int, workers: Workers) -> bool:
    seconds = sum(take.segment.audio.seconds for take in experiment.takes)
    first, *others = experiment.systems.values()
    if isinstance(first, Model):
        return seconds >= WORTHWHILE_TESTING_SECONDS and workers.may_start_for(first.classifier)
    # The other engines train for seconds, however few the takes are.
    is_slow = any(name != engines.DEFAULT for name in experiment.systems)
    is_long = WORTHWHILE_TRAINING_SECONDS / rounds <= seconds <= MAX_SHARED_SECONDS
    return (is_slow or is_long) and workers.may_start_for(first, *others)


def _give_up(_: Round) -> NoReturn:
    """Figures that lacked a round would be wrong, so one lost round ends the evaluation."""
    raise WorkerError(
        "A part of the evaluation stops every worker that tries it, even alone. "
        "It probably needs more memory. Use fewer takes, or a larger machine."
    )
