"""From the link's samples to rows, a row per eye, on our clock."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from gazerig.core.clock import Clock
from gazerig.core.samples import RAW_SAMPLE, Eye, Missing, why_unseen
from gazerig.hardware.eyelink.orders import Batch, ClockReading
from gazerig.hardware.settings import EyeLinkSettings

_MISSING_DATA = -32768
_LONGEST_FILLED_S = 60.0
_CLOCK_TRIES = 5


def read_clocks(tracker_us: Callable[[], float], clock: Clock) -> ClockReading:
    """The tightest of a few readings of the tracker's clock between two of ours."""
    readings = []
    for _ in range(_CLOCK_TRIES):
        before_s, tracker_s, after_s = clock.now_s(), tracker_us() / 1e6, clock.now_s()
        readings.append(ClockReading(tracker_s, (before_s + after_s) / 2, after_s - before_s))
    return min(readings, key=lambda reading: reading.within_s)


class LinkSamples:
    def __init__(self, settings: EyeLinkSettings) -> None:
        self.offset_s = 0.0  # our clock less the tracker's, as last read
        self._period_s = 1 / settings.rate_hz
        self._is_left_last = settings.followed_eye == "left"
        self._rows: list[tuple[float, ...]] = []
        self._live_s = -math.inf
        self.begin_recording()

    def begin_recording(self) -> None:
        self._stamp_s = self._tracker_s = math.nan
        self._count = 0
        self._seen_s = dict.fromkeys(Eye, -math.inf)

    def add(self, sample: Any) -> None:
        """The followed eye's row comes last. A sample that the link lost gets rows too."""
        stamp_s = sample.getTime() / 1000
        # At 2000 Hz two samples may share a whole millisecond.
        tracker_s = self._tracker_s + self._period_s if stamp_s == self._stamp_s else stamp_s
        eyes = [(Eye.LEFT, sample.getLeftEye()), (Eye.RIGHT, sample.getRightEye())]
        eyes = [pair for pair in (eyes[::-1] if self._is_left_last else eyes) if pair[1]]
        gap_s, self._count = tracker_s - self._tracker_s, self._count + 1
        # A recording's first sample may have been the second of its millisecond.
        if self._count > 2 and 1.5 * self._period_s < gap_s < _LONGEST_FILLED_S:
            self._rows += [
                (self._tracker_s + n * self._period_s, *[math.nan] * 3, eye, Missing.LINK_LOST)
                for n in range(1, round(gap_s / self._period_s))
                for eye, _ in eyes
            ]
        self._stamp_s, self._tracker_s = stamp_s, tracker_s
        for eye, data in eyes:
            (x_px, y_px), pupil = data.getGaze(), data.getPupilSize()
            if pupil > 0 and _MISSING_DATA not in (x_px, y_px):
                self._seen_s[eye] = tracker_s
                self._rows.append((tracker_s, x_px, y_px, pupil, eye, Missing.NO))
            else:
                missing = why_unseen(tracker_s - self._seen_s[eye])
                self._rows.append((tracker_s, math.nan, math.nan, math.nan, eye, missing))

    def take(self, arrival_s: float) -> Batch | None:
        """The rows added since the last call."""
        if not self._rows:
            return None
        tracker_s, *columns = np.array(self._rows).T
        self._rows.clear()
        samples = np.zeros(len(tracker_s), RAW_SAMPLE)
        samples["arrival_s"] = arrival_s
        # A new offset must not turn time back.
        samples["live_s"] = np.maximum(tracker_s + self.offset_s, self._live_s + 1e-6)
        self._live_s = float(samples["live_s"][-1])
        names = ("raw_x", "raw_y", "pupil", "eye", "missing")
        for name, column in zip(names, columns, strict=True):
            samples[name] = column
        return Batch(samples, tracker_s.copy())
