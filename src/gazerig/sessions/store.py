"""Tables to and from session.h5: a group per table, a dataset per column."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import h5py
import numpy as np
import pandas as pd
from numpy.typing import ArrayLike, NDArray

from gazerig.core.errors import GazerigError
from gazerig.sessions import layout
from gazerig.sessions.journal import sync
from gazerig.sessions.layout import SessionInfo

MAX_CHUNK_ROWS = 1 << 16


class SessionWriter:
    """Fills a new session file, a table or a part of one at a time."""

    def __init__(self, file: h5py.File) -> None:
        self.file = file
        self.rows: dict[str, int] = {}

    def append(self, name: str, table: Mapping[str, ArrayLike] | pd.DataFrame) -> None:
        """Add rows to a table. Columns of the layout that are not given take its defaults."""
        given = {column: np.asarray(table[column]) for column in table}
        count = len(next(iter(given.values()), ()))
        if count == 0:
            return
        if name not in self.rows:
            self.file.create_group(name, track_order=True)
        group, start = self.file[name], self.rows.get(name, 0)
        for column, values in _with_defaults(name, given, count).items():
            key = _dataset_name(column)
            if start == 0:
                _create_column(group, key, values)
            else:
                dataset = group[key]
                dataset.resize((start + count,))
                dataset[start:] = values
        self.rows[name] = start + count


def _with_defaults(
    name: str, given: Mapping[str, NDArray[Any]], count: int
) -> dict[str, NDArray[Any]]:
    columns = {}
    for column, default in layout.COLUMNS.get(name, {}).items():
        dtype = np.uint8 if column in layout.LABELS else np.asarray(default).dtype
        values = given.get(column, np.broadcast_to(default, count))
        columns[column] = values if isinstance(default, str) else values.astype(dtype, copy=False)
    columns |= {column: values for column, values in given.items() if column not in columns}
    return {
        column: _as_text(values) if values.dtype.kind in "OUT" else values
        for column, values in columns.items()
    }


def _as_text(values: NDArray[Any]) -> NDArray[np.object_]:
    return np.array(["" if pd.isna(value) else _storable(str(value)) for value in values], object)


def _storable(text: str) -> str:
    return text.replace("\0", "")  # HDF5's strings end at a NUL


def _dataset_name(column: str) -> str:
    """To HDF5 a slash makes a subgroup, and a dot is the group itself."""
    name = _storable(column).replace("/", "\N{DIVISION SLASH}")
    return f"_{name}" if name in ("", ".") else name


def _create_column(group: h5py.Group, column: str, values: NDArray[Any]) -> None:
    is_text = values.dtype == object
    dataset = group.create_dataset(
        column,
        data=values,
        maxshape=(None,),
        chunks=(int(np.clip(len(values), 64, MAX_CHUNK_ROWS)),),
        dtype=h5py.string_dtype() if is_text else values.dtype,
        fletcher32=not is_text,
    )
    if unit := next((u for suffix, u in layout.UNITS.items() if column.endswith(suffix)), None):
        dataset.attrs["unit"] = unit
    if column in layout.LABELS and values.dtype == np.uint8:
        dataset.attrs["labels"] = layout.LABELS[column]


@contextmanager
def write_session(folder: Path, info: SessionInfo) -> Iterator[SessionWriter]:
    """Write `folder`/session.h5, which appears only once it is whole and has been read back."""
    partial = folder / f".{layout.FILE_NAME}.{os.getpid()}.partial"
    try:  # with no locks, which many network disks refuse
        with h5py.File(partial, "w", locking=False) as file:
            file.attrs["format_version"] = layout.FORMAT_VERSION
            file.attrs["coordinates"] = layout.COORDINATES
            file.attrs["simulated"] = int(info.simulated)
            file["info"] = info.model_dump_json()
            writer = SessionWriter(file)
            yield writer
        with h5py.File(partial, locking=False) as file:
            for name, rows in writer.rows.items():
                # Reading a column checks its checksums.
                if any(len(column[:]) != rows for column in file[name].values()):
                    raise GazerigError(f"{partial} did not read back whole. Check the disk.")
        sync(partial)
        partial.replace(folder / layout.FILE_NAME)
    finally:
        partial.unlink(missing_ok=True)


@contextmanager
def open_session(folder: Path) -> Iterator[h5py.File]:
    """Open `folder`/session.h5 for reading, refusing a damaged or newer file."""
    path = folder / layout.FILE_NAME
    try:
        with h5py.File(path, "r", locking=False) as file:
            if (version := file.attrs["format_version"]) > layout.FORMAT_VERSION:
                raise GazerigError(
                    f"{path} has format version {version}, and this gazerig reads up to "
                    f"{layout.FORMAT_VERSION}. Upgrade gazerig."
                )
            yield file
    except (OSError, KeyError) as error:
        raise GazerigError(
            f"{path} is damaged or is not a gazerig session ({error}). Restore it from a copy; "
            "or, if its journal is beside it, move it away and it will be rebuilt."
        ) from None


def read_table(file: h5py.File, name: str, rows: slice = slice(None)) -> pd.DataFrame:
    """A stored table, or some of its rows; empty, with the layout's columns, if none is stored."""
    if name not in file:
        return pd.DataFrame(
            {
                column: _labelled(values, layout.LABELS.get(column))
                for column, values in _with_defaults(name, {}, 0).items()
            }
        )
    columns = {}
    if lacking := sorted(layout.COLUMNS.get(name, {}).keys() - file[name].keys()):
        raise KeyError(f"{name} lacks {', '.join(lacking)}")
    for column, dataset in file[name].items():
        values = dataset.asstr()[rows] if dataset.dtype == object else dataset[rows]
        columns[column] = _labelled(values, dataset.attrs.get("labels"))
    return pd.DataFrame(columns, copy=False)


def _labelled(values: NDArray[Any], labels: list[str] | None) -> Any:
    if labels is not None:
        return pd.Categorical.from_codes(values, labels)
    return pd.array(values, "str") if values.dtype == object else values
