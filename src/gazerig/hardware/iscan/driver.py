"""The serial port. A process of its own reads it, so that nothing delays an arrival's time."""

import contextlib
import threading
import time
from collections.abc import Callable
from enum import IntEnum
from multiprocessing.connection import Connection

import numpy as np
import serial
from serial.tools.list_ports import comports

from gazerig.core.arrays import Records
from gazerig.core.clock import Clock
from gazerig.core.devices import Shown
from gazerig.core.errors import GazerigError
from gazerig.core.scene import MAX_MARKER
from gazerig.core.worker import Worker
from gazerig.hardware.iscan.samples import IscanStream
from gazerig.hardware.priority import real_time
from gazerig.hardware.settings import IscanSettings
from gazerig.hardware.signal import batching_warning, rate_problem

_READ_TIMEOUT_S = 0.05
_RETRY_S = 0.1
_CHECK_READS = 28


class Command(IntEnum):
    """All that is ever sent besides markers. Other bytes erase recordings or move motors."""

    START_STREAM = 0x80
    STOP_STREAM = 0x81
    START_RECORDING = 0x84
    END_RECORDING = 0x88


def serial_ports() -> dict[str, str]:
    """This computer's ports, each with its description."""
    return {port.device: port.description for port in sorted(comports())}


class Iscan:
    def __init__(
        self,
        settings: IscanSettings,
        clock: Clock,
        on_bytes: Callable[[bytes], object] = lambda data: None,
    ) -> None:
        self.stream = IscanStream(settings)
        self._settings, self._on_bytes = settings, on_bytes
        self._is_recording = False
        self._worker = Worker("serial reader", _serve, settings, clock)

    def wait_until_started(self) -> None:
        self._worker.receive()

    def check(self, clock: Clock) -> list[str]:
        """Wait for the port and listen for a moment. Raise if it is wrong, or give warnings."""
        self.wait_until_started()
        reads = []
        for _ in range(_CHECK_READS):
            clock.sleep_until(clock.now_s() + _READ_TIMEOUT_S)
            reads.append(self.read())
        samples = np.concatenate(reads[_CHECK_READS // 4 :])  # the first were left waiting
        if problem := self.silence_problem(samples) or rate_problem(
            samples, self._settings.rate_hz
        ):
            raise GazerigError(problem)
        return list(filter(None, [batching_warning(samples, self._settings.rate_hz)]))

    def silence_problem(self, samples: Records) -> str:
        """Empty if there are samples."""
        settings = self._settings
        if len(samples):
            return ""
        if not self.stream.parser.skipped_bytes:
            return (
                f"Nothing arrives on {settings.port}. Check the null-modem cable, and on the "
                "tracker that serial Output is ticked and Track Active is on."
            )
        return (
            f"Bytes arrive on {settings.port}, but they are not {settings.format} packets of "
            f"{len(settings.channels)} channels at {settings.baud} baud. Make the rig's format, "
            "channels and baud those of the tracker."
        )

    def read(self) -> Records:
        reads = self._worker.drain()
        if None in reads:  # the port was opened again
            self.stream.restart()
        reads = [read for read in reads if read]
        for _, data in reads:
            self._on_bytes(data)
        return self.stream.samples(reads)

    def send(self, code: int) -> None:
        """Send a marker or a `Command`, unless the rig only listens."""
        if not isinstance(code, Command) and code not in range(MAX_MARKER + 1):
            raise GazerigError(f"An ISCAN marker is 0 to {MAX_MARKER}, not {code}.")
        if not self._settings.listen_only:
            self._worker.send(code)

    def on_flip(self, shown: Shown) -> None:
        if self._settings.record_on_tracker:
            self._record(shown.trial > 0)
        if shown.marker is not None:
            self.send(shown.marker)

    def _record(self, wanted: bool) -> None:
        if wanted != self._is_recording:
            self._is_recording = wanted
            self.send(Command.START_RECORDING if wanted else Command.END_RECORDING)

    def close(self) -> None:
        self._record(False)
        self.send(Command.STOP_STREAM)
        self._worker.close()


@real_time(level=2)  # here too, so that its slow first call is over before the port is ready
def _serve(inbox: Connection, outbox: Connection, settings: IscanSettings, clock: Clock) -> None:
    port = _open(settings)

    @real_time(level=2)
    def keep_reading() -> None:
        nonlocal port
        while threading.main_thread().is_alive():
            try:
                if data := port.read(1):
                    while waiting := port.in_waiting:
                        data += port.read(waiting)
                    outbox.send((clock.now_s(), data))
            except BrokenPipeError:  # the run is over; opening again would restart the stream
                return
            except OSError:
                with contextlib.suppress(GazerigError, OSError):
                    time.sleep(_RETRY_S)
                    port.close()
                    port = _open(settings)
                    outbox.send(None)

    outbox.send("ready")
    threading.Thread(target=keep_reading, daemon=True).start()
    while True:
        code = inbox.recv()
        with contextlib.suppress(OSError):  # the silence that follows raises the alarm
            port.write(bytes([code]))


def _open(settings: IscanSettings) -> serial.Serial:
    try:
        port = serial.serial_for_url(
            settings.port, settings.baud, timeout=_READ_TIMEOUT_S, write_timeout=1, exclusive=True
        )
        if settings.low_latency:
            # Only Linux has it, and only for some ports. The preflight check measures the effect.
            with contextlib.suppress(AttributeError, NotImplementedError, ValueError):
                port.set_low_latency_mode(True)
        if not settings.listen_only:
            port.write(bytes([Command.START_STREAM]))
    except (OSError, ValueError) as error:
        raise GazerigError(
            f'The serial port "{settings.port}" cannot be opened ({error}). Check the cable, close '
            "any program that has the port, and on Linux join the dialout group. "
            f"Ports here: {', '.join(serial_ports()) or 'none'}."
        ) from None
    return port
