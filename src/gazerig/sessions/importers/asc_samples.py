"""The sample lines of an EyeLink ASC file: nearly all of its bytes, so they are parsed in bulk."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError
from gazerig.core.samples import Eye, Missing
from gazerig.sessions.importers.recording import Columns, is_no_position


@dataclass
class Block:
    """One recording, from a START line to its END."""

    line: int
    start_s: float
    eyes: tuple[Eye, ...]
    end_s: float | None = None
    sample_unit: str = "GAZE"  # screen pixels; HREF and PUPIL are the tracker's own
    event_unit: str = "GAZE"
    rate_hz: float | None = None
    prescaler: float = 1.0
    runs: list[tuple[int, memoryview]] = field(default_factory=list)  # first line, and the lines


def split_lines(data: bytes) -> Iterator[tuple[int, bytes | memoryview]]:
    """Each line of text as bytes, and each run of sample lines as one view, by line number."""
    text = np.frombuffer(data, np.uint8)
    starts = np.append(0, np.flatnonzero(text[:-1] == ord("\n")) + 1)
    is_text = text[starts] - np.uint8(ord("0")) > 9
    numbers = np.flatnonzero(is_text | np.append(True, is_text[:-1]))
    edges, view = [*starts[numbers].tolist(), len(data)], memoryview(data)
    for i, (number, as_text) in enumerate(zip(numbers.tolist(), is_text[numbers], strict=True)):
        yield number + 1, (data if as_text else view)[edges[i] : edges[i + 1]]


def block_samples(block: Block, path: Path, after_s: float) -> Columns:
    """A row per sample and eye. Positions are left as the file gives them."""
    eyes = len(block.eyes)
    fields = _parse_regular(b"".join(run for _, run in block.runs), 1 + 3 * eyes)
    if fields is None:
        fields = _parse_by_line(block, path, 1 + 3 * eyes)
    time_ms = fields[0]
    if (wrong := ~(np.diff(time_ms, prepend=after_s * 1000 - 1e-3) >= 0) | np.isinf(time_ms)).any():
        line, _ = list(_lines(block))[wrong.argmax()]
        raise GazerigError(
            f"{path}, line {line}: this sample's time does not follow the one before. "
            "If files were joined, import them one by one; otherwise convert the EDF again."
        )
    if block.rate_hz == 2000 and not (time_ms % 1).any():
        # Unless edf2asc is given -ftime, both samples of a millisecond carry the same time.
        is_second = np.diff(time_ms, prepend=np.nan) == 0
        is_second[:1] = is_second[1:3].tolist() == [False, True]
        time_ms = time_ms + 0.5 * is_second
    x, y, pupil = (fields[first::3].T.ravel() for first in (1, 2, 3))
    lost = is_no_position(x, y) | ((pupil == 0) & (pupil > 0).any())
    return {
        "time_s": np.repeat(time_ms / 1000, eyes),
        "x_px": np.where(lost, np.nan, x / block.prescaler),
        "y_px": np.where(lost, np.nan, y / block.prescaler),
        "pupil": np.where(pupil > 0, pupil, np.nan),
        "eye": np.tile(np.array(block.eyes, np.uint8), len(time_ms)),
        "missing": lost * np.uint8(Missing.TRACK_LOST),
    }


def _parse_regular(lines: bytes, count: int) -> Floats | None:
    """The first `count` columns, as rows; None unless the lines are just as edf2asc wrote them."""
    names = [f"f{column}" for column in range(count)]
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(lines),
            pyarrow.csv.ReadOptions(autogenerate_column_names=True, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter="\t", quote_char=False),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(names, pa.float64()),
                include_columns=names,
                null_values=[".".rjust(width) for width in range(1, 9)],
            ),
        )
    except (pa.ArrowInvalid, pa.ArrowKeyError):
        return None
    fields = np.array([column.to_numpy() for column in table.columns])
    return fields if fields.shape[1] == lines.count(b"\n") else None


def _lines(block: Block) -> Iterator[tuple[int, bytes]]:
    for first, run in block.runs:
        yield from enumerate(bytes(run).split(b"\n")[:-1], first)


def _parse_by_line(block: Block, path: Path, count: int) -> Floats:
    rows = []
    for number, line in _lines(block):
        try:
            row = [np.nan if word == b"." else float(word) for word in line.split()[:count]]
        except ValueError:
            row = []
        if len(row) < count:
            raise GazerigError(
                f'{path}, line {number}: "{line[:60].decode(errors="replace").strip()}" is not a '
                f"sample of {count} numbers, as the block at line {block.line} declares. "
                "Remove the line, or convert the EDF again."
            )
        rows.append(row)
    return np.array(rows, float).reshape(-1, count).T
