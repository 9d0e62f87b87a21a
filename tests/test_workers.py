"""Batches and evaluations give the same outcomes here, on local workers and on a Dask cluster."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
import warnings
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from importlib import metadata
from itertools import count, islice
from pathlib import Path
from types import SimpleNamespace

import distributed
import numpy as np
import pytest
import threadpoolctl
from sounds import DEMO, RATE, encode, pause, say, take, text, write

import fewwords
from fewwords import AudioError, Folds, Model, WorkerError, batch, evaluate, recognize_many
from fewwords.parallel import Workers, capture_warnings
from fewwords.parallel import cluster as cluster_module


def empty_cluster():
    """It gives a task up at the first death of a worker, which leaves recovery to us."""
    return distributed.LocalCluster(
        n_workers=0,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard_address": "127.0.0.1:0", "allowed_failures": 0},
        silence_logs=50,
    )


@pytest.fixture(scope="module")
def staff(tmp_path_factory):
    """Tops a cluster's workers up. Dask's own nanny can hang if they die as fast as here."""
    folder, processes = tmp_path_factory.mktemp("elsewhere"), []
    # The nanny limits BLAS too. Our own limit ends with the first of two tasks that overlap.
    environment = os.environ | {
        "PYTHONPATH": os.pathsep.join(sys.path),
        "OPENBLAS_NUM_THREADS": "1",
    }
    with empty_cluster() as cluster, distributed.Client(cluster, set_as_default=False) as client:
        command = [sys.executable, "-m", "dask", "worker", cluster.scheduler_address, "--no-nanny"]
        command += ["--host=127.0.0.1", "--no-dashboard", "--dashboard-address=127.0.0.1:0"]
        command += ["--nthreads=2"]

        def up_to(wanted):
            while sum(process.poll() is None for process in processes) < wanted:
                processes.append(subprocess.Popen(command, cwd=folder, env=environment))
            client.wait_for_workers(wanted, timeout=60)
            return cluster.scheduler_address

        yield up_to
        for process in processes:
            process.kill()
            process.wait()


@pytest.fixture
def address(staff):
    return staff(2)


@pytest.fixture(params=["cores", "cluster"])
def workers(request):
    if request.param == "cores":
        return {"jobs": 2}
    return {"cluster": request.getfixturevalue("address")}


@pytest.fixture
def small_batches(monkeypatch):
    """Two short recordings a batch."""
    monkeypatch.setattr(batch, "BATCH_BYTES", 2 * batch.OVERHEAD_BYTES)


@pytest.fixture(scope="module")
def takes():
    return [
        take
        for take in fewwords.load_takes(DEMO / "train.csv")
        if take.text in text(1, 2, 3, 4).split()
    ]


@dataclass
class Stopwatch:
    """A classifier whose results are only durations. It fails as told on a clip of one second."""

    fault: str = "none"
    marker: Path | None = None
    entries: tuple = ("any",)

    def classify(self, segments):
        if segments[0].audio.seconds == 1:
            if self.fault == "raise":
                raise ZeroDivisionError("oops")
            if self.fault == "die":
                die(self.marker)
        return np.ones((len(segments), 1))


def die(marker):
    """Kill this worker: every time, or with a `marker` file, only the first."""
    if marker is None or not marker.exists():
        if marker:
            marker.touch()
        os.kill(os.getpid(), signal.SIGKILL)


@dataclass
class Fragile:
    marker: Path | None
    name: str = "fragile"

    def train(self, takes, *, seed, progress):
        die(self.marker)
        return fewwords.train(takes).classifier


def open_pool(work, workers):
    return Workers(workers.get("jobs"), workers.get("cluster")).open(work, by_default=True)


def clip(seconds):
    return np.sin(np.arange(round(seconds * RATE)))


def durations(outcomes):
    return [str(each) if isinstance(each, AudioError) else each.words[0].end for each in outcomes]


def figures(evaluation):
    trials = [
        (trial.take, trial.group, trial.heard, trial.confidence, trial.rank, trial.nearest)
        for scores in evaluation.scores
        for trial in scores.trials + scores.rejection_trials
    ]
    return trials, evaluation.notes, evaluation.warnings


def test_a_model_can_be_pickled(demo_model):
    copy = pickle.loads(pickle.dumps(demo_model))
    assert copy.recognize(say(4, 2), RATE) == demo_model.recognize(say(4, 2), RATE)
    assert (copy.engine, copy.training) == (demo_model.engine, demo_model.training)


@pytest.mark.usefixtures("small_batches")
def test_workers_give_the_same_outcomes_in_order(demo_model, workers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # where the workers, which are elsewhere, would not look
    monkeypatch.setattr(batch, "BATCHES_PER_WORKER", 1)
    Path("bad.wav").write_text("not audio")
    grammar = fewwords.Grammar(
        f"#JSGF V1.0; grammar g; public <g> = {text(1)} {{1}} | {text(2)} {{2}};"
    )
    recordings = [write(Path("one.wav"), say(1)), "bad.wav", encode(say(2)), "no.wav", b"", None]
    recordings += [say(2), fewwords.Audio(pause(1), RATE)] * 3
    here, there = (
        [
            str(outcome) if isinstance(outcome, AudioError) else outcome
            for outcome in recognize_many(demo_model, recordings, RATE, grammar=grammar, **where)
        ]
        for where in ({"jobs": 1}, workers)
    )
    assert there == here
    assert [there[index].value for index in (0, 2, 6, 7)] == ["1", "2", "2", None]
    assert there[1].startswith("bad.wav cannot be decoded")
    assert there[3] == "no.wav cannot be read: No such file or directory."


@pytest.mark.usefixtures("small_batches")
@pytest.mark.filterwarnings("error::UserWarning", "error::pytest.PytestUnraisableExceptionWarning")
def test_an_endless_iterator_is_read_only_a_little_ahead(workers):
    numbers = count()
    model = Model(Stopwatch(), "stopwatch", {})
    outcomes = recognize_many(model, (clip(0.1) for _ in numbers), RATE, **workers)
    assert durations(islice(outcomes, 3)) == [0.1] * 3
    outcomes.close()
    assert next(numbers) <= 2 * batch.BATCHES_PER_WORKER * 4


@pytest.mark.usefixtures("small_batches")
def test_a_killed_worker_loses_no_result(workers, tmp_path):
    model = Model(Stopwatch("die", tmp_path / "died"), "stopwatch", {})
    lengths = [number / 10 for number in range(1, 21)]
    assert durations(recognize_many(model, map(clip, lengths), RATE, **workers)) == lengths
    assert (tmp_path / "died").exists()


@pytest.mark.usefixtures("small_batches")
def test_a_file_that_kills_every_worker_costs_only_its_own_result(
    workers, tmp_path, request, monkeypatch
):
    if "cluster" in workers:  # alone in its batch, the file kills two workers
        monkeypatch.setattr(batch, "BATCH_BYTES", 1)
        request.getfixturevalue("staff")(3)
    paths = [write(tmp_path / f"{length}.wav", clip(length)) for length in (0.2, 1, 0.3, 0.4)]
    model = Model(Stopwatch("die"), "stopwatch", {})
    first, fault, *rest = durations(recognize_many(model, paths, **workers))
    assert [first, *rest] == [0.2, 0.3, 0.4]
    assert fault.startswith(f"{paths[1]} stops every worker")


def test_an_unforeseen_fault_costs_only_its_own_result():
    model = Model(Stopwatch("raise"), "stopwatch", {})
    fault, result = durations(recognize_many(model, [clip(1), clip(0.5)], RATE))
    assert (fault, result) == ("Recording 1 cannot be recognised: ZeroDivisionError: oops", 0.5)


def test_a_bad_option_is_raised_from_a_worker(demo_model, workers):
    with pytest.raises(fewwords.OptionError, match="word count"):
        list(recognize_many(demo_model, [say(1)], RATE, words="many", **workers))


def test_a_file_too_large_for_a_cluster_is_refused(demo_model, address, tmp_path, monkeypatch):
    monkeypatch.setattr(batch, "MAX_SENT_BYTES", 100_000)
    paths = [write(tmp_path / "long.wav", pause(4)), write(tmp_path / "short.wav", say(5))]
    long, short = recognize_many(demo_model, paths, cluster=address)
    assert "long.wav is larger than" in str(long)
    assert short.text == text(5)


@pytest.mark.parametrize(
    ("recordings", "options", "message"),
    [
        ("calls/", {}, "Give a list"),
        (np.zeros(100), {}, "Give a list"),
        ([], {"jobs": 0}, "number of jobs"),
        ([], {"jobs": 2, "cluster": "tcp://127.0.0.1:1"}, "not both"),
        ([], {"cluster": ""}, "address is empty"),
    ],
)
def test_a_bad_request_is_refused_at_once(demo_model, recordings, options, message):
    with pytest.raises(fewwords.FewwordsError, match=message):
        recognize_many(demo_model, recordings, **options)


def test_a_cluster_that_cannot_work_is_an_error(demo_model, monkeypatch):
    monkeypatch.setattr(cluster_module, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(cluster_module, "NO_WORKER_SECONDS", 0.2)
    with empty_cluster() as cluster, distributed.Client(cluster) as client:
        address = cluster.scheduler_address
        with pytest.raises(WorkerError, match="no worker"):
            list(recognize_many(demo_model, [b""], cluster=client))
        assert client.status == "running"
    with pytest.raises(WorkerError, match="cannot be reached"):
        list(recognize_many(demo_model, [b""], cluster=address))


@pytest.mark.parametrize("address", ["tpc://127.0.0.1:8786", "127.0.0.1:port"])
def test_a_malformed_address_is_an_error(demo_model, address):
    with pytest.raises(WorkerError, match="Give the address"):
        list(recognize_many(demo_model, [b""], cluster=address))


@pytest.mark.parametrize("package", ["numpy", "not-installed"])
def test_workers_without_this_release_are_refused(demo_model, address, monkeypatch, package):
    parent = os.getpid()

    def version(name):
        return metadata.version(name if os.getpid() == parent else package)

    monkeypatch.setattr(cluster_module, "metadata", SimpleNamespace(version=version))
    with pytest.raises(WorkerError, match=f"lacks fewwords {metadata.version('fewwords')}"):
        list(recognize_many(demo_model, [b""], cluster=address))


def test_workers_give_the_same_evaluation(takes, workers, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write(Path("others/nine.wav"), say(9))
    few = [take for take in takes if take.speaker in (takes[0].speaker, takes[-1].speaker)]
    hiss = fewwords.Audio(np.random.default_rng(0).normal(0, 0.1, RATE).astype(np.float32), RATE)
    few.append(fewwords.Take(few[0].entries, fewwords.Segment(hiss), few[0].speaker))
    evaluations, stages = [], []
    for where in ({"jobs": 1}, workers):
        stages.clear()
        with pytest.warns(fewwords.FewwordsWarning, match="has no speech"):
            evaluation = evaluate(
                few,
                impostors=True,
                counter_examples="others",
                progress=lambda *report: stages.append(report),
                **where,
            )
        evaluations.append(figures(evaluation))
    assert evaluations[0] == evaluations[1]
    after_screening = [stage for stage in stages if stage[0] != "Encoding"]
    assert after_screening == [("Rounds", done, 2) for done in range(3)]


def test_workers_give_a_model_the_same_scores(takes, demo_model, workers, monkeypatch):
    monkeypatch.setattr("fewwords.evaluation.splits.TAKES_PER_TEST_SET", 7)
    there = evaluate(takes, model=demo_model, **workers)
    monkeypatch.undo()
    assert figures(there) == figures(evaluate(takes, model=demo_model, jobs=1))


def test_a_round_is_repeated_if_its_worker_is_killed(takes, workers, tmp_path):
    survived = evaluate(takes, engine=Fragile(tmp_path / "died"), split=Folds(2), **workers)
    assert (tmp_path / "died").exists()
    assert figures(survived) == figures(evaluate(takes, split=Folds(2), jobs=1))


def test_a_round_that_no_worker_survives_is_an_error(takes):
    with pytest.raises(WorkerError, match="stops every worker"):
        evaluate(takes, engine=Fragile(None), split=Folds(2), jobs=2)


def test_an_engine_that_cannot_be_pickled_is_named(takes):
    with pytest.raises(fewwords.OptionError, match="cannot be sent to workers"):
        evaluate(takes, engine=Fragile(threading.Lock()), jobs=2)


def test_threads_and_nested_captures_keep_their_warnings_apart():
    both_running, show = threading.Barrier(2), warnings.showwarning

    def work(name):
        with capture_warnings() as caught:
            both_running.wait()
            with capture_warnings():
                warnings.warn("dropped", fewwords.FewwordsWarning, stacklevel=1)
            warnings.warn(name, fewwords.FewwordsWarning, stacklevel=1)
            both_running.wait()
        return list(map(str, caught))

    with ThreadPoolExecutor(2) as threads:
        assert list(threads.map(work, "ab")) == [["a"], ["b"]]
    assert warnings.showwarning is show


def test_a_thread_that_captures_nothing_still_shows_its_warnings():
    with pytest.warns(UserWarning, match="shown"), capture_warnings() as caught:  # noqa: PT031
        thread = threading.Thread(target=warnings.warn, args=["shown"])
        thread.start()
        thread.join()
    assert caught == []


def test_an_error_comes_after_earlier_outputs_and_its_own_warnings(workers):
    def work(task):
        if task == "slow":
            time.sleep(0.5)
            return task
        warnings.warn("about to fail", fewwords.FewwordsWarning, stacklevel=1)
        raise fewwords.OptionError(task)

    with open_pool(work, workers) as pool:
        outputs = pool.map(["slow", "bad"], pytest.fail)
        assert next(outputs) == "slow"
        with pytest.warns(match="about to fail"), pytest.raises(fewwords.OptionError, match="bad"):
            next(outputs)


def test_a_worker_keeps_its_copy_of_the_work_between_tasks(workers):
    def count_tasks(task, seen=[]):  # noqa: B006
        seen.append(task)
        return len(seen)

    with open_pool(count_tasks, workers) as pool:
        assert max(pool.map(range(8), pytest.fail)) > 1


def test_every_task_starts_with_one_blas_thread():
    def count_threads(_):
        libraries = threadpoolctl.ThreadpoolController().select(user_api="blas").info()
        most = max(library["num_threads"] for library in libraries)
        threadpoolctl.threadpool_limits(2)
        return most

    with open_pool(count_threads, {"jobs": 2}) as pool:
        assert [next(pool.map([task], pytest.fail)) for task in range(4)] == [1] * 4


def test_a_script_needs_no_main_guard_and_may_define_its_engine(tmp_path):
    (tmp_path / "script.py").write_text(f"""
import os, fewwords
print("started")
class Mine:
    name = "mine"
    def train(self, takes, *, seed, progress):
        assert os.getpid() != parent
        takes[0].segment.recording.samples[0] = 0
        return fewwords.train(takes[:10]).classifier
parent = os.getpid()
found = fewwords.evaluate({str(DEMO / "train.csv")!r}, engine=Mine(), jobs=2)
print(len(found.scores[0].trials))
""")
    output = subprocess.check_output([sys.executable, tmp_path / "script.py"], text=True)
    assert output.split() == ["started", "50"]


def test_the_command_sends_files_and_pipes_to_workers(cli, demo_model_path, workers, tmp_path):
    paths = [write(tmp_path / "a.wav", say(3)), "/dev/stdin", tmp_path / "no.wav"]
    options = [f"--{name}={value}" for name, value in workers.items()]
    done = cli(
        "recognize", demo_model_path, *paths, "--json", *options, stdin=encode(say(8)), status=1
    )
    lines = [json.loads(line) for line in done.stdout.splitlines()]
    assert [line.get("text") for line in lines] == [text(3), text(8), None]
    assert done.stderr == f"error: {lines[2]['error']}\n"


def test_by_default_only_enough_work_starts_workers(demo_model, monkeypatch):
    started = []
    monkeypatch.setattr("fewwords.parallel.cores.start", lambda work, jobs: started.append(jobs))
    monkeypatch.setattr(batch, "WORTHWHILE_BYTES", 4 * batch.OVERHEAD_BYTES)
    list(recognize_many(demo_model, [b""] * 3))
    list(recognize_many(demo_model, [pause(10)], RATE))
    list(recognize_many(Model(Stopwatch(), "stopwatch", {}), [b""] * 9))
    assert started == []
    assert len(list(recognize_many(demo_model, [b""] * 9))) == 9
    assert started == [None]


@pytest.mark.parametrize(("limit", "starts"), [(1_000, [None]), (1, [])])
def test_by_default_a_large_evaluation_stays_in_one_process(monkeypatch, limit, starts):
    started = []
    monkeypatch.setattr("fewwords.parallel.cores.start", lambda work, jobs: started.append(jobs))
    monkeypatch.setattr("fewwords.evaluation.rounds.WORTHWHILE_TRAINING_SECONDS", 0)
    monkeypatch.setattr("fewwords.evaluation.rounds.MAX_SHARED_SECONDS", limit)
    takes = [take(text(n), say(0.1 * (1 + gap), n)) for n in (3, 8) for gap in range(2)]
    evaluate(takes, split=Folds(2))
    assert started == starts
