"""Many stimuli at once: naming them, and sharing their work among the cores."""

import os
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path

from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.parallel import core_count, parallel_map
from gazerig.saliency.compute import stimulus_maps
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.protocol import Model
from gazerig.saliency.settings import ModelSettings
from gazerig.stimuli.files import find_stimuli, is_clip

OVERLAY_MARK = ".saliency"
"""Ends the stem of an overlay, which a later run must not take for a stimulus."""
FEW_IMAGES, FEW_BYTES = 100, 30e6
"""Images within both limits are done before a worker process would have started."""


def name_stimuli(inputs: Sequence[Path]) -> dict[str, Path]:
    """The files among and below `inputs`, by their paths from the folder that holds them all."""
    paths: list[Path] = []
    for given in inputs:
        if not given.exists():
            hint = did_you_mean(str(given), map(str, given.parent.glob("*")))
            raise GazerigError(f"{given} was not found.{hint or ' Check the path.'}")
        found = [given]
        if given.is_dir():
            found = [path for path in find_stimuli(given) if not path.stem.endswith(OVERLAY_MARK)]
        if not found:
            raise GazerigError(f"{given} holds no images or clips. Check the path.")
        paths += found
    if len({given.absolute().drive.casefold() for given in inputs}) > 1:
        raise GazerigError("The inputs are on different drives. Give those of one at a time.")
    root = os.path.commonpath([os.path.abspath(p if p.is_dir() else p.parent) for p in inputs])  # noqa: PTH100
    return {Path(os.path.relpath(path, root)).as_posix(): path for path in paths}


def share_cores(paths: Sequence[Path], model: Model, cores: int | None) -> tuple[int, int]:
    """How many processes to start, and how many threads each may give to a clip."""
    cores = cores or core_count()
    is_small = len(paths) <= FEW_IMAGES and not any(map(is_clip, paths))
    is_small = is_small and sum(path.stat().st_size for path in paths) <= FEW_BYTES
    # A lab's own model may fill a graphics card, so it is never started twice.
    processes = 1 if is_small or not isinstance(model, ModelSettings) else min(cores, len(paths))
    return processes, cores // processes


def many_maps(
    paths: Sequence[Path],
    model: Model,
    cores: int | None = None,
    on_frames: Callable[[int], object] = lambda frames: None,
) -> Iterator[StimulusMaps]:
    """`stimulus_maps` of each path in turn, by default on all cores."""
    processes, threads = share_cores(paths, model, cores)
    job = partial(_job, model=model, threads=threads, is_remote=processes > 1)
    for path, maps in zip(paths, parallel_map(job, paths, processes, on_frames), strict=True):
        yield maps or stimulus_maps(path, model)


def _job(path: Path, model: Model, threads: int, is_remote: bool) -> StimulusMaps | None:
    """A clip's maps are too large to send between processes. They go by way of the cache."""
    maps = stimulus_maps(path, model, threads=threads)
    return None if is_remote and maps.clip else maps
