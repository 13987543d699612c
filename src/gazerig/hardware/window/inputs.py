"""The window's keys and mouse."""

import sys
from typing import Any

import numpy as np
from pyglet.event import EVENT_HANDLED
from pyglet.window import key, mouse

from gazerig.core.arrays import Records
from gazerig.core.clock import Clock
from gazerig.core.devices import OPERATOR_KEYS, Message
from gazerig.core.keys import usual_name
from gazerig.core.samples import RAW_SAMPLE, Eye, Missing

_BUTTONS = {mouse.LEFT: "click", mouse.MIDDLE: "middle click", mouse.RIGHT: "right click"}
_UNNAMED = key.user_key(1)  # macOS gives no symbol for a key that pyglet does not know, such as ü


class WindowInputs:
    """A press is timed by the poll that finds it, and is known to follow the poll before."""

    def __init__(self, handle: Any, clock: Clock) -> None:
        self._handle, self._clock = handle, clock
        self._messages: list[Message] = []
        self._held: set[int] = set()
        self._polled_s = clock.now_s()
        self._pointer_px: tuple[float, float] | None = None
        handle.push_handlers(self)
        if sys.platform == "linux":
            from pyglet.window.xlib import XkbSetDetectableAutoRepeat

            # pyglet asks this only of its first connection, and PsychoPy opens a second, on which
            # a held key would be released and pressed over and over.
            XkbSetDetectableAutoRepeat(handle.display._display, True, None)

    def poll(self) -> None:
        before_s = self._clock.now_s()
        self._handle.dispatch_events()
        self._polled_s = before_s

    def messages(self) -> list[Message]:
        self.poll()
        messages, self._messages = self._messages, []
        return messages

    def read(self) -> Records:
        """The mouse as a tracker: a sample a flip. The right button closes the eye."""
        self.poll()
        now_s, (x_px, y_px) = self._clock.now_s(), self._pointer_px or (np.nan, np.nan)
        missing = Missing.NO if self._pointer_px else Missing.TRACK_LOST
        missing = Missing.BLINK if -mouse.RIGHT in self._held else missing
        return np.array([(now_s, now_s, x_px, y_px, np.nan, Eye.UNKNOWN, missing, 0)], RAW_SAMPLE)

    def _press(self, code: int, name: str) -> object:
        if code not in self._held:  # a held key repeats
            self._held.add(code)
            now_s = self._clock.now_s()
            command = OPERATOR_KEYS.get(name)
            within_s = now_s - self._polled_s
            self._messages.append(
                Message("command" if command else "key", command or name, now_s, within_s)
            )
        return EVENT_HANDLED  # or PsychoPy would keep every press, and pyglet close on Escape

    # pyglet calls these by name.

    def on_key_press(self, symbol: int | None, modifiers: int) -> object:
        symbol = symbol or _UNNAMED
        return self._press(symbol, usual_name(key.symbol_string(symbol).lstrip("_")))

    def on_key_release(self, symbol: int | None, modifiers: int) -> None:
        self._held.discard(symbol or _UNNAMED)

    def on_deactivate(self) -> None:
        self._held.clear()  # releases now go to another window

    def on_mouse_press(self, x: int, y: int, button: int, modifiers: int) -> object:
        return self._press(-button, _BUTTONS.get(button, "other click"))

    def on_mouse_release(self, x: int, y: int, button: int, modifiers: int) -> None:
        self._held.discard(-button)

    def on_mouse_motion(self, x: int, y: int, *_: int) -> None:
        self._pointer_px = x, self._handle.height - y

    on_mouse_drag = on_mouse_motion

    def on_close(self) -> object:
        self._messages.append(Message("command", "stop by closing the window", self._clock.now_s()))
        return EVENT_HANDLED
