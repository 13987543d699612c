"""The default method: repair the trace, find saccades against its own noise, then pursuit."""

from dataclasses import replace

import numpy as np

from gazerig.core.arrays import Bools, Floats, Ints
from gazerig.gaze import motion, pursuit, saccades
from gazerig.gaze.methods import Adaptive
from gazerig.gaze.timing import runs, within
from gazerig.gaze.trace import MIN_BLINK_S, Kind, Labelled, Trace


def adaptive(trace: Trace, settings: Adaptive) -> Labelled:
    """Label each sample. Events do not overlap, and a blink includes the sweeps of the lid."""
    trace = _without_dropouts(trace)
    kind, speed = np.zeros(len(trace.valid), np.uint8), np.zeros(len(trace.valid), np.float32)
    if not trace.valid.any() or not trace.period_s:
        return Labelled(trace, kind, speed)
    kind[trace.valid], speed[trace.valid] = _label_valid(trace, settings)
    if (lid := kind == Kind.BLINK.value).any():
        kind[lid] = Kind.NONE
        trace = replace(trace, blink=_with_lids(trace, lid))
    return Labelled(trace, kind, speed)


def _without_dropouts(trace: Trace) -> Trace:
    """Bridge each loss of gaze that is one sample long, or too brief for a blink."""
    if trace.valid.all():
        return trace
    starts, stops = runs(~trace.valid, trace.joined)
    brief = trace.time_s[stops - 1] - trace.time_s[starts] <= MIN_BLINK_S
    trace = trace.bridged(starts[brief], stops[brief])
    return replace(trace, blink=trace.blink & ~trace.valid)


def _label_valid(trace: Trace, settings: Adaptive) -> tuple[Ints, Floats]:
    starts, stops = trace.stretches()
    edges = np.append(0, np.cumsum(stops - starts))
    x_deg, y_deg = (axis[trace.valid].astype(np.float32) for axis in (trace.x_deg, trace.y_deg))
    path = motion.Path(trace.time_s[trace.valid], x_deg, y_deg, edges, trace.period_s)
    usual_step_deg, resolution_deg = motion.grain_deg(path)
    motion.remove_spikes(path, usual_step_deg)
    moving = motion.measure(path, resolution_deg)

    kind = np.full(edges[-1], Kind.FIXATION, np.uint8)
    thresholds = saccades.Thresholds(
        settings.min_peak_deg_s,
        settings.peak_over_noise,
        settings.onset_over_noise,
        max(settings.min_amplitude_deg, 1.5 * resolution_deg),  # more than a flicker of both axes
    )
    saccades.mark(kind, path, moving, thresholds, trace.continues(starts), trace.continues(stops))

    joined = np.ones(len(kind) - 1, bool)
    joined[edges[1:-1] - 1] = False
    slow = runs(kind == Kind.FIXATION.value, joined)
    kind[within(*pursuit.find(path, *slow, settings.pursuit_extent_deg))] = Kind.PURSUIT
    return kind, moving.speed_deg_s


def _with_lids(trace: Trace, lid: Bools) -> Bools:
    """The blinks, widened by the sweeps that touch them. Those beside other losses are no event."""
    starts, stops = runs(trace.blink | lid, trace.joined)
    blink_starts, _ = runs(trace.blink, trace.joined)
    widened = np.unique(np.searchsorted(starts, blink_starts, "right") - 1)
    blink = np.zeros_like(lid)
    blink[within(starts[widened], stops[widened])] = True
    return blink
