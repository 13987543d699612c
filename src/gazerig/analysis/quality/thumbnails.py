"""A picture of each trial, with its heat map beside its scanpath."""

import io
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
from PIL import Image

from gazerig.analysis.pages.page import Thumbnail
from gazerig.analysis.quality.measures import Quality
from gazerig.analysis.shown import Stimulus
from gazerig.core.arrays import Floats, Pixels
from gazerig.core.errors import GazerigError
from gazerig.core.screen import Rect
from gazerig.render.overlays import YELLOW, heat_overlay, scanpath_overlay
from gazerig.sessions.eye_events import one_eye

SIDE_PX = 280  # the longer one, of each half
HEAT_SIGMA_PX = SIDE_PX / 30  # about a degree, on the papers' screens
CLIP_FRAME = 30  # past a fade from black, and quick to reach
GREY = 128


def thumbnails(quality: Quality, placed: pd.DataFrame) -> Iterator[Thumbnail]:
    session = quality.session
    looks = quality.events[quality.events.kind.isin(["fixation", "pursuit"])]
    samples = one_eye(session, session.samples)
    paths, path_rows = _columns(looks, "onset_s", "offset_s")
    traces, trace_rows = _columns(samples, "time_s", "time_s")
    for trial, reason in zip(placed.itertuples(), quality.trials.reason, strict=True):
        path, trace = (
            _while_shown(table[rows.get(trial.trial, [])], trial)
            for table, rows in ((paths, path_rows), (traces, trace_rows))
        )
        heat, durations_s = trace if len(trace) else path, path[:, 3] - path[:, 2]
        picture, rect = _backdrop(trial, quality, heat[:, :2])
        scale = picture.shape[1] / rect.width_px, picture.shape[0] / rect.height_px
        weights = None if len(trace) else np.nan_to_num(durations_s, nan=1)
        heated = heat_overlay(picture, (heat[:, :2] - rect[:2]) * scale, HEAT_SIGMA_PX, weights)
        traced = scanpath_overlay(picture, (path[:, :2] - rect[:2]) * scale, durations_s, YELLOW)
        file, gutter = io.BytesIO(), np.full_like(picture[:, :3], 255)
        Image.fromarray(np.hstack([heated, gutter, traced])).save(file, "JPEG", quality=80)
        title = f"Trial {trial.trial} {trial.stimulus}{' (practice)' * trial.practice}"
        problems = (reason and f"Excluded: {reason}.", trial.problem.capitalize())
        yield Thumbnail(file.getvalue(), title, " ".join(problems).strip())


def _columns(table: pd.DataFrame, start: str, end: str) -> tuple[Floats, dict[int, Any]]:
    return table[["x_px", "y_px", start, end]].to_numpy(float), table.groupby("trial").indices


def _while_shown(rows: Floats, trial: Any) -> Floats:
    shown: Floats = rows[~(rows[:, 3] < trial.onset_s) & ~(rows[:, 2] > trial.offset_s)]
    return shown


def _backdrop(trial: Any, quality: Quality, gaze_px: Floats) -> tuple[Pixels, Rect]:
    """The stimulus; failing that, a grey screen; failing that, the box around the gaze."""
    if trial.file and (picture := _picture(trial.file)) is not None:
        return picture, Rect(trial.left_px, trial.top_px, trial.width_px, trial.height_px)
    screen, known_px = quality.session.screen, gaze_px[np.isfinite(gaze_px).all(axis=1)]
    if screen.width_px and screen.height_px:
        rect = Rect(0, 0, screen.width_px, screen.height_px)
    else:
        low, high = np.percentile(known_px if len(known_px) else [(0, 0)], [1, 99], axis=0)
        side_px = 1.2 * max(*(high - low), 1)
        left_px, top_px = (low + high - side_px) / 2
        rect = Rect(left_px, top_px, side_px, side_px)
    width, height = (max(1, round(SIDE_PX * side / max(rect[2:]))) for side in rect[2:])
    return np.full((height, width, 3), GREY, np.uint8), rect


@lru_cache(maxsize=512)  # observers share their stimuli
def _picture(file: Stimulus) -> Pixels | None:
    width_px = max(1, round(SIDE_PX * file.size_px[0] / max(file.size_px)))
    try:
        return file.picture(
            width_px, min(CLIP_FRAME, file.clip.frame_count // 2) if file.clip else 0
        )
    except GazerigError:  # damaged beyond its header, which must not cost the session its report
        return None
