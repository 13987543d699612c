"""Writing a page as report.html, summary.json, tables/ and figures/."""

import base64
import json
import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache
from importlib.metadata import version
from os import PathLike
from pathlib import Path
from typing import Any, Self

import jinja2
import numpy as np
import pandas as pd

from gazerig.analysis.export.writing import write_comma_separated, write_json
from gazerig.analysis.pages import drawing, wording
from gazerig.analysis.pages.page import PAPER, Page, Plot, Table, Verdict
from gazerig.core.errors import GazerigError
from gazerig.core.staging import files_below, staging

REPORT, SUMMARY = "report.html", "summary.json"
OPEN_ROWS = 12  # of a long table, whose other rows are folded away
SHOWN_ROWS = 1000  # any more are only in its file


@dataclass(frozen=True)
class Results:
    """What was found and, unless no folder was asked for, where its report.html is."""

    summary: Mapping[str, Any]
    tables: Mapping[str, pd.DataFrame]
    verdict: Verdict
    simulated: bool
    path: Path | None

    @classmethod
    def of(cls, page: Page, out: str | PathLike[str] | None) -> Self:
        path = Path(out, REPORT) if out else None
        return cls(page.summary, page.tables, page.verdict, page.simulated, path)


@contextmanager
def staged(out: Path, kind: str) -> Iterator[Path]:
    """A folder to write in, whose files move to `out` once all are whole.

    They replace an earlier output of the same kind, and nothing else.
    """
    if out.is_file():
        raise GazerigError(f"{out} is a file. Give --out a folder.")
    earlier = _earlier_files(out, kind)
    _refuse_to_replace(out, {REPORT, SUMMARY} - earlier)
    with staging(out, obsolete=earlier) as folder:
        yield folder
        files = files_below(folder)
        _refuse_to_replace(out, set(files) - earlier)
        summary = json.loads((folder / SUMMARY).read_text(encoding="utf-8"))
        write_json({"analysis": kind, **summary, "files": files}, folder / SUMMARY)


def _earlier_files(out: Path, kind: str) -> set[str]:
    try:
        summary = json.loads((out / SUMMARY).read_text(encoding="utf-8"))
        listed = set(summary["files"] if summary["analysis"] == kind else ())
    except (OSError, ValueError, LookupError, TypeError):
        return set()
    return listed & set(files_below(out))


def _refuse_to_replace(out: Path, files: set[str]) -> None:
    if taken := sorted(file for file in files if (out / file).exists()):
        raise GazerigError(
            f"{out / taken[0]} exists, and is not from an earlier run of this analysis. "
            "Choose another folder with --out."
        )


def write_page(page: Page, folder: Path, formats: Sequence[str] = ("png", "pdf")) -> None:
    """Write every file of a page. report.html holds its own pictures, and can be sent alone."""
    for part in ("tables", "figures"):
        (folder / part).mkdir(parents=True, exist_ok=True)
    pictures = {}
    for block in page.blocks:
        if isinstance(block, Table):
            is_unmarked = page.simulated and "simulated" not in block.rows
            rows = block.rows.assign(simulated=True) if is_unmarked else block.rows
            write_comma_separated(rows, folder / "tables" / f"{block.name}.csv")
        elif isinstance(block, Plot):
            files = drawing.render(block, formats, page.simulated)
            pictures[block.name] = files["png"]
            for suffix, data in files.items():
                (folder / "figures" / f"{block.name}.{suffix}").write_bytes(data)
    about = {"simulated": page.simulated, "gazerig": version("gazerig")}
    write_json(_plain({**about, **page.summary}), folder / SUMMARY)
    html = _template().render(page=page, pictures=pictures, version=about["gazerig"])
    (folder / REPORT).write_text(html, encoding="utf-8")


def _plain(value: Any) -> Any:
    """JSON has no NumPy types, and no NaN."""
    if isinstance(value, Mapping):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if isinstance(value, np.generic):
        value = value.item()
    return None if isinstance(value, float) and not math.isfinite(value) else value


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gazerig.analysis.pages", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.globals |= {"OPEN_ROWS": OPEN_ROWS, "SHOWN_ROWS": SHOWN_ROWS}
    environment.filters |= {
        "base64": lambda data: base64.b64encode(data).decode(),
        "kind": lambda block: type(block).__name__,
        "is_text": pd.api.types.is_string_dtype,
        "cells": _cells,
    }
    return environment.get_template("page.html")


def _cells(table: Table, start: int, stop: int) -> list[list[tuple[str, str]]]:
    """Each shown cell's text, and the paper's own value of it if there is one."""
    return [
        [
            (
                wording.cell(column, row[column]),
                "" if pd.isna(paper := row.get(PAPER + column)) else wording.cell(column, paper),
            )
            for column in table.columns
        ]
        for row in table.rows.iloc[start:stop].to_dict("records")
    ]
