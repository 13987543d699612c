"""How the model's kernels are compiled, and kept on disk.

Numba keeps the code beside the package or, where that is read-only, in the user's cache folder.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache

from gazerig.stimuli.files import file_sha256

F = TypeVar("F", bound=Callable[..., Any])

# Sums are never reordered, so results do not depend on how a loop was vectorised.
_FAST_MATH = {"contract", "nnan", "ninf", "nsz"}
_SHARED_SOURCES = tuple(
    file_sha256(Path(__file__).with_name(name))
    for name in ("compiling.py", "integrator.py", "tiles.py")
)


class _KernelCache(FunctionCache):  # type: ignore[misc]
    def load_overload(self, signature: Any, context: Any) -> Any:
        # Numba would first load its whole compiler, which is half the time to a first map.
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        # Numba watches only a kernel's own file, not those that it takes code and constants from.
        return super()._index_key(signature, codegen), _SHARED_SOURCES


def kernel(function: F) -> F:
    """Compile on first use. A kernel allocates nothing, and so needs no reference counting."""
    options = {"error_model": "numpy", "nogil": True, "no_cfunc_wrapper": True, "_nrt": False}
    compiled = numba.njit(fastmath=_FAST_MATH, **options)(function)
    compiled._cache = _KernelCache(function)
    return cast(F, compiled)
