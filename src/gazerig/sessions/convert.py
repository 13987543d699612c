"""From a run's journals to its session.h5. Recovery after a crash is this same conversion."""

import json
from collections import defaultdict
from itertools import groupby
from pathlib import Path

import numpy as np
import pandas as pd

from gazerig.sessions import folders, layout
from gazerig.sessions.layout import NONE, SessionInfo
from gazerig.sessions.sample_table import SampleTable
from gazerig.sessions.segment import Segment
from gazerig.sessions.store import SessionWriter, write_session

_COPIED_TABLES = (
    *("messages", "calibrations", "calibration_points", "drift_checks", "online_scores"),
    "triggers",
)


def recover(folder: Path) -> None:
    """Convert the journals of a run that is over but left no session file."""
    with folders.hold(folder):
        if not (folder / layout.FILE_NAME).exists():
            convert(folder)


def convert(folder: Path) -> None:
    """Write `folder`/session.h5. The caller holds the folder."""
    for left_by_a_kill in (*folder.glob(".*.partial"), *folder.glob("*/*.reserve")):
        left_by_a_kill.unlink()
    segments = [s for s in map(Segment.read, folders.journals(folder)) if "info" in s.run]
    if not segments:
        raise folders.NothingToOpenError(f"{folder} was cut off before it recorded anything.")
    with write_session(folder, _info(segments)) as writer:
        parts: dict[str, list[pd.DataFrame]] = defaultdict(list)
        for number, segment in enumerate(segments, 1):
            first_tick = writer.rows.get("frames", 0)
            for name, table in _write_segment(writer, segment, number).items():
                if len(table):
                    shifted = {"tick": table["tick"] + first_tick} if "tick" in table else {}
                    parts[name].append(table.assign(**shifted))
        tables = {name: pd.concat(part, ignore_index=True) for name, part in parts.items()}
        if "trials" in tables:
            tables["trials"]["viewing"] = _viewings(tables["trials"])
        for name, table in tables.items():
            writer.append(name, table.fillna(layout.COLUMNS.get(name, {})).apply(_as_numbers))


def _as_numbers(column: pd.Series) -> pd.Series:
    """Numbers or yes and no, in a column that some rows lack, would otherwise be stored as text."""
    is_mixed = column.dtype == object and not any(isinstance(value, str) for value in column)
    return column.astype(float) if is_mixed else column


def _info(segments: list[Segment]) -> SessionInfo:
    outcome, reason = segments[-1].ending()
    warnings: list[str] = []
    for segment in segments:
        warnings += segment.info.warnings
        warnings += [row["text"] for row in segment.tables["messages"] if row["kind"] == "warning"]
    warnings += ["Resumed after it {}: {}".format(*part.ending()) for part in segments[:-1]]
    update = {"outcome": outcome, "reason": reason, "warnings": tuple(dict.fromkeys(warnings))}
    return segments[0].info.model_copy(update=update)


def _write_segment(writer: SessionWriter, segment: Segment, number: int) -> dict[str, pd.DataFrame]:
    """Write a segment's long tables, and return its short ones."""
    first_tick, first_row = writer.rows.get("frames", 0), writer.rows.get("samples", 0)
    info, (outcome, reason) = segment.info, segment.ending()
    about = {
        "segment": number,
        "tick": 0,
        "ticks": len(segment.flips),
        "started": info.started,
        "outcome": outcome,
        "reason": reason,
        "refresh_hz": info.refresh_hz,
        "retrace_locked": info.retrace_locked,
        "design": json.dumps(segment.run["design"]),
    }
    tables = {"segments": pd.DataFrame([about])}
    for name in ("tracker_files", "clock_readings"):
        tables[name] = pd.DataFrame(segment.tables[name]).assign(segment=number)
    if len(segment.tracker_s):
        tracker_s, time_s = segment.clock_map()
        knots = {"tracker_s": tracker_s, "time_s": time_s, "segment": number}
        tables["clock_map"] = pd.DataFrame(knots)
    if len(segment.flips) == 0:
        return tables
    assert info.refresh_hz
    frames = segment.frames()
    edges_s = np.append(frames["time_s"], frames["time_s"][-1] + 1 / info.refresh_hz)
    tables |= {name: pd.DataFrame(segment.tables[name]) for name in _COPIED_TABLES}
    tables |= {"trials": segment.trials(frames, edges_s), "scenes": segment.scenes(edges_s)}

    samples = SampleTable.of(segment)
    used = frames["gaze_sample"] != NONE
    used_rows = samples.rows[frames["gaze_sample"][used]]
    frames["gaze_age_s"] = np.full(len(used), np.nan)
    frames["gaze_age_s"][used] = frames["time_s"][used] - samples.times["time_s"][used_rows]
    frames["gaze_sample"][used] = used_rows + first_row
    frames["segment"] = np.full(len(used), number, np.int16)
    writer.append("frames", frames)

    trial_before_edge = np.concatenate([[NONE], frames["trial"], [NONE]])
    for block in samples.blocks():
        block["trial"] = trial_before_edge[edges_s.searchsorted(block["time_s"], "right")]
        block["tick"][block["tick"] != NONE] += first_tick
        writer.append("samples", block)
    truth = segment.true_gaze
    writer.append("true_gaze", {name: truth[name] for name in truth.dtype.names or ()})
    _write_maps(writer, segment, first_tick)
    return tables


def _write_maps(writer: SessionWriter, segment: Segment, first_tick: int) -> None:
    for trial, arrivals in groupby(segment.maps(), key=lambda arrival: arrival[1].trial):
        ticks, maps = zip(*arrivals, strict=True)
        group = writer.file.create_group(f"saliency/{trial}")
        group.attrs["rect_px"] = maps[0].rect
        group["tick"] = np.add(ticks, first_tick)
        group["stimulus_frame"] = [found.stimulus_frame for found in maps]
        group["blanked"] = [found.blanked for found in maps]
        group.create_dataset(
            "maps",
            data=np.stack([found.values for found in maps]),
            chunks=(min(len(maps), 16), *maps[0].values.shape),
            compression=1,
        )


def _viewings(trials: pd.DataFrame) -> pd.Series:
    """One more than the number of earlier trials that showed any of the same stimulus."""
    seen = trials.reindex(columns=["onset_s"])["onset_s"].notna().astype(int)
    return seen.groupby(trials["stimulus"]).cumsum() - seen + 1
