"""A display that shows nothing, on the virtual clock; and stalls to inject into any display."""

import math
from collections import deque
from collections.abc import Iterable, Sequence

from gazerig.core.clock import Clock
from gazerig.core.devices import Display, Flip
from gazerig.core.scene import Item, Scene
from gazerig.hardware.settings import Span

_DRAWING_S = 0.0005


class MockDisplay:
    def __init__(self, clock: Clock, refresh_hz: float, draw_margin_s: float) -> None:
        self._clock, self._refresh_hz, self._margin_s = clock, refresh_hz, draw_margin_s
        self._retrace = 0

    def prepare(self, items: Sequence[Item]) -> None:
        pass

    def show(self, scene: Scene) -> Flip:
        submitted_s = self._clock.now_s() + _DRAWING_S
        self._retrace = math.floor(submitted_s * self._refresh_hz) + 1
        self._clock.sleep_until(self._retrace / self._refresh_hz)
        return Flip(submitted_s, self._clock.now_s(), self._retrace, scene.frame, ready=True)

    def wait_to_draw(self) -> None:
        next_s = (self._retrace + 1) / self._refresh_hz
        self._clock.sleep_until(next_s - _DRAWING_S - self._margin_s)


class Stalling:
    """Holds up the first flip after each stall's time."""

    def __init__(self, display: Display, clock: Clock, stalls: Iterable[Span]) -> None:
        self._display, self._clock, self._start_s = display, clock, math.inf
        self._stalls = deque(sorted(stalls, key=lambda stall: stall.at_s))

    def prepare(self, items: Sequence[Item]) -> None:
        self._display.prepare(items)

    def show(self, scene: Scene) -> Flip:
        self._start_s = min(self._start_s, self._clock.now_s())
        if self._stalls and self._clock.now_s() - self._start_s >= self._stalls[0].at_s:
            self._clock.sleep_until(self._clock.now_s() + self._stalls.popleft().duration_s)
        return self._display.show(scene)

    def wait_to_draw(self) -> None:
        self._display.wait_to_draw()
