"""A running session's figures, in words, each with its level."""

import math
from typing import NamedTuple

import numpy as np

from gazerig.core.arrays import Floats, Records
from gazerig.core.samples import Missing
from gazerig.experiment.live_gaze import LINK_LOST_AFTER_S
from gazerig.gaze import quality
from gazerig.gui.live.run import HAS_EYE, LiveRun
from gazerig.hardware.signal import measured_rate_hz, rate_problem

LONGEST_BLINK_S = 2.0
_MUCH_LOSS = 0.2
_UNTIMED_TRIAL_S = 5.0


class Reading(NamedTuple):
    text: str = "–"  # noqa: RUF001
    level: str = ""


def eye(run: LiveRun) -> Reading:
    samples = run.one_eye()
    if run.link_lost:
        return Reading("No tracker", "problem")
    if run.now_s - run.eye_seen_s > LONGEST_BLINK_S:
        return Reading("No eye", "problem")
    if not run.is_sending:
        return Reading("Idle")
    if samples["missing"][-1] in HAS_EYE:
        return Reading("Tracked", "ok")
    return Reading("Blink" if samples["missing"][-1] == Missing.BLINK else "Searching")


def rate(run: LiveRun) -> Reading:
    samples = _latest_stretch(run)
    if run.link_lost:
        return Reading("0 Hz", "problem")
    if len(samples) == 0 or np.ptp(samples["arrival_s"]) < 1:
        return Reading()
    is_wrong = rate_problem(samples, run.info.sample_rate_hz or math.nan)
    return Reading(
        f"{np.nan_to_num(measured_rate_hz(samples)):.0f} Hz", "warning" if is_wrong else ""
    )


def noise(run: LiveRun) -> Reading:
    """In degrees once there is a calibration, and until then in the tracker's own units."""
    (x, y, _), unit = positions(run)
    rms = quality.resting_rms_s2s_deg(x, y, 1 / (run.info.sample_rate_hz or math.nan))
    return Reading() if math.isnan(rms) else Reading(f"{rms:.2f} {unit}")


def positions(run: LiveRun) -> tuple[list[Floats], str]:
    """The recent x, y and pupil, NaN where there is no eye; and the unit of x and y."""
    samples = run.one_eye()
    has_eye = np.isin(samples["missing"], HAS_EYE)
    x, y, unit = samples["raw_x"], samples["raw_y"], "raw"
    was_calibrated = bool(run.accepted_calibrations) or not run.design.needs_calibration
    if was_calibrated or (samples["missing"] == Missing.NO).any():
        (x, y), unit = run.design.screen.to_deg(samples["x_px"], samples["y_px"]), "deg"
    return [np.where(has_eye, values, np.nan) for values in (x, y, samples["pupil"])], unit


def recent_loss(run: LiveRun) -> Reading:
    if run.link_lost:
        return Reading("100%", "problem")
    samples = _latest_stretch(run)
    span_s = np.ptp(samples["live_s"]) if len(samples) else 0
    return _loss(run, int(np.isin(samples["missing"], HAS_EYE).sum()), span_s)


def _latest_stretch(run: LiveRun) -> Records:
    """One eye's recent samples, since the tracker last began to send."""
    samples = run.one_eye()
    breaks = np.flatnonzero(np.diff(samples["arrival_s"]) > LINK_LOST_AFTER_S)
    return samples[max(breaks, default=-1) + 1 :]


def stimulus_loss(run: LiveRun) -> Reading:
    return _loss(run, run.stimulus_samples, run.stimulus_s)


def _loss(run: LiveRun, with_eye: int, span_s: float) -> Reading:
    if span_s < 1 or not run.info.sample_rate_hz:
        return Reading()
    share = max(0, 1 - with_eye / (span_s * run.info.sample_rate_hz))
    return Reading(f"{share:.0%}", "warning" if share > _MUCH_LOSS else "")


def missed_frames(run: LiveRun) -> Reading:
    return Reading(str(run.missed), "warning" if run.missed else "")


def drift(run: LiveRun) -> Reading:
    checks, accepted = run.tables["drift_checks"], run.accepted_calibrations
    if not checks or (accepted and accepted[-1]["time_s"] > checks[-1]["time_s"]):
        return Reading("unchecked")
    offset_deg, level = checks[-1]["offset_deg"], "problem" if checks[-1]["problem"] else ""
    return Reading("No gaze" if math.isnan(offset_deg) else f"{offset_deg:.2f} deg", level)


def saliency_score(run: LiveRun) -> Reading:
    scores = [(row["human"], row["random"]) for row in run.tables["online_scores"]]
    if not (known := [pair for pair in scores if not math.isnan(pair[0])]):
        return Reading()
    human, random = np.median(known, axis=0)
    return Reading(f"{human:.2f} vs {random:.2f}, n = {len(known)}")


def trial_place(run: LiveRun) -> int:
    """How many of the plan's trials have been begun. A repeat keeps its place."""
    begun = {row["planned"] for row in run.tables["trials"] if not row["run_again"]}
    return len(begun.union(run.design.done))


def seconds_left(run: LiveRun) -> float:
    """The stimuli to come, with what each trial and calibration so far has taken besides."""
    design, trials = run.design, run.tables["trials"]

    def stimulus_s(place: int) -> float:
        media = design.catalogue.get(design.plan[place].stimulus)
        return (media and media.duration_s) or 0.0

    def taken_s(number: int) -> float:
        first_s, last_s = run.trial_spans_s.get(number, (0, 0))
        return last_s - first_s

    whole = [row for row in trials if row["outcome"] == "completed"]
    extras_s = [taken_s(row["trial"]) - stimulus_s(row["planned"]) for row in whole]
    extra_s = float(np.median(extras_s)) if extras_s else _UNTIMED_TRIAL_S
    over = {r["planned"] for r in trials if r["outcome"] != "interrupted" and not r["run_again"]}
    to_come = set(range(len(design.plan))).difference(over, design.done)
    under_way_s = taken_s(run.trial["trial"]) if run.trial.get("outcome") == "interrupted" else 0
    targets, procedure = design.procedure.targets, design.procedure
    points = targets.columns * targets.rows + procedure.validation.points
    calibrations = (len(design.plan) - 1) // procedure.every_trials
    calibrations -= max(0, trial_place(run) - 1) // procedure.every_trials
    calibrating_s = calibrations * points * (targets.cross_s + targets.target_s)
    trials_s = sum(stimulus_s(place) + extra_s for place in to_come)
    return max(0, trials_s - under_way_s) + calibrating_s * design.needs_calibration


def time_left(run: LiveRun) -> Reading:
    left_s = seconds_left(run)
    return Reading(f"{left_s / 60:.0f} min" if left_s >= 90 else f"{math.ceil(left_s / 5) * 5} s")
