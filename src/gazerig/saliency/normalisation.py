"""The operator N, which promotes a map with one peak and suppresses a map with many.

"maxnorm" is from Itti, Koch and Niebur (1998); "fancy" and "fancyone" are five iterations and one
of the competition in Itti and Koch (2001).
"""

import numpy as np
from numpy import float32, int32

from gazerig.core.arrays import Floats, Ints
from gazerig.saliency.compiling import kernel
from gazerig.saliency.plan import MAP_LEVEL, Plan
from gazerig.saliency.settings import Normalisation
from gazerig.saliency.tiles import Separable, filter_plane, planes

ITERATIONS = {"fancyone": 1, "fancy": 5}
GLOBAL_INHIBITION = float32(0.02)
ROUNDING = float32(1e-5)
"""Values closer than this share of a map's maximum count as equal."""
ZERO = float32(0)
PADDING = int32(np.iinfo(int32).max)


class Normaliser:
    """Works in place on stacks of padded maps, which must not be negative."""

    def __init__(self, plan: Plan, kind: Normalisation) -> None:
        self._kind, self._competition = kind, (plan.excitation, plan.inhibition)
        self._rows, self._columns = plan.shapes[MAP_LEVEL]
        self._work = planes(3, self._rows, self._columns)
        padding = np.full(self._work.shape[1:], PADDING)
        padding[: self._rows, : self._columns] = 0
        self._padding = padding.ravel()

    def stretch(self, maps: Floats, top: float, least_range: float = 0) -> None:
        """Stretch each map to 0..top. One that spans less than `least_range` becomes zero."""
        _stretch(self._stack(maps), self._padding, float32(top), float32(least_range))

    def normalise(self, maps: Floats, top: float, least_range: float = 0) -> None:
        self.stretch(maps, top, least_range)
        if self._kind == "maxnorm":
            _weigh_by_peaks(self._stack(maps), self._rows, self._columns, float32(top))
        else:
            self._compete(maps)

    def normalise_sums(self, maps: Floats, top: float) -> None:
        """Normalise sums of normalised maps. Competition keeps their strengths, unstretched."""
        if self._kind == "maxnorm":
            self.normalise(maps, top)
        else:
            self._compete(maps)

    def _compete(self, maps: Floats) -> None:
        for _ in range(ITERATIONS[self._kind]):
            _compete(self._stack(maps), self._padding, *self._competition, self._work)

    def _stack(self, maps: Floats) -> Floats:
        return maps.reshape(-1, *maps.shape[-2:])


@kernel
def _extremes(values: Floats, padding: Ints) -> tuple[float32, float32]:
    """The least and the greatest of values from 0 up, leaving out the padding."""
    # Such floats sort as their bits do, and only integer comparisons get vectorised.
    bits = values.view(int32)
    lowest, highest = PADDING, int32(0)
    for i in range(len(bits)):
        unsigned = int32(bits[i] & PADDING)  # Makes -0.0 plain zero.
        lowest, highest = min(lowest, int32(unsigned | padding[i])), max(highest, unsigned)
    return int32(lowest).view(float32), int32(highest).view(float32)


@kernel
def _stretch(maps: Floats, padding: Ints, top: float32, least_range: float32) -> None:
    for m in range(len(maps)):
        values = maps[m].reshape(-1)
        lowest, highest = _extremes(values, padding)
        spread = highest - lowest
        is_flat = spread <= max(least_range, ROUNDING * highest)
        gain, spread = (ZERO, float32(1)) if is_flat else (top, spread)
        for i in range(len(values)):
            values[i] = max(values[i] - lowest, ZERO) / spread * gain


@kernel
def _compete(
    maps: Floats, padding: Ints, excitation: Separable, inhibition: Separable, work: Floats
) -> None:
    excited, inhibited = work[0].reshape(-1), work[1].reshape(-1)
    for m in range(len(maps)):
        values = maps[m].reshape(-1)
        bias = GLOBAL_INHIBITION * _extremes(values, padding)[1]
        if bias > 0:
            filter_plane(excitation, maps[m], work[2], work[0])
            filter_plane(inhibition, maps[m], work[2], work[1])
            for i in range(len(values)):
                values[i] = max(values[i] + excited[i] - inhibited[i] - bias, ZERO)


@kernel
def _weigh_by_peaks(maps: Floats, rows: int, columns: int, top: float32) -> None:
    least_peak, slack = top / float32(10), ROUNDING * top
    for m in range(len(maps)):
        values = maps[m]
        count, total = 0, 0.0
        for y in range(1, rows - 1):
            for x in range(1, columns - 1):
                value = values[y, x]
                rival = max(values[y - 1, x], values[y + 1, x], values[y, x - 1], values[y, x + 1])
                if value >= max(least_peak, rival - slack):
                    count += 1
                    total += value
        lead = top - total / count if count > 1 else top if count else 1.0
        flat = values.reshape(-1)
        for i in range(len(flat)):
            flat[i] *= float32(lead * lead)
