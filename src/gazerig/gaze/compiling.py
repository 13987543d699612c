"""Numba's decorator, keeping the function's type."""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

from numba import njit

from gazerig.core.code_cache import CodeCache

F = TypeVar("F", bound=Callable[..., Any])

_SOURCES = [Path(__file__).with_name(f"{name}.py") for name in ("compiling", "motion", "trace")]


def compiled(function: F) -> F:
    """Compile on first use, and keep the code on disk."""
    return cast(F, CodeCache.attach(njit(nogil=True)(function), _SOURCES))
