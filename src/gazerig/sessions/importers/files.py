"""Chooses a reader for each file, and writes what they read: every session, or none."""

import re
import shutil
from collections.abc import Iterable, Iterator
from importlib.metadata import version
from itertools import count
from os import PathLike
from pathlib import Path

from gazerig.core.errors import GazerigError
from gazerig.core.tables import TABLE_SUFFIXES
from gazerig.sessions.importers.asc import read_asc
from gazerig.sessions.importers.crcns import read_crcns
from gazerig.sessions.importers.linking import StimulusIndex, trial_rows, within_clips
from gazerig.sessions.importers.options import ImportOptions
from gazerig.sessions.importers.recording import Recording, as_columns
from gazerig.sessions.importers.table import read_tables
from gazerig.sessions.session import Session
from gazerig.sessions.store import write_session

MAX_FOLDER_NAME = 60
_TRACKER_SUFFIXES = (".asc", ".e-ceyes")


def import_files(
    paths: Iterable[str | PathLike[str]],
    out: str | PathLike[str],
    options: ImportOptions | None = None,
) -> list[Session]:
    """Make a session in `out` of each ASC file, and of each participant in other recordings."""
    options = options or ImportOptions()
    found = _expand(map(Path, paths))
    stimuli = options.stimuli or _crcns_stimuli(found)
    files = StimulusIndex(stimuli) if stimuli else None
    folders: list[Path] = []
    sessions = []
    try:
        for recording in _read(found, options):
            folders.append(_new_folder(Path(out), recording.info.participant, folders))
            sessions.append(_write(recording, folders[-1], files, options))
    except BaseException:
        for folder in folders:
            shutil.rmtree(folder)
        raise
    return sessions


def _suffix(path: Path) -> str:
    return Path(path.name.lower().removesuffix(".gz")).suffix


def _expand(paths: Iterable[Path]) -> list[Path]:
    """Each file once. A folder stands for the trackers' files below it, or else for its tables."""
    files: dict[Path, Path] = {}
    for path in paths:
        found = [path]
        if path.is_dir():
            below = sorted(file for file in path.rglob("[!.~]*") if file.is_file())
            kinds = (_TRACKER_SUFFIXES, (".edf",), set(TABLE_SUFFIXES) - {".txt"})
            by_kind = ([file for file in below if _suffix(file) in kind] for kind in kinds)
            if not (found := next(filter(None, by_kind), [])):
                raise GazerigError(f"{path} holds no ASC, CRCNS or table files. Check the path.")
        files |= {file.resolve(): file for file in found}
    for file in files.values():
        if _suffix(file) == ".edf":
            raise GazerigError(
                f"{file} is in EyeLink's closed format. Convert it with edf2asc, from SR "
                "Research's Developers Kit, and import the .asc file."
            )
    return list(files.values())


def _crcns_stimuli(paths: list[Path]) -> Path | None:
    """That data set keeps its clips beside its subjects' folders."""
    beside = (path.resolve().parent.parent for path in paths if _suffix(path) == ".e-ceyes")
    return next((f / "stimuli" for f in beside if any(f.glob("stimuli/*.mpg"))), None)


def _read(paths: list[Path], options: ImportOptions) -> Iterator[Recording]:
    yield from (read_asc(path, options) for path in paths if _suffix(path) == ".asc")
    yield from read_crcns([path for path in paths if _suffix(path) == ".e-ceyes"], options)
    if tables := [path for path in paths if _suffix(path) not in _TRACKER_SUFFIXES]:
        yield from read_tables(tables, options)


def _new_folder(out: Path, participant: str, taken: list[Path]) -> Path:
    """Named after the participant, as every system allows, and apart from the import's others."""
    stem = re.sub(r"[^\w-]+", "_", participant)[:MAX_FOLDER_NAME]
    if re.fullmatch(r"con|prn|aux|nul|com\d|lpt\d|", stem, re.IGNORECASE):
        stem += "_"
    used = {folder.name.casefold() for folder in taken}
    names = (f"{stem}-{number}" if number > 1 else stem for number in count(1))
    folder = out / next(name for name in names if name.casefold() not in used)
    if folder.exists():
        raise GazerigError(f"{folder} already exists. Choose another --out, or move it away.")
    folder.mkdir(parents=True)
    return folder


def _write(
    recording: Recording, folder: Path, files: StimulusIndex | None, options: ImportOptions
) -> Session:
    rows, warnings = trial_rows(recording, files, options.stimulus_px)
    given = options.model_dump(mode="json", exclude_defaults=True, exclude={"stimuli"})
    info = recording.info.model_copy(
        update={
            "stimulus_folder": str(files.folder) if files else "",
            "settings": {"import": recording.info.settings["import"] | given},
            "versions": {"gazerig": version("gazerig")},
            "warnings": (*recording.info.warnings, *warnings),
        }
    )
    tables = {**recording.tables, "trials": as_columns("trials", rows)}
    if files and (frames := tables.get("frames")):
        tables["frames"] = within_clips(frames, rows, files)
    with write_session(folder, info) as writer:
        for name, table in tables.items():
            writer.append(name, table)
    return Session(folder, info)
