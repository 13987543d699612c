"""Which calibration points to keep, and whether they are good enough."""

from dataclasses import dataclass
from itertools import combinations
from math import comb

import numpy as np

from gazerig.calibration.fits import affine
from gazerig.calibration.procedure import Limits
from gazerig.core.arrays import Bools, Floats
from gazerig.core.screen import Screen

_MAX_SUBSETS = 3000  # of one size; a large grid past this sheds its worst point first


@dataclass(frozen=True)
class Verdict:
    """The affine fit of the kept points. If none meets the limits, the one that comes nearest."""

    kept: Bools
    residuals_deg: Floats  # of every point, kept or not; NaN where there is no fixation or no fit
    reason: str  # why it failed; empty if it passed

    @property
    def passed(self) -> bool:
        return not self.reason

    @property
    def rms_deg(self) -> float:
        return float(_rms(self.residuals_deg[self.kept])) if self.kept.any() else np.nan

    @property
    def max_deg(self) -> float:
        return float(self.residuals_deg[self.kept].max()) if self.kept.any() else np.nan


def screen_points(raw: Floats, targets_px: Floats, screen: Screen, limits: Limits) -> Verdict:
    """Keep the largest subset whose affine fit meets the limits; least squares breaks ties.

    A row of NaN in `raw` is a point with no fixation. No point is kept if none can be fitted.
    """
    found = np.flatnonzero(np.isfinite(raw).all(axis=1))
    best, reason = found, ""
    if len(found) < limits.min_points:
        reason = f"only {len(found)} points have a steady fixation; {limits.min_points} are needed"
    for size in range(len(found), limits.min_points - 1, -1):
        pool = found if comb(len(found), size) <= _MAX_SUBSETS else best
        subsets = np.array(list(combinations(pool, size)))
        errors_deg = _residuals_deg(raw[subsets], targets_px[subsets], screen)
        rms_deg, max_deg = _rms(errors_deg), errors_deg.max(axis=1)
        meets = (rms_deg <= limits.rms_residual_deg) & (max_deg <= limits.max_residual_deg)
        choice = np.lexsort((rms_deg, ~meets))[0]
        best = subsets[choice]
        if meets[choice]:
            reason = ""
            break
        reason = (
            f"even the best {size} points are off by {rms_deg[choice]:.2f} deg overall and up to "
            f"{max_deg[choice]:.2f}; the limits are {limits.rms_residual_deg:g} and "
            f"{limits.max_residual_deg:g}"
        )
    kept, residuals_deg = np.zeros(len(raw), bool), np.full(len(raw), np.nan)
    if len(best) >= 4 and _spans_plane(raw[best]) and _spans_plane(targets_px[best]):
        kept[best] = True
        residuals_deg = screen.angle_deg(affine(raw[best], targets_px[best])(raw), targets_px)
    elif len(best) >= limits.min_points:
        reason = "the eye's position does not change along both axes"
    return Verdict(kept, residuals_deg, reason)


def _residuals_deg(raw: Floats, targets_px: Floats, screen: Screen) -> Floats:
    """Each point's error under its subset's affine fit, for arrays of shape (subsets, n, 2)."""
    centred, mean_px = raw - raw.mean(1, keepdims=True), targets_px.mean(1, keepdims=True)
    fitted_px = centred @ (np.linalg.pinv(centred) @ (targets_px - mean_px)) + mean_px
    return screen.angle_deg(fitted_px, targets_px)


def _rms(values: Floats) -> Floats:
    rms: Floats = np.sqrt(np.mean(values**2, axis=-1))
    return rms


def _spans_plane(points: Floats) -> bool:
    return bool(np.linalg.matrix_rank(points - points.mean(axis=0), rtol=1e-3) == 2)
