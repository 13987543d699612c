"""What a stimulus's maps lead to over its own time: integrated maps, and shifts of attention."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
from PIL import Image

from gazerig.core.arrays import Floats
from gazerig.saliency.cache import in_blocks
from gazerig.saliency.integrator import LeakyIntegrator
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.model import ITTI_TOP
from gazerig.saliency.winners import scanpath, video_scanpath

COARSE_SIDE_CELLS = 40


def integrated_blocks(maps: StimulusMaps) -> Iterator[Floats]:
    """A clip's integrated saliency as each frame ends, in successive runs of frames."""
    assert maps.clip
    units = LeakyIntegrator(maps.map_shape)
    spans_s = pairwise(np.append(maps.frame_times_s, maps.clip.duration_s))
    for block in in_blocks(maps["saliency"]):
        integrated = np.empty_like(block)
        for frame, (onset_s, end_s) in zip(range(len(block)), spans_s, strict=False):
            units.feed(block[frame], onset_s)
            integrated[frame] = units.read(end_s)
        yield integrated


def shifts_px(maps: StimulusMaps) -> Floats:
    """The model's scanpath as rows of time_s, x_px, y_px: through a clip, or 5 s on an image."""
    maps = _coarsened(maps)
    saliency = maps["saliency"]
    if maps.clip:
        peak = max(block.max() for block in in_blocks(saliency))
        is_itti = maps.has_integrators and len(maps.names) > 2
        gain = 1 if is_itti or peak == 0 else ITTI_TOP / peak
        frames = (gain * frame for frame in chain.from_iterable(in_blocks(saliency)))
        shifts = video_scanpath(frames, maps.frame_times_s, maps.clip.duration_s)
    else:
        shifts = scanpath(saliency[0])
    time_s, rows, columns = np.reshape(shifts, (-1, 3)).T
    width_px, height_px = maps.cell_size_px
    return np.column_stack([time_s, (columns + 0.5) * width_px, (rows + 0.5) * height_px])


def _coarsened(maps: StimulusMaps) -> StimulusMaps:
    """A lab's own maps may have a value for each pixel: far too many units to simulate."""
    shrink = COARSE_SIDE_CELLS / max(maps.map_shape)
    if maps.settings or shrink >= 1:
        return maps
    rows, columns = (max(1, round(side * shrink)) for side in maps.map_shape)
    frames = [
        np.asarray(Image.fromarray(frame).resize((columns, rows), Image.Resampling.BOX))
        for frame in maps["saliency"]
    ]
    return replace(maps, values=np.array(frames)[:, None])
