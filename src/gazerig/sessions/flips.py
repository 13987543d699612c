"""Settling, after a run, which retrace showed each flip, and when that was."""

from typing import NamedTuple

import numpy as np

from gazerig.core.arrays import Bools, Floats, Ints
from gazerig.core.clock import fit_clock


class SettledFlips(NamedTuple):
    time_s: Floats
    retrace: Ints
    missed: Ints  # retraces since the last flip that showed nothing new
    uncertain: Bools


def settle_flips(
    submitted_s: Floats, measured_s: Floats, live_retrace: Ints, refresh_hz: float, locked: bool
) -> SettledFlips:
    """Place each flip on a retrace, and that retrace on a clock fitted to them all.

    A flip was first shown after its drawing was submitted and before it returned. Usually one
    retrace lies between. Where several do and its neighbours do not rule them out, it either
    missed a retrace or woke late: it is given the last of them, and marked uncertain.
    """
    order = np.arange(len(measured_s))
    # Each flip takes a retrace of its own, which bounds its neighbours too.
    latest = np.minimum.accumulate((live_retrace - order)[::-1])[::-1] + order
    missed = np.diff(latest, prepend=latest[0] - 1) - 1
    if not locked:
        return SettledFlips(measured_s, latest, missed, np.zeros(len(order), bool))
    period_s = 1 / refresh_hz
    knots, knots_s = fit_clock(live_retrace, measured_s, period_s)
    time_s = np.interp(latest, knots, knots_s)
    earliest = latest + np.floor((submitted_s - time_s) / period_s).astype(int) + 1
    earliest = np.maximum.accumulate(earliest - order) + order
    return SettledFlips(time_s, latest, missed, earliest != latest)
