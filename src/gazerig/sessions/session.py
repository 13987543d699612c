"""A stored session, as pandas tables that load on first use."""

from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd

from gazerig.core.arrays import Bools, Floats, Ints
from gazerig.core.errors import GazerigError
from gazerig.core.screen import Screen
from gazerig.sessions import layout, store
from gazerig.sessions.layout import SessionInfo


@dataclass(frozen=True)
class OnlineMaps:
    """The saliency maps computed during one trial, before the integrators, in the order shown."""

    stimulus_frame: Ints
    blanked: Bools  # the eye was shut, so the model saw black
    maps: Floats  # (frames, rows, columns)


@dataclass(frozen=True)
class Session:
    """A recorded or imported session. docs/session-format.md describes its tables."""

    path: Path
    info: SessionInfo

    @property
    def screen(self) -> Screen:
        return self.info.screen

    def table(self, name: str, rows: slice = slice(None)) -> pd.DataFrame:
        """Read a stored table afresh."""
        with store.open_session(self.path) as file:
            return store.read_table(file, name, rows)

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A row per sample and eye, in time order."""
        return self.table("samples")

    @cached_property
    def frames(self) -> pd.DataFrame:
        """A row per flip."""
        return self.table("frames")

    @cached_property
    def trials(self) -> pd.DataFrame:
        """A row per trial, with its variables."""
        return self.table("trials")

    @cached_property
    def events(self) -> pd.DataFrame:
        """A row per eye event, by the default method; an imported fixation table as given."""
        from gazerig.sessions.eye_events import eye_events  # it builds on this module

        return eye_events(self)

    @cached_property
    def messages(self) -> pd.DataFrame:
        """Keys, the operator's commands and notes, warnings, and a tracker's messages."""
        return self.table("messages")

    @cached_property
    def calibrations(self) -> pd.DataFrame:
        """A row per calibration attempt."""
        return self.table("calibrations")

    @cached_property
    def calibration_points(self) -> pd.DataFrame:
        """A row per target of each calibration attempt."""
        return self.table("calibration_points")

    def online_maps(self, trial: int) -> OnlineMaps | None:
        """The maps that were computed while a trial ran, if any were."""
        with store.open_session(self.path) as file:
            if (group := file.get(f"saliency/{trial}")) is None:
                return None
            return OnlineMaps(group["stimulus_frame"][:], group["blanked"][:], group["maps"][:])


def load(path: str | PathLike[str]) -> Session:
    """Open a session, given its folder or its session.h5."""
    folder = Path(path)
    if folder.name == layout.FILE_NAME:
        folder = folder.parent
    if not (folder / layout.FILE_NAME).is_file():
        raise GazerigError(f"{folder} is not a session. Name a folder that holds a session.h5.")
    with store.open_session(folder) as file:
        return Session(folder, SessionInfo.model_validate_json(file["info"][()]))


def load_all(*paths: str | PathLike[str]) -> list[Session]:
    """Open every session at or below each path, once each, in order of name."""
    folders: dict[Path, Path] = {}
    for path in map(Path, paths):
        found = [path] if path.is_file() else sorted(path.rglob(layout.FILE_NAME))
        if not found:
            raise GazerigError(f"No session was found in {path}. Record or import one first.")
        folders |= {file.parent.resolve(): file.parent for file in found}
    return [load(folder) for folder in folders.values()]
