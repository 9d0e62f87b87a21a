"""Compiles the inner loops with Numba."""

from collections.abc import Callable
from typing import Any, cast

from numba import njit


def compiled[Function: Callable[..., Any]](**options: bool) -> Callable[[Function], Function]:
    """`njit`, which keeps its machine code on disk if there is a folder that it may write to."""

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:  # the install and the home folder are both read-only
            return cast(Function, njit(**options)(function))

    return decorate
