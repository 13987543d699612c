"""Saccades, the oscillations that follow them, and the lid's sweeps on either side of a blink."""

import math
from typing import NamedTuple

from gazerig.core.arrays import Bools, Ints
from gazerig.gaze.compiling import compiled
from gazerig.gaze.motion import Motion, Path
from gazerig.gaze.trace import Kind

REST_DEG_S = 10.0  # the least threshold, for recordings with almost no noise
OFFSET_OVER_NOISE = 2.0
UNREST_OVER_NOISE = 3.0  # for oscillations and the lid
MIN_SACCADE_S = 0.0075
LANDING_S = 0.0028  # human coders count the turning point itself as saccade
MAX_OSCILLATION_S = 0.06
OSCILLATION_PAUSE_S = 0.012
REFRACTORY_S = 0.05
LID_PAUSE_S = 0.03
MAX_LID_S = 0.25

SACCADE, OSCILLATION, BLINK = Kind.SACCADE.value, Kind.OSCILLATION.value, Kind.BLINK.value


class Thresholds(NamedTuple):
    min_peak_deg_s: float
    peak_over_noise: float
    onset_over_noise: float
    min_amplitude_deg: float


@compiled
def mark(
    kind: Ints, path: Path, motion: Motion, limits: Thresholds, opens: Bools, closes: Bools
) -> None:
    """Write into `kind`. For each stretch, `opens` and `closes` say if gaze is lost at its ends."""
    for k in range(len(path.edges) - 1):
        first, stop = path.edges[k], path.edges[k + 1]
        if opens[k]:
            lid = _unrest(motion, first, stop, 1, LID_PAUSE_S, MAX_LID_S, path.period_s)
            kind[first : first + lid] = BLINK
            first += lid
        if closes[k]:
            lid = _unrest(motion, stop - 1, first - 1, -1, LID_PAUSE_S, MAX_LID_S, path.period_s)
            kind[stop - lid : stop] = BLINK
            stop -= lid
        if opens[k] and closes[k] and (stop - first) * path.period_s < LID_PAUSE_S:
            kind[first:stop] = BLINK
        else:
            _mark_saccades(kind, path, motion, limits, first, stop)


@compiled
def _mark_saccades(
    kind: Ints, path: Path, motion: Motion, limits: Thresholds, first: int, stop: int
) -> None:
    excess, period_s = motion.excess_deg_s, path.period_s
    i, landed_s, last_peak_deg_s = first, -math.inf, 0.0
    while i < stop:
        noise = motion.noise_deg_s[i]
        fast = max(limits.min_peak_deg_s, limits.peak_over_noise * noise)
        # Both speeds, because a halt in pursuit is fast relative to the pursuit.
        if min(excess[i], motion.speed_deg_s[i]) <= fast:
            i += 1
            continue
        peak = i
        while i < stop and excess[i] > fast and _along(motion, i, peak) > 0:
            peak = i if excess[i] > excess[peak] else peak
            i += 1
        onset, slow = peak, max(REST_DEG_S, limits.onset_over_noise * noise)
        while onset > first and _along(motion, onset - 1, peak) > slow:
            onset -= 1
        i = _offset(motion, peak, stop, max(REST_DEG_S, OFFSET_OVER_NOISE * noise))
        end = min(i, stop - 1)
        amplitude_deg = math.hypot(
            path.x_deg[end] - path.x_deg[onset], path.y_deg[end] - path.y_deg[onset]
        )
        is_echo = (
            path.time_s[onset] - landed_s < REFRACTORY_S and excess[peak] < last_peak_deg_s / 2
        )
        too_brief = (i - onset) * period_s < MIN_SACCADE_S
        if is_echo or too_brief or amplitude_deg < limits.min_amplitude_deg:
            continue
        offset = min(i + round(LANDING_S / period_s), stop)
        kind[onset:offset] = SACCADE
        landed_s, last_peak_deg_s = path.time_s[end], excess[peak]
        i = first = offset + _oscillation(motion, offset, stop, last_peak_deg_s, period_s)
        kind[offset:i] = OSCILLATION


@compiled
def _along(motion: Motion, i: int, reference: int) -> float:
    """The speed of step `i` in the direction of step `reference`."""
    x, y = motion.x_deg_s, motion.y_deg_s
    return float((x[i] * x[reference] + y[i] * y[reference]) / motion.excess_deg_s[reference])


@compiled
def _offset(motion: Motion, peak: int, stop: int, slow_deg_s: float) -> int:
    """Where the eye stops or turns back. A hook that is still slowing down is part of it."""
    excess, i = motion.excess_deg_s, peak + 1
    while i < stop and excess[i] > slow_deg_s:
        hooks = excess[i] < excess[i - 1] and _along(motion, i, i - 1) > excess[i] / 2
        if _along(motion, i, peak) <= 0 and not hooks:
            break
        i += 1
    return i


@compiled
def _oscillation(motion: Motion, offset: int, stop: int, peak_deg_s: float, period_s: float) -> int:
    """How many samples the eye wobbles for. Anything faster than the saccade is the next one."""
    count = _unrest(motion, offset, stop, 1, OSCILLATION_PAUSE_S, MAX_OSCILLATION_S, period_s)
    for i in range(count):
        if motion.excess_deg_s[offset + i] > max(peak_deg_s, 100.0):
            return 0
    return count


@compiled
def _unrest(
    motion: Motion,
    start: int,
    stop: int,
    step: int,
    pause_s: float,
    limit_s: float,
    period_s: float,
) -> int:
    """How many samples, going from `start` towards `stop`, come before the first real pause."""
    count = 0
    for n in range(min((stop - start) * step, round(limit_s / period_s))):
        if (n - count) * period_s > pause_s:
            break
        i = start + n * step
        if motion.excess_deg_s[i] > max(REST_DEG_S, UNREST_OVER_NOISE * motion.noise_deg_s[i]):
            count = n + 1
    return count
