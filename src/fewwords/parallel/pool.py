"""What local workers and a cluster have in common: keeping order, and surviving a lost worker."""

import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from pickle import PickleBuffer
from typing import ClassVar

from fewwords.errors import FewwordsError, OptionError
from fewwords.parallel.blas import one_blas_thread
from fewwords.parallel.capture import capture_warnings

type Attempt[Output] = tuple[Output | FewwordsError, list[Warning]]
"""What a worker sends back: a task's output or error, and its warnings."""


class WorkerError(FewwordsError):
    """A cluster that cannot be used, or work that no worker survives."""


class LostWorkerError(Exception):
    """A worker died. Which of the unfinished tasks killed it, if any did, is not known."""


class Pool[Task, Output](ABC):
    sees_files: ClassVar[bool]
    """Whether the workers can open this machine's files."""
    size: int
    """How many tasks can run at once."""

    @abstractmethod
    def _run(self, tasks: Sequence[Task]) -> Generator[Attempt[Output]]:
        """Call `attempt` on each task, and yield in order until a `LostWorkerError`."""

    def map(self, tasks: Sequence[Task], on_loss: Callable[[Task], Output]) -> Generator[Output]:
        """Yield the output of each task, as soon as it and those before it are done.

        After a worker dies, the tasks that may have been running are repeated one at a time. That
        singles out one that kills its worker, and gives each all the memory there is.

        Args:
            on_loss: Gives the output of a task that kills its worker even when it runs alone.
        """
        done = alone_until = 0
        while done < len(tasks):
            is_alone = done < alone_until
            try:
                with closing(self._run([tasks[done]] if is_alone else tasks[done:])) as attempts:
                    for output, caught in attempts:
                        for warning in caught:
                            warnings.warn(warning, stacklevel=2)
                        if isinstance(output, FewwordsError):
                            raise output
                        yield output
                        done += 1
            except LostWorkerError:
                if is_alone:
                    yield on_loss(tasks[done])
                    done += 1
                else:
                    alone_until = done + self.size


def attempt[Task, Output](work: Callable[[Task], Output], task: Task) -> Attempt[Output]:
    """Run in a worker. An error is returned, so that it cannot overtake earlier tasks' outputs."""
    with one_blas_thread(), capture_warnings() as caught:
        try:
            return work(task), caught
        except FewwordsError as error:
            return error, caught


def pickled(work: object, on_array: Callable[[PickleBuffer], None] | None = None) -> bytes:
    """`work` as bytes, with any classes that a script or notebook defines.

    Args:
        on_array: Receives the contents of each array, which are then left out of the bytes.
    """
    import cloudpickle  # type: ignore[import-untyped]  # imported late, to keep start-up short

    try:
        return bytes(cloudpickle.dumps(work, protocol=5, buffer_callback=on_array))
    except Exception as error:  # an object's own __reduce__ may raise anything
        raise OptionError(
            f"The engine or model cannot be sent to workers: {error}. Use one job and no cluster."
        ) from error
