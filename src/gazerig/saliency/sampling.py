"""Reading maps where the eye went: Itti's aperture and Parkhurst's fall-off with eccentricity."""

import math

import numpy as np
from numpy.typing import ArrayLike

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError


def aperture_maxima(maps: Floats, radius_cells: float) -> Floats:
    """For every cell of (..., rows, columns) maps, the maximum in the disc centred on it.

    Index the result for landing points and for any number of controls. The disc holds the cells
    of the map with dx^2 + dy^2 <= radius^2; Itti's 5.6 degrees are a radius of 4.

    >>> aperture_maxima(np.array([[0, 0, 0], [0, 0, 0], [7, 0, 0]]), 1)
    array([[0, 0, 0],
           [7, 0, 0],
           [7, 7, 0]])
    """
    if not radius_cells >= 0:
        raise GazerigError(f"The aperture's radius must be 0 or more, not {radius_cells}.")
    # Maps go last, where NumPy's inner loop is long.
    values = np.ascontiguousarray(np.moveaxis(maps, (-2, -1), (0, 1)))
    result, along_row, half_width = values.copy(), values.copy(), 0
    # The disc is a stack of chords, which widen from its top and bottom to its middle.
    for dy in range(min(int(radius_cells), len(values) - 1), -1, -1):
        while half_width < min(math.isqrt(int(radius_cells**2 - dy**2)), values.shape[1]):
            half_width += 1
            _raise_to_neighbours(along_row.swapaxes(0, 1), values.swapaxes(0, 1), half_width)
        _raise_to_neighbours(result, along_row, dy)
    return np.moveaxis(result, (0, 1), (-2, -1))


def _raise_to_neighbours(target: Floats, source: Floats, distance: int) -> None:
    end = len(target) - distance
    np.maximum(target[distance:], source[:end], out=target[distance:])
    np.maximum(target[:end], source[distance:], out=target[:end])


def fixation_weighted(
    saliency: Floats, row: ArrayLike, column: ArrayLike, sigma_cells: float
) -> Floats:
    """Parkhurst's Eq. 2: the map times a Gaussian of height 1 on the previous fixation.

    `row` and `column` may be fractions, a cell's centre being its index. Arrays of them give
    a map each. The result is not stretched again.

    >>> fixation_weighted(np.full((1, 3), 100.0), row=0, column=0, sigma_cells=1).round()
    array([[100.,  61.,  14.]])
    """
    if not sigma_cells > 0:
        raise GazerigError(f"The Gaussian's sigma must be above 0, not {sigma_cells}.")
    along_y, along_x = (
        np.exp(-0.5 * (np.subtract.outer(centre, np.arange(length)) / sigma_cells) ** 2)
        for centre, length in zip((row, column), saliency.shape[-2:], strict=True)
    )
    weighted: Floats = saliency * along_y[..., :, None] * along_x[..., None, :]
    return weighted


def centre_weighted(saliency: Floats, sigma_cells: float) -> Floats:
    """Parkhurst's central model: the same Gaussian, always on the middle."""
    rows, columns = saliency.shape[-2:]
    return fixation_weighted(saliency, (rows - 1) / 2, (columns - 1) / 2, sigma_cells)
