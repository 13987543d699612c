"""Commands from outside the participant's window: the console's, and the system's signals."""

import json
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Literal

from gazerig.core.clock import Clock, VirtualClock
from gazerig.core.devices import Message
from gazerig.core.worker import STOPPING_SIGNALS
from gazerig.sessions.folders import JOURNALS

_POLL_S = 0.01


def _inbox(folder: Path) -> Path:
    """A file, so that any console can come and go, and the run needs none of them."""
    return folder / JOURNALS / "inbox.jsonl"


def send(
    folder: Path, text: str, kind: Literal["command", "key"] = "command", within_s: float = 0.0
) -> None:
    """Give the run in `folder` a command, or a participant's key pressed up to `within_s` ago.

    It is timed here, so that however late the run reads it, its time stays true.
    """
    line = json.dumps([kind, text, Clock().now_s(), within_s])
    with _inbox(folder).open("a", encoding="ascii") as inbox:
        inbox.write(f"\n{line}\n")  # on a line of its own, even after one that was cut short


@contextmanager
def receiving(folder: Path, clock: Clock) -> Iterator[Callable[[], list[Message]]]:
    """Yields an input for the engine. A thread reads the file, so the frame loop does not."""
    received: deque[Message] = deque()
    done, is_virtual = threading.Event(), isinstance(clock, VirtualClock)

    def keep_reading() -> None:
        unfinished = b""
        while not done.wait(_POLL_S):
            *lines, unfinished = (unfinished + inbox.read()).split(b"\n")
            for line in lines:
                with suppress(ValueError):  # a console killed in mid-line
                    kind, text, sent_s, within_s = json.loads(line)
                    time_s = clock.now_s() if is_virtual else sent_s + clock.shift_s
                    received.append(Message(kind, text, time_s, within_s))

    def stop(number: int, _: object) -> None:
        received.append(Message("command", f"stop {STOPPING_SIGNALS[number]}", clock.now_s()))
        signal.signal(signal.SIGINT, signal.default_int_handler)  # for a paradigm that hangs

    def remove_inbox() -> None:
        with suppress(OSError):  # Windows refuses while a console has it open
            _inbox(folder).unlink()

    with ExitStack() as stack:
        _inbox(folder).write_bytes(b"")
        stack.callback(remove_inbox)
        inbox = stack.enter_context(_inbox(folder).open("rb"))
        if threading.current_thread() is threading.main_thread():
            for number in STOPPING_SIGNALS:
                stack.callback(signal.signal, number, signal.signal(number, stop))
        thread = threading.Thread(target=keep_reading, name="commands", daemon=True)
        thread.start()
        stack.callback(thread.join)
        stack.callback(done.set)
        yield lambda: [received.popleft() for _ in range(len(received))]
