"""The settings of the saliency model, and the two papers' presets."""

from collections.abc import Mapping
from typing import Any, Literal, Self, get_args

from pydantic import Field, NonNegativeFloat, field_validator, model_validator

from gazerig.core.errors import GazerigError
from gazerig.core.settings import Settings

Channel = Literal["colour", "intensity", "orientation", "flicker", "motion"]
Normalisation = Literal["maxnorm", "fancyone", "fancy"]

CHANNELS: tuple[Channel, ...] = get_args(Channel)
CELL_PX = 16
"""The side of a map's cell, in the pixels that the model is fed."""


class ChannelWeights(Settings):
    """What multiplies each channel, on top of the preset's own weighting."""

    colour: NonNegativeFloat = 1.0
    intensity: NonNegativeFloat = 1.0
    orientation: NonNegativeFloat = 1.0
    flicker: NonNegativeFloat = 1.0
    motion: NonNegativeFloat = 1.0


class ModelSettings(Settings):
    """A preset, and any departures from it.

    >>> ModelSettings(preset="parkhurst2002").normalisation
    'maxnorm'
    >>> ModelSettings(channels=["motion", "flicker"]).map_names
    ('saliency', 'flicker', 'motion')
    """

    preset: Literal["itti2005", "parkhurst2002"] = "itti2005"
    """Gives the defaults below, and the last step. Itti weights each channel by its number of
    feature maps and normalises the sum; Parkhurst stretches the plain sum to 0..100."""
    channels: tuple[Channel, ...] = CHANNELS
    weights: ChannelWeights = ChannelWeights()
    normalisation: Normalisation = "fancyone"
    max_width_px: int = Field(default=640, ge=CELL_PX)
    """Anything wider is first reduced to this width, by area averaging."""

    @model_validator(mode="before")
    @classmethod
    def _start_from_preset(cls, table: Any) -> Any:
        if isinstance(table, Mapping) and table.get("preset") == "parkhurst2002":
            return {"channels": CHANNELS[:3], "normalisation": "maxnorm", **table}
        return table

    @field_validator("channels")
    @classmethod
    def _in_standard_order(cls, channels: tuple[Channel, ...]) -> tuple[Channel, ...]:
        return tuple(channel for channel in CHANNELS if channel in channels)

    @model_validator(mode="after")
    def _some_channel_counts(self) -> Self:
        if not any(getattr(self.weights, channel) for channel in self.channels):
            raise ValueError("give at least one channel, with a weight above 0.")
        return self

    @property
    def map_names(self) -> tuple[str, ...]:
        """The maps that one frame gives, in order."""
        return ("saliency", *self.channels)

    def input_size_px(self, width_px: int, height_px: int) -> tuple[int, int]:
        """The size at which the model sees a stimulus.

        >>> ITTI_2005.input_size_px(1280, 720), ITTI_2005.input_size_px(320, 240)
        ((640, 360), (320, 240))
        """
        if min(width_px, height_px) < CELL_PX:
            raise GazerigError(
                f"Saliency needs at least {CELL_PX} px a side, not {width_px}x{height_px}. "
                "Enlarge the stimulus."
            )
        if width_px <= self.max_width_px:
            return width_px, height_px
        return self.max_width_px, max(CELL_PX, round(height_px * self.max_width_px / width_px))


ITTI_2005 = ModelSettings(preset="itti2005")
PARKHURST_2002 = ModelSettings(preset="parkhurst2002")
PRESETS: dict[str, ModelSettings] = {"itti2005": ITTI_2005, "parkhurst2002": PARKHURST_2002}
