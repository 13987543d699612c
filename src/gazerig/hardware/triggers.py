"""Markers as levels on a port. A worker writes them, so a stuck port cannot hold up a flip."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing.connection import Connection
from typing import NamedTuple

from gazerig.core.clock import Clock
from gazerig.core.devices import Message, Shown
from gazerig.core.errors import GazerigError
from gazerig.core.worker import Worker, WorkerError
from gazerig.hardware.priority import real_time
from gazerig.hardware.settings import TriggerSettings
from gazerig.sessions.layout import NONE
from gazerig.sessions.records import Recorder

_HEAD_START_S = 0.0007
_WRITE_TIMEOUT_S = 0.1
_POLL_S = 0.0005  # on Windows a wait on a pipe may run 16 ms over; a sleep does not


class Level(NamedTuple):
    """A value on the port, and a row of the session's `triggers`."""

    value: int
    marker: int  # NONE for a return to idle
    trial: int
    flip_s: float  # when the flip that caused it returned
    time_s: float = math.nan  # when it had been written
    problem: str = ""


class Trigger:
    """With no clock it is a mock rig's: it touches no port, and logs the ideal times."""

    def __init__(self, settings: TriggerSettings, clock: Clock | None) -> None:
        self._settings = settings
        self._worker = clock and Worker("trigger port", _serve, settings, clock)
        self._recorder: Recorder | None = None
        self._held: Level | None = None
        self._written: list[Level] = []
        self._has_warned = False

    def check(self) -> list[str]:
        if self._worker:
            self._worker.receive()
        return []

    def on_flip(self, shown: Shown) -> None:
        settings, flip_s = self._settings, shown.flip.measured_s
        if shown.marker is not None:
            value = settings.idle ^ shown.marker if settings.active is None else settings.active
            level = Level(value, shown.marker, shown.trial, flip_s)
            self._send(level)
            self._held = level if settings.until == "trial_end" else None
        elif self._held and shown.trial != self._held.trial:
            self._send(_idle_after(self._held, settings)._replace(flip_s=flip_s))
            self._held = None

    def _send(self, level: Level) -> None:
        if self._worker:
            self._worker.send(level)
            time.sleep(_HEAD_START_S)  # or drawing the next frame takes every core from the port
            return
        self._written.append(level._replace(time_s=level.flip_s))
        if self._settings.until == "pulse":
            end_s = level.flip_s + self._settings.pulse_s
            self._written.append(_idle_after(level, self._settings)._replace(time_s=end_s))

    def log(self) -> list[Message]:
        """Record what has been written. It is among the rig's inputs only to be called often."""
        written, self._written = self._written + (self._worker.drain() if self._worker else []), []
        self._record(written)
        return []

    def _record(self, written: list[Level]) -> None:
        if self._recorder is None:
            return
        for level in written:
            self._recorder.row("triggers", **level._asdict())
            if level.problem and not self._has_warned:
                self._has_warned = True
                text = f"A trigger was not sent ({level.problem}). Check the trigger port's cable."
                self._recorder.message("warning", text)

    @contextmanager
    def keeping(self, recorder: Recorder) -> Iterator[None]:
        """Log the levels, and leave the port idle however the run ends."""
        self._recorder = recorder
        try:
            yield
        finally:
            self._record(self._written)
            if self._worker:
                self._worker.send(None)
                with suppress(WorkerError):
                    self._record(list(iter(self._worker.receive, None)))

    def close(self) -> None:
        if self._worker:
            self._worker.close()


def _idle_after(level: Level, settings: TriggerSettings) -> Level:
    return level._replace(value=settings.idle, marker=NONE)


@real_time(level=3)
def _serve(inbox: Connection, outbox: Connection, settings: TriggerSettings, clock: Clock) -> None:
    with ExitStack() as stack:
        write = _open(settings, stack)
        active: Level | None = None

        def put(level: Level) -> Level | None:
            try:
                write(level.value)
            except OSError as error:
                level = level._replace(problem=str(error))
            outbox.send(level := level._replace(time_s=clock.now_s()))
            return level if level.marker != NONE and settings.until != "next" else None

        try:
            outbox.send("ready")
            while True:
                if active and settings.until == "pulse":
                    end_s = active.time_s + settings.pulse_s
                    while (now_s := clock.now_s()) < end_s and not inbox.poll():
                        clock.sleep_until(min(now_s + _POLL_S, end_s))
                    if now_s >= end_s:
                        active = put(_idle_after(active, settings))
                if (level := inbox.recv()) is None:
                    break
                active = put(level)
        finally:
            if active:
                if settings.until == "pulse":
                    clock.sleep_until(active.time_s + settings.pulse_s)
                put(_idle_after(active, settings))
        outbox.send(None)
        inbox.recv()


def _open(settings: TriggerSettings, stack: ExitStack) -> Callable[[int], object]:
    """The first thing written is the idle value: on an active-low rig, a zero is a trigger."""
    is_serial = settings.kind == "serial"
    try:
        write = _serial(settings, stack) if is_serial else _parallel(settings.port)
        write(settings.idle)
    except Exception as error:  # each system's parallel driver has kinds of its own
        remedy = (
            "Check the cable, close any program that has it, and on Linux join the dialout group."
            if is_serial
            else "On Linux load ppdev, unload lp and join the lp group; on Windows install inpout."
        )
        raise GazerigError(
            f'The trigger port "{settings.port}" cannot be opened ({error}). {remedy}'
        ) from None
    return write


def _serial(settings: TriggerSettings, stack: ExitStack) -> Callable[[int], object]:
    import serial

    port = stack.enter_context(
        serial.Serial(settings.port, settings.baud, write_timeout=_WRITE_TIMEOUT_S, exclusive=True)
    )
    is_line = settings.encoding == "line"
    return lambda value: port.write(b"%d\n" % value if is_line else bytes([value]))


def _parallel(port: str) -> Callable[[int], object]:
    from psychopy import parallel

    address = int(port, 16) if port.lower().startswith("0x") else port
    write: Callable[[int], object] = parallel.ParallelPort(address).setData
    return write
