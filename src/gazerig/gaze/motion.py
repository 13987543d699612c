"""The eye's velocity, smoothed no more than the noise demands, and that noise."""

import math
from typing import NamedTuple

import numpy as np

from gazerig.core.arrays import Floats, Ints
from gazerig.gaze.compiling import compiled
from gazerig.gaze.timing import middle

MIN_SMOOTHING_S = 0.004
MAX_SMOOTHING_S = 0.013
WANTED_NOISE_DEG_S = 10.0
PURSUIT_WINDOW_S = 0.22  # over twice a saccade's duration, so that its median ignores one
MAX_PURSUIT_DEG_S = 50.0
NOISE_WINDOW_S = 0.7
MIN_SPIKE_DEG = 0.3
SPIKE_OVER_NOISE = 3.0
MAX_SPIKE_S = 0.005
MAX_RESOLUTION_DEG = 1.05
PROBE_SAMPLES = 1 << 16


class Path(NamedTuple):
    """The valid samples of a trace, end to end. Stretch k runs from `edges[k]` to the next edge."""

    time_s: Floats
    x_deg: Floats
    y_deg: Floats
    edges: Ints
    period_s: float


class Motion(NamedTuple):
    """For the step that each sample begins. All but `speed` are relative to ongoing pursuit."""

    speed_deg_s: Floats
    x_deg_s: Floats
    y_deg_s: Floats
    excess_deg_s: Floats
    noise_deg_s: Floats  # the median excess nearby


def measure(path: Path, resolution_deg: float) -> Motion:
    width = _smoothing_samples(path, resolution_deg)
    x, y = (_velocity(path, axis, width) for axis in (path.x_deg, path.y_deg))
    speed = np.sqrt(x * x + y * y)
    for axis in (x, y):
        pursuit = _moving_median(axis, round(PURSUIT_WINDOW_S / path.period_s), width)
        axis -= pursuit.clip(-MAX_PURSUIT_DEG_S, MAX_PURSUIT_DEG_S, out=pursuit)
    excess = np.sqrt(x * x + y * y)
    noise = _moving_median(excess, round(NOISE_WINDOW_S / path.period_s), width)
    return Motion(speed, x, y, excess, noise)


def grain_deg(path: Path) -> tuple[float, float]:
    """The usual step between samples, and the least one of a tracker that mostly repeats itself."""
    _, x, y, *_ = _probe(path)
    if len(x) < 2:
        return 0.0, 0.0
    steps = np.sqrt((x[1:] - x[:-1]) ** 2 + (y[1:] - y[:-1]) ** 2)
    if usual := middle(steps):
        return usual, 0.0
    least = float(steps.min(where=steps > 0, initial=np.inf))
    return 0.0, least if least <= MAX_RESOLUTION_DEG else 0.0


@compiled
def remove_spikes(path: Path, usual_step_deg: float) -> None:
    """Flatten, in place, each jump that comes straight back: no eye does that."""
    x, y = path.x_deg, path.y_deg
    least_deg = max(MIN_SPIKE_DEG, SPIKE_OVER_NOISE * usual_step_deg)
    longest = max(1, int(MAX_SPIKE_S / path.period_s))
    for k in range(len(path.edges) - 1):
        stop = path.edges[k + 1]
        for i in range(path.edges[k] + 2, stop):
            jump_squared = (x[i] - x[i - 1]) ** 2 + (y[i] - y[i - 1]) ** 2
            if jump_squared < least_deg**2:
                continue
            half_deg = math.sqrt(jump_squared) / 2
            if math.hypot(x[i] - x[i - 2], y[i] - y[i - 2]) < half_deg:
                continue  # the sample before was the stray one
            for back in range(i + 1, min(i + longest + 1, stop)):
                if math.hypot(x[back] - x[i - 1], y[back] - y[i - 1]) < half_deg:
                    x[i:back], y[i:back] = (x[i - 1] + x[back]) / 2, (y[i - 1] + y[back]) / 2
                    break


def _smoothing_samples(path: Path, resolution_deg: float) -> int:
    """The narrowest smoothing that brings the noise down to what is wanted."""
    probe = _probe(path)
    width = max(1, round(MIN_SMOOTHING_S / path.period_s))
    widest = max(1, round(MAX_SMOOTHING_S / path.period_s))
    while width < widest and len(probe.time_s) > 2 * width:
        # The change of velocity, so that pursuit does not count as noise.
        x, y = (_velocity(probe, axis, width)[:: 2 * width] for axis in (probe.x_deg, probe.y_deg))
        noise_deg_s = middle(np.hypot(x[1:] - x[:-1], y[1:] - y[:-1])) / math.sqrt(2)
        if max(noise_deg_s, resolution_deg / (width * path.period_s) / 4) < WANTED_NOISE_DEG_S:
            break
        width += max(1, width // 4)
    return min(width, widest)


def _probe(path: Path, excerpts: int = 64) -> Path:
    """Excerpts from all through a long path."""
    if len(path.time_s) <= PROBE_SAMPLES:
        return path
    length = PROBE_SAMPLES // excerpts
    starts = np.linspace(0, len(path.time_s) - length, excerpts).astype(np.int64)
    rows = (starts[:, None] + np.arange(length)).ravel()
    edges = np.arange(excerpts + 1) * length
    return Path(path.time_s[rows], path.x_deg[rows], path.y_deg[rows], edges, path.period_s)


@compiled
def _velocity(path: Path, axis: Floats, width: int) -> Floats:
    """From the mean of the `width` samples before each step to that of those after it."""
    time_s, velocity = path.time_s, np.zeros(len(axis), np.float32)
    # Timestamps that bunch up say when samples arrived, not that the eye was fast.
    shortest_s = 0.75 * width * width * path.period_s
    for k in range(len(path.edges) - 1):
        first, last = path.edges[k], path.edges[k + 1] - 1
        moved = elapsed_s = 0.0  # running sums, each `width` times the difference of the means
        for i in range(first - width, last + 1):
            new, old = min(i + width, last), max(i - width, first)
            now = max(i, first)
            moved += (np.float64(axis[new]) - axis[now]) - (np.float64(axis[now]) - axis[old])
            elapsed_s += (time_s[new] - time_s[now]) - (time_s[now] - time_s[old])
            velocity[now] = moved / max(elapsed_s, shortest_s)
        # Near the ends the windows are cut short, and noisier: hold the nearest whole one.
        head = min(first + width - 1, (first + last) // 2)
        tail = max(last - width, head)
        velocity[first:head], velocity[tail : last + 1] = velocity[head], velocity[tail]
    return velocity


def _moving_median(values: Floats, window: int, stride: int) -> Floats:
    """The median of every `stride`-th value nearby, taken four times a window."""
    windows, hop = _windows(values, window, stride)
    windows.sort()  # for short rows, several times faster than np.median
    return windows[:, windows.shape[1] // 2].repeat(hop)[: len(values)]


@compiled
def _windows(values: Floats, window: int, stride: int) -> tuple[Floats, int]:
    """A row of values for each hop, centred on it where the ends allow, and that hop."""
    count = (len(values) - 1) // stride + 1
    size = min(max(3, window // stride), count)
    hop = max(1, size // 4)
    windows = np.empty(((count - 1) // hop + 1, size), np.float32)
    for row in range(len(windows)):
        start = min(max(row * hop + hop // 2 - size // 2, 0), count - size)
        for k in range(size):
            windows[row, k] = values[(start + k) * stride]
    return windows, hop * stride
