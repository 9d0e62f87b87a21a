"""Holds NumPy to one thread while fewwords works, and gives the program its threads back after.

Between small products, idle BLAS threads spin, which can double the time. The number of threads
also changes rounding, and results must not depend on where the work is done.
"""

import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from typing import Any

_is_limited = threading.Lock()


@contextmanager
def one_blas_thread() -> Iterator[None]:
    # The limit covers the process. A second one would take it for the setting to be restored.
    if not _is_limited.acquire(blocking=False):
        yield
        return
    try:
        with _libraries(len(sys.modules)).limit(limits=1):
            yield
    finally:
        _is_limited.release()


@lru_cache(maxsize=1)
def _libraries(modules: int) -> Any:
    """Finding them takes as long as recognising a word, and only an import can add one."""
    from threadpoolctl import ThreadpoolController  # imported late, to keep start-up short

    return ThreadpoolController().select(user_api="blas")
