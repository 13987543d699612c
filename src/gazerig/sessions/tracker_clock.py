"""Mapping a tracker's own clock to ours, from readings of the two together."""

import numpy as np

from gazerig.core.arrays import Floats
from gazerig.core.clock import IN_STEP_S

_SLOPE_NEEDS_S = 5.0
_BEYOND_S = 60.0
_TIGHT_S = 2e-5  # tighter readings count alike


def clock_map(tracker_s: Floats, host_s: Floats, within_s: Floats) -> tuple[Floats, Floats]:
    """Knots (the tracker's time, ours) for `np.interp`: offset and drift, minute by minute.

    A reading counts for less the longer it took.
    """
    offset_s, weights = host_s - tracker_s, np.maximum(within_s, _TIGHT_S) ** -2.0
    pieces = np.unique((tracker_s - tracker_s[0]) // IN_STEP_S, return_inverse=True)[1]
    knots_s, offsets_s = (
        np.bincount(pieces, weights * values) / np.bincount(pieces, weights)
        for values in (tracker_s, offset_s)
    )
    drift = 0.0
    if np.ptp(tracker_s) >= _SLOPE_NEEDS_S:
        drift = np.polyfit(tracker_s - tracker_s[0], offset_s, 1, w=np.sqrt(weights))[0]
    ends_s = np.array([tracker_s[0] - _BEYOND_S, tracker_s[-1] + _BEYOND_S])
    first_s, last_s = offsets_s[[0, -1]] + drift * (ends_s - knots_s[[0, -1]])
    knots_s = np.r_[ends_s[0], knots_s, ends_s[1]]
    return knots_s, knots_s + np.r_[first_s, offsets_s, last_s]
