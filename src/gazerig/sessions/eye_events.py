"""A session's eye events, in screen pixels, and the choice of one eye."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gazerig.core.arrays import Ints
from gazerig.core.errors import GazerigError
from gazerig.core.samples import Missing
from gazerig.core.screen import Screen
from gazerig.gaze.events import as_table, event_columns
from gazerig.gaze.methods import Method, resolve
from gazerig.gaze.trace import make_trace
from gazerig.sessions import layout

if TYPE_CHECKING:
    from gazerig.sessions.session import Session

COLUMNS = [*layout.COLUMNS["events"], "amplitude_deg", "peak_speed_deg_s", "blinked"]
SWITCH_EYE_RATIO = 1.25


def eye_events(session: "Session", method: Method | str = "default") -> pd.DataFrame:
    """The events of each trial and eye, in order of trial and onset.

    A session without samples has its stored events used as given, whatever the method.
    """
    method = resolve(method)
    if session.samples.empty:
        events = _as_given(session.table("events"), session.screen)
    else:
        events = _detected(session, method)
    return events.sort_values("trial", kind="stable", ignore_index=True)


def analysed_events(session: "Session", method: Method | str = "default") -> pd.DataFrame:
    """The events of `one_eye`; the stored ones where, for want of degrees, none can be found."""
    can_detect = session.samples.empty or session.screen.has_degrees
    return one_eye(session, eye_events(session, method) if can_detect else session.table("events"))


def one_eye(session: "Session", table: pd.DataFrame) -> pd.DataFrame:
    """The rows of a session's samples or events that belong to the eye to analyse.

    That is the eye with more gaze in the session, except in a trial where the other has at least
    a quarter more: recordings can change eyes between blocks.
    """
    recorded = session.table("events") if session.samples.empty else session.samples
    if recorded.eye.nunique() < 2:
        return table
    gaze = recorded.groupby(["trial", "eye"]).x_px.count().unstack(fill_value=0).astype(float)
    gaze[gaze.sum().idxmax()] *= SWITCH_EYE_RATIO
    present = recorded.groupby(["trial", "eye"]).size().unstack(fill_value=0) > 0
    chosen = gaze.where(present).idxmax(axis="columns").astype(recorded.eye.dtype)
    return table[table.eye.array == chosen.reindex(table.trial).array]


def missing_reasons(session: "Session") -> Ints:
    """Each sample's `Missing`, with none where an import could not tell blinks from other loss."""
    reasons: Ints = session.samples.missing.cat.codes.to_numpy(np.uint8)
    if session.info.source in ("live", "mock") or (reasons == Missing.BLINK.value).any():
        return reasons
    return np.where(reasons == Missing.TRACK_LOST.value, np.uint8(Missing.NO), reasons)


def _traces(samples: pd.DataFrame) -> Iterator[tuple[int, int, Ints]]:
    """The rows of each trial and eye. A recording with no trials is taken whole."""
    has_trials = (samples.trial != layout.NONE).any()
    for (trial, eye), rows in samples.groupby(["trial", samples.eye.cat.codes]).indices.items():
        if trial != layout.NONE or not has_trials:
            yield trial, eye, rows


def _detected(session: "Session", method: Method) -> pd.DataFrame:
    samples, screen, reasons = session.samples, session.screen, missing_reasons(session)
    time_s, x_px, y_px = (samples[name].to_numpy() for name in ("time_s", "x_px", "y_px"))
    parts = []
    for trial, eye, rows in _traces(samples):
        try:
            trace = make_trace(time_s[rows], *screen.to_deg(x_px[rows], y_px[rows]), reasons[rows])
        except GazerigError as error:
            raise GazerigError(f"{session.path}, trial {trial}: {error}") from None
        part = event_columns(trace, method)
        count = len(part["kind"])
        parts.append(part | {"trial": np.full(count, trial), "eye": np.full(count, eye)})
    events = as_table(parts).sort_values("onset_s", kind="stable")
    events["eye"] = pd.Categorical.from_codes(events.eye, layout.LABELS["eye"])
    for point in ("", "start_", "end_"):
        events[f"{point}x_px"], events[f"{point}y_px"] = screen.to_px(
            events[f"{point}x_deg"].to_numpy(), events[f"{point}y_deg"].to_numpy()
        )
    return events.assign(amplitude_deg=_amplitude_deg(events, screen))[COLUMNS]


def _as_given(stored: pd.DataFrame, screen: Screen) -> pd.DataFrame:
    """Stored events; if they include no saccades, one from each fixation to the next."""
    events = stored
    if not (stored.kind == "saccade").any():
        fixations = stored[stored.kind == "fixation"]
        following = fixations.groupby(["trial", "eye"])[["onset_s", "x_px", "y_px"]].shift(-1)
        has_next = fixations.duplicated(["trial", "eye"], keep="last")
        saccades = fixations[["trial", "eye"]].assign(
            kind="saccade",
            onset_s=fixations.offset_s,
            offset_s=np.maximum(following.onset_s, fixations.offset_s),
            start_x_px=fixations.x_px,
            start_y_px=fixations.y_px,
            end_x_px=following.x_px,
            end_y_px=following.y_px,
        )
        # In the order given, not by time, which a table may lack.
        events = pd.concat([stored, saccades[has_next]]).sort_index(kind="stable")
    derived = {
        "amplitude_deg": _amplitude_deg(events, screen),
        "peak_speed_deg_s": np.nan,
        "blinked": False,
    }
    return events.assign(**{name: value for name, value in derived.items() if name not in events})


def _amplitude_deg(events: pd.DataFrame, screen: Screen) -> object:
    if not screen.has_degrees:
        return np.nan
    return screen.angle_deg(events[["start_x_px", "start_y_px"]], events[["end_x_px", "end_y_px"]])
