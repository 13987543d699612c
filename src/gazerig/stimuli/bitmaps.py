"""Frames as a window holds them, so that showing one is a copy: BGRA, from the bottom row up."""

from collections.abc import Iterator
from pathlib import Path

import cv2
import numpy as np

from gazerig.core.arrays import Pixels
from gazerig.stimuli.clips import RgbConverter, decoded_frames, probe_clip
from gazerig.stimuli.files import is_clip
from gazerig.stimuli.images import read_image


def as_bitmap(rgb: Pixels) -> Pixels:
    return np.ascontiguousarray(cv2.cvtColor(rgb, cv2.COLOR_RGB2BGRA)[::-1], np.uint8)


def bitmaps_of(
    path: Path, size_px: tuple[int, int], background: tuple[int, int, int]
) -> Iterator[Pixels]:
    """Each frame, area-averaged to `size_px`, by the code that the saliency model reads it with."""
    if is_clip(path):
        to_bgra = RgbConverter(probe_clip(path), size_px, "bgra")
        yield from (to_bgra(frame)[::-1] for frame in decoded_frames(path, threads=0))
    else:
        rgb = cv2.resize(read_image(path, background), size_px, interpolation=cv2.INTER_AREA)
        yield as_bitmap(np.asarray(rgb, np.uint8))
