"""Maps kept on disk, keyed by a stimulus's content and the model's settings.

An entry is one .npy file, written under a private name and then renamed. So processes share the
cache with no locks: each sees a whole entry or none, and at worst two compute the same one.
"""

import hashlib
import mmap
import os
import sys
import time
import uuid
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

import numpy as np
import platformdirs

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError

MODEL_REVISION = 1
"""Raised by any change to the code that changes a map."""
DEFAULT_LIMIT_GB = 5.0
_ABANDONED_AFTER_S = 24 * 3600
_SMALL_BYTES = 1 << 20
_BLOCK_BYTES = 1 << 22
_untrimmed_bytes: dict[Path, float] = {}


def cache_folder() -> Path:
    root = os.environ.get("GAZERIG_CACHE") or platformdirs.user_cache_dir("gazerig", False)
    return Path(root).expanduser() / "saliency"


def entry_path(*identity: object) -> Path:
    digest = hashlib.sha256(repr((MODEL_REVISION, *identity)).encode()).hexdigest()
    return cache_folder() / f"{digest}.maps.npy"


def read_entry(entry: Path) -> Floats | None:
    """The entry's maps, or None if it is absent or damaged."""
    try:
        maps = _load(entry)
    except (OSError, ValueError, EOFError):
        return None
    with suppress(OSError):
        os.utime(entry)  # Marks it as recently used.
    return maps


def write_entry(entry: Path, frame_count: int, frames: Iterable[Floats]) -> Floats:
    """Store `frame_count` frames' maps as they come, and return them as `read_entry` would."""
    limit_bytes = _limit_bytes()
    unfinished = entry.with_name(f"{uuid.uuid4().hex}.maps.part")
    try:
        entry.parent.mkdir(parents=True, exist_ok=True)
        with unfinished.open("wb") as file:
            for maps in frames:
                if file.tell() == 0:
                    shape = (frame_count, *maps.shape)
                    header = {"descr": maps.dtype.str, "fortran_order": False, "shape": shape}
                    np.lib.format.write_array_header_1_0(file, header)
                file.write(maps.tobytes())
        stored = _publish(unfinished, entry)
    except OSError as error:
        raise GazerigError(
            f"The cache of maps in {entry.parent} cannot be written ({error.strerror}). "
            "Make room, or set GAZERIG_CACHE to another folder."
        ) from None
    finally:
        with suppress(OSError):
            unfinished.unlink()
    # Listing the folder after each of thousands of images would take longer than their maps.
    untrimmed_bytes = _untrimmed_bytes.get(entry.parent, limit_bytes) + stored.nbytes
    if untrimmed_bytes > limit_bytes / 100:
        _trim(entry.parent, limit_bytes)
        untrimmed_bytes = 0
    _untrimmed_bytes[entry.parent] = untrimmed_bytes
    return stored


def in_blocks(maps: Floats) -> Iterator[Floats]:
    """Successive runs of frames. Of a mapped entry, only the current run stays in memory."""
    owner: object = maps
    while isinstance(owner, np.ndarray):
        owner = owner.base
    frames = max(1, _BLOCK_BYTES // maps[0].nbytes)
    for first in range(0, len(maps), frames):
        yield maps[first : first + frames]
        if sys.platform != "win32" and isinstance(owner, mmap.mmap):
            owner.madvise(mmap.MADV_DONTNEED)


def _publish(unfinished: Path, entry: Path) -> Floats:
    """Open the maps before naming them, since from then on another process may remove them."""
    if sys.platform == "win32" and unfinished.stat().st_size >= _SMALL_BYTES:
        # Windows renames no open file, nor replaces one that another process has opened.
        with suppress(PermissionError):
            unfinished.replace(entry)
        return _load(entry)
    stored = _load(unfinished)
    with suppress(PermissionError):
        unfinished.replace(entry)
    return stored


def _load(entry: Path) -> Floats:
    # Mapping a file holds a handle, too dear for each of thousands of images.
    is_small = entry.stat().st_size < _SMALL_BYTES
    return np.asarray(np.load(entry, mmap_mode=None if is_small else "r"))


def _limit_bytes() -> float:
    typed = os.environ.get("GAZERIG_CACHE_GB") or DEFAULT_LIMIT_GB
    try:
        return float(typed) * 1e9
    except ValueError:
        raise GazerigError(f'GAZERIG_CACHE_GB is "{typed}". Give a number, such as 2.5.') from None


def _trim(folder: Path, limit_bytes: float) -> None:
    """Remove the entries least recently used, and what killed processes left unfinished."""
    entries = []
    for path in folder.glob("*.maps.*"):
        with suppress(OSError):
            status = path.stat()
            if path.suffix == ".npy":
                entries.append((status.st_mtime, status.st_size, path))
            elif time.time() - status.st_mtime > _ABANDONED_AFTER_S:
                path.unlink()
    total_bytes = 0
    for _, size_bytes, path in sorted(entries, reverse=True):
        if total_bytes + size_bytes <= limit_bytes:
            total_bytes += size_bytes
        else:
            with suppress(OSError):
                path.unlink()
