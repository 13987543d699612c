"""Data quality in degrees, as ETDQualitizer defines it, and the limits that a trace must meet.

Positions are azimuth and elevation, as `Screen.to_deg` gives them. NaN is missing gaze, and a
measure is NaN if there is too little gaze to take it.
"""

import math
from typing import Annotated

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field, PositiveFloat

from gazerig.core.arrays import Floats
from gazerig.core.settings import Settings

REST_WINDOW_S = 0.04

Share = Annotated[float, Field(ge=0, le=1)]


class TraceLimits(Settings):
    """What a trial's trace must meet to be analysed. Shares are of the expected samples."""

    max_loss: Share = 0.3
    max_blink_share: Share = 0.2
    max_rms_s2s_deg: PositiveFloat = 1.0

    def problems(self, loss: float, blink_share: float, rms_s2s_deg: float) -> list[str]:
        """Each limit that is passed, in words. A measure that is NaN passes none.

        >>> TraceLimits().problems(loss=0.42, blink_share=0.1, rms_s2s_deg=float("nan"))
        ['42.0% of gaze lost (limit 30%)']
        """
        problems = []
        if loss > self.max_loss:
            problems.append(f"{loss:.1%} of gaze lost (limit {100 * self.max_loss:g}%)")
        if blink_share > self.max_blink_share:
            problems.append(f"{blink_share:.1%} in blinks (limit {100 * self.max_blink_share:g}%)")
        if rms_s2s_deg > self.max_rms_s2s_deg:
            problems.append(f"noise of {rms_s2s_deg:.2f} deg (limit {self.max_rms_s2s_deg:g} deg)")
        return problems


def rms_s2s_deg(x_deg: ArrayLike, y_deg: ArrayLike) -> float:
    """The root mean square step between successive samples.

    >>> round(rms_s2s_deg([1, -1, 1, -1], [1, 1, -1, -1]), 4)
    2.3094
    """
    squares = _squared_steps(x_deg, y_deg)
    squares = squares[np.isfinite(squares)]
    return math.sqrt(squares.mean()) if len(squares) else math.nan


def resting_rms_s2s_deg(x_deg: ArrayLike, y_deg: ArrayLike, period_s: float) -> float:
    """RMS-S2S of a trace with saccades: windows with over twice the median RMS are left out."""
    squares = _squared_steps(x_deg, y_deg)
    squares = squares[np.isfinite(squares)]
    if not len(squares) or not period_s > 0:
        return math.nan
    size = min(max(4, round(REST_WINDOW_S / period_s)), len(squares))
    windows = squares[: len(squares) // size * size].reshape(-1, size).mean(axis=1)
    return math.sqrt(windows[windows <= 2**2 * np.median(windows)].mean())


def std_deg(x_deg: ArrayLike, y_deg: ArrayLike) -> float:
    """The standard deviation over both axes, with divisor N.

    >>> round(std_deg([1, -1, 1, -1], [1, 1, -1, -1]), 4)
    1.4142
    """
    x, y = _valid(x_deg, y_deg)
    return math.sqrt(x.var() + y.var()) if len(x) else math.nan


def bcea_deg2(x_deg: ArrayLike, y_deg: ArrayLike, share: float = 0.68) -> float:
    """The area of the bivariate normal ellipse that holds `share` of the samples.

    >>> round(bcea_deg2([1, -1, 1, -1], [1, 1, -1, -1]), 4)
    9.5457
    """
    x, y = _valid(x_deg, y_deg)
    if len(x) < 2:
        return math.nan
    # The determinant is sx^2 sy^2 (1 - rho^2), and is still defined when an axis is constant.
    spread = math.sqrt(max(0.0, np.linalg.det(np.cov(x, y))))
    return -2 * math.log(1 - share) * math.pi * spread


def loss(x: ArrayLike, y: ArrayLike, expected_samples: float | None = None) -> float:
    """The share of samples without gaze: of those received, or of those expected if given.

    >>> gaze = [0, 0, 0, math.nan]
    >>> loss(gaze, gaze), loss(gaze, gaze, expected_samples=6)
    (0.25, 0.5)
    """
    valid = np.isfinite(x) & np.isfinite(y)
    total = max(valid.size, expected_samples or 0)
    return 1 - int(valid.sum()) / total if total else math.nan


def _valid(x_deg: ArrayLike, y_deg: ArrayLike) -> tuple[Floats, Floats]:
    x, y = np.asarray(x_deg, float), np.asarray(y_deg, float)
    valid = np.isfinite(x) & np.isfinite(y)
    return x[valid], y[valid]


def _squared_steps(x_deg: ArrayLike, y_deg: ArrayLike) -> Floats:
    squares: Floats = (np.diff(np.array([x_deg, y_deg], float)) ** 2).sum(axis=0)
    return squares
