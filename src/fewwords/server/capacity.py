"""The threads that keep work off the event loop, and limits on how much is taken on."""

import asyncio
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from fewwords.web.errors import FullError

THREADS = 2
"""With two, one slow job cannot block the rest. More would only compete for the GIL."""


class Threads:
    """Each kind of work has its own, so that a call never queues behind an upload."""

    def __init__(self) -> None:
        self._threads = ThreadPoolExecutor(THREADS)

    async def run[T](self, job: Callable[..., T], *arguments: object) -> T:
        """Do `job` off the event loop. Jobs start in the order given."""
        return await asyncio.wrap_future(self._threads.submit(job, *arguments))


class Capacity(Threads):
    """Threads for a limited number of clients, so that those that are accepted stay fast."""

    def __init__(self, limit: int, unit: str) -> None:
        super().__init__()
        self.limit = limit
        self.used = 0
        self._unit = unit

    @contextmanager
    def reserve(self) -> Iterator[None]:
        """Hold a place, or refuse at once. Only the event loop calls this, so it needs no lock."""
        if self.used >= self.limit:
            raise FullError(f"{self.limit:,} {self._unit}")
        self.used += 1
        try:
            yield
        finally:
            self.used -= 1
