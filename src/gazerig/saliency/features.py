"""From a frame to the twelve feature pyramids, and their centre-surround contrasts."""

import numpy as np
from numpy import float32

from gazerig.core.arrays import Floats, Ints, Pixels
from gazerig.saliency.compiling import kernel
from gazerig.saliency.plan import (
    LEVELS,
    MAP_LEVEL,
    SURROUND_STEPS,
    Plan,
    Reducers,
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
    planes,
)

# A level's planes. LOW_PASS is the luminance again, under the wider kernel that orientation uses.
RED_GREEN, BLUE_YELLOW, LUMINANCE, FLICKER, LOW_PASS, ORIENTATIONS, MOTIONS = 0, 1, 2, 3, 4, 5, 9
EARLIER_LUMINANCE, PLANE_COUNT = 13, 14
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
        self._levels = tuple(planes(PLANE_COUNT, *shapes[k]) for k in LEVELS)
        self._work = tuple(planes(6, *shapes[k]) for k in LEVELS)
        self._maps = planes(
            len(plan.contrasts), len(SURROUND_STEPS), len(self._features), *shapes[MAP_LEVEL]
        )
        self._widths = tuple(shapes[k][1] for k in LEVELS)

    def feed(self, rgb: Pixels) -> None:
        plan, levels = self._plan, self._levels
        carry = float32(0 if self._is_first_frame else self._flicker_carry)
        rows, first_reducers = rgb.reshape(len(rgb), -1), plan.reducers[0]
        _reduce_frame(
            rows, self._remembered, carry, *first_reducers, self._ring, self._strip, levels[0]
        )
        if self._is_first_frame:
            levels[0][FLICKER] = 0
            self._is_first_frame = False
        _reduce_levels(levels, plan.reducers, self._work)
        if "orientation" in self._channels:
            for level, filters, work in zip(levels, plan.orientation, self._work, strict=True):
                _orient(level, *filters, work)
        if "motion" in self._channels:
            _detect_motion(levels, self._widths)

    def contrasts(self) -> Floats:
        """Padded maps by scale and feature, which the next call overwrites."""
        for i, filters in enumerate(self._plan.contrasts):
            surrounds = tuple(self._levels[i + step] for step in SURROUND_STEPS)
            _contrast(
                self._levels[i], surrounds, self._features, *filters, self._work[i], self._maps[i]
            )
        return self._maps.reshape(-1, *self._maps.shape[2:])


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
def _reduce_levels(
    levels: tuple[Floats, ...], reducers: tuple[Reducers, ...], work: tuple[Floats, ...]
) -> None:
    for k in range(1, len(levels)):
        reduce_5, reduce_9 = reducers[k]
        for plane in range(LOW_PASS + 1):
            reduce = reduce_9 if plane == LOW_PASS else reduce_5
            filter_plane(reduce, levels[k - 1][plane], work[k - 1][0], levels[k][plane])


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
def _detect_motion(levels: tuple[Floats, ...], widths: tuple[int, ...]) -> None:
    """Reichardt detectors between neighbouring cells: right, left, down and up."""
    for k in range(len(levels)):
        level = levels[k]
        flat = level.reshape(len(level), -1)
        now, before = flat[LUMINANCE], flat[EARLIER_LUMINANCE]
        for axis in range(2):
            step = level.shape[2] if axis else 1
            now_ahead, before_ahead = now[step:], before[step:]
            forward, backward = flat[MOTIONS + 2 * axis][step:], flat[MOTIONS + 2 * axis + 1]
            for i in range(len(forward)):
                energy = now_ahead[i] * before[i] - before_ahead[i] * now[i]
                forward[i] = energy if energy >= LEAST_MOTION else ZERO
                backward[i] = -energy if -energy >= LEAST_MOTION else ZERO
        for y in range(level.shape[1]):  # One row's end is no neighbour of the next row's start.
            level[MOTIONS, y, 0] = level[MOTIONS + 1, y, widths[k] - 1] = ZERO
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
    widened, differences, between = work[:2], work[2:4], work[4]
    for i in range(len(features)):
        feature = features[i]
        deficit_gain = float32(0 if ORIENTATIONS <= feature < MOTIONS else -1)
        for s in range(2):
            filter_across(widen_surround[s], surrounds[s][feature], widened[s])
        for y in range(surround_rows.shape[1]):
            near, far = widened[0, surround_rows[0, y]], widened[1, surround_rows[1, y]]
            for x in range(len(near)):
                over_near, over_far = (
                    centres[feature, y, x] - near[x],
                    centres[feature, y, x] - far[x],
                )
                differences[0, y, x] = max(over_near, deficit_gain * over_near)
                differences[1, y, x] = max(over_far, deficit_gain * over_far)
        for s in range(2):
            filter_plane(fade_and_reduce, differences[s], between, maps[s, i])
