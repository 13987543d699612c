"""A calibration procedure: its targets, its fit and its limits."""

from typing import Literal, Self

import numpy as np
from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from gazerig.core.scene import Point
from gazerig.core.screen import Screen
from gazerig.core.settings import Settings


class Targets(Settings):
    columns: int = Field(default=3, ge=2, le=9)
    rows: int = Field(default=3, ge=2, le=9)
    extent: float = Field(default=0.8, gt=0, le=1)  # the share of the screen that the grid spans
    shape: Literal["dot", "cross"] = "dot"
    blinking: bool = True
    shuffled: bool = True
    cross_s: float = Field(default=0.9, ge=0)  # a central cross before each target; 0 for none
    target_s: float = Field(default=1.2, ge=0.8)
    practice: NonNegativeInt = 0  # targets shown, and not used, before the first calibration

    def grid_px(self, screen: Screen) -> list[Point]:
        """Row by row from the top left; point 1 is the first."""
        xs, ys = (
            np.round(size / 2 * (1 + self.extent * np.linspace(-1, 1, count))).tolist()
            for size, count in zip(screen.size_px, (self.columns, self.rows), strict=True)
        )
        return [(x, y) for y in ys for x in xs]


class FitSettings(Settings):
    method: Literal["affine_spline", "polynomial"] = "affine_spline"
    spline_share: float = Field(default=0.25, ge=0, le=1)


class Limits(Settings):
    """What the affine fit of the kept points must meet."""

    min_points: int = Field(default=6, ge=4)
    max_residual_deg: PositiveFloat = 0.88
    rms_residual_deg: PositiveFloat = 0.44
    max_unsteadiness_deg: PositiveFloat = 0.75  # RMS distance of a fixation from its median
    retries: NonNegativeInt = 2


class Validation(Settings):
    """Fresh points, at random, that the fit did not use."""

    points: NonNegativeInt = 4
    when: Literal["after_fit", "after_trials"] = "after_fit"
    max_error_deg: PositiveFloat | None = None  # of their mean

    def problem(self, error_deg: float) -> str:
        """Why a fit fails with this mean error, which is NaN if none was measured; or nothing."""
        limit_deg = self.max_error_deg
        if self.when != "after_fit" or limit_deg is None or error_deg <= limit_deg:
            return ""
        if np.isnan(error_deg):
            return "no fresh point had a fixation"
        return f"fresh points are off by {error_deg:.2f} deg; the limit is {limit_deg:g}"


class Drift(Settings):
    """The check on a central cross: after a pause or a lost link, and in `Trial.realign`."""

    limit_deg: PositiveFloat = 1.0
    timeout_s: PositiveFloat = 5.0


class Procedure(Settings):
    every_trials: PositiveInt = 5
    targets: Targets = Targets()
    fit: FitSettings = FitSettings()
    limits: Limits = Limits()
    validation: Validation = Validation()
    drift: Drift = Drift()

    @model_validator(mode="after")
    def _enough_targets(self) -> Self:
        if (count := self.targets.columns * self.targets.rows) < self.limits.min_points:
            raise ValueError(f"the grid has {count} targets. Lower limits.min_points to that.")
        return self
