"""What each trial showed: which stimulus, where, and which frame when."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gazerig.core.arrays import Floats, Ints, Pixels
from gazerig.core.errors import GazerigError
from gazerig.core.scene import rgb_of
from gazerig.sessions.layout import NONE
from gazerig.sessions.quality import stimulus_span_s
from gazerig.sessions.session import Session
from gazerig.sessions.stimulus_files import StimulusFinder, stimulus_rect
from gazerig.stimuli.clips import ClipInfo, RgbConverter, decoded_frames, probe_clip
from gazerig.stimuli.files import is_clip
from gazerig.stimuli.images import MID_GREY, image_size, read_image

RECT = ["left_px", "top_px", "width_px", "height_px"]


@dataclass(frozen=True)
class Stimulus:
    """A file that was found and can be read."""

    path: Path
    sha256: str
    size_px: tuple[int, int]
    clip: ClipInfo | None
    background: tuple[int, int, int]  # what showed through a transparent image

    def picture(self, width_px: int, frame: int = 0) -> Pixels:
        """The image, or a frame of the clip, at a given width."""
        size_px = width_px, max(1, round(width_px * self.size_px[1] / self.size_px[0]))
        if self.clip is None:
            import cv2  # slow to import

            picture = read_image(self.path, self.background, enough_px=max(size_px))
            small = cv2.resize(picture, size_px, interpolation=cv2.INTER_AREA)
            return np.asarray(small, np.uint8)
        frames = decoded_frames(self.path)
        for _ in range(frame):
            next(frames)
        return RgbConverter(self.clip, size_px)(next(frames))


class Frames(NamedTuple):
    """The frames of a clip that were on screen, in order, each from its first flip."""

    number: Ints
    onset_s: Floats

    def at(self, time_s: Floats) -> Ints:
        return self.number[np.maximum(self.onset_s.searchsorted(time_s, "right") - 1, 0)]


class Library:
    """Finds and probes the stimuli of any number of sessions, each once."""

    def __init__(self, folder: Path | None) -> None:
        self._finder = StimulusFinder(folder)
        self._probed: dict[tuple[Path, str | None], tuple[Stimulus | None, str]] = {}

    def placed_trials(self, session: Session) -> pd.DataFrame:
        """The trials with their `file` or else its `problem`, their rectangles and their spans.

        Where a trial does not say when its stimulus showed, it showed throughout; a clip with no
        flips recorded ended with its last frame.
        """
        onset_s, offset_s = stimulus_span_s(session.trials)
        trials = session.trials.assign(onset_s=onset_s, offset_s=offset_s)
        found = [self._find(session, trial) for trial in trials.itertuples()]
        rects, offsets_s = trials[RECT].to_numpy(copy=True), trials.offset_s.to_numpy(copy=True)
        for row, (trial, (file, _)) in enumerate(zip(trials.itertuples(), found, strict=True)):
            if file:
                rects[row] = stimulus_rect(trial, file.size_px, session.screen)
            if file and file.clip and session.frames.empty:
                offsets_s[row] = np.fmin(trial.offset_s, trial.onset_s + file.clip.duration_s)
        return trials.assign(
            file=pd.array([file for file, _ in found], object),
            problem=pd.array([problem for _, problem in found], "str"),
            offset_s=offsets_s,
            **dict(zip(RECT, rects.T, strict=True)),
        )

    def _find(self, session: Session, trial: Any) -> tuple[Stimulus | None, str]:
        if not trial.stimulus:
            return None, ""
        file = self._finder.find(session, trial.stimulus, trial.stimulus_sha256)
        if file.path is None:
            return None, f"stimulus file {file.problem}"
        color = session.info.settings.get("protocol", {}).get("background")
        if (key := (file.path, color)) not in self._probed:
            try:
                clip = probe_clip(file.path) if is_clip(file.path) else None
                size_px = (clip.width_px, clip.height_px) if clip else image_size(file.path)
                background = rgb_of(color) if color else MID_GREY
                stimulus = Stimulus(file.path.absolute(), file.sha256, size_px, clip, background)
                self._probed[key] = stimulus, ""
            except GazerigError:
                self._probed[key] = None, "stimulus file damaged"
        return self._probed[key]


def shown_frames(session: Session, trials: pd.DataFrame) -> Iterator[Frames | None]:
    """Each placed trial's recorded flips, else its clip's own times from the onset."""
    flips = session.frames[["trial", "time_s", "stimulus_frame"]]
    flips = flips[flips.stimulus_frame != NONE]
    numbers, times_s = flips.stimulus_frame.to_numpy(), flips.time_s.to_numpy()
    rows_of = flips.groupby("trial").indices
    for trial in trials.itertuples():
        if not (clip := trial.file and trial.file.clip):
            yield None
        elif (rows := rows_of.get(trial.trial)) is None:
            yield Frames(np.arange(clip.frame_count), trial.onset_s + clip.frame_times_s)
        else:
            rows = rows[np.diff(numbers[rows], prepend=NONE) != 0]
            yield Frames(np.minimum(numbers[rows], clip.frame_count - 1), times_s[rows])


def in_stimulus_px(events: pd.DataFrame, trials: pd.DataFrame) -> pd.DataFrame:
    """The events of placed trials that have files, moved from the screen into the stimulus."""
    events = events[events.trial.isin(trials.trial)]
    rows = pd.Index(trials.trial).get_indexer(events.trial)
    rects = trials[RECT].to_numpy()[rows]
    sizes = np.reshape([file.size_px for file in trials.file], (-1, 2))[rows]
    moved = {
        column: (events[column] - rects[:, axis]) * sizes[:, axis] / rects[:, axis + 2]
        for axis, name in enumerate("xy")
        for column in (f"{name}_px", f"start_{name}_px", f"end_{name}_px")
    }
    return events.assign(**moved)
