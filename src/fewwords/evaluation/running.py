"""`evaluate`: data and a model or engines in, an `Evaluation` out."""

import os
import warnings
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

import numpy as np

from fewwords import engines
from fewwords.corpus.spelling import split_entries
from fewwords.corpus.takes import Take
from fewwords.data import Contents, Data, read_data, with_phrases
from fewwords.engines.protocol import Caching, Engine, Screening
from fewwords.errors import CorpusError, OptionError
from fewwords.evaluation import notes, splits
from fewwords.evaluation.experiment import Experiment
from fewwords.evaluation.rounds import run_rounds
from fewwords.evaluation.scores import Scores
from fewwords.evaluation.splits import Folds, PaperSplit, Plan
from fewwords.evaluation.suspects import Suspect, find_suspects
from fewwords.model import Model, load
from fewwords.options import RecognitionOptions
from fewwords.parallel import Cluster, Workers, capture_warnings
from fewwords.progress import Progress, quiet
from fewwords.storage.files import write_atomically
from fewwords.training import check_engine, check_seed, create_engine, train_on


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    takes: Sequence[Take]
    method: str
    speaker_disjoint: bool | None
    """None for a trained model, whose speakers are not known."""
    scores: list[Scores]
    """One for each engine, in the order given, all on the same splits."""
    suspects: list[Suspect]
    notes: list[str]
    """What a reader needs to know to trust the figures."""
    warnings: list[str]
    """From reading and training, such as the takes that were left out."""

    def __repr__(self) -> str:
        return f"<fewwords.Evaluation: accuracy {self.accuracy}, {len(self.takes)} takes>"

    @property
    def accuracy(self) -> float | None:
        """The accuracy of the first engine."""
        return self.scores[0].accuracy

    @property
    def scope(self) -> str:
        """A line that says what was tested, and how."""
        entries = {entry for take in self.takes for entry in take.entries}
        return f"Takes: {len(self.takes):,}. Entries: {len(entries):,}. {self.method}"

    def to_dict(self) -> dict[str, Any]:
        """What `--json` prints. The first engine's figures are also at the top level."""
        engines = [scores.to_dict() for scores in self.scores]
        return engines[0] | {
            "takes": len(self.takes),
            "method": self.method,
            "speaker_disjoint": self.speaker_disjoint,
            "notes": self.notes,
            "warnings": self.warnings,
            "suspects": [
                {"take": suspect.take.name, "fault": suspect.fault, "evidence": suspect.evidence}
                for suspect in self.suspects
            ],
            "engines": engines,
        }

    def save_report(self, path: str | os.PathLike[str]) -> None:
        """Write one self-contained HTML page. It holds the audio of the takes that it lists."""
        from fewwords.evaluation.report import render  # Jinja is slow to import

        write_atomically(Path(path), render(self).encode(errors="backslashreplace"))


def evaluate(
    data: Data,
    *,
    language: str | None = None,
    model: Model | str | os.PathLike[str] | None = None,
    engine: str | Engine | Sequence[str | Engine] | None = None,
    split: Folds | PaperSplit | None = None,
    impostors: bool = False,
    seed: int = 0,
    pattern: str | None = None,
    channel: int | None = None,
    fold_phones: bool = False,
    jobs: int | None = None,
    cluster: Cluster | None = None,
    progress: Progress = quiet,
    **keywords: Any,
) -> Evaluation:
    """Score a trained `model` on the takes of `data`, or else cross-validate engines on them.

    If `data` also holds text or models, they alone make the model, and every take tests it. With a
    `split`, they join the training takes of each fold instead.

    The options that are not listed here are those of `train` and `Model.recognize`.

    Args:
        engine: A built-in engine's name, an `Engine` object, or several to compare.
        split: How to divide `data`. The default is five speaker-disjoint folds.
        impostors: Whether to measure false accepts too, by teaching only half of the entries.
        jobs: How many processes to use. By default, one for each core if there is enough work,
            unless an engine or the model's classifier is the user's own.
        cluster: The address of a Dask scheduler, or a Dask client, to use instead.
        keywords: The fields of `RecognitionOptions`, and engine options. An engine option goes to
            each named engine that has it.
    """
    check_seed(seed)
    workers, recognition = Workers(jobs, cluster), RecognitionOptions.pop_from(keywords)
    options = {name: value for name, value in keywords.items() if value is not None}
    asks_for_training = bool(engine is not None or split or impostors or options or language)
    if model is not None and asks_for_training:
        raise OptionError(
            "A model is already trained, so engines, their options, a language, splits and "
            "withheld impostors do not apply to it."
        )
    if isinstance(model, str | os.PathLike):
        model = load(model)
    chosen = engines.DEFAULT if engine is None else engine
    named = {} if model else _name_engines(chosen, options, channel)

    with _warning_once() as warned:
        contents = read_data(
            data, pattern=pattern, channel=channel, fold_phones=fold_phones, progress=progress
        )
        _check_contents(contents, model, split, impostors=impostors)
        experiment = Experiment(contents, named, recognition, language, seed)
        if model is None and not asks_for_training:
            model = contents.lone_model
        if model:
            experiment, plan = _testing(experiment, model, notes.TRAINED)
        elif split or contents.has_only_takes:
            experiment, plan = _cross_validating(
                experiment, split or Folds(), progress, impostors=impostors
            )
        else:
            model = _model_without_takes(experiment, progress)
            method = notes.GROWN if contents.models else notes.FROM_TEXT
            experiment, plan = _testing(experiment, model, method)
        scores = run_rounds(experiment, plan, workers, progress, impostors=impostors)
    takes = experiment.takes
    remarks = [notes.DEFAULT_GRAMMAR] if experiment.options != recognition else []
    if model:
        _leave_impostors_out_of_accuracy(scores[0], model, takes)
        remarks += notes.on_model(model, takes)
    remarks += notes.on_scores(scores, impostors=impostors)
    suspects = find_suspects(takes, scores)
    return Evaluation(takes, plan.method, plan.speaker_disjoint, scores, suspects, remarks, warned)


def _testing(experiment: Experiment, model: Model, method: str) -> tuple[Experiment, Plan]:
    """Set up a test of `model` on every take."""
    options = model.options_in_force(experiment.options)
    takes = [with_phrases(take, model.entries) for take in experiment.takes]
    if options.grammar or model.grammar:
        takes = [_as_sentence(take, model) for take in takes]
    test = Experiment(Contents(takes), {model.engine: model}, options, None, experiment.seed)
    return test, splits.for_trained_model(takes, method)


def _as_sentence(take: Take, model: Model) -> Take:
    """A label such as "lights on" is a transcript, to a model that has only its words."""
    entries = split_entries(take.text, model.entries)
    return replace(take, entries=entries) if set(entries) <= set(model.entries) else take


def _cross_validating(
    experiment: Experiment, split: Folds | PaperSplit, progress: Progress, *, impostors: bool
) -> tuple[Experiment, Plan]:
    """Set up the training and testing of each engine on every split."""
    contents, options = experiment.contents, experiment.options
    for engine in experiment.engines:
        check_engine(engine, contents, experiment.language)
    if screen := next((each for each in experiment.engines if isinstance(each, Screening)), None):
        contents = replace(contents, takes=screen.usable(contents.takes, progress))
        experiment = replace(experiment, contents=contents)
    plan = split.plan(contents.takes, np.random.default_rng(experiment.seed))
    _check_cross_validation(contents, plan, options, impostors=impostors)
    if options.wants_default_grammar:
        experiment = replace(experiment, options=replace(options, grammar=contents.grammar))
    method = " ".join([plan.method, *notes.on_training(contents, experiment.language)])
    return experiment, replace(plan, method=method)


def _model_without_takes(experiment: Experiment, progress: Progress) -> Model:
    """The model of the data's text and models, which leaves all its takes for testing."""
    contents = replace(experiment.contents, takes=[])
    if len(experiment.engines) > 1:
        raise OptionError("Engines are compared by cross-validation, on takes alone. Choose one.")
    (engine,), language, seed = experiment.engines, experiment.language, experiment.seed
    return train_on(contents, engine, language=language, seed=seed, progress=progress)


def _check_contents(
    contents: Contents, model: Model | None, split: Folds | PaperSplit | None, *, impostors: bool
) -> None:
    if not contents.takes:
        raise CorpusError("There are no takes to test on. Give a folder or a manifest too.")
    if model and not contents.has_only_takes:
        raise OptionError(
            "With --model, the data is only the takes to test on. Give a grammar with --grammar, "
            "or leave out --model."
        )
    if impostors and (contents.grammars or contents.models or (contents.typed and not split)):
        raise OptionError(
            "Entries can be withheld only when takes, with any word list, are cross-validated. "
            "Otherwise, the impostors are the takes whose labels the model lacks."
        )


def _name_engines(
    chosen: str | Engine | Sequence[str | Engine], options: Mapping[str, Any], channel: int | None
) -> dict[str, Engine]:
    """The engines under distinct names. One that is chosen by name gets the `options` it has."""
    if isinstance(chosen, str) or not isinstance(chosen, Sequence):
        chosen = [chosen]
    if not chosen:
        raise OptionError("Give at least one engine.")
    named: dict[str, Engine] = {}
    unused = set(options)
    for engine in chosen:
        if isinstance(engine, str):
            default: Any = engines.create(engine)
            own = options.keys() & {field.name for field in fields(default)}
            engine = create_engine(engine, {key: options[key] for key in own}, channel)
            unused -= own
        number = 1 + sum(other.name == engine.name for other in named.values())
        name = engine.name if number == 1 else f"{engine.name} {number}"
        # Each worker gets its own copy of the cache, and keeps it from one fold to the next.
        named[name] = engine.with_cache() if isinstance(engine, Caching) else engine
    if unused:
        raise OptionError(f'No engine chosen by name has the option "{min(unused)}".')
    return named


def _check_cross_validation(
    contents: Contents, plan: Plan, options: RecognitionOptions, *, impostors: bool
) -> None:
    takes = contents.takes
    labels = {take.entries for take in takes}
    if impostors and (len(labels) < 2 or max(map(len, labels)) > 1):
        raise OptionError("Impostors need at least two entries, and one entry a take.")
    if impostors and not options.reject:
        raise OptionError("Impostors test rejection, which is off. Give one or the other.")
    if not contents.has_only_takes:  # an entry may then be learnt with no take
        return
    in_all = Counter(entry for take in takes for entry in take.entries)
    in_tests = (Counter(e for i in tested for e in takes[i].entries) for tested in plan.tests)
    if not any(count < in_all[entry] for counts in in_tests for entry, count in counts.items()):
        raise CorpusError(
            "No entry has takes both to train on and to test. Record each entry at least "
            "twice, in separate files, and by two speakers if speakers are named."
        )


def _leave_impostors_out_of_accuracy(scores: Scores, model: Model, takes: Sequence[Take]) -> None:
    scores.trials = [trial for trial in scores.trials if not trial.is_impostor]
    if not scores.trials and not scores.rejection_trials:
        raise CorpusError(
            f'The model has none of the labels, such as "{takes[0].text}". '
            f'Its entries are like "{model.entries[0]}".'
        )


@contextmanager
def _warning_once() -> Iterator[list[str]]:
    """Give each distinct warning once, at the end, and list them. Every round would repeat them."""
    messages: list[str] = []
    try:
        with capture_warnings() as caught:
            yield messages
    finally:
        for message, warning in {str(each): each for each in caught}.items():
            messages.append(message)
            warnings.warn(warning, stacklevel=4)
