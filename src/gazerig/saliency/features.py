"""From a frame to the twelve feature pyramids, and their centre-surround contrasts."""

from typing import NamedTuple

import numpy as np
from numpy import float32

from gazerig.core.arrays import Floats, Ints, Pixels
from gazerig.saliency.plan import (
    LEVELS,
    MAP_LEVEL,
    SURROUNDS,
    Plan,
)
from gazerig.saliency.settings import Channel
from gazerig.saliency.tiles import (
    ACROSS_ROWS,
    DOWN_ROWS,
    Band,
    Separable,
    filter_across,
    filter_down,
    filter_plane,
    filter_ring_down,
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


class Pyramids:
    """The features of the newest frame, and what flicker and motion remember of earlier ones."""

    def __init__(self, plan: Plan, channels: tuple[Channel, ...], flicker_carry: float) -> None:
        self._plan, self._channels, self._flicker_carry = plan, channels, flicker_carry
        self._features = np.concatenate([CHANNEL_FEATURES[channel] for channel in channels])
        self._is_first_frame = True
        shapes = plan.shapes
        self._remembered = planes(*shapes[0])
        self._ring = planes(LOW_PASS, RING_ROWS, shapes[0][1])
        self._strip = planes(LOW_PASS + 1, ACROSS_ROWS, shapes[0][1])
        self._levels = {
            k: Level(planes(PLANE_COUNT, *shapes[k]), planes(*shapes[k]), planes(6, *shapes[k]))
            for k in LEVELS
        }
        self._maps = planes(len(SURROUNDS), 2, len(self._features), *shapes[MAP_LEVEL])

    def feed(self, rgb: Pixels) -> None:
        finer = None
        for k, level in self._levels.items():
            reduce_5, reduce_9, blur_9, carriers = self._plan.levels[k]
            if finer is None:
                self._reduce_frame(rgb, reduce_5, reduce_9, level.planes)
            else:
                _reduce_level(finer.planes, reduce_5, reduce_9, finer.work[0], level.planes)
            if "orientation" in self._channels:
                _orient(level.planes, blur_9, carriers, level.work)
            if "motion" in self._channels:
                _detect_motion(level.planes, level.earlier_luminance, self._plan.shapes[k][1])
            finer = level

    def contrasts(self) -> Floats:
        """Padded maps by scale and feature, which the next call overwrites."""
        for (c, surround_levels), maps in zip(SURROUNDS.items(), self._maps, strict=True):
            centre, filters = self._levels[c], self._plan.contrasts[c]
            surrounds = tuple(self._levels[s].planes for s in surround_levels)
            _contrast(centre.planes, surrounds, self._features, *filters, centre.work, maps)
        return self._maps.reshape(-1, *self._maps.shape[2:])

    def _reduce_frame(
        self, rgb: Pixels, reduce_5: Separable, reduce_9: Separable, level: Floats
    ) -> None:
        carry = float32(0 if self._is_first_frame else self._flicker_carry)
        rows = rgb.reshape(len(rgb), -1)
        _reduce_frame(
            rows, self._remembered, carry, reduce_5, reduce_9, self._ring, self._strip, level
        )
        if self._is_first_frame:
            level[FLICKER] = 0
        self._is_first_frame = False


@kernel
def _split_row(rgb: Pixels, remembered: Floats, carry: float32, ring: Floats, slot: int) -> None:
    """One row's colour opponency, luminance and flicker."""
    red_green, blue_yellow = ring[RED_GREEN, slot], ring[BLUE_YELLOW, slot]
    luminance, flicker = ring[LUMINANCE, slot], ring[FLICKER, slot]
    for x in range(len(rgb) // 3):
        r, g, b = float32(rgb[3 * x]), float32(rgb[3 * x + 1]), float32(rgb[3 * x + 2])
        total = r + g + b
        # Twice each hue. None can pass 255 once divided by the total, so only 0 clamps.
        red, green, blue = float32(3) * r - total, float32(3) * g - total, float32(3) * b - total
        yellow = float32(-2) * blue - float32(4) * abs(r - g)
        gain = float32(127.5) / total if total >= DARKEST_HUE_SUM else ZERO
        red_green[x] = (max(red, ZERO) - max(green, ZERO)) * gain
        blue_yellow[x] = (max(blue, ZERO) - max(yellow, ZERO)) * gain
        luminance[x] = now = total * float32(1 / 3)
        change = now - remembered[x]
        flicker[x] = abs(change)
        remembered[x] = now
        if carry > 0:
            remembered[x] -= carry * change if abs(change) > LEAST_FLICKER else ZERO


@kernel
def _reduce_frame(
    rgb: Pixels,
    remembered: Floats,
    carry: float32,
    reduce_5: Separable,
    reduce_9: Separable,
    ring: Floats,
    strip: Floats,
    level: Floats,
) -> None:
    """From pixels straight to level 2. Full-size rows exist only in a ring that stays in cache."""
    widest_spans = reduce_9[0][0]
    split_rows = 0
    for block in range(len(widest_spans)):
        while split_rows < widest_spans[block, 1]:
            _split_row(rgb[split_rows], remembered[split_rows], carry, ring, split_rows % RING_ROWS)
            split_rows += 1
        y = block * DOWN_ROWS % ACROSS_ROWS
        for plane in range(LOW_PASS + 1):
            down, across = reduce_9 if plane == LOW_PASS else reduce_5
            source = ring[LUMINANCE if plane == LOW_PASS else plane]
            filter_ring_down(down, block, source, RING_ROWS - 1, strip[plane], y)
            if y + DOWN_ROWS == ACROSS_ROWS or block + 1 == len(widest_spans):
                strip[plane, y + DOWN_ROWS :] = ZERO
                filter_across(across, strip[plane], level[plane, block * DOWN_ROWS - y :])


@kernel
def _reduce_level(
    finer: Floats, reduce_5: Separable, reduce_9: Separable, work: Floats, level: Floats
) -> None:
    for plane in range(LOW_PASS + 1):
        filter_plane(reduce_9 if plane == LOW_PASS else reduce_5, finer[plane], work, level[plane])


@kernel
def _orient(
    level: Floats, blur_9: Separable, carriers: tuple[Separable, ...], work: Floats
) -> None:
    """The energy of the band-passed luminance at four orientations, by demodulation."""
    band_pass, between, parts = work[0], work[1], work[2:]
    filter_plane(blur_9, level[LOW_PASS], between, band_pass)
    flat_level, flat_work = level.reshape(len(level), -1), work.reshape(len(work), -1)
    for i in range(band_pass.size):
        flat_work[0, i] = flat_level[LOW_PASS, i] - flat_work[0, i]
    energy, part = flat_level[ORIENTATIONS:], flat_work[2:]
    (plain_down, plain_across), upright, diagonal = carriers[0], carriers[1:3], carriers[3:]

    filter_across(plain_across, band_pass, between)
    for phase in range(2):
        filter_down(upright[phase][0], between, parts[phase])
    filter_down(plain_down, band_pass, between)
    for phase in range(2):
        filter_across(upright[phase][1], between, parts[2 + phase])
    for i in range(band_pass.size):
        energy[0, i] = _magnitude(part[0, i], part[1, i])
        energy[1, i] = _magnitude(part[2, i], part[3, i])

    # By the angle-sum identities, both diagonals come from the same four separable products.
    for phase_x in range(2):
        filter_across(diagonal[phase_x][1], band_pass, between)
        for phase_y in range(2):
            filter_down(diagonal[phase_y][0], between, parts[2 * phase_x + phase_y])
    for i in range(band_pass.size):
        cos_cos, cos_sin, sin_cos, sin_sin = part[0, i], part[1, i], part[2, i], part[3, i]
        energy[2, i] = _magnitude(cos_cos + sin_sin, cos_sin - sin_cos)
        energy[3, i] = _magnitude(cos_cos - sin_sin, cos_sin + sin_cos)


@kernel
def _magnitude(real: float32, imaginary: float32) -> float32:
    return float32(np.sqrt(real * real + imaginary * imaginary))


@kernel
def _detect_motion(level: Floats, earlier_luminance: Floats, width: int) -> None:
    """Reichardt detectors between neighbouring cells: right, left, down and up."""
    now, before = level[LUMINANCE].reshape(-1), earlier_luminance.reshape(-1)
    height, stride = earlier_luminance.shape
    for axis in range(2):
        step = stride if axis else 1
        now_ahead, before_ahead = now[step:], before[step:]
        forward = level[MOTIONS + 2 * axis].reshape(-1)[step:]
        backward = level[MOTIONS + 2 * axis + 1].reshape(-1)
        for i in range(len(forward)):
            energy = now_ahead[i] * before[i] - before_ahead[i] * now[i]
            forward[i] = energy if energy >= LEAST_MOTION else ZERO
            backward[i] = -energy if -energy >= LEAST_MOTION else ZERO
    for y in range(height):  # One row's end is no neighbour of the next row's start.
        level[MOTIONS, y, 0] = level[MOTIONS + 1, y, width - 1] = ZERO
    for i in range(len(now)):
        before[i] = now[i]


@kernel
def _contrast(
    centres: Floats,
    surrounds: tuple[Floats, ...],
    features: Ints,
    surround_rows: Ints,
    widen_surround: tuple[Band, ...],
    fade_and_reduce: Separable,
    work: Floats,
    maps: Floats,
) -> None:
    """Each feature's centre against its two surrounds. For orientation only an excess counts."""
    difference, widened, between = work[0], work[1], work[2]
    for i in range(len(features)):
        feature = features[i]
        deficit_gain = float32(0 if ORIENTATIONS <= feature < MOTIONS else -1)
        for s in range(len(surrounds)):
            filter_across(widen_surround[s], surrounds[s][feature], widened)
            for y in range(surround_rows.shape[1]):
                centre, surround = centres[feature, y], widened[surround_rows[s, y]]
                for x in range(len(centre)):
                    excess = centre[x] - surround[x]
                    difference[y, x] = max(excess, deficit_gain * excess)
            filter_plane(fade_and_reduce, difference, between, maps[s, i])
