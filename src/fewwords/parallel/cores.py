"""Workers on this machine's cores, through joblib.

They are processes, because much of the work on a short clip holds Python's global lock.
joblib's workers do not import the main script, so a script needs no `__main__` guard.
"""

import os
import pickle
import signal
import threading
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import BrokenExecutor
from dataclasses import dataclass, field
from functools import lru_cache
from typing import Any, Self

import joblib
import numpy as np
from numpy.typing import NDArray

from fewwords.errors import OptionError
from fewwords.parallel.pool import Attempt, LostWorkerError, Pool, attempt, pickled

IDLE_SECONDS = 30
"""A worker that has no task for this long exits, which frees the model or takes that it holds."""
ALIGNMENT_BYTES = 64


def start[Task, Output](
    work: Callable[[Task], Output], jobs: int | None
) -> Pool[Task, Output] | None:
    """A pool of `jobs` processes. By default, one for each core, or None if that cannot help."""
    if (size := jobs or joblib.cpu_count()) == 1:
        return None
    try:
        return _CorePool(_Packed.of(work), size)
    except OptionError:
        if jobs is None:
            return None
        raise


@dataclass(frozen=True)
class _Packed:
    """A pickled object and all its arrays, packed into one array.

    joblib shares a large array between workers, but copies small ones, like takes, for each task.
    """

    data: NDArray[np.uint8] = field(compare=False)
    spans: NDArray[np.intp] = field(compare=False)
    """The start and end in `data` of the pickle, then of each array."""
    identity: uuid.UUID = field(default_factory=uuid.uuid4)

    @classmethod
    def of(cls, work: object) -> Self:
        arrays: list[pickle.PickleBuffer] = []
        pieces = [memoryview(pickled(work, arrays.append)), *(array.raw() for array in arrays)]
        sizes = np.array([len(piece) for piece in pieces])
        padded = sizes + -sizes % ALIGNMENT_BYTES
        starts = padded.cumsum() - padded
        data = np.zeros(padded.sum(), np.uint8)
        for start, piece in zip(starts, pieces, strict=True):
            data[start : start + len(piece)] = piece
        return cls(data, np.column_stack([starts, starts + sizes]))


class _CorePool[Task, Output](Pool[Task, Output]):
    sees_files = True

    def __init__(self, work: _Packed, size: int) -> None:
        self._work = work
        self.size = size
        self._processes = 2  # asked for one, joblib would run the tasks in this process
        # joblib warns when it replaces an idle or swollen worker, and when a caller stops reading
        # outputs early. Neither loses a result that was wanted.
        warnings.filterwarnings("ignore", r"A worker stopped while|\d+ tasks ", module="joblib")

    def _run(self, tasks: Sequence[Task]) -> Generator[Attempt[Output]]:
        self._processes = max(self._processes, min(self.size, len(tasks)))
        run = joblib.Parallel(
            self._processes,
            backend="loky",
            return_as="generator",
            batch_size=1,
            mmap_mode="c",  # copy-on-write, so that an engine may change the samples it is given
            idle_worker_timeout=IDLE_SECONDS,
            initializer=_follow_parent,
            initargs=(os.getpid(),),
        )
        try:
            yield from run(joblib.delayed(_attempt)(self._work, task) for task in tasks)
        except BrokenExecutor as error:
            raise LostWorkerError from error


def _attempt(work: _Packed, task: object) -> Attempt[Any]:
    return attempt(_unpack(work), task)


@lru_cache(maxsize=1)
def _unpack(work: _Packed) -> Any:
    """Cached, so that a worker sets up a model once."""
    first, *arrays = (work.data.data[start:end] for start, end in work.spans)
    return pickle.loads(first, buffers=arrays)


def _follow_parent(parent: int) -> None:
    """Make a worker ignore Ctrl-C, which the parent handles, and exit if the parent is killed."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(1)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if os.name == "posix":  # on Windows, getppid does not change when the parent dies
        threading.Thread(target=watch, daemon=True).start()
