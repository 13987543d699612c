"""Tables and JSON as text."""

import gzip
import json
import re
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gazerig.core.parallel import core_count, threaded_map

NO_VALUE = "n/a"  # in BIDS
_ROWS_AT_ONCE = 1 << 15


def as_text_cell(text: str) -> str:
    """Marks text that a spreadsheet would run as a formula.

    >>> [as_text_cell(text) for text in ("=1+1", "@cue", "-3.5", "left")]
    ["'=1+1", "'@cue", '-3.5', 'left']
    """
    is_formula = re.match(r"\s*[=+@-].|=", text, re.DOTALL)
    return f"'{text}" if is_formula and not re.fullmatch(r"[+-][0-9.]+", text) else text


def one_line_cell(text: str) -> str:
    """A cell of a BIDS table, whose readers agree on no way of quoting."""
    return as_text_cell(re.sub(r'^"', "'\"", " ".join(text.split()))) or NO_VALUE


def _quoted_cell(text: str) -> str:
    # Semicolons and tabs too: a spreadsheet in another country splits at those.
    text = as_text_cell(text)
    return '"{}"'.format(text.replace('"', '""')) if re.search(r'[",;\t\r\n]', text) else text


def write_comma_separated(rows: pd.DataFrame, path: Path) -> None:
    """UTF-8 with a header. Numbers keep every digit, and a missing one is an empty cell."""
    with path.open("wb") as file:
        file.write(",".join(map(_quoted_cell, rows)).encode() + b"\n")
        file.writelines(_lines(rows, ",", _quoted_cell))


def write_tab_separated(rows: pd.DataFrame, path: Path) -> None:
    """As BIDS asks: n/a for no value, and no header in a compressed file."""
    with path.open("wb") as file:
        if path.suffix == ".gz":
            # Neither a name nor a time goes in the gzip header.
            with gzip.GzipFile("", "wb", 1, file, mtime=0) as zipped:
                zipped.writelines(_lines(rows, "\t", one_line_cell))
        else:
            file.write("\t".join(map(one_line_cell, rows)).encode() + b"\n")
            file.writelines(_lines(rows, "\t", one_line_cell))


def write_json(content: dict[str, Any], path: Path) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def _lines(rows: pd.DataFrame, separator: str, cell: Callable[[str], str]) -> Iterator[bytes]:
    def as_text(part: pd.DataFrame) -> pa.Buffer:
        cells = [_cells(column, cell).fill_null(cell("")) for _, column in part.items()]
        lines = pc.binary_join_element_wise(*cells, separator)
        return pc.binary_join(pa.ListArray.from_arrays([0, len(lines)], lines), "\n")[0].as_buffer()

    parts = (rows.iloc[at : at + _ROWS_AT_ONCE] for at in range(0, len(rows), _ROWS_AT_ONCE))
    for text in threaded_map(as_text, parts, core_count()):
        yield from (text, b"\n")


def _cells(column: pd.Series, cell: Callable[[str], str]) -> pa.Array:
    if column.dtype.kind not in "biuf":
        codes, texts = pd.factorize(column)
        cells = pa.array([cell(str(text)) for text in texts], pa.string())
        return cells.take(pa.array(codes, mask=codes < 0))
    numbers = pa.array(column, from_pandas=True)
    cells = numbers.cast(pa.string())
    if column.dtype.kind != "f":
        return cells
    # 240.0, not 240: readers take a column's type from its first rows.
    is_whole = pc.ascii_is_decimal(pc.ascii_ltrim(cells, "-"))
    return pc.binary_join_element_wise(cells, pc.if_else(is_whole, ".0", ""), "")
