"""Equation 2: the map times a Gaussian, whose width is fitted to each observer and class."""

from collections.abc import Iterator
from dataclasses import dataclass

import cv2
import numpy as np
import pandas as pd

from gazerig.analysis.parkhurst.measure import Measured
from gazerig.analysis.recipe import ParkhurstRecipe
from gazerig.core.arrays import Floats, Ints
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.sampling import centre_weighted

CELL = ["participant", "stimulus_class"]
UNIFORM, FIXATION, CENTRE = "uniform", "fixation-centred", "screen-centred"
CROSS_VALIDATED = "fixation-centred, cross-validated"
UNIFORM_ELSEWHERE = "uniform, on other images' maps"
FIXATION_ELSEWHERE = "fixation-centred, on other images' maps"
_LEAST_EXPONENT = -30  # smaller weights count for nothing, and would be slow denormal numbers


@dataclass(frozen=True)
class Weighted:
    scores: pd.DataFrame  # chance-adjusted saliency by observer, class, number and weighting
    curves: pd.DataFrame  # the same at the first fixation, by observer, class and sigma
    sigmas: pd.DataFrame  # the best of each curve


def weighted(measured: Measured, recipe: ParkhurstRecipe) -> Weighted:
    """Each sigma is the best for an observer's first fixations on a class, and scores them all."""
    fixations = measured.fixations[measured.fixations.number <= recipe.fixations]
    fixations = fixations.reset_index(drop=True)
    steps = int(round(recipe.sigma_max_deg / recipe.sigma_step_deg, 6))
    sigmas_deg = np.append(recipe.sigma_step_deg * np.arange(1, steps + 1), np.inf)
    on_previous, elsewhere, on_centre = (
        np.concatenate(part)
        for part in zip(*_by_image(fixations, measured.maps, sigmas_deg), strict=True)
    )
    totals = _first_totals(fixations, on_previous, CELL)
    best, best_for_centre = _best(totals), _best(_first_totals(fixations, on_centre, CELL))
    best_without = _best(totals - _first_totals(fixations, on_previous, [*CELL, "stimulus"]))
    scores = fixations[[*CELL, "number"]].assign(
        **{
            UNIFORM: on_previous[:, -1],
            FIXATION: _at(on_previous, best),
            CROSS_VALIDATED: _at(on_previous, best_without),
            CENTRE: _at(on_centre, best_for_centre),
            UNIFORM_ELSEWHERE: elsewhere[:, -1],
            FIXATION_ELSEWHERE: _at(elsewhere, best),
        }
    )
    means = scores.groupby([*CELL, "number"]).mean().rename_axis(columns="weighting")
    is_first = (fixations.number == 1).to_numpy()
    curves = pd.DataFrame(on_previous, columns=pd.Index(sigmas_deg, name="sigma_deg"))[is_first]
    curves = curves.groupby([fixations[column][is_first] for column in CELL]).mean()
    sigmas = fixations[CELL].assign(
        sigma_deg=sigmas_deg[best], centre_sigma_deg=sigmas_deg[best_for_centre]
    )
    return Weighted(
        means.stack().reset_index(name="adjusted"),
        curves.stack().reset_index(name="adjusted"),
        sigmas[is_first].drop_duplicates().sort_values(CELL),
    )


def _by_image(
    fixations: pd.DataFrame, maps: dict[str, StimulusMaps], sigmas_deg: Floats
) -> Iterator[tuple[Floats, Floats, Floats]]:
    # A score is linear in the map, so its mean over other maps is the score on their mean.
    rows, columns = np.max([each.map_shape for each in maps.values()], axis=0).tolist()
    alike = {name: cv2.resize(each.values[0, 0], (columns, rows)) for name, each in maps.items()}
    total = np.sum(list(alike.values()), axis=0)
    table = fixations[["x_px", "y_px", "previous_x_px", "previous_y_px", "px_per_deg"]].to_numpy()
    for name, members in fixations.groupby("stimulus", sort=False).indices.items():
        own, (points_px, previous_px, scale) = maps[name], np.split(table[members], [2, 4], axis=1)
        others = cv2.resize(total - alike[name], own.map_shape[::-1]) / (len(maps) - 1 or np.nan)
        both, sigmas_px = np.stack([own.values[0, 0], others]), scale * sigmas_deg
        on_previous, elsewhere = adjusted(own, both, points_px, previous_px, sigmas_px)
        centre_px = np.broadcast_to(np.divide(own.size_px, 2), points_px.shape)
        yield on_previous, elsewhere, adjusted(own, both[:1], points_px, centre_px, sigmas_px)[0]


def adjusted(
    grid: StimulusMaps, maps: Floats, points_px: Floats, centres_px: Floats, sigmas_px: Floats
) -> Floats:
    """The weighted map at each point, less its mean, with shape (maps, points, sigmas).

    The Gaussian is separable, so no weighted map is ever made.
    """
    across, down = (
        _gaussian((np.arange(cells) + 0.5) * cell_px - centre_px[:, None], sigmas_px)
        for cells, cell_px, centre_px in zip(
            grid.map_shape[::-1], grid.cell_size_px, centres_px.T, strict=True
        )
    )
    each, (rows, columns) = np.arange(len(points_px)), grid.cells(*points_px.T)
    at_points = maps[:, rows, columns, None] * down[each, :, rows] * across[each, :, columns]
    totals = np.einsum("mpsc,psc->mps", down @ maps[:, None], across)
    scores: Floats = at_points - totals / maps[0].size
    return scores


def _gaussian(offsets_px: Floats, sigmas_px: Floats) -> Floats:
    spans = offsets_px[:, None].astype(np.float32) / sigmas_px[..., None].astype(np.float32)
    return np.exp(np.maximum(-0.5 * spans**2, _LEAST_EXPONENT))


def _first_totals(fixations: pd.DataFrame, scores: Floats, keys: list[str]) -> Floats:
    """For each fixation, its group's sum over first fixations: of each finite sigma, then of 1."""
    first = (
        np.column_stack([scores[:, :-1], np.ones(len(scores))])
        * (fixations[["number"]] == 1).values
    )
    totals: Floats = (
        pd.DataFrame(first).groupby([fixations[key] for key in keys]).transform("sum").values
    )
    return totals


def _best(totals: Floats) -> Ints:
    """The index of the best sigma, or -1 where there is no first fixation to fit it to."""
    return np.where(totals[:, -1] > 0, totals[:, :-1].argmax(axis=1), -1)


def _at(scores: Floats, best: Ints) -> Floats:
    return np.where(best >= 0, scores[np.arange(len(best)), best], np.nan)


def first_choices(measured: Measured, recipe: ParkhurstRecipe) -> pd.DataFrame:
    """Figures 8 and 9: the observers' first fixations, and the first winner on each map.

    Positions are shares of the image's width and height.
    """
    first = measured.fixations[measured.fixations.number == 1]
    rows: list[tuple[object, ...]] = [
        ("observers", f.stimulus, f.x_px, f.y_px, f.previous_x_px, f.previous_y_px, f.px_per_deg)
        for f in first.itertuples()
    ]
    for name, px_per_deg in first.groupby("stimulus").px_per_deg.mean().items():
        maps = measured.maps[name]
        versions = {UNIFORM: maps.values[0, 0]}
        if px_per_deg > 0:
            sigma_cells = recipe.choice_sigma_deg * px_per_deg / maps.cell_size_px[0]
            versions[FIXATION] = centre_weighted(versions[UNIFORM], sigma_cells)
        for chooser, saliency in versions.items():
            row, column = divmod(int(saliency.argmax()), saliency.shape[1])
            winner_px = np.multiply((column + 0.5, row + 0.5), maps.cell_size_px)
            rows.append((chooser, name, *winner_px, *np.divide(maps.size_px, 2), px_per_deg))
    table = pd.DataFrame(rows, columns=["chooser", "stimulus", "x", "y", "x0", "y0", "scale"])
    width_px, height_px = np.reshape([measured.maps[n].size_px for n in table.stimulus], (-1, 2)).T
    return table[["chooser", "stimulus"]].assign(
        x_share=table.x / width_px,
        y_share=table.y / height_px,
        length_deg=np.hypot(table.x - table.x0, table.y - table.y0) / table.scale,
    )
