"""From a stimulus's file to its maps, by a built-in model or a lab's own."""

from pathlib import Path

import numpy as np

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError
from gazerig.core.parallel import report_progress
from gazerig.saliency import cache
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.model import still_maps
from gazerig.saliency.protocol import CustomModel, Model
from gazerig.saliency.settings import ITTI_2005, ModelSettings
from gazerig.saliency.whole_clip import clip_maps
from gazerig.stimuli.clips import probe_clip
from gazerig.stimuli.files import file_sha256, is_clip
from gazerig.stimuli.images import MID_GREY, image_size, read_image


def stimulus_maps(
    path: Path | str,
    model: Model = ITTI_2005,
    background: tuple[int, int, int] = MID_GREY,
    threads: int = 1,
) -> StimulusMaps:
    """Every map of an image or a clip. A built-in model's are computed once, and cached.

    `background` is what shows through a transparent image. More `threads` make a clip's maps
    sooner, and the very same.
    """
    path = Path(path)
    clip = probe_clip(path) if is_clip(path) else None
    size_px = (clip.width_px, clip.height_px) if clip else image_size(path)
    frame_count = clip.frame_count if clip else 1
    if not isinstance(model, ModelSettings):
        return StimulusMaps(path, size_px, _custom_maps(model, path, frame_count), clip, None)
    try:
        model.input_size_px(*size_px)
    except GazerigError as error:
        raise GazerigError(f"{path}: {error}") from None
    backdrop = None if clip else tuple(background)
    entry = cache.entry_path(file_sha256(path), model.model_dump_json(), backdrop)
    if (values := cache.read_entry(entry)) is not None:
        report_progress(frame_count)
    elif clip:
        values = cache.write_entry(entry, frame_count, clip_maps(clip, model, threads))
    else:
        values = cache.write_entry(entry, 1, [still_maps(read_image(path, background), model)])
        report_progress()
    return StimulusMaps(path, size_px, values, clip, model)


def _custom_maps(model: CustomModel, path: Path, frame_count: int) -> Floats:
    maps = np.asarray(model.maps(path), np.float32)
    frames = maps[None] if maps.ndim == 2 else maps
    if frames.ndim != 3 or len(frames) not in (1, frame_count) or not frames.size:
        raise GazerigError(
            f"The model's maps for {path} have shape {maps.shape}. "
            f"Give (rows, columns) or ({frame_count}, rows, columns)."
        )
    if not (frames.min() >= 0 and np.isfinite(frames.max())):
        raise GazerigError(
            f"The model's maps for {path} have negative or missing values. Give values from 0 up."
        )
    report_progress(frame_count)
    return np.broadcast_to(frames[:, None], (frame_count, 1, *frames.shape[1:]))
