"""Frames as three 8-bit planes and a matrix, which is what the display's shader takes."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
from av.video.reformatter import VideoReformatter

from gazerig.core.arrays import Pixels
from gazerig.stimuli.clips import (
    Matrix,
    RgbConverter,
    colour_matrix,
    decoded_frames,
    is_full_range,
    probe_clip,
)
from gazerig.stimuli.files import is_clip
from gazerig.stimuli.images import read_image

_RED_AND_BLUE_IN_LUMA = {
    "bt601": (0.299, 0.114),
    "bt709": (0.2126, 0.0722),
    "bt2020": (0.2627, 0.0593),
}


class Planes(NamedTuple):
    planes: tuple[Pixels, ...]
    to_rgb: tuple[float, ...]  # 4x4, by rows: RGBA from the planes' values, 0 to 1, and a 1


def rgb_planes(rgb: Pixels) -> Planes:
    return Planes(
        tuple(np.ascontiguousarray(np.moveaxis(rgb, 2, 0))), tuple(np.eye(4).ravel().tolist())
    )


def planes_of(
    path: Path, size_px: tuple[int, int], background: tuple[int, int, int]
) -> Iterator[Planes]:
    """Each frame, upright and area-averaged to `size_px`. Common video stays YUV, to be small."""
    if not is_clip(path):
        rgb = cv2.resize(read_image(path, background), size_px, interpolation=cv2.INTER_AREA)
        yield rgb_planes(rgb.astype(np.uint8))
        return
    clip = probe_clip(path)
    to_rgb, scaler = RgbConverter(clip, size_px), VideoReformatter()
    stored_px = size_px[::-1] if clip.quarter_turns % 2 else size_px
    is_even = size_px[0] % 2 == size_px[1] % 2 == 0
    for frame in decoded_frames(path, threads=0):
        if is_even and frame.format.name in ("yuv420p", "yuvj420p"):
            scaled = scaler.reformat(frame, *stored_px, interpolation="AREA", threads=1)
            planes = (
                np.asarray(p, np.uint8).reshape(-1, p.line_size)[: p.height, : p.width]
                for p in scaled.planes
            )
            yield Planes(
                tuple(np.rot90(plane, clip.quarter_turns) for plane in planes),
                yuv_to_rgb(colour_matrix(frame), is_full_range(frame)),
            )
        else:
            yield rgb_planes(to_rgb(frame))


@cache
def yuv_to_rgb(matrix: Matrix, is_full: bool) -> tuple[float, ...]:
    """The inverse of ITU-T H.273's equations."""
    red, blue = _RED_AND_BLUE_IN_LUMA[matrix]
    luma = np.array([red, 1 - red - blue, blue])
    colour = np.array(
        [luma, ([0, 0, 1] - luma) / (2 - 2 * blue), ([1, 0, 0] - luma) / (2 - 2 * red)]
    )
    black, spans = (0, [255, 255, 255]) if is_full else (16, [219, 224, 224])
    to_yuv = np.eye(4)
    to_yuv[:3] = np.column_stack([np.diag(spans) @ colour, [black, 128, 128]]) / 255
    return tuple(np.linalg.inv(to_yuv).ravel().tolist())
