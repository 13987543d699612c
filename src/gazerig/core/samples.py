"""Gaze samples."""

from enum import IntEnum


class Missing(IntEnum):
    """Why a sample has no position."""

    NO = 0
    BLINK = 1
    TRACK_LOST = 2
    LINK_LOST = 3
    UNCALIBRATED = 4


class Eye(IntEnum):
    UNKNOWN = 0
    LEFT = 1
    RIGHT = 2
