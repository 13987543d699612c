"""The maps of a clip as one observer saw it: during a blink the model is fed black."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from pathlib import Path
from typing import Self

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError
from gazerig.saliency.maps import StimulusMaps
from gazerig.saliency.model import VideoModel, memory_frames
from gazerig.saliency.settings import ITTI_2005, ModelSettings
from gazerig.stimuli.clips import ClipInfo, RgbConverter, decoded_frames, probe_clip


class ClipViewing:
    """Decodes a clip and gives its maps in turn, before the integrators, on the calling thread.

    The same clip, settings and blanked frames give the same maps to the bit, online or later.
    """

    def __init__(self, clip: Path | ClipInfo, settings: ModelSettings = ITTI_2005) -> None:
        self.info = clip if isinstance(clip, ClipInfo) else probe_clip(Path(clip))
        self._model = clip_model(self.info, settings)
        self._to_rgb = clip_converter(self.info, settings)
        self._frames = decoded_frames(self.info.path)
        self.map_shape = self._model.map_shape

    def next_map(self, blanked: bool = False) -> Floats:
        """The next frame's saliency."""
        saliency: Floats = self.next_maps(blanked)[0]
        return saliency

    def next_maps(self, blanked: bool = False) -> Floats:
        """The next frame's saliency and channels, in the order of `settings.map_names`."""
        frame = next(self._frames, None)
        if frame is None:
            raise GazerigError(f"{self.info.path} has no more frames.")
        return self._model.feed_black() if blanked else self._model.feed_all(self._to_rgb(frame))

    def close(self) -> None:
        self._frames.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class BlinkedMaps:
    """One observer's maps by frame number: the blink-free ones, but for those that changed."""

    def __init__(self, blink_free: Floats) -> None:
        self._blink_free = blink_free
        self.changed: dict[int, Floats] = {}

    def __len__(self) -> int:
        return len(self._blink_free)

    def __getitem__(self, frame: int) -> Floats:
        frame = range(len(self))[frame]
        return self.changed.get(frame, self._blink_free[frame])

    def __iter__(self) -> Iterator[Floats]:
        return (self[frame] for frame in range(len(self)))


def with_blinks(maps: StimulusMaps, blanked_sets: Sequence[Iterable[int]]) -> list[BlinkedMaps]:
    """What `ClipViewing.next_maps` gives for each observer's set of blanked frame numbers.

    Only the frames around a blink are computed, for all observers in one pass over the clip.
    The maps are the same to the bit up to 33 frames/s, and to within rounding above that.
    """
    viewings = [BlinkedMaps(maps.values) for _ in blanked_sets]
    count = len(maps.values)
    blanked = [{int(frame) for frame in frames if 0 <= frame < count} for frames in blanked_sets]
    # A lab's own model cannot be fed black, and an image has no frames to blank.
    if maps.settings is None or maps.clip is None or not any(blanked):
        return viewings
    memory = memory_frames(frame_interval_s(maps.clip))
    changed = [_within(frames, 0, memory) for frames in blanked]
    fed = [_within(frames, -memory, memory) for frames in blanked]
    last_frame = min(count - 1, max(set().union(*fed)))
    models: dict[int, VideoModel] = {}
    to_rgb = clip_converter(maps.clip, maps.settings)
    for n, frame in zip(range(last_frame + 1), decoded_frames(maps.path), strict=False):
        rgb = cache(partial(to_rgb, frame))
        for observer, viewing in enumerate(viewings):
            if n not in fed[observer]:
                models.pop(observer, None)
                continue
            if observer not in models:
                models[observer] = clip_model(maps.clip, maps.settings)
            if n in blanked[observer]:
                viewing.changed[n] = models[observer].feed_black()
            elif n in changed[observer]:
                viewing.changed[n] = models[observer].feed_all(rgb())
            else:
                models[observer].remember(rgb())
    return viewings


def clip_model(info: ClipInfo, settings: ModelSettings) -> VideoModel:
    """A fresh model for the frames that `clip_converter` makes."""
    size_px = settings.input_size_px(info.width_px, info.height_px)
    return VideoModel(*size_px, settings, frame_interval_s(info))


def clip_converter(info: ClipInfo, settings: ModelSettings) -> RgbConverter:
    return RgbConverter(info, settings.input_size_px(info.width_px, info.height_px))


def frame_interval_s(info: ClipInfo) -> float:
    """The clip's own mean interval, so that no map depends on how a display kept time."""
    return info.duration_s / info.frame_count


def _within(frames: set[int], first: int, last: int) -> set[int]:
    return {frame + offset for frame in frames for offset in range(first, last + 1)}
