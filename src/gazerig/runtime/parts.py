"""What one device adds to a rig."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from gazerig.core.devices import Display, Message, Shown, Tracker, TrackerRequest
from gazerig.sessions.records import Recorder

if TYPE_CHECKING:
    from gazerig.hardware.window.display import Window

# Spans the recording into a session's folder, for a device with more to keep than the engine sees.
Keeper = Callable[[Recorder, Path], AbstractContextManager[object]]


@dataclass(frozen=True)
class Part:
    """A device that has been told to start. Nothing has waited for it yet."""

    fact: str  # what is true of it, once `check` has passed
    check: Callable[[], list[str]] = list  # raises a problem, or gives warnings
    tracker: Tracker | None = None
    ask_tracker: Callable[[TrackerRequest], None] = lambda request: None
    inputs: Sequence[Callable[[], list[Message]]] = ()
    listeners: Sequence[Callable[[Shown], None]] = ()
    keepers: Sequence[Keeper] = ()
    around_display: Callable[[Display, float], Display] = lambda display, refresh_hz: display
    use_window: Callable[["Window"], None] = lambda window: None
