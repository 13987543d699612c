"""The operator N, which promotes a map with one peak and suppresses a map with many.

"maxnorm" is from Itti, Koch and Niebur (1998); "fancy" and "fancyone" are five iterations and one
of the competition in Itti and Koch (2001).
"""

from numpy import float32

from gazerig.core.arrays import Floats
from gazerig.saliency.plan import MAP_LEVEL, Plan
from gazerig.saliency.settings import Normalisation
from gazerig.saliency.tiles import Separable, filter_plane, kernel, planes

ITERATIONS = {"fancyone": 1, "fancy": 5}
GLOBAL_INHIBITION = float32(0.02)
ROUNDING = float32(1e-5)
"""Values closer than this share of a map's maximum count as equal."""
ZERO = float32(0)


class Normaliser:
    """Works in place on stacks of padded maps, which must not be negative."""

    def __init__(self, plan: Plan, kind: Normalisation) -> None:
        self._plan, self._kind = plan, kind
        self._rows, self._columns = plan.shapes[MAP_LEVEL]
        self._work = planes(3, self._rows, self._columns)
        self._inside = planes(self._rows, self._columns)
        self._inside[: self._rows, : self._columns] = 1

    def stretch(self, maps: Floats, top: float, least_range: float = 0) -> None:
        """Stretch each map to 0..top. One that spans less than `least_range` becomes zero."""
        _stretch(self._stack(maps), self._inside, float32(top), float32(least_range))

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
            _compete(self._stack(maps), self._plan.excitation, self._plan.inhibition, self._work)

    def _stack(self, maps: Floats) -> Floats:
        return maps.reshape(-1, *self._inside.shape)


@kernel
def _maximum(values: Floats) -> float32:
    highest = ZERO
    for i in range(len(values)):
        highest = values[i] if values[i] > highest else highest
    return highest


@kernel
def _stretch(maps: Floats, inside: Floats, top: float32, least_range: float32) -> None:
    mask = inside.reshape(-1)
    for m in range(len(maps)):
        values = maps[m].reshape(-1)
        lowest = highest = _maximum(values)
        for i in range(len(values)):
            value = values[i] + (float32(1) - mask[i]) * highest
            lowest = value if value < lowest else lowest
        spread = highest - lowest
        is_flat = spread <= max(least_range, ROUNDING * highest)
        gain, spread = (ZERO, float32(1)) if is_flat else (top, spread)
        for i in range(len(values)):
            values[i] = max(values[i] - lowest, ZERO) / spread * gain


@kernel
def _compete(maps: Floats, excitation: Separable, inhibition: Separable, work: Floats) -> None:
    excited, inhibited = work[0].reshape(-1), work[1].reshape(-1)
    for m in range(len(maps)):
        values = maps[m].reshape(-1)
        bias = GLOBAL_INHIBITION * _maximum(values)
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
