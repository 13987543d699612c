"""Writing RGB pictures as H.264, each at its own time."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from gazerig.core.arrays import Pixels

_TICK_S = Fraction(1, 90_000)


def write_mp4(out: Path, pictures: Iterable[tuple[float, Pixels]], rate_hz: float) -> float:
    """Write pictures, given after their times, at the size of the first. Returns the seconds."""
    nominal_hz, last_pts = Fraction(rate_hz).limit_denominator(1001), -1
    with av.open(out.absolute(), "w") as video:
        stream = video.add_stream("h264", nominal_hz, {"preset": "superfast", "crf": "20"})
        stream.codec_context.time_base, stream.codec_context.colorspace = _TICK_S, Colorspace.ITU709
        for time_s, rgb in pictures:
            if last_pts < 0:  # H.264 wants even sides
                stream.height, stream.width = (side + side % 2 for side in rgb.shape[:2])
            frame = av.VideoFrame.from_ndarray(_padded(rgb, stream.width, stream.height)).reformat(
                format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG
            )
            frame.pts = last_pts = max(last_pts + 1, round(time_s / _TICK_S))
            frame.time_base = _TICK_S
            video.mux(stream.encode(frame))
        video.mux(stream.encode())
    return float(last_pts * _TICK_S + 1 / nominal_hz)


def _padded(rgb: Pixels, width: int, height: int) -> Pixels:
    """An import with no stated screen has trials of many sizes."""
    if rgb.shape[:2] == (height, width):
        return rgb
    scale = min(1, width / rgb.shape[1], height / rgb.shape[0])
    shrunk = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    padded = np.zeros((height, width, 3), np.uint8)
    padded[: shrunk.shape[0], : shrunk.shape[1]] = shrunk
    return padded
