"""Workers on a Dask cluster.

Tasks go straight to Dask, not through joblib's Dask backend. That backend keeps shared data only
on the workers, so it is lost if they die, and it does not report a task that Dask gives up on.
"""

import logging
import pickle
import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from importlib import metadata
from typing import Any

import distributed
from distributed.comm.addressing import resolve_address
from distributed.comm.core import CommClosedError
from distributed.utils import silence_logging_cmgr

from fewwords.parallel import pool
from fewwords.parallel.pool import Attempt, LostWorkerError, Pool, WorkerError

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 60
"""How long a cluster may have no worker, as when it starts or replaces them."""
POLL_SECONDS = 1


@contextmanager
def connect[Task, Output](
    work: Callable[[Task], Output], cluster: Any
) -> Iterator[Pool[Task, Output]]:
    """Use the cluster at an address, or that of the caller's own client, which is left open."""
    client: Any = cluster if isinstance(cluster, distributed.Client) else _client_of(cluster)
    name = f"The cluster at {client.scheduler.address}"
    try:
        yield _ClusterPool(pool.pickled(work), client, name)
    except (CancelledError, CommClosedError) as error:
        raise WorkerError(f"{name} was lost. Check its scheduler.") from error
    finally:
        if client is not cluster:
            # A client that has lost its scheduler logs a traceback as it closes.
            with silence_logging_cmgr(logging.CRITICAL):
                client.close()


def _client_of(address: str) -> Any:
    try:
        resolve_address(address)  # given a malformed address, a client hangs when it is closed
        return distributed.Client(  # type: ignore[no-untyped-call]
            address, timeout=CONNECT_SECONDS, set_as_default=False
        )
    except (OSError, ValueError, TypeError, RuntimeError) as error:
        raise WorkerError(
            f"The cluster at {address} cannot be reached: {str(error).rstrip('.')}. "
            "Give the address that `dask scheduler` prints."
        ) from error


class _ClusterPool[Task, Output](Pool[Task, Output]):
    sees_files = False

    def __init__(self, work: bytes, client: Any, name: str) -> None:
        self._pickled_work, self._client, self._name = work, client, name
        self._wait_for_a_worker()
        self._check_releases()
        self._count_threads()
        self._work = self._submit(pickle.loads, work)

    def _run(self, tasks: Sequence[Task]) -> Generator[Attempt[Output]]:
        self._count_threads()  # workers may have joined or left
        # Tasks go as bytes, because Dask would search their lists and tuples for more tasks.
        futures = [self._submit(_attempt, self._work, pool.pickled(task)) for task in tasks]
        try:
            yield from map(self._wait_for, futures)
        except distributed.KilledWorker as error:
            if self._work.status == "error":  # Dask fails everything that a dead worker was running
                self._work = self._submit(pickle.loads, self._pickled_work)
            raise LostWorkerError from error
        finally:
            for future in futures:
                future.release()

    def _count_threads(self) -> None:
        self.size = max(1, sum(self._client.nthreads().values()))

    def _submit(self, function: Callable[..., Any], *arguments: Any) -> Any:
        # Dask advises scattering large data, but scattered data is lost when its worker dies.
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(function, *arguments, pure=False)

    def _wait_for(self, future: Any) -> Any:
        while True:
            try:
                return future.result(POLL_SECONDS)
            except TimeoutError:
                if future.status == "error":
                    future.result()  # raises the task's own error
                self._wait_for_a_worker()

    def _wait_for_a_worker(self) -> None:
        try:
            self._client.wait_for_workers(1, NO_WORKER_SECONDS)
        except TimeoutError as error:
            raise WorkerError(
                f"{self._name} has had no worker for {NO_WORKER_SECONDS} s. "
                "Start some with `dask worker`."
            ) from error

    def _check_releases(self) -> None:
        ours = metadata.version("fewwords")
        releases = self._client.run(metadata.version, "fewwords", on_error="return")
        for worker, theirs in releases.items():
            # Any other error is from a worker that is leaving, and which will get no task.
            if isinstance(theirs, str | ImportError) and theirs != ours:
                raise WorkerError(f"The worker at {worker} lacks fewwords {ours}. Install it.")


def _attempt[Output](work: Callable[[Any], Output], task: bytes) -> Attempt[Output]:
    return pool.attempt(work, pickle.loads(task))
