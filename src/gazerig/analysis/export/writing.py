"""Tables and JSON as text."""

import gzip
import json
import re
from pathlib import Path
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute
import pyarrow.csv

NO_VALUE = "n/a"  # in BIDS
_ROWS_AT_ONCE = 1 << 18


def as_text_cell(text: str) -> str:
    """Marks text that a spreadsheet would run as a formula.

    >>> [as_text_cell(text) for text in ("=1+1", "@cue", "-3.5", "left")]
    ["'=1+1", "'@cue", '-3.5', 'left']
    """
    is_formula = re.match(r"\s*[=+@-].|=", text, re.DOTALL)
    return f"'{text}" if is_formula and not re.fullmatch(r"[+-][0-9.]+", text) else text


def write_comma_separated(rows: pd.DataFrame, path: Path) -> None:
    """UTF-8 with a header. Numbers keep every digit, and a missing one is an empty cell."""
    pyarrow.csv.write_csv(_arrow(rows, one_line=False), path)


def write_tab_separated(rows: pd.DataFrame, path: Path) -> None:
    """As BIDS asks: n/a for no value, and no header in a compressed file."""
    table = _arrow(rows, one_line=True)
    is_compressed = path.suffix == ".gz"
    with path.open("wb") as raw:
        # Neither a name nor a time goes in the gzip header.
        file = gzip.GzipFile("", "wb", 1, raw, mtime=0) if is_compressed else raw
        with file:
            if not is_compressed:
                file.write("\t".join(table.column_names).encode() + b"\n")
            for batch in table.to_batches(_ROWS_AT_ONCE):
                cells = [column.cast(pa.string()).fill_null(NO_VALUE) for column in batch.columns]
                lines = pyarrow.compute.binary_join_element_wise(*cells, "\t").to_pylist()
                file.write("\n".join([*lines, ""]).encode())


def write_json(content: dict[str, Any], path: Path) -> None:
    text = json.dumps(content, indent=2, ensure_ascii=False)
    path.write_text(text + "\n", encoding="utf-8", newline="\n")


def one_line_cell(text: str) -> str:
    """A cell of a BIDS table, whose readers agree on no way of quoting."""
    return as_text_cell(re.sub(r'^"', "'\"", " ".join(text.split()))) or NO_VALUE


def _arrow(rows: pd.DataFrame, one_line: bool) -> pa.Table:
    cell = one_line_cell if one_line else as_text_cell
    columns = []
    for _, column in rows.items():
        if column.dtype.kind in "biuf":
            columns.append(pa.array(column, from_pandas=True))
        else:
            codes, texts = pd.factorize(column)
            words = (text if isinstance(text, str) else str(text).lower() for text in texts)
            cells = pa.array([cell(word) or None for word in words], pa.string())
            columns.append(pa.DictionaryArray.from_arrays(pa.array(codes, mask=codes < 0), cells))
    return pa.table(columns, [cell(name) for name in rows])
