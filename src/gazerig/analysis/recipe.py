"""Recipes: which trials an analysis keeps, which models it scores, and every number it uses."""

from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import (
    ConfigDict,
    Field,
    NonNegativeFloat,
    NonNegativeInt,
    PositiveFloat,
    model_validator,
)

from gazerig.core.settings import Settings, read_settings
from gazerig.gaze.methods import Itti2005, Method, Parkhurst2002
from gazerig.gaze.quality import TraceLimits
from gazerig.saliency.settings import ITTI_2005, PARKHURST_2002, ModelSettings

Share = Annotated[float, Field(gt=0, le=1)]


class Recipe(Settings):
    """What the two analyses have in common."""

    analysis: Literal["itti2005", "parkhurst2002"]
    seed: NonNegativeInt = 0
    held_out: tuple[str, ...] = ()  # participants who are not part of the group
    first_viewings_only: bool = True
    quality: TraceLimits = TraceLimits()
    events: Method
    saliency: ModelSettings
    models: dict[str, str] = {}  # noqa: RUF012 (pydantic copies defaults)
    alpha: float = Field(0.05, gt=0, lt=1)
    resamples: int = Field(2000, ge=100, le=20_000)

    @model_validator(mode="before")
    @classmethod
    def _start_from_own_paper(cls, table: Any) -> Any:
        """A [saliency] table that names no preset changes this paper's model, not the other's."""
        if isinstance(table, dict) and isinstance(table.get("saliency"), dict):
            preset = cls.model_fields["saliency"].default.preset
            return table | {"saliency": {"preset": preset} | table["saliency"]}
        return table


class IttiRecipe(Recipe):
    analysis: Literal["itti2005"] = "itti2005"
    events: Method = Itti2005()
    saliency: ModelSettings = ITTI_2005
    single_channels: bool = True
    min_amplitude_deg: NonNegativeFloat = 2.0
    aperture_deg: float = Field(5.6, ge=0, le=90)  # its diameter
    amplitude_edges_deg: tuple[NonNegativeFloat, ...] = (4, 6, 8, 10, 12, 14, 16)
    bins: int = Field(10, ge=2, le=100)
    redraws: int = Field(100, ge=2, le=1000)
    first_saccades: tuple[Annotated[int, Field(ge=1)], ...] = (1, 5, 10)
    salient: Share = 0.25
    very_salient: Share = 0.75
    long_fixation_s: PositiveFloat = 0.2

    @model_validator(mode="before")
    @classmethod
    def _one_least_amplitude(cls, table: Any) -> Any:
        """Itti's detector drops small saccades itself, so it must know the recipe's limit."""
        if isinstance(table, dict) and "min_amplitude_deg" in table:
            events = table.get("events", "itti2005")
            events = {"name": events} if isinstance(events, str) else events
            if isinstance(events, dict) and events.get("name") == "itti2005":
                return table | {
                    "events": {"min_amplitude_deg": table["min_amplitude_deg"]} | events
                }
        return table

    @model_validator(mode="after")
    def _edges_rise(self) -> Self:
        edges = [self.min_amplitude_deg, *self.amplitude_edges_deg]
        if edges != sorted(set(edges)):
            raise ValueError("amplitude_edges_deg must rise, from above min_amplitude_deg.")
        return self


class ParkhurstRecipe(Recipe):
    analysis: Literal["parkhurst2002"] = "parkhurst2002"
    events: Method = Parkhurst2002()
    saliency: ModelSettings = PARKHURST_2002
    fixations: int = Field(14, ge=1, le=100)
    leave_cross_deg: NonNegativeFloat = 1.0  # the smallest saccade that ends the opening fixation
    sigma_step_deg: float = Field(0.5, ge=0.1)
    sigma_max_deg: float = Field(20.0, gt=0, le=60)
    choice_sigma_deg: PositiveFloat = 9.5

    @model_validator(mode="after")
    def _several_sigmas(self) -> Self:
        if self.sigma_max_deg <= self.sigma_step_deg:
            raise ValueError("sigma_max_deg must be above sigma_step_deg.")
        return self


class _Kind(Settings):
    """Only a recipe's `analysis`, which says what its other settings are."""

    model_config = ConfigDict(extra="ignore")
    analysis: Literal["itti2005", "parkhurst2002"]

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        return table


def read_recipe(path: Path) -> IttiRecipe | ParkhurstRecipe:
    if read_settings(_Kind, path).analysis == "itti2005":
        return read_settings(IttiRecipe, path)
    return read_settings(ParkhurstRecipe, path)
