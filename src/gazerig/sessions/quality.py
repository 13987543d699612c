"""A session's data quality: per calibration, per trial and as a whole.

A measure that a session cannot give, for want of samples or of geometry, is NaN.
"""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

from gazerig.calibration.fits import affine
from gazerig.core.arrays import Floats
from gazerig.core.samples import Missing
from gazerig.gaze import quality
from gazerig.gaze.quality import TraceLimits
from gazerig.gaze.timing import gaps, runs, sample_period_s
from gazerig.gaze.trace import blinks
from gazerig.sessions import layout
from gazerig.sessions.eye_events import missing_reasons, one_eye
from gazerig.sessions.session import Session

DEFAULT_LIMITS = TraceLimits()
TARGET = ["target_x_px", "target_y_px"]
PRECISION: dict[str, Callable[[Floats, Floats], float]] = {
    "rms_s2s_deg": quality.rms_s2s_deg,
    "std_deg": quality.std_deg,
    "bcea_deg2": quality.bcea_deg2,
}
TRIAL_MEASURES = {
    "eye": "", "samples": 0, "valid_samples": 0, "rate_hz": math.nan,
    "loss_received": math.nan, "loss_expected": math.nan,
    "blinks": 0, "blink_share": math.nan, "link_lost": False, "rms_s2s_deg": math.nan,
}  # fmt: skip


def point_quality(session: Session) -> pd.DataFrame:
    """The calibration points, each with the precision and loss of the fixation on it."""
    points, samples = session.calibration_points, session.samples
    measures = pd.DataFrame(math.nan, points.index, [*PRECISION, "loss_received"])
    if "raw_x" not in samples:
        return points.join(measures)
    time_s, raw = samples.time_s.to_numpy(), samples[["raw_x", "raw_y"]].to_numpy()
    tracked = samples.missing.isin(["", "uncalibrated"]).to_numpy()
    for _, attempt in points.groupby("calibration"):
        # Its own fit gives the scale: the stored gaze is under the one before, if there was any.
        used = attempt[attempt.used]
        if len(used) < 3:
            continue
        fit = affine(used[["raw_x", "raw_y"]].to_numpy(), used[TARGET].to_numpy())
        for point in attempt[attempt.end_s > attempt.start_s].itertuples():
            rows = slice(*np.searchsorted(time_s, [point.start_s, point.end_s]))
            x_px, y_px = np.where(tracked[rows], fit(raw[rows]).T, np.nan)
            gaze_deg = _degrees(session, x_px, y_px)
            precision = [measure(*gaze_deg) for measure in PRECISION.values()]
            measures.loc[point.Index] = [*precision, quality.loss(x_px, y_px)]
    return points.join(measures)


def calibration_quality(session: Session) -> pd.DataFrame:
    """The calibration attempts, each with its points' mean precision and loss."""
    points = point_quality(session)
    fitted = points[points.role == "fit"].groupby("calibration")
    table = session.calibrations.join(
        points.groupby("calibration")[[*PRECISION, "loss_received"]].mean(), on="calibration"
    )
    counts = {
        "points": fitted.point.nunique(),
        "points_used": fitted.used.sum(),
        "trials": session.trials.calibration.value_counts(),
    }
    return table.assign(
        **{name: n.reindex(table.calibration, fill_value=0).array for name, n in counts.items()}
    )


def trial_quality(session: Session, limits: TraceLimits = DEFAULT_LIMITS) -> pd.DataFrame:
    """A row per trial: its trace while the stimulus showed, and whether and why it is excluded."""
    trials = session.trials
    table = pd.DataFrame(_trial_measures(session), columns=list(TRIAL_MEASURES))
    table = table.astype({name: type(value) for name, value in TRIAL_MEASURES.items()})
    table = trials[["trial", "stimulus", "outcome", "calibration"]].join(table)
    failed = set(session.calibrations.calibration[~session.calibrations.passed])
    has_gaze = table.valid_samples > 0
    if session.samples.empty:
        has_gaze = trials.trial.isin(session.table("events").trial)
    reasons = [
        "; ".join(_reasons(trial, gaze, trial.calibration in failed, limits))
        for trial, gaze in zip(table.itertuples(), has_gaze, strict=True)
    ]
    return table.assign(excluded=np.array(reasons, str) != "", reason=pd.array(reasons, "str"))


def session_quality(session: Session, limits: TraceLimits = DEFAULT_LIMITS) -> pd.DataFrame:
    """One row, to be stacked with other sessions'. Excluded trials count in its measures."""
    trials, calibrations = trial_quality(session, limits), session.calibrations
    in_use = calibrations[calibrations.calibration.isin(trials.calibration)]
    onset_s, offset_s = stimulus_span_s(session.trials)
    row = {
        "participant": session.info.participant,
        "simulated": session.info.simulated,
        "trials": len(trials),
        "trials_excluded": trials.excluded.sum(),
        "calibrations": len(calibrations),
        "calibrations_failed": (~calibrations.passed).sum(),
        "accuracy_deg": (in_use if len(in_use) else calibrations).accuracy_deg.mean(),
        "rms_s2s_deg": trials.rms_s2s_deg.median(),
        "rate_hz": trials.rate_hz.median(),
        "loss_received": _weighted_mean(trials.loss_received, trials.samples),
        "loss_expected": _weighted_mean(trials.loss_expected, offset_s - onset_s),
        "blinks": trials.blinks.sum(),
    }
    return pd.DataFrame([row])


def _reasons(trial: Any, has_gaze: bool, fit_failed: bool, limits: TraceLimits) -> list[str]:
    reasons = []
    if trial.outcome != "completed":
        reasons.append(f"not completed ({trial.outcome})")
    if fit_failed:
        reasons.append(f"calibration {trial.calibration} failed its limits")
    if trial.link_lost:
        reasons.append("lost link to the tracker")
    if not has_gaze:
        return [*reasons, "no valid samples"]
    problems = limits.problems(trial.loss_expected, trial.blink_share, trial.rms_s2s_deg)
    return reasons + [f"trace quality: {problem}" for problem in problems]


def stimulus_span_s(trials: pd.DataFrame) -> tuple[Floats, Floats]:
    """When each stimulus showed; failing that, when its trial ran."""
    onset_s, offset_s = trials.onset_s.fillna(trials.start_s), trials.offset_s.fillna(trials.end_s)
    return onset_s.to_numpy(), offset_s.to_numpy()


def _trial_measures(session: Session) -> list[dict[str, Any]]:
    samples = session.samples[["time_s", "x_px", "y_px", "trial", "eye"]]
    samples = one_eye(session, samples.assign(missing=missing_reasons(session)))
    time_s, x_px, y_px, missing = (
        samples[name].to_numpy() for name in ("time_s", "x_px", "y_px", "missing")
    )
    eye_codes, rows_of = samples.eye.cat.codes.to_numpy(), samples.groupby("trial").indices
    measures = []
    spans = zip(session.trials.trial, *stimulus_span_s(session.trials), strict=True)
    for trial, onset_s, offset_s in spans:
        rows = rows_of.get(trial, np.empty(0, int))
        period_s = sample_period_s(time_s[rows])
        rows = rows[~(time_s[rows] < onset_s) & ~(time_s[rows] >= offset_s)]
        if not len(rows):
            measures.append(TRIAL_MEASURES | ({"loss_expected": 1.0} if len(samples) else {}))
            continue
        time, x, y, why = time_s[rows], x_px[rows], y_px[rows], missing[rows]
        duration_s = np.fmax(offset_s - onset_s, time[-1] - time[0] + period_s)
        expected = max(len(rows), round(duration_s / period_s) if period_s > 0 else 0)
        valid, joined = np.isfinite(x) & np.isfinite(y), ~gaps(time, period_s)
        blink = blinks(time, valid, why, joined)
        measures.append(
            {
                "eye": layout.LABELS["eye"][eye_codes[rows[0]]],
                "samples": len(rows),
                "valid_samples": valid.sum(),
                "rate_hz": 1 / period_s if period_s > 0 else math.nan,
                "loss_received": quality.loss(x, y),
                "loss_expected": quality.loss(x, y, expected),
                "blinks": len(runs(blink, joined)[0]),
                "blink_share": blink.sum() / expected,
                "link_lost": (why == Missing.LINK_LOST.value).any(),
                "rms_s2s_deg": quality.resting_rms_s2s_deg(*_degrees(session, x, y), period_s),
            }
        )
    return measures


def _degrees(session: Session, x_px: Floats, y_px: Floats) -> tuple[Floats, Floats]:
    """Gaze in degrees, or none at all where the geometry is unknown."""
    return session.screen.to_deg(x_px, y_px) if session.screen.has_degrees else (x_px[:0], y_px[:0])


def _weighted_mean(values: pd.Series, weights: Any) -> float:
    total = (values.notna() * weights).sum()
    return float((values * weights).sum() / total) if total > 0 else math.nan
