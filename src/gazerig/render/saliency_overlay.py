"""A stimulus with its saliency drawn over it, as a picture or a video to look at."""

from collections.abc import Iterator
from itertools import chain
from pathlib import Path

import numpy as np
from PIL import Image

from gazerig.core.arrays import Floats, Pixels
from gazerig.core.parallel import report_progress
from gazerig.render.mp4 import write_mp4
from gazerig.render.overlays import map_overlay, scanpath_overlay
from gazerig.saliency.cache import in_blocks
from gazerig.saliency.compute import stimulus_maps
from gazerig.saliency.dynamics import integrated_blocks, shifts_px
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.protocol import Model
from gazerig.stimuli.clips import rgb_frames
from gazerig.stimuli.images import read_image

SHIFTS_DRAWN = 5


def write_overlay(files: tuple[Path, Path], model: Model, scanpath: bool, threads: int) -> None:
    """Draw the first file's saliency into the second, reporting each frame's progress twice."""
    stimulus, out = files
    maps = stimulus_maps(stimulus, model, threads=threads)
    shifts = shifts_px(maps) if scanpath else np.empty((0, 3))
    if maps.clip:
        write_mp4(out, _pictures(maps, shifts), maps.clip.frame_count / maps.clip.duration_s)
    else:
        picture = map_overlay(read_image(stimulus), maps["saliency"][0])
        picture = scanpath_overlay(picture, shifts[:SHIFTS_DRAWN, 1:])
        Image.fromarray(picture).save(out, compress_level=1, quality=92)
        report_progress()


def _pictures(maps: StimulusMaps, shifts: Floats) -> Iterator[tuple[float, Pixels]]:
    """At the size that the model saw, with the clip's own timing."""
    clip = maps.clip
    assert clip
    seen_px = maps.settings.input_size_px(*maps.size_px) if maps.settings else maps.size_px
    width_px, height_px = (side + side % 2 for side in seen_px)  # H.264 wants even sides.
    points_px = shifts[:, 1:] * np.divide((width_px, height_px), maps.size_px)
    blocks = integrated_blocks(maps) if maps.has_integrators else in_blocks(maps["saliency"])
    frames = rgb_frames(clip, (width_px, height_px))
    for time_s, rgb, saliency in zip(
        clip.frame_times_s, frames, chain.from_iterable(blocks), strict=False
    ):
        picture = map_overlay(rgb, saliency)
        if shifts_so_far := np.searchsorted(shifts[:, 0], time_s):
            picture = scanpath_overlay(picture, points_px[shifts_so_far - 1])
        yield time_s, picture
        report_progress()
