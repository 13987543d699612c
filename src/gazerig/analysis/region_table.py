"""Reading a table of regions of interest. docs/analysis.md describes its columns."""

from pathlib import Path

import numpy as np
import pandas as pd

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError
from gazerig.core.tables import Table, read_table

_HEADERS = {
    "region": ("region", "roi", "aoi", "name", "label"),
    "stimulus": ("stimulus", "image", "clip", "video", "file"),
    "frame": ("frame", "first_frame"),
    "last_frame": ("last_frame",),
    "shape": ("shape",),
    **{f"{side}_px": (f"{side}_px", side) for side in ("left", "top", "width", "height")},
}
_REQUIRED = ("region", "left_px", "top_px", "width_px", "height_px")
_IS_ELLIPSE = {"": False, "rectangle": False, "rect": False, "ellipse": True, "circle": True}


def read_regions(path: Path) -> pd.DataFrame:
    """A row per shape, which holds from `first_frame` to `last_frame`; with no frame, always."""
    table = read_table(path, [header for headers in _HEADERS.values() for header in headers])
    found = {role: header for role, known in _HEADERS.items() if (header := table.find(*known))}
    if missing := [role for role in _REQUIRED if role not in found]:
        raise GazerigError(
            f"{path} has no column {', '.join(missing)}. Give each region a name, and the left, "
            "top, width and height of its box in pixels."
        )
    blank = pd.Series("", table.cells.index, "str")
    names, stimuli, shapes = (
        table.cells[found[role]] if role in found else blank
        for role in ("region", "stimulus", "shape")
    )
    _refuse(table, found["region"], names == "", "names no region. Fill it in.")
    is_ellipse = shapes.str.lower().map(_IS_ELLIPSE)
    _refuse(table, found.get("shape", ""), is_ellipse.isna(), "is not rectangle or ellipse.")
    box = {role: table.numbers(found[role]) for role in _REQUIRED[1:]}
    for side in ("width_px", "height_px"):
        _refuse(table, found[side], box[side] <= 0, "is not above 0. Correct it.")
    first, last = (_frames(table, found.get(role)) for role in ("frame", "last_frame"))
    _refuse(table, found.get("last_frame", ""), last < first, "is before the first frame.")
    return pd.DataFrame(
        {
            "stimulus": stimuli.str.replace("\\", "/"),
            "region": names,
            "first_frame": np.nan_to_num(first),
            "last_frame": np.nan_to_num(np.fmax(first, last), nan=np.inf),
            **box,
            "is_ellipse": is_ellipse,
        }
    )


def _frames(table: Table, header: str | None) -> Floats:
    if header is None:
        return np.full(len(table.cells), np.nan)
    frames = table.numbers(header, allow_missing=True)
    _refuse(table, header, (frames < 0) | (frames % 1 > 0), "is not a frame. Count them from 0.")
    return frames


def _refuse(table: Table, header: str, is_wrong: object, problem: str) -> None:
    if len(rows := table.cells.index[np.asarray(is_wrong)]):
        raise table.error(rows[0], header, problem)
