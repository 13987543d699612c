"""Winner-take-all with inhibition of return: the model's own shifts of attention.

The dynamics are those of Itti, Koch and Niebur (1998), with inhibition in a disc.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gazerig.core.arrays import Floats
from gazerig.saliency.compiling import kernel
from gazerig.saliency.integrator import CAPACITANCE_F, LEAK_SIEMENS, STEP_S
from gazerig.saliency.model import ITTI_TOP

AMPERES_PER_SALIENCY = 1e-9
INHIBITION_KEPT_PER_STEP = 0.9999
UNIT_CAPACITANCE_F, UNIT_LEAK_SIEMENS, UNIT_INPUT_SIEMENS = 1e-9, 1e-8, 5e-8
UNIT_REST_V, UNIT_THRESHOLD_V = -0.020, 0.001
GLOBAL_INHIBITION_FROM_V, GLOBAL_INHIBITION_SIEMENS_PER_V = 0.005, 5e-5


class Shift(NamedTuple):
    """Attention moved to this cell at this time."""

    time_s: float
    row: int
    column: int


def scanpath(saliency: Floats, duration_s: float = 5.0) -> list[Shift]:
    """Where attention goes on one map, of any scale. A map of zeros draws none.

    >>> saliency = np.zeros((30, 40))
    >>> saliency[5, 8], saliency[20, 30] = 100, 80
    >>> [shift[1:] for shift in scanpath(saliency)[:2]]
    [(5, 8), (20, 30)]
    """
    if not saliency.max() > 0:
        return []
    return video_scanpath([saliency * (ITTI_TOP / saliency.max())], [0.0], duration_s)


def video_scanpath(maps: Iterable[Floats], onsets_s: ArrayLike, end_s: float) -> list[Shift]:
    """Where attention goes as Itti's maps (0 to 2, before the integrators) follow each other."""
    steps = np.rint(np.append(onsets_s, end_s) / STEP_S).astype(int).tolist()
    shifts: list[Shift] = []
    state = None
    for saliency, (step, stop) in zip(maps, pairwise(steps), strict=True):
        if state is None:
            state = np.zeros((3, saliency.size))
            state[2] = UNIT_REST_V
        integrators_v, inhibition_siemens, units_v = state
        current_a = AMPERES_PER_SALIENCY * saliency.astype(float).ravel()
        while step < stop:
            step = _run_to_spike(current_a, integrators_v, inhibition_siemens, units_v, step, stop)
            if units_v.max() >= UNIT_THRESHOLD_V:
                # Of simultaneous spikes the last in reading order wins, as in the original.
                winner = int(np.flatnonzero(units_v >= UNIT_THRESHOLD_V)[-1])
                row, column = divmod(winner, saliency.shape[1])
                shifts.append(Shift(round(step * STEP_S, 4), row, column))
                units_v[:] = UNIT_REST_V
                inhibition_siemens += _inhibition(saliency, row, column, integrators_v[winner])
    return shifts


def _inhibition(saliency: Floats, row: int, column: int, winner_v: float) -> Floats:
    """The conductance that a winner adds: much near it, and a little everywhere if it is strong."""
    rows, columns = np.indices(saliency.shape).reshape(2, -1)
    focus_radius_cells = min(saliency.shape) / 12
    spread = ((rows - row) ** 2 + (columns - column) ** 2) / (2 * (0.3 * focus_radius_cells) ** 2)
    local = 0.1 * winner_v * (np.exp(-spread) - 1e-4 * np.exp(-spread / 16))
    excess_v = max(0, winner_v - GLOBAL_INHIBITION_FROM_V)
    added_siemens: Floats = local + GLOBAL_INHIBITION_SIEMENS_PER_V * excess_v
    return added_siemens


@kernel
def _run_to_spike(
    current_a: Floats,
    integrators_v: Floats,
    inhibition_siemens: Floats,
    units_v: Floats,
    step: int,
    stop: int,
) -> int:
    """Advance in place until a unit fires or step `stop` comes, and return the step reached."""
    spikes = 0
    while step < stop and not spikes:
        step += 1
        for i in range(len(current_a)):
            leak_a = (LEAK_SIEMENS + inhibition_siemens[i]) * integrators_v[i]
            level_v = max(integrators_v[i] + STEP_S / CAPACITANCE_F * (current_a[i] - leak_a), 0.0)
            integrators_v[i] = level_v
            inhibition_siemens[i] *= INHIBITION_KEPT_PER_STEP
            charge_a = UNIT_INPUT_SIEMENS * level_v - UNIT_LEAK_SIEMENS * units_v[i]
            units_v[i] += STEP_S / UNIT_CAPACITANCE_F * charge_a
            spikes += units_v[i] >= UNIT_THRESHOLD_V
    return step
