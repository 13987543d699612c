"""Regions of interest from a table: dwell time, first entry and visits."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from gazerig.analysis.pages.page import Block, Note, Section, Table
from gazerig.analysis.region_table import read_regions
from gazerig.analysis.shown import Frames, Library, shown_frames
from gazerig.analysis.study import session_names
from gazerig.core.arrays import Bools, Floats
from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.gaze.methods import Method
from gazerig.gaze.timing import within
from gazerig.sessions.eye_events import eye_events, one_eye
from gazerig.sessions.session import Session
from gazerig.sessions.stimulus_files import REMEDY

MAX_NAMED = 5  # unknown stimuli that get a sentence each
COLUMNS = [
    "session",
    "participant",
    "trial",
    "stimulus",
    "region",
    "dwell_s",
    "first_entry_s",
    "visits",
]


def measure_regions(
    sessions: Sequence[Session], table: Path, library: Library, method: Method | str = "default"
) -> tuple[pd.DataFrame, list[str]]:
    """A row per trial and region, and warnings about the table's stimuli that no trial showed.

    A stimulus whose file is lost has no rows for its own regions.
    """
    regions = dict(iter(read_regions(table).groupby("stimulus")))
    rows: list[tuple[Any, ...]] = []
    shown: set[str] = set()
    for name, stored in session_names(sessions).items():
        session = replace(stored)  # a copy, whose samples are let go after this turn
        trials = library.placed_trials(session)
        events = one_eye(session, eye_events(session, method))
        looks = events[events.kind.isin(["fixation", "pursuit"])]
        gaze = one_eye(session, session.samples).dropna(subset=["x_px", "y_px"])
        trace = gaze[["time_s", "x_px", "y_px"]].to_numpy().T.copy()
        for trial, frames in zip(trials.itertuples(), shown_frames(session, trials), strict=True):
            shown |= (names := _spellings(trial.stimulus))
            own = [regions[key] for key in ("", *sorted(names)) if key in regions]
            if own:
                pieces = _pieces(looks[looks.trial == trial.trial], trace, trial, frames)
                labels = name, session.info.participant, trial.trial, trial.stimulus
                rows += [
                    (*labels, *measures)
                    for part in own
                    for measures in _measures(pieces, part, trial)
                ]
    if not rows:
        typed = next(iter(regions))
        hint = REMEDY if shown & set(regions) else did_you_mean(typed, shown).strip()
        raise GazerigError(f'{table}: no trial has any of its stimuli, such as "{typed}". {hint}')
    unknown = [typed for typed in regions if typed and typed not in shown]
    warnings = [
        f'{table.name}: no trial showed "{typed}", so its regions were not measured.'
        + did_you_mean(typed, shown)
        for typed in unknown[:MAX_NAMED]
    ]
    if rest := unknown[MAX_NAMED:]:
        warnings.append(f"{table.name}: nor did any show {', '.join(rest)}.")
    return pd.DataFrame(rows, columns=COLUMNS), warnings


def _spellings(stimulus: str) -> set[str]:
    path = PurePosixPath(stimulus)
    return {stimulus, path.name, path.stem} - {""}


def _pieces(
    looks: pd.DataFrame, trace: Floats, trial: Any, frames: Frames | None
) -> dict[str, Any]:
    """Fixation and pursuit while the stimulus showed, cut wherever its frame changed."""
    onsets_s = np.fmax(looks.onset_s.to_numpy(), trial.onset_s)
    offsets_s = np.fmin(looks.offset_s.to_numpy(), trial.offset_s)
    is_shown = offsets_s > onsets_s
    looks, onsets_s, offsets_s = looks[is_shown], onsets_s[is_shown], offsets_s[is_shown]
    is_pursuit = (looks.kind == "pursuit").to_numpy()
    span = slice(*trace[0].searchsorted([trial.onset_s, trial.offset_s]))
    cuts: list[Any] = [
        onsets_s,
        offsets_s,
        frames.onset_s if frames else [],
        trace[0, span] if is_pursuit.any() else [],
    ]
    edges_s = np.unique(np.concatenate(cuts))
    starts_s, ends_s = edges_s[:-1], edges_s[1:]
    look = onsets_s.searchsorted(starts_s, "right") - 1
    keep = starts_s < np.append(offsets_s, -np.inf)[look]
    starts_s, ends_s, look = starts_s[keep], ends_s[keep], look[keep]
    points_px = looks[["x_px", "y_px"]].to_numpy()[look]
    if trace.size and (moving := is_pursuit[look]).any():
        points_px[moving] = np.transpose(
            [np.interp(starts_s[moving], trace[0], axis) for axis in trace[1:]]
        )
    return {
        "start_s": starts_s,
        "duration_s": ends_s - starts_s,
        "frame": frames.at(starts_s) if frames else np.zeros(len(look), int),
        "points_px": points_px,
    }


def _measures(
    pieces: dict[str, Any], regions: pd.DataFrame, trial: Any
) -> Iterator[tuple[str, float, float, int]]:
    points_px = pieces["points_px"]
    if regions.stimulus.iloc[0]:
        if not trial.file:
            return
        scale = np.divide(trial.file.size_px, (trial.width_px, trial.height_px))
        points_px = (points_px - (trial.left_px, trial.top_px)) * scale
    shapes = regions.drop(columns=["stimulus", "region"]).to_numpy(float)
    for name, rows in regions.groupby("region", sort=False).indices.items():
        inside = _inside(points_px, pieces["frame"], shapes[rows])
        first_s = pieces["start_s"][inside.argmax()] - trial.onset_s if inside.any() else np.nan
        visits = int((np.diff(inside.astype(int), prepend=0) > 0).sum())
        yield name, pieces["duration_s"][inside].sum(), first_s, visits


def _inside(points_px: Floats, frames: Floats, shapes: Floats) -> Bools:
    """Whether each point is in any of a region's shapes that holds on its frame."""
    first, last, left, top, width, height, is_ellipse = shapes.T
    order = np.argsort(frames, kind="stable")
    begin, end = frames[order].searchsorted(first), frames[order].searchsorted(last, "right")
    shape, point = np.repeat(np.arange(len(shapes)), end - begin), order[within(begin, end)]
    x = (points_px[point, 0] - left[shape]) / width[shape]
    y = (points_px[point, 1] - top[shape]) / height[shape]
    in_box = (x >= 0) & (x < 1) & (y >= 0) & (y < 1)
    is_hit = np.where(is_ellipse[shape], np.hypot(x - 0.5, y - 0.5) <= 0.5, in_box)
    return np.bincount(point[is_hit], minlength=len(points_px)) > 0


def regions_section(measures: pd.DataFrame, kept: pd.DataFrame) -> Section:
    """`kept` has the `session` and `trial` of the trials that count."""
    keys = ["session", "trial"]
    is_kept = pd.MultiIndex.from_frame(measures[keys]).isin(pd.MultiIndex.from_frame(kept[keys]))
    means = (
        measures[is_kept]
        .assign(share_entered=lambda rows: rows.visits > 0)
        .groupby("region", sort=False)
        .agg(
            n=("trial", "size"),
            **{
                name: (name, "mean")
                for name in ("share_entered", "dwell_s", "first_entry_s", "visits")
            },
        )
    )
    columns = {
        "region": "Region", "n": "Trials", "share_entered": "Entered", "dwell_s": "Dwell (s)",
        "first_entry_s": "First entry (s)", "visits": "Visits",
    }  # fmt: skip
    blocks: list[Block] = [
        f"Gaze dwelt longest on {means.dwell_s.idxmax()}, for {means.dwell_s.max():.2f} s a trial."
        if len(means)
        else Note("Every trial that has a region was excluded."),
        Table(
            "region_means",
            means.reset_index(),
            "Means per trial",
            columns,
            "Dwell is time in fixation and pursuit. First entry counts from the stimulus's onset, "
            "in the trials that have one. A visit ends when the eye rests elsewhere. "
            "tables/regions.csv has every trial, and marks those excluded here.",
        ),
        Table("regions", measures.assign(excluded=~is_kept)),
    ]
    return Section("Regions of interest", blocks)
