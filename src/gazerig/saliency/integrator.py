"""The leaky integrators that smooth Itti's maps in time, solved exactly between frames."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError

STEP_S = 1e-4
CAPACITANCE_F = 5e-8
LEAK_SIEMENS = 1e-7
TIME_CONSTANT_S = -STEP_S / math.log1p(-STEP_S * LEAK_SIEMENS / CAPACITANCE_F)
"""500 ms, as the authors' steps of 0.1 ms give it."""


class LeakyIntegrator:
    """One unit a cell, starting at 0. Each map drives them until the next one is fed.

    Values are in the maps' own units: a steady map of 1 settles at 1 (10 mV in the original).

    >>> units = LeakyIntegrator((1, 1))
    >>> units.feed(np.ones((1, 1)), onset_s=10.0)
    >>> units.read(10.5).round(3)
    array([[0.632]], dtype=float32)
    """

    def __init__(self, shape: tuple[int, ...]) -> None:
        # Doubles: single precision would sink into slow denormal numbers within a minute.
        self._at_onset: Floats = np.zeros(shape)
        self._drive = np.zeros(shape)
        self._onset_s = -math.inf

    def feed(self, saliency: Floats, onset_s: float) -> None:
        self._at_onset = self._level(onset_s)
        self._drive[...] = saliency
        self._onset_s = onset_s

    def read(self, time_s: float) -> Floats:
        """The integrated map at any time from the newest onset on. Reading changes nothing."""
        return self._level(time_s).astype(np.float32)

    def _level(self, time_s: float) -> Floats:
        if not time_s >= self._onset_s:
            raise GazerigError(
                f"The integrators cannot go back from {self._onset_s} s to {time_s} s. "
                "Give times in order."
            )
        level = self._at_onset - self._drive
        level *= math.exp((self._onset_s - time_s) / TIME_CONSTANT_S)
        level += self._drive
        return level


def integrate(maps: Iterable[Floats], onsets_s: ArrayLike, times_s: ArrayLike) -> Floats:
    """The integrated map at each of `times_s`, which may come in any order.

    `maps` holds a map, or a stack of maps, for each of the rising `onsets_s`. The result is zero
    before the first onset, and the last map is held. Maps after the last time are not read.
    """
    onsets, times = np.asarray(onsets_s, float), np.asarray(times_s, float)
    if len(onsets) == 0 or not np.isfinite(times).all():
        raise GazerigError("Integrating needs at least one map, and times that are numbers.")
    pending = np.argsort(times)[::-1].tolist()
    frames = zip(maps, onsets.tolist(), strict=True)
    first, first_onset_s = next(frames)
    units = LeakyIntegrator(first.shape)
    result = np.zeros((len(times), *first.shape), np.float32)

    def read_until(end_s: float) -> None:
        while pending and times[pending[-1]] < end_s:
            query = pending.pop()
            result[query] = units.read(times[query])

    read_until(first_onset_s)
    units.feed(first, first_onset_s)
    for saliency, onset_s in frames:
        read_until(onset_s)
        if not pending:
            break
        units.feed(saliency, onset_s)
    read_until(math.inf)
    return result
