"""What a second or two of a tracker's samples say about its link."""

import numpy as np

from gazerig.core.arrays import Records
from gazerig.core.clock import promptest

_RATE_TOLERANCE = 0.05


def measured_rate_hz(samples: Records) -> float:
    """Samples a second, from arrivals that ended a batch; NaN if there are too few."""
    arrival_s = samples["arrival_s"]
    ends = np.flatnonzero(np.diff(arrival_s, append=np.inf) > 0)
    if len(ends) < 6:
        return np.nan
    period_s = (arrival_s[ends[-1]] - arrival_s[ends[0]]) / (ends[-1] - ends[0])
    first, *_, last = ends[promptest(arrival_s[ends] - ends * period_s, len(ends) // 3)]
    return float((last - first) / (arrival_s[last] - arrival_s[first]))


def rate_problem(samples: Records, rate_hz: float) -> str:
    """Empty if the tracker sends at the rig's rate."""
    found_hz = measured_rate_hz(samples)
    if abs(found_hz / rate_hz - 1) <= _RATE_TOLERANCE:
        return ""
    return (
        f"The tracker sends {np.nan_to_num(found_hz):.0f} samples/s, and the rig says {rate_hz:g}. "
        "Set the rate on the tracker, or rate_hz in the rig."
    )


def batching_warning(samples: Records, rate_hz: float) -> str:
    """Empty if samples arrive one by one."""
    gaps_s = np.diff(samples["arrival_s"])
    apart = gaps_s > 0.25 / rate_hz
    if not apart.any() or apart.mean() > 0.6:
        return ""
    return (
        f"Samples arrive in bursts, {np.median(gaps_s[apart]) * 1e3:.0f} ms apart. Their times are "
        "estimated through that, but gaze-contingent displays lag. Set the USB adapter's latency "
        "timer to 1 ms (docs/rigs.md)."
    )
