"""Compiles the inner loops with Numba."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Function = TypeVar("Function", bound=Callable[..., Any])


def compiled(**options: bool) -> Callable[[Function], Function]:
    """`njit`, which keeps its machine code on disk if there is a folder that it may write to."""

    def decorate(function: Function) -> Function:
        try:
            return cast(Function, njit(cache=True, **options)(function))
        except RuntimeError:  # the install and the home folder are both read-only
            return cast(Function, njit(**options)(function))

    return decorate
