"""An EyeLink ASC file, as written by SR Research's edf2asc."""

import re
from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from statistics import median

import numpy as np

from gazerig.core.errors import GazerigError
from gazerig.core.samples import Missing
from gazerig.core.screen import Screen
from gazerig.sessions import layout
from gazerig.sessions.importers.asc_calibration import NUMBER, Row, read_calibrations
from gazerig.sessions.importers.asc_lines import AscLines, read_lines
from gazerig.sessions.importers.asc_samples import block_samples
from gazerig.sessions.importers.asc_trials import Message, read_trials
from gazerig.sessions.importers.options import ImportOptions
from gazerig.sessions.importers.recording import (
    Columns,
    Recording,
    Trial,
    as_columns,
    frames_table,
    join,
    names_from_path,
    trial_at,
)
from gazerig.sessions.layout import SessionInfo

_COORDS = re.compile(rf"(GAZE|DISPLAY)_COORDS[\s=]+{r'[ ,]+'.join([f'({NUMBER})'] * 4)}")


def read_asc(path: Path, options: ImportOptions) -> Recording:
    """Read a file. Its times stay on the tracker's clock."""
    lines = read_lines(path)
    samples, blocks_s = _samples(lines, path)
    events = as_columns("events", sorted(lines.events, key=lambda event: event["onset_s"]))
    _mark_blinks(samples, lines)
    attempts, points = read_calibrations(lines.calibration)
    points_table = as_columns("calibration_points", points)
    size_px = _to_top_left(lines, (samples, events, points_table), path)
    resolutions = [value for value in lines.px_per_deg if value > 0]
    screen = options.screen(size_px, round(median(resolutions), 2) if resolutions else None)

    named = names_from_path(path, options)
    trials, frames = _trials(lines, blocks_s, screen, path)
    trials = [
        replace(
            trial,
            stimulus=trial.stimulus or named.get("stimulus", ""),
            calibration=_calibration_of(trial, attempts, lines, blocks_s),
        )
        for trial in trials
    ]
    messages = _messages(lines)
    for table, time in ((samples, "time_s"), (events, "onset_s"), (messages, "time_s")):
        if table:
            table["trial"] = trial_at(trials, table[time])
    if not samples:
        lines.warnings.append("The file has no samples, so the tracker's events are used as given.")
    rates_hz = sorted({block.rate_hz for block in lines.blocks if block.rate_hz})
    if len(rates_hz) > 1:
        lines.warnings.append(f"The sample rate changes between blocks: {rates_hz} Hz.")
    info = SessionInfo(
        participant=named["participant"],
        source="EyeLink ASC",
        started=_started(lines.header.get("DATE", "")),
        screen=screen,
        tracker="EyeLink",
        sample_rate_hz=rates_hz[0] if len(rates_hz) == 1 else None,
        settings={"import": {"files": [path.name]}},
        warnings=tuple(dict.fromkeys(lines.warnings)),
    )
    tables = {
        "samples": samples,
        "events": events,
        "frames": frames,
        "messages": messages,
        "calibrations": as_columns("calibrations", attempts),
        "calibration_points": points_table,
    }
    return Recording(info, trials, tables)


def _samples(lines: AscLines, path: Path) -> tuple[Columns, list[tuple[float, float]]]:
    """All samples, and when each block starts and ends."""
    parts: list[Columns] = []
    blocks_s: list[tuple[float, float]] = []
    last_s = 0.0
    for block, following in zip(lines.blocks, [*lines.blocks[1:], None], strict=True):
        if blocks_s and block.start_s < blocks_s[-1][0]:
            raise GazerigError(
                f"{path}, line {block.line}: this block starts before the one above it. "
                "If files were joined, import them one by one."
            )
        limit_s = following.start_s if following else np.inf
        end_s = block.end_s or block.start_s
        if block.runs:
            parts.append(part := block_samples(block, path, last_s))
            last_s = part["time_s"][-1]
            end_s = last_s + 1 / max(1, block.rate_hz or 1000)
            if block.sample_unit != "GAZE":
                _keep_as_raw(part)
                lines.warnings.append(
                    f"The samples are in {block.sample_unit} units, not screen pixels, and were "
                    "kept as raw_x and raw_y. For gaze, convert the EDF again with edf2asc -sg."
                )
        if block.end_s is None:
            lines.warnings.append(f"Line {block.line}: this block has no END. Its data were kept.")
        if block.end_s is None and not block.runs:
            ends_s = (each["offset_s"] for each in lines.events if each["onset_s"] < limit_s)
            end_s = max(end_s, max(ends_s, default=end_s))
        blocks_s.append((block.start_s, max(block.start_s, min(end_s, limit_s))))
    return join(parts), blocks_s


def _keep_as_raw(samples: Columns) -> None:
    for axis in "xy":
        samples[f"raw_{axis}"] = samples[f"{axis}_px"]
        samples[f"{axis}_px"] = np.full(len(samples["time_s"]), np.nan)
    samples["missing"][samples["missing"] == Missing.NO] = Missing.UNCALIBRATED


def _mark_blinks(samples: Columns, lines: AscLines) -> None:
    for event in lines.events if samples else ():
        if event["kind"] == "blink":
            rows = slice(*np.searchsorted(samples["time_s"], (event["onset_s"], event["offset_s"])))
            missing, eye = samples["missing"][rows], samples["eye"][rows]
            missing[(missing == Missing.TRACK_LOST) & (eye == event["eye"])] = Missing.BLINK


def _to_top_left(lines: AscLines, tables: Sequence[Columns], path: Path) -> tuple[int, int] | None:
    """Move positions to the screen's top left, y down, and return the screen's size."""
    found: dict[str, set[tuple[float, ...]]] = {"GAZE": set(), "DISPLAY": set()}
    for _, text in lines.messages:
        if match := _COORDS.match(text):
            found[match[1]].add(tuple(map(float, match.groups()[1:])))
    frames = found["GAZE"] or found["DISPLAY"]
    # Most programs state the last pixel, and some the size: 1023 and 1024 both mean 1024.
    sizes = {(_even(right - left), _even(bottom - top)) for left, top, right, bottom in frames}
    if len(sizes) > 1:
        raise GazerigError(
            f"{path}: the screen's coordinates change within the file ({sorted(sizes)}). "
            "Split it into one file for each."
        )
    if not frames or 0 in (size_px := sizes.pop()):
        return None
    left, top, right, bottom = min(frames)
    for table in tables if (left, top) != (0, 0) else ():
        for name in table:
            if name.endswith("x_px"):
                table[name] = (table[name] - left) * np.sign(right - left)
            elif name.endswith("y_px"):
                table[name] = (table[name] - top) * np.sign(bottom - top)
    return size_px


def _even(span_px: float) -> int:
    return round(abs(span_px)) + round(span_px) % 2


def _trials(
    lines: AscLines, blocks_s: list[tuple[float, float]], screen: Screen, path: Path
) -> tuple[list[Trial], Columns]:
    trials, frames = [], []
    for trial, shown in read_trials(lines.messages, blocks_s, screen, path.parent):
        trials.append(trial)
        if shown and shown[0].frames:
            frames.append(frames_table(len(trials), *zip(*shown[0].frames, strict=True)))
        if len({each.stimulus for each in shown}) > 1:
            lines.warnings.append("A trial that shows several stimuli names the longest shown.")
    ends_with_file = lines.open_block and trials[-1].end_s == blocks_s[-1][1]
    if ends_with_file and "trial_id" in trials[-1].variables:
        trials[-1] = replace(trials[-1], outcome="interrupted")
    return trials, join(frames)


def _calibration_of(
    trial: Trial, attempts: list[Row], lines: AscLines, blocks_s: list[tuple[float, float]]
) -> int:
    """The latest calibration of the recorded eye; with two eyes, the better one's."""
    block = lines.blocks[max(0, bisect_right(blocks_s, (trial.onset_s, np.inf)) - 1)]
    latest = {
        attempt["eye"]: attempt
        for attempt in attempts
        if attempt["time_s"] <= trial.onset_s and attempt["eye"] in block.eyes
    }
    ranked = sorted(latest.values(), key=lambda a: (not a["passed"], a.get("accuracy_deg", np.inf)))
    return ranked[0]["calibration"] if ranked else layout.NONE


def _messages(lines: AscLines) -> Columns:
    timed: list[tuple[Message, str]] = [(message, "message") for message in lines.messages]
    timed += [(message, "input") for message in lines.inputs]
    timed.sort(key=lambda pair: pair[0].time_s)
    return {
        "time_s": np.array([message.time_s for message, _ in timed]),
        "kind": np.array([kind for _, kind in timed], object),
        "text": np.array([message.text for message, _ in timed], object),
    }


def _started(date: str) -> str:
    try:
        return datetime.strptime(date, "%a %b %d %H:%M:%S %Y").isoformat()
    except ValueError:
        return ""
