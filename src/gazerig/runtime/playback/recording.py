"""A session opened for replay. Only the trial that is asked for is read."""

from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from pydantic import ValidationError

from gazerig.core.arrays import Floats, Ints
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Media, rgb_of
from gazerig.render.pictures import Pictures
from gazerig.runtime.resume import designs_of
from gazerig.sessions import layout, store
from gazerig.sessions.session import Session, damaged
from gazerig.sessions.stimulus_files import StimulusFinder
from gazerig.stimuli.clips import ClipInfo, probe_clip
from gazerig.stimuli.files import is_clip
from gazerig.stimuli.images import image_size

_PROBLEMS = {"missing": "was not found", "changed": "has changed since it was shown"}


@lru_cache(16)
def _probed(path: Path, modified_ns: int) -> ClipInfo:
    """Once for all the observers of a clip."""
    return probe_clip(path)


@dataclass(frozen=True)
class TrialOnly(Session):
    """A session whose tables hold the rows of one trial."""

    trial: int
    trial_columns: dict[str, Ints] = field(compare=False, repr=False)  # a cache, for all trials

    def rows(self, name: str) -> Ints:
        """Where the trial's rows are in a stored table."""
        if name not in self.trial_columns:
            with store.open_session(self.path) as file:
                self.trial_columns[name] = file.get(f"{name}/trial", np.empty(0, int))[:]
        return np.flatnonzero(self.trial_columns[name] == self.trial)

    def table(self, name: str, rows: slice = slice(None)) -> pd.DataFrame:
        own = self.rows(name)
        first, stop = (own[0], own[-1] + 1) if len(own) else (0, 0)
        spanned = super().table(name, slice(first, stop))
        return spanned.iloc[own - first].reset_index(drop=True).iloc[rows]


class Recording:
    def __init__(self, session: Session, finder: StimulusFinder) -> None:
        self.session, self.finder = session, finder
        self.background = session.info.settings.get("protocol", {}).get("background", "#808080")
        self.pictures = Pictures(self.path_of, rgb_of(self.background))
        self._trial_columns: dict[str, Ints] = {}

    @cached_property
    def trials(self) -> dict[int, Any]:
        """Rows by number. A recording with no trials is taken whole, as one."""
        trials = self.session.trials
        table = trials if len(trials) else pd.DataFrame([layout.COLUMNS["trials"]])
        return {row.trial: row for row in table[list(layout.COLUMNS["trials"])].itertuples()}

    @cached_property
    def catalogue(self) -> dict[str, Media]:
        """What a recorded session could show; empty for an import."""
        if self.session.info.source not in ("live", "mock"):
            return {}
        try:
            return designs_of(self.session)[0].catalogue
        except (KeyError, ValidationError):
            raise damaged(self.session.path, "design") from None

    def only(self, trial: int) -> TrialOnly:
        if trial not in self.trials:
            raise GazerigError(
                f"{self.session.path} has no trial {trial}. "
                f"Give one from {min(self.trials)} to {max(self.trials)}."
            )
        return TrialOnly(self.session.path, self.session.info, trial, self._trial_columns)

    def path_of(self, media: Media) -> Path:
        """The very file that was shown, wherever it now is."""
        found = self.finder.find(self.session, media.name, media.sha256)
        if found.path is None:
            raise GazerigError(f"{media.name} {_PROBLEMS[found.problem]}.")
        return found.path

    def stimulus(self, trial: int) -> tuple[Media | None, Floats]:
        """A trial's stimulus, and when its frames begin if only the file can tell."""
        row, at_once = self.trials[trial], np.zeros(1)
        if not row.stimulus or row.stimulus in self.catalogue:
            return self.catalogue.get(row.stimulus), at_once
        named = Media(row.stimulus, row.stimulus_sha256, 0, 0)
        try:
            path = self.path_of(named)
            if not is_clip(path):
                return Media(named.name, named.sha256, *image_size(path)), at_once
            clip = _probed(path, path.stat().st_mtime_ns)
        except GazerigError:  # `pictures` will say why
            return named, at_once
        size = (clip.width_px, clip.height_px, clip.frame_count, clip.duration_s)
        return Media(named.name, named.sha256, *size), clip.frame_times_s
