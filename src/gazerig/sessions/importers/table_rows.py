"""One table of samples or fixations, with its columns named and measured as gazerig's are."""

import re
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from gazerig.core.arrays import Bools, Floats
from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.samples import Eye, Missing
from gazerig.core.tables import Table, read_table
from gazerig.sessions import layout
from gazerig.sessions.importers.options import ImportOptions
from gazerig.sessions.importers.recording import Columns, is_no_position, names_from_path
from gazerig.stimuli.lists import CLASS_HEADERS, STIMULUS_HEADERS

PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
LOST_CODES = (-32768, 32767, -9999, 9999, -999, 65535, -99999, 99999)  # on either axis
LOST_PAIRS = (0, -1)  # on both axes at once
MAX_SAMPLE_STEP_S = 0.11  # 10 Hz, less jitter
MAX_TYPICAL_FIXATION_S = 30
MAX_TIME_S = 1e11  # past a clock that counts from year 1; such a time would round the others away


def _with_units(names: tuple[str, ...], units: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(f"{name} {unit}".strip() for unit in (*units, "") for name in names)


_TIME_UNITS = tuple(PER_SECOND)
# Each role that a column can have, and the headers that need no option.
HEADERS = {
    "participant": ("participant", "participant id", "subject", "subject id", "observer"),
    "stimulus": STIMULUS_HEADERS,
    "class": CLASS_HEADERS[:4],
    "trial": ("trial", "trial id", "trial index", "trial number"),
    "time": _with_units(("time", "timestamp", "t"), _TIME_UNITS),
    "onset": _with_units(("onset", "start", "start time"), _TIME_UNITS),
    "duration": _with_units(("duration",), _TIME_UNITS),
    "offset": _with_units(("offset", "end", "end time"), _TIME_UNITS),
    "x": _with_units(("x", "gaze x"), ("px", "deg")),
    "y": _with_units(("y", "gaze y"), ("px", "deg")),
    "pupil": ("pupil", "pupil size"),
    "eye": ("eye",),
    "valid": ("valid", "confidence"),
    "missing": ("missing",),
    "kind": ("kind",),
    "simulated": ("simulated",),
}
_EYES = {"l": Eye.LEFT, "r": Eye.RIGHT} | {eye.name.lower(): eye for eye in Eye}
_REASONS = {label: code for code, label in enumerate(layout.LABELS["missing"]) if label}
_TRUE = r"true|yes|1(\.0*)?|wahr|vrai"
_FALSE = r"false|no|invalid|0([.,]0*)?|-1|falsch|faux"


@dataclass(frozen=True)
class GazeRows:
    """A table's rows. Both frames are indexed by the file's row numbers."""

    table: Table
    headers: dict[str, str]  # by role
    are_fixations: bool
    rows: pd.DataFrame  # participant, stimulus, trial, class; then as in a session's tables
    simulated: bool


def read_rows(path: Path, options: ImportOptions) -> GazeRows:
    """Read a table. Fixations' onsets go in `time_s`, which is NaN if the table has none."""
    expected = [*options.columns.values(), *(name for each in HEADERS.values() for name in each)]
    table = read_table(path, expected)
    headers = _find_headers(table, options)
    cells = table.cells
    if "kind" in headers and "time" not in headers:
        is_fixation = cells[headers["kind"]].str.lower() == "fixation"
        cells = cells[is_fixation] if is_fixation.any() else cells
        table = Table(path, cells, table.decimal_mark)

    named = names_from_path(path, options)
    rows = pd.DataFrame(index=cells.index)
    for role in ("participant", "stimulus", "trial", "class"):
        rows[role] = cells[headers[role]] if role in headers else named.get(role, "")
    if (unnamed := rows["participant"] == "").any():
        raise table.error(unnamed.idxmax(), headers["participant"], "names nobody. Fill it in.")
    if options.participant and "participant" in headers:
        raise GazerigError(f"{path} names its participants itself. Leave out --participant.")
    rows["eye"] = _eyes(table, headers.get("eye"))
    rows = rows.assign(**_times(table, headers, options))
    rows = rows.assign(**_gaze(table, headers, options))
    simulated = "simulated" in headers and _says(table, headers["simulated"], _TRUE).any()
    return GazeRows(table, headers, "duration_s" in rows, rows, bool(simulated))


def _find_headers(table: Table, options: ImportOptions) -> dict[str, str]:
    present = f"Its columns are: {', '.join(table.cells.columns[:40])}."
    headers = {}
    for role, typed in options.columns.items():
        if role not in HEADERS:
            raise GazerigError(f'--column: "{role}" is not one of {", ".join(HEADERS)}.')
        if not (header := table.find(typed)):
            hint = did_you_mean(typed, table.cells.columns) or f" {present}"
            raise GazerigError(f'{table.path} has no column "{typed}".{hint}')
        headers[role] = header
    for role, names in HEADERS.items():
        if (header := table.find(*names)) and header not in headers.values():
            headers.setdefault(role, header)
    if lacking := [role for role in ("x", "y") if role not in headers]:
        remedy = " ".join(f"--column {role}=HEADER" for role in lacking)
        raise GazerigError(f"{table.path} has no column of gaze. Name it with {remedy}. {present}")
    return headers


def _says(table: Table, header: str, pattern: str) -> Bools:
    return np.asarray(table.cells[header].str.fullmatch(pattern, case=False))


def _eyes(table: Table, header: str | None) -> pd.Series | int:
    if header is None:
        return int(Eye.UNKNOWN)
    known, words = _EYES | dict.fromkeys(("", "both"), Eye.UNKNOWN), table.cells[header]
    eyes = words.astype("category").map(lambda word: known.get(word.lower(), np.nan)).astype(float)
    if eyes.isna().any():
        raise table.error(eyes.isna().idxmax(), header, 'is not an eye. Write "left" or "right".')
    return eyes.astype(np.uint8)


def _unit(header: str) -> str:
    """The last word of a header such as time_ms, "Time [ms]" or timeMs."""
    words = re.findall(r"[A-Z]?[a-zµμ]+|[A-Z]+", header)
    return re.sub("[µμ]", "u", words[-1]).lower() if len(words) > 1 else ""


def _times(table: Table, headers: dict[str, str], options: ImportOptions) -> dict[str, Floats]:
    """`time_s`, and `duration_s` if the rows are fixations. Untimed rows get NaN."""

    def seconds(role: str) -> Floats:
        header = headers[role]
        if not (
            per_second := PER_SECOND.get(_unit(header), PER_SECOND.get(options.time_unit or ""))
        ):
            raise GazerigError(
                f'{table.path}: column "{header}" does not state its unit. '
                "Give it with --time-unit s, ms, us or ns."
            )
        time_s = table.numbers(header) / per_second
        if (beyond := abs(time_s) > MAX_TIME_S).any():
            problem = "is beyond any clock. Correct it, or check the column's unit."
            raise table.error(table.cells.index[beyond.argmax()], header, problem)
        return time_s

    untimed = np.full(len(table.cells), np.nan)
    lasts = "duration" in headers or {"onset", "offset"} <= headers.keys()
    if options.rate_hz and not lasts:
        return {"time_s": untimed}
    if "time" in headers:
        time_s = seconds("time")
        steps_s = np.diff(time_s)[np.diff(time_s) > 0]
        if not steps_s.size or np.median(steps_s) <= MAX_SAMPLE_STEP_S:
            return {"time_s": time_s}
        if not lasts:
            raise GazerigError(
                f'{table.path}: by column "{headers["time"]}", rows are {np.median(steps_s):g} s '
                "apart, too far for samples. Check its unit; or, if the rows are fixations, "
                "name their durations with --column duration=HEADER."
            )
    elif not lasts:
        raise GazerigError(
            f"{table.path} has no times. For samples, give --column time=HEADER or --rate-hz; "
            "for fixations, --column duration=HEADER."
        )
    start = next((role for role in ("onset", "time") if role in headers), None)
    time_s = seconds(start) if start else untimed
    role = "duration" if "duration" in headers else "offset"
    duration_s = seconds(role) - (time_s if role == "offset" else 0)
    if (backwards := duration_s < 0).any():
        row = table.cells.index[backwards.argmax()]
        raise table.error(row, headers[role], "ends a fixation before it begins. Correct it.")
    if len(duration_s) and (typical_s := np.median(duration_s)) > MAX_TYPICAL_FIXATION_S:
        raise GazerigError(
            f'{table.path}: by "{headers[role]}", a fixation typically lasts {typical_s:g} s. '
            "If those are milliseconds, end the header in _ms."
        )
    return {"time_s": time_s, "duration_s": duration_s}


def _gaze(table: Table, headers: dict[str, str], options: ImportOptions) -> Columns:
    x, y = (table.numbers(headers[axis], allow_missing=True) for axis in "xy")
    unit = options.gaze_unit or ("deg" if _unit(headers["x"]) == "deg" else "px")
    pupil = np.full(len(x), np.nan)
    if "pupil" in headers:
        pupil = table.numbers(headers["pupil"], allow_missing=True)
    lost = is_no_position(x, y)
    for axis in (x, y):
        lost |= np.isin(axis, (*LOST_CODES, *options.missing))
    if unit != "deg" and not (options.origin or "").startswith("centre"):
        lost |= (x == y) & np.isin(x, LOST_PAIRS)
    if (pupil > 0).any():
        lost |= pupil <= 0
    if "valid" in headers:
        lost |= _says(table, headers["valid"], _FALSE)
    missing = np.where(lost, Missing.TRACK_LOST, Missing.NO).astype(np.uint8)
    if "missing" in headers:
        missing[_says(table, headers["missing"], _TRUE)] = Missing.TRACK_LOST
        for reason, code in _REASONS.items():
            missing[_says(table, headers["missing"], reason)] = code
    x[missing > 0] = y[missing > 0] = pupil[pupil <= 0] = np.nan
    x_px, y_px = _to_screen_px(x, y, unit, table.path, options)
    return {"x_px": x_px, "y_px": y_px, "pupil": pupil, "missing": missing}


def _to_screen_px(
    x: Floats, y: Floats, unit: str, path: Path, options: ImportOptions
) -> tuple[Floats, Floats]:
    origin = options.origin or "top-left"
    if unit == "px" and origin == "top-left":
        reach = np.maximum(abs(x), abs(y))[np.isfinite(x)]
        if not options.gaze_unit and reach.size and np.median(reach) <= 1 and (reach % 1).any():
            raise GazerigError(
                f"{path}: its gaze lies between 0 and 1, so it does not look like pixels. "
                "Give --gaze-unit fraction and --screen-px, or else --gaze-unit px."
            )
        return x, y
    screen = options.screen()
    if not options.screen_px:
        raise GazerigError(f"{path}: to make screen pixels of its gaze, give --screen-px.")
    if unit == "deg":
        if not origin.startswith("centre") or not screen.has_degrees:
            raise GazerigError(
                f"{path}: gaze in degrees needs --origin centre (y up) or centre-y-down, and "
                "either --px-per-deg or --screen-cm with --distance-cm."
            )
        return screen.to_px(x, -y if origin == "centre" else y)
    width, height = screen.size_px
    if unit == "fraction":
        x, y = x * width, y * height
    x_px = x + width / 2 if origin.startswith("centre") else x
    origin_y = {"top-left": 0, "bottom-left": height}.get(origin, height / 2)
    return x_px, origin_y + (-y if origin in ("bottom-left", "centre") else y)
