"""The two studies' own rules for eye events."""

import numpy as np

from gazerig.core.arrays import Floats, Ints
from gazerig.gaze.methods import Itti2005, Parkhurst2002
from gazerig.gaze.timing import runs, within
from gazerig.gaze.trace import Kind, Labelled, Trace

FILTER_ORDER = 4


def itti2005(trace: Trace, settings: Itti2005) -> Labelled:
    """Interpolate across blinks, threshold the low-passed speed, and drop small saccades.

    The paper pools fixation with pursuit. Both they and saccades run on through a blink.
    """
    trace = trace.bridged(*runs(trace.blink, trace.joined))
    speed = _speed_deg_s(trace, *_low_passed(trace, settings.cutoff_hz), steps=1)
    starts, stops = runs(speed > settings.saccade_deg_s, trace.joined)
    ends, x, y = trace.landing(stops), trace.x_deg, trace.y_deg
    large = np.hypot(x[ends] - x[starts], y[ends] - y[starts]) >= settings.min_amplitude_deg
    kind = trace.valid * np.uint8(Kind.FIXATION)
    kind[within(starts[large], stops[large])] = Kind.SACCADE
    return Labelled(trace, kind, speed)


def parkhurst2002(trace: Trace, settings: Parkhurst2002) -> Labelled:
    """Fast samples are saccades; what lies between them is a fixation if it lasts long enough."""
    steps = max(1, round(settings.speed_window_s / (trace.period_s or 1)))
    speed = _speed_deg_s(trace, trace.x_deg, trace.y_deg, steps)
    fast = speed > settings.saccade_deg_s
    starts, stops = runs(trace.valid & ~fast, trace.joined)
    # Rounded, so that six samples at 60 Hz are never "over 100 ms" by a floating-point error.
    long = (trace.end_s(stops) - trace.time_s[starts]).round(6) > settings.min_fixation_s
    kind = fast * np.uint8(Kind.SACCADE)
    kind[within(starts[long], stops[long])] = Kind.FIXATION
    return Labelled(trace, kind, speed)


def _low_passed(trace: Trace, cutoff_hz: float) -> tuple[Floats, Floats]:
    """Each stretch through a Butterworth filter, forward and back."""
    cutoff_of_nyquist = 2 * cutoff_hz * trace.period_s
    if not 0 < cutoff_of_nyquist < 1:
        return trace.x_deg, trace.y_deg
    from scipy.signal import butter, sosfiltfilt  # slow to import, and only this method needs it

    sections = butter(FILTER_ORDER, cutoff_of_nyquist, output="sos")
    settling = round(6 / cutoff_of_nyquist)
    gaze = np.stack([trace.x_deg, trace.y_deg])
    for start, stop in zip(*trace.stretches(), strict=True):
        padding = min(settling, stop - start - 1)
        # Mirrored: the default padding would pin each end to one noisy sample.
        gaze[:, start:stop] = sosfiltfilt(sections, gaze[:, start:stop], 1, "even", padding)
    return gaze[0], gaze[1]


def _speed_deg_s(trace: Trace, x_deg: Floats, y_deg: Floats, steps: int) -> Floats:
    """Speed over `steps` steps around the one that each sample begins; 0 where there is no gaze."""
    starts, stops = trace.stretches()
    samples = within(starts, stops)
    first, last = (np.repeat(edge, stops - starts) for edge in (starts, stops - 1))
    after: Ints = np.minimum(np.maximum(samples - (steps - 1) // 2, first) + steps, last)
    before: Ints = np.maximum(after - steps, first)
    # Timestamps that bunch up say when samples arrived, not that the eye was fast.
    shortest_s = 0.75 * steps * (trace.period_s or 1)
    elapsed_s = np.maximum(trace.time_s[after] - trace.time_s[before], shortest_s)
    speed = np.zeros(len(x_deg))
    speed[samples] = (
        np.hypot(x_deg[after] - x_deg[before], y_deg[after] - y_deg[before]) / elapsed_s
    )
    return speed
