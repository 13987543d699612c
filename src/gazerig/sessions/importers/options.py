"""What a recording does not say about itself."""

from pathlib import Path
from typing import Literal

from pydantic import PositiveFloat, PositiveInt

from gazerig.core.screen import Screen
from gazerig.core.settings import Settings, validate_settings


class ImportOptions(Settings):
    """The options of `gazerig import`. Geometry given here overrides a file's own."""

    stimuli: Path | None = None
    participant: str | None = None
    names: str | None = None  # how files are named, such as "{participant}_{stimulus}"

    px_per_deg: PositiveFloat | None = None
    screen_px: tuple[PositiveInt, PositiveInt] | None = None
    screen_cm: tuple[PositiveFloat, PositiveFloat] | None = None
    distance_cm: PositiveFloat | None = None
    stimulus_px: tuple[PositiveFloat, PositiveFloat] | None = None  # as shown, centred

    # For tables only.
    columns: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    time_unit: Literal["s", "ms", "us", "ns"] | None = None
    rate_hz: PositiveFloat | None = None
    gaze_unit: Literal["px", "fraction", "deg"] | None = None
    origin: Literal["top-left", "bottom-left", "centre", "centre-y-down"] | None = None
    missing: tuple[float, ...] = ()

    def screen(
        self, size_px: tuple[int, int] | None = None, px_per_deg: float | None = None
    ) -> Screen:
        """The screen that these options describe, completed by what a file states."""
        width_px, height_px = self.screen_px or size_px or (None, None)
        width_cm, height_cm = self.screen_cm or (None, None)
        geometry = {
            "width_px": width_px,
            "height_px": height_px,
            "width_cm": width_cm,
            "height_cm": height_cm,
            "distance_cm": self.distance_cm,
            "px_per_deg": None if self.distance_cm else self.px_per_deg or px_per_deg,
        }
        return validate_settings(Screen, geometry, "--screen-px, --screen-cm and --distance-cm")
