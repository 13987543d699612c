"""Shapes as triangles, so that the participant's window and a replay draw the same thing."""

import numpy as np

from gazerig.core.arrays import Floats
from gazerig.core.scene import Box, Cross, Dot, Line, Shape, Surround
from gazerig.core.screen import Screen

_CROSS_STROKE = 0.14  # of its size
_ANGLES = np.linspace(0, 2 * np.pi, 49)
_CIRCLE = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)])


def triangles_px(shape: Shape, screen: Screen) -> Floats:
    """Corners in screen pixels, of shape (triangles, 3, 2)."""
    px = screen.length_px
    if isinstance(shape, Line):
        ends = np.array([shape.from_px, shape.to_px], float)
        dx, dy = ends[1] - ends[0]
        across = np.array([-dy, dx]) * px(shape.width_deg) / 2 / (np.hypot(dx, dy) or 1)
        return _between(ends - across, ends + across)
    match shape:
        case Box():
            triangles = _box(px(shape.width_deg), px(shape.height_deg))
        case Cross():
            size, stroke = px(shape.size_deg), max(px(shape.size_deg) * _CROSS_STROKE, 2)
            triangles = np.concatenate([_box(size, stroke), _box(stroke, size)])
        case Dot():
            triangles = _OUTER[: len(_CIRCLE) - 1] * (px(shape.size_deg) / 2)
        case Surround():
            far_px = sum(screen.size_px) + sum(map(abs, shape.at_px or screen.centre_px))
            triangles = _INNER * (px(shape.size_deg) / 2) + _OUTER * far_px
    return triangles + np.array(shape.at_px or screen.centre_px, np.float64)


def _box(width_px: float, height_px: float) -> Floats:
    top = np.array([[-width_px, -height_px], [width_px, -height_px]]) / 2
    return _between(top, top * (1, -1))


def _between(inner: Floats, outer: Floats) -> Floats:
    """Fill the band between two paths of as many points."""
    return np.concatenate(
        [
            np.stack([inner[:-1], outer[:-1], outer[1:]], axis=1),
            np.stack([inner[:-1], outer[1:], inner[1:]], axis=1),
        ]
    )


# A ring's triangles are these two, each times its radius.
_INNER, _OUTER = _between(_CIRCLE, 0 * _CIRCLE), _between(0 * _CIRCLE, _CIRCLE)
