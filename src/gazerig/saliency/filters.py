"""The model's linear steps along one axis, as sparse matrices built once for each size.

Blurring, halving, enlarging, fading the border and demodulating are all linear and separable.
Chained here, with their border rules, any run of them costs one pass over an image.
"""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from gazerig.core.arrays import Floats, Ints

BINOMIAL_5 = np.array([1, 4, 6, 4, 1]) / 16
BINOMIAL_9 = np.array([1, 8, 28, 56, 70, 56, 28, 8, 1]) / 256


@dataclass(frozen=True)
class Filter:
    """Output i is the sum over t of `weights[i, t] * input[sources[i, t]]`."""

    sources: Ints
    weights: Floats

    def __len__(self) -> int:
        return len(self.sources)

    def then(self, later: Self) -> "Filter":
        sources = self.sources[later.sources]
        weights = self.weights[later.sources] * later.weights[:, :, None]
        return Filter(sources.reshape(len(later), -1), weights.reshape(len(later), -1))


def scale(gains: Floats) -> Filter:
    """Multiply each cell by its own gain."""
    return Filter(np.arange(len(gains))[:, None], gains[:, None])


def blur(length: int, kernel: Floats) -> Filter:
    """Convolve. Taps that fall outside are dropped, and the rest scaled up to the kernel's sum."""
    sources = np.arange(length)[:, None] + np.arange(len(kernel)) - len(kernel) // 2
    kept = np.where((sources >= 0) & (sources < length), kernel, 0)
    return Filter(sources.clip(0, length - 1), kept * kernel.sum() / kept.sum(1, keepdims=True))


def halve(length: int, kernel: Floats, times: int = 1) -> Filter:
    """Blur and keep the even cells, `times` over. An odd length rounds down."""
    result = scale(np.ones(length))
    for _ in range(times):
        blurred = blur(len(result), kernel)
        even = slice(0, max(1, len(result) - 1), 2)
        result = result.then(Filter(blurred.sources[even], blurred.weights[even]))
    return result


def enlarge(length: int, new_length: int) -> Filter:
    """Repeat each cell a whole number of times, and the last one to the end."""
    sources = np.minimum(np.arange(new_length) // (new_length // length), length - 1)
    return Filter(sources[:, None], np.ones((new_length, 1)))


def fade(length: int, border: int, shape: tuple[int, int]) -> Filter:
    """Ramp down toward both ends over `border` cells, or half the shorter side of `shape`."""
    from_edge = np.minimum(np.arange(length), np.arange(length)[::-1])
    return scale(np.minimum(1, (from_edge + 1) / (min(border, min(shape) // 2) + 1)))


def gaussian(sigma: float, gain: float, shape: tuple[int, int]) -> Floats:
    """A kernel cut at 1% of its peak, or at half the shorter side, and not renormalised."""
    radius = math.floor(sigma * math.sqrt(2 * math.log(100)))
    if (cap := min(shape) // 2 - 1) > 0:
        radius = min(radius, cap)
    offsets = np.arange(-radius, radius + 1)
    return gain / (sigma * math.sqrt(2 * math.pi)) * np.exp(-0.5 * (offsets / sigma) ** 2)
