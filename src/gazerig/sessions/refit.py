"""Fitting a stored session's calibrations again, into a new session inside its folder."""

from collections.abc import Collection
from itertools import count
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from gazerig.calibration.fits import Fit, affine, make_fit
from gazerig.calibration.procedure import Procedure
from gazerig.calibration.screening import screen_points
from gazerig.core.arrays import Floats, Ints
from gazerig.core.errors import GazerigError
from gazerig.core.samples import Missing
from gazerig.core.screen import Screen
from gazerig.core.settings import validate_settings
from gazerig.sessions import folders, layout, store
from gazerig.sessions.session import Session, load

RAW, GAZE = ["raw_x", "raw_y"], ["x_px", "y_px"]
TARGET, DRIFT = ["target_x_px", "target_y_px"], ["drift_x_px", "drift_y_px"]
CROSS_LOOKBACK_S = 0.5  # a re-alignment was measured within this time before it took effect


class LeftOut(NamedTuple):
    """A target that the fit must not use."""

    point: int
    calibration: int | None = None  # None for every calibration


def refit(
    session: Session,
    *,
    method: str | None = None,
    spline_share: float | None = None,
    leave_out: Collection[LeftOut] = (),
    procedure: Procedure | None = None,
) -> Session:
    """Map a session's raw samples to the screen afresh, and return the new session.

    The fit and limits are those of `procedure`, by default the session's own, with `method` and
    `spline_share` changed if given. What the run decided and showed is copied as it was.
    """
    procedure = check_refit(session, method, spline_share, leave_out, procedure)
    samples, attempts, points = map(
        session.table, ("samples", "calibrations", "calibration_points")
    )
    fits: dict[int, Fit | None] = {}
    for number in calibrations_in_use(session):
        own = points.calibration == number
        left_out = [point for point, calibration in leave_out if calibration in (None, number)]
        rows, attempt = own & (points.role == "fit"), attempts.calibration == number
        fits[number], fitted, verdict = _fit(points[rows], left_out, session.screen, procedure)
        points.loc[rows, list(fitted)] = fitted
        attempts.loc[attempt, list(verdict)] = list(verdict.values())
    _remap(samples, fits, session.screen)
    _validate(attempts, points, samples, fits, session.screen, procedure)

    changes: dict[str, object] = {
        "procedure": procedure.model_dump(mode="json"),
        "refit": {"of": session.path.resolve().name, "left_out": [p._asdict() for p in leave_out]},
    }
    tables = {"samples": samples, "calibrations": attempts, "calibration_points": points}
    return load(_write(session, changes, tables))


def check_refit(
    session: Session,
    method: str | None,
    spline_share: float | None,
    leave_out: Collection[LeftOut],
    procedure: Procedure | None,
) -> Procedure:
    """The procedure that `refit` would follow. Raises if the session cannot be refitted so."""
    if "refit" in session.info.settings:
        raise GazerigError(
            f"{session.path} is itself a refit. Refit the session that it came from."
        )
    is_ours = (
        session.calibration_points.role == "fit"
    ).any() and "procedure" in session.info.settings
    if not is_ours or not (in_use := calibrations_in_use(session)):
        raise GazerigError(
            f"{session.path} has no raw samples under a calibration of gazerig's, so there is "
            "nothing to refit. Name a session that `gazerig run` recorded and calibrated."
        )
    points = session.calibration_points
    shown = sorted(set(points.point[points.role == "fit"].tolist()))
    for point, calibration in leave_out:
        if point not in shown:
            raise GazerigError(f"{session.path} has no point {point}. Choose from {shown}.")
        if calibration is not None and calibration not in in_use:
            raise GazerigError(
                f"{session.path} has no gaze under calibration {calibration}. Choose from {in_use}."
            )
    table = procedure.model_dump() if procedure else session.info.settings["procedure"]
    given = {"method": method, "spline_share": spline_share}
    fit = table["fit"] | {name: value for name, value in given.items() if value is not None}
    procedure = validate_settings(Procedure, table | {"fit": fit}, "Refit")
    if spline_share is not None and procedure.fit.method != "affine_spline":
        raise GazerigError(
            f"The {procedure.fit.method} fit has no spline share. Choose the method affine_spline."
        )
    return procedure


def calibrations_in_use(session: Session) -> list[int]:
    """The calibrations that gave any sample its position."""
    with store.open_session(session.path) as file:
        numbers = file["samples/calibration"][:] if "samples/calibration" in file else []
    return [number for number in np.unique(numbers).tolist() if number != layout.NONE]


def _fit(
    points: pd.DataFrame, left_out: list[int], screen: Screen, procedure: Procedure
) -> tuple[Fit | None, pd.DataFrame, dict[str, object]]:
    """One calibration's new fit, with its points' new columns and its own."""
    # Every point is screened again: an outlier may be none once another is left out.
    problem = points.problem.replace("outlier", "").mask(points.point.isin(left_out), "left out")
    raw, targets_px = points[RAW].to_numpy(), points[TARGET].to_numpy()
    offered = np.where((problem == "").to_numpy()[:, None], raw, np.nan)
    verdict = screen_points(offered, targets_px, screen, procedure.limits)
    kept, fit, rough_px = verdict.kept, None, np.full_like(raw, np.nan)
    if kept.any():
        fit = make_fit(raw[kept], targets_px[kept], procedure.fit)
        rough_px = affine(raw[kept], targets_px[kept])(raw)
        problem = problem.mask(~kept & (problem == ""), "outlier")
    fitted = pd.DataFrame(rough_px, points.index, GAZE).assign(
        used=kept, problem=problem, error_deg=screen.angle_deg(rough_px, targets_px)
    )
    measures = {name: getattr(verdict, name) for name in ("passed", "reason", "rms_deg", "max_deg")}
    if left_out and not verdict.passed:
        measures["reason"] += f", with {len(set(left_out))} left out"
    return fit, fitted, {"method": procedure.fit.method, **measures}


def _remap(samples: pd.DataFrame, fits: dict[int, Fit | None], screen: Screen) -> None:
    """Give the samples their new positions and re-alignments."""
    raw, drift_px = samples[RAW].to_numpy(), samples[DRIFT].to_numpy()
    old_px, new_px = samples[GAZE].to_numpy() - drift_px, np.full_like(raw, np.nan)
    calibration, valid = samples.calibration.to_numpy(), np.isfinite(old_px).all(axis=1)
    for number, fit in fits.items():
        if fit and (rows := valid & (calibration == number)).any():
            new_px[rows] = fit(raw[rows])
    time_s = samples.time_s.to_numpy()
    drift_px = _realigned(time_s, calibration, drift_px, old_px, new_px, screen)
    samples[GAZE], samples[DRIFT] = new_px + drift_px, drift_px
    samples.loc[valid & np.isnan(new_px[:, 0]), "missing"] = Missing.UNCALIBRATED.name.lower()


def _realigned(
    time_s: Floats,
    calibration: Ints,
    drift_px: Floats,
    old_px: Floats,
    new_px: Floats,
    screen: Screen,
) -> Floats:
    """The re-alignments that put the same fixations on the central cross under the new fits.

    Keeping the old ones would add the old fit's error to the new.
    """
    realigned_px = drift_px.copy()
    changes = np.flatnonzero(np.diff(drift_px, axis=0).any(axis=1)) + 1
    for start, stop in zip(changes, [*changes[1:], len(time_s)], strict=False):
        rows = np.arange(np.searchsorted(time_s, time_s[start] - CROSS_LOOKBACK_S), start)
        rows = rows[np.isfinite(new_px[rows, 0]) & (calibration[rows] == calibration[start])]
        if drift_px[start].any() and len(rows):
            off_cross_px = old_px[rows] + drift_px[start] - screen.centre_px
            on_cross = rows[np.hypot(*off_cross_px.T).argmin()]
            realigned_px[start:stop] += old_px[on_cross] - new_px[on_cross]
    return realigned_px


def _validate(
    attempts: pd.DataFrame,
    points: pd.DataFrame,
    samples: pd.DataFrame,
    fits: dict[int, Fit | None],
    screen: Screen,
    procedure: Procedure,
) -> None:
    """Measure the new fits on the points that they did not use."""
    for number, fit in fits.items():
        rows = (points.calibration == number) & (points.role == "validation")
        rows &= points.raw_x.notna()
        if not rows.any():
            continue
        during = samples.iloc[samples.time_s.searchsorted(points.start_s[rows])]
        drift_px = during[DRIFT].where(during.calibration == number, 0).to_numpy()
        gaze_px = fit(points.loc[rows, RAW].to_numpy()) + drift_px if fit else drift_px * np.nan
        errors_deg = screen.angle_deg(gaze_px, points.loc[rows, TARGET])
        points.loc[rows, [*GAZE, "error_deg"]] = np.column_stack([gaze_px, errors_deg])
        attempt, error_deg = attempts.calibration == number, errors_deg.mean()
        attempts.loc[attempt, "accuracy_deg"] = error_deg
        if reason := procedure.validation.problem(error_deg):
            attempts.loc[attempt & attempts.passed, ["passed", "reason"]] = False, reason


def _write(session: Session, settings: dict[str, object], tables: dict[str, pd.DataFrame]) -> Path:
    # Named after the session, since reports tell sessions apart by their folders.
    name = f"{session.path.resolve().name}_refit"
    info, folder = session.info, folders.first_free(session.path / f"{name}-{n}" for n in count(1))
    stimuli = info.stimulus_folder and str(Path("..") / info.stimulus_folder)  # if it is relative
    info = info.model_copy(
        update={"settings": info.settings | settings, "stimulus_folder": stimuli}
    )
    try:
        with store.write_session(folder, info) as writer:
            with store.open_session(session.path) as original:
                for name in original.keys() - {"info", *tables}:
                    original.copy(name, writer.file)
            for name, table in tables.items():
                codes = {label: table[label].cat.codes for label in layout.LABELS if label in table}
                writer.append(name, table.assign(**codes))
    except BaseException:
        folder.rmdir()
        raise
    return folder
