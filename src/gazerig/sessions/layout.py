"""What a session file holds. docs/session-format.md describes each column."""

from typing import Any, Literal

from gazerig.core.samples import Eye, Missing
from gazerig.core.screen import Screen
from gazerig.core.settings import Settings

FILE_NAME = "session.h5"
FORMAT_VERSION = 1
NONE = -1  # in a column of trial, frame or calibration numbers


class SessionInfo(Settings):
    """What is true of a session as a whole."""

    participant: str
    source: str  # "live", "mock", or the format that it was imported from
    simulated: bool = False
    outcome: Literal["completed", "stopped", "failed", "crashed"] = "completed"
    reason: str = ""
    started: str = ""  # ISO 8601
    screen: Screen = Screen()
    tracker: str = ""
    sample_rate_hz: float | None = None
    sample_times: Literal["estimated", "device"] = "device"
    refresh_hz: float | None = None
    retrace_locked: bool | None = None
    stimulus_folder: str = ""
    seed: int | None = None
    settings: dict[str, Any] = {}  # noqa: RUF012 (pydantic copies defaults)
    versions: dict[str, str] = {}  # noqa: RUF012
    warnings: tuple[str, ...] = ()


NAN = float("nan")

# The columns that a table always has, each with the value that stands for "not given".
# A table may have more.
COLUMNS: dict[str, dict[str, float | int | bool | str]] = {
    "samples": {
        "time_s": NAN, "x_px": NAN, "y_px": NAN, "pupil": NAN,
        "eye": Eye.UNKNOWN, "missing": Missing.NO, "trial": NONE,
    },
    "frames": {
        "trial": NONE, "time_s": NAN, "measured_s": NAN, "retrace": NONE, "missed": 0,
        "uncertain": False, "stimulus_frame": NONE,
    },
    "trials": {
        "trial": NONE, "stimulus": "", "stimulus_class": "", "stimulus_sha256": "", "viewing": 1,
        "practice": False, "outcome": "completed",
        "start_s": NAN, "onset_s": NAN, "offset_s": NAN, "end_s": NAN,
        "left_px": NAN, "top_px": NAN, "width_px": NAN, "height_px": NAN, "calibration": NONE,
    },
    "events": {
        "trial": NONE, "eye": Eye.UNKNOWN, "kind": "", "onset_s": NAN, "offset_s": NAN,
        "x_px": NAN, "y_px": NAN,
        "start_x_px": NAN, "start_y_px": NAN, "end_x_px": NAN, "end_y_px": NAN,
    },
    "messages": {"time_s": NAN, "trial": NONE, "kind": "", "text": ""},
    "calibrations": {
        "calibration": NONE, "time_s": NAN, "eye": Eye.UNKNOWN, "method": "", "outcome": "",
        "passed": True, "reason": "", "rms_deg": NAN, "max_deg": NAN, "accuracy_deg": NAN,
    },
    "calibration_points": {
        "calibration": NONE, "role": "", "point": NONE, "target_x_px": NAN, "target_y_px": NAN,
        "start_s": NAN, "end_s": NAN, "raw_x": NAN, "raw_y": NAN, "error_deg": NAN,
        "used": False, "problem": "",
    },
}  # fmt: skip

# Stored as small integers, and loaded as these words.
LABELS = {
    "eye": [eye.name.lower() for eye in Eye],
    "missing": [reason.name.lower().replace("_", " ") if reason else "" for reason in Missing],
}

UNITS = {"_deg_s": "deg/s", "_s": "s", "_px": "px", "_deg": "deg", "_hz": "Hz"}
COORDINATES = "screen pixels; origin at the top left; x to the right, y down"
