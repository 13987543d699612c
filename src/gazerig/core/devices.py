"""What the engine needs of a rig. Live, mock and replay rigs differ only behind these."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Literal, NamedTuple, Protocol

import numpy as np

from gazerig.core.arrays import Floats, Records
from gazerig.core.scene import Item, Picture, Point, Scene
from gazerig.core.screen import Rect

# Keys of the participant's window that are the operator's commands.
OPERATOR_KEYS = {
    "escape": "stop with Escape",
    "f2": "pause",
    "f3": "resume",
    "f5": "recalibrate",
    "f6": "cancel",
    "f8": "accept by the operator's key",
}


class Flip(NamedTuple):
    """What a display knows when a flip returns."""

    submitted_s: float  # drawing was done; no earlier retrace can have shown it
    measured_s: float  # the flip returned; no later retrace can have been its first
    retrace: int  # the last retrace before that
    frame: int  # of the clip; behind the scene's if the decoder is
    ready: bool  # everything given to `prepare` can now be drawn without delay


class Message(NamedTuple):
    """A key press, an operator's command such as "note dry eyes", or a tracker's report."""

    kind: Literal["key", "command", "tracker"]
    text: str
    time_s: float
    within_s: float = 0.0  # it happened at most this long before `time_s`


@dataclass(frozen=True)
class SaliencyMap:
    """The model's output for one frame of a trial's stimulus, before the integrators."""

    trial: int
    stimulus_frame: int
    blanked: bool
    values: Floats
    rect: Rect  # the part of the screen that the cells cover

    @property
    def peak_px(self) -> Point | None:
        """The centre of the most salient cell; None if nothing is salient."""
        row, column = np.unravel_index(self.values.argmax(), self.values.shape)
        return self.centre_px(float(row), float(column)) if self.values.any() else None

    def centre_px(self, row: float, column: float) -> Point:
        rows, columns = self.values.shape
        left, top, width, height = self.rect
        return left + (column + 0.5) * width / columns, top + (row + 0.5) * height / rows

    def cell_at(self, x_px: float, y_px: float) -> tuple[int, int]:
        """The row and column under a point, or the nearest."""
        rows, columns = self.values.shape
        left, top, width, height = self.rect
        row, column = (y_px - top) * rows // height, (x_px - left) * columns // width
        return int(min(max(row, 0), rows - 1)), int(min(max(column, 0), columns - 1))


class FrameShown(NamedTuple):
    """Asks for the map of a frame that has just appeared."""

    trial: int
    picture: Picture
    stimulus_frame: int
    blanked: bool
    time_s: float


class SaccadeLanded(NamedTuple):
    """Asks how salient a saccade's landing point was when it began."""

    trial: int
    onset_s: float
    landing_px: Point


class SaccadeScore(NamedTuple):
    """Saliency at a landing point and at a random point, over the map's maximum; NaN if none."""

    trial: int
    onset_s: float
    x_px: float
    y_px: float
    human: float
    random: float


# Requests to a tracker that calibrates itself. It reports "done" to each but a key, or "failed".


class SetUp(NamedTuple):
    """Let the operator adjust the camera, calibrate and validate."""


class CheckDrift(NamedTuple):
    at_px: Point


class PressKey(NamedTuple):
    name: str


class StartRecording(NamedTuple):
    trial: int  # below 1 outside a trial


class StopRecording(NamedTuple):
    variables: Mapping[str, object]


TrackerRequest = SetUp | CheckDrift | PressKey | StartRecording | StopRecording


class Display(Protocol):
    def prepare(self, items: Sequence[Item]) -> None:
        """Start getting items ready. No items: let go of all that were."""

    def show(self, scene: Scene) -> Flip:
        """Draw, and return once the retrace has shown it."""

    def wait_to_draw(self) -> None:
        """Return as late as leaves time to draw for the next retrace."""


class Tracker(Protocol):
    def read(self) -> Records:
        """The samples since the last call, as `RAW_SAMPLE`, without waiting.

        Two eyes are two rows, and the live loop follows the eye of the later.
        """


class Saliency(Protocol):
    def ask(self, question: FrameShown | SaccadeLanded) -> None: ...

    def answers(self, all_of_them: bool) -> list[SaliencyMap | SaccadeScore]:
        """What has been worked out since the last call. Only `all_of_them` may make it wait."""


class Shown(NamedTuple):
    """A flip, as told to whatever must act on it: triggers, markers, the simulated observer."""

    scene: Scene
    flip: Flip
    is_new: bool  # it differs from the last flip's scene by more than a clip's frame
    marker: int | None  # to send now: the scene's, unless the last flip's had the same
    trial: int
    saliency: SaliencyMap | None


@dataclass(frozen=True)
class Rig:
    display: Display
    tracker: Tracker
    inputs: Sequence[Callable[[], list[Message]]]
    saliency: Saliency | None = None
    listeners: Sequence[Callable[[Shown], None]] = ()
    ask_tracker: Callable[[TrackerRequest], None] = lambda request: None
