"""A BIDS data set: its description, its participants, and a run for each session."""

from collections import Counter
from collections.abc import Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from gazerig.analysis.export.bids_gaze import SECONDS, write_gaze
from gazerig.analysis.export.public import PublicSession, participant_labels
from gazerig.analysis.export.writing import one_line_cell, write_json, write_tab_separated
from gazerig.sessions.layout import SessionInfo

BIDS_VERSION = "1.11.1"

_RESERVED = ("onset", "duration", "trial_type", "response_time", "stim_file", "HED", "channel")
_TIMES = ("start_s", "onset_s", "offset_s", "end_s")
_DESCRIPTIONS = {
    "trial_type": "A trial, the showing of its stimulus, or an imported fixation.",
    "trial": "The trial's number, from 1.",
    "stimulus": "The stimulus's path below the study's stimulus folder.",
    "stimulus_class": "The class of the stimulus.",
    "stimulus_sha256": "The SHA-256 of the stimulus's file.",
    "viewing": "1 the first time that the participant saw the stimulus.",
    "practice": "Whether the trial was for practice.",
    "outcome": "How the trial ended.",
    "left_px": "The stimulus's left edge, in screen pixels.",
    "top_px": "The stimulus's top edge, in screen pixels from the top.",
    "width_px": "The stimulus's width, in screen pixels.",
    "height_px": "The stimulus's height, in screen pixels.",
    "calibration": "The number of the calibration in force; -1 for none.",
    "eye": "The eye that fixated.",
    "x_px": "The fixation's position, in pixels from the left.",
    "y_px": "The fixation's position, in pixels from the top.",
}


def write_bids(sessions: Sequence[PublicSession], out: Path) -> list[str]:
    """Each of a participant's sessions is a run, if anybody has more than one."""
    participants = [each.session.info.participant for each in sessions]
    labels, runs = participant_labels(participants), Counter[str]()
    warnings = []
    scans: dict[str, list[dict[str, str]]] = {}
    for public, participant in zip(sessions, participants, strict=True):
        subject = f"sub-{labels[participant]}"
        runs[subject] += 1
        run = f"_run-{runs[subject]}" if len(labels) < len(sessions) else ""
        stem = out / subject / "beh" / f"{subject}_task-{public.options.task}{run}"
        stem.parent.mkdir(parents=True, exist_ok=True)
        warnings += _write_run(public, stem)
        if public.options.dates and (started := public.session.info.started):
            scan = {"filename": f"beh/{stem.name}_events.tsv", "acq_time": started}
            scans.setdefault(subject, []).append(scan)
    for subject, rows in scans.items():
        write_tab_separated(pd.DataFrame(rows), out / subject / f"{subject}_scans.tsv")
    _write_description(sessions, labels, out)
    return warnings


def _write_run(public: PublicSession, stem: Path) -> list[str]:
    trials, samples = public.table("trials"), public.table("samples")
    zero_s = pd.concat(
        [trials["start_s"], samples["time_s"].head(1), pd.Series([float("inf")])]
    ).min()
    trials = trials.rename(columns={name: f"variable_{name}" for name in _RESERVED})
    # Types that allow gaps, for the rows of fixations.
    trials = trials.astype(trials.dtypes.astype(str).replace({"int64": "Int64", "bool": "boolean"}))
    parts = [
        _spans(trials, "start_s", "end_s", "trial"),
        _spans(trials, "onset_s", "offset_s", "stimulus"),
    ]
    if samples.empty:
        fixations = public.table("events").query("kind == 'fixation'")
        fixations = fixations[["trial", "eye", "x_px", "y_px", "onset_s", "offset_s"]]
        fixations = fixations.merge(trials[["trial", "stimulus"]], "left", "trial")
        parts.append(_spans(fixations, "onset_s", "offset_s", "fixation"))
    events = pd.concat(parts, ignore_index=True).sort_values("onset", kind="stable")
    events["onset"] = (events["onset"] - zero_s).round(9)
    write_tab_separated(events, Path(f"{stem}_events.tsv"))
    sidecar: dict[str, Any] = {
        "TaskName": public.options.task,
        "StimulusPresentation": _presentation(public.session.info),
        "onset": {"Description": "On the clock of the gaze's timestamp column.", **SECONDS},
        "duration": {"Description": "How long the event lasted.", **SECONDS},
    }
    for name in events.columns[2:]:
        sidecar.setdefault(
            one_line_cell(name), {"Description": _DESCRIPTIONS.get(name, "A trial variable.")}
        )
    write_json(sidecar, Path(f"{stem}_events.json"))
    if samples.empty:
        return ["A session with no samples has no physio file; its fixations are in events.tsv."]
    return write_gaze(public, samples, zero_s, stem)


def _spans(rows: pd.DataFrame, start: str, end: str, trial_type: str) -> pd.DataFrame:
    rows = rows[rows[start].notna()]
    duration_s = (rows[end] - rows[start]).round(9)
    first = pd.DataFrame({"onset": rows[start], "duration": duration_s, "trial_type": trial_type})
    return first.join(rows.drop(columns=list(_TIMES), errors="ignore"))


def _presentation(info: SessionInfo) -> dict[str, Any]:
    screen = info.screen
    stated: dict[str, Any] = {"ScreenOrigin": ["top", "left"]}
    if screen.width_px:
        stated["ScreenResolution"] = list(screen.size_px)
    if screen.width_cm and screen.height_cm and screen.distance_cm:
        stated["ScreenSize"] = [round(cm / 100, 6) for cm in (screen.width_cm, screen.height_cm)]
        stated["ScreenDistance"] = round(screen.distance_cm / 100, 6)
    if info.refresh_hz:
        stated["ScreenRefreshRate"] = info.refresh_hz
    if info.source in ("live", "mock"):
        stated |= {"SoftwareName": "gazerig", "SoftwareVersion": info.versions.get("gazerig", "")}
    return stated


def _write_description(
    sessions: Sequence[PublicSession], labels: dict[str, str], out: Path
) -> None:
    simulated = {each.session.info.participant for each in sessions if each.session.info.simulated}
    name = f"Eye tracking: {sessions[0].options.task}{' (simulated data)' if simulated else ''}"
    description = {
        "Name": name,
        "BIDSVersion": BIDS_VERSION,
        "DatasetType": "raw",
        "GeneratedBy": [{"Name": "gazerig", "Version": version("gazerig")}],
    }
    write_json(description, out / "dataset_description.json")
    participants = {
        "participant_id": [f"sub-{label}" for label in labels.values()],
        "source_id": list(labels),
        "simulated": [participant in simulated for participant in labels],
    }
    write_tab_separated(pd.DataFrame(participants), out / "participants.tsv")
    columns = {
        "source_id": {"Description": "The participant's ID as it was recorded."},
        "simulated": {"Description": "Whether any of the gaze is a program's, not a person's."},
    }
    write_json(columns, out / "participants.json")
    (out / "README").write_text(
        f"{name}\n\nExported by gazerig. Each run's events.tsv lists its trials and stimuli, and "
        "its physio files hold one eye's gaze each, in pixels from the top left. All times are in "
        "seconds from the start of the run. Read times from the timestamp column: a recording "
        "may pause between trials.\n",
        encoding="utf-8",
    )
