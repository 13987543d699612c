"""What every method starts from and what it gives back."""

from dataclasses import dataclass, replace
from enum import IntEnum
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gazerig.core.arrays import Bools, Floats, Ints
from gazerig.core.errors import GazerigError
from gazerig.core.samples import Missing
from gazerig.gaze.timing import gaps, runs, sample_period_s, within

# A shorter or longer loss of gaze is a blink only if the tracker says so.
MIN_BLINK_S = 0.015
MAX_BLINK_S = 0.7

MAX_PERIOD_S = 0.2


class Kind(IntEnum):
    NONE = 0
    FIXATION = 1
    SACCADE = 2
    OSCILLATION = 3
    PURSUIT = 4
    BLINK = 5


@dataclass(frozen=True)
class Trace:
    """One eye's samples. Sample i stands for the time from its timestamp until the next."""

    time_s: Floats
    x_deg: Floats
    y_deg: Floats
    valid: Bools
    blink: Bools
    joined: Bools  # for each step between samples: no gap in time, and no lost link
    period_s: float

    def stretches(self) -> tuple[Ints, Ints]:
        """The start and stop of each unbroken run of valid samples."""
        return runs(self.valid, self.joined)

    def end_s(self, stops: Ints) -> Floats:
        """When runs of samples end: at the next sample, or a period after the last."""
        last_s = self.time_s[stops - 1]
        next_s = np.where(stops < len(self.time_s), self.time_s.take(stops, mode="clip"), np.inf)
        return np.where(self.continues(stops), next_s, np.minimum(last_s + self.period_s, next_s))

    def continues(self, stops: Ints) -> Bools:
        """Whether each sample exists and is joined to the one before it."""
        joined = (stops > 0) & (stops < len(self.time_s))
        joined[joined] = self.joined[stops[joined] - 1]
        return joined

    def landing(self, stops: Ints) -> Ints:
        """The sample at which runs end: the next one if it is known, else their last."""
        known = self.continues(stops) & self.valid.take(stops, mode="clip")
        return stops - 1 + known

    def bridged(self, starts: Ints, stops: Ints) -> Self:
        """With straight lines across those runs that have a valid sample joined at both ends."""
        keep = self.continues(starts) & self.valid[starts - 1] & (self.landing(stops) == stops)
        starts, stops = starts[keep], stops[keep]
        if not len(starts):
            return self
        inside, ends = within(starts, stops), np.column_stack([starts - 1, stops]).ravel()
        x_deg, y_deg, valid = self.x_deg.copy(), self.y_deg.copy(), self.valid.copy()
        for axis in (x_deg, y_deg):
            axis[inside] = np.interp(self.time_s[inside], self.time_s[ends], axis[ends])
        valid[inside] = True
        return replace(self, x_deg=x_deg, y_deg=y_deg, valid=valid)


class Labelled(NamedTuple):
    """A method's verdict on each sample."""

    trace: Trace  # as the method repaired it; `blink` marks the blinks to report
    kind: Ints
    speed_deg_s: Floats


def make_trace(
    time_s: ArrayLike, x_deg: ArrayLike, y_deg: ArrayLike, missing: ArrayLike | None = None
) -> Trace:
    """Check the samples, and work out where they are broken and why."""
    time, x, y = (np.require(a, np.float64, ["C", "W"]) for a in (time_s, x_deg, y_deg))
    why = np.zeros(time.shape, np.uint8) if missing is None else np.asarray(missing, np.uint8)
    if time.ndim != 1 or not time.shape == x.shape == y.shape == why.shape:
        raise GazerigError(
            f"Times, x, y and reasons have the shapes {time.shape}, {x.shape}, {y.shape} and "
            f"{why.shape}. Give one eye's samples, as flat arrays of one length."
        )
    in_order = np.isfinite(time)
    in_order[1:] &= time[1:] >= time[:-1]
    if not in_order.all():
        raise GazerigError(
            f"The time of sample {in_order.argmin()} is missing or earlier than the one before. "
            "Give one trial of one eye, in time order."
        )
    period_s = sample_period_s(time)
    if len(time) > 8 and not 0 < period_s <= MAX_PERIOD_S:  # fewer samples prove no rate
        raise GazerigError(
            f"The samples are {period_s:g} s apart, which is no eye tracker's rate. "
            "Give their times in seconds."
        )
    linked = why != Missing.LINK_LOST.value
    joined = ~gaps(time, period_s) & linked[1:] & linked[:-1]
    valid = np.isfinite(x) & np.isfinite(y) & (why == Missing.NO.value)
    return Trace(time, x, y, valid, blinks(time, valid, why, joined), joined, period_s)


def blinks(time_s: Floats, valid: Bools, missing: Ints, joined: Bools) -> Bools:
    """The samples marked as blinks, and each loss with no reason that is as long as one."""
    blink: Bools = missing == Missing.BLINK.value
    if valid.all():
        return blink
    starts, stops = runs(~valid & (missing == Missing.NO.value), joined)
    duration_s = time_s[stops - 1] - time_s[starts]
    likely = (duration_s > MIN_BLINK_S) & (duration_s < MAX_BLINK_S) & (stops - starts < len(valid))
    blink[within(starts[likely], stops[likely])] = True
    return blink
