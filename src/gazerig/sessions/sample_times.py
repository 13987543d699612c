"""When each sample was taken, for a tracker that sends no times.

A sample arrives late, by an amount that USB batching and the scheduler vary, but never early. So
the promptest arrivals trace the camera's steady clock, and a lasting step in them is a loss.
"""

from itertools import pairwise

import numpy as np

from gazerig.core.arrays import Bools, Floats, Ints
from gazerig.core.clock import fit_clock, promptest

_OUTAGE_S = 0.1  # after a loss this long, the camera may have restarted out of phase
_SLACK = 1e-4  # exceeds the error of the period, so that only the near future bounds a sample
_BATCH_S = 0.05  # timing alone cannot place a loss more finely than a USB batch or two


def estimate_times(arrival_s: Floats, corrupt: Bools, rate_hz: float) -> tuple[Floats, Ints]:
    """Each sample's own time, apart from a constant delay, and how many were lost just before it.

    `corrupt` marks packets that came damaged; a loss near one is taken to follow it.
    """
    time_s, lost = np.empty(len(arrival_s)), np.zeros(len(arrival_s), int)
    if len(arrival_s) == 0:
        return time_s, lost
    period_s = _period_s(arrival_s, 1 / rate_hz)
    ramp_s = np.arange(len(arrival_s)) * period_s * (1 - _SLACK)
    # No sample was taken later than any that followed allows.
    latest_s = np.minimum.accumulate((arrival_s - ramp_s)[::-1])[::-1] + ramp_s
    outages = np.flatnonzero(np.diff(latest_s) > _OUTAGE_S) + 1
    for start, stop in pairwise([0, *outages, len(arrival_s)]):
        run = slice(start, stop)
        lost[run] = _losses(latest_s[run], corrupt[run], period_s)
        counts = np.cumsum(lost[run] + 1)
        time_s[run] = np.interp(counts, *fit_clock(counts, latest_s[run], period_s))
        if start:  # a loss placed too early in a run dates its first samples back
            earliest_s = time_s[start - 1] + np.arange(1, stop - start + 1) * period_s / 2
            time_s[run] = np.maximum(time_s[run], earliest_s)
    lost[outages] = np.maximum(np.rint((time_s[outages] - time_s[outages - 1]) / period_s) - 1, 0)
    return time_s, lost


def _period_s(arrival_s: Floats, nominal_s: float) -> float:
    """The camera's period on our clock, from the promptest arrival of each second."""
    lateness_s = arrival_s - np.arange(len(arrival_s)) * nominal_s
    anchors = promptest(lateness_s, max(1, round(1 / nominal_s)))
    spans_s, received = np.diff(arrival_s[anchors]), np.diff(anchors)
    telling = (received * nominal_s > 0.25) & (spans_s < received * nominal_s + _OUTAGE_S)
    spans_s, received = spans_s[telling], received[telling]
    if spans_s.sum() < 2:
        return nominal_s

    def misfit(period_s: float) -> float:
        return float(np.median(np.abs(spans_s / period_s - np.rint(spans_s / period_s))))

    # Losses leave arrivals on the stated rate's grid; another rate takes them off it.
    counted_s = float(np.median(spans_s / received))
    rough_s = counted_s if misfit(counted_s) + 0.1 < misfit(nominal_s) else nominal_s
    return float(spans_s.sum() / np.maximum(received, np.rint(spans_s / rough_s)).sum())


def _losses(latest_s: Floats, corrupt: Bools, period_s: float) -> Ints:
    """How many samples are missing before each, in a run with no outage."""
    behind = (latest_s - latest_s[0]) / period_s - np.arange(len(latest_s))
    # A loss adds whole periods, so the fraction follows the camera's phase alone.
    blocks = np.arange(0, max(1, len(behind) - 2 / period_s), 4 / period_s).astype(int)
    turns = np.add.reduceat(np.exp(2j * np.pi * behind), blocks)
    phases = np.unwrap(np.angle(turns)) / (2 * np.pi)
    phase = np.interp(np.arange(len(behind)), blocks + 2 / period_s, phases)
    lost_so_far = np.maximum.accumulate(np.floor(behind - phase + 0.2).astype(int))
    steps = np.diff(lost_so_far, prepend=lost_so_far[0])
    lost, reach = np.zeros_like(steps), max(1, round(_BATCH_S / period_s))
    for index in np.flatnonzero(steps).tolist():
        first = max(0, index - reach)
        damaged = first + np.flatnonzero(corrupt[:-1][first : index + reach])
        if len(damaged):
            lost[damaged[np.abs(damaged - index).argmin()] + 1] += steps[index]
        elif index + reach < len(steps):  # the last few may merely be late: none follows to tell
            lost[index + steps[index : index + reach].argmax()] += steps[index]
    return lost
