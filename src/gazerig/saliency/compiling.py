"""How the model's kernels are compiled, and kept on disk.

Numba keeps the code beside the package or, where that is read-only, in the user's cache folder.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from gazerig.core.code_cache import CodeCache

F = TypeVar("F", bound=Callable[..., Any])

# Sums are never reordered, so results do not depend on how a loop was vectorised.
_FAST_MATH = {"contract", "nnan", "ninf", "nsz"}
_SOURCES = [Path(__file__).with_name(f"{name}.py") for name in ("compiling", "integrator", "tiles")]


class _KernelCache(CodeCache):
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler, which is half the time to a first map.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: F) -> F:
    """Compile on first use. A kernel allocates nothing, and so needs no reference counting."""
    options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, "_nrt": False}
    compiled = numba.njit(fastmath=_FAST_MATH, **options)(function)
    return cast(F, _KernelCache.attach(compiled, _SOURCES))
