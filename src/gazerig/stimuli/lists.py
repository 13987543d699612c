"""What to show: the files in a folder, or the rows of a list."""

import os
import unicodedata
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.tables import Table, Value, header_key, read_table
from gazerig.stimuli.files import CLIP_SUFFIXES, IMAGE_SUFFIXES, find_stimuli

STIMULUS_HEADERS = (
    *(
        f"{kind} {noun}".strip()
        for kind in ("stimulus", "stim", "image", "img", "picture", "clip", "movie", "video")
        for noun in ("file", "file name", "path", "", "name")
    ),
    *("file", "file name", "file path", "path", "stimuli", "stims", "images"),
)
CLASS_HEADERS = ("stimulus_class", "class", "image class", "clip class", "category")
MAX_SUGGESTIONS = 30  # each searches the whole folder

_MAY_HOLD_WORDS = ("stimulus", "stim", "stimuli", "stims", "stimulusname", "stimname", "path")
_SUFFIXES = tuple(IMAGE_SUFFIXES | CLIP_SUFFIXES)


@dataclass(frozen=True)
class Stimulus:
    """One file of a folder, or one row of a list."""

    name: str  # its path below the stimulus folder; "" for a row of a plain conditions table
    path: Path | None
    stimulus_class: str = ""
    variables: dict[str, Value] = field(default_factory=dict, hash=False)


def stimulus_class(name: str, listed: str = "") -> str:
    """The class that a list gives, else the subfolder, else the name without trailing digits.

    >>> stimulus_class("fractals/01.png"), stimulus_class("beverly01.mpg")
    ('fractals', 'beverly')
    >>> stimulus_class("fractals/01.png", listed="practice"), stimulus_class("1001.jpg")
    ('practice', '')
    """
    path = PurePosixPath(name)
    subfolder = "/".join(part for part in path.parent.parts if part not in ("..", "/"))
    return listed or subfolder or path.stem.rstrip("0123456789").rstrip(" _-.")


def stimulus_folder(source: Path) -> Path:
    """The folder that the names of `source`'s stimuli start from."""
    return source if source.is_dir() else source.parent


def read_stimuli(source: Path) -> list[Stimulus]:
    """The images and clips below a folder, by name, or the rows of a csv or xlsx list, in order."""
    if not source.is_dir():
        return _read_list(source)
    names = [path.relative_to(source).as_posix() for path in find_stimuli(source)]
    if not names:
        raise GazerigError(f"{source} holds no images or clips. Check the path.")
    return [Stimulus(name, source / name, stimulus_class(name)) for name in names]


def _read_list(source: Path) -> list[Stimulus]:
    if source.suffix.lower() in _SUFFIXES:
        raise GazerigError(f"{source} is a single stimulus. Name its folder, or a list.")
    table = read_table(source, (*STIMULUS_HEADERS, *CLASS_HEADERS))
    file_column, class_column = _file_column(table), table.find(*CLASS_HEADERS)
    blank = [""] * len(table.cells)
    names = _find_files(table, file_column) if file_column else blank
    classes = table.cells[class_column] if class_column else blank
    extras = {
        header: table.values(header)
        for header in table.cells
        if header not in (file_column, "stimulus_class")
    }
    return [
        Stimulus(
            name,
            source.parent / name if name else None,
            stimulus_class(name, listed),
            {header: values[row] for header, values in extras.items()},
        )
        for row, (name, listed) in enumerate(zip(names, classes, strict=True))
    ]


def _file_column(table: Table) -> str | None:
    """The column of files. One headed "stimulus" may instead hold words to show."""
    headers = [header for name in STIMULUS_HEADERS if (header := table.find(name))]
    for header in headers:
        if table.cells[header].str.lower().str.endswith(_SUFFIXES).any():
            return header
    return next((header for header in headers if header_key(header) not in _MAY_HOLD_WORDS), None)


def _find_files(table: Table, column: str) -> list[str]:
    """Each row's file as a name below the list's folder, naming all that are missing at once."""
    folder = table.path.parent
    names = {row: _name_on_disk(folder, typed) for row, typed in table.cells[column].items()}
    missing = [row for row, name in names.items() if not name]
    if not missing:
        return list(names.values())
    known = [path.relative_to(folder).as_posix() for path in find_stimuli(folder)]
    lines: list[str] = []
    for row in missing:
        typed = table.cells.at[row, column].replace("\\", "/")
        hint = did_you_mean(typed, known) if len(lines) < MAX_SUGGESTIONS else ""
        remedy = hint or " Paths start from the list's folder."
        if typed:
            lines.append(f'{table.path}, row {row}: "{typed}" was not found.{remedy}')
        else:
            lines.append(str(table.error(row, column, "names no file. Fill it in.")))
    raise GazerigError("\n".join(lines))


def _name_on_disk(folder: Path, typed: str) -> str:
    """Empty if there is no such file. macOS and Windows spell accented letters differently."""
    typed = typed.replace("\\", "/")
    for name in (typed, unicodedata.normalize("NFC", typed), unicodedata.normalize("NFD", typed)):
        path = folder / name
        if os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises on an overlong name)
            same_drive = path.absolute().drive == folder.absolute().drive
            return Path(os.path.relpath(path, folder) if same_drive else path).as_posix()
    return ""
