"""The participant's window: opening it, and flipping it on the retrace."""

import sys
from collections import deque
from collections.abc import Sequence

import pyglet
from psychopy import logging, monitors, visual
from pyglet import gl

from gazerig.core.arrays import Pixels
from gazerig.core.clock import Clock
from gazerig.core.devices import Flip
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Item, Scene, rgb_of
from gazerig.hardware.refresh import RetraceCounter, measure_refresh
from gazerig.hardware.settings import RigSettings
from gazerig.hardware.window.inputs import WindowInputs
from gazerig.hardware.window.painter import Painter
from gazerig.stimuli.prefetch import Prefetcher

_POLL_S = 0.001
_WAITED_S = 0.001
_DRAWINGS_KEPT = 120
_ANSWER_S = 0.004  # a key brings on a scene whose drawing has not been timed yet


class Window:
    def __init__(self, rig: RigSettings, background: str, frames: Prefetcher, clock: Clock) -> None:
        self._clock, self._margin_s = clock, rig.display.draw_margin_s
        self._window = _open(rig, background)
        self._swap_s = (0.0, 0.0)
        self._time_swaps()
        self.inputs = WindowInputs(self._window.winHandle, clock)
        self._painter = Painter(self._window, rig.screen, background, frames)
        self.refresh = measure_refresh(self._flip_blank, clock)
        self._counter = RetraceCounter(self.refresh.rate_hz, self._flip_blank())
        self._paces_itself = False
        self._drawings_s: deque[float] = deque(maxlen=_DRAWINGS_KEPT)
        self._woken_s: float | None = None
        self._follows_gaze = False

    def pace_itself(self, refresh_hz: float) -> None:
        """Stand in for a retrace that the display lacks, or has at another rate."""
        self._window.winHandle.set_vsync(False)
        self._counter = RetraceCounter(refresh_hz, self._clock.now_s(), follows=False)
        self._paces_itself = True

    def prepare(self, items: Sequence[Item]) -> None:
        self._painter.prepare(items)

    def show_camera(self, image: Pixels) -> None:
        """Give the pixels that `CAMERA` stands for in a scene."""
        self._painter.camera_image = image

    def show(self, scene: Scene) -> Flip:
        began_s = self._woken_s or self._clock.now_s()
        is_ready = self._painter.catch_up()
        frame = self._painter.draw(scene)
        gl.glFinish()  # so that the drawing is timed, not merely its queueing
        self._drawings_s.append(self._clock.now_s() - began_s)
        if self._woken_s and scene.awaits and not scene.follows_gaze:  # the wait goes on
            self._poll_until(self._counter.next_retrace_s - self._margin_s)
        submitted_s = self._clock.now_s()
        self._woken_s, self._follows_gaze = None, scene.follows_gaze
        if self._paces_itself:
            self._clock.sleep_until(self._counter.retrace_after(submitted_s))
        measured_s = self._flip()
        return Flip(submitted_s, measured_s, self._counter.count(measured_s), frame, is_ready)

    def wait_to_draw(self) -> None:
        """Leave the second longest recent drawing's time, and the margin. Poll keys meanwhile."""
        *_, drawing_s, _ = sorted([*self._drawings_s, self._drawings_s[-1]])
        drawing_s += 0 if self._follows_gaze else _ANSWER_S
        self._poll_until(self._counter.next_retrace_s - drawing_s - self._margin_s)
        self._woken_s = self._clock.now_s()

    def _poll_until(self, deadline_s: float) -> None:
        while (now_s := self._clock.now_s()) < deadline_s:
            self.inputs.poll()
            self._clock.sleep_until(min(now_s + _POLL_S, deadline_s))

    def _flip(self) -> float:
        """PsychoPy swaps and then waits on a drawing, whose time varies with the machine's load.

        Where it was the swap that waited for the retrace, its return is the closer witness.
        """
        self._window.flip(clearBuffer=False)
        (called_s, swapped_s), now_s = self._swap_s, self._clock.now_s()
        return swapped_s if swapped_s - called_s > _WAITED_S > now_s - swapped_s else now_s

    def _time_swaps(self) -> None:
        swap = self._window.winHandle.flip

        def timed_swap() -> None:
            called_s = self._clock.now_s()
            swap()
            self._swap_s = called_s, self._clock.now_s()

        self._window.winHandle.flip = timed_swap

    def _flip_blank(self) -> float:
        self._painter.draw(Scene())
        return self._flip()

    def close(self) -> None:
        self._window.close()


def _open(rig: RigSettings, background: str) -> visual.Window:
    logging.console.setLevel(logging.ERROR)
    settings, size_px = rig.display, rig.screen.size_px
    # PsychoPy would fall back to the first monitor, which is the operator's.
    if settings.monitor >= (count := _monitor_count()):
        raise GazerigError(
            f"The rig's display.monitor is {settings.monitor}, but the monitors here are numbered "
            f"0 to {count - 1}. Connect it, or change the number."
        )
    window = visual.Window(
        size_px,
        screen=settings.monitor,
        fullscr=settings.fullscreen,
        monitor=monitors.Monitor("gazerig", autoLog=False),
        color=rgb_of(background),
        colorSpace="rgb255",
        units="pix",
        winType="pyglet",
        allowGUI=not settings.fullscreen,
        title="gazerig",
        checkTiming=False,
        autoLog=False,
    )
    window.mouseVisible = rig.tracker.kind == "mouse" or not settings.fullscreen
    if (found_px := tuple(window.winHandle.get_size())) != size_px:
        window.close()
        raise GazerigError(
            "The window has {}x{} pixels, and the rig's screen {}x{}. Change the monitor's mode or "
            "scaling, or the rig's [screen].".format(*found_px, *size_px)
        )
    return window


def _monitor_count() -> int:
    display = pyglet.canvas.get_display()
    count: int = len(display.get_screens())
    if sys.platform == "linux":  # where a monitor may also be an X screen of its own
        from pyglet.libs.x11 import xlib

        count = max(count, xlib.XScreenCount(display._display))
    return count
