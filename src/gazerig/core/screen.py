"""Screen geometry. Pixels count from the top left, y down; only `Screen` makes degrees of them."""

import math
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike
from pydantic import PositiveFloat, PositiveInt, model_validator

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError
from gazerig.core.settings import Settings


class Rect(NamedTuple):
    """An upright rectangle in screen pixels."""

    left_px: float
    top_px: float
    width_px: float
    height_px: float

    @property
    def centre_px(self) -> tuple[float, float]:
        return self.left_px + self.width_px / 2, self.top_px + self.height_px / 2

    def contains(self, x_px: float, y_px: float) -> bool:
        return 0 <= x_px - self.left_px < self.width_px and 0 <= y_px - self.top_px < self.height_px


class Screen(Settings):
    """A flat screen, seen from straight in front of its centre.

    Its angles follow from its size and distance. A recording from elsewhere may state only
    `px_per_deg`, which is then taken as constant across the screen, or nothing at all.
    """

    width_px: PositiveInt | None = None
    height_px: PositiveInt | None = None
    width_cm: PositiveFloat | None = None
    height_cm: PositiveFloat | None = None
    distance_cm: PositiveFloat | None = None
    px_per_deg: PositiveFloat | None = None

    @model_validator(mode="after")
    def _complete(self) -> Self:
        physical = (self.width_cm, self.height_cm, self.distance_cm)
        if any(physical) and not all((*physical, self.width_px, self.height_px)):
            raise ValueError("give all of width_px, height_px, width_cm, height_cm, distance_cm.")
        return self

    @property
    def has_degrees(self) -> bool:
        return bool(self.distance_cm or self.px_per_deg)

    @property
    def size_px(self) -> tuple[int, int]:
        if self.width_px is None or self.height_px is None:
            raise GazerigError("The screen's size in pixels is not known. Import it with the size.")
        return self.width_px, self.height_px

    @property
    def centre_px(self) -> tuple[float, float]:
        """The origin of angles: the corner, where the screen's size is unknown."""
        return (self.width_px or 0) / 2, (self.height_px or 0) / 2

    def to_deg(self, x_px: ArrayLike, y_px: ArrayLike) -> tuple[Floats, Floats]:
        """Azimuth and elevation (Fick angles) from the centre, right and down positive."""
        x, y = np.subtract(x_px, self.centre_px[0]), np.subtract(y_px, self.centre_px[1])
        if self.distance_cm is None:
            return x / self._constant_px_per_deg, y / self._constant_px_per_deg
        x, y = x / self._distance_px[0], y / self._distance_px[1]
        return np.degrees(np.arctan(x)), np.degrees(np.arctan(y / np.sqrt(1 + x * x)))

    def to_px(self, x_deg: ArrayLike, y_deg: ArrayLike) -> tuple[Floats, Floats]:
        """The inverse of `to_deg`."""
        if self.distance_cm is None:
            x, y = (np.multiply(angle, self._constant_px_per_deg) for angle in (x_deg, y_deg))
        else:
            azimuth, elevation = np.radians(x_deg), np.radians(y_deg)
            x = np.tan(azimuth) * self._distance_px[0]
            y = np.tan(elevation) / np.cos(azimuth) * self._distance_px[1]
        return x + self.centre_px[0], y + self.centre_px[1]

    def angle_deg(self, a_px: ArrayLike, b_px: ArrayLike) -> Floats:
        """The angle at the eye between points of shape (..., 2)."""
        (ax, ay), (bx, by) = (self.to_deg(*np.moveaxis(np.asarray(p), -1, 0)) for p in (a_px, b_px))
        angle: Floats = np.hypot(ax - bx, ay - by)
        if self.distance_cm is not None:
            ax, ay, bx, by = map(np.radians, (ax, ay, bx, by))
            across = np.cos(ay) * np.cos(by) * np.sin((ax - bx) / 2) ** 2
            angle = np.degrees(2 * np.arcsin(np.sqrt(np.sin((ay - by) / 2) ** 2 + across)))
        return angle

    def length_px(self, length_deg: float) -> float:
        """The width of something that spans `length_deg` at the centre."""
        if self.distance_cm is None:
            return length_deg * self._constant_px_per_deg
        return 2 * math.tan(math.radians(length_deg) / 2) * self._distance_px[0]

    @property
    def _distance_px(self) -> tuple[float, float]:
        """The viewing distance in pixel widths and in pixel heights."""
        assert self.distance_cm and self.width_cm and self.height_cm
        width_px, height_px = self.size_px
        return (
            self.distance_cm * width_px / self.width_cm,
            self.distance_cm * height_px / self.height_cm,
        )

    @property
    def _constant_px_per_deg(self) -> float:
        if self.px_per_deg is None:
            raise GazerigError(
                "This needs degrees, and the recording does not state its viewing geometry. "
                "Import it again with --px-per-deg."
            )
        return self.px_per_deg
