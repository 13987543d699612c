"""A stored session, as pandas tables that load on first use."""

import logging
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path

import pandas as pd
from pydantic import ValidationError

from gazerig.core.arrays import Bools, Floats, Ints
from gazerig.core.errors import GazerigError
from gazerig.core.screen import Rect, Screen
from gazerig.sessions import folders, layout, store
from gazerig.sessions.convert import recover
from gazerig.sessions.layout import SessionInfo


@dataclass(frozen=True)
class OnlineMaps:
    """The saliency maps computed during one trial, before the integrators, in the order shown."""

    stimulus_frame: Ints
    blanked: Bools  # the eye was shut, so the model saw black
    maps: Floats  # (frames, rows, columns)
    tick: Ints  # the row of `frames` after which the paradigm had the map
    rect: Rect  # the part of the screen that the cells cover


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

    def online_map_counts(self) -> dict[int, int]:
        """How many maps each trial has, of those that have any."""
        with store.open_session(self.path) as file:
            return {
                int(trial): len(maps["tick"]) for trial, maps in file.get("saliency", {}).items()
            }

    def online_maps(self, trial: int) -> OnlineMaps | None:
        """The maps that were computed while a trial ran, if any were."""
        with store.open_session(self.path) as file:
            if (group := file.get(f"saliency/{trial}")) is None:
                return None
            columns = {name: dataset[:] for name, dataset in group.items()}
            return OnlineMaps(**columns, rect=Rect(*group.attrs["rect_px"].tolist()))


def load(path: str | PathLike[str]) -> Session:
    """Open a session, given its folder or its session.h5. A crashed one is recovered first."""
    folder = Path(path)
    if folder.name == layout.FILE_NAME:
        folder = folder.parent
    if not (folder / layout.FILE_NAME).is_file():
        if not folders.journals(folder):
            raise GazerigError(f"{folder} is not a session. Name a folder that holds a session.h5.")
        recover(folder)
    with store.open_session(folder) as file:
        description = file["info"][()]
    try:
        return Session(folder, SessionInfo.model_validate_json(description))
    except ValidationError:
        raise damaged(folder, "description") from None


def damaged(folder: Path, part: str) -> GazerigError:
    return GazerigError(f"{folder} is damaged: its {part} cannot be read. Restore it from a copy.")


def find_sessions(path: Path) -> list[Path]:
    """The session folders at or below `path`, by name; but none within another, such as a refit."""
    if (path / layout.FILE_NAME).is_file() or folders.journals(path):
        return [path]
    return [found for child in sorted(path.glob("[!.]*/")) for found in find_sessions(child)]


def load_all(*paths: str | PathLike[str]) -> list[Session]:
    """Open every session at or below each path, once each.

    Within a folder of sessions, one that is still running or that recorded nothing is passed over.
    """
    sessions: dict[Path, Session] = {}
    for path in map(Path, paths):
        found, opened = [path] if path.is_file() else find_sessions(path), []
        for folder in found:
            try:
                opened.append(load(folder))
            except folders.NothingToOpenError as error:
                if len(found) == 1:
                    raise
                logging.getLogger(__name__).warning("Passed over: %s", error)
        if not opened:
            raise GazerigError(f"No session was found in {path}. Record or import one first.")
        sessions |= {session.path.resolve(): session for session in opened}
    _refuse_double_counting(list(sessions.values()))
    return list(sessions.values())


def _refuse_double_counting(sessions: list[Session]) -> None:
    """A refit holds the same viewing as its original and as its other refits."""
    seen: dict[object, Session] = {}
    for session in sessions:
        info = session.info
        first = seen.setdefault((info.participant, info.started, info.seed), session)
        if first is not session and "refit" in first.info.settings | info.settings:
            raise GazerigError(
                f"{first.path} and {session.path} are one recording under two fits, and would be "
                "counted twice. Name only one of them."
            )
