"""What every reader returns: a session in memory, not yet tied to its stimulus files."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from gazerig.core.arrays import Bools, Floats, Ints
from gazerig.core.errors import GazerigError
from gazerig.core.tables import Value
from gazerig.sessions import layout
from gazerig.sessions.importers.options import ImportOptions
from gazerig.sessions.layout import SessionInfo

Columns = dict[str, NDArray[Any]]

TRIAL_GAP_S = 1.0  # between trials that had no common clock
LOST_BEYOND_PX = 1e6  # EyeLink writes 1e8 for no gaze


@dataclass(frozen=True)
class Placement:
    """Where a file says that a stimulus was: the point `share` across it lay at (x_px, y_px)."""

    x_px: float
    y_px: float
    share: float  # 0 for the top left corner, 0.5 for the centre
    size_px: tuple[float, float] | None = None


@dataclass(frozen=True)
class Trial:
    start_s: float
    onset_s: float
    offset_s: float
    end_s: float
    stimulus: str = ""  # as the file names it
    stimulus_class: str = ""
    placement: Placement | None = None
    outcome: str = "completed"
    calibration: int = layout.NONE
    variables: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Recording:
    info: SessionInfo
    trials: Sequence[Trial]  # numbered from 1, in this order
    tables: Mapping[str, Columns]


def as_columns(table: str, rows: Sequence[Mapping[str, Any]]) -> Columns:
    """Rows as columns. What a row lacks takes the layout's default, else NaN or empty text."""
    columns = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        default = layout.COLUMNS[table].get(name, "")
        values = [row.get(name, default) for row in rows]
        if default != "" or name not in layout.COLUMNS[table]:
            numbers = [np.nan if value == "" else value for value in values]
            if not any(isinstance(value, str) for value in numbers):
                columns[name] = np.array(numbers)
                continue
        columns[name] = np.array(values, object)
    return columns


def join(parts: Sequence[Columns]) -> Columns:
    """Tables of numbers, one below the other. A column that a part lacks is NaN there."""
    names = dict.fromkeys(name for part in parts for name in part)
    sizes = [len(next(iter(part.values()), ())) for part in parts]
    return {
        name: np.concatenate(
            [
                part[name] if name in part else np.full(size, np.nan)
                for part, size in zip(parts, sizes, strict=True)
                if size or name in part
            ]
        )
        for name in names
    }


def is_no_position(x: Floats, y: Floats) -> Bools:
    lost: Bools = ~(np.maximum(abs(x), abs(y)) < LOST_BEYOND_PX)
    return lost


def frames_table(trial: int, time_s: ArrayLike, stimulus_frame: ArrayLike) -> Columns:
    """The rows of `frames` for a clip whose frames appeared at known times."""
    time_s = np.asarray(time_s)
    return {
        "trial": np.full(len(time_s), trial),
        "time_s": time_s,
        "stimulus_frame": np.asarray(stimulus_frame),
    }


def trial_at(trials: Sequence[Trial], time_s: ArrayLike) -> Ints:
    """The number of the trial that was running at each time."""
    number = np.searchsorted([trial.start_s for trial in trials], time_s, side="right")
    ends_s = np.array([-np.inf, *(trial.end_s for trial in trials)])
    return np.where(time_s <= ends_s[number], number, layout.NONE)


def names_from_path(path: Path, options: ImportOptions) -> dict[str, str]:
    """The participant, and perhaps the stimulus, of a file whose content names neither."""
    stem = Path(path.stem).stem if path.suffix.lower() == ".gz" else path.stem
    names = {"participant": stem}
    if options.names:
        pattern = re.escape(options.names).replace(r"\*", ".*?")
        for role in ("participant", "stimulus"):
            pattern = pattern.replace(rf"\{{{role}\}}", f"(?P<{role}>.+?)", 1)
        if not (match := re.fullmatch(pattern, stem)):
            raise GazerigError(
                f'"{stem}" does not fit --names "{options.names}". Write the name without its '
                "extension, using {participant}, {stimulus} and *."
            )
        names |= match.groupdict()
    return names | ({"participant": options.participant} if options.participant else {})
