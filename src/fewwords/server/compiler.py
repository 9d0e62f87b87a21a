"""Compiles the grammars that requests bring, within a bound on their memory."""

from collections import deque
from collections.abc import Iterable
from queue import LifoQueue
from weakref import WeakValueDictionary

from fewwords.model import Model
from fewwords.server.capacity import THREADS, Capacity
from fewwords.server.own_grammars import Brought
from fewwords.server.worker import Compiled, Worker
from fewwords.web.errors import FullError

MAX_HELD_BYTES = 500_000_000
RECENT_GRAMMARS = 16
RECENT_BYTES = 100_000_000
"""So much is kept after its requests end, because an app often sends the same grammar again. More
would lengthen the garbage collector's pauses, which every call feels."""


class Compiler:
    """Only the event loop calls this, so it needs no lock."""

    def __init__(self, model: Model, max_waiting: int) -> None:
        self._waiting = Capacity(max_waiting, "grammars that wait to be compiled")
        self._free: LifoQueue[Worker] = LifoQueue()  # so that a second starts only if it is needed
        for _ in range(THREADS):
            self._free.put(Worker(model))
        self._held: WeakValueDictionary[Brought, Compiled] = WeakValueDictionary()
        self._recent: deque[Compiled] = deque(maxlen=RECENT_GRAMMARS)

    async def compile(self, brought: Brought) -> Compiled:
        """The result counts against the bound for as long as the caller keeps it."""
        if compiled := self._held.get(brought):
            return compiled
        with self._waiting.reserve():
            compiled = await self._waiting.run(self._compile, brought)
        if twin := self._held.get(brought):  # another request brought the same in the meantime
            return twin
        while _size(self._held.values()) + compiled.size > MAX_HELD_BYTES:
            if not self._recent:
                raise FullError(f"{MAX_HELD_BYTES / 1e6:g} MB of requests' grammars")
            self._recent.popleft()
        self._held[brought] = compiled
        self._recent.append(compiled)
        while _size(self._recent) > RECENT_BYTES:
            self._recent.popleft()
        return compiled

    def _compile(self, brought: Brought) -> Compiled:
        worker = self._free.get()
        try:
            return worker.compile(brought)
        finally:
            self._free.put(worker)


def _size(grammars: Iterable[Compiled]) -> int:
    return sum(each.size for each in grammars)
