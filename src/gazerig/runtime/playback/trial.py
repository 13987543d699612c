"""One trial, at any instant: the frames really shown, with the layers that are asked for."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.scene import Item, Picture, items_described, rgb_of
from gazerig.core.screen import Rect, Screen
from gazerig.render.moment import Moment
from gazerig.runtime.playback.recording import Recording
from gazerig.runtime.playback.track import Track, read_track
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.settings import ITTI_2005, PARKHURST_2002, ModelSettings
from gazerig.sessions.session import OnlineMaps, damaged, load
from gazerig.sessions.stimulus_files import StimulusFinder, stimulus_rect

_STEP_S = 1 / 30  # where no flips were recorded
_CLIP_MEMORY_S = 1.5  # older fixations were on other things
_ASSUMED_WIDTH_DEG = 30.0  # only sizes the heat map's blur, where the geometry is unknown


@dataclass(frozen=True)
class Layers:
    gaze: bool = True
    scanpath: bool = False
    heat: bool = False
    map: str = ""  # "saliency", or one of its channels


def layers_named(names: Sequence[str]) -> Layers:
    """
    >>> layers_named(["heat", "motion"])
    Layers(gaze=False, scanpath=False, heat=True, map='motion')
    """
    known = ("gaze", "scanpath", "heat", "none", *ITTI_2005.map_names)
    for name in set(names).difference(known):
        hint = did_you_mean(name, known) or f" The layers are: {', '.join(known)}."
        raise GazerigError(f'"{name}" is not a layer.{hint}')
    if len(maps := set(names).intersection(ITTI_2005.map_names)) > 1:
        raise GazerigError(f"{' and '.join(sorted(maps))} would hide each other. Give one map.")
    return Layers("gaze" in names, "scanpath" in names, "heat" in names, "".join(maps))


class TrialReplay:
    """Times count from the stimulus's onset or, if there was none, from the trial's start."""

    def __init__(self, recording: Recording, number: int) -> None:
        self.recording, self.tables = recording, recording.only(number)
        self.row = row = recording.trials[number]
        known = pd.Series([row.onset_s, row.start_s, self.tables.samples.time_s.min(), 0.0])
        self.zero_s = float(known.dropna().iloc[0])
        self.track = read_track(self.tables, self.zero_s)
        self.frames, self.scenes = self.tables.frames, self.tables.table("scenes")
        if len(self.scenes) and self.frames.empty:
            raise damaged(recording.session.path, "flips")
        media, self._clip_times_s = recording.stimulus(number)
        self.screen = self._screen((media.width_px, media.height_px) if media else (0, 0))
        self.stimulus: Picture | None = None
        if media:
            size_px = (media.width_px, media.height_px) if media.width_px else self.screen.size_px
            self.stimulus = Picture(media, stimulus_rect(row, size_px, recording.session.screen))
        self.maps: StimulusMaps | None = None
        self.steps_s = self._steps_s()
        self.start_s = float(self.steps_s[0])
        self.end_s = float(np.fmax(self.steps_s[-1] + 1e-3, row.end_s - self.zero_s))

    def _screen(self, stimulus_px: tuple[int, int]) -> Screen:
        """The session's, with what an import left unstated filled in for drawing."""
        screen = self.recording.session.screen
        if not (screen.width_px and screen.height_px):
            gaze_px = pd.DataFrame(self.track.gaze_px).quantile(0.99).fillna(0) * 1.05
            placed_px = np.add(
                (self.row.left_px, self.row.top_px), (self.row.width_px, self.row.height_px)
            )
            unplaced_px = stimulus_px if stimulus_px[0] else np.maximum(gaze_px, (640, 480))
            width, height = (
                np.where(np.isnan(placed_px), unplaced_px, placed_px).astype(int).tolist()
            )
            screen = screen.model_copy(update={"width_px": width, "height_px": height})
        assumed = {"px_per_deg": screen.size_px[0] / _ASSUMED_WIDTH_DEG}
        return screen if screen.has_degrees else screen.model_copy(update=assumed)

    def _steps_s(self) -> Floats:
        """When the picture can change: each flip or, in an import, each frame of the clip."""
        if len(self.frames):
            return np.asarray(self.frames.time_s.to_numpy() - self.zero_s)
        stated_s = np.subtract([self.row.start_s, self.row.end_s], self.zero_s)
        times_s = np.concatenate([[0, _STEP_S], stated_s, self.track.time_s])
        steady_s = np.arange(np.nanmin(times_s), np.nanmax(times_s), _STEP_S)
        is_outside = (steady_s < 0) | (steady_s > self._clip_times_s[-1])
        return np.union1d(steady_s[is_outside], self._clip_times_s)

    @property
    def problems(self) -> list[str]:
        """Why the picture is not simply what happened."""
        media = self.stimulus and self.stimulus.media
        found = [self.recording.pictures.problem(media) if media else ""]
        if not self.track.is_timed:
            found.append("The fixations have no onsets: they are played one after another.")
        return [problem for problem in found if problem]

    @property
    def model(self) -> ModelSettings:
        """The session's own or, if it had none, the paper's for this kind of stimulus."""
        if stored := self.recording.session.info.settings.get("saliency"):
            return ModelSettings.model_validate(stored)
        return ITTI_2005 if self.stimulus and self.stimulus.is_clip else PARKHURST_2002

    @cached_property
    def _online(self) -> OnlineMaps | None:
        return self.recording.session.online_maps(self.row.trial)

    def lacks_maps(self, layers: Layers) -> bool:
        """Whether `compute_maps` must run before the layers can be drawn."""
        if not layers.map or self.maps or self.stimulus is None:
            return False
        return layers.map != "saliency" or self._online is None

    def compute_maps(self) -> None:
        from gazerig.saliency.compute import stimulus_maps  # Numba is slow to load

        assert self.stimulus
        path = self.recording.path_of(self.stimulus.media)
        self.maps = stimulus_maps(path, self.model, rgb_of(self.recording.background))

    def step_at(self, time_s: float) -> int:
        return max(0, int(self.steps_s.searchsorted(time_s, "right")) - 1)

    def shown(self, time_s: float) -> tuple[Sequence[Item], int]:
        """What was on the screen, and which frame of a clip."""
        if len(self.scenes):
            step = self.step_at(time_s)
            scene = self.scenes.onset_s.searchsorted(self.frames.time_s.iat[step], "right") - 1
            items = items_described(self.scenes["items"].iat[scene], self.recording.catalogue)
            return items, int(self.frames.clip_frame.iat[step])
        if self.stimulus is None or time_s < 0 or time_s > self.row.offset_s - self.zero_s:
            return (), 0
        return (self.stimulus,), int(self._clip_times_s.searchsorted(time_s, "right")) - 1

    def moment(self, time_s: float, layers: Layers, others: Sequence[Track] = ()) -> Moment:
        """`others` are further observers, already moved onto this trial's stimulus."""
        items, frame = self.shown(time_s)
        tracks = [self.track, *others]
        is_clip = bool(self.stimulus and self.stimulus.is_clip)
        from_s = time_s - _CLIP_MEMORY_S if is_clip else 0 if time_s >= 0 else self.start_s
        heat = None
        if layers.heat:
            span_s = (time_s - _CLIP_MEMORY_S / 3, time_s + _CLIP_MEMORY_S / 3)
            whole_s = (0, np.fmin(self.end_s, self.row.offset_s - self.zero_s))
            looks = [track.fixated(*(span_s if is_clip else whole_s)) for track in tracks]
            points_px, weights = map(np.concatenate, zip(*looks, strict=True))
            heat = points_px, weights
        return Moment(
            self.screen,
            self.recording.background,
            items,
            frame,
            self.recording.session.info.simulated,
            saliency=self._map(layers.map, frame * is_clip) if self.stimulus in items else None,
            heat=heat,
            scanpaths=[track.fixated(from_s, time_s) for track in tracks if layers.scanpath],
            trails=[track.trail_px(time_s) for track in tracks if layers.gaze],
        )

    def _map(self, name: str, frame: int) -> tuple[Floats, Rect] | None:
        if name == "saliency" and (online := self._online):
            is_due = np.flatnonzero(online.stimulus_frame <= frame)
            newest = is_due[online.stimulus_frame[is_due].argmax()] if len(is_due) else 0
            return online.maps[newest], online.rect
        if not (self.maps and self.stimulus and name in self.maps.names):
            return None
        share = np.multiply(self.maps.cell_size_px, self.maps.map_shape[::-1]) / self.maps.size_px
        rect = self.stimulus.rect
        return self.maps[name][frame], Rect(rect.left_px, rect.top_px, *(share * rect[2:]))


def other_observers(
    trial: TrialReplay, folders: Sequence[Path], finder: StimulusFinder
) -> dict[str, Track]:
    """Each other session's first whole viewing of a trial's stimulus, by its folder's name.

    Simulated observers and real ones are never shown together.
    """
    tracks: dict[str, Track] = {}
    for folder in folders:
        if trial.stimulus and folder != trial.recording.session.path:
            with suppress(GazerigError):  # a damaged one says so when it is opened
                other = _same_viewing(trial, Recording(load(folder), finder))
                if other and other.stimulus:
                    rects = other.stimulus.rect, trial.stimulus.rect
                    tracks[folder.name] = other.track.moved(*rects)
    return tracks


def _same_viewing(trial: TrialReplay, other: Recording) -> TrialReplay | None:
    if other.session.info.simulated != trial.recording.session.info.simulated:
        return None
    for row in other.trials.values():
        by = "stimulus_sha256" if row.stimulus_sha256 and trial.row.stimulus_sha256 else "stimulus"
        if getattr(row, by) == getattr(trial.row, by) and row.outcome == "completed":
            return TrialReplay(other, row.trial)
    return None
