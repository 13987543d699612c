"""Drawing a scene into PsychoPy's window."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from psychopy import visual
from pyglet import gl

from gazerig.core.arrays import Pixels
from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.scene import CAMERA, Item, Picture, PsychoPy, Scene, Shape, Text, rgb_of
from gazerig.core.screen import Rect, Screen
from gazerig.core.shapes import triangles_px
from gazerig.hardware.window.pictures import PictureTexture
from gazerig.stimuli.prefetch import Prefetcher

_KEPT_TEXTS = 64


class Painter:
    def __init__(self, window: Any, screen: Screen, background: str, frames: Prefetcher) -> None:
        self._window, self._screen, self._frames = window, screen, frames
        self._background = [value / 255 for value in rgb_of(background)]
        self._pictures: dict[Picture, PictureTexture] = {}
        self.camera_image: Pixels | None = None
        (x_px, y_px), height_px = screen.centre_px, 0.6 * screen.size_px[1]
        width_px = 1.2 * height_px  # an EyeLink's image is 6 by 5
        self._camera = self._texture(
            Rect(x_px - width_px / 2, y_px - height_px / 2, width_px, height_px)
        )
        self._texts: dict[tuple[str, float, str], Any] = {}
        self._stimuli: dict[tuple[object, ...], tuple[Any, dict[str, Any]]] = {}

    def prepare(self, items: Sequence[Item]) -> None:
        if not items:
            self._frames.release_all()
            while self._pictures:
                self._pictures.popitem()[1].delete()
        for item in items:
            if isinstance(item, Picture):
                self._frames.load(item)
                if item not in self._pictures:
                    self._pictures[item] = self._texture(item.rect)
                self._pictures[item].frame = None
            elif isinstance(item, Text | PsychoPy):
                self._stimulus(item, 0).draw()  # the next scene clears it away

    def catch_up(self) -> bool:
        """Put waiting first frames on the card, and tell whether all that was prepared is ready."""
        self._frames.poll()
        for picture, texture in self._pictures.items():
            if texture.frame is None and (taken := self._frames.take(picture, 0)):
                texture.upload(*taken)
                texture.draw()  # a driver's first copy is slow; the scene clears this one away
        return self._frames.is_ahead

    def draw(self, scene: Scene) -> int:
        """Returns the frame of the clip that was drawn."""
        gl.glClearColor(*self._background, 1)
        gl.glClear(gl.GL_COLOR_BUFFER_BIT)
        frame = scene.frame
        seen: Counter[str] = Counter()
        for item in scene.items:
            if item is CAMERA:
                self._draw_camera()
            elif isinstance(item, Text | PsychoPy):
                name = getattr(item, "name", "")
                self._stimulus(item, seen[name]).draw()
                seen[name] += 1
            elif isinstance(item, Picture):
                drawn = self._draw_picture(item, scene.frame)
                frame = drawn if item.is_clip else frame
            else:
                self._draw_shape(item)
        return frame

    def _texture(self, rect: Rect) -> PictureTexture:
        return PictureTexture(rect, self._screen, tuple(self._window.frameBufferSize))

    def _draw_picture(self, picture: Picture, frame: int) -> int:
        texture = self._pictures[picture]
        if taken := self._frames.take(picture, frame):
            texture.upload(*taken)
        assert texture.frame is not None
        texture.draw()
        return texture.frame

    def _draw_camera(self) -> None:
        if self.camera_image is not None:
            self._camera.upload(0, self.camera_image)
            self._camera.draw()

    def _draw_shape(self, shape: Shape) -> None:
        corners = np.ascontiguousarray(triangles_px(shape, self._screen), np.float32)
        gl.glPushAttrib(gl.GL_ENABLE_BIT)
        for feature in (gl.GL_BLEND, gl.GL_TEXTURE_2D, gl.GL_DEPTH_TEST):
            gl.glDisable(feature)
        gl.glMatrixMode(gl.GL_MODELVIEW)
        gl.glPushMatrix()
        gl.glLoadIdentity()
        # Whatever the density of the buffer, it spans the rig's pixels.
        gl.glOrtho(0, *self._screen.size_px, 0, -1, 1)
        gl.glColor3ub(*rgb_of(shape.color))
        gl.glEnableClientState(gl.GL_VERTEX_ARRAY)
        gl.glVertexPointer(2, gl.GL_FLOAT, 0, corners.ctypes.data)
        gl.glDrawArrays(gl.GL_TRIANGLES, 0, corners.size // 2)
        gl.glDisableClientState(gl.GL_VERTEX_ARRAY)
        gl.glPopMatrix()
        gl.glPopAttrib()

    def _stimulus(self, item: Text | PsychoPy, place: int) -> Any:
        stimulus = self._text(item) if isinstance(item, Text) else self._other(item, place)
        if item.at_px or "pos" not in getattr(item, "arguments", ()):
            centre_x, centre_y = self._screen.centre_px
            x_px, y_px = item.at_px or self._screen.centre_px
            stimulus.pos = x_px - centre_x, centre_y - y_px
        return stimulus

    def _text(self, item: Text) -> Any:
        key = (item.text, item.height_deg, item.color)
        self._texts[key] = self._texts.pop(key, None) or visual.TextStim(
            self._window,
            str(item.text),
            height=self._screen.length_px(item.height_deg),
            wrapWidth=0.85 * self._screen.size_px[0],
            color=rgb_of(item.color),
            colorSpace="rgb255",
        )
        if len(self._texts) > _KEPT_TEXTS:
            del self._texts[next(iter(self._texts))]
        return self._texts[key]

    def _other(self, item: PsychoPy, place: int) -> Any:
        """One object serves from frame to frame, and only the arguments that changed are set."""
        key, arguments = (item.name, *item.arguments, place), dict(item.arguments)
        if not hasattr(visual, item.name):
            hint = did_you_mean(item.name, dir(visual))
            raise GazerigError(f'psychopy.visual has no "{item.name}".{hint}')
        try:
            if key not in self._stimuli:
                self._stimuli[key] = (
                    getattr(visual, item.name)(self._window, **arguments),
                    arguments,
                )
            stimulus, before = self._stimuli[key]
            for name, value in arguments.items():
                if value is not before[name] and not np.array_equal(value, before[name]):
                    setattr(stimulus, name, value)
        except (AttributeError, TypeError, ValueError) as error:
            raise GazerigError(f"PsychoPy's {item.name} refused its arguments: {error}") from None
        self._stimuli[key] = stimulus, arguments
        return stimulus
