"""Heat maps, scanpaths and saliency maps, drawn over an RGB image.

Each function returns a new image. Positions are in that image's pixels, and NaN is skipped.
"""

from itertools import pairwise

import cv2
import numpy as np
from numpy.typing import ArrayLike

from gazerig.core.arrays import Floats, Pixels

Colour = tuple[int, int, int]

# Told apart with any kind of colour vision (Okabe and Ito).
SKY_BLUE, YELLOW, WHITE, BLACK = (86, 180, 233), (240, 228, 66), (255, 255, 255), (0, 0, 0)
_CELLS_PER_SIGMA = 3
_FAR_PX = 1 << 14  # beyond any image, and within OpenCV's integers


def map_overlay(rgb: Pixels, values: Floats, opacity: float = 0.7) -> Pixels:
    """A map of any size, stretched over the image: clear at 0, and brightest at its maximum."""
    peak = values.max()
    if not peak > 0:
        return rgb.copy()
    level = cv2.resize(np.clip(values / peak, 0, 1).astype(np.float32), rgb.shape[1::-1])
    colours = cv2.applyColorMap((255 * level).astype(np.uint8), cv2.COLORMAP_INFERNO)
    alpha = opacity * np.minimum(1, 3 * level)
    blended = cv2.blendLinear(cv2.cvtColor(colours, cv2.COLOR_BGR2RGB), rgb, alpha, 1 - alpha)
    return np.asarray(blended, np.uint8)


def heat_overlay(
    rgb: Pixels, points_px: ArrayLike, sigma_px: float, weights: ArrayLike | None = None
) -> Pixels:
    """The density of points of shape (n, 2), each blurred by a Gaussian and weighted if asked."""
    points = np.reshape(points_px, (-1, 2))
    weight = np.ones(len(points)) if weights is None else np.asarray(weights, float)
    known = np.isfinite(points).all(axis=1) & np.isfinite(weight)
    height, width = rgb.shape[:2]
    cell_px = max(1.0, sigma_px / _CELLS_PER_SIGMA)
    cells = [max(1, round(side / cell_px)) for side in (height, width)]
    x, y = points[known].T
    counts, _, _ = np.histogram2d(y, x, cells, [(0, height), (0, width)], weights=weight[known])
    return map_overlay(rgb, np.asarray(cv2.GaussianBlur(counts, (0, 0), sigma_px / cell_px), float))


def scanpath_overlay(
    rgb: Pixels,
    points_px: ArrayLike,
    durations_s: ArrayLike | None = None,
    colour: Colour = SKY_BLUE,
) -> Pixels:
    """Fixations of shape (n, 2), joined in order. Area shows duration, and the first is filled."""
    points = np.reshape(points_px, (-1, 2))
    seconds = np.full(len(points), np.nan) if durations_s is None else np.asarray(durations_s)
    known = np.isfinite(points).all(axis=1)
    scale = max(rgb.shape[:2]) / 640
    radii = 16 * scale * np.sqrt(np.clip(np.nan_to_num(seconds[known], nan=0.25), 0.05, 2))
    centres = [_pixel(point) for point in points[known]]
    image = rgb.copy()
    for ink, width in _strokes(image, colour):
        for start, end in pairwise(centres):
            cv2.line(image, start, end, ink, width, cv2.LINE_AA)
        for index, (centre, radius) in enumerate(zip(centres, radii, strict=True)):
            cv2.circle(image, centre, round(radius), ink, width if index else -1, cv2.LINE_AA)
    return image


def saccade_overlay(
    rgb: Pixels, start_px: ArrayLike, end_px: ArrayLike, radius_px: float, colour: Colour = YELLOW
) -> Pixels:
    """An arrow, and a circle around its target."""
    image, start, end = rgb.copy(), _pixel(start_px), _pixel(end_px)
    tip = min(0.5, max(rgb.shape[:2]) / 30 / max(1.0, np.hypot(*np.subtract(end, start))))
    for ink, width in _strokes(image, colour):
        cv2.arrowedLine(image, start, end, ink, width, cv2.LINE_AA, tipLength=tip)
        cv2.circle(image, end, round(radius_px), ink, width, cv2.LINE_AA)
    return image


def _strokes(image: Pixels, colour: Colour) -> list[tuple[Colour, int]]:
    """A dark line under a bright one shows on any picture. Antialiased, that needs two coats."""
    width = 1 + max(image.shape[:2]) // 400
    return [(BLACK, width + 1 + (width > 1)), (colour, width), (colour, width)]


def _pixel(point_px: ArrayLike) -> tuple[int, int]:
    x, y = np.clip(point_px, -_FAR_PX, _FAR_PX)
    return round(x), round(y)
