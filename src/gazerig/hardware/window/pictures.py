"""Images and video as three textures, which one shader turns into RGB."""

import ctypes

from psychopy.tools import gltools
from pyglet import gl

from gazerig.core.screen import Rect
from gazerig.stimuli.planes import Planes

_VERTEX_SHADER = """
#version 110
void main() {
    gl_TexCoord[0] = gl_MultiTexCoord0;
    gl_Position = ftransform();
}
"""
_FRAGMENT_SHADER = """
#version 110
uniform sampler2D plane0, plane1, plane2;
uniform mat4 to_rgb;
void main() {
    vec2 at = gl_TexCoord[0].st;
    gl_FragColor = to_rgb * vec4(
        texture2D(plane0, at).r, texture2D(plane1, at).r, texture2D(plane2, at).r, 1.0
    );
}
"""


class PictureShader:
    def __init__(self) -> None:
        self._program = gltools.createProgram()
        for source, kind in (
            (_VERTEX_SHADER, gl.GL_VERTEX_SHADER),
            (_FRAGMENT_SHADER, gl.GL_FRAGMENT_SHADER),
        ):
            gltools.attachShader(self._program, gltools.compileShader(source, kind))
        gltools.linkProgram(self._program)
        gl.glUseProgram(self._program)
        for unit in range(3):
            gl.glUniform1i(gl.glGetUniformLocation(self._program, b"plane%d" % unit), unit)
        self._to_rgb = gl.glGetUniformLocation(self._program, b"to_rgb")
        gl.glUseProgram(0)

    def draw(self, picture: "PictureTextures") -> None:
        gl.glUseProgram(self._program)
        gl.glUniformMatrix4fv(self._to_rgb, 1, gl.GL_TRUE, (ctypes.c_float * 16)(*picture.to_rgb))
        _bind(list(picture.names))
        left, top, width, height = picture.rect
        gl.glBegin(gl.GL_QUADS)
        for across, down in ((0, 0), (1, 0), (1, 1), (0, 1)):
            gl.glTexCoord2f(across, down)
            gl.glVertex2f(left + across * width, top + down * height)
        gl.glEnd()
        _bind([0, 0, 0])
        gl.glUseProgram(0)


def _bind(names: list[int]) -> None:
    for unit in (2, 1, 0):  # PsychoPy expects unit 0 to be left active
        gl.glActiveTexture(gl.GL_TEXTURE0 + unit)
        gl.glBindTexture(gl.GL_TEXTURE_2D, names[unit])


class PictureTextures:
    """The frame of a picture that is on the graphics card."""

    def __init__(self, rect: Rect) -> None:
        self.rect = rect
        self.frame: int | None = None
        self.to_rgb: tuple[float, ...] = ()
        self.names = (gl.GLuint * 3)()
        gl.glGenTextures(3, self.names)
        self._shapes: list[tuple[int, ...]] = [(), (), ()]

    def upload(self, frame: int, planes: Planes) -> None:
        self.frame, self.to_rgb = frame, planes.to_rgb
        gl.glPixelStorei(gl.GL_UNPACK_ALIGNMENT, 1)
        for index, plane in enumerate(planes.planes):
            gl.glBindTexture(gl.GL_TEXTURE_2D, self.names[index])
            rows, columns = plane.shape
            pixels = (gl.GL_LUMINANCE, gl.GL_UNSIGNED_BYTE, plane.ctypes.data)
            if plane.shape == self._shapes[index]:
                gl.glTexSubImage2D(gl.GL_TEXTURE_2D, 0, 0, 0, columns, rows, *pixels)
                continue
            self._shapes[index] = plane.shape
            gl.glTexImage2D(gl.GL_TEXTURE_2D, 0, gl.GL_LUMINANCE8, columns, rows, 0, *pixels)
            is_exact = (columns, rows) == (self.rect.width_px, self.rect.height_px)
            sampling = gl.GL_NEAREST if is_exact else gl.GL_LINEAR
            for name, value in (
                (gl.GL_TEXTURE_MIN_FILTER, sampling),
                (gl.GL_TEXTURE_MAG_FILTER, sampling),
                (gl.GL_TEXTURE_WRAP_S, gl.GL_CLAMP_TO_EDGE),
                (gl.GL_TEXTURE_WRAP_T, gl.GL_CLAMP_TO_EDGE),
            ):
                gl.glTexParameteri(gl.GL_TEXTURE_2D, name, value)
        gl.glBindTexture(gl.GL_TEXTURE_2D, 0)

    def delete(self) -> None:
        gl.glDeleteTextures(3, self.names)
