"""Checking, on a central cross, that the calibration still holds."""

from collections import deque
from typing import NamedTuple

import numpy as np

from gazerig.core.arrays import Records
from gazerig.core.scene import Point, Scene
from gazerig.experiment.engine import Engine
from gazerig.experiment.helpers import until, wait_for_key
from gazerig.experiment.tick import Steps, Tick, watching

_FIXATION_S = 0.25
_MIN_VALID_SHARE = 0.9


class Drift(NamedTuple):
    correction_px: Point  # what to add to the fit; zero if the check failed
    problem: str  # empty if it passed


def check_drift(engine: Engine, cross: Scene, key: str | None = None) -> Steps[Drift]:
    """Wait for `key`, if given, and for a fixation within the limit; give up at the timeout."""
    screen, procedure = engine.design.screen, engine.design.procedure
    limit_deg = procedure.drift.limit_deg
    recent: deque[Records] = deque(maxlen=round(_FIXATION_S * engine.design.refresh_hz))
    offsets_deg: list[float] = []

    def fixation(tick: Tick, onset_s: float) -> Point | None:
        if len(recent) != recent.maxlen or tick.gaze_px is None:
            return None
        samples = np.concatenate(recent)
        valid = samples[samples["missing"] == 0]
        if len(valid) < max(3, _MIN_VALID_SHARE * len(samples)):
            return None
        # Measured against the fit itself, so that small corrections cannot add up past the limit.
        points_px = np.column_stack([valid["x_px"], valid["y_px"]]) - engine.gaze.drift_px
        median_px = np.median(points_px, axis=0)
        unsteadiness_deg = np.sqrt(np.mean(screen.angle_deg(points_px, median_px) ** 2))
        if unsteadiness_deg > procedure.limits.max_unsteadiness_deg:
            return None
        offsets_deg.append(float(screen.angle_deg(median_px, screen.centre_px)))
        x_px, y_px = (screen.centre_px - median_px).tolist()
        return (x_px, y_px) if offsets_deg[-1] <= limit_deg else None

    def wait() -> Steps[Point | None]:
        if key:
            yield from wait_for_key(cross, key)
            if found := fixation(engine.tick, 0.0):
                return found
        return (yield from until(cross, fixation, procedure.drift.timeout_s))

    correction_px = yield from watching(wait(), lambda tick: recent.append(tick.samples))
    problem, offset_deg = "", offsets_deg[-1] if offsets_deg else np.nan
    if correction_px is None and offsets_deg:
        offset_deg = float(np.median(offsets_deg))
        problem = f"gaze was {offset_deg:.1f} deg from the cross; the limit is {limit_deg:g}"
    elif correction_px is None:
        problem = "there was no steady gaze"
    record_drift(engine, offset_deg, problem)
    return Drift(correction_px or (0.0, 0.0), problem)


def record_drift(engine: Engine, offset_deg: float, problem: str) -> None:
    engine.recorder.row(
        "drift_checks",
        time_s=engine.tick.time_s,
        trial=engine.recorder.trial,
        calibration=engine.gaze.calibration,
        offset_deg=offset_deg,
        problem=problem,
    )
