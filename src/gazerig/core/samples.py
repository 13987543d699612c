"""Gaze samples."""

from enum import IntEnum

import numpy as np

from gazerig.core.arrays import Bools, Records

_LONGEST_BLINK_S = 0.5


class Missing(IntEnum):
    """Why a sample has no position."""

    NO = 0
    BLINK = 1
    TRACK_LOST = 2
    LINK_LOST = 3
    UNCALIBRATED = 4


def why_unseen(unseen_s: float) -> Missing:
    """A tracker says only that it finds no pupil. That is a blink for as long as it is brief."""
    return Missing.BLINK if unseen_s <= _LONGEST_BLINK_S else Missing.TRACK_LOST


class Eye(IntEnum):
    UNKNOWN = 0
    LEFT = 1
    RIGHT = 2


# What a tracker's driver gives. `live_s` is the best estimate of a sample's own time that could be
# made on arrival; the session's `time_s` improves on it afterwards.
RAW_SAMPLE = np.dtype(
    [
        ("arrival_s", "<f8"),
        ("live_s", "<f8"),
        ("raw_x", "<f8"),
        ("raw_y", "<f8"),
        ("pupil", "<f8"),
        ("eye", "u1"),
        ("missing", "u1"),
        ("voids_previous", "?"),  # only now is the sample before this one known to be corrupt
    ]
)

# The same, once the engine has taken it in and calibrated it.
SAMPLE = np.dtype(
    [
        *RAW_SAMPLE.descr,
        ("tick", "<i4"),
        ("calibration", "<i2"),
        ("drift_x_px", "<f4"),
        ("drift_y_px", "<f4"),
        ("x_px", "<f8"),
        ("y_px", "<f8"),
    ]
)

# Where a simulated observer really looked.
TRUE_GAZE = np.dtype([("time_s", "<f8"), ("x_px", "<f8"), ("y_px", "<f8")])


def is_corrupt(samples: Records) -> Bools:
    """Which samples came damaged, or were found to be by the next."""
    corrupt: Bools = samples["missing"] == Missing.LINK_LOST
    corrupt[:-1] |= samples["voids_previous"][1:]
    return corrupt
