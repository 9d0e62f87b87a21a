"""Trains in the background: the default engine whenever the folder changes, others on request."""

import logging
import os
import re
import secrets
import threading
import time
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from functools import partial
from http import HTTPStatus
from pathlib import Path
from typing import Any, Literal

from fewwords import engines
from fewwords.engines.embedding.training.engine import EmbeddingEngine
from fewwords.errors import CorpusError, FewwordsError, FewwordsWarning, ModelError
from fewwords.evaluation import Evaluation
from fewwords.model import Model, load
from fewwords.parallel import capture_warnings
from fewwords.studio.estimate import summarise
from fewwords.studio.label_check import Marks
from fewwords.studio.own_files import read_json, write_json
from fewwords.studio.store import Snapshot, Store, digest
from fewwords.studio.training_data import TrainingData
from fewwords.web.errors import RequestError

SETTLING_SECONDS = 0.3
"""The estimate waits this long, in case the folder changes again."""


@dataclass
class Run:
    """One training, as the page shows it."""

    engine: str
    signature: str
    id: str = field(default_factory=secrets.token_hex)
    state: Literal["training", "estimating", "done", "stopped", "failed"] = "training"
    stage: str = "Starting"
    share_done: float = 0
    """How much of the stage is done, from 0 to 1."""
    censuses: list[dict[str, Any]] = field(default_factory=list)
    """The fuzzy engine's population over time."""
    must_stop: bool = False
    error: str | None = None


@dataclass(frozen=True)
class Results:
    """What is known of the model in use. It is saved beside the model, to outlive a restart."""

    model: str = ""
    """A hash of the model's file."""
    signature: str = ""
    """That of the snapshot from which the model was learnt."""
    notes: list[str] = field(default_factory=list)
    censuses: list[dict[str, Any]] = field(default_factory=list)
    estimate: dict[str, Any] | None = None
    is_estimated: bool = False
    """Until then, `estimate` is that of the default engine's previous model, if any."""


class _StoppedError(Exception):
    """Raised from the progress callback, which is the only way to interrupt an engine."""


class BackgroundTraining:
    def __init__(self, store: Store, marks: Marks) -> None:
        self.model_path = store.own / "model.fw"
        self.model: Model | None = None
        self.results = Results()
        self.run: Run | None = None
        self.is_busy = False
        self._store = store
        self._marks = marks
        self._results_path = store.own / "results.json"
        # With its cache, a new take does not have all the others encoded again.
        self._default_engine = EmbeddingEngine().with_cache()
        self._asked: str | None = None
        self._lock = threading.Lock()
        with suppress(ModelError, CorpusError, OSError, TypeError):  # they can be made again
            self.model = load(self.model_path)
            results = Results(**read_json(self._results_path))
            if results.model == digest(self.model_path.read_bytes()):
                self.results = results

    def require_model(self) -> Model:
        if self.model is None:
            raise RequestError("There is no model yet.", HTTPStatus.NOT_FOUND)
        return self.model

    def start(self, engine: str) -> None:
        """Train `engine` next, in place of any automatic training."""
        engines.create(engine)  # refuses an unknown name
        with self._lock:
            if self.is_busy and self.run:
                if self.run.engine != engines.DEFAULT:
                    raise RequestError("Training is under way.", HTTPStatus.CONFLICT)
                self.run.must_stop = True
            self._asked = engine
        self.wake()

    def stop(self, run_id: str) -> None:
        if self.run and self.run.id == run_id:
            self.run.must_stop = True

    def wake(self) -> None:
        """Start whatever training is due. The thread ends when there is none."""
        with self._lock:
            if not self.is_busy and (job := self._next_job()):
                # A daemon that is inside ONNX Runtime at exit would abort the process.
                threading.Thread(target=self._work, args=[job], daemon=False).start()

    def _next_job(self) -> tuple[Run, Snapshot] | None:
        now, asked, self._asked = self._store.now, self._asked, None
        self.is_busy = bool(asked or self._is_due(now)) and threading.main_thread().is_alive()
        if not self.is_busy:
            return None
        self.run = Run(asked or engines.DEFAULT, now.signature)
        return self.run, now

    def _is_due(self, now: Snapshot) -> bool:
        run, results = self.run, self.results
        if self.model and self.model.engine != engines.DEFAULT:
            return False
        if run and (run.engine, run.state) == (engines.DEFAULT, "failed"):
            return run.signature != now.signature and _can_learn(now)
        return _can_learn(now) and not (results.is_estimated and results.signature == now.signature)

    def _work(self, job: tuple[Run, Snapshot] | None) -> None:
        while job:
            run, now = job
            try:
                self._train_and_estimate(run, now)
                run.state = "done"
            except _StoppedError:
                run.state = "stopped"
            except FewwordsError as error:
                run.error, run.state = self._shorten(str(error)), "failed"
            except Exception:
                logging.getLogger(__name__).exception("Training failed.")
                run.error, run.state = "Training failed. See the studio's terminal.", "failed"
            with self._lock:
                job = self._next_job()

    def _train_and_estimate(self, run: Run, now: Snapshot) -> None:
        report, is_default = partial(self._report, run), run.engine == engines.DEFAULT
        options: dict[str, Any] = {}
        if run.engine == "fuzzy":
            options["watch"] = lambda census: run.censuses.append(asdict(census))
        with capture_warnings() as caught:
            data = TrainingData.read(now, run.engine, self._default_engine, report)
            model = data.train(report, **options)
        notes = [self._shorten(str(w)) for w in caught if isinstance(w, FewwordsWarning)]
        report("Saving", 1, 1)
        model.save(self.model_path)
        is_successor = is_default and self.model and self.model.engine == engines.DEFAULT
        earlier = self.results.estimate if is_successor else None
        file = digest(self.model_path.read_bytes())
        results = Results(file, now.signature, list(dict.fromkeys(notes)), run.censuses, earlier)
        self.model, run.state = model, "estimating"
        self._publish(results)
        estimate = None
        try:
            if data.takes:
                estimate = summarise(self._evaluate(run, data))
        except CorpusError as error:
            results = replace(results, notes=[*results.notes, f"There is no estimate yet. {error}"])
        self._publish(replace(results, estimate=estimate, is_estimated=True))

    def _evaluate(self, run: Run, data: TrainingData) -> Evaluation:
        time.sleep(SETTLING_SECONDS)
        self._report(run, "Starting", 0, 1)
        evaluation = data.evaluate(partial(self._report, run))
        if run.engine == engines.DEFAULT:
            wrong = {each.take for each in evaluation.suspects if each.fault == "mislabelled"}
            self._marks.update(
                {
                    self._store.id_of(Path(trial.take.name)): () if trial.is_right else trial.heard
                    for trial in evaluation.scores[0].trials
                    if trial.is_right or trial.take in wrong
                }
            )
        return evaluation

    def _publish(self, results: Results) -> None:
        self.results = results
        write_json(self._results_path, asdict(results))

    def _report(self, run: Run, stage: str, done: int, total: int) -> None:
        # A newer model is worth more than the estimate of one that is already out of date.
        is_automatic = (run.engine, run.state) == (engines.DEFAULT, "estimating")
        is_outdated = is_automatic and run.signature != self._store.now.signature
        if run.must_stop or is_outdated or not threading.main_thread().is_alive():
            raise _StoppedError
        run.stage, run.share_done = stage, done / total

    def _shorten(self, message: str) -> str:
        """Make the paths in `message` relative to the studio's folder, as the page shows them."""
        return re.sub(rf"(?<!\S){re.escape(f'{self._store.root}{os.sep}')}", "", message)


def _can_learn(now: Snapshot) -> bool:
    return bool(now.takes) or any(reading.phones for reading in now.vocabulary.readings.values())
