"""The one clock, and the fit that recovers a steady device's clock from late observations."""

import time
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from gazerig.core.arrays import Floats, Ints

_BLOCK_S = 1.0  # holds at least one prompt observation
IN_STEP_S = 60.0  # two crystals stay in step to microseconds for this long


@dataclass
class Clock:
    """The system's monotonic clock, which all processes share. A resumed session shifts it."""

    shift_s: float = 0.0

    def now_s(self) -> float:
        return time.perf_counter() + self.shift_s

    def sleep_until(self, time_s: float) -> None:
        time.sleep(max(0.0, time_s - self.now_s()))


class VirtualClock(Clock):
    """Time that passes only by being slept through."""

    def now_s(self) -> float:
        return self.shift_s

    def sleep_until(self, time_s: float) -> None:
        self.shift_s = max(self.shift_s, time_s)


def promptest(lateness_s: Floats, per_block: int) -> Ints:
    """The index of the least lateness in each block of about `per_block` observations."""
    edges = np.linspace(0, len(lateness_s), max(1, len(lateness_s) // per_block) + 1).astype(int)
    return np.array([a + lateness_s[a:b].argmin() for a, b in pairwise(edges)])


def fit_clock(
    counts: Ints, observed_s: Floats, period_s: float, steady_s: float = _BLOCK_S
) -> tuple[Floats, Floats]:
    """When a device ticked, from observations that are late by varying amounts but never early.

    Returns the knots (count, time in s) of a piecewise linear clock, for `np.interp`. It runs
    through each second's promptest observation, less any that stray. Over less than `steady_s`
    it keeps the given period.
    """
    elapsed = (counts - counts[0]).astype(float)
    lateness_s = observed_s - observed_s[0] - elapsed * period_s
    per_block = max(1, min(round(_BLOCK_S / period_s), len(counts) // 4))
    chosen = promptest(lateness_s, per_block)
    pieces = max(1, min(round(elapsed[-1] * period_s / IN_STEP_S), len(chosen) // 8))
    knots = np.quantile(elapsed, np.linspace(0, 1, pieces + 1))
    knots[[0, -1]] += -1, 1
    if elapsed[-1] * period_s < steady_s:
        at_knots_s = np.full(len(knots), lateness_s.min())
    else:
        tents = np.column_stack([np.interp(elapsed[chosen], knots, k) for k in np.eye(len(knots))])
        at_knots_s = _robust_least_squares(tents, lateness_s[chosen])
    return knots + counts[0], observed_s[0] + knots * period_s + at_knots_s


def _robust_least_squares(design: Floats, values: Floats) -> Floats:
    """Close to least absolute deviations, by reweighting; residuals under 2 us count alike."""
    weights = np.ones(len(values))
    for _ in range(20):
        solution: Floats = np.linalg.solve(design.T * weights @ design, design.T * weights @ values)
        weights = 1 / np.maximum(np.abs(values - design @ solution), 2e-6)
    return solution
