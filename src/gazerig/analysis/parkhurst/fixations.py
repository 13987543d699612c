"""The fixations that Parkhurst's analysis looks at."""

import numpy as np
import pandas as pd

from gazerig.analysis.recipe import ParkhurstRecipe
from gazerig.analysis.study import LABELS, Study


def candidates(study: Study, recipe: ParkhurstRecipe) -> pd.DataFrame:
    """A row per fixation after the one on the opening cross, with the `reason` to leave it out.

    `number` counts a viewing's fixations from 1, those off the image included. Where the one on
    the cross was not recorded, it is taken to be at the image's centre.
    """
    events = study.events
    viewings = study.viewings.loc[events.view].set_axis(events.index)
    # Noise or a blink can split the opening fixation, which only a real saccade ends.
    leaves = (
        (events.kind == "saccade")
        & (events.offset_s > viewings.onset_s)
        & (events.amplitude_deg >= recipe.leave_cross_deg)
    )
    is_opening = (events.onset_s < viewings.onset_s) | (
        ~viewings.as_given & (leaves.groupby(events.view).cumsum() == 0)
    )
    fixations = events[events.kind == "fixation"]
    previous = fixations.groupby("view")[["x_px", "y_px"]].shift()
    fixations = fixations[~is_opening[fixations.index]]
    viewings, previous = viewings.loc[fixations.index], previous.loc[fixations.index]

    width_px, height_px = np.reshape([file.size_px for file in viewings.file], (-1, 2)).T
    is_inside = fixations.x_px.between(0, width_px, "left") & fixations.y_px.between(
        0, height_px, "left"
    )
    reasons = {
        "began after the image had gone": fixations.onset_s > viewings.offset_s,
        "off the image": ~is_inside,
    }
    return (
        viewings[[*LABELS, "px_per_deg"]]
        .assign(
            number=fixations.groupby("view").cumcount() + 1,
            x_px=fixations.x_px,
            y_px=fixations.y_px,
            previous_x_px=np.where(previous.x_px.isna(), width_px / 2, previous.x_px),
            previous_y_px=np.where(previous.y_px.isna(), height_px / 2, previous.y_px),
            duration_s=fixations.offset_s - fixations.onset_s,
            reason=np.select(list(reasons.values()), list(reasons), ""),
        )
        .reset_index(drop=True)
    )
