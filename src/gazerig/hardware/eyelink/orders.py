"""What passes between the frame loop and the link's worker, besides the engine's requests."""

from pathlib import Path
from typing import Any, NamedTuple, Protocol

from gazerig.core.arrays import Floats, Records
from gazerig.hardware.eyelink.edf import Edf


class Inbox(Protocol):
    def poll(self) -> bool: ...

    def recv(self) -> Any: ...


class Outbox(Protocol):
    def send(self, message: Any, /) -> None: ...


class Probe(NamedTuple):
    """Send a moment's samples, and record none of them."""


class OpenFile(NamedTuple):
    edf: Edf
    folder: Path


class Notes(NamedTuple):
    """Messages for the EDF, about a moment that has passed."""

    time_s: float
    texts: list[str]


class Fetch(NamedTuple):
    edf: Edf
    folder: Path


class Fetched(NamedTuple):
    edf: Edf
    problem: str


class Probed(NamedTuple):
    model: str


class Batch(NamedTuple):
    samples: Records
    tracker_s: Floats  # each row's time on the tracker's clock


class ClockReading(NamedTuple):
    """The two clocks, read together."""

    tracker_s: float
    host_s: float
    within_s: float
