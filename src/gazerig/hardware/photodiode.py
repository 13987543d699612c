"""A patch in a corner of the screen, for a photodiode to time the real display by."""

from collections.abc import Sequence

from gazerig.core.devices import Display, Flip
from gazerig.core.scene import Box, Item, Scene
from gazerig.core.screen import Screen
from gazerig.hardware.settings import PhotodiodeSettings


class Patched:
    """A display with the patch in front of every scene. A clip's odd frames leave it black."""

    def __init__(self, display: Display, settings: PhotodiodeSettings, screen: Screen) -> None:
        self._display, self._with_marker = display, settings.white_with == "marker"
        size_deg, (width_px, height_px) = settings.size_deg, screen.size_px
        half_px = screen.length_px(size_deg) / 2
        x_px = half_px if "left" in settings.corner else width_px - half_px
        y_px = half_px if "top" in settings.corner else height_px - half_px
        self._black, self._white = (
            Box((x_px, y_px), size_deg, size_deg, color=color) for color in ("black", "white")
        )

    def prepare(self, items: Sequence[Item]) -> None:
        self._display.prepare(items)

    def show(self, scene: Scene) -> Flip:
        is_up = bool(scene.pictures) and scene.frame % 2 == 0
        is_white = scene.marker is not None if self._with_marker else is_up
        return self._display.show(scene.plus(self._white if is_white else self._black))

    def wait_to_draw(self) -> None:
        self._display.wait_to_draw()
