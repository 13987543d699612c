"""A run's `_physio` and `_physioevents` files, a pair for each eye."""

from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazerig.analysis.export.public import PublicSession
from gazerig.analysis.export.writing import write_json, write_tab_separated
from gazerig.sessions import layout

SECONDS = {"Units": "s"}

_NAMES = {"time_s": "timestamp", "x_px": "x_coordinate", "y_px": "y_coordinate"}
_SAMPLE_COLUMNS: dict[str, dict[str, Any]] = {
    "timestamp": {"Description": "Time since the start of the run.", **SECONDS},
    "x_coordinate": {"Description": "Gaze, from the left edge.", "Units": "pixel"},
    "y_coordinate": {"Description": "Gaze, down from the top edge.", "Units": "pixel"},
    "pupil_size": {
        "Description": "The pupil's area or diameter, as the tracker was set to report it.",
        "Units": "arbitrary",
    },
    "missing": {
        "Description": "Why a sample has no gaze.",
        "Levels": {str(i): why or "it has gaze" for i, why in enumerate(layout.LABELS["missing"])},
    },
    "trial": {"Description": "The trial's number; -1 outside any."},
    "raw_x": {"Description": "The tracker's horizontal value.", "Units": "arbitrary"},
    "raw_y": {"Description": "The tracker's vertical value.", "Units": "arbitrary"},
    "arrival_s": {"Description": "When the sample arrived, on the timestamp's clock.", **SECONDS},
}
_EVENT_COLUMNS: dict[str, dict[str, Any]] = {
    "onset": {"Description": "On the clock of the timestamp column.", **SECONDS},
    "duration": {"Description": "How long the event lasted.", **SECONDS},
    "trial_type": {"Description": "The kind of eye event, or of message."},
    "message": {"Description": "A message's text."},
    **{
        f"{prefix}{axis}_px": {"Description": f"The event's {what} {axis}.", "Units": "pixel"}
        for prefix, what in (("", "mean"), ("start_", "first"), ("end_", "last"))
        for axis in "xy"
    },
    "amplitude_deg": {"Description": "The angle from first to last position.", "Units": "deg"},
    "peak_speed_deg_s": {"Description": "The event's highest speed.", "Units": "deg/s"},
}


def write_gaze(
    public: PublicSession, samples: pd.DataFrame, zero_s: float, stem: Path
) -> list[str]:
    """Write each eye's files, with times counted from `zero_s`, and return any warnings."""
    warnings = []
    if not public.session.screen.distance_cm:
        warnings.append(
            'Without the screen\'s size and distance, BIDS calls gaze "custom" rather than '
            '"gaze-on-screen". To mend that, import with --screen-px, --screen-cm, --distance-cm.'
        )
    events, messages = public.events(), public.table("messages")
    for number, (eye, own) in enumerate(samples.groupby("eye"), 1):
        if eye == "unknown" and not public.options.eye:
            warnings.append(
                "A session does not say which eye was recorded. BIDS has no word for that, so "
                'it says "cyclopean". Name the eye with --eye.'
            )
        recording = f"{stem}_recording-eye{number}"
        rows = own.rename(columns=_NAMES | {"pupil": "pupil_size"})
        rows = rows.assign(missing=own["missing"].cat.codes)
        for name in rows.columns.intersection(["timestamp", "arrival_s"]):
            rows[name] = (rows[name] - zero_s).round(9)
        _write(rows, _SAMPLE_COLUMNS, _about(public, eye, rows["timestamp"]), f"{recording}_physio")
        if len(rows := _physio_events(events[events["eye"] == eye], messages, zero_s)):
            found = "found by gazerig" if public.session.screen.has_degrees else "as imported"
            about = {"Description": f"Eye events, {found}; messages.", "OnsetSource": "timestamp"}
            about["TaskName"] = public.options.task
            _write(rows, _EVENT_COLUMNS, about, f"{recording}_physioevents")
    return warnings


def _write(
    rows: pd.DataFrame, columns: dict[str, dict[str, Any]], about: dict[str, Any], stem: str
) -> None:
    described = {name: description for name, description in columns.items() if name in rows}
    write_tab_separated(rows[list(described)], Path(f"{stem}.tsv.gz"))
    write_json(about | {"Columns": list(described)} | described, Path(f"{stem}.json"))


def _about(public: PublicSession, eye: str, time_s: pd.Series) -> dict[str, Any]:
    info = public.session.info
    steps_s = time_s.diff()
    rate_hz = info.sample_rate_hz or np.nan_to_num(
        round(1 / steps_s[steps_s > 0].median(), 3), nan=1
    )
    about = {
        "TaskName": public.options.task,
        "PhysioType": "eyetrack",
        "SamplingFrequency": float(rate_hz),
        "StartTime": float(time_s.iloc[0]),
        "RecordedEye": eye if eye != "unknown" else public.options.eye or "cyclopean",
        "SampleCoordinateSystem": "gaze-on-screen" if info.screen.distance_cm else "custom",
        "Simulated": info.simulated,
    }
    if not info.screen.distance_cm:
        about["SampleCoordinateSystemDescription"] = (
            "Pixels from the top left, on a screen whose size and distance are not known."
        )
    if info.tracker:
        about["ManufacturersModelName"] = public.text(info.tracker)
    attempts = public.table("calibrations")
    attempts = attempts[attempts["eye"].isin([eye, "unknown"])]
    if len(attempts):
        about["CalibrationCount"] = int((~attempts["method"].str.endswith("validation")).sum())
    if (accuracy_deg := attempts.loc[attempts["passed"], "accuracy_deg"].dropna()).size:
        about["AverageCalibrationError"] = round(float(accuracy_deg.mean()), 4)
    return about


def _physio_events(events: pd.DataFrame, messages: pd.DataFrame, zero_s: float) -> pd.DataFrame:
    events = events.assign(
        onset=events["onset_s"], duration=(events["offset_s"] - events["onset_s"]).round(9)
    )
    messages = messages[["time_s", "kind", "text"]].assign(duration=0.0)
    messages = messages.rename(columns={"time_s": "onset", "text": "message"})
    rows = pd.concat([events, messages]).dropna(subset="onset").sort_values("onset", kind="stable")
    return rows.assign(onset=(rows["onset"] - zero_s).round(9), trial_type=rows["kind"])
