"""Probing and decoding clips. Frame n is the n-th frame that the decoder gives, for everyone."""

from __future__ import annotations

from collections.abc import Generator, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from fractions import Fraction
from itertools import islice
from pathlib import Path

import av
import numpy as np
from av.container import InputContainer
from av.video.reformatter import ColorRange, VideoReformatter
from av.video.stream import VideoStream

from gazerig.core.arrays import Floats, Pixels
from gazerig.core.errors import GazerigError

MAX_CLIP_SIDE_PX = 8192
MAX_CLIP_FRAMES = 2_000_000

# swscale's numbers for YUV matrices, keyed by the matrix coefficients of ITU-T H.273.
_BT709, _FCC, _BT601, _SMPTE240M, _BT2020 = 1, 4, 5, 7, 9
_TAGGED_MATRICES = {1: _BT709, 4: _FCC, 5: _BT601, 6: _BT601, 7: _SMPTE240M, 9: _BT2020}
_HEAD_PACKETS = 16
_UNSTATED_LENGTH_FORMATS = ("asf", "mpeg", "mpegvideo", "mpegts")


@dataclass(frozen=True)
class ClipInfo:
    """A clip as it is displayed: with square pixels, and turned upright."""

    path: Path
    width_px: int
    height_px: int
    quarter_turns: int
    """Counter-clockwise, as `np.rot90` takes it."""
    is_mirrored: bool
    """Top to bottom, before it is turned."""
    frame_times_s: Floats = field(compare=False, repr=False)
    """When each frame begins; the first at 0."""
    duration_s: float

    @property
    def frame_count(self) -> int:
        return len(self.frame_times_s)


def probe_clip(path: Path) -> ClipInfo:
    """Read a clip's size and timing, decoding only its ends. A damaged file is refused."""
    with _opened(path) as (container, stream):
        first, packets_are_frames = _decode_head(path, container, stream)
        aspect = stream.sample_aspect_ratio or 1
        width_px, height_px = round(first.width * aspect), first.height
        quarter_turns, is_mirrored = round(first.rotation / 90) % 4, _is_mirrored(first)
    with _opened(path) as (container, stream):
        stamps, end_s = _read_packets(path, container, stream)
        if not packets_are_frames:
            stamps = [frame.pts for frame in decoded_frames(path)]
        times_s, duration_s = _frame_times(stamps, end_s, stream)
    if quarter_turns % 2:
        width_px, height_px = height_px, width_px
    times_s.flags.writeable = False
    return ClipInfo(path, width_px, height_px, quarter_turns, is_mirrored, times_s, duration_s)


def decoded_frames(path: Path, threads: int = 1) -> Generator[av.VideoFrame, None, None]:
    """The frames as stored, in display order. `threads` 0 lets the decoder choose."""
    with _opened(path) as (container, stream):
        stream.codec_context.thread_type = "AUTO"
        stream.codec_context.thread_count = threads
        yield from container.decode(stream)


def _is_mirrored(frame: av.VideoFrame) -> bool:
    """PyAV's `rotation` leaves this out, and takes a left-right mirror for half a turn."""
    if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
        return False
    return bool(np.linalg.det(np.frombuffer(bytes(matrix), np.int32).reshape(3, 3)[:2, :2]) < 0)


def _colour_matrix(frame: av.VideoFrame) -> int:
    """The frame's YUV matrix. Untagged, it is BT.709 for high definition, as in most players."""
    untagged = _BT709 if frame.width >= 1280 or frame.height > 576 else _BT601
    if frame.format.name.startswith("yuvj"):
        untagged = _BT601
    return _TAGGED_MATRICES.get(frame.colorspace, untagged)


def _is_full_range(frame: av.VideoFrame) -> bool:
    """Whether luma runs from 0 to 255 rather than from 16 to 235."""
    return frame.color_range == ColorRange.JPEG or frame.format.name.startswith(("yuvj", "gray"))


class RgbConverter:
    """Turns one clip's decoded frames into upright RGB of a given size, on one thread."""

    def __init__(
        self, info: ClipInfo, size_px: tuple[int, int] | None = None, layout: str = "rgb24"
    ) -> None:
        self._turns, self._layout = info.quarter_turns, layout
        self._row_step = -1 if info.is_mirrored else 1
        upright_px = size_px or (info.width_px, info.height_px)
        self._stored_px = upright_px[::-1] if self._turns % 2 else upright_px
        self._reformatter = VideoReformatter()

    def __call__(self, frame: av.VideoFrame) -> Pixels:
        rgb = self._reformatter.reformat(
            frame,
            *self._stored_px,
            format=self._layout,
            src_colorspace=_colour_matrix(frame),
            src_color_range=ColorRange.JPEG if _is_full_range(frame) else ColorRange.MPEG,
            dst_color_range=ColorRange.JPEG,
            interpolation="AREA",
            threads=1,
        )
        upright = np.rot90(rgb.to_ndarray()[:: self._row_step], self._turns)
        return np.ascontiguousarray(upright, np.uint8)


def rgb_frames(info: ClipInfo, size_px: tuple[int, int] | None = None) -> Iterator[Pixels]:
    """Every frame as upright (height, width, 3) RGB, area-averaged if `size_px` is smaller."""
    return map(RgbConverter(info, size_px), decoded_frames(info.path))


@contextmanager
def _opened(path: Path) -> Iterator[tuple[InputContainer, VideoStream]]:
    if not path.is_file():
        raise GazerigError(f"{path} was not found. Check the path.")
    try:
        # An absolute path, because FFmpeg takes "take:2.mp4" for a protocol.
        with av.open(path.absolute(), metadata_errors="replace") as container:
            if not container.streams.video or container.streams.video[0].codec_context is None:
                raise _damaged(path, "it holds no video that can be decoded")
            stream = container.streams.video[0]
            if max(stream.width, stream.height) > MAX_CLIP_SIDE_PX:
                raise GazerigError(f"{path} is over {MAX_CLIP_SIDE_PX} px on a side. Reduce it.")
            yield container, stream
    except av.FFmpegError as error:
        raise _damaged(path, str(error.strerror).lower()) from None


def _damaged(path: Path, cause: str) -> GazerigError:
    return GazerigError(f"{path} is cut short or damaged ({cause}). Copy or encode it again.")


def _packets(container: InputContainer, stream: VideoStream) -> Iterator[av.Packet[VideoStream]]:
    return (packet for packet in container.demux(stream) if packet.size)


def _decode_head(
    path: Path, container: InputContainer, stream: VideoStream
) -> tuple[av.VideoFrame, bool]:
    """The first frame, and whether each packet gave one (not so for fields, or a cut mid-group)."""
    stream.codec_context.thread_count = 1
    head = list(islice(_packets(container, stream), _HEAD_PACKETS))
    frames = (frame for packet in (*head, None) for frame in stream.decode(packet))
    first = next(frames, None)
    if first is not None:
        return first, 1 + sum(1 for _ in frames) == sum(not packet.is_discard for packet in head)
    for first in decoded_frames(path):
        return first, False
    raise _damaged(path, "it has no frames")


def _read_packets(
    path: Path, container: InputContainer, stream: VideoStream
) -> tuple[list[int | None], float]:
    """Each frame's timestamp and the time at which the last ends, if the file is whole."""
    assert stream.time_base
    stream.codec_context.thread_count = 1  # Threads would hide a damaged frame.
    stamps: list[int | None] = []
    last_group: list[av.Packet[VideoStream]] = []
    length_is_stated = container.format.name not in _UNSTATED_LENGTH_FORMATS
    count = end = 0
    for count, packet in enumerate(_packets(container, stream), 1):
        if count > MAX_CLIP_FRAMES:
            raise GazerigError(f"{path} has more than {MAX_CLIP_FRAMES:,} frames. Split it.")
        if packet.is_corrupt:
            raise _damaged(path, f"frame {count} is incomplete")
        # AVI stores no presentation times, only one slot after another.
        stamp = packet.dts if container.format.name == "avi" else packet.pts
        if not packet.is_discard:
            stamps.append(stamp)
            end = max(end, (stamp or 0) + (packet.duration or 0))
        if not length_is_stated:
            last_group = [] if packet.is_keyframe else last_group
            last_group.append(packet)
    end_s = float(end * stream.time_base)
    if length_is_stated:
        _check_length(path, container, stream, count, end_s)
    elif any(frame.is_corrupt for p in (*last_group, None) for frame in stream.decode(p)):
        raise _damaged(path, "its last frame is incomplete")
    return stamps, end_s


def _check_length(
    path: Path, container: InputContainer, stream: VideoStream, count: int, end_s: float
) -> None:
    assert stream.time_base
    if container.format.name == "avi":
        stated_s = float((stream.frames - 0.5) * stream.time_base)
    elif stream.frames:
        if count < len(stream.index_entries):
            raise _damaged(path, f"it has {count} of its {stream.frames} frames")
        return
    elif tag := stream.metadata.get("DURATION"):
        hours, minutes, seconds = map(float, tag.split(":"))
        stated_s = 3600 * hours + 60 * minutes + seconds - 0.5 / _rate_hz(stream)
    elif len(container.streams) == 1:
        stated_s = (container.duration or 0) / av.time_base - 1.5 / _rate_hz(stream)
    else:
        return
    if end_s < stated_s:
        raise _damaged(path, f"it ends after {end_s:.2f} s of {stated_s:.2f} s")


def _rate_hz(stream: VideoStream) -> Fraction:
    if stream.codec_context.name == "mpeg1video" and stream.codec_context.framerate:
        return stream.codec_context.framerate
    return stream.guessed_rate or stream.average_rate or Fraction(25)


def _frame_times(
    stamps: list[int | None], end_s: float, stream: VideoStream
) -> tuple[Floats, float]:
    """When each frame begins, from 0, and the clip's duration."""
    assert stream.time_base
    interval_s = float(1 / _rate_hz(stream))
    steady_s = np.arange(len(stamps)) * interval_s
    distinct = sorted({stamp for stamp in stamps if stamp is not None})
    # MPEG-1 has a fixed rate, and stamps only some of its frames.
    if len(distinct) == len(stamps) and stream.codec_context.name != "mpeg1video":
        stamped_s = np.array(distinct) * float(stream.time_base)
        times_s = stamped_s - stamped_s[0]
        # Matroska rounds a steady rate's times to whole milliseconds.
        if np.abs(times_s - steady_s).max() > 1.001e-3:
            last_s = end_s - stamped_s[-1]
            return times_s, float(times_s[-1] + (last_s if last_s > 1e-6 else interval_s))
    return steady_s, len(stamps) * interval_s
