"""Beyond the papers: the shuffled control, AUC, shuffled AUC and NSS."""

import zlib
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from gazerig.analysis.shown import Stimulus
from gazerig.core.arrays import Floats, Ints
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.protocol import Model
from gazerig.saliency.settings import ModelSettings

Models = Mapping[str, Model]

FULL = "full"  # the recipe's model with all its channels
POOL_POINTS = 5000


def stimulus_rng(seed: int, name: str) -> np.random.Generator:
    """A stream of its own, so that no result depends on how the work was divided."""
    return np.random.default_rng([seed, zlib.crc32(name.encode())])


def shuffled_pools(
    targets: pd.DataFrame, files: Mapping[str, Stimulus], seed: int
) -> dict[str, Floats]:
    """For each stimulus, a sample of the `targets` on the others, scaled to its own pixels."""
    codes = pd.Index(list(files)).get_indexer(targets.stimulus)
    sizes = np.array([file.size_px for file in files.values()])
    shares = targets[["x_px", "y_px"]].to_numpy() / sizes[codes]
    pools = {}
    for code, name in enumerate(files):
        others = np.flatnonzero(codes != code)
        if len(others) > POOL_POINTS:
            others = stimulus_rng(seed, name).choice(others, POOL_POINTS, replace=False)
        pools[name] = shares[others] * sizes[code]
    return pools


def flat_cells(grid: StimulusMaps, points_px: Floats) -> Ints:
    """The index into a flattened map of points of shape (..., 2)."""
    rows, columns = grid.cells(points_px[..., 0], points_px[..., 1])
    return rows * grid.map_shape[1] + columns


def pool_density(grid: StimulusMaps, pool_px: Floats) -> Floats:
    """Each cell's share of the pool; NaN where there is no other stimulus to fill it."""
    counts = np.bincount(flat_cells(grid, pool_px), minlength=np.prod(grid.map_shape))
    return (counts / (len(pool_px) or np.nan)).astype(np.float32)


def metrics(maps: Floats, at_target: Floats, density: Floats) -> dict[str, Floats]:
    """Each target's score on flattened maps (..., cells); their means are the usual metrics.

    The area under the ROC curve is the chance that a target outranks a control, ties being halved.

    >>> scores = metrics(np.array([0.0, 1, 2, 5]), np.array([2.0]), np.array([0, 0, 0.5, 0.5]))
    >>> {name: round(float(score[0]), 3) for name, score in scores.items()}
    {'auc': 0.625, 'shuffled_auc': 0.25, 'nss': 0.0}
    """
    signs = np.sign(at_target[..., None] - maps)
    spread = maps.std(axis=-1)
    return {
        "auc": (1 + signs.mean(axis=-1)) / 2,
        "shuffled_auc": (1 + np.einsum("...c,c->...", signs, density)) / 2,
        "nss": (at_target - maps.mean(axis=-1)) / np.where(spread > 0, spread, np.inf),
    }


def on_grid(maps: Floats, grid: StimulusMaps) -> StimulusMaps:
    """A lab's maps (..., rows, columns), which span the stimulus, averaged into `grid`'s cells."""
    assert isinstance(grid.settings, ModelSettings)
    across, down = (
        _overlaps(own, cells, cell_px / side_px)
        for own, cells, cell_px, side_px in zip(
            maps.shape[:-3:-1], grid.map_shape[::-1], grid.cell_size_px, grid.size_px, strict=True
        )
    )
    return replace(grid, values=(down @ maps @ across.T).astype(np.float32))


def _overlaps(own: int, cells: int, cell_share: float) -> Floats:
    """How much of each of `cells` is covered by each of `own` equal parts of the whole side."""
    edges = np.arange(cells + 1.0)[:, None] * cell_share * own
    below: Floats = np.clip(edges - np.arange(own), 0, 1) / (cell_share * own)
    return below[1:] - below[:-1]
