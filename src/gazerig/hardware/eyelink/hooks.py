"""The hooks that pylink calls during set-up. They draw nothing: they tell the engine what to."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from PIL import Image, ImageDraw

from gazerig.core.arrays import Pixels
from gazerig.stimuli.bitmaps import as_bitmap

_OVERLAY_SIZE = (192, 160)  # the units of the lines that the tracker draws over its image
_COLOURS = {3: "lime", 4: "red", 5: "red"}  # pupil box, search limits, cursor; others are white
_KEYS = {
    "return": 0x0D, "escape": 0x1B, "space": 0x20, "tab": 0x09, "backspace": 0x08,
    "up": 0x4800, "down": 0x5000, "left": 0x4B00, "right": 0x4D00,
    "pageup": 0x4900, "pagedown": 0x5100, "plus": 0x2B, "equal": 0x3D, "minus": 0x2D,
}  # fmt: skip
_GOOD_BEEP, _ERROR_BEEP = 0, -1
_VALIDATE_MODE = 12


class Hooks:
    """Mixed into `pylink.EyeLinkCustomDisplay`, which may come from the fake."""

    draw_cross_hair: Callable[[], None]

    def connect(
        self,
        pylink: Any,
        tracker: Any,
        report: Callable[[str], None],
        show: Callable[[Pixels], None],
        wait_for_keys: Callable[[], list[str]],
    ) -> None:
        self._pylink, self._tracker = pylink, tracker
        self._report, self._show, self._wait_for_keys = report, show, wait_for_keys
        self._palette = np.zeros((256, 3), np.uint8)
        self._lines: list[Sequence[int]] = []
        self._image = Image.new("RGB", _OVERLAY_SIZE)
        self.begin(has_menu=False)

    def begin(self, has_menu: bool) -> None:
        """A drift check calls the same hooks as set-up, but must not show its menu."""
        self._idle = "menu" if has_menu else "blank"
        self._doing = self._title = ""

    def setup_cal_display(self) -> None:
        self._report(self._idle)

    exit_image_display = setup_cal_display

    def clear_cal_display(self) -> None:
        self._report("blank" if self._doing else self._idle)

    erase_cal_target = exit_cal_display = record_abort_hide = clear_cal_display

    def draw_cal_target(self, x: float, y: float) -> None:
        is_validating = self._tracker.getTrackerMode() == _VALIDATE_MODE
        self._doing = "validation" if is_validating else "calibration"
        self._report(f"target {self._doing} {x:g} {y:g}")

    def play_beep(self, beepid: int) -> None:
        """The only sign that a calibration or validation has ended."""
        if beepid in (_GOOD_BEEP, _ERROR_BEEP) and self._doing:
            is_good = beepid == _GOOD_BEEP and self._tracker.getCalibrationResult() not in (1, -1)
            verdict, self._doing = "good" if is_good else "poor", ""
            self._report(f"result {verdict} {self._tracker.getCalibrationMessage()}")

    def get_input_key(self) -> list[Any] | None:
        codes = [
            _KEYS.get(name) or (len(name) == 1 and ord(name)) for name in self._wait_for_keys()
        ]
        return [self._pylink.KeyInput(code, 0) for code in codes if code] or None

    def get_mouse_state(self) -> tuple[tuple[int, int], int]:
        return (0, 0), 0

    def alert_printf(self, msg: str) -> None:
        self._report(f"alert {msg}")

    def setup_image_display(self, width: int, height: int) -> int:
        self._report("camera")
        return 1

    def image_title(self, title: str) -> None:
        if title != self._title:
            self._title = title
            self._report(f"camera {title}")

    def set_image_palette(
        self, red: Sequence[int], green: Sequence[int], blue: Sequence[int]
    ) -> None:
        self._palette = np.array([red, green, blue], np.uint8).T

    def draw_image_line(self, width: int, line: int, totlines: int, buff: Sequence[int]) -> None:
        self._lines[line - 1 :] = [list(buff[:width])]
        if line == totlines:
            self._image = Image.fromarray(self._palette.take(self._lines, axis=0, mode="clip"))
            self.draw_cross_hair()  # calls the two below
            self._show(as_bitmap(np.array(self._image)))

    def draw_line(self, x1: float, y1: float, x2: float, y2: float, colorindex: int) -> None:
        if min(x1, y1, x2, y2) >= 0:  # as in the maker's own displays
            colour = _COLOURS.get(colorindex, "white")
            ImageDraw.Draw(self._image).line(self._scaled(x1, y1, x2, y2), colour)

    def draw_lozenge(
        self, x: float, y: float, width: float, height: float, colorindex: int
    ) -> None:
        left, top, right, bottom = box = self._scaled(x, y, x + abs(width), y + abs(height))
        radius, colour = min(right - left, bottom - top) // 2, _COLOURS.get(colorindex, "white")
        ImageDraw.Draw(self._image).rounded_rectangle(box, radius, outline=colour)

    def _scaled(self, x1: float, y1: float, x2: float, y2: float) -> tuple[int, int, int, int]:
        across, down = np.divide(self._image.size, _OVERLAY_SIZE)
        return round(x1 * across), round(y1 * down), round(x2 * across), round(y2 * down)
