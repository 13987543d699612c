"""Decoding ahead, in another process, into a fixed budget of shared memory."""

import ctypes
import threading
from dataclasses import dataclass
from itertools import count
from multiprocessing.connection import Connection
from pathlib import Path
from typing import NamedTuple

import numpy as np

from gazerig.core.arrays import Pixels
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Picture
from gazerig.core.worker import SPAWN, Worker, WorkerError, yield_to_others
from gazerig.stimuli.bitmaps import bitmaps_of

_MAX_FRAMES_AHEAD = 60


class _Ring(NamedTuple):
    """A part of the shared memory, and the file to decode into it."""

    number: int
    path: Path
    size_px: tuple[int, int]
    start: int
    slots: int

    @property
    def slot_bytes(self) -> int:
        return 4 * self.size_px[0] * self.size_px[1]

    def slot(self, memory: Pixels, frame: int) -> Pixels:
        at = self.start + frame % self.slots * self.slot_bytes
        return memory[at : at + self.slot_bytes].reshape(*self.size_px[::-1], 4)


class _Freed(NamedTuple):
    start: int
    slots: int


@dataclass
class _Stream:
    ring: _Ring
    decoded: int = 0
    taken: int = 0
    to_free: int = 0


def decoded_size_px(picture: Picture) -> tuple[int, int]:
    """The decoder shrinks; the graphics card enlarges."""
    media, rect = picture.media, picture.rect
    return min(media.width_px, int(rect.width_px)), min(media.height_px, int(rect.height_px))


class Prefetcher:
    """The frame loop's end. Nothing here waits."""

    def __init__(self, folder: Path, budget_mb: int, background: tuple[int, int, int]) -> None:
        self._folder = folder
        shared = SPAWN.RawArray(ctypes.c_uint8, budget_mb << 20)
        self._memory = np.ctypeslib.as_array(shared)
        self._worker = Worker("decoder", _serve, shared, background)
        self._streams: dict[Picture, _Stream] = {}
        self._numbers = count()
        self._used_bytes = 0

    def wait_until_started(self) -> None:
        self._worker.receive()

    def load(self, picture: Picture) -> None:
        """Decode a picture from its first frame."""
        ring = self._streams[picture].ring if picture in self._streams else self._allot(picture)
        self._streams[picture] = _Stream(ring._replace(number=next(self._numbers)))
        self._worker.send(self._streams[picture].ring)

    def _allot(self, picture: Picture) -> _Ring:
        media = picture.media
        ring = _Ring(0, self._folder / media.name, decoded_size_px(picture), self._used_bytes, 0)
        room = (len(self._memory) - self._used_bytes) // ring.slot_bytes
        # A clip leaves a quarter for whatever else the trial shows.
        slots = min(media.frame_count, _MAX_FRAMES_AHEAD, max(room * 3 // 4, 2))
        if slots > room:
            raise GazerigError(f"{media.name} does not fit. Raise the rig's display.decoded_mb.")
        self._used_bytes += slots * ring.slot_bytes
        return ring._replace(slots=slots)

    def release_all(self) -> None:
        self._streams.clear()
        self._used_bytes = 0
        self._worker.send(None)

    def poll(self) -> None:
        """Give back the slots that `take` handed out, and learn what has been decoded."""
        by_number = {stream.ring.number: stream for stream in self._streams.values()}
        for stream in by_number.values():
            if stream.to_free:
                self._worker.send(_Freed(stream.ring.start, stream.to_free))
                stream.to_free = 0
        for number in self._worker.drain():  # one for each frame
            if number in by_number:
                by_number[number].decoded += 1

    @property
    def is_ahead(self) -> bool:
        """Whether every ring has filled once."""
        return all(stream.decoded >= stream.ring.slots for stream in self._streams.values())

    def take(self, picture: Picture, frame: int) -> tuple[int, Pixels] | None:
        """The newest frame up to `frame`, if not yet taken. It lasts until the next `poll`."""
        stream = self._streams[picture]
        available = min(frame + 1, stream.decoded)
        if available <= stream.taken:
            return None
        stream.to_free += available - stream.taken
        stream.taken = available
        return available - 1, stream.ring.slot(self._memory, available - 1)

    def close(self) -> None:
        self._worker.close()


def _serve(
    inbox: Connection,
    outbox: Connection,
    shared: "ctypes.Array[ctypes.c_uint8]",
    background: tuple[int, int, int],
) -> None:
    yield_to_others(2)
    memory, sending = np.ctypeslib.as_array(shared), threading.Lock()
    running: dict[int, tuple[threading.Thread, threading.Semaphore]] = {}

    def decode(ring: _Ring, free: threading.Semaphore) -> None:
        def tell(message: object) -> None:
            with sending:
                outbox.send(message)

        try:
            for frame, bitmap in enumerate(bitmaps_of(ring.path, ring.size_px, background)):
                free.acquire()
                if ring.start not in running:
                    return
                ring.slot(memory, frame)[...] = bitmap
                tell(ring.number)
        except BrokenPipeError:
            pass
        except Exception as error:  # unreported, it would leave the clip waiting for ever
            tell(WorkerError(f"Decoding {ring.path.name} failed: {error}"))

    def stop(start: int) -> None:
        if start in running:
            thread, free = running.pop(start)
            free.release()
            thread.join()

    outbox.send("ready")
    while True:
        match inbox.recv():
            case _Freed(start, slots):
                running[start][1].release(slots)
            case _Ring() as ring:
                stop(ring.start)
                free = threading.Semaphore(ring.slots)
                thread = threading.Thread(target=decode, args=(ring, free), daemon=True)
                running[ring.start] = thread, free
                thread.start()
            case None:
                for start in list(running):
                    stop(start)
