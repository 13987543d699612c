"""Finding the fixation on a calibration target in a raw trace, whose scale is not yet known."""

from dataclasses import dataclass

import numpy as np

from gazerig.core.arrays import Floats

_LATENCY_S = 0.35  # to leave the last target and land on this one
_BLINK_MARGIN_S = 0.04  # the lid distorts the pupil before and after it hides it
_FIXATION_S = 0.25


@dataclass(frozen=True)
class Fixation:
    start_s: float
    end_s: float
    raw: Floats  # its samples, of shape (n, 2)

    @property
    def median(self) -> Floats:
        median: Floats = np.median(self.raw, axis=0)
        return median


def find_fixation(time_s: Floats, raw: Floats, onset_s: float) -> Fixation | None:
    """The stretch that stays nearest to where the eye mostly was while a target was up.

    Nearest to the median rather than steadiest, because the eye is just as steady before a late
    saccade, or short of the target before a corrective one. None if too little is free of blinks.
    """
    usable = time_s >= onset_s + _LATENCY_S
    blinks_s = time_s[np.isnan(raw).any(axis=1)]
    before, after = (
        np.searchsorted(blinks_s, time_s + margin) for margin in (-_BLINK_MARGIN_S, _BLINK_MARGIN_S)
    )
    usable &= before == after
    if len(time_s) < 3:
        return None
    count = max(3, round(_FIXATION_S * (len(time_s) - 1) / (time_s[-1] - time_s[0])))
    if usable.sum() < count:
        return None
    time_s, raw = time_s[usable], raw[usable]
    distance = ((raw - np.median(raw, axis=0)) ** 2).sum(axis=1)
    start = int(np.convolve(distance, np.ones(count), "valid").argmin())
    stretch = slice(start, start + count)
    return Fixation(float(time_s[stretch][0]), float(time_s[stretch][-1]), raw[stretch])
