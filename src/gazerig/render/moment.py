"""One instant of a session with its overlays: what the console, the replay and a video show."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import cycle

import cv2
import numpy as np

from gazerig.core.arrays import Floats, Pixels
from gazerig.core.scene import Item
from gazerig.core.screen import Rect, Screen
from gazerig.render import overlays
from gazerig.render.overlays import BLACK, SKY_BLUE, WHITE, YELLOW, Colour
from gazerig.render.pictures import Pictures
from gazerig.render.scene import Canvas, draw_items

TRAIL_S = 0.5
# Okabe and Ito's. With several observers, each ring is numbered as well.
OBSERVER_COLOURS = (SKY_BLUE, YELLOW, (0, 158, 115), (204, 121, 167), (230, 159, 0), WHITE)
_HEAT_SIGMA_DEG = 1.0


@dataclass(frozen=True)
class Moment:
    """Points are screen pixels, of shape (n, 2). An overlay that is empty is not drawn."""

    screen: Screen
    background: str
    items: Sequence[Item]
    frame: int = 0
    simulated: bool = False
    saliency: tuple[Floats, Rect] | None = None
    heat: tuple[Floats, Floats] | None = None  # points, and their weights
    scanpaths: Sequence[tuple[Floats, Floats]] = ()  # each observer's fixations, and durations
    trails: Sequence[Floats] = ()  # each observer's recent gaze, newest last


def draw_moment(moment: Moment, pictures: Pictures, scale: float = 1.0) -> Pixels:
    """An RGB image, `scale` times the screen's size."""
    canvas = Canvas(moment.screen, scale, moment.background)
    draw_items(canvas, moment.items, moment.frame, pictures)
    if moment.saliency:
        _draw_map(canvas, *moment.saliency)
    if moment.heat:
        sigma_px = moment.screen.length_px(_HEAT_SIGMA_DEG) * scale
        points_px, weights = moment.heat
        canvas.rgb = overlays.heat_overlay(canvas.rgb, points_px * scale, sigma_px, weights)
    for (points_px, durations_s), colour in zip(moment.scanpaths, cycle(OBSERVER_COLOURS)):
        canvas.rgb = overlays.scanpath_overlay(canvas.rgb, points_px * scale, durations_s, colour)
    for number, (trail_px, colour) in enumerate(zip(moment.trails, cycle(OBSERVER_COLOURS)), 1):
        is_crowded = number > 1 and len(moment.trails) > len(OBSERVER_COLOURS)
        _draw_gaze(
            canvas,
            trail_px[-1:] if is_crowded else trail_px,
            colour,
            str(number) if len(moment.trails) > 1 else "",
        )
    if moment.simulated:
        unit_px = moment.screen.size_px[0] / 48
        canvas.placard("SIMULATED", Rect(0, 0, 7.5 * unit_px, 1.8 * unit_px), unit_px)
    return canvas.rgb


def _draw_map(canvas: Canvas, values: Floats, rect: Rect) -> None:
    left, top, width, height = canvas.box(rect)
    whole = np.zeros((height, width, 3), np.uint8)  # a stimulus may reach past the screen
    under, part = canvas.overlap(left, top, whole)
    part[:] = under
    np.copyto(*canvas.overlap(left, top, overlays.map_overlay(whole, values, opacity=0.6)))


def _draw_gaze(canvas: Canvas, trail_px: Floats, colour: Colour, label: str) -> None:
    """A line, broken where gaze is missing, and a ring unless it is missing now."""
    known = np.isfinite(trail_px[:, 0] + trail_px[:, 1])
    far_px = 8 * max(canvas.rgb.shape)
    points = np.nan_to_num(trail_px * canvas.scale).clip(-far_px, far_px).round().astype(np.int32)
    cuts = np.flatnonzero(np.diff(known)) + 1
    pieces = zip(np.split(points, cuts), np.split(known, cuts), strict=True)
    lines = [piece for piece, is_known in pieces if is_known.any()]
    width = max(1, round(canvas.rgb.shape[1] / 400))
    radius = round(canvas.rgb.shape[1] / 50)
    has_ring = len(known) > 0 and known[-1]
    for ink, thickness in ((BLACK, width + 2), (colour, width)):
        cv2.polylines(canvas.rgb, lines, False, ink, thickness, cv2.LINE_AA)
        if has_ring:
            cv2.circle(canvas.rgb, points[-1].tolist(), radius, ink, thickness + 1, cv2.LINE_AA)
    if has_ring and label:
        cv2.circle(canvas.rgb, points[-1].tolist(), radius - width, BLACK, -1, cv2.LINE_AA)
        canvas.write(label, tuple(points[-1] / canvas.scale), 1.1 * radius / canvas.scale)
