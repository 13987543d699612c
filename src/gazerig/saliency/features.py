"""From a frame to the twelve feature pyramids, and their centre-surround contrasts."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from gazerig.core.arrays import Floats, Ints, Pixels
from gazerig.saliency.plan import (
    CENTRES_AND_SURROUNDS,
    LEVELS,
    MAP_LEVEL,
    ContrastFilters,
    LevelFilters,
    Plan,
)
from gazerig.saliency.settings import Channel
from gazerig.saliency.tiles import (
    filter_across,
    filter_block_down,
    filter_down,
    filter_plane,
    kernel,
    planes,
)

# A level's planes. LOW_PASS is the luminance again, under the wider kernel that orientation uses.
RED_GREEN, BLUE_YELLOW, LUMINANCE, FLICKER, LOW_PASS, ORIENTATIONS, MOTIONS = 0, 1, 2, 3, 4, 5, 9
PLANE_COUNT = 13
CHANNEL_FEATURES: dict[Channel, range] = {
    "colour": range(RED_GREEN, BLUE_YELLOW + 1),
    "intensity": range(LUMINANCE, LUMINANCE + 1),
    "orientation": range(ORIENTATIONS, ORIENTATIONS + 4),
    "flicker": range(FLICKER, FLICKER + 1),
    "motion": range(MOTIONS, MOTIONS + 4),
}

DARKEST_HUE_SUM = float32(76.5)
LEAST_MOTION = float32(3.0)
LEAST_FLICKER = float32(1e-4)
RING_ROWS = 32
ZERO = float32(0)


class Level(NamedTuple):
    planes: Floats
    earlier_luminance: Floats
    work: Floats
    """Scratch planes of this level's size."""
    between: Floats
    """Scratch planes with this level's height and the finer level's width."""


class Pyramids:
    """The features of the newest frame, and what flicker and motion remember of earlier ones."""

    def __init__(self, plan: Plan, channels: tuple[Channel, ...], flicker_carry: float) -> None:
        self._plan, self._channels, self._flicker_carry = plan, channels, flicker_carry
        self._features = np.concatenate([CHANNEL_FEATURES[channel] for channel in channels])
        self._is_first_frame = True
        shapes = plan.shapes
        self._remembered = planes(*shapes[0])
        self._ring = planes(4, RING_ROWS, shapes[0][1])
        self._levels = {
            k: Level(
                planes(PLANE_COUNT, *shapes[k]),
                planes(*shapes[k]),
                planes(6, *shapes[k]),
                planes(5, shapes[k][0], shapes[finer][1]),
            )
            for finer, k in zip(shapes, LEVELS, strict=False)
        }
        self._between = [
            planes(shapes[MAP_LEVEL][0], shapes[c][1]) for c, _ in CENTRES_AND_SURROUNDS
        ]
        self._widened = [planes(shapes[s][0], shapes[c][1]) for c, s in CENTRES_AND_SURROUNDS]
        self._maps = planes(len(CENTRES_AND_SURROUNDS), len(self._features), *shapes[MAP_LEVEL])

    def feed(self, rgb: Pixels) -> None:
        for k, level in self._levels.items():
            filters = self._plan.levels[k]
            if k == LEVELS[0]:
                carry = float32(0 if self._is_first_frame else self._flicker_carry)
                rows = rgb.reshape(len(rgb), -1)
                _reduce_frame(rows, self._remembered, carry, self._ring, filters, level)
                if self._is_first_frame:
                    level.planes[FLICKER] = 0
            else:
                _reduce_level(self._levels[k - 1].planes, filters, level)
            if "orientation" in self._channels:
                _orient(filters, level)
            if "motion" in self._channels:
                _detect_motion(level, self._plan.shapes[k][1])
        self._is_first_frame = False

    def contrasts(self) -> Floats:
        """Padded maps by scale and feature, which the next call overwrites."""
        for scale, (c, s) in enumerate(CENTRES_AND_SURROUNDS):
            _contrast(
                self._levels[c],
                self._levels[s].planes,
                self._features,
                self._plan.contrasts[scale],
                self._widened[scale],
                self._between[scale],
                self._maps[scale],
            )
        return self._maps


@kernel
def _split_row(rgb: Pixels, remembered: Floats, carry: float32, ring: Floats, slot: int) -> None:
    """One row's colour opponency, luminance and flicker."""
    red_green, blue_yellow = ring[RED_GREEN, slot], ring[BLUE_YELLOW, slot]
    luminance, flicker = ring[LUMINANCE, slot], ring[FLICKER, slot]
    for x in range(len(rgb) // 3):
        r, g, b = float32(rgb[3 * x]), float32(rgb[3 * x + 1]), float32(rgb[3 * x + 2])
        total = r + g + b
        # Twice each hue. None can pass 255 once divided by the total, so only 0 clamps.
        red = max(float32(3) * r - total, ZERO)
        green = max(float32(3) * g - total, ZERO)
        blue = max(float32(3) * b - total, ZERO)
        yellow = max(float32(2) * total - float32(6) * b - float32(4) * abs(r - g), ZERO)
        gain = float32(127.5) / total if total >= DARKEST_HUE_SUM else ZERO
        red_green[x] = (red - green) * gain
        blue_yellow[x] = (blue - yellow) * gain
        luminance[x] = now = total * float32(1 / 3)
        change = now - remembered[x]
        change = change if abs(change) > LEAST_FLICKER else ZERO
        flicker[x] = abs(change)
        remembered[x] = now - carry * change


@kernel
def _reduce_frame(
    rgb: Pixels,
    remembered: Floats,
    carry: float32,
    ring: Floats,
    filters: LevelFilters,
    level: Level,
) -> None:
    """From pixels straight to level 2. Full-size rows exist only in a ring that stays in cache."""
    split_rows = 0
    for block in range(len(filters.reduce_9.down.spans)):
        while split_rows < filters.reduce_9.down.spans[block, 1]:
            _split_row(rgb[split_rows], remembered[split_rows], carry, ring, split_rows % RING_ROWS)
            split_rows += 1
        for plane in range(LOW_PASS + 1):
            down = filters.reduce_9.down if plane == LOW_PASS else filters.reduce_5.down
            source = ring[LUMINANCE if plane == LOW_PASS else plane]
            filter_block_down(down, block, source, RING_ROWS - 1, level.between[plane])
    for plane in range(LOW_PASS + 1):
        across = filters.reduce_9.across if plane == LOW_PASS else filters.reduce_5.across
        filter_across(across, level.between[plane], level.planes[plane])


@kernel
def _reduce_level(finer: Floats, filters: LevelFilters, level: Level) -> None:
    for plane in range(LOW_PASS + 1):
        reduce = filters.reduce_9 if plane == LOW_PASS else filters.reduce_5
        filter_plane(reduce, finer[plane], level.between[0], level.planes[plane])


@kernel
def _orient(filters: LevelFilters, level: Level) -> None:
    """The energy of the band-passed luminance at four orientations, by demodulation."""
    low_pass, energy = level.planes[LOW_PASS], level.planes[ORIENTATIONS:]
    band_pass, across, parts = level.work[0], level.work[1], level.work[2:]
    filter_plane(filters.blur_9, low_pass, across, band_pass)
    height, width = band_pass.shape
    for y in range(height):
        for x in range(width):
            band_pass[y, x] = low_pass[y, x] - band_pass[y, x]
    plain, upright, diagonal = filters.carriers[0], filters.carriers[1:3], filters.carriers[3:]

    filter_across(plain.across, band_pass, across)
    for phase in range(2):
        filter_down(upright[phase].down, across, parts[phase])
    for phase in range(2):
        filter_across(upright[phase].across, band_pass, across)
        filter_down(plain.down, across, parts[2 + phase])
    for y in range(height):
        for x in range(width):
            energy[0, y, x] = _magnitude(parts[0, y, x], parts[1, y, x])
            energy[1, y, x] = _magnitude(parts[2, y, x], parts[3, y, x])

    # By the angle-sum identities, both diagonals come from the same four separable products.
    for phase_x in range(2):
        filter_across(diagonal[phase_x].across, band_pass, across)
        for phase_y in range(2):
            filter_down(diagonal[phase_y].down, across, parts[2 * phase_x + phase_y])
    for y in range(height):
        for x in range(width):
            cos_cos, cos_sin = parts[0, y, x], parts[1, y, x]
            sin_cos, sin_sin = parts[2, y, x], parts[3, y, x]
            energy[2, y, x] = _magnitude(cos_cos + sin_sin, cos_sin - sin_cos)
            energy[3, y, x] = _magnitude(cos_cos - sin_sin, cos_sin + sin_cos)


@kernel
def _magnitude(real: float32, imaginary: float32) -> float32:
    return float32(np.sqrt(real * real + imaginary * imaginary))


@kernel
def _detect_motion(level: Level, width: int) -> None:
    """Reichardt detectors between neighbouring cells: right, left, down and up."""
    now, before = level.planes[LUMINANCE].reshape(-1), level.earlier_luminance.reshape(-1)
    height, stride = level.earlier_luminance.shape
    for axis in range(2):
        step = stride if axis else 1
        now_ahead, before_ahead = now[step:], before[step:]
        forward = level.planes[MOTIONS + 2 * axis].reshape(-1)[step:]
        backward = level.planes[MOTIONS + 2 * axis + 1].reshape(-1)
        for i in range(len(forward)):
            energy = now_ahead[i] * before[i] - before_ahead[i] * now[i]
            forward[i] = energy if energy >= LEAST_MOTION else ZERO
            backward[i] = -energy if -energy >= LEAST_MOTION else ZERO
    for y in range(height):  # One row's end is no neighbour of the next row's start.
        level.planes[MOTIONS, y, 0] = level.planes[MOTIONS + 1, y, width - 1] = ZERO
    for i in range(len(now)):
        before[i] = now[i]


@kernel
def _contrast(
    level: Level,
    surrounds: Floats,
    features: Ints,
    filters: ContrastFilters,
    widened: Floats,
    between: Floats,
    maps: Floats,
) -> None:
    """Each feature's centre against its surround. For orientation only an excess counts."""
    difference = level.work[0]
    for i in range(len(features)):
        feature = features[i]
        deficit_gain = float32(0 if ORIENTATIONS <= feature < MOTIONS else -1)
        filter_across(filters.widen_surround, surrounds[feature], widened)
        for y in range(len(filters.surround_rows)):
            centre, surround = level.planes[feature, y], widened[filters.surround_rows[y]]
            for x in range(len(centre)):
                excess = centre[x] - surround[x]
                difference[y, x] = max(excess, deficit_gain * excess)
        filter_plane(filters.fade_and_reduce, difference, between, maps[i])
