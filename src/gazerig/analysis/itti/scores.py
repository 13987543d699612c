"""One clip's job: every model's saliency at each saccade's target, and at its controls."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from gazerig.analysis import controls
from gazerig.analysis.controls import FULL, Models
from gazerig.analysis.itti.integrated import Recording, integrated_maps
from gazerig.analysis.recipe import IttiRecipe
from gazerig.analysis.shown import Stimulus
from gazerig.core.arrays import Floats, Ints, Pixels
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.protocol import CustomModel
from gazerig.saliency.sampling import aperture_maxima
from gazerig.saliency.settings import ModelSettings

BATCH = 128  # saccades at a time, whose maps stay in the processor's cache
EXAMPLE_AMONG, EXAMPLE_WIDTH_PX = 9, 400

Columns = dict[str, NDArray[Any]]


@dataclass(frozen=True)
class ClipJob:
    name: str
    file: Stimulus
    recordings: Sequence[Recording]
    targets_px: Floats  # a row per saccade of one recording after another
    radii_px: Floats
    pool_px: Floats
    wants_example: bool
    recipe: IttiRecipe
    models: Models


class Example(NamedTuple):
    saccade: int
    ratio: float
    size_px: tuple[int, int]  # the clip's, which the two pictures are reduced from
    picture: Pixels
    saliency: Pixels


class ClipScores(NamedTuple):
    frames: Ints  # on screen as each saccade began
    by_model: dict[str, Columns]
    example: Example | None


def score_clip(job: ClipJob) -> ClipScores:
    recipe = job.recipe
    frames = np.concatenate([each.frames.at(each.saccades_s) for each in job.recordings])
    rng = controls.stimulus_rng(recipe.seed, job.name)
    draws = len(frames), recipe.redraws
    random_px = rng.random((*draws, 2)) * job.file.size_px
    pool_px = job.pool_px if len(job.pool_px) else np.zeros((1, 2))
    points_px = np.concatenate(
        [job.targets_px[:, None], random_px, rng.choice(pool_px, draws)], axis=1
    )
    ours = integrated_maps(job.file, job.recordings, recipe.saliency, recipe.single_channels)
    scores = dict(zip((FULL, *ours.names[1:]), _score(ours, points_px, job), strict=False))
    for name, model in job.models.items():
        if isinstance(model, ModelSettings):
            offline = [replace(each, online=None) for each in job.recordings]
            maps = integrated_maps(job.file, offline, model, channels=False)
        else:
            maps = _on_screen(model, ours, frames)
        (scores[name],) = _score(maps, points_px, job)
    example = _example(job, ours, frames, scores[FULL]) if job.wants_example else None
    return ClipScores(frames, scores, example)


def _on_screen(model: CustomModel, grid: StimulusMaps, frames: Ints) -> StimulusMaps:
    """A lab's model has its own dynamics, so it is read at the frame shown, with no integrators."""
    from gazerig.saliency.compute import stimulus_maps  # loads Numba

    maps = stimulus_maps(grid.path, model).values
    reduced = [controls.on_grid(maps[frame], grid).values for frame in frames]
    return replace(grid, values=np.stack(reduced))


def _score(maps: StimulusMaps, points_px: Floats, job: ClipJob) -> Iterator[Columns]:
    """For each of the stack's maps in turn. The points are the target, then its two controls."""
    cells = controls.flat_cells(maps, points_px)
    density = controls.pool_density(maps, job.pool_px)
    radii = np.rint(job.radii_px / maps.cell_size_px[0])
    batches = np.split(
        np.arange(len(radii)),
        np.union1d(np.arange(BATCH, len(radii), BATCH), 1 + np.flatnonzero(np.diff(radii))),
    )
    parts = [
        _score_batch(maps.values[rows], cells[rows], radii[rows[0]], density, job.recipe.bins)
        for rows in batches
    ]
    for index in range(maps.values.shape[1]):
        yield {name: np.concatenate([part[name][:, index] for part in parts]) for name in parts[0]}


def _score_batch(maps: Floats, cells: Ints, radius: float, density: Floats, bins: int) -> Columns:
    """Columns of shape (saccades, models, ...); NaN where a map is all zero."""
    flat = maps.reshape(*maps.shape[:2], -1)
    peak = flat.max(axis=-1, keepdims=True)
    valid = np.where(peak > 0, np.float32(1), np.nan)
    rows, columns = np.divmod(cells, maps.shape[-1])
    within = aperture_maxima(maps, radius)[np.arange(len(maps))[:, None], :, rows, columns]
    ratios = within.swapaxes(1, 2) / (peak * valid).astype(float)
    human, (random, shuffled) = ratios[..., 0], np.split(ratios[..., 1:], 2, axis=-1)
    if np.isnan(density).any():
        shuffled = shuffled * np.nan
    at_target = np.take_along_axis(flat, cells[:, None, :1], axis=-1)[..., 0]
    metrics = controls.metrics(flat, at_target, density)
    return {
        "human": human.copy(),
        "random": random[..., 0].copy(),
        "shuffled": shuffled[..., 0].copy(),
        "above_random": human - random.mean(axis=-1),
        "above_shuffled": human - shuffled.mean(axis=-1),
        **{name: values * valid[..., 0] for name, values in metrics.items()},
        "random_bins": bin_of(random, bins),
        "shuffled_bins": bin_of(shuffled, bins),
    }


def bin_of(ratios: Floats, bins: int) -> NDArray[np.uint8]:
    """Each bin holds its lower bound, and the last holds 1 too.

    >>> bin_of(np.array([0, 0.099, 0.1, 1]), 10).tolist()
    [0, 0, 1, 9]
    """
    numbers: NDArray[np.uint8] = np.fmin(ratios * bins, bins - 1).astype(np.uint8)
    return numbers


def _example(job: ClipJob, maps: StimulusMaps, frames: Ints, scores: Columns) -> Example | None:
    """A typical saccade, not a flattering one: the median of those that come after the first."""
    human = scores["human"]
    scored = np.flatnonzero(np.isfinite(human))
    early = scored[np.argsort(frames[scored], kind="stable")][: len(job.recordings) + EXAMPLE_AMONG]
    if not len(early := early[-EXAMPLE_AMONG:]):
        return None
    saccade = int(early[np.argsort(human[early], kind="stable")[len(early) // 2]])
    picture = job.file.picture(EXAMPLE_WIDTH_PX, int(frames[saccade]))
    y_px, x_px = (np.indices(picture.shape[:2]) + 0.5) * maps.size_px[0] / EXAMPLE_WIDTH_PX
    saliency = maps.values[saccade, 0][maps.cells(x_px, y_px)]
    grey = np.dstack([255 * saliency / saliency.max()] * 3).astype(np.uint8)
    return Example(saccade, float(human[saccade]), maps.size_px, picture, grey)
