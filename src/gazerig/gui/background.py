"""Work that must not hold up the window: in a thread, or in a `gazerig` of its own."""

import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import psutil
from PyQt6.QtCore import QObject, QTimer, pyqtSignal

from gazerig.core.errors import GazerigError
from gazerig.core.worker import yield_to_others

T = TypeVar("T")
_POLL_MS = 100
_NICENESS = 5


class Task(QObject):
    """Does `work` in a thread, and hands its result or its error to the window's thread."""

    _ended = pyqtSignal(object, object)

    def __init__(
        self,
        parent: QObject,
        work: Callable[[], T],
        done: Callable[[T], object],
        failed: Callable[[str], object],
    ) -> None:
        super().__init__(parent)
        self._ended.connect(self._deliver)

        def run() -> None:
            outcome: tuple[Callable[[Any], object], object]
            try:
                outcome = done, work()
            except (GazerigError, OSError) as error:
                outcome = failed, str(error)
            except Exception as error:  # or whoever waits for the result would wait for ever
                outcome = failed, f"gazerig failed: {error!r}"
            with suppress(RuntimeError):  # the window has closed
                self._ended.emit(*outcome)

        threading.Thread(target=run, name="console task", daemon=True).start()

    def _deliver(self, handle: Callable[[Any], object], value: object) -> None:
        self.deleteLater()
        handle(value)


@cache
def _launcher() -> ThreadPoolExecutor:
    """Linux keeps a priority for each thread, and a child inherits that of the one starting it."""
    launcher = ThreadPoolExecutor(1, "launcher")
    launcher.submit(int).result()
    return launcher


def yield_to_the_run() -> None:
    """Lower the console's priority, but not that of the runs that it starts."""
    _launcher()
    if sys.platform != "darwin":  # where they would inherit it
        yield_to_others(_NICENESS)


class Child(QObject):
    """A `gazerig` command that outlives the console. It prints to a file, which cannot fill."""

    ticked = pyqtSignal()
    ended = pyqtSignal(int)

    def __init__(self, parent: QObject, *arguments: object) -> None:
        super().__init__(parent)
        handle, name = tempfile.mkstemp(".log", "gazerig-")
        self._log = Path(name)
        self._last_output = ""
        detached: dict[str, Any] = {"start_new_session": True}
        if sys.platform == "win32":
            detached = {
                "creationflags": subprocess.CREATE_NO_WINDOW | subprocess.NORMAL_PRIORITY_CLASS
            }
        with os.fdopen(handle, "wb") as log:
            starting = _launcher().submit(
                lambda: subprocess.Popen(
                    [sys.executable, "-P", "-m", "gazerig", *map(str, arguments)],
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    env=os.environ | {"PYTHONIOENCODING": "utf-8"},
                    **detached,
                )
            )
            self.process = starting.result()
        self._timer = QTimer(self)
        self._timer.timeout.connect(self._poll)
        self._timer.start(_POLL_MS)

    @property
    def output(self) -> str:
        with suppress(FileNotFoundError):
            self._last_output = self._log.read_text("utf-8", errors="replace")
        return self._last_output

    @property
    def error(self) -> str:
        """What it said went wrong."""
        _, found, message = f"\n{self.output}".partition("\nError: ")
        last_lines = "\n".join(self.output.splitlines()[-3:])
        return message.strip() if found else last_lines or "It ended without a word."

    def kill(self) -> None:
        """With its workers. `ended` follows."""
        workers = []
        with suppress(psutil.NoSuchProcess):
            workers = psutil.Process(self.process.pid).children(recursive=True)
        for process in (self.process, *workers):
            with suppress(psutil.NoSuchProcess):
                process.kill()

    def _poll(self) -> None:
        status = self.process.poll()
        self.ticked.emit()
        if status is not None:
            self._timer.stop()
            self._last_output = self.output
            with suppress(OSError):
                self._log.unlink()
            self.ended.emit(status)
