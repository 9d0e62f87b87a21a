"""Compiles a request's grammar in another process.

Compiling is seconds of pure Python at worst. In a thread it would hold the interpreter's lock, and
every live call would wait. A process can also be stopped when it takes too long.
"""

import io
import multiprocessing
import pickle
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import lru_cache
from http import HTTPStatus
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

from fewwords.errors import FewwordsError, GrammarError
from fewwords.grammar import Grammar
from fewwords.model import Model
from fewwords.parallel import capture_warnings
from fewwords.server.own_grammars import Brought, compile_brought
from fewwords.web.errors import RequestError

MAX_SECONDS = 30
MAX_OBJECT_BYTES = 5_000_000
"""Of a compiled grammar's pickle, less its arrays. It bounds how long the server takes to read."""
OBJECT_GROWTH = 15
"""About how much larger those objects are in memory, with the graphs that are made from them."""
PICKLING_DEPTH = 10_000
"""Pickle goes several calls deep for each rule that refers to another."""


@dataclass(frozen=True)
class Compiled:
    grammar: Grammar | None
    """None if nothing may be said."""
    warnings: list[str]
    size: int
    """About how many bytes of memory it takes."""


class Worker:
    """For one thread at a time. The process starts at first use, and ends with its pipe."""

    def __init__(self, model: Model) -> None:
        self._model = model
        self._pipe: Connection | None = None
        self._process: BaseProcess

    def compile(self, brought: Brought) -> Compiled:
        try:
            pipe = self._pipe if self._pipe and self._process.is_alive() else self._start()
            pipe.send(brought)
            if not pipe.poll(MAX_SECONDS):
                raise TimeoutError
            reply = pipe.recv()
        except (OSError, EOFError) as error:
            self._stop()
            is_late = isinstance(error, TimeoutError)
            cause = f"it took over {MAX_SECONDS} s" if is_late else "the worker process ended"
            raise RequestError(
                f"The {brought.field} could not be compiled: {cause}.",
                HTTPStatus.SERVICE_UNAVAILABLE,
            ) from error
        if isinstance(reply, str):
            raise GrammarError(reply)
        objects, arrays = reply
        grammar, transcriber, warnings = _Unpickler(self._model, objects, arrays).load()
        if grammar:
            self._model.adopt(grammar, transcriber)
        return Compiled(grammar, warnings, OBJECT_GROWTH * len(objects) + sum(map(len, arrays)))

    def _stop(self) -> None:
        if self._pipe:
            self._process.kill()
            self._process.join()
            self._pipe = None

    def _start(self) -> Connection:
        context = multiprocessing.get_context("spawn")  # a fork would copy other threads' locks
        pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._model, theirs), daemon=True)
        with theirs:
            self._process.start()
        self._pipe = pipe
        return pipe


def _serve(model: Model, pipe: Connection) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the server handles Ctrl-C
    with suppress(EOFError, ConnectionError):
        while True:
            try:
                pipe.send(_compile(model, pipe.recv()))
            except FewwordsError as error:
                pipe.send(str(error))


def _compile(model: Model, brought: Brought) -> tuple[bytes, list[bytes]]:
    with capture_warnings() as caught:
        grammar, warnings = compile_brought(model, brought)
    transcriber = model.transcriber_for(grammar) if grammar else None
    file, arrays, depth = io.BytesIO(), list[pickle.PickleBuffer](), sys.getrecursionlimit()
    sys.setrecursionlimit(PICKLING_DEPTH)
    try:
        _Pickler(model, file, arrays).dump((grammar, transcriber, [*warnings, *map(str, caught)]))
    except RecursionError:
        raise GrammarError("The grammar's rules are nested too deeply.") from None
    finally:
        sys.setrecursionlimit(depth)
    if file.tell() > MAX_OBJECT_BYTES:
        raise GrammarError(
            f"The {brought.field} is too large for a request. Serve it with --grammars."
        )
    return file.getvalue(), [array.raw().tobytes() for array in arrays]


def _parts(model: Model) -> dict[str, Any]:
    """What both processes hold already, such as the encoder. Only a part's name is sent."""
    return {"": model.classifier, **vars(model.classifier)}


class _Pickler(pickle.Pickler):
    def __init__(self, model: Model, file: io.BytesIO, arrays: list[pickle.PickleBuffer]) -> None:
        super().__init__(file, protocol=5, buffer_callback=arrays.append)
        self._names = {id(part): name for name, part in _parts(model).items()}

    def persistent_id(self, value: object) -> str | None:
        return self._names.get(id(value))

    def reducer_override(self, value: Any) -> Any:
        """A grammar's own pickle is only its text, which would have to be compiled again."""
        if isinstance(value, Grammar):
            return object.__new__, (Grammar,), vars(value)
        if hasattr(value, "cache_parameters"):  # pickle would look for such a function by name
            return _cached, (value.__wrapped__, value.cache_parameters()["maxsize"])
        return NotImplemented


def _cached(function: Callable[..., Any], size: int) -> Callable[..., Any]:
    return lru_cache(size)(function)


class _Unpickler(pickle.Unpickler):
    def __init__(self, model: Model, objects: bytes, arrays: list[bytes]) -> None:
        super().__init__(io.BytesIO(objects), buffers=arrays)
        self._parts = _parts(model)

    def persistent_load(self, name: str) -> object:
        return self._parts[name]
