"""A scene: an immutable description of one frame.

Positions are screen pixels, like gaze, and `None` is the screen's centre. Sizes are degrees.
Colours are CSS names or "#rrggbb".
"""

import json
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from functools import cache
from typing import Any, Self, get_args

from PIL import ImageColor

from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.screen import Rect

Point = tuple[float, float]
MAX_MARKER = 127  # an ISCAN takes a higher byte as a command, and 138 erases its recordings


@cache
def rgb_of(color: str) -> tuple[int, int, int]:
    """A colour's red, green and blue, from 0 to 255.

    >>> rgb_of("orange"), rgb_of("#808080")
    ((255, 165, 0), (128, 128, 128))
    """
    try:
        red, green, blue, *_ = ImageColor.getrgb(str(color))
    except ValueError:
        hint = did_you_mean(str(color), ImageColor.colormap) or ' Give a name or "#rrggbb".'
        raise GazerigError(f'"{color}" is not a colour.{hint}') from None
    return red, green, blue


class _Placed:
    def __post_init__(self) -> None:
        """A point may be given as a list or an array."""
        for name, value in vars(self).items():
            if name.endswith("_px") and not isinstance(value, tuple | None):
                object.__setattr__(self, name, tuple(map(float, value)))


@dataclass(frozen=True)
class _Coloured(_Placed):
    _: KW_ONLY
    color: str = "white"

    def __post_init__(self) -> None:
        super().__post_init__()
        rgb_of(self.color)  # so that a mock run, which draws nothing, finds a misspelling


@dataclass(frozen=True)
class Cross(_Coloured):
    at_px: Point | None = None
    size_deg: float = 0.8


@dataclass(frozen=True)
class Dot(_Coloured):
    at_px: Point | None = None
    size_deg: float = 0.5


@dataclass(frozen=True)
class Box(_Coloured):
    at_px: Point | None = None
    width_deg: float = 1.0
    height_deg: float = 1.0


@dataclass(frozen=True)
class Line(_Coloured):
    from_px: Point
    to_px: Point
    width_deg: float = 0.1


@dataclass(frozen=True)
class Surround(_Coloured):
    """Covers the whole screen but for a round hole."""

    at_px: Point | None = None
    size_deg: float = 6.0


@dataclass(frozen=True)
class Text(_Coloured):
    text: str
    at_px: Point | None = None
    height_deg: float = 0.9


@dataclass(frozen=True)
class PsychoPy(_Placed):
    """Any class of `psychopy.visual`, with its arguments. Its lengths are pixels."""

    name: str
    arguments: Mapping[str, Any] = field(default_factory=dict)
    at_px: Point | None = None


# The tracker's live image of the eye. Only the window gets its pixels, and they are not stored.
CAMERA = PsychoPy("camera image")


@dataclass(frozen=True)
class Media:
    """An image or a clip, as the preflight check found it."""

    name: str
    sha256: str
    width_px: int
    height_px: int
    frame_count: int = 1
    duration_s: float | None = None  # None for an image
    uneven_times_s: tuple[float, ...] = field(default=(), compare=False, repr=False)
    plays_sound: bool = False  # it has a sound track, and the protocol has sound on


@dataclass(frozen=True)
class Picture:
    """An image or a clip in its place on the screen."""

    media: Media
    rect: Rect

    @property
    def is_clip(self) -> bool:
        return self.media.duration_s is not None


Shape = Cross | Dot | Box | Line | Surround
Item = Shape | Text | PsychoPy | Picture


@dataclass(frozen=True, init=False)
class Scene:
    """What one flip shows, back to front."""

    items: tuple[Item, ...]
    frame: int  # of the clip among the items
    label: str  # names the scene in the session
    marker: int | None  # sent to the tracker and the trigger port as the scene appears
    asked_s: float | None  # how long it was meant to last
    follows_gaze: bool  # the next scene depends on gaze, so read it as late as possible
    look_at_px: Point | None  # where the simulated observer should look
    awaits: tuple[str, ...]  # keys that it should press, and that are timed closely

    def __init__(
        self,
        *more: Item,
        items: tuple[Item, ...] = (),
        frame: int = 0,
        label: str = "",
        marker: int | None = None,
        asked_s: float | None = None,
        follows_gaze: bool = False,
        look_at_px: Point | None = None,
        awaits: tuple[str, ...] = (),
    ) -> None:
        for item in more:
            if not isinstance(item, Item):
                raise GazerigError(f"A scene cannot show {item!r}. Give {', '.join(_ITEM_TYPES)}.")
        if marker is not None and marker not in range(MAX_MARKER + 1):
            raise GazerigError(f"A marker is a whole number up to {MAX_MARKER}, not {marker!r}.")
        self.__dict__.update(
            items=(*items, *more),
            frame=frame,
            label=label,
            marker=None if marker is None else int(marker),
            asked_s=asked_s,
            follows_gaze=follows_gaze,
            look_at_px=look_at_px,
            awaits=awaits,
        )

    def but(self, **changes: Any) -> Self:
        """A copy with some fields changed."""
        return replace(self, **changes)

    def plus(self, *items: Item) -> Self:
        """A copy with more items in front."""
        return replace(self, items=Scene(*items, items=self.items).items)

    def differs_from(self, other: "Scene") -> bool:
        """Whether by more than a clip's frame."""
        try:
            return self is not other and vars(self) != vars(other) | {"frame": self.frame}
        except ValueError:  # PsychoPy's arguments hold another array
            return True

    @property
    def pictures(self) -> list[Picture]:
        return [item for item in self.items if isinstance(item, Picture)]


_ITEM_TYPES = {kind.__name__: kind for kind in get_args(Item)}


def describe(scene: Scene) -> str:
    """A scene's items as JSON."""
    return json.dumps([_described(item) for item in scene.items], default=_plain)


def _described(item: Item) -> dict[str, Any]:
    values = {f.name: getattr(item, f.name) for f in fields(item)}
    if isinstance(item, Picture):
        values["media"] = item.media.name
    return {"item": type(item).__name__, **values}


def _plain(value: Any) -> Any:
    return value.tolist() if hasattr(value, "tolist") else str(value)


def items_described(description: str, catalogue: Mapping[str, Media]) -> tuple[Item, ...]:
    """The inverse of `describe`."""
    items = []
    for values in json.loads(description):
        kind = _ITEM_TYPES[values.pop("item")]
        if kind is Picture:
            values = {"media": catalogue[values["media"]], "rect": Rect(*values["rect"])}
        items.append(kind(**{k: tuple(v) if type(v) is list else v for k, v in values.items()}))
    return tuple(items)
