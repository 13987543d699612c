"""A stimulus with its saliency drawn over it, as a picture or a video to look at."""

from fractions import Fraction
from itertools import chain
from pathlib import Path

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image

from gazerig.core.arrays import Floats
from gazerig.core.parallel import report_progress
from gazerig.render.overlays import map_overlay, scanpath_overlay
from gazerig.saliency.cache import in_blocks
from gazerig.saliency.compute import stimulus_maps
from gazerig.saliency.dynamics import integrated_blocks, shifts_px
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.protocol import Model
from gazerig.stimuli.clips import rgb_frames
from gazerig.stimuli.images import read_image

SHIFTS_DRAWN = 5
TICK_S = Fraction(1, 90_000)


def write_overlay(files: tuple[Path, Path], model: Model, scanpath: bool, threads: int) -> None:
    """Draw the first file's saliency into the second, reporting each frame's progress twice."""
    stimulus, out = files
    maps = stimulus_maps(stimulus, model, threads=threads)
    shifts = shifts_px(maps) if scanpath else np.empty((0, 3))
    if maps.clip:
        _write_video(maps, shifts, out)
    else:
        picture = map_overlay(read_image(stimulus), maps["saliency"][0])
        picture = scanpath_overlay(picture, shifts[:SHIFTS_DRAWN, 1:])
        Image.fromarray(picture).save(out, compress_level=1, quality=92)
        report_progress()


def _write_video(maps: StimulusMaps, shifts: Floats, out: Path) -> None:
    """At the size that the model saw, with the clip's own timing."""
    clip = maps.clip
    assert clip
    seen_px = maps.settings.input_size_px(*maps.size_px) if maps.settings else maps.size_px
    width_px, height_px = (side + side % 2 for side in seen_px)  # H.264 wants even sides.
    points_px = shifts[:, 1:] * np.divide((width_px, height_px), maps.size_px)
    blocks = integrated_blocks(maps) if maps.has_integrators else in_blocks(maps["saliency"])
    frames = rgb_frames(clip, (width_px, height_px))
    rate_hz = Fraction(clip.frame_count / clip.duration_s).limit_denominator(1001)
    with av.open(out.absolute(), "w") as video:
        stream = video.add_stream("h264", rate_hz, {"preset": "veryfast", "crf": "20"})
        stream.width, stream.height, stream.pix_fmt = width_px, height_px, "yuv420p"
        stream.codec_context.time_base, stream.codec_context.colorspace = TICK_S, Colorspace.ITU709
        for time_s, rgb, saliency in zip(
            clip.frame_times_s, frames, chain.from_iterable(blocks), strict=False
        ):
            picture = map_overlay(rgb, saliency)
            if shifts_so_far := np.searchsorted(shifts[:, 0], time_s):
                picture = scanpath_overlay(picture, points_px[shifts_so_far - 1])
            frame = av.VideoFrame.from_ndarray(picture).reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts, frame.time_base = round(time_s / TICK_S), TICK_S
            video.mux(stream.encode(frame))
            report_progress()
        video.mux(stream.encode())
