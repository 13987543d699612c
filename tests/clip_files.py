"""Small clips for tests."""

from fractions import Fraction

import av
import numpy as np


def moving_square(count, width=96, height=64):
    """Frames of a red square that crosses a dim, seeded texture."""
    texture = np.random.default_rng(0).integers(40, 90, (height, width, 3), np.uint8)
    frames = np.repeat(texture[None], count, axis=0)
    for n, frame in enumerate(frames):
        left = 2 * n % (width - 12)
        frame[24:36, left : left + 12] = 230, 30, 30
    return frames


def write_clip(path, frames, codec="mpeg4", rate=30, stamps_ms=None, prepare=None, **options):
    """Encode RGB arrays, or ready frames. `prepare(stream)` may tag the stream first."""
    frames = [f if isinstance(f, av.VideoFrame) else av.VideoFrame.from_ndarray(f) for f in frames]
    index_first = {"movflags": "faststart"} if str(path).endswith(".mp4") else {}
    with av.open(path, "w", options=index_first) as container:
        stream = container.add_stream(codec, rate, options)
        stream.width, stream.height = frames[0].width, frames[0].height
        stream.pix_fmt, stream.codec_context.thread_count = "yuv420p", 1
        if stamps_ms is not None:
            stream.codec_context.time_base = Fraction(1, 1000)
        if prepare:
            prepare(stream)
        for n, frame in enumerate(frames):
            if stamps_ms is not None:
                frame.pts, frame.time_base = stamps_ms[n], Fraction(1, 1000)
            container.mux(stream.encode(frame))
        container.mux(stream.encode())
    return path
