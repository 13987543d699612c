"""A scene as an RGB image, with no display."""

import textwrap
from collections.abc import Sequence
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path

import cv2
import numpy as np
from PIL import Image, ImageDraw, ImageFont

from gazerig.core.arrays import Pixels
from gazerig.core.scene import Item, Picture, Point, PsychoPy, Text, rgb_of
from gazerig.core.screen import Rect, Screen
from gazerig.core.shapes import triangles_px
from gazerig.render.overlays import WHITE, Colour
from gazerig.render.pictures import Pictures

_FRACTION_BITS = 4
_FAR_PX = 1 << 15
_ABSENT = (48, 48, 48)


class Canvas:
    """An image of the screen, `scale` times its size. Positions are the screen's pixels."""

    def __init__(self, screen: Screen, scale: float, background: str) -> None:
        self.screen, self.scale = screen, scale
        width, height = (max(2, round(side * scale)) for side in screen.size_px)
        self.rgb: Pixels = np.empty((height, width, 3), np.uint8)
        cv2.rectangle(self.rgb, (0, 0), (width, height), rgb_of(background), -1)

    def box(self, rect: Rect) -> tuple[int, int, int, int]:
        """A rectangle's left, top, width and height in the image."""
        left, top, width, height = (round(value * self.scale) for value in rect)
        return left, top, max(1, width), max(1, height)

    def overlap(self, left: int, top: int, part: Pixels) -> tuple[Pixels, Pixels]:
        """Views of the image and of a part laid on it, each cut to where they meet."""
        height, width = part.shape[:2]
        under = self.rgb[max(top, 0) : max(top + height, 0), max(left, 0) : max(left + width, 0)]
        return under, part[max(-top, 0) :, max(-left, 0) :][: under.shape[0], : under.shape[1]]

    def write(self, text: str, at_px: Point, height_px: float, colour: Colour = WHITE) -> None:
        """Centred on a point, and wrapped to the screen."""
        size = max(6, round(height_px * self.scale))
        mask = _lettering(text, size, self.rgb.shape[1])
        left, top = np.round(np.multiply(at_px, self.scale) - np.divide(mask.shape[::-1], 2))
        under, mask = self.overlap(int(left), int(top), mask)
        if under.size:
            alpha = mask.astype(np.float32) / 255
            ink = np.full_like(under, colour)
            under[:] = cv2.blendLinear(ink, under, alpha, 1 - alpha)

    def placard(self, text: str, rect: Rect, height_px: float) -> None:
        """A labelled box."""
        cv2.rectangle(self.rgb, self.box(rect), _ABSENT, -1)
        self.write(text, rect.centre_px, height_px)


def draw_items(canvas: Canvas, items: Sequence[Item], frame: int, pictures: Pictures) -> None:
    """Back to front. What cannot be drawn here shows as a labelled box."""
    screen = canvas.screen
    label_px = screen.size_px[0] / 36
    for item in items:
        if isinstance(item, Picture):
            left, top, *size = canvas.box(item.rect)
            rgb = pictures.rgb(item.media, frame if item.is_clip else 0, tuple(size))
            if isinstance(rgb, str):
                canvas.placard(rgb, item.rect, label_px)
            else:
                np.copyto(*canvas.overlap(left, top, rgb))
        elif isinstance(item, Text):
            at_px, height_px = item.at_px or screen.centre_px, screen.length_px(item.height_deg)
            canvas.write(item.text, at_px, height_px, rgb_of(item.color))
        elif isinstance(item, PsychoPy):
            (x_px, y_px), width_px = item.at_px or screen.centre_px, 9 * label_px
            rect = Rect(x_px - width_px / 2, y_px - label_px, width_px, 2 * label_px)
            canvas.placard(item.name, rect, label_px)
        else:
            # OpenCV's whole numbers are the centres of pixels, and a scene's are their corners.
            corners = np.clip(triangles_px(item, screen) * canvas.scale - 0.5, -_FAR_PX, _FAR_PX)
            for triangle in np.round(corners * (1 << _FRACTION_BITS)).astype(np.int32):
                cv2.fillConvexPoly(canvas.rgb, triangle, rgb_of(item.color), shift=_FRACTION_BITS)


@lru_cache(64)
def _lettering(text: str, size_px: int, within_px: int) -> Pixels:
    """OpenCV's own letters are ASCII only."""
    matplotlib = find_spec("matplotlib")  # it carries a font, and is slow to import
    assert matplotlib and matplotlib.origin
    file = Path(matplotlib.origin).parent / "mpl-data" / "fonts" / "ttf" / "DejaVuSans.ttf"
    font = ImageFont.truetype(file, size_px)
    columns = max(8, round(1.55 * within_px / size_px))
    wrapped = "\n".join(textwrap.fill(line, columns) for line in text.splitlines())
    ruler = ImageDraw.Draw(Image.new("L", (1, 1)))
    left, top, right, bottom = ruler.textbbox((0, 0), wrapped, font, align="center")
    mask = Image.new("L", (int(right - left) + 2, int(bottom - top) + 2))
    ImageDraw.Draw(mask).text((1 - left, 1 - top), wrapped, 255, font, align="center")
    return np.asarray(mask)
