"""The saliency model of Itti (2005) and of Parkhurst, Law and Niebur (2002), on arrays."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numba.core import event
from numpy.typing import ArrayLike

from gazerig.core.arrays import Floats, Pixels
from gazerig.core.errors import GazerigError
from gazerig.saliency.features import CHANNEL_FEATURES, Pyramids
from gazerig.saliency.normalisation import Normaliser
from gazerig.saliency.plan import MAP_LEVEL, plan
from gazerig.saliency.settings import ITTI_2005, PARKHURST_2002, ModelSettings
from gazerig.saliency.tiles import planes

FLICKER_TIME_S = 0.030
FEATURE_TOP, ITTI_TOP, PARKHURST_TOP = 10, 2, 100
LEAST_CONTRAST = 1e-3
"""Of 255 grey levels. Less is rounding residue, which a stretch would blow up to full scale."""


class VideoModel:
    """Turns successive frames into saliency maps, before the leaky integrators, on one thread.

    >>> frame = np.zeros((480, 640, 3), np.uint8)
    >>> frame[150:170, 310:330] = 255, 0, 0
    >>> saliency = VideoModel(640, 480).feed(frame)
    >>> saliency.shape, divmod(int(saliency.argmax()), 40)
    ((30, 40), (10, 20))
    """

    def __init__(
        self,
        width: int,
        height: int,
        settings: ModelSettings = ITTI_2005,
        frame_interval_s: float = 1 / 30,
    ) -> None:
        self.settings = settings
        self._frame_shape = (height, width, 3)
        self._input_px = settings.input_size_px(width, height)
        filters = plan(*self._input_px)
        self.map_shape = filters.shapes[MAP_LEVEL]
        self._pyramids = Pyramids(filters, settings.channels, _flicker_carry(frame_interval_s))
        self._normaliser = Normaliser(filters, settings.normalisation)
        self._maps = planes(len(settings.map_names), *self.map_shape)
        self._weights = _channel_weights(settings)
        self._memory_frames = memory_frames(frame_interval_s)
        self._black_frames = 0

    def feed(self, rgb: ArrayLike) -> Floats:
        """The saliency of the next (height, width, 3) uint8 frame, a cell for every 16 px."""
        saliency: Floats = self.feed_all(rgb)[0]
        return saliency

    def feed_all(self, rgb: ArrayLike) -> Floats:
        """As `feed`, with each channel's own map too: a stack in the order of `map_names`."""
        self.remember(rgb)
        return self._combine(self._pyramids.contrasts())

    def remember(self, rgb: ArrayLike) -> None:
        """Take in a frame for the sake of the next one's flicker and motion, making no map."""
        self._pyramids.feed(self._as_input(rgb))
        self._black_frames = 0

    def feed_black(self) -> Floats:
        """As `feed_all` for a black frame, which is what the model sees during a blink."""
        self._black_frames += 1
        if self._black_frames > self._memory_frames:
            return np.zeros((len(self._maps), *self.map_shape), np.float32)
        self._pyramids.feed(np.zeros((*self._input_px[::-1], 3), np.uint8))
        return self._combine(self._pyramids.contrasts())

    def _as_input(self, rgb: ArrayLike) -> Pixels:
        frame = np.asarray(rgb)
        if frame.shape != self._frame_shape or frame.dtype != np.uint8:
            raise GazerigError(
                f"The model takes uint8 RGB of shape {self._frame_shape}, not {frame.dtype} of "
                f"shape {frame.shape}. Convert it, or read it with gazerig.saliency.read_image."
            )
        if frame.shape[1::-1] != self._input_px:
            import cv2  # Slow to load, and only large frames need it.

            frame = cv2.resize(frame, self._input_px, interpolation=cv2.INTER_AREA)
        return np.require(frame, requirements=["C_CONTIGUOUS", "WRITEABLE"])

    def _combine(self, contrasts: Floats) -> Floats:
        normaliser, saliency, channels = self._normaliser, self._maps[0], self._maps[1:]
        normaliser.normalise(contrasts, FEATURE_TOP, LEAST_CONTRAST)
        remaining = contrasts.sum(axis=0)
        for name, channel in zip(self.settings.channels, channels, strict=True):
            count = len(CHANNEL_FEATURES[name])
            features, remaining = remaining[:count], remaining[count:]
            if name in ("orientation", "motion"):
                normaliser.normalise_sums(features, FEATURE_TOP)
            features.sum(axis=0, out=channel)
        normaliser.normalise_sums(channels, FEATURE_TOP)
        (channels * self._weights).sum(axis=0, out=saliency)
        if self.settings.preset == "parkhurst2002":
            normaliser.stretch(saliency, PARKHURST_TOP)
        elif len(channels) > 1:
            normaliser.normalise(saliency, ITTI_TOP)
        return self._maps[:, : self.map_shape[0], : self.map_shape[1]].copy()


def still_maps(rgb: ArrayLike, settings: ModelSettings = PARKHURST_2002) -> Floats:
    """An image's saliency and each channel's own map, in the order of `settings.map_names`."""
    frame = np.asarray(rgb)
    if frame.ndim == 2:
        frame = np.dstack([frame] * 3)
    if frame.ndim != 3:
        raise GazerigError(f"Give one image as (height, width, 3) RGB, not shape {frame.shape}.")
    return VideoModel(frame.shape[1], frame.shape[0], settings).feed_all(frame)


def still_map(rgb: ArrayLike, settings: ModelSettings = PARKHURST_2002) -> Floats:
    """The saliency of a uint8 image, RGB or grey. By default it is Parkhurst's, from 0 to 100."""
    saliency: Floats = still_maps(rgb, settings)[0]
    return saliency


def memory_frames(frame_interval_s: float) -> int:
    """How many earlier frames a map depends on. Above 33 frames/s flicker has a fading memory.

    >>> memory_frames(1 / 30), memory_frames(1 / 60)
    (1, 27)
    """
    carry = _flicker_carry(frame_interval_s)
    return math.ceil(math.log(1e-7 / 255, carry)) if carry else 1


def warm_up(announce: Callable[[str], object] = lambda message: None) -> None:
    """Load the compiled kernels. If they must be compiled first, say so once through `announce`.

    Call it before starting workers, or each of them would compile its own copy.
    """
    messages = ["Compiling the saliency model. This happens once, and takes some seconds."]

    class Announcer(event.Listener):  # type: ignore[misc]
        def on_start(self, _: Any) -> None:
            if messages:
                announce(messages.pop())

        def on_end(self, _: Any) -> None:
            pass

    with event.install_listener("numba:compile", Announcer()):
        for settings in (ITTI_2005, PARKHURST_2002):
            still_map(np.zeros((16, 16), np.uint8), settings)


def _flicker_carry(frame_interval_s: float) -> float:
    """The share of flicker's remembered image that outlasts one frame."""
    if not frame_interval_s > 0:
        raise GazerigError(f"frame_interval_s must be above 0, not {frame_interval_s}.")
    return max(0.0, 1 - frame_interval_s / FLICKER_TIME_S)


def _channel_weights(settings: ModelSettings) -> Floats:
    weights = np.array([getattr(settings.weights, name) for name in settings.channels])
    if settings.preset == "itti2005":
        weights /= [6 * len(CHANNEL_FEATURES[name]) for name in settings.channels]
    return weights.astype(np.float32)[:, None, None]
