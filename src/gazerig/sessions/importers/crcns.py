"""CRCNS eye-1, Itti's own recordings: `<subject>/<clip>.e-ceyeS`.

The format is as its published readers describe it. It has not been tried on a real file.
"""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError
from gazerig.core.grids import decode, read_bytes
from gazerig.core.samples import Missing
from gazerig.sessions.importers.options import ImportOptions
from gazerig.sessions.importers.recording import (
    TRIAL_GAP_S,
    Columns,
    Recording,
    Trial,
    frames_table,
    is_no_position,
    join,
)
from gazerig.sessions.layout import SessionInfo

SCREEN_PX = (640, 480)
FRAME_S = 0.033185  # two retraces at 60.27 Hz: 7.964 samples, not 8

# By status: 3 is a saccade in a blink, 5 is drift and 6 is a combined saccade.
_KINDS = np.array(["fixation", "saccade", "blink", "saccade", "pursuit", "", "saccade", ""])
_IN_BLINK = (2, 3)
_NO_STATUS = -1
_POSITIVE = r"(?=[\d.]*[1-9])\d{1,6}(?:\.\d{1,12})?"
_HEADERS = {
    "period": (rf"({_POSITIVE}) *(Hz|ms|s)", "period = 240Hz"),
    "ppd": (rf"({_POSITIVE})(?:[ ,]+({_POSITIVE}))?", "ppd = 22.8"),
    "trash": (r"(\d{1,9})", "trash = 0"),
}


@dataclass(frozen=True)
class _Trace:
    rate_hz: float
    px_per_deg: list[float]
    fields: Floats  # rows of x, y, pupil and status


def read_crcns(paths: Sequence[Path], options: ImportOptions) -> Iterator[Recording]:
    """A recording for each subject's folder, with a trial for each file."""
    by_subject = defaultdict(list)
    for path in paths:
        by_subject[options.participant or path.resolve().parent.name].append(path)
    return (_recording(subject, own, options) for subject, own in by_subject.items())


def _recording(subject: str, paths: list[Path], options: ImportOptions) -> Recording:
    traces = [_read_trace(path) for path in paths]
    trials: list[Trial] = []
    samples, frames, events = [], [], []
    for number, (path, trace) in enumerate(zip(paths, traces, strict=True), 1):
        onset_s = trials[-1].end_s + TRIAL_GAP_S if trials else 0.0
        edges_s = onset_s + np.arange(len(trace.fields) + 1) / trace.rate_hz
        clip = re.sub(r"\.e-ceyes(\.gz)?$", ".mpg", path.name, flags=re.IGNORECASE)
        trials.append(Trial(onset_s, onset_s, edges_s[-1], edges_s[-1], clip))
        samples.append(_samples(trace, edges_s[:-1], number))
        events.append(_events(trace, edges_s, number))
        shown_s = np.arange(onset_s, edges_s[-1], FRAME_S)
        frames.append(frames_table(number, shown_s, np.arange(len(shown_s))))
    stated = [value for trace in traces for value in trace.px_per_deg]
    screen = options.screen(SCREEN_PX, float(np.mean(stated)) if stated else None)
    warnings = []
    if len(set(stated)) > 1 and not (options.px_per_deg or options.distance_cm):
        warnings.append(f"ppd ranges from {min(stated):g} to {max(stated):g}; its mean was taken.")
    info = SessionInfo(
        participant=subject,
        source="CRCNS eye-1",
        screen=screen,
        tracker="ISCAN",
        sample_rate_hz=traces[0].rate_hz,
        sample_times="estimated",
        refresh_hz=2 / FRAME_S,
        settings={"import": {"files": [path.name for path in paths]}},
        warnings=tuple(warnings),
    )
    tables = {"samples": join(samples), "frames": join(frames), "events": join(events)}
    return Recording(info, trials, tables)


def _read_trace(path: Path) -> _Trace:
    header: dict[str, re.Match[str]] = {}
    rows = []
    for number, line in enumerate(decode(read_bytes(path)).splitlines(), 1):
        line = line.partition("#")[0]
        if "=" in line:
            name, value = (part.strip() for part in line.split("=", 1))
            if name in _HEADERS:
                pattern, example = _HEADERS[name]
                if not (match := re.fullmatch(pattern, value, re.IGNORECASE)):
                    raise GazerigError(f'{path}, line {number}: write this line as "{example}".')
                header[name] = match
        elif words := line.split():
            try:
                rows.append(_row(words))
            except ValueError:
                raise GazerigError(
                    f'{path}, line {number}: "{line.strip()[:60]}" is not a row of 2, 3, 4, 7 or 8 '
                    "numbers with a status from 0 to 6. Copy the file again."
                ) from None
    if "period" not in header:
        raise GazerigError(f'{path} does not state its rate. Add a line such as "period = 240Hz".')
    period, unit = float(header["period"][1]), header["period"][2].lower()
    rate_hz = {"hz": period, "ms": 1000 / period, "s": 1 / period}[unit]
    if rate_hz < 10:
        raise GazerigError(f"{path}: {rate_hz:g} Hz is too slow for gaze. Correct its period.")
    rows = rows[int(header["trash"][1]) :] if "trash" in header else rows
    ppd = [float(value) for value in header["ppd"].groups() if value] if "ppd" in header else []
    fields = np.array(rows, float).reshape(-1, 4)
    fields[is_no_position(fields[:, 0], fields[:, 1]), :2] = np.nan
    return _Trace(rate_hz, ppd, fields)


def _row(words: list[str]) -> tuple[float, float, float, float]:
    if len(words) not in (2, 3, 4, 7, 8):
        raise ValueError
    pupil = float(words[2]) if len(words) in (4, 8) else np.nan
    status = float(words[2 if len(words) in (3, 7) else 3]) if len(words) > 2 else np.nan
    if status not in (0, 1, 2, 3, 4, 5, 6):
        if not np.isnan(status):
            raise ValueError
        status = _NO_STATUS
    return float(words[0]), float(words[1]), pupil, status


def _samples(trace: _Trace, time_s: Floats, trial: int) -> Columns:
    x, y, pupil, status = trace.fields.T
    missing = np.where(np.isnan(x), Missing.TRACK_LOST, Missing.NO)
    missing[np.isin(status, _IN_BLINK)] = Missing.BLINK
    return {
        "time_s": time_s,
        "x_px": np.where(missing, np.nan, x),
        "y_px": np.where(missing, np.nan, y),
        "pupil": np.where(pupil > 0, pupil, np.nan),
        "missing": missing,
        "trial": np.full(len(x), trial),
        "status": status.astype(np.int8),
    }


def _events(trace: _Trace, edges_s: Floats, trial: int) -> Columns:
    """Itti's own labels: an event for each run of samples of one kind."""
    x, y, _, status = trace.fields.T
    kinds = _KINDS[status.astype(int)]
    edges = np.flatnonzero(np.append(kinds, "end") != np.append("start", kinds))
    starts, ends = (bounds[kinds[edges[:-1]] != ""] for bounds in (edges[:-1], edges[1:]))
    spans = [slice(start, end) for start, end in zip(starts, ends, strict=True)]
    landings = np.minimum(ends, len(x) - 1)
    events = {
        "trial": np.full(len(starts), trial),
        "kind": kinds[starts],
        "onset_s": edges_s[starts],
        "offset_s": edges_s[ends],
        "blinked": np.array([np.isin(status[span], _IN_BLINK).any() for span in spans], bool),
    }
    for name, axis in (("x_px", x), ("y_px", y)):
        means = [axis[span].mean() for span in spans]
        events[name] = np.where(kinds[starts] == "fixation", means, np.nan)
        events[f"start_{name}"], events[f"end_{name}"] = axis[starts], axis[landings]
    return events
