"""On which retrace each frame of a clip begins."""

import numpy as np

from gazerig.core.arrays import Ints
from gazerig.core.scene import Media

_LOCK_WITHIN = 0.01


def retraces(duration_s: float, refresh_hz: float) -> int:
    """The nearest whole number of retraces, and at least one.

    >>> retraces(1.206, 60.27), retraces(5, 60)
    (73, 300)
    """
    return max(1, round(duration_s * refresh_hz))


def locked_retraces(clip: Media, refresh_hz: float) -> int | None:
    """The retraces that every frame gets, if the clip's rate is within 1% of a whole number."""
    assert clip.duration_s
    exact = clip.duration_s / clip.frame_count * refresh_hz
    whole = max(1, round(exact))
    return whole if abs(exact / whole - 1) <= _LOCK_WITHIN and not clip.uneven_times_s else None


def frame_starts(clip: Media, refresh_hz: float) -> Ints:
    """The retrace on which each frame begins, from the first frame's; then that of the end.

    >>> frame_starts(Media("25 fps", "", 64, 48, frame_count=5, duration_s=0.2), 60).tolist()
    [0, 2, 5, 7, 10, 12]
    """
    assert clip.duration_s
    if each := locked_retraces(clip, refresh_hz):
        return np.arange(clip.frame_count + 1) * each
    steady_s = np.arange(clip.frame_count) * clip.duration_s / clip.frame_count
    times_s = np.array([*(clip.uneven_times_s or steady_s), clip.duration_s])
    starts: Ints = np.rint(times_s * refresh_hz).astype(int)
    starts[-1] = max(starts[-1], starts[-2] + 1)
    return starts


def describe_cadence(clip: Media, refresh_hz: float) -> str:
    """The cadence in words, for the preflight check and the trials table."""
    if each := locked_retraces(clip, refresh_hz):
        return f"{each} retrace{'s' * (each > 1)} a frame"
    held = np.diff(frame_starts(clip, refresh_hz))
    dropped = f", {(held == 0).sum()} frames never shown" if held.min() == 0 else ""
    return f"nearest retrace ({held.min()} to {held.max()} a frame{dropped})"
