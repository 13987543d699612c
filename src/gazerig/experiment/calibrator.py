"""A calibration from its first target to its verdict, while the participant is still seated."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gazerig.calibration.fits import Fit, affine, make_fit
from gazerig.calibration.screening import Verdict, screen_points
from gazerig.core.errors import GazerigError
from gazerig.experiment.drift import check_drift
from gazerig.experiment.engine import Engine
from gazerig.experiment.helpers import BLANK, CROSS, until
from gazerig.experiment.operator import verdict_in
from gazerig.experiment.targets import Measurement, measure
from gazerig.experiment.tick import Steps, Tick, watching
from gazerig.sessions.layout import NONE


@dataclass(frozen=True)
class Attempt:
    number: int
    fit: Fit | None
    bad_points: list[int]  # from 1
    reason: str  # why it failed; empty if it passed


class CancelledError(Exception):
    pass


class Calibrator:
    """Every fit is an attempt, stored with its points. Redoing a point makes a new one."""

    def __init__(self, engine: Engine) -> None:
        self._engine, self._design = engine, engine.design
        self._procedure = engine.design.procedure
        self._grid_px = dict(enumerate(self._procedure.targets.grid_px(self._design.screen), 1))
        self._number = engine.design.first_calibration - 1
        self._rng = np.random.default_rng([self._design.seed, 1, self._number])
        self._accepted: dict[int, Fit] = {}
        self._errors_deg: dict[int, list[float]] = {}

    def practise(self) -> Steps[None]:
        targets = self._procedure.targets
        for point in self._rng.choice(list(self._grid_px), targets.practice).tolist():
            yield from measure(self._grid_px[point], targets)

    def begin_recording(self, trial: int) -> Steps[None]:
        """A tracker that we calibrate sends all the time, so there is nothing to begin or end."""
        yield from ()

    def end_recording(self, variables: Mapping[str, object]) -> Steps[None]:
        yield from ()

    def check_drift(self) -> Steps[str]:
        """Why the calibration no longer holds; empty if it does."""
        return (yield from check_drift(self._engine, CROSS)).problem

    def calibrate(self) -> Steps[None]:
        """Leave the engine with a new fit or, if the operator says so, an earlier one."""
        try:
            yield from watching(self._until_accepted(), self._cancel_if_asked)
        except CancelledError:
            self._note(outcome="cancelled")

    def _cancel_if_asked(self, tick: Tick) -> None:
        if "cancel" in tick.commands and self._engine.gaze.is_calibrated:
            raise CancelledError

    def _until_accepted(self) -> Steps[None]:
        measured: dict[int, Measurement] = {}
        retries: Counter[int] = Counter()
        to_show = list(self._grid_px)
        while to_show:
            attempt = yield from self._attempt(measured, to_show)
            limit = self._procedure.limits.retries
            to_show = [point for point in attempt.bad_points if retries[point] < limit]
            if not to_show and not attempt.reason:
                attempt = yield from self._validated(attempt)
                if attempt.reason and max(retries.values(), default=0) < limit:
                    to_show = list(self._grid_px)
            retries.update(to_show)
            if to_show:
                self._note(outcome="redone")
            else:
                to_show = yield from self._decide(attempt)

    def _attempt(self, measured: dict[int, Measurement], to_show: list[int]) -> Steps[Attempt]:
        self._number += 1
        self._engine.recorder.message("stage", "calibration")
        time_s, method = self._engine.tick.time_s, self._procedure.fit.method
        self._note(time_s=time_s, method=method, outcome="interrupted", passed=False)
        for point in sorted(measured.keys() - to_show):
            self._note_point("fit", point, **measured[point].as_columns())
        targets = self._procedure.targets
        for point in self._rng.permutation(to_show).tolist() if targets.shuffled else to_show:
            measured[point] = yield from measure(self._grid_px[point], targets)
            self._note_point("fit", point, **measured[point].as_columns())
        yield BLANK  # the last target does not wait for the fit
        return self._fitted(self._steady([measured[point] for point in self._grid_px]))

    def _steady(self, points: list[Measurement]) -> list[Measurement]:
        """Mark the unsteady fixations. Only a first, rough fit gives the trace a scale."""
        found = [point for point in points if not point.problem]
        if len(found) < 3:
            return points
        rough = affine(np.array([p.raw for p in found]), np.array([p.target_px for p in found]))
        limit_deg = self._procedure.limits.max_unsteadiness_deg
        return [
            replace(point, problem="unsteady fixation")
            if not point.problem and point.unsteadiness_deg(rough, self._design.screen) > limit_deg
            else point
            for point in points
        ]

    def _fitted(self, points: list[Measurement]) -> Attempt:
        raw, targets_px = np.array([p.raw for p in points]), np.array([p.target_px for p in points])
        verdict = screen_points(raw, targets_px, self._design.screen, self._procedure.limits)
        kept = verdict.kept
        fit = make_fit(raw[kept], targets_px[kept], self._procedure.fit) if kept.any() else None
        rough_px = affine(raw[kept], targets_px[kept])(raw) if fit else np.full_like(raw, np.nan)
        for index, point in enumerate(points):
            self._note_point(
                "fit",
                index + 1,
                used=bool(kept[index]),
                x_px=rough_px[index, 0],
                y_px=rough_px[index, 1],
                error_deg=verdict.residuals_deg[index],
                problem=point.problem or ("" if kept[index] or not fit else "outlier"),
            )
        self._note(
            passed=verdict.passed,
            reason=verdict.reason,
            rms_deg=verdict.rms_deg,
            max_deg=verdict.max_deg,
        )
        return Attempt(self._number, fit, self._bad_points(verdict, points), verdict.reason)

    def _bad_points(self, verdict: Verdict, points: list[Measurement]) -> list[int]:
        is_bad = np.array([bool(point.problem) for point in points])
        if verdict.passed:
            is_bad = ~verdict.kept
        elif (~is_bad).sum() >= self._procedure.limits.min_points:
            is_bad[:] = True  # no subset fits, so no point can be trusted
        return [int(index) + 1 for index in np.flatnonzero(is_bad)]

    def _validated(self, attempt: Attempt) -> Steps[Attempt]:
        validation = self._procedure.validation
        if validation.when != "after_fit" or not validation.points:
            return attempt
        assert attempt.fit
        error_deg = yield from self._validate(attempt.number, attempt.fit, (0.0, 0.0))
        if reason := validation.problem(error_deg):
            self._note(passed=False, reason=reason)
        return replace(attempt, reason=reason)

    def check_after_trials(self) -> Steps[None]:
        """Measure the error of the fit in use, if the procedure does that after its trials."""
        gaze = self._engine.gaze
        if self._procedure.validation.when == "after_trials" and gaze.calibration in self._accepted:
            fit = self._accepted[gaze.calibration]
            yield from self._validate(gaze.calibration, fit, gaze.drift_px)

    def _validate(self, number: int, fit: Fit, drift_px: Iterable[float]) -> Steps[float]:
        """The mean error on fresh points, within the grid."""
        self._engine.recorder.message("stage", "validation")
        screen, grid_px = self._design.screen, list(self._grid_px.values())
        errors_deg = self._errors_deg.setdefault(number, [])
        yield from self.begin_recording(NONE)
        for _ in range(self._procedure.validation.points):
            x_px, y_px = np.round(self._rng.uniform(grid_px[0], grid_px[-1])).tolist()
            point = yield from measure((x_px, y_px), self._procedure.targets)
            gaze_px = np.full(2, np.nan) if point.problem else fit(point.raw[None])[0] + drift_px
            errors_deg.append(float(screen.angle_deg(gaze_px, point.target_px)))
            found = {"x_px": gaze_px[0], "y_px": gaze_px[1], "error_deg": errors_deg[-1]}
            self._note_point("validation", len(errors_deg), number, **point.as_columns(), **found)
        yield from self.end_recording({})
        measured_deg = [error for error in errors_deg if np.isfinite(error)]
        accuracy_deg = float(np.mean(measured_deg)) if measured_deg else np.nan
        self._note(number, accuracy_deg=accuracy_deg)
        return accuracy_deg

    def _decide(self, attempt: Attempt) -> Steps[list[int]]:
        """Put a fit in use, or return the points to show again."""
        operator = self._design.operator
        if not attempt.reason and operator != "console":
            return self._accept(attempt, "")
        if operator == "nobody":
            self._note(outcome="failed")
            raise GazerigError(
                f"Calibration failed, and nobody is there to decide: {attempt.reason}. Check the "
                "tracker's set-up and the procedure's limits, then run again with --resume."
            )
        self._engine.recorder.message("stage", "verdict")
        while True:
            word, rest = (yield from until(BLANK, verdict_in)) or ("", "")
            number = int(rest) if rest.isdecimal() else None
            if word == "accept" and attempt.fit and (rest or not attempt.reason):
                return self._accept(attempt, rest)
            if word == "revert" and number in self._accepted:
                self._note(outcome="rejected")
                self._engine.gaze.use(self._accepted[number], number)
                return []
            if word == "recalibrate" or (word == "redo" and number in self._grid_px):
                self._note(outcome="redone")
                return [number] if number else list(self._grid_px)
            self._engine.recorder.message("refused", f"{word} {rest}".strip())

    def _accept(self, attempt: Attempt, override: str) -> list[int]:
        assert attempt.fit
        if attempt.reason:
            self._note(outcome="overridden", override=override)
        else:
            self._note(outcome="accepted")
        self._accepted[attempt.number] = attempt.fit
        self._engine.gaze.use(attempt.fit, attempt.number)
        return []

    def _note(self, number: int | None = None, /, **values: Any) -> None:
        number = number or self._number
        self._engine.recorder.row("calibrations", number, calibration=number, **values)

    def _note_point(self, role: str, point: int, of: int | None = None, /, **values: Any) -> None:
        key = {"calibration": of or self._number, "role": role, "point": point}
        self._engine.recorder.row("calibration_points", key, **key, **values)
