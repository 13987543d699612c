"""An append-only file of checksummed records, readable up to wherever a crash cut it."""

import os
import struct
import sys
import threading
import zlib
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from gazerig.core.errors import GazerigError

MAGIC = b"gazerig journal 1\n"
_HEAD = struct.Struct("<IIc")  # checksum of all that follows it, payload length, kind
_WRITE_EVERY_S = 0.02
_SYNC_EVERY_S = 0.5
_RESERVE_BYTES = 1 << 20
_READ_BYTES = 1 << 22


def encode(kind: bytes, payload: bytes) -> bytes:
    """One record."""
    checked = _HEAD.pack(0, len(payload), kind)[4:] + payload
    return zlib.crc32(checked).to_bytes(4, "little") + checked


def sync(path: Path) -> None:
    """Return once what has been written to a file would survive a power cut."""
    with path.open("rb+") as file:  # on Windows, syncing the writer's handle would block its writes
        os.fsync(file)
        if sys.platform == "darwin":  # where that leaves it in the drive's own cache
            import fcntl

            with suppress(OSError):  # network drives may not offer this
                fcntl.fcntl(file, fcntl.F_FULLFSYNC)


class JournalWriter:
    """Takes records without touching the disk: one thread writes them, and another syncs.

    Two threads, because a sync can take seconds, and only what has been written survives a kill.
    """

    def __init__(self, path: Path) -> None:
        self._path = path.absolute()
        # Given back at the end, so that a full disk still has room for the reason.
        self._reserve = path.with_suffix(".reserve")
        self._reserve.write_bytes(os.urandom(_RESERVE_BYTES))
        self._file = path.open("xb", buffering=0)
        self._queued: deque[bytes] = deque()
        self._unwritten = bytearray(MAGIC)
        self._writing = threading.Lock()
        self._failure: OSError | None = None
        self._closing, self._sync_wanted = threading.Event(), threading.Event()
        self._threads = [
            threading.Thread(target=job, name="journal", daemon=True)
            for job in (self._keep_writing, self._keep_syncing)
        ]
        for thread in self._threads:
            thread.start()

    def append(self, kind: bytes, payload: bytes) -> None:
        self._queued.append(encode(kind, payload))

    def flush(self) -> None:
        """Write what is queued, now. Not for the frame loop."""
        with self._writing:
            while self._queued:
                self._unwritten += self._queued.popleft()
            while self._unwritten:
                del self._unwritten[: self._file.write(self._unwritten)]

    def sync_soon(self) -> None:
        self._sync_wanted.set()

    def check(self) -> None:
        """Raise if records are not reaching the disk."""
        if self._failure:
            raise GazerigError(
                f"{self._path} cannot be written ({self._failure.strerror}). What was recorded "
                "until now is safe. Free some space, then run again with --resume."
            )

    def close(self) -> None:
        self._closing.set()
        self._sync_wanted.set()
        for thread in self._threads:
            thread.join()
        with self._file:
            try:
                self._reserve.unlink(missing_ok=True)
                self.flush()
                sync(self._path)
            except OSError as error:
                self._failure = error
                self.check()

    def _keep_writing(self) -> None:
        try:
            while not self._closing.wait(_WRITE_EVERY_S):
                self.flush()
        except OSError as error:
            self._failure = error

    def _keep_syncing(self) -> None:
        try:
            while not self._closing.is_set():
                if self._sync_wanted.wait(_SYNC_EVERY_S):
                    self._sync_wanted.clear()
                    self._closing.wait(2 * _WRITE_EVERY_S)  # for what is queued to be written
                sync(self._path)
        except OSError as error:
            self._failure = error


class JournalReader:
    """Reads whole records. Call `read` again to follow a journal that is still growing."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._position = len(MAGIC)

    @property
    def unread_bytes(self) -> int:
        """After `read`, the size of a torn or damaged tail."""
        return max(0, self.path.stat().st_size - self._position)

    def read(self) -> Iterator[tuple[bytes, bytes]]:
        """The kind and payload of each record not yet read."""
        with self.path.open("rb", buffering=_READ_BYTES) as file:
            if not MAGIC.startswith(file.read(len(MAGIC))):
                raise GazerigError(
                    f"{self.path} is damaged, or a newer gazerig wrote it. "
                    "Restore it from a copy, or upgrade."
                )
            size = os.fstat(file.fileno()).st_size
            file.seek(self._position)
            while len(head := file.read(_HEAD.size)) == _HEAD.size:
                checksum, length, kind = _HEAD.unpack(head)
                end = self._position + _HEAD.size + length
                payload = file.read(length) if end <= size else None
                if payload is None or zlib.crc32(payload, zlib.crc32(head[4:])) != checksum:
                    return
                self._position = end
                yield kind, payload
