"""From a file to a grid of text that begins at its header. `core.tables` builds on it."""

import csv
import gzip
import io
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Collection
from itertools import islice
from pathlib import Path
from statistics import median_low

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gazerig.core.errors import GazerigError, did_you_mean

HEAD_ROWS = 100  # the separator, the header and the decimal mark are judged from these
MAX_COLUMNS = 2000
MAX_FILE_BYTES = 8 << 30


def header_key(header: str) -> str:
    """What two spellings of a header have in common.

    >>> header_key("Image file") == header_key("imageFile") == header_key("image_file")
    True
    """
    return re.sub(r"[\W_]", "", header).casefold()


def read_bytes(path: Path) -> bytes:
    """A file's contents, unzipped if its name ends in .gz."""
    try:
        if path.suffix.lower() == ".gz":
            size, parts = 0, []
            with gzip.open(path) as file:
                while size <= MAX_FILE_BYTES and (part := file.read(1 << 24)):
                    size += len(part)
                    parts.append(part)
        else:
            size = path.stat().st_size
            parts = [path.read_bytes()] if size <= MAX_FILE_BYTES else []
    except FileNotFoundError:
        hint = did_you_mean(str(path), map(str, path.parent.glob("*")))
        raise GazerigError(f"{path} was not found.{hint or ' Check the path.'}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GazerigError(f"{path} cannot be unzipped ({error}). Copy it again.") from None
    if size > MAX_FILE_BYTES:
        raise GazerigError(f"{path} holds over {MAX_FILE_BYTES >> 30} GB. Split it.")
    return b"".join(parts)


def decode(data: bytes) -> str:
    """Text saved as Unicode, or by a Western Windows."""
    from bs4 import UnicodeDammit  # slow to import

    return UnicodeDammit(data or b"\n", user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def _extent(row: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


def _padded(row: list[str], width: int) -> list[str]:
    return (row + [""] * width)[:width]


def _count_known(row: list[str], keys: Collection[str]) -> int:
    return sum(header_key(cell) in keys for cell in row)


def _find_header(head: list[list[str]], keys: Collection[str], path: Path) -> int:
    """The header is the first row, unless that is a comment or a title of one or two cells."""
    filled = [
        i for i, row in enumerate(head) if _extent(row) and not row[0].startswith(("# ", "sep="))
    ] or [i for i, row in enumerate(head) if _extent(row)]
    if not filled:
        raise GazerigError(f"{path} is empty. Check that it is the right file.")
    full_width = min(3, median_low(_extent(head[i]) for i in filled))
    wide = next(i for i in filled if _extent(head[i]) >= full_width)
    last = next((i for i in filled if _extent(head[i]) > 2), filled[-1])
    after_gap = [i for i in filled if i <= last and i - 1 not in filled]
    # A row of merged headings, such as "Gaze" over x and y, has gaps.
    below = [wide + 1] if wide + 1 in filled and "" in head[wide][1 : _extent(head[wide])] else []
    best = max(sorted({wide, *below, *after_gap}), key=lambda i: _count_known(head[i], keys))
    if not _count_known(head[best], keys):
        best = wide if wide in after_gap else filled[0]
    if len(head[best]) > MAX_COLUMNS:
        raise GazerigError(f"{path} has over {MAX_COLUMNS} columns. Remove those not needed.")
    return best


def read_text_grid(path: Path, keys: Collection[str]) -> tuple[pd.DataFrame, str]:
    """The rows from the header on, and their separator."""
    # The empty rows added at the end go missing if a quote is left open.
    data = decode(read_bytes(path)).encode() + b"\n\n\n"
    if b"\0" in data or "\N{REPLACEMENT CHARACTER}".encode() in data:
        raise GazerigError(f"{path} is not text in a known encoding. Save it as CSV UTF-8.")

    def head(separator: str) -> list[list[str]]:
        lines = io.TextIOWrapper(io.BytesIO(data), "utf-8", newline="")
        return list(islice(csv.reader(lines, delimiter=separator), HEAD_ROWS))

    def regularity(separator: str) -> int:
        widths = Counter(len(row) for row in head(separator) if _extent(row))
        rows = max((count for width, count in widths.items() if width > 1), default=0)
        named = any(len(row) > 1 and _count_known(row, keys) for row in head(separator))
        return rows + HEAD_ROWS * named

    try:
        separator = max("\t;,|", key=regularity)
        first = _find_header(head(separator), keys, path)
        grid = _split(data, separator, len(head(separator)[first]), first + 1, path)
    except (csv.Error, pa.ArrowInvalid) as error:
        raise GazerigError(f"{path} is not a table ({error}). Check its quotes.") from None
    if _extent(list(grid.iloc[-1])):
        raise GazerigError(f"{path}, row {grid.index[-1]}: a quote is left open. Close it.")
    return grid, separator


def _split(data: bytes, separator: str, width: int, header_row: int, path: Path) -> pd.DataFrame:
    ragged: dict[int, str] = {}

    def set_aside(row: pyarrow.csv.InvalidRow) -> str:
        ragged[row.number] = row.text
        return "skip"

    names = [str(column) for column in range(width)]
    grid = pyarrow.csv.read_csv(
        pa.BufferReader(data),
        pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
        pyarrow.csv.ParseOptions(
            delimiter=separator,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=set_aside,
        ),
        pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.large_string())),
    ).to_pandas()
    grid.index = np.delete(np.arange(1, len(grid) + len(ragged) + 1), [n - 1 for n in ragged])
    mended = {}
    for number, text in ragged.items():
        cells = next(csv.reader([text], delimiter=separator, skipinitialspace=True))
        if number > header_row and _extent(cells) > width:
            raise GazerigError(
                f"{path}, row {number}, column {width + 1}: the header has only {width} columns. "
                f'Put quotes around any cell that holds a "{separator}".'
            )
        mended[number] = _padded(cells, width)
    if mended:
        rows = pd.DataFrame(list(mended.values()), list(mended), names, "str")
        grid = pd.concat([grid, rows]).sort_index()
    return grid.loc[header_row:]


def read_workbook_grid(path: Path, keys: Collection[str]) -> pd.DataFrame:
    """The rows, from the header on, of the first sheet that has an expected header, or any."""
    import openpyxl  # slow to import

    data, sheets = io.BytesIO(read_bytes(path)), []
    try:
        with warnings.catch_warnings(action="ignore"):  # about styles that it would not save
            for sheet in openpyxl.load_workbook(data, read_only=True, data_only=True).worksheets:
                sheet.reset_dimensions()
                rows = [["" if cell is None else str(cell) for cell in row] for row in sheet.values]
                if sheet.sheet_state == "visible" and any(map(any, rows)):
                    sheets.append(rows)
    except Exception as error:  # openpyxl passes on whatever zipfile and its XML parser raise
        raise GazerigError(f"{path} is not a readable workbook ({error}). Save it again.") from None
    tables = [(rows, _find_header(rows[:HEAD_ROWS], keys, path)) for rows in sheets or [[]]]
    rows, first = max(tables, key=lambda table: _count_known(table[0][table[1]], keys) > 0)
    width = _extent(rows[first])
    cells = [_padded(row, width) for row in rows[first:]]
    return pd.DataFrame(cells, range(first + 1, len(rows) + 1), dtype="str")
