"""The steps that paradigms are made of. Run each with `yield from`.

Durations are whole retraces, rounded to the nearest, and count from a scene's first flip.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from gazerig.core.arrays import Bools, Records
from gazerig.core.errors import GazerigError
from gazerig.core.keys import awaited_key
from gazerig.core.scene import Cross, Picture, Point, Scene
from gazerig.core.screen import Rect, Screen
from gazerig.experiment.tick import Steps, Tick, steps, watching
from gazerig.stimuli.cadence import frame_starts, retraces

T = TypeVar("T")

BLANK = Scene()
CROSS = Scene(Cross(), label="cross")


@dataclass(frozen=True)
class Circle:
    """A round region of interest; `None` is the screen's centre."""

    at_px: Point | None = None
    radius_deg: float = 1.5


Region = Circle | Rect


class Response(NamedTuple):
    key: str
    reaction_s: float  # from the scene's first flip
    within_s: float  # the press may have been this much earlier


class Look(NamedTuple):
    region: int  # its place among those given
    reaction_s: float  # from the scene's first flip to the first sample inside


@steps
def until(
    scene: Scene, happened: Callable[[Tick, float], T | None], timeout_s: float | None = None
) -> Steps[T | None]:
    """Show a scene until `happened(tick, onset_s)` returns something, or None at the timeout."""
    if not isinstance(scene, Scene):
        raise GazerigError(f"A helper was given {scene!r} to show. Give it a Scene(...) of that.")
    if timeout_s is not None and not timeout_s > 0:
        raise GazerigError(f"A duration must be above 0 s, not {timeout_s}.")
    tick = yield scene
    onset_s, shown = tick.time_s, 1
    limit = math.inf if timeout_s is None else retraces(timeout_s, tick.refresh_hz)
    while (result := happened(tick, onset_s)) is None and shown < limit:
        tick = yield scene
        shown += 1 + tick.missed
    return result


@steps
def show(scene: Scene, duration_s: float) -> Steps[None]:
    """Show a scene for a time."""
    timed = scene.but(asked_s=duration_s) if isinstance(scene, Scene) else scene
    yield from until(timed, lambda tick, onset_s: None, duration_s)


@steps
def blink(scene: Scene, duration_s: float, phase_s: float = 0.12) -> Steps[None]:
    """Show a scene and a blank screen in turn."""
    where_px = scene.look_at_px or getattr(scene.items[-1], "at_px", None)
    on = scene.but(asked_s=duration_s)
    tick = yield on
    off = on.but(items=(), look_at_px=where_px or tick.screen.centre_px)
    shown, phase = 1, retraces(phase_s, tick.refresh_hz)
    while shown < retraces(duration_s, tick.refresh_hz):
        tick = yield off if shown // phase % 2 else on
        shown += 1 + tick.missed


@steps
def play(
    picture: Picture, duration_s: float | None = None, marker: int | None = None
) -> Steps[None]:
    """Show a clip, to its end or for `duration_s`; or an image for `duration_s`.

    No frame is skipped to make up for a missed retrace: the clip just ends that much later.
    But sound does not wait, so a clip that plays its sound keeps to its schedule instead.
    """
    asked_s = duration_s or picture.media.duration_s
    scene = Scene(picture, label="stimulus", marker=marker, asked_s=asked_s)
    if not picture.is_clip:
        if duration_s is None:
            raise GazerigError(f"{picture.media.name} is an image, and needs a duration_s.")
        return (yield from show(scene, duration_s))
    tick = yield scene
    starts = frame_starts(picture.media, tick.refresh_hz)
    end = min(starts[-1], retraces(duration_s, tick.refresh_hz) if duration_s else starts[-1])
    position = 1  # the retraces of the clip's schedule that are past
    while position < end:
        frame, previous = int(starts.searchsorted(position, "right")) - 1, tick.frame
        tick = yield scene if frame == scene.frame else (scene := scene.but(frame=frame))
        if picture.media.plays_sound:
            position += 1 + tick.missed
        elif tick.frame == frame:  # else the decoder is behind, and the clip waits for it
            held = tick.missed if frame == previous else 0
            position = min(position + 1 + held, starts[frame + 1])


@steps
def wait_for_key(
    scene: Scene, keys: str | Sequence[str] = "space", timeout_s: float | None = None
) -> Steps[Response | None]:
    """Wait for a press made after the scene appeared. Mouse buttons are "click", "right click"."""
    keys = tuple(map(awaited_key, [keys] if isinstance(keys, str) else keys))

    def pressed(tick: Tick, onset_s: float) -> Response | None:
        for key in tick.keys:
            if key.text in keys and key.time_s - key.within_s >= onset_s:
                return Response(key.text, key.time_s - onset_s, key.within_s)
        return None

    waiting = scene.but(awaits=keys) if isinstance(scene, Scene) else scene
    return (yield from until(waiting, pressed, timeout_s))


@steps
def wait_for_gaze(
    scene: Scene, *regions: Region, timeout_s: float, hold_s: float = 0.0
) -> Steps[Look | None]:
    """Wait until gaze has been in one of the regions for `hold_s`. A blink starts that afresh."""
    entered_s: dict[int, float] = {}

    def looked(tick: Tick, onset_s: float) -> Look | None:
        samples = tick.samples[tick.samples["live_s"] >= onset_s]
        within = [inside(region, samples, tick.screen) for region in regions]
        for row, time_s in enumerate(samples["live_s"].tolist()):
            for index, is_in in enumerate(within):
                if not is_in[row]:
                    entered_s.pop(index, None)
                elif time_s - entered_s.setdefault(index, time_s) >= hold_s:
                    return Look(index, entered_s[index] - onset_s)
        if tick.link_lost:
            entered_s.clear()
        return None

    return (yield from until(scene, looked, timeout_s))


@steps
def fixate(
    scene: Scene = CROSS, region: Region | None = None, hold_s: float = 0.3, timeout_s: float = 5.0
) -> Steps[bool]:
    """A fixation gate: true once gaze has rested in the region, false at the timeout."""
    look = yield from wait_for_gaze(scene, region or Circle(), hold_s=hold_s, timeout_s=timeout_s)
    return look is not None


@steps
def boundary_change(
    before: Scene, after: Scene, beyond: Region, duration_s: float
) -> Steps[float | None]:
    """Show `before`, and `after` from the first retrace after gaze is in `beyond`.

    Returns how long after the onset the change appeared. A blink or stale gaze changes nothing.
    """
    before, after = before.but(follows_gaze=True), after.but(follows_gaze=False)
    flips_s: dict[bool, float] = {}
    crossed = False

    def see(tick: Tick) -> None:
        nonlocal crossed
        flips_s.setdefault(crossed, tick.time_s)
        if tick.gaze_px and len(tick.samples):
            crossed = crossed or bool(inside(beyond, tick.samples[-1:], tick.screen)[0])

    yield from watching(show(before, duration_s), see, lambda scene: after if crossed else scene)
    return flips_s[True] - flips_s[False] if True in flips_s else None


def inside(region: Region, samples: Records, screen: Screen) -> Bools:
    """Which samples lie in a region. A missing one does not."""
    x_px, y_px = samples["x_px"], samples["y_px"]
    if isinstance(region, Circle):
        away_deg = screen.angle_deg(np.stack([x_px, y_px], -1), region.at_px or screen.centre_px)
        return away_deg <= region.radius_deg
    left, top, width, height = region
    within: Bools = (x_px >= left) & (x_px < left + width) & (y_px >= top) & (y_px < top + height)
    return within
