"""Everything that a session's quality report rests on."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gazerig.core.arrays import Bools
from gazerig.sessions.eye_events import analysed_events, one_eye
from gazerig.sessions.layout import NONE
from gazerig.sessions.quality import PRECISION, calibration_quality, session_quality, trial_quality
from gazerig.sessions.session import Session

MAX_FIXATIONS = 1000  # evenly spaced, for a median
ON_CROSS_S = 0.5  # before a stimulus, in Itti's trial


@dataclass(frozen=True)
class Quality:
    session: Session
    trials: pd.DataFrame  # with the trace's measures, `drift_deg` and `missed`
    calibrations: pd.DataFrame
    flips: pd.DataFrame  # those that matter: see `_matters`
    events: pd.DataFrame  # of the eye that is analysed
    overall: dict[str, Any]


def measure_quality(session: Session) -> Quality:
    frames = session.frames
    flips = frames.assign(interval_s=frames.measured_s.diff())[_matters(session)]
    is_locked = bool(session.info.retrace_locked)
    # A miss just after a trial's last flip prolonged that flip.
    owner = frames.trial.shift(fill_value=NONE)[flips.index]
    missed = flips.missed.groupby(owner.mask(owner == NONE, flips.trial)).sum()
    trials = trial_quality(session)
    trials = trials.assign(
        blinks=trials.blinks if len(session.samples) else np.nan,
        drift_deg=trials.trial.map(_drift_deg(session)).astype(float),
        missed=trials.trial.map(missed).fillna(0).astype(int)
        if len(flips) and is_locked
        else np.nan,
    )
    events = analysed_events(session)
    overall = session_quality(session).to_dict("records")[0] | {
        "drift_deg": trials.drift_deg.median(),
        "missed": trials.missed.sum(min_count=1),
        **_fixation_precision(session, events),
    }
    calibrations = calibration_quality(session)
    return Quality(session, trials, calibrations, flips, events, overall)


def _fixation_precision(session: Session, events: pd.DataFrame) -> dict[str, float]:
    """Medians over fixations, since STD and BCEA mean nothing over a whole trial."""
    rows = []
    if len(session.samples) and session.screen.has_degrees:
        samples, fixations = one_eye(session, session.samples), events[events.kind == "fixation"]
        spans_s = fixations[["onset_s", "offset_s"]].to_numpy()[
            :: 1 + len(fixations) // MAX_FIXATIONS
        ]
        gaze_px = samples[["x_px", "y_px"]].to_numpy()
        for first, stop in samples.time_s.to_numpy().searchsorted(spans_s):
            gaze_deg = session.screen.to_deg(*gaze_px[first:stop].T)
            rows.append([measure(*gaze_deg) for measure in PRECISION.values()])
    medians = pd.DataFrame(rows, columns=list(PRECISION), dtype=float).median()
    return dict(medians.add_prefix("fixation_"))


def _matters(session: Session) -> Bools:
    """The flips of a stimulus, or of a trial that has none, and the flip that ends each."""
    frames, trials = session.frames, session.trials
    is_up = (frames.stimulus_frame != NONE) | frames.trial.isin(trials.trial[trials.stimulus == ""])
    # An import's frames may be computed from a rate, and not measured.
    matters: Bools = (
        (is_up | is_up.shift(fill_value=False)) & frames.measured_s.notna()
    ).to_numpy()
    return matters


def _drift_deg(session: Session) -> pd.Series:
    """By trial, how far the calibrated gaze was from the opening cross, before any correction."""
    checks = session.table("drift_checks")
    if len(checks) and (checks.trial != NONE).any():
        return checks.groupby("trial").offset_deg.last()
    if session.info.settings.get("protocol", {}).get("paradigm") != "itti2005":
        return pd.Series(dtype=float)
    samples = session.samples
    onsets_s = samples.trial.map(session.trials.set_index("trial").onset_s)
    on_cross = one_eye(session, samples[(onsets_s - samples.time_s).between(0, ON_CROSS_S)])
    gaze_px = on_cross.groupby("trial")[["x_px", "y_px"]].median()
    return pd.Series(session.screen.angle_deg(gaze_px, session.screen.centre_px), gaze_px.index)
