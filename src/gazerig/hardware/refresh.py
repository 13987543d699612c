"""Measuring a display's refresh rate, and counting its retraces."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gazerig.core.clock import Clock, fit_clock

_RATE_TOLERANCE = 0.01
_SETTLING_FLIPS = 20
_MEASURED_FLIPS = 80


class Refresh(NamedTuple):
    rate_hz: float
    is_locked: bool

    def problem(self, wanted_hz: float) -> str:
        """Empty if the display is what the rig says."""
        if not self.is_locked:
            return (
                "The display is not locked to its retrace, so no frame's time can be known. Turn "
                "vertical sync on and variable refresh off, and run full screen on a real monitor."
            )
        if abs(self.rate_hz / wanted_hz - 1) > _RATE_TOLERANCE:
            return (
                f"The display runs at {self.rate_hz:.2f} Hz, and the rig says {wanted_hz:g} Hz. "
                "Change the monitor's mode, or display.refresh_hz."
            )
        return ""


def measure_refresh(flip: Callable[[], float], clock: Clock) -> Refresh:
    """`flip` returns its time. Only a locked display keeps its beat when flips come off it."""
    period_s = float(np.median(np.diff([flip() for _ in range(_SETTLING_FLIPS)])))
    times_s = [flip()]
    for dawdle in np.random.default_rng(0).uniform(0, 0.5, _MEASURED_FLIPS):
        clock.sleep_until(times_s[-1] + dawdle * period_s)
        times_s.append(flip())
    periods = np.diff(times_s) / period_s
    if np.mean(np.abs(periods - np.rint(periods)) < 0.1) < 0.6:
        return Refresh(1 / period_s, is_locked=False)
    counts = np.cumsum([0, *np.rint(periods)]).astype(int)
    (first, last), (first_s, last_s) = fit_clock(counts, np.array(times_s), period_s, steady_s=0)
    return Refresh(float((last - first) / (last_s - first_s)), is_locked=True)


class RetraceCounter:
    """Numbers flips by the last retrace before them, following the display's phase as it goes."""

    _EARLY = 0.15  # of a period: how far before its estimate a retrace may still be that one
    _RISE_S, _FALL_S = 2e-5, 2e-4  # so the estimate settles among the promptest flips

    def __init__(self, refresh_hz: float, first_s: float, follows: bool = True) -> None:
        self._period_s, self._follows = 1 / refresh_hz, follows
        self._retrace, self._retrace_s = 0, first_s

    @property
    def next_retrace_s(self) -> float:
        return self._retrace_s + self._period_s

    def retrace_after(self, time_s: float) -> float:
        periods = max(1, math.ceil((time_s - self._retrace_s) / self._period_s))
        return self._retrace_s + periods * self._period_s

    def count(self, measured_s: float) -> int:
        passed = math.floor((measured_s - self._retrace_s) / self._period_s + self._EARLY)
        self._retrace += passed
        self._retrace_s += passed * self._period_s
        if self._follows:
            self._retrace_s += min(max(measured_s - self._retrace_s, -self._FALL_S), self._RISE_S)
        return self._retrace
