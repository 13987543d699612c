"""A recording's rate and its gaps, from timestamps that may jitter, repeat or come in bursts."""

import numpy as np

from gazerig.core.arrays import Bools, Floats, Ints

MAX_LATENESS_S = 0.02  # a USB serial adapter holds samples back for up to 16 ms


def sample_period_s(time_s: Floats) -> float:
    """The usual time between samples; 0 if there are fewer than two.

    >>> sample_period_s(np.arange(100) // 2 * 0.5)  # each timestamp comes twice
    0.25
    """
    if len(time_s) < 2:
        return 0.0
    stride = int(np.clip(len(time_s) // 8 * 2, 1, 16))  # even, for timestamps that come twice
    return middle(np.diff(time_s[::stride])) / stride


def middle(values: Floats) -> float:
    """The upper median, at a fraction of what np.median costs on a short trial."""
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def gaps(time_s: Floats, period_s: float) -> Bools:
    """For each step between samples, whether it is too long to know what the eye did."""
    return np.diff(time_s) > period_s + max(1.5 * period_s, MAX_LATENESS_S)


def runs(mask: Bools, joined: Bools | None = None) -> tuple[Ints, Ints]:
    """The start and stop of each run of True. A run also stops at a step that is not `joined`.

    >>> runs(np.array([True, True, False, True]))
    (array([0, 3]), array([2, 4]))
    """
    continues = mask[1:] & mask[:-1]
    if joined is not None:
        continues &= joined
    first, last = mask.copy(), mask.copy()
    first[1:] &= ~continues
    last[:-1] &= ~continues
    return first.nonzero()[0], last.nonzero()[0] + 1


def within(starts: Ints, stops: Ints) -> Ints:
    """Every index inside the given runs.

    >>> within(np.array([0, 5]), np.array([2, 6]))
    array([0, 1, 5])
    """
    lengths = stops - starts
    indices: Ints = np.repeat(stops - lengths.cumsum(), lengths) + np.arange(lengths.sum())
    return indices
