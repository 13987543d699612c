"""Keeping Numba's code on disk. Its own cache falls short, and has no public way to be extended."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any
from zlib import crc32

from numba.core.caching import FunctionCache, IndexDataCacheFile


class _LabelledFiles(IndexDataCacheFile):  # type: ignore[misc]
    """Processes that compile at once can take one file name for different types or processors."""

    def save(self, key: Any, data: Any) -> None:
        super().save(key, ((key, self._source_stamp), data))

    def load(self, key: Any) -> Any:
        label, data, *_ = super().load(key) or (None, None)
        return data if label == (key, self._source_stamp) else None


class CodeCache(FunctionCache):  # type: ignore[misc]
    """Numba watches a function's own file. This adds those that it takes code or constants from."""

    def __init__(self, function: Callable[..., Any], sources: Iterable[Path]) -> None:
        super().__init__(function)
        stamp = self._impl.locator.get_source_stamp(), [crc32(s.read_bytes()) for s in sources]
        self._cache_file = _LabelledFiles(self.cache_path, self._impl.filename_base, stamp)

    def save_overload(self, signature: Any, code: Any) -> None:
        with suppress(OSError):  # a full disk costs only the time to compile again
            super().save_overload(signature, code)

    @classmethod
    def attach(cls, compiled: Any, sources: Iterable[Path]) -> Any:
        with suppress(RuntimeError):  # no folder can be written, so each process compiles
            compiled._cache = cls(compiled.py_func, sources)
        return compiled
