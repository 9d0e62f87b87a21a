"""Recognition time beside the peers' on one thread, and the cost of whole commands."""

from __future__ import annotations

import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from lwake.features import dtw_cosine_normalized_distance
from scipy.io import wavfile
from threadpoolctl import threadpool_limits

import fewwords
from benchmarks import corpora
from benchmarks.peers.local_wake import Templates, embed
from benchmarks.peers.sphinx import Sphinx
from benchmarks.tables import show
from fewwords import Audio

CLIPS = 200
REPEATS = 5
LONG_HOURS = 2
DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

Recogniser = Callable[[Audio], object]


def run(root: Path, draws: int) -> None:
    with threadpool_limits(1):
        columns = {name: _time_systems(root, name) for name in corpora.ISOLATED}
    show(
        "Milliseconds for each second of audio, and how many times faster fewwords is",
        ["System", *columns],
        (
            [
                system,
                *(f"{c[system]:.2f} ({c[system] / c['fewwords']:.1f}×)" for c in columns.values()),
            ]
            for system in columns["FSDD"]
        ),
    )
    with tempfile.TemporaryDirectory() as folder:
        show(
            "Whole commands", ["Command", "Seconds", "Peak MB"], _time_commands(root, Path(folder))
        )


def _time_systems(root: Path, name: str) -> dict[str, float]:
    samples = corpora.load_isolated(root, name)
    train, test = corpora.draw_speakers(samples, 5, seed=0)
    takes = [samples[index].as_take() for index in train]
    clips = [samples[index].audio for index in np.random.default_rng(0).choice(test, CLIPS)]
    model, templates = fewwords.train(takes), Templates(takes, tuned=False)
    references = [embed(take.segment.audio).T for take in takes]

    def as_shipped(clip: Audio) -> object:
        return [dtw_cosine_normalized_distance(embed(clip).T, each) for each in references]

    systems: dict[str, Recogniser] = {
        "fewwords": model.recognize,
        "local-wake's method, compiled DTW": templates.distances,
        "local-wake's own DTW": as_shipped,
        "PocketSphinx, digit grammar": Sphinx(DIGITS, 0.65).recognize,
    }
    # Taking turns keeps a slow spell of the machine from falling on one system.
    rounds = [[_time_clips(system, clips) for system in systems.values()] for _ in range(REPEATS)]
    return dict(zip(systems, np.median(rounds, axis=0), strict=True))


def _time_clips(recognise: Recogniser, clips: Sequence[Audio]) -> float:
    fresh = [Audio(clip.samples, clip.rate) for clip in clips]  # no peer has these in its cache
    started = time.perf_counter()
    for clip in fresh:
        recognise(clip)
    return 1000 * (time.perf_counter() - started) / sum(clip.seconds for clip in clips)


def _time_commands(root: Path, folder: Path) -> list[list[str]]:
    samples = corpora.load_isolated(root, "Speech Commands")
    train, test = corpora.draw_speakers(samples, 5, seed=0)
    for index in train:
        (folder / "takes" / samples[index].label).mkdir(parents=True, exist_ok=True)
        _write(
            folder / "takes" / samples[index].label / f"{index}.wav", samples[index].audio.samples
        )
    _write(folder / "one.wav", samples[test[0]].audio.samples)
    spoken = np.concatenate([samples[index].audio.samples for index in test])
    _write(folder / "long.wav", np.resize(spoken, LONG_HOURS * 3600 * 16_000))
    commands = {
        "Import NumPy, PyAV and ONNX Runtime": ["-c", "import numpy, av, onnxruntime"],
        "`train`, 50 one-second takes": ["-m", "fewwords", "train", "takes", "-o", "m.fw"],
        "`recognize`, one second": ["-m", "fewwords", "recognize", "m.fw", "one.wav"],
        f"`recognize`, {LONG_HOURS} hours": ["-m", "fewwords", "recognize", "m.fw", "long.wav"],
    }
    rows = []
    for title, arguments in commands.items():
        runs = [_run(arguments, folder) for _ in range(1 if "long.wav" in arguments else 11)]
        seconds, megabytes = zip(*runs, strict=True)
        rows.append([title, f"{statistics.median(seconds):.2f}", f"{max(megabytes):.0f}"])
    return rows


def _write(path: Path, samples: fewwords.audio.Floats) -> None:
    wavfile.write(path, 16_000, (samples * 32767).astype(np.int16))


def _run(arguments: list[str], folder: Path) -> tuple[float, float]:
    """The seconds and peak megabytes of one run of Python, as GNU time measures them."""
    started = time.perf_counter()
    done = subprocess.run(
        ["time", "--format=%M", sys.executable, *arguments],
        cwd=folder,
        capture_output=True,
        check=True,
    )
    return time.perf_counter() - started, int(done.stderr.split()[-1]) * 1024 / 1e6
