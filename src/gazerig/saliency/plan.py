"""Every filter that the model needs for one size of input (Itti, Koch and Niebur 1998)."""

import math
from collections.abc import Callable
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from gazerig.core.arrays import Ints
from gazerig.saliency import filters
from gazerig.saliency.filters import BINOMIAL_5, BINOMIAL_9, Filter
from gazerig.saliency.tiles import Band, Separable, across_band, down_band

LEVELS = range(2, 9)
MAP_LEVEL = 4
CENTRE_LEVELS, SURROUND_STEPS = (2, 3, 4), (3, 4)
CARRIER_RAD_PER_CELL = 2.6
ORIENTATION_FADE_CELLS = 5

Shape = tuple[int, int]


Reducers = tuple[Separable, Separable]
"""Make a level from the one before (level 2 from the input), with the 5-tap and 9-tap kernels."""


class OrientationFilters(NamedTuple):
    blur_9: Separable
    carriers: tuple[Separable, ...]
    """Demodulation by 1; by an upright carrier's cosine and sine; by a diagonal one's."""


class ContrastFilters(NamedTuple):
    """How a centre meets its two surrounds, and how a difference comes to the size of a map."""

    surround_rows: Ints
    widen_surround: tuple[Band, ...]
    fade_and_reduce: Separable


class Plan(NamedTuple):
    shapes: dict[int, Shape]
    reducers: tuple[Reducers, ...]
    orientation: tuple[OrientationFilters, ...]
    contrasts: tuple[ContrastFilters, ...]
    excitation: Separable
    inhibition: Separable


@lru_cache(maxsize=8)
def plan(width_px: int, height_px: int) -> Plan:
    shapes = {k: (max(1, height_px >> k), max(1, width_px >> k)) for k in (0, *LEVELS)}
    return Plan(
        shapes,
        reducers=tuple(_reducers(shapes[finer], k - finer) for finer, k in pairwise(shapes)),
        orientation=tuple(_orientation(shapes[k]) for k in LEVELS),
        contrasts=tuple(_contrast(shapes, centre) for centre in CENTRE_LEVELS),
        excitation=_competition(shapes[MAP_LEVEL], sigma_of_side=0.02, gain=0.5),
        inhibition=_competition(shapes[MAP_LEVEL], sigma_of_side=0.25, gain=1.5),
    )


def _both_axes(shape: Shape, make: Callable[[int], Filter]) -> Separable:
    return down_band(make(shape[0])), across_band(make(shape[1]))


def _reducers(finer: Shape, halvings: int) -> Reducers:
    return (
        _both_axes(finer, lambda n: filters.halve(n, BINOMIAL_5, halvings)),
        _both_axes(finer, lambda n: filters.halve(n, BINOMIAL_9, halvings)),
    )


def _orientation(shape: Shape) -> OrientationFilters:
    def demodulate(rad_per_cell: float, phase: float) -> Separable:
        # The energy's fade is positive, so it can come before the magnitude is taken.
        return _both_axes(
            shape,
            lambda n: (
                filters.scale(np.cos(rad_per_cell * np.arange(n) - phase))
                .then(filters.blur(n, BINOMIAL_9))
                .then(filters.fade(n, ORIENTATION_FADE_CELLS, shape))
            ),
        )

    rates = (CARRIER_RAD_PER_CELL, CARRIER_RAD_PER_CELL / math.sqrt(2))
    return OrientationFilters(
        _both_axes(shape, lambda n: filters.blur(n, BINOMIAL_9)),
        (demodulate(0, 0), *(demodulate(r, phase) for r in rates for phase in (0, math.pi / 2))),
    )


def _contrast(shapes: dict[int, Shape], level: int) -> ContrastFilters:
    centre, halvings = shapes[level], MAP_LEVEL - level
    surrounds = [shapes[level + step] for step in SURROUND_STEPS]
    rows = [filters.enlarge(height, centre[0]).sources.ravel() for height, _ in surrounds]
    widen = tuple(across_band(filters.enlarge(width, centre[1])) for _, width in surrounds)
    border = max(centre) // 20
    fade_and_reduce = _both_axes(
        centre,
        lambda n: filters.fade(n, border, centre).then(filters.halve(n, BINOMIAL_9, halvings)),
    )
    return ContrastFilters(np.array(rows), widen, fade_and_reduce)


def _competition(shape: Shape, sigma_of_side: float, gain: float) -> Separable:
    taps = filters.gaussian(sigma_of_side * max(shape), gain, shape)
    return _both_axes(shape, lambda n: filters.blur(n, taps))
