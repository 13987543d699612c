"""Images and video on the graphics card. A frame is copied into the window, with no shading."""

from pyglet import gl

from gazerig.core.arrays import Pixels
from gazerig.core.screen import Rect, Screen


class PictureTexture:
    """The frame of a picture that is on the card."""

    def __init__(self, rect: Rect, screen: Screen, buffer_px: tuple[int, int]) -> None:
        self.frame: int | None = None
        self._size_px = (0, 0)
        # The buffer may be denser than the rig's pixels, and counts its rows from the bottom.
        across, up = (dense / size for dense, size in zip(buffer_px, screen.size_px, strict=True))
        left, bottom = rect.left_px, screen.size_px[1] - rect.top_px - rect.height_px
        right, top = left + rect.width_px, bottom + rect.height_px
        self._corners = [round(v) for v in (left * across, bottom * up, right * across, top * up)]
        self._texture, self._source = gl.GLuint(), gl.GLuint()
        gl.glGenTextures(1, self._texture)
        gl.glGenFramebuffers(1, self._source)

    def upload(self, frame: int, bitmap: Pixels) -> None:
        self.frame, size_px = frame, (bitmap.shape[1], bitmap.shape[0])
        pixels = (gl.GL_BGRA, gl.GL_UNSIGNED_BYTE, bitmap.ctypes.data)
        gl.glBindTexture(gl.GL_TEXTURE_2D, self._texture)
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        if size_px == self._size_px:
            gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, *size_px, *pixels)
        else:
            self._size_px = size_px
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_RGBA, *size_px, 0, *pixels)
            gl.glTexParameteri(gl.GL_TEXTURE_2D, gl.GL_TEXTURE_MIN_FILTER, gl.GL_NEAREST)
            gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._source)
            gl.glFramebufferTexture2D(
                gl.GL_READ_FRAMEBUFFER, gl.GL_COLOR_ATTACHMENT0, gl.GL_TEXTURE_2D, self._texture, 0
            )
            gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, 0)
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)

    def draw(self) -> None:
        left, bottom, right, top = self._corners
        sampling = gl.GL_NEAREST if (right - left, top - bottom) == self._size_px else gl.GL_LINEAR
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, self._source)
        gl.glBlitFramebuffer(0, 0, *self._size_px, *self._corners, gl.GL_COLOR_BUFFER_BIT, sampling)
        gl.glBindFramebuffer(gl.GL_READ_FRAMEBUFFER, 0)

    def delete(self) -> None:
        gl.glDeleteFramebuffers(1, self._source)
        gl.glDeleteTextures(1, self._texture)
