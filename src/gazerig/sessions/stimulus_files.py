"""Finding the file that a trial showed, even after it has moved, and where it was on the screen."""

import math
import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, Literal

from gazerig.core.screen import Rect, Screen
from gazerig.sessions.session import Session
from gazerig.stimuli.files import file_sha256, find_stimuli

REMEDY = "Name the folder that holds the original stimuli with --stimuli."


@dataclass(frozen=True)
class StimulusFile:
    """The file that was shown or, with no `path`, the problem with it."""

    path: Path | None
    sha256: str
    problem: Literal["", "missing", "changed"] = ""


class StimulusFinder:
    """Looks where a session says, then below `folder`. It reads each file once at most."""

    def __init__(self, folder: Path | None = None) -> None:
        self._candidates = find_stimuli(folder) if folder else []
        self._folders = [folder] if folder else []
        self._hashes: dict[Path, str] = {}

    def find(self, session: Session, name: str, sha256: str) -> StimulusFile:
        """The file of a trial's `stimulus` and `stimulus_sha256`; with no hash, by its name."""
        stored = session.info.stimulus_folder
        folders = [*self._folders, *([session.path / stored] if stored else [])]
        # Path.is_file raises on an overlong name, such as the text of a reading trial.
        named = list(filter(os.path.isfile, (folder / name for folder in folders)))
        typed = PurePosixPath(name.replace("\\", "/")).name
        namesakes = self._by_name.get(typed.casefold(), [])
        if sha256 or len(namesakes) == 1:
            named += namesakes
        for path in named:
            if not sha256 or self._hash(path) == sha256:
                return StimulusFile(path, self._hash(path))
        if sha256 and (moved := self._by_hash.get(sha256)):
            return StimulusFile(moved, sha256)
        return StimulusFile(None, sha256, "changed" if named else "missing")

    def _hash(self, path: Path) -> str:
        if path not in self._hashes:
            self._hashes[path] = file_sha256(path)
        return self._hashes[path]

    @cached_property
    def _by_hash(self) -> dict[str, Path]:
        return {self._hash(path): path for path in self._candidates}

    @cached_property
    def _by_name(self) -> dict[str, list[Path]]:
        """With and without the extension, which other programs often leave out."""
        paths: dict[str, list[Path]] = {}
        for path in self._candidates:
            for name in (path.name, path.stem):
                paths.setdefault(name.casefold(), []).append(path)
        return paths


def stimulus_rect(trial: Any, size_px: tuple[int, int], screen: Screen) -> Rect:
    """Where a row of `trials` showed a stimulus of that size.

    An import may not say. Its gaze is then in the stimulus's own pixels if the screen's size is
    unknown; otherwise the stimulus was centred, shrunk to fit and never enlarged.
    """
    if not math.isnan(trial.width_px):
        return Rect(trial.left_px, trial.top_px, trial.width_px, trial.height_px)
    if screen.width_px is None or screen.height_px is None:
        return Rect(0, 0, *size_px)
    scale = min(1, screen.width_px / size_px[0], screen.height_px / size_px[1])
    width, height = scale * size_px[0], scale * size_px[1]
    return Rect((screen.width_px - width) / 2, (screen.height_px - height) / 2, width, height)
