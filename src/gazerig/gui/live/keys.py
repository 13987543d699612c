"""Passing the participant's keys on while the console has the keyboard."""

import sys
from collections import deque
from collections.abc import Callable

from PyQt6.QtCore import QObject, Qt, QTimer
from PyQt6.QtGui import QKeyEvent, QKeySequence

from gazerig.core.clock import Clock
from gazerig.core.keys import usual_name

_BEAT_MS = 5
_BEATS_IN_TRANSIT = 3  # the window system and Qt's own queue may each hold a press for one
_HELD_FOR_SHORTCUTS = (
    Qt.KeyboardModifier.ControlModifier
    | Qt.KeyboardModifier.AltModifier
    | Qt.KeyboardModifier.MetaModifier
)
_RIGHT_SHIFT = {"win32": 0x36, "darwin": 0x3C}.get(sys.platform, 0xFFE2)
# Where pyglet's name is not Qt's in lower case.
_NAMES = {
    "pgup": "pageup", "pgdown": "pagedown", "del": "delete", "ins": "insert", "backtab": "tab",
    ",": "comma", ".": "period", "/": "slash", ";": "semicolon", "'": "apostrophe", "-": "minus",
    "=": "equal", "[": "bracketleft", "]": "bracketright", "\\": "backslash", "`": "grave",
    "+": "plus", "<": "less", ">": "greater", "esc": "escape",
}  # fmt: skip


def key_name(event: QKeyEvent) -> str:
    """As the participant's window names it; empty for a repeat or a key of the operator's."""
    key, modifiers = event.key(), event.modifiers()
    is_operators = Qt.Key.Key_Control <= key <= Qt.Key.Key_F35
    if event.isAutoRepeat() or is_operators or modifiers & _HELD_FOR_SHORTCUTS:
        return ""
    if key == Qt.Key.Key_Shift:
        return "rshift" if _is_right_shift(event) else "lshift"
    name = QKeySequence(key).toString().lower()
    if name.isdecimal() and modifiers & Qt.KeyboardModifier.KeypadModifier:
        return f"num_{name}"
    return usual_name(_NAMES.get(name, name))


def _is_right_shift(event: QKeyEvent) -> bool:
    """Qt has one name for the two, so only the system's own code tells them apart."""
    code = event.nativeScanCode() if sys.platform == "win32" else event.nativeVirtualKey()
    return code == _RIGHT_SHIFT


class KeyForwarder(QObject):
    """A press can have waited only while the event loop did not turn, so that is timed."""

    def __init__(self, parent: QObject, send: Callable[[str, float], object]) -> None:
        super().__init__(parent)
        self._send, self._clock = send, Clock()
        self._beats_s = deque([self._clock.now_s()], _BEATS_IN_TRANSIT)
        self.timer = QTimer(self)
        self.timer.setTimerType(Qt.TimerType.PreciseTimer)
        self.timer.setInterval(_BEAT_MS)
        self.timer.timeout.connect(lambda: self._beats_s.append(self._clock.now_s()))

    def forward(self, event: QKeyEvent) -> None:
        if name := key_name(event):
            self._send(name, self._clock.now_s() - self._beats_s[0])
