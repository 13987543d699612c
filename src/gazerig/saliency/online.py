"""The model beside a presentation: a map for each frame shown, a score for each saccade."""

import math
from collections import deque
from pathlib import Path

import numpy as np

from gazerig.core.arrays import Floats
from gazerig.core.devices import FrameShown, SaccadeLanded, SaccadeScore, SaliencyMap
from gazerig.core.scene import Picture
from gazerig.core.screen import Rect
from gazerig.saliency.integrator import LeakyIntegrator
from gazerig.saliency.model import still_map
from gazerig.saliency.sampling import aperture_maxima
from gazerig.saliency.settings import CELL_PX, ModelSettings
from gazerig.saliency.viewing import ClipViewing
from gazerig.stimuli.images import read_image

_LONGEST_SACCADE_FRAMES = 120  # the integrators stay this far behind, to be read at an onset


class OnlineModel:
    def __init__(
        self,
        settings: ModelSettings,
        folder: Path,
        background: tuple[int, int, int],
        radius_px: float,
    ) -> None:
        self._settings, self._folder, self._background = settings, folder, background
        self._radius_px = radius_px
        self._random = np.random.default_rng(0)
        self._viewing: ClipViewing | None = None
        self._newest: SaliencyMap | None = None
        self._unfed: deque[tuple[Floats, float]] = deque()
        self._integrator = LeakyIntegrator((0, 0))
        self._fed_until_s = math.inf

    def map(self, shown: FrameShown) -> SaliencyMap:
        newest, frame = self._newest, shown.stimulus_frame
        goes_on = newest and newest.trial == shown.trial and newest.stimulus_frame < frame
        path = self._folder / shown.picture.media.name
        if not shown.picture.is_clip:
            values = still_map(read_image(path, self._background), self._settings)
        else:
            if self._viewing and not goes_on:
                self._viewing.close()
            if self._viewing is None or not goes_on:
                self._viewing = ClipViewing(path, self._settings)
            # A clip faster than the display has frames that are never shown.
            for _ in range(newest.stimulus_frame if newest and goes_on else -1, frame):
                values = self._viewing.next_map(shown.blanked)
        if not goes_on:
            self._integrator, self._fed_until_s = LeakyIntegrator(values.shape), math.inf
            self._unfed.clear()
        self._unfed.append((values, shown.time_s))
        if len(self._unfed) > _LONGEST_SACCADE_FRAMES:
            self._feed()
        rect = self._covered(shown.picture, values.shape)
        self._newest = SaliencyMap(shown.trial, frame, shown.blanked, values, rect)
        return self._newest

    def score(self, saccade: SaccadeLanded) -> SaccadeScore:
        """As Itti 2005 does: the maximum around the landing point, on the map at the onset."""
        while self._unfed and self._unfed[0][1] <= saccade.onset_s:
            self._feed()
        newest, human, random = self._newest, math.nan, math.nan
        assert newest
        if saccade.onset_s >= self._fed_until_s and newest.rect.contains(*saccade.landing_px):
            values = self._integrator.read(saccade.onset_s)
            if values.any():
                radius_cells = round(self._radius_px * values.shape[1] / newest.rect.width_px)
                shares = aperture_maxima(values, radius_cells) / values.max()
                human = float(shares[newest.cell_at(*saccade.landing_px)])
                random = float(self._random.choice(shares.ravel()))
        return SaccadeScore(saccade.trial, saccade.onset_s, *saccade.landing_px, human, random)

    def _feed(self) -> None:
        values, self._fed_until_s = self._unfed.popleft()
        self._integrator.feed(values, self._fed_until_s)

    def _covered(self, picture: Picture, shape: tuple[int, ...]) -> Rect:
        """Whole cells leave a strip at the right and the bottom."""
        width, height = self._settings.input_size_px(
            picture.media.width_px, picture.media.height_px
        )
        return picture.rect._replace(
            width_px=picture.rect.width_px * shape[1] * CELL_PX / width,
            height_px=picture.rect.height_px * shape[0] * CELL_PX / height,
        )
