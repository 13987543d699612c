"""A protocol file: what is shown, in which order, and by which paradigm."""

from typing import Any, Literal

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, field_validator

from gazerig.core.errors import GazerigError
from gazerig.core.scene import rgb_of
from gazerig.core.settings import Settings, TypedPath
from gazerig.core.tables import Value
from gazerig.saliency.settings import ModelSettings
from gazerig.stimuli.catalogue import Placement


class Stimuli(Placement):
    source: TypedPath | None = None  # a folder or a list
    extra: tuple[TypedPath, ...] = ()  # further pictures that the paradigm uses, such as a mask


class Order(Settings):
    shuffled: bool = True
    repeats: int = Field(default=1, ge=1, le=10_000)
    block_by: str | None = None  # "class", or a column of the list
    blocks: Literal["listed", "shuffled", "counterbalanced"] = "shuffled"
    group_by: str | None = None  # a column: each participant gets the rows of one of its values
    practice_class: str = "practice"  # these stimuli come first, marked as practice
    practice_trials: NonNegativeInt = 0  # further practice, drawn from the trials themselves
    max_attempts: PositiveInt = 3  # at a trial that keeps being broken


class Protocol(Settings):
    paradigm: TypedPath  # "itti2005", "parkhurst2002", or a Python file
    calibration: TypedPath  # a procedure's file
    instructions: str = ""
    break_text: str = "Take a break if you like.\n\nPress the space bar to go on."
    farewell: str = "That is all. Thank you."
    background: str = "#808080"
    sound: bool | None = None  # play the clips' sound; by default, unless the paradigm is Itti's
    stale_gaze_s: PositiveFloat = 0.04  # older gaze than this is not acted on
    stimuli: Stimuli = Stimuli()
    conditions: dict[str, list[Value]] = Field(default_factory=dict)  # crossed with the stimuli
    order: Order = Order()
    parameters: dict[str, Any] = Field(default_factory=dict)  # the paradigm's own
    saliency: ModelSettings | None = None  # computed online, if the table is there

    @property
    def has_sound_on(self) -> bool:
        return self.paradigm != "itti2005" if self.sound is None else self.sound

    @field_validator("background")
    @classmethod
    def _is_a_colour(cls, color: str) -> str:
        try:
            rgb_of(color)
        except GazerigError as error:
            raise ValueError(str(error)) from None
        return color
