"""The simulated participant on a rig: in step with a mock run, or live behind a port."""

import socket
from collections.abc import Callable
from multiprocessing.connection import Connection

from gazerig.core.arrays import Records
from gazerig.core.clock import Clock
from gazerig.core.devices import Message, Shown
from gazerig.core.worker import Worker
from gazerig.hardware.iscan.samples import IscanStream
from gazerig.hardware.priority import real_time
from gazerig.hardware.settings import IscanSettings, RigSettings
from gazerig.hardware.simulated.camera import SimulatedIscan
from gazerig.hardware.simulated.observer import view_of

_TRUTH_EVERY_S = 0.1


class MockParticipant:
    """The tracker, the keys and a listener of a mock rig. Its bytes go through the real parser."""

    def __init__(self, rig: RigSettings, seed: str, clock: Clock) -> None:
        assert isinstance(rig.tracker, IscanSettings)
        self.keep_truth: Callable[[Records], object] = lambda truth: None
        self._screen, self._clock = rig.screen, clock
        self._iscan = SimulatedIscan(rig, seed, clock.now_s())
        self._stream = IscanStream(rig.tracker)
        self._reads: list[tuple[float, bytes]] = []

    def on_flip(self, shown: Shown) -> None:
        self._reads += self._iscan.reads_until(shown.flip.measured_s)
        self._iscan.see(view_of(shown, self._screen))

    def read(self) -> Records:
        reads, self._reads = self._reads + self._iscan.reads_until(self._clock.now_s()), []
        self.keep_truth(self._iscan.take_true_gaze())
        return self._stream.samples(reads)

    def messages(self) -> list[Message]:
        presses, self._iscan.observer.presses = self._iscan.observer.presses, []
        return presses


class LiveParticipant:
    """A process that sends ISCAN bytes to a loopback port, which pyserial opens on any system."""

    def __init__(self, rig: RigSettings, seed: str, clock: Clock) -> None:
        self.keep_truth: Callable[[Records], object] = lambda truth: None
        self._screen = rig.screen
        self._worker = Worker("simulated participant", _serve, rig, seed, clock)

    def port(self) -> str:
        """Wait for it to start, and return the name to open it by."""
        return f"socket://127.0.0.1:{self._worker.receive()}"

    def on_flip(self, shown: Shown) -> None:
        self._worker.send(view_of(shown, self._screen))

    def messages(self) -> list[Message]:
        presses = []
        for news in self._worker.drain():
            if isinstance(news, Message):
                presses.append(news)
            else:
                self.keep_truth(news)
        return presses

    def close(self) -> None:
        self._worker.close()


@real_time(level=2)
def _serve(
    inbox: Connection, outbox: Connection, rig: RigSettings, seed: str, clock: Clock
) -> None:
    with socket.create_server(("127.0.0.1", 0)) as server:
        outbox.send(server.getsockname()[1])
        line, _ = server.accept()
    line.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, True)
    iscan, told_s = SimulatedIscan(rig, seed, clock.now_s()), 0.0
    while True:
        clock.sleep_until(iscan.next_s)
        now_s = clock.now_s()
        try:
            line.sendall(b"".join(data for _, data in iscan.reads_until(now_s)))
        except ConnectionError:
            return
        while inbox.poll():
            iscan.see(inbox.recv())
        while iscan.observer.presses:
            outbox.send(iscan.observer.presses.pop(0))
        if iscan.has_begun and now_s - told_s >= _TRUTH_EVERY_S:
            outbox.send(iscan.take_true_gaze())
            told_s = now_s
