"""Any frame of any stimulus, at the size at which it is to be drawn."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import lru_cache
from itertools import chain, dropwhile
from pathlib import Path
from typing import Any

import av
import cv2
import numpy as np
from av.container import InputContainer
from av.video.stream import VideoStream

from gazerig.core.arrays import Pixels
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Media
from gazerig.stimuli.clips import RgbConverter, decoded_frames, probe_clip, rgb_frames
from gazerig.stimuli.images import read_image

_OPEN_AT_ONCE = 4
_KEPT_BYTES = 48 << 20  # of the frames last decoded, for stepping back
_QUICK_SEEK_PX = 20e6  # what can be decoded in a few tens of milliseconds
_STILLS_BYTES, _STILL_WIDTH_PX = 256 << 20, 1280

Size = tuple[int, int]


class ClipFrames:
    """Random access to a clip. Frame n is the n-th that `decoded_frames` gives."""

    def __init__(self, path: Path) -> None:
        self.info = info = probe_clip(path)
        with self._open() as container:
            packets = [(p.pts, p.is_keyframe) for p in _packets(container) if not p.is_discard]
        stamps = sorted({stamp for stamp, _ in packets if stamp is not None})
        # Without a stamp for each frame, only counting from the start tells which one it is.
        self._stamps = stamps if len(stamps) == info.frame_count else []
        self._numbers = {stamp: number for number, stamp in enumerate(self._stamps)}
        keys = (self._numbers[s] for s, is_key in packets if is_key and s in self._numbers)
        self._keyframes = sorted({0, *keys})
        self._frames: Iterator[tuple[int, av.VideoFrame]] = enumerate(decoded_frames(path))
        self._reached = -1
        self._kept: dict[int, av.VideoFrame] = {}
        self._stills: dict[int, Any] = {}
        self._most_kept = max(1, _KEPT_BYTES // (2 * info.width_px * info.height_px))
        self._converter = lru_cache(1)(lambda size_px: RgbConverter(info, size_px))

    def make_stills(self, is_wanted: Callable[[], bool]) -> None:
        """Keep each frame as a JPEG, if keyframes are too far apart to scrub. For a thread."""
        info = self.info
        longest = np.diff(self._keyframes, append=info.frame_count).max()
        if longest * info.width_px * info.height_px < _QUICK_SEEK_PX:
            return
        scale, room = min(1, _STILL_WIDTH_PX / info.width_px), _STILLS_BYTES
        frames = rgb_frames(info, (round(info.width_px * scale), round(info.height_px * scale)))
        for number, rgb in enumerate(frames):
            if room < 0 or not is_wanted():
                return
            if number not in self._stills:
                self._stills[number] = cv2.imencode(".jpg", rgb)[1]
            room -= len(self._stills[number])

    def rgb(self, number: int, size_px: Size) -> Pixels:
        if number in self._stills and number not in self._kept and number != self._reached + 1:
            return _resized(cv2.imdecode(self._stills[number], cv2.IMREAD_COLOR), size_px)
        if number not in self._kept:
            key = bisect_right(self._keyframes, number) - 1
            if not self._keyframes[key] - 1 <= self._reached < number:
                self._frames = self._decoded_from(key)
            self._decode_until(number)
        if number not in self._kept:  # the seek went astray
            self._frames = self._decoded_from(0)
            self._decode_until(number)
        if number not in self._kept:
            raise GazerigError(f"{self.info.path} has no frame {number}. Copy it again.")
        return self._converter(size_px)(self._kept[number])

    def _decode_until(self, number: int) -> None:
        for reached, frame in self._frames:
            self._kept.pop(reached, None)
            self._reached, self._kept[reached] = reached, frame
            if len(self._kept) > self._most_kept:
                del self._kept[next(iter(self._kept))]
            if reached >= number:
                return

    def _decoded_from(self, key: int) -> Iterator[tuple[int, av.VideoFrame]]:
        if key == 0:
            yield from enumerate(decoded_frames(self.info.path))
            return
        first = self._keyframes[key]
        with self._open() as container:
            stream = container.streams.video[0]
            stream.codec_context.thread_type = "AUTO"
            # From the keyframe before, since some containers land late or in mid-frame.
            container.seek(self._stamps[self._keyframes[key - 1]], stream=stream)
            wanted = dropwhile(
                lambda packet: not (packet.is_keyframe and packet.pts == self._stamps[first]),
                _packets(container),
            )
            frames = (f for packet in chain(wanted, [None]) for f in stream.decode(packet))
            yield from enumerate(dropwhile(lambda f: f.pts != self._stamps[first], frames), first)

    def _open(self) -> InputContainer:
        path = self.info.path.absolute()
        return av.open(path, options={"fflags": "+genpts"}, metadata_errors="replace")


def _packets(container: InputContainer) -> "Iterator[av.Packet[VideoStream]]":
    return (packet for packet in container.demux(container.streams.video[0]) if packet.size)


def _resized(rgb: Any, size_px: Size) -> Pixels:
    method = cv2.INTER_AREA if 2 * size_px[0] < rgb.shape[1] else cv2.INTER_LINEAR
    return np.asarray(cv2.resize(rgb, size_px, interpolation=method), np.uint8)


class Pictures:
    """`path_of` finds a stimulus's file, or raises a `GazerigError` that says why it cannot."""

    def __init__(self, path_of: Callable[[Media], Path], background: tuple[int, int, int]) -> None:
        self._path_of, self._background = path_of, background
        self._source = lru_cache(_OPEN_AT_ONCE)(self._open)
        self.rgb = lru_cache(_OPEN_AT_ONCE)(self._rgb)

    def problem(self, media: Media) -> str:
        """Open a stimulus ahead of its first frame. Empty if it can be drawn."""
        source = self._source(media)
        return source if isinstance(source, str) else ""

    def make_seekable(self, media: Media, is_wanted: Callable[[], bool]) -> None:
        """As `ClipFrames.make_stills`."""
        if isinstance(source := self._source(media), ClipFrames):
            source.make_stills(is_wanted)

    def _open(self, media: Media) -> ClipFrames | Pixels | str:
        try:
            path = self._path_of(media)
            is_image = media.duration_s is None
            return read_image(path, self._background) if is_image else ClipFrames(path)
        except GazerigError as error:
            return str(error)

    def _rgb(self, media: Media, frame: int, size_px: Size) -> Pixels | str:
        """A frame, or the reason why there is none."""
        source = self._source(media)
        if isinstance(source, str):
            return source
        if not isinstance(source, ClipFrames):
            return _resized(source, size_px)
        try:
            return source.rgb(frame, size_px)
        except (GazerigError, av.FFmpegError) as error:
            return f"{media.name} cannot be decoded: {error}"
