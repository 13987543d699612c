"""A child process that the frame loop talks to without waiting, and that never outlives it."""

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from typing import Any

import psutil

from gazerig.core.errors import GazerigError

SPAWN = multiprocessing.get_context("spawn")
# Those that this system has, each with how a run says that it was stopped.
STOPPING_SIGNALS = {
    getattr(signal, name): how
    for name, how in (
        ("SIGINT", "with Ctrl-C"),
        ("SIGBREAK", "with Ctrl-Break"),
        ("SIGTERM", "by SIGTERM"),
        ("SIGHUP", "by a hang-up"),
    )
    if hasattr(signal, name)
}
_START_TIMEOUT_S = 180.0
_STOP_TIMEOUT_S = 2.0

if sys.platform == "win32":
    # As on other systems. The default, 8 KB, is a frame or two of an EyeLink's samples.
    vars(multiprocessing.connection)["BUFSIZE"] = 1 << 16


class WorkerError(GazerigError):
    """A worker has failed or died."""


class Worker:
    """Runs `serve(inbox, outbox, *arguments)`, which sends one message first, when it is ready.

    The inbox raises EOFError once the worker is to stop. A pipe holds only so much, so a caller
    bounds what it sends ahead.
    """

    def __init__(self, name: str, serve: Callable[..., None], *arguments: object) -> None:
        self._name = name
        their_inbox, self._outbox = SPAWN.Pipe(duplex=False)
        self._inbox, their_outbox = SPAWN.Pipe(duplex=False)
        self._process = SPAWN.Process(
            target=_run, args=(serve, their_inbox, their_outbox, *arguments), name=name, daemon=True
        )
        self._process.start()
        their_inbox.close()
        their_outbox.close()

    def send(self, message: object) -> None:
        with contextlib.suppress(OSError):  # a dead worker is reported by the next `receive`
            self._outbox.send(message)

    def receive(self, timeout_s: float = _START_TIMEOUT_S) -> Any:
        """The next message, waiting for it."""
        try:
            if not self._inbox.poll(timeout_s):
                raise WorkerError(f"The {self._name} did not answer in {timeout_s:g} s.")
            message = self._inbox.recv()
        except (EOFError, OSError):
            raise WorkerError(f"The {self._name} died. Check the free memory.") from None
        if isinstance(message, WorkerError):
            raise message
        return message

    def drain(self) -> list[Any]:
        """The messages that have arrived."""
        messages = []
        while self._has_news():
            messages.append(self.receive())
        return messages

    def _has_news(self) -> bool:
        try:
            return self._inbox.poll()
        except OSError:  # how Windows tells of a closed pipe
            return True

    def close(self) -> None:
        self._outbox.close()
        self._inbox.close()
        self._process.join(_STOP_TIMEOUT_S)
        self._process.kill()
        self._process.join()


def yield_to_others(niceness: int) -> None:
    """Lower this process's priority, so that it never keeps a core from the display."""
    if sys.platform == "win32":
        psutil.Process().nice(psutil.BELOW_NORMAL_PRIORITY_CLASS)
    else:
        os.nice(niceness)


def _run(serve: Callable[..., None], inbox: Connection, outbox: Connection, *more: object) -> None:
    # A terminal signals every process; the runner ends its workers itself, in order.
    for number in STOPPING_SIGNALS:
        signal.signal(number, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    try:
        serve(inbox, outbox, *more)
    except (EOFError, BrokenPipeError):
        pass
    except GazerigError as error:
        outbox.send(WorkerError(str(error)))


def _exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent
    parent.join()
    os._exit(1)
