"""Smooth pursuit: the time between saccades in which gaze travels.

Slow pursuit is hardly faster than the drift of a fixation, so speed cannot tell them apart. How far
gaze gets can, and so can its neighbours: pursuit comes in bouts.
"""

import math

import numpy as np

from gazerig.core.arrays import Bools, Floats, Ints
from gazerig.gaze.compiling import compiled
from gazerig.gaze.motion import Path

AVERAGING_S = 0.05
NOISE_ALLOWANCE = 4.2  # standard errors that noise, and saccades hidden in it, add to a range
MAX_PIECE_S = 1.5
STILL_DEG = 0.3  # a lesser extent is a fixation, whatever its neighbours do
CERTAIN_DEG = 2.0  # a greater one is pursuit, likewise
CONTEXT_S = 0.8
CONTEXT_WEIGHT = 0.7
CLEAR_DEG_S = 3.0
CLEAR_WINDOW_S = 0.1
CARRIED_DEG_S = 1.5
MAX_CATCH_UP_S = 0.15


def find(path: Path, starts: Ints, stops: Ints, extent_deg: float) -> tuple[Ints, Ints]:
    """The runs of pursuit within the given runs of slow gaze."""
    starts, stops = _pieces(path, starts, stops)
    extents, x_deg_s, y_deg_s = _travel(path, starts, stops)
    onset_s, offset_s = path.time_s[starts], path.time_s[stops - 1] + path.period_s
    log_extent = np.log(extents.clip(0.2, CERTAIN_DEG))
    context = _nearby_mean((onset_s + offset_s) / 2, log_extent, offset_s - onset_s)
    evidence = CONTEXT_WEIGHT * context + (1 - CONTEXT_WEIGHT) * log_extent
    pursuit = (evidence > math.log(extent_deg)) & (extents > STILL_DEG)
    pursuit |= extents > CERTAIN_DEG * max(1, extent_deg)
    _carry_on(pursuit, x_deg_s, y_deg_s, onset_s[1:] - offset_s[:-1])
    return starts[pursuit], stops[pursuit]


@compiled
def _pieces(path: Path, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
    """Cut the runs where clear pursuit starts or ends without a saccade, and cut long ones up."""
    x, y, half = path.x_deg, path.y_deg, max(1, round(CLEAR_WINDOW_S / path.period_s))
    margin, longest = half * 3 // 2, MAX_PIECE_S / path.period_s
    pieces = [(0, 0) for _ in range(0)]
    for k in range(len(starts)):
        start, stop = starts[k], stops[k]
        cuts, since, moved_x, moved_y = [start], -1, 0.0, 0.0
        for i in range(start - half, stop - half + 1):
            # `half` times the shift of the mean, from the window before i to the one from i on.
            new, now, old = max(i + half - 1, start), max(i - 1, start), max(i - half - 1, start)
            moved_x += (np.float64(x[new]) - x[now]) - (np.float64(x[now]) - x[old])
            moved_y += (np.float64(y[new]) - y[now]) - (np.float64(y[now]) - y[old])
            clear = moved_x**2 + moved_y**2 > (CLEAR_DEG_S * half * half * path.period_s) ** 2
            if clear and since < 0:
                since = max(i, start)
            if since >= 0 and (not clear or i == stop - half):
                end = stop - 1 if clear else max(i, start)
                if math.hypot(x[end] - x[since], y[end] - y[since]) > CERTAIN_DEG:
                    for cut in (since, end):
                        if cuts[-1] + margin < cut < stop - margin:
                            cuts.append(cut)
                since = -1
        cuts.append(stop)
        for j in range(len(cuts) - 1):
            first, length = cuts[j], cuts[j + 1] - cuts[j]
            count = min(length, math.ceil(length / longest))
            for n in range(count):
                pieces.append((first + n * length // count, first + (n + 1) * length // count))
    edges = np.empty((2, len(pieces)), np.int64)
    for k in range(len(pieces)):
        edges[0, k], edges[1, k] = pieces[k]
    return edges[0], edges[1]


def _travel(path: Path, starts: Ints, stops: Ints) -> tuple[Floats, Floats, Floats]:
    """Each piece's extent (the diagonal of the box around its smoothed gaze) and velocity."""
    width = max(1, round(AVERAGING_S / path.period_s))
    (x_range, x_slope), (y_range, y_slope) = (
        _range_and_slope(axis, starts, stops, width) for axis in (path.x_deg, path.y_deg)
    )
    return np.hypot(x_range, y_range), x_slope / path.period_s, y_slope / path.period_s


@compiled
def _range_and_slope(axis: Floats, starts: Ints, stops: Ints, width: int) -> tuple[Floats, Floats]:
    """The range of each piece's moving average, less what noise adds, and its slope per sample."""
    ranges, slopes = np.zeros(len(starts)), np.zeros(len(starts))
    for k in range(len(starts)):
        piece = axis[starts[k] : stops[k]]
        count = len(piece)
        if count < 3:
            continue
        size = min(width, count)
        total, low, high, moment, roughness = 0.0, math.inf, -math.inf, 0.0, 0.0
        for i in range(count):
            total += np.float64(piece[i]) - (piece[i - size] if i >= size else 0.0)
            if i >= size - 1:
                low, high = min(low, total), max(high, total)
            if i >= 2:
                roughness += abs(piece[i] - 2 * piece[i - 1] + piece[i - 2])
            moment += (i - (count - 1) / 2) * piece[i]
        # For white noise, the mean absolute second difference is sqrt(12 / pi) deviations.
        error = roughness / (count - 2) / math.sqrt(12 / math.pi * size)
        ranges[k] = max(0.0, (high - low) / size - NOISE_ALLOWANCE * error)
        slopes[k] = moment * 12 / (count**3 - count)
    return ranges, slopes


@compiled
def _nearby_mean(time_s: Floats, values: Floats, weights: Floats) -> Floats:
    """A weighted mean about each time, fading exponentially with distance."""
    means, first = np.empty(len(values)), 0
    for i in range(len(values)):
        while time_s[i] - time_s[first] > 5 * CONTEXT_S:
            first += 1
        total = weight_sum = 0.0
        for j in range(first, len(values)):
            if time_s[j] - time_s[i] > 5 * CONTEXT_S:
                break
            weight = weights[j] * math.exp(-abs(time_s[j] - time_s[i]) / CONTEXT_S)
            total, weight_sum = total + weight * values[j], weight_sum + weight
        means[i] = total / weight_sum
    return means


@compiled
def _carry_on(pursuit: Bools, x_deg_s: Floats, y_deg_s: Floats, pause_s: Floats) -> None:
    """Pursuit goes on after a catch-up saccade, however briefly, if gaze keeps its direction."""
    for i in range(1, len(pursuit)):
        speed = math.hypot(x_deg_s[i - 1], y_deg_s[i - 1])
        if pursuit[i - 1] and speed > CARRIED_DEG_S and pause_s[i - 1] < MAX_CATCH_UP_S:
            along = (x_deg_s[i] * x_deg_s[i - 1] + y_deg_s[i] * y_deg_s[i - 1]) / speed
            pursuit[i] |= along > CARRIED_DEG_S
