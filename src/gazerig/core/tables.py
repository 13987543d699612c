"""The one reader of tables that people save: csv, tsv and xlsx.

Cells are read as text, so that an ID such as 007 survives, and become numbers on request. Rows
keep the numbers that a spreadsheet shows, so that every error can name its row and column.
"""

import csv
import gzip
import io
import re
import warnings
import zlib
from collections import Counter
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from statistics import median_low

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError, did_you_mean

Value = str | float | int

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
HEAD_ROWS = 100  # the separator, the header and the decimal mark are judged from these
MAX_COLUMNS = 2000
MAX_FILE_BYTES = 8 << 30

_NO_VALUE = ["", ".", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "inf", "-inf"]
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}([.,][0-9]{3})+"  # 1,234: a thousand and more, or one and a bit


@dataclass(frozen=True)
class Table:
    """The filled rows and named columns of a file."""

    path: Path
    cells: pd.DataFrame  # stripped text, indexed by row number, with the headers as typed
    decimal_mark: str

    def find(self, *names: str) -> str | None:
        """The header of the first of `names` that is present, whatever its case and spacing."""
        headers = {header_key(header): header for header in reversed(self.cells.columns)}
        headers |= {header_key(name): name for name in names if name in self.cells}
        return next((headers[key] for key in map(header_key, names) if key in headers), None)

    def error(self, row: int, column: str, problem: str) -> GazerigError:
        """An error about one cell."""
        cell = self.cells.at[row, column]
        shown = f'"{cell[:60]}"' if cell else "an empty cell"
        return GazerigError(f'{self.path}, row {row}, column "{column}": {shown} {problem}')

    def numbers(self, column: str, *, allow_missing: bool = False) -> Floats:
        """A column that must hold numbers. Blanks, NA and the like are NaN where allowed."""
        text = self.cells[column]
        other = text[text.str.contains("," if self.decimal_mark == "." else ".", regex=False)]
        if len(other) and other.str.fullmatch(_GROUPED).all():
            problem = "could hold decimals or thousands. Save it with no thousands separator."
            raise self.error(other.index[0], column, problem)
        try:
            numbers: Floats = np.array(pa.array(text).cast(pa.float64()))
        except pa.ArrowInvalid:
            text = text.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-")
            is_number = text.str.fullmatch(_NUMBER)
            if not (known := text[~is_number].str.lower().isin(_NO_VALUE)).all():
                raise self.error(known.idxmin(), column, "is not a number. Correct it.") from None
            numbers = np.array(pa.array(text.where(is_number, "nan")).cast(pa.float64()))
        missing = ~np.isfinite(numbers)
        if missing.any() and not allow_missing:
            raise self.error(text.index[missing.argmax()], column, "is not a number. Fill it in.")
        numbers[missing] = np.nan
        return numbers

    def values(self, column: str) -> list[Value]:
        """A column of anything: numbers as numbers, unless leading zeros show them to be IDs."""
        text = self.cells[column]
        if text.str.fullmatch(r"0[0-9]+|[0-9]{16,}").any():
            return list(text)
        return [parse_value(cell, self.decimal_mark) for cell in text]


def parse_value(text: str, decimal_mark: str = ".") -> Value:
    """The number that `text` plainly is, else `text`.

    >>> [parse_value(text, ",") for text in ("5,0", "12", "007", "1.500", "2e3")]
    [5.0, 12, '007', '1.500', '2e3']
    """
    if decimal_mark not in text and re.fullmatch(_GROUPED, text):
        return text
    number = text.replace(decimal_mark, ".").replace("\N{MINUS SIGN}", "-")
    if re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,14})", number):
        return int(number)
    is_float = re.fullmatch(r"[+-]?([0-9]*\.[0-9]+|[0-9](\.[0-9]+)?[eE][+-][0-9]{1,2})", number)
    return float(number) if is_float else text


def header_key(header: str) -> str:
    """What two spellings of a header have in common.

    >>> header_key("Image file") == header_key("imageFile") == header_key("image_file")
    True
    """
    return re.sub(r"[\W_]", "", header).casefold()


def read_bytes(path: Path) -> bytes:
    """A file's contents, unzipped if its name ends in .gz."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            data = bytearray()
            while len(data) <= MAX_FILE_BYTES and (chunk := file.read(1 << 24)):
                data += chunk
    except FileNotFoundError:
        hint = did_you_mean(str(path), map(str, path.parent.glob("*")))
        raise GazerigError(f"{path} was not found.{hint or ' Check the path.'}") from None
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise GazerigError(f"{path} cannot be unzipped ({error}). Copy it again.") from None
    if len(data) > MAX_FILE_BYTES:
        raise GazerigError(f"{path} holds over {MAX_FILE_BYTES >> 30} GB. Split it.")
    return bytes(data)


def decode(data: bytes) -> str:
    """Text saved as Unicode, or by a Western Windows."""
    from bs4 import UnicodeDammit  # slow to import

    return UnicodeDammit(data, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""


def read_table(path: Path, expected: Iterable[str] = ()) -> Table:
    """Read a table, leaving out title rows, empty rows and columns with no header.

    `expected` names headers that may occur, which tells the header from a title above it and the
    sheet that holds the table from the others.
    """
    keys = {header_key(name) for name in expected}
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise GazerigError(f"{path}: this kind of spreadsheet is not read. Save it as xlsx or csv.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        grid, separator = _read_workbook(path, keys), ""
    else:
        grid, separator = _read_text(path, keys)
    grid = grid.apply(lambda column: column.str.strip())
    header, body = grid.iloc[0], grid.iloc[1:]
    header = header[header != ""]
    if all(re.fullmatch(_NUMBER, name) for name in header):
        raise GazerigError(f"{path}, row {grid.index[0]}: add a header row that names the columns.")
    if (repeated := header[header.duplicated()]).size:
        raise GazerigError(
            f'{path}, row {grid.index[0]}: two columns are named "{repeated.iloc[0]}". Rename one.'
        )
    body = body[header.index].set_axis(list(header), axis="columns")
    body = body[body.ne("").any(axis="columns")]
    if body.empty:
        raise GazerigError(f"{path} has no rows below its header. Check that it is the right file.")
    return Table(path, body, _decimal_mark(body, separator))


def _decimal_mark(cells: pd.DataFrame, separator: str) -> str:
    if separator in (",", ""):
        return "."
    head = pd.Series(cells.head(HEAD_ROWS).to_numpy().ravel(), dtype="str")
    clear = head[head.str.fullmatch(r"-?[0-9]+[.,][0-9]+") & ~head.str.fullmatch(_GROUPED)]
    commas = clear.str.contains(",").mean() >= 0.5 if len(clear) else separator == ";"
    return "," if commas else "."


def _extent(row: list[str]) -> int:
    return max((i + 1 for i, cell in enumerate(row) if cell.strip()), default=0)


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
    best = max(sorted({wide, *after_gap}), key=lambda i: _count_known(head[i], keys))
    if not _count_known(head[best], keys):
        best = wide if wide in after_gap else filled[0]
    if len(head[best]) > MAX_COLUMNS:
        raise GazerigError(f"{path} has over {MAX_COLUMNS} columns. Remove those not needed.")
    return best


def _read_text(path: Path, keys: Collection[str]) -> tuple[pd.DataFrame, str]:
    """The rows from the header on, and their separator."""
    # The empty rows added at the end go missing if a quote is left open.
    data = decode(read_bytes(path)).encode() + b"\n\n\n"
    if b"\0" in data:
        raise GazerigError(f"{path} is not a text table. Save it as CSV UTF-8, or as xlsx.")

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
        mended[number] = (cells + [""] * width)[:width]
    if mended:
        rows = pd.DataFrame(list(mended.values()), list(mended), names, "str")
        grid = pd.concat([grid, rows]).sort_index()
    return grid.loc[header_row:]


def _read_workbook(path: Path, keys: Collection[str]) -> pd.DataFrame:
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
    cells = [row[:width] for row in rows[first:]]
    return pd.DataFrame(cells, range(first + 1, len(rows) + 1), dtype="str").fillna("")
