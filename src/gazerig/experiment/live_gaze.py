"""Gaze as the frame loop knows it: calibrated on arrival, with its newest sample and saccades."""

import math

import numpy as np

from gazerig.calibration.fits import Fit
from gazerig.core.arrays import Records
from gazerig.core.samples import RAW_SAMPLE, SAMPLE, Missing
from gazerig.core.scene import Point
from gazerig.core.screen import Screen
from gazerig.gaze.online import OnlineSaccades
from gazerig.sessions.layout import NONE

LINK_LOST_AFTER_S = 0.3
_RAW_FIELDS = list(RAW_SAMPLE.names or ())


class LiveGaze:
    def __init__(self, screen: Screen, stale_s: float) -> None:
        self.calibration = NONE
        self.drift_px: Point = (0.0, 0.0)
        self.expects_samples = True  # false while a tracker has been told not to record
        self._screen, self._stale_s = screen, stale_s
        self._fit: Fit | None = None
        self._saccades = OnlineSaccades()
        self._newest = np.zeros((), SAMPLE)
        self._newest["missing"] = Missing.LINK_LOST
        self._heard_s = math.nan

    @property
    def is_calibrated(self) -> bool:
        return self._fit is not None

    @property
    def is_blinking(self) -> bool:
        return bool(self._newest["missing"] == Missing.BLINK)

    def use(self, fit: Fit, calibration: int) -> None:
        self._fit, self.calibration = fit, calibration
        self.realign((0.0, 0.0))

    def realign(self, drift_px: Point) -> None:
        """Add `drift_px` to whatever the fit gives from now on."""
        self.drift_px = drift_px
        self._saccades.reset()

    def take(self, raw: Records, tick: int) -> Records:
        """Calibrate a tracker's new samples."""
        samples = np.empty(len(raw), SAMPLE)
        if len(raw) == 0:
            return samples
        samples[_RAW_FIELDS] = raw
        samples["tick"], samples["calibration"] = tick, self.calibration
        samples["drift_x_px"], samples["drift_y_px"] = self.drift_px
        points_px = np.full((len(raw), 2), np.nan)
        valid = raw["missing"] == Missing.NO
        if self._fit is None:
            samples["missing"][valid] = Missing.UNCALIBRATED
        elif valid.any():
            points = np.column_stack([raw["raw_x"], raw["raw_y"]])
            points_px[valid] = self._fit(points[valid]) + self.drift_px
        samples["x_px"], samples["y_px"] = points_px.T
        self._newest = samples[-1]
        self._heard_s = float(raw["arrival_s"][-1])
        return samples

    def position_px(self, now_s: float) -> Point | None:
        """The newest sample, unless it is missing or stale."""
        newest = self._newest
        if newest["missing"] or now_s - newest["live_s"] > self._stale_s:
            return None
        return float(newest["x_px"]), float(newest["y_px"])

    def link_is_lost(self, now_s: float) -> bool:
        if math.isnan(self._heard_s) or not self.expects_samples:
            self._heard_s = now_s
        return now_s - self._heard_s > LINK_LOST_AFTER_S

    def landings(self, samples: Records) -> list[tuple[float, Point]]:
        """The onset and landing point of each saccade that ended among `samples`."""
        x_deg, y_deg = self._screen.to_deg(samples["x_px"], samples["y_px"])
        landed = []
        for sample in zip(samples["live_s"].tolist(), x_deg.tolist(), y_deg.tolist(), strict=True):
            if saccade := self._saccades.feed(*sample):
                x_px, y_px = self._screen.to_px(saccade.end_x_deg, saccade.end_y_deg)
                landed.append((saccade.onset_s, (float(x_px), float(y_px))))
        return landed
