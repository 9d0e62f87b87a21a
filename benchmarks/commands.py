"""The time and memory of whole commands, as a user runs them."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import wave
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from fewwords import Audio

POLL_SECONDS = 0.1


class Cost(NamedTuple):
    seconds: float
    megabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.{2 if self.seconds < 1 else 1}f} s, {self.megabytes:.0f} MB"


def cost(arguments: Sequence[str], folder: Path, *, runs: int = 1) -> Cost:
    """The median time and the highest memory of Python, run with `arguments` in `folder`."""
    seconds, megabytes = zip(*(_run(arguments, folder) for _ in range(runs)), strict=True)
    return Cost(statistics.median(seconds), max(megabytes))


def fewwords(command: str, folder: Path, *, runs: int = 1) -> Cost:
    """The cost of a command line. Standard input is the file named after `<`, if any."""
    return cost(["-m", "fewwords", *command.split()], folder, runs=runs)


def write_wav(path: Path, clips: Iterable[Audio]) -> None:
    """Join `clips`, which have one rate, with only one in memory at a time."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with wave.open(str(path), "wb") as file:
        for number, clip in enumerate(clips):
            if not number:
                file.setparams((1, 2, clip.rate, 0, "NONE", ""))
            file.writeframesraw(clip.to_pcm())


def _run(arguments: Sequence[str], folder: Path) -> Cost:
    """GNU time sees one process's exact peak, and polling sees the sum over worker processes."""
    arguments, source = (arguments[:-2], arguments[-1]) if "<" in arguments else (arguments, None)
    with (
        (folder / source if source else Path(os.devnull)).open("rb") as stdin,
        tempfile.TemporaryFile() as errors,
    ):
        started, summed = time.perf_counter(), 0
        process = subprocess.Popen(
            ["time", "--format=%M", sys.executable, *arguments],
            cwd=folder,
            stdin=stdin,
            stdout=subprocess.DEVNULL,
            stderr=errors,
        )
        with ThreadPoolExecutor(1) as pool:
            ended = pool.submit(lambda: (process.wait(), time.perf_counter()))
            while not wait([ended], POLL_SECONDS).done:
                with suppress(psutil.Error):
                    children = psutil.Process(process.pid).children(recursive=True)
                    summed = max(summed, sum(child.memory_info().rss for child in children))
        status, finished = ended.result()
        errors.seek(0)
        report = errors.read().decode()
    if status:
        raise SystemExit(f"{' '.join(arguments)} failed:\n{report}")
    return Cost(finished - started, max(summed, int(report.split()[-1]) * 1024) / 1e6)
