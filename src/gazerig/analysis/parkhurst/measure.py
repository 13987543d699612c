"""Each image's maps, from 0 to 100, and every model's saliency at each fixation."""

import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from gazerig.analysis import controls
from gazerig.analysis.controls import FULL, Models
from gazerig.analysis.parkhurst.fixations import candidates
from gazerig.analysis.recipe import ParkhurstRecipe
from gazerig.analysis.shown import Stimulus
from gazerig.analysis.study import Study, refuse_empty
from gazerig.analysis.work import Workers
from gazerig.core.arrays import Floats
from gazerig.saliency.compute import stimulus_maps
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.settings import ModelSettings

IMAGE_COST_FRAMES, MEGAPIXEL_COST_FRAMES = 3, 6  # mapping an image and reading it, beside a clip
FLAT_MAP = "the map was flat"


@dataclass(frozen=True)
class Measured:
    fixations: pd.DataFrame
    scores: pd.DataFrame  # a row per model and fixation
    reasons: pd.Series  # for every candidate
    maps: dict[str, StimulusMaps]  # by image; their second axis runs over `models`
    models: list[str]


def measure(study: Study, recipe: ParkhurstRecipe, models: Models, workers: Workers) -> Measured:
    files, every = study.files, candidates(study, recipe)
    images = list(files.values())
    job = partial(image_maps, settings=recipe.saliency, models=models)
    megapixels = [math.prod(image.size_px) / 1e6 for image in images]
    costs = [IMAGE_COST_FRAMES + round(MEGAPIXEL_COST_FRAMES * each) for each in megapixels]
    computed = workers.map(job, images, costs, "Mapping images")
    maps = {
        name: each for name, each in zip(files, computed, strict=True) if each.values[0, 0].any()
    }
    every.loc[(every.reason == "") & ~every.stimulus.isin(list(maps)), "reason"] = FLAT_MAP
    kept = every[every.reason == ""].drop(columns="reason")
    refuse_empty(kept, every.reason, "fixation")
    kept = kept.sort_values("stimulus", kind="stable", ignore_index=True)
    kept["fixation"] = kept.index + 1

    pools = controls.shuffled_pools(kept, files, recipe.seed)
    points_px = kept[["x_px", "y_px"]].to_numpy()
    parts = [
        _score(maps[name], points_px[rows], pools[name])
        for name, rows in kept.groupby("stimulus", sort=False).indices.items()
    ]
    columns = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    names = [FULL, *recipe.saliency.channels, *models]
    labels = kept[["fixation", "participant", "stimulus", "stimulus_class", "number"]]
    scores = pd.concat(
        labels.assign(model=model, **{name: values[:, index] for name, values in columns.items()})
        for index, model in enumerate(names)
    )
    return Measured(kept, scores, every.reason, maps, names)


def image_maps(file: Stimulus, settings: ModelSettings, models: Models) -> StimulusMaps:
    """The full map, each channel's, and a lab's own on the same cells: each stretched to 0..100."""
    ours, *own = (
        stimulus_maps(file.path, m, file.background) for m in (settings, *models.values())
    )
    others = [controls.on_grid(each.values[:, :1], ours) for each in own]
    stack = np.concatenate([each.values for each in (ours, *others)], axis=1)
    stack = stack - stack.min(axis=(2, 3), keepdims=True)
    peaks = stack.max(axis=(2, 3), keepdims=True)
    return replace(ours, values=100 * stack / np.where(peaks > 0, peaks, 1))


def _score(maps: StimulusMaps, points_px: Floats, pool_px: Floats) -> dict[str, Floats]:
    """Columns of shape (fixations, models). Chance is a cell drawn uniformly from the map."""
    flat = maps.values[0].reshape(maps.values.shape[1], -1)
    saliency = flat[:, controls.flat_cells(maps, points_px)].T
    density = controls.pool_density(maps, pool_px)
    return {
        "saliency": saliency,
        "chance": np.broadcast_to(flat.mean(axis=1), saliency.shape),
        "chance_variance": np.broadcast_to(flat.var(axis=1), saliency.shape),
        "above_random": saliency - flat.mean(axis=1),
        "above_shuffled": saliency - flat @ density,
        **controls.metrics(flat, saliency, density),
    }
