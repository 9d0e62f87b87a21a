"""Runs one function on many tasks, on every core or on a cluster. See docs/scaling.md.

Outputs, warnings and errors arrive in the order of the tasks. joblib and Dask are slow to import,
so they are imported only when workers are started.
"""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fewwords import extras
from fewwords.errors import OptionError
from fewwords.parallel.blas import one_blas_thread
from fewwords.parallel.capture import capture_warnings
from fewwords.parallel.pool import Pool, WorkerError

if TYPE_CHECKING:
    from distributed import Client

__all__ = ["Cluster", "Pool", "WorkerError", "Workers", "capture_warnings", "one_blas_thread"]

type Cluster = str | Client
"""The address of a Dask scheduler, or a client that is connected to one."""


@dataclass(frozen=True)
class Workers:
    """Where the caller asked for the work to be done."""

    jobs: int | None
    cluster: Cluster | None

    def __post_init__(self) -> None:
        jobs = self.jobs
        if jobs is not None and self.cluster is not None:
            raise OptionError("A cluster has its own workers. Give jobs or a cluster, not both.")
        if jobs is not None and not (isinstance(jobs, int) and jobs >= 1):
            raise OptionError(
                f"The number of jobs is {jobs}. Give 1 or more, or none for all cores."
            )
        if self.cluster == "":
            raise OptionError("The cluster's address is empty. Give one such as tcp://HOST:8786.")

    def may_start_for(self, *parts: object) -> bool:
        """Whether workers may be started by default for these engines or classifiers.

        That needs the caller to have made no choice, and every part to be built in, because a
        user's own may not work as a copy.
        """
        are_built_in = all(type(part).__module__.startswith("fewwords.") for part in parts)
        return self.jobs is None and self.cluster is None and are_built_in

    def open[Task, Output](
        self, work: Callable[[Task], Output], *, by_default: bool
    ) -> AbstractContextManager[Pool[Task, Output] | None]:
        """Workers that each hold a copy of `work`, or None if it is to be done in this process.

        Args:
            by_default: Whether to use every core if neither `jobs` nor `cluster` was given.
        """
        if self.cluster is not None:
            extras.require("cluster", "A cluster")
            from fewwords.parallel.cluster import connect

            return connect(work, self.cluster)
        if self.jobs == 1 or (self.jobs is None and not by_default):
            return nullcontext()
        from fewwords.parallel.cores import start

        return nullcontext(start(work, self.jobs))
