"""A worker for a mock run: a thread that takes turns with the frame loop on the virtual clock."""

import threading
from collections import deque
from collections.abc import Callable
from typing import Any

from gazerig.core.clock import Clock
from gazerig.core.worker import WorkerError

_WAITING_STEP_S = 0.01


class _Pipe(deque[Any]):
    is_closed = False

    def send(self, message: object) -> None:
        self.append(message)

    def poll(self) -> bool:
        return bool(self) or self.is_closed

    def recv(self) -> Any:
        if not self:
            raise EOFError
        return self.popleft()


class _TurnTakingClock(Clock):
    def __init__(self, clock: Clock, give_way: Callable[[], None]) -> None:
        self._clock, self._give_way = clock, give_way

    def now_s(self) -> float:
        return self._clock.now_s()

    def sleep_until(self, time_s: float) -> None:
        while self.now_s() < time_s:
            self._give_way()


class InStep:
    """Runs `serve(inbox, outbox, clock, *arguments)`, only ever while its caller waits."""

    def __init__(self, serve: Callable[..., None], clock: Clock, *arguments: object) -> None:
        self._clock, self._inbox, self._outbox = clock, _Pipe(), _Pipe()
        self._its_turn, self._our_turn = threading.Semaphore(0), threading.Semaphore(0)
        self._ending: Exception | None = None

        def run() -> None:
            self._its_turn.acquire()
            try:
                serve(self._inbox, self._outbox, _TurnTakingClock(clock, give_way), *arguments)
                self._ending = WorkerError("The simulated tracker has ended.")
            except Exception as error:  # raised again on the caller's thread
                self._ending = error
            self._our_turn.release()

        def give_way() -> None:
            self._our_turn.release()
            self._its_turn.acquire()

        threading.Thread(target=run, name="simulated tracker", daemon=True).start()

    def _let_it_run(self, for_s: float = 0.0) -> None:
        if self._ending:
            raise self._ending
        self._clock.sleep_until(self._clock.now_s() + for_s)
        self._its_turn.release()
        self._our_turn.acquire()

    def send(self, message: object) -> None:
        self._inbox.send(message)

    def receive(self, timeout_s: float = 0.0) -> Any:
        while not self._outbox:
            self._let_it_run(_WAITING_STEP_S)
        return self._outbox.recv()

    def drain(self) -> list[Any]:
        self._let_it_run()
        return [self._outbox.recv() for _ in range(len(self._outbox))]

    def close(self) -> None:
        self._inbox.is_closed = True
        while not self._ending:
            self._let_it_run(_WAITING_STEP_S)
