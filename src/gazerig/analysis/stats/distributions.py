"""Comparing saliency at human targets with saliency at control points, as Itti (2005) does."""

import numpy as np
from numpy.typing import NDArray
from scipy import stats

from gazerig.core.arrays import Floats, Ints

EMPTY_BIN_COUNT = 0.5


def sign_test(a: Floats, b: Floats) -> float:
    """The two-sided p of paired samples, leaving out ties; NaN if all are tied.

    >>> sign_test(np.array([2.0, 2, 2, 2, 2, 1]), np.ones(6))
    0.0625
    """
    above, below = int((a > b).sum()), int((a < b).sum())
    if above + below == 0:
        return np.nan
    return min(1.0, 2 * float(stats.binom.cdf(min(above, below), above + below, 0.5)))


def histograms(bins: NDArray[np.uint8], count: int) -> Ints:
    """Bin numbers of shape (saccades, draws), as counts of shape (draws, count)."""
    return np.stack([np.bincount(draw, minlength=count) for draw in bins.T])


def kl_distance(human: Ints, control: Ints) -> Floats:
    """Equation 1, in nats, between histograms along the last axis.

    A control bin that is empty where the human one is not would make the distance infinite,
    so it counts as half a saccade.

    >>> round(float(kl_distance(np.array([3, 1]), np.array([2, 2]))), 4)
    0.1308
    """
    filled = np.where((control == 0) & (human > 0), EMPTY_BIN_COUNT, control)
    distance: Floats = stats.entropy(*np.broadcast_arrays(human, filled), axis=-1)
    return distance
