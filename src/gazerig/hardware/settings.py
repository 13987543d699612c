"""A rig file: the screen, the display and the tracker of one set-up."""

from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeFloat, NonNegativeInt, PositiveFloat, model_validator

from gazerig.core.screen import Screen
from gazerig.core.settings import Settings


class DisplaySettings(Settings):
    refresh_hz: float = Field(ge=20, le=1000)
    monitor: NonNegativeInt = 0
    fullscreen: bool = True
    decoded_mb: int = Field(default=192, ge=8, le=16_384)  # for frames decoded ahead
    draw_margin_s: PositiveFloat = 0.002  # kept in hand when drawing as late as possible


class IscanSettings(Settings):
    kind: Literal["iscan"]
    port: str = ""
    baud: int = Field(default=115_200, ge=1200)
    format: Literal["binary", "ascii"] = "binary"
    rate_hz: float = Field(ge=30, le=2000)
    # Channels of other names are ignored.
    channels: tuple[str, ...] = Field(default=("x", "y", "pupil"), max_length=12)
    unsigned: tuple[str, ...] = ()  # binary channels that can pass 3276.7
    eye: Literal["left", "right", "unknown"] = "unknown"  # the one that the camera is on
    listen_only: bool = False
    record_on_tracker: bool = False  # start and end a recording on its PC with each trial
    low_latency: bool = True
    delay_s: NonNegativeFloat = 0.0  # from the eye to the port, taken off stored sample times

    @model_validator(mode="after")
    def _channels_make_sense(self) -> Self:
        if [self.channels.count(name) for name in ("x", "y")] != [1, 1]:
            raise ValueError('channels must name "x" and "y", once each, in the order sent.')
        if not set(self.unsigned) <= set(self.channels):
            raise ValueError("unsigned must name only channels that are in channels.")
        return self


class EyeLinkSettings(Settings):
    kind: Literal["eyelink"]
    address: str = ""  # of the tracker's PC
    rate_hz: Literal[250, 500, 1000, 2000] = 1000
    eyes: Literal["left", "right", "both"] = "right"
    followed_eye: Literal["left", "right"] = "right"  # of both: the one that the display reacts to
    calibration_type: Literal["H3", "HV3", "HV5", "HV9", "HV13"] = "HV9"
    commands: tuple[str, ...] = ()  # sent to the tracker as they are, after ours


class MouseSettings(Settings):
    kind: Literal["mouse"]


class TriggerSettings(Settings):
    """A port that is sent each scene's marker as the scene appears."""

    kind: Literal["serial", "parallel"]
    port: str
    baud: int = Field(default=115_200, ge=1200)
    encoding: Literal["byte", "line"] = "byte"  # a line is the number in decimal, and a newline
    idle: int = Field(default=0, ge=0, le=255)  # a marker inverts its own bits of this
    active: int | None = Field(default=None, ge=0, le=255)  # if given, sent for every marker
    until: Literal["pulse", "trial_end", "next"] = "pulse"  # "next": the box resets itself
    pulse_s: float = Field(default=0.005, ge=0.001, le=1)


class PhotodiodeSettings(Settings):
    """A square in a corner that is black, or white with a marker or a stimulus."""

    corner: Literal["top left", "top right", "bottom left", "bottom right"] = "top left"
    size_deg: float = Field(default=1.5, gt=0, le=30)
    white_with: Literal["stimulus", "marker"] = "stimulus"


class SoundSettings(Settings):
    device: str | None = None  # a part of its name; by default the system's own
    delay_s: float = Field(default=0.0, ge=-1, le=1)  # plays later, to match a slow screen


class ObserverSettings(Settings):
    """A simulated participant."""

    saliency_pull: float = Field(default=0.6, ge=0, le=1)  # the share of saccades that it directs
    latency_s: PositiveFloat = 0.2
    fixation_s: PositiveFloat = 0.3
    blinks_per_min: NonNegativeFloat = 12.0
    noise_deg: NonNegativeFloat = 0.03  # the camera's, per sample and axis
    drift_deg_per_min: NonNegativeFloat = 0.05  # SD of the head's random walk after a minute


class Span(Settings):
    at_s: NonNegativeFloat  # from the start of the run
    duration_s: PositiveFloat


class HeadMovement(Settings):
    at_s: NonNegativeFloat
    x_deg: float = 0.0
    y_deg: float = 0.0


class Faults(Settings):
    """What goes wrong on a simulated rig, so that a lab can rehearse it."""

    stalls: tuple[Span, ...] = ()  # of the frame loop, which then misses retraces
    stray_bytes_per_min: NonNegativeFloat = 0.0
    lost_bytes_per_min: NonNegativeFloat = 0.0
    burst_s: NonNegativeFloat = 0.0  # a USB adapter's batching
    link_losses: tuple[Span, ...] = ()
    head_movements: tuple[HeadMovement, ...] = ()
    sleepiness: float = Field(default=0.0, ge=0, le=1)  # slower, with more and longer blinks
    missed_targets: tuple[int, ...] = ()  # counting those off centre, from 1; missed by 4 deg
    refresh_hz: PositiveFloat | None = None  # the mock display's real rate
    bad_fetches: tuple[Literal["short", "other", "refused"], ...] = ()  # of an EDF, try by try


class RigSettings(Settings):
    screen: Screen
    display: DisplaySettings
    tracker: Annotated[IscanSettings | EyeLinkSettings | MouseSettings, Field(discriminator="kind")]
    trigger: TriggerSettings | None = None
    photodiode: PhotodiodeSettings | None = None
    sound: SoundSettings = SoundSettings()
    observer: ObserverSettings | None = None  # with this table, the participant is simulated
    faults: Faults = Faults()

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        if self.screen.distance_cm is None or self.screen.px_per_deg:
            raise ValueError("[screen] needs width_cm, height_cm and distance_cm, and no more.")
        width_px, height_px = self.screen.size_px
        assert self.screen.width_cm and self.screen.height_cm
        if min(self.screen.distance_cm, self.screen.width_cm) < 5:
            raise ValueError("[screen] is under 5 cm wide or away. Give it in centimetres.")
        aspect = self.screen.width_cm * height_px / (self.screen.height_cm * width_px)
        if not 0.45 < aspect < 2.2:
            raise ValueError(
                f"[screen] makes a pixel {aspect:.2g} times as wide as it is high. Check its sizes."
            )
        if self.observer is None and self.faults != Faults():
            raise ValueError("[faults] needs a simulated participant. Add [observer].")
        return self
