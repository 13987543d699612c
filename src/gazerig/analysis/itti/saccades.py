"""The saccades that Itti's analysis looks at."""

import numpy as np
import pandas as pd

from gazerig.analysis.recipe import IttiRecipe
from gazerig.analysis.study import LABELS, Study


def candidates(study: Study, recipe: IttiRecipe) -> pd.DataFrame:
    """A row per saccade from each clip's onset on, with the `reason` to leave it out, or "".

    `x_px` and `y_px` are its target, and `number` counts a viewing's large saccades from 1.
    """
    events = study.events[study.events.kind != "blink"]
    viewings = study.viewings.loc[events.view].set_axis(events.index)
    is_saccade = (events.kind == "saccade") & ~(events.onset_s < viewings.onset_s)
    is_small = events.amplitude_deg < recipe.min_amplitude_deg
    is_late = events.onset_s >= viewings.offset_s
    counts = is_saccade & ~is_small & ~is_late
    number = counts.groupby(events.view).cumsum()

    # As in the paper, a small saccade is part of the fixation. The clip cuts the last one short.
    duration_s = (events.offset_s - events.onset_s).mask(counts)
    fixation_s = duration_s.groupby([events.view, number]).transform("sum")
    is_last = number == number.groupby(events.view).transform("max")

    width_px, height_px = np.reshape([file.size_px for file in viewings.file], (-1, 2)).T
    is_inside = events.end_x_px.between(0, width_px, "left") & events.end_y_px.between(
        0, height_px, "left"
    )
    reasons = {
        "its time is not known": events.onset_s.isna() | viewings.onset_s.isna(),
        "began after the clip had ended": is_late,
        f"smaller than {recipe.min_amplitude_deg:g}°": is_small,
        "target off the clip": ~is_inside,
    }
    table = viewings[[*LABELS, "held_out"]].assign(
        view=events.view,
        number=number,
        time_s=events.onset_s,
        start_x_px=events.start_x_px,
        start_y_px=events.start_y_px,
        x_px=events.end_x_px,
        y_px=events.end_y_px,
        amplitude_deg=events.amplitude_deg,
        fixation_s=fixation_s.mask(is_last),
        reason=np.select(list(reasons.values()), list(reasons), ""),
    )
    return table[is_saccade].reset_index(drop=True)
