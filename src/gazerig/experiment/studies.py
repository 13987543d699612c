"""The trials of the two studies that gazerig reproduces."""

from typing import Annotated

from pydantic import Field

from gazerig.experiment.helpers import BLANK, CROSS, blink, play, show, wait_for_key
from gazerig.experiment.tick import Steps
from gazerig.experiment.trial import Trial

Seconds = Annotated[float, Field(gt=0, le=600)]


def itti2005(trial: Trial, cross_blink_s: Seconds = 1.206, image_s: Seconds = 5.0) -> Steps[None]:
    """Itti 2005: a cross, a key that triggers the tracker, the cross blinking, and the clip."""
    yield from wait_for_key(CROSS)
    yield from blink(CROSS.but(marker=1), cross_blink_s)
    yield from play(trial.stimulus, None if trial.stimulus.is_clip else image_s)


def parkhurst2002(trial: Trial, duration_s: Seconds = 5.0, blank_s: Seconds = 0.5) -> Steps[None]:
    """Parkhurst, Law and Niebur 2002: a click while on the cross, the image, and a blank."""
    yield from trial.realign(key="click")
    yield from play(trial.stimulus, duration_s, marker=1)
    yield from show(BLANK, blank_s)
