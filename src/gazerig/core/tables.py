"""The one reader of tables that people save: csv, tsv and xlsx.

Cells are read as text, so that an ID such as 007 survives, and become numbers on request. Rows
keep the numbers that a spreadsheet shows, so that every error can name its row and column.
"""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError
from gazerig.core.grids import HEAD_ROWS, header_key, read_text_grid, read_workbook_grid

__all__ = ["TABLE_SUFFIXES", "Table", "Value", "header_key", "parse_value", "read_table"]

Value = str | float | int

TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")

_USUAL_NO_VALUE = ["", ".", "NA", "n/a"]
_NO_VALUE = ["", ".", "-", "na", "n/a", "#n/a", "nan", "-nan", "null", "none", "inf", "-inf"]
_NUMBER = r"[+-]?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?[0-9]+)?"
_GROUPED = r"[+-]?[1-9][0-9]{0,2}([.,][0-9]{3})+"  # 1,234: a thousand and more, or one and a bit
_TOTAL = r"(grand )?totals?:?|sum|summe|gesamt"
_GROUPED_DECIMAL = re.compile(r"[+-]?[1-9][0-9]{0,2}(?:([.,'\s])[0-9]{3})+(?!\1)[.,][0-9]+")
_TO_ASCII = {ord(sign) + 0xFEE0: sign for sign in "0123456789+-.,"} | {0x2212: "-"}  # full width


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
        if (grouped := other.str.fullmatch(_GROUPED)).any() and not _plain_decimals(other).size:
            problem = "could hold decimals or thousands. Save it with no thousands separator."
            raise self.error(grouped.idxmax(), column, problem)
        try:
            numbers = _as_floats(text.mask(text.isin(_USUAL_NO_VALUE)))
        except pa.ArrowInvalid:
            plain = text.str.replace(",", ".")
            odd = text[~plain.str.fullmatch(_NUMBER)]
            mended = {cell: _as_number(cell, self.decimal_mark) for cell in odd.unique()}
            if (bad := odd.isin([cell for cell in mended if mended[cell] is None])).any():
                raise self.error(bad.idxmax(), column, "is not a number. Correct it.") from None
            numbers = _as_floats(plain.mask(text.isin(mended), "nan"))
            numbers[text.isin(mended)] = odd.map(mended)
        missing = ~np.isfinite(numbers)
        if missing.any() and not allow_missing:
            raise self.error(text.index[missing.argmax()], column, "is not a number. Fill it in.")
        numbers[missing] = np.nan
        return numbers

    def values(self, column: str) -> list[Value]:
        """A column of anything: numbers as numbers, unless leading zeros show them to be IDs."""
        text = self.cells[column]
        if (failed := text.str.fullmatch(r"#(DIV/0|REF|VALUE|NUM|NULL)!|#NAME\?")).any():
            raise self.error(failed.idxmax(), column, "is a formula's error. Correct it.")
        if text.str.fullmatch(r"0[0-9]+|[0-9]{16,}").any():
            return list(text)
        return [parse_value(cell, self.decimal_mark) for cell in text]


def parse_value(text: str, decimal_mark: str = ".") -> Value:
    """The number that `text` plainly is, else `text`.

    >>> [parse_value(text, ",") for text in ("5,0", "1.200,5", "12", "007", "1.500", "2e3")]
    [5.0, 1200.5, 12, '007', '1.500', '2e3']
    """
    if decimal_mark not in text and re.fullmatch(_GROUPED, text):
        return text
    number = text.translate(_TO_ASCII)
    if match := _GROUPED_DECIMAL.fullmatch(number):
        number = number.replace(match[1], "").replace(",", ".")
    number = number.replace(decimal_mark, ".")
    if re.fullmatch(r"[+-]?(0|[1-9][0-9]{0,14})", number):
        return int(number)
    is_float = re.fullmatch(r"[+-]?([0-9]*\.[0-9]+|[0-9](\.[0-9]+)?[eE][+-][0-9]{1,2})", number)
    return float(number) if is_float else text


def _as_floats(text: pd.Series) -> Floats:
    numbers: Floats = pa.array(text).cast("double").to_numpy(zero_copy_only=False)
    return numbers.copy()  # Arrow's own may be read-only


def _as_number(cell: str, decimal_mark: str) -> float | None:
    value = np.nan if cell.lower() in _NO_VALUE else parse_value(cell, decimal_mark)
    return None if isinstance(value, str) else value


def _plain_decimals(cells: pd.Series) -> pd.Series:
    """The cells whose mark cannot be a thousands separator."""
    return cells[cells.str.fullmatch(r"-?[0-9]+[.,][0-9]+") & ~cells.str.fullmatch(_GROUPED)]


def read_table(path: Path, expected: Iterable[str] = ()) -> Table:
    """Read a table, leaving out title rows, empty rows and columns with no header.

    `expected` names headers that may occur, which tells the header from a title above it and the
    sheet that holds the table from the others.
    """
    keys = {header_key(name) for name in expected}
    if path.suffix.lower() in (".xls", ".ods", ".numbers"):
        raise GazerigError(f"{path}: this kind of spreadsheet is not read. Save it as xlsx or csv.")
    if path.suffix.lower() in (".xlsx", ".xlsm"):
        grid, separator = read_workbook_grid(path, keys), ""
    else:
        grid, separator = read_text_grid(path, keys)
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
    filled = np.flatnonzero(body.ne("").any(axis="columns"))
    if not len(filled):
        raise GazerigError(f"{path} has no rows below its header. Check that it is the right file.")
    # Usually only the last rows are empty, and a slice copies nothing.
    body = body.iloc[slice(len(filled)) if filled[-1] == len(filled) - 1 else filled]
    table = Table(path, body, _decimal_mark(body, separator))
    if body.iloc[:, 0].tail(2).str.fullmatch(_TOTAL, case=False).tolist() == [False, True]:
        raise table.error(body.index[-1], body.columns[0], "begins a row of totals. Remove it.")
    return table


def _decimal_mark(cells: pd.DataFrame, separator: str) -> str:
    if separator in (",", ""):
        return "."
    clear = _plain_decimals(pd.Series(cells.head(HEAD_ROWS).to_numpy().ravel(), dtype="str"))
    commas = clear.str.contains(",").mean() >= 0.5 if len(clear) else separator == ";"
    return "," if commas else "."
