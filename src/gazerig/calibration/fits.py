"""Maps from a tracker's raw values to screen pixels. Points are arrays of shape (n, 2)."""

from collections.abc import Callable

import numpy as np
from scipy.interpolate import RBFInterpolator

from gazerig.calibration.procedure import FitSettings
from gazerig.core.arrays import Floats

Fit = Callable[[Floats], Floats]


def make_fit(raw: Floats, targets_px: Floats, settings: FitSettings) -> Fit:
    """The fit that `settings` names."""
    if settings.method == "polynomial":
        return polynomial(raw, targets_px)
    return affine_spline(raw, targets_px, settings.spline_share)


def affine(raw: Floats, targets_px: Floats) -> Fit:
    """The least-squares affine map.

    >>> raw = np.array([[0.0, 0.0], [1.0, 0.0], [0.0, 1.0]])
    >>> affine(raw, 10 * raw + 5)(np.array([[1.0, 1.0]])).round(6)
    array([[15., 15.]])
    """
    raw_mean, mean_px = raw.mean(axis=0), targets_px.mean(axis=0)
    linear = np.linalg.lstsq(raw - raw_mean, targets_px - mean_px)[0]
    return lambda points: (points - raw_mean) @ linear + mean_px


def affine_spline(raw: Floats, targets_px: Floats, share: float) -> Fit:
    """The affine map plus a share of the thin-plate spline through its residuals (Itti 2005)."""
    linear = affine(raw, targets_px)
    # Over pixels, because raw axes differ in scale; barely smoothed, so that points may coincide.
    spline = RBFInterpolator(linear(raw), targets_px - linear(raw), smoothing=1e-3)

    def fit(points: Floats) -> Floats:
        points_px = linear(points)
        warp_px: Floats = spline(points_px)
        return points_px + share * warp_px

    return fit


def polynomial(raw: Floats, targets_px: Floats) -> Fit:
    """The tensor-product quadratic, which nine points fix exactly (after Stampe 1993).

    Fewer points leave it undetermined; it is then the one nearest to the affine map.
    """
    linear = affine(raw, targets_px)
    centre_px, spread_px = targets_px.mean(axis=0), targets_px.std(axis=0)

    def terms(points_px: Floats) -> Floats:
        x, y = ((points_px - centre_px) / spread_px).T
        return np.polynomial.polynomial.polyvander2d(x, y, [2, 2])

    # The cut-off drops terms that the points nearly fail to fix, which would swing wildly.
    weights = np.linalg.lstsq(terms(linear(raw)), targets_px - linear(raw), rcond=0.01)[0]

    def fit(points: Floats) -> Floats:
        points_px = linear(points)
        # Far outside the grid a quadratic folds back onto the screen: hold its correction there.
        held_px = np.clip(points_px, centre_px - 2 * spread_px, centre_px + 2 * spread_px)
        return points_px + terms(held_px) @ weights

    return fit
