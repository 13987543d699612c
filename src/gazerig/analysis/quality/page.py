"""The page of one session's quality."""

import math
from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from gazerig.analysis.pages.page import Block, Gallery, Note, Page, Plot, Section, Table
from gazerig.analysis.pages.wording import count
from gazerig.analysis.quality import figures
from gazerig.analysis.quality.measures import Quality, measure_quality
from gazerig.analysis.quality.paragraph import methods_paragraph, precision_sentence
from gazerig.analysis.quality.thumbnails import thumbnails
from gazerig.analysis.quality.verdict import WORDS, verdict
from gazerig.analysis.regions import regions_section
from gazerig.sessions.session import Session

MIN_SACCADES = 5
OVERALL = {
    "trials": "Trials", "trials_excluded": "Excluded", "accuracy_deg": "Accuracy (°)",
    "fixation_rms_s2s_deg": "RMS-S2S in fixations (°)", "loss_expected": "Gaze lost",
    "drift_deg": "Drift (°)", "missed": "Missed retraces",
}  # fmt: skip
_CALIBRATIONS = {
    "calibration": "No.", "outcome": "Outcome", "points_used": "Points used", "trials": "Trials",
    "rms_deg": "Residual RMS (°)", "max_deg": "Largest (°)", "accuracy_deg": "Accuracy (°)",
    "rms_s2s_deg": "RMS-S2S (°)", "std_deg": "STD (°)", "bcea_deg2": "BCEA (deg²)",
    "reason": "Problem",
}  # fmt: skip
_TRIALS = {
    "trial": "Trial", "stimulus": "Stimulus", "loss_received": "Lost, of received",
    "loss_expected": "Lost, of expected", "blinks": "Blinks", "rms_s2s_deg": "RMS-S2S (°)",
    "drift_deg": "Drift (°)", "missed": "Missed retraces", "reason": "Excluded because",
}  # fmt: skip


def session_page(
    name: str, session: Session, placed: pd.DataFrame, regions: pd.DataFrame | None
) -> Page:
    """`placed` is the session's trials with their files, and `regions` its own measures."""
    quality, info = measure_quality(session), session.info
    judged, paragraph = verdict(quality, placed), methods_paragraph(quality)
    overall = {"session": name, "verdict": WORDS[judged.level], **quality.overall}
    glance = Table("session", pd.DataFrame([overall]), "The session as a whole", OVERALL)
    sections = [
        Section("At a glance", [glance, *map(Note, _notes(session))]),
        Section("Calibration", list(_calibration(quality))),
        Section("Precision, loss and drift", list(_traces(quality))),
        Section("Frame timing", list(_timing(quality))),
        Section("Main sequence", list(_main_sequence(quality))),
    ]
    if len(placed):
        legend = (
            "Each trial has a heat map of time spent, and its fixations, joined in order from the "
            "filled one. A clip's gaze is all drawn on one early frame."
        )
        sections.append(Section("Trials", [legend, Gallery(list(thumbnails(quality, placed)))]))
    if regions is not None and len(regions):
        kept = quality.trials[~quality.trials.excluded].assign(session=name)
        sections.append(regions_section(regions, kept))
    started = f", started {info.started[:16].replace('T', ' at ')}" * bool(info.started)
    return Page(
        f"Quality of session {name}",
        f"Participant {info.participant}{started}. Source: {info.source}.",
        [*sections, Section("Methods paragraph", [paragraph])],
        overall
        | {"usable": judged.level != "bad", "reasons": judged.reasons, "methods": paragraph},
        info.simulated,
        judged,
    )


def _notes(session: Session) -> Iterator[str]:
    yield from (f"Warning: {warning}" for warning in session.info.warnings)
    notes = session.messages[session.messages.kind == "note"]
    yield from (f"The operator's note at {n.time_s:.0f} s: {n.text}" for n in notes.itertuples())


def _calibration(quality: Quality) -> Iterator[Block]:
    table, points = quality.calibrations, quality.session.calibration_points
    if table.empty:
        yield Note("The session holds no calibration, so its accuracy is not known.")
        return
    accuracy_deg = quality.overall["accuracy_deg"]
    yield f"Of {count(len(table), 'attempt')}, {table.passed.sum()} met the limits. " + (
        "Accuracy was not measured on fresh points."
        if math.isnan(accuracy_deg)
        else f"On fresh points, gaze was {accuracy_deg:.2f}° from the target on average."
    )
    caption = "Residuals are of the fitted points. Accuracy is on points that the fit did not use."
    yield Table("calibrations", table, "Every attempt", _CALIBRATIONS, caption)
    in_use = points[points.calibration.isin(table.calibration[table.trials > 0])]
    shown, screen = in_use if len(in_use) else points, quality.session.screen
    if "x_px" in shown and shown.x_px.notna().any() and screen.width_px and screen.height_px:
        caption = f"All {'that trials used' if len(in_use) else 'attempts'}, drawn together."
        draw = partial(figures.calibration, shown, screen.size_px)
        yield Plot("calibration", "Calibration points", caption, draw, 3.2)


def _traces(quality: Quality) -> Iterator[Block]:
    trials = quality.trials
    yield from precision_sentence(quality)
    if columns := [column for column in figures.BY_TRIAL if trials[column].notna().any()]:
        caption = (
            "Loss is of the samples expected while the stimulus showed. Drift is the distance of "
            "gaze from the opening cross, before any correction. An x marks an excluded trial."
        )
        yield Plot("trials", "Each trial", caption, partial(figures.by_trial, trials, columns), 2.2)
    if quality.session.samples.empty:
        yield Note("The session holds no samples, so precision and loss are not known.")
    elif not quality.session.screen.has_degrees:
        yield Note("Precision and events need degrees. Import again with --px-per-deg.")
    if "drift_deg" not in columns:
        yield Note("Drift was not measured: no trial is known to have opened on a cross.")
    yield Table("trials", trials, "Every trial", _TRIALS)


def _timing(quality: Quality) -> Iterator[Block]:
    flips, info = quality.flips, quality.session.info
    if flips.empty or not info.refresh_hz:
        yield Note("No flip of a stimulus was timed.")
        return
    intervals_ms = 1000 * flips.interval_s
    yield (
        f"{count(len(flips), 'flip')} showed a stimulus, a median {intervals_ms.median():.3f} ms "
        f"apart and at most {intervals_ms.max():.1f} ms; a retrace is {1000 / info.refresh_hz:.3f} "
        f"ms. {count(flips.missed.sum(), 'retrace')} showed nothing new, and "
        f"{count(flips.uncertain.sum(), 'flip')} could not be placed on one for certain. "
        "Instruction and calibration screens are not counted."
    )
    if info.source == "mock":
        yield Note("A mock run has no display: these times are simulated.")
    draw = partial(figures.flip_intervals, flips, 1 / info.refresh_hz)
    yield Plot("flips", "Intervals between flips", "An x marks a missed retrace.", draw, 2.0)


def _main_sequence(quality: Quality) -> Iterator[Block]:
    events = quality.events.reindex(
        columns=["kind", "onset_s", "offset_s", "amplitude_deg", "peak_speed_deg_s"]
    )
    saccades = events[
        (events.kind == "saccade") & (events.amplitude_deg > 0) & (events.peak_speed_deg_s > 0)
    ]
    if saccades.amplitude_deg.nunique() < MIN_SACCADES:
        yield Note(f"There is none: it needs {MIN_SACCADES} saccades with measured speeds.")
        return
    amplitudes, speeds = np.log(saccades[["amplitude_deg", "peak_speed_deg_s"]].to_numpy().T)
    exponent, offset = np.polyfit(amplitudes, speeds, 1)
    yield (
        f"Over {count(len(saccades), 'saccade')}, peak speed in °/s was {np.exp(offset):.0f} times "
        f"the amplitude to the power {exponent:.2f} "
        f"(r = {np.corrcoef(amplitudes, speeds)[0, 1]:.2f})."
    )
    caption = "Real saccades lie along one rising curve. Points far from it are noise or blinks."
    yield Plot(
        "main_sequence", "The main sequence", caption, partial(figures.main_sequence, saccades), 2.6
    )
