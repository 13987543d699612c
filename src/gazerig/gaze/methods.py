"""The ways of finding eye events, each as its settings. docs/events.md describes them."""

from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, PositiveFloat

from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.settings import Settings


class Adaptive(Settings):
    """The default: thresholds that follow the recording's own noise and rate."""

    name: Literal["default"] = "default"
    min_peak_deg_s: PositiveFloat = 30.0
    peak_over_noise: PositiveFloat = 5.0
    onset_over_noise: PositiveFloat = 3.5
    min_amplitude_deg: NonNegativeFloat = 0.2
    pursuit_extent_deg: PositiveFloat = 0.95


class Itti2005(Settings):
    """Itti (2005), Visual Cognition 12(6). The cutoff is that of the author's markup code."""

    name: Literal["itti2005"] = "itti2005"
    cutoff_hz: PositiveFloat = 31.5
    saccade_deg_s: PositiveFloat = 20.0
    min_amplitude_deg: NonNegativeFloat = 2.0


class Parkhurst2002(Settings):
    """Parkhurst, Law and Niebur (2002), Vision Research 42(1)."""

    name: Literal["parkhurst2002"] = "parkhurst2002"
    speed_window_s: PositiveFloat = 1 / 60  # one step of their tracker
    saccade_deg_s: PositiveFloat = 30.0
    min_fixation_s: NonNegativeFloat = 0.1


BY_NAME: dict[str, Adaptive | Itti2005 | Parkhurst2002] = {
    method.name: method for method in (Adaptive(), Itti2005(), Parkhurst2002())
}


def _name_as_table(value: Any) -> Any:
    return {"name": value} if isinstance(value, str) else value


# As a setting, a method is its name, or a table with its `name` and the numbers to change.
Method = Annotated[
    Adaptive | Itti2005 | Parkhurst2002,
    Field(discriminator="name"),
    BeforeValidator(_name_as_table),
]


def resolve(method: Method | str) -> Method:
    """The settings that a name stands for."""
    if not isinstance(method, str):
        return method
    if method not in BY_NAME:
        hint = did_you_mean(method, BY_NAME) or f" Choose one of: {', '.join(BY_NAME)}."
        raise GazerigError(f'"{method}" is not a method of finding eye events.{hint}')
    return BY_NAME[method]
