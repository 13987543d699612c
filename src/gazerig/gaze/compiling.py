"""Numba's decorator, keeping the function's type."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

F = TypeVar("F", bound=Callable[..., Any])


def compiled(function: F) -> F:
    """Compile on first use, and keep the code on disk."""
    return cast(F, njit(cache=True, nogil=True)(function))
