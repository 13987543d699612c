"""One observer's gaze in one trial."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from gazerig.core.arrays import Floats
from gazerig.core.screen import Rect
from gazerig.render.moment import TRAIL_S
from gazerig.sessions.eye_events import one_eye
from gazerig.sessions.session import Session

UNTIMED_FIXATION_S = 0.3
_STALE_S = 0.1


@dataclass(frozen=True)
class Track:
    """Times count from the stimulus's onset. With no samples, gaze is that of the fixations."""

    time_s: Floats
    gaze_px: Floats  # (n, 2)
    pupil: Floats
    events: pd.DataFrame  # kind, onset_s, offset_s
    fixations: Floats  # rows of onset_s, offset_s, x_px, y_px
    is_timed: bool = True

    def trail_px(self, now_s: float) -> Floats:
        first, stop = self.time_s.searchsorted([now_s - TRAIL_S, now_s], "right")
        is_fresh = stop > first and now_s - self.time_s[stop - 1] < _STALE_S
        return self.gaze_px[first : stop if is_fresh else first]

    def fixated(self, from_s: float, until_s: float) -> tuple[Floats, Floats]:
        """The fixations that overlap a span, and for how long each does."""
        onset_s, offset_s = self.fixations[:, :2].T
        overlap_s = np.minimum(offset_s, until_s) - np.maximum(onset_s, from_s)
        return self.fixations[overlap_s > 0, 2:], overlap_s[overlap_s > 0]

    def moved(self, old: Rect, new: Rect) -> Self:
        """As if the stimulus had been at `new`."""

        def move(points_px: Floats) -> Floats:
            return np.asarray((points_px - old[:2]) * np.divide(new[2:], old[2:]) + new[:2])

        fixations = np.column_stack([self.fixations[:, :2], move(self.fixations[:, 2:])])
        return replace(self, gaze_px=move(self.gaze_px), fixations=fixations)


def read_track(trial: Session, zero_s: float) -> Track:
    """The track of a session that holds one trial."""
    samples = one_eye(trial, trial.samples)
    can_tell = samples.empty or trial.screen.has_degrees
    events = one_eye(trial, trial.events if can_tell else trial.table("events"))
    events = events.assign(onset_s=events.onset_s - zero_s, offset_s=events.offset_s - zero_s)
    is_timed = bool(events.onset_s[events.kind == "fixation"].notna().all())
    if not is_timed:
        events = events[events.kind == "fixation"]
        stated_s = events.get("duration_s", pd.Series(np.nan, events.index))
        duration_s = stated_s.fillna(UNTIMED_FIXATION_S)
        end_s = duration_s.cumsum()
        events = events.assign(onset_s=end_s - duration_s, offset_s=end_s)
    fixed = events[events.kind == "fixation"].sort_values("onset_s")
    end_s = fixed.offset_s.fillna(fixed.onset_s.shift(-1))
    fixed = fixed.assign(offset_s=end_s.fillna(fixed.onset_s + UNTIMED_FIXATION_S))
    fixations = fixed[["onset_s", "offset_s", "x_px", "y_px"]].to_numpy(float)
    if samples.empty:
        time_s, gaze_px = _sampled(fixations)
        return Track(time_s, gaze_px, np.full(len(time_s), np.nan), events, fixations, is_timed)
    time_s, gaze_px = samples.time_s.to_numpy() - zero_s, samples[["x_px", "y_px"]].to_numpy()
    pupil = samples.pupil.where(samples.x_px.notna()).to_numpy()
    return Track(time_s, gaze_px, pupil, events, fixations, is_timed)


def _sampled(fixations: Floats) -> tuple[Floats, Floats]:
    if len(fixations) == 0:
        return np.empty(0), np.empty((0, 2))
    time_s = np.arange(fixations[0, 0], fixations[:, 1].max(), _STALE_S / 10)
    current = fixations[fixations[:, 0].searchsorted(time_s, "right") - 1]
    is_over = time_s > current[:, 1] + _STALE_S  # a saccade's gap is bridged, and no longer one
    return time_s, np.where(is_over[:, None], np.nan, current[:, 2:])
