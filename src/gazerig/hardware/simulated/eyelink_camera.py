"""What a simulated EyeLink sees of the observer, on a clock of its own."""

import math
from collections import deque
from typing import NamedTuple

import numpy as np

from gazerig.core.arrays import Records
from gazerig.core.samples import TRUE_GAZE
from gazerig.hardware.settings import RigSettings
from gazerig.hardware.simulated.observer import Observer, View

_AHEAD_S = 1000.0
_FAST_BY = 50e-6
_QUEUE_S = 4.0
_MISSING_DATA = -32768.0
_BETWEEN_EYES_PX = 1.0


class SampleData(NamedTuple):
    gaze_px: tuple[float, float]
    pupil: float

    def getGaze(self) -> tuple[float, float]:
        return self.gaze_px

    def getPupilSize(self) -> float:
        return self.pupil


class Sample(NamedTuple):
    time_ms: float
    left: SampleData | None
    right: SampleData | None

    def getTime(self) -> float:
        return self.time_ms

    def getLeftEye(self) -> SampleData | None:
        return self.left

    def getRightEye(self) -> SampleData | None:
        return self.right


_SHUT = SampleData((_MISSING_DATA, _MISSING_DATA), 0.0)


class EyeLinkCamera:
    def __init__(self, rig: RigSettings, seed: str, start_s: float) -> None:
        assert rig.observer
        self.observer = Observer(rig.observer, rig.faults, rig.screen, seed)
        self.rate_hz, self.eyes, self.is_recording = 500, "right", False
        self.link: deque[Sample | None] = deque()  # None stands for data that were lost
        self.truth: list[Records] = []
        self._settings, self._faults, self._screen = rig.observer, rig.faults, rig.screen
        self._start_s, self._begun_s = start_s, math.inf
        self._next_ms = 1000 * _AHEAD_S
        self._head_deg = 0j  # since the last calibration
        self._moves = deque(sorted(rig.faults.head_movements, key=lambda move: move.at_s))
        self._is_cut_off = False

    def tracker_ms(self, time_s: float) -> float:
        return 1000 * (_AHEAD_S + (time_s - self._start_s) * (1 + _FAST_BY))

    def see(self, view: View) -> None:
        self.watch_until(view.time_s)
        self._begun_s = min(self._begun_s, view.time_s)
        self.observer.see(view)

    def error_deg(self, target_px: tuple[float, float]) -> complex:
        """How far from a target the tracker takes the eye to be."""
        x_deg, y_deg = self._screen.to_deg(*target_px)
        return self.observer.eye.at_deg + self._head_deg - complex(float(x_deg), float(y_deg))

    def calibrate(self) -> None:
        self._head_deg = 0j

    def watch_until(self, now_s: float) -> None:
        eye, step_ms, end_ms = self.observer.eye, 1000 / self.rate_hz, self.tracker_ms(now_s)
        walk_deg = self._settings.drift_deg_per_min * math.sqrt(step_ms / 60_000)
        seen = []
        while self._next_ms <= end_ms:
            time_s = self._start_s + (self._next_ms / 1000 - _AHEAD_S) / (1 + _FAST_BY)
            self.observer.live_until(time_s)
            while self._moves and self._moves[0].at_s <= time_s - self._begun_s:
                move = self._moves.popleft()
                self._head_deg += complex(move.x_deg, move.y_deg)
            if self.is_recording:
                self._head_deg += eye.scatter(walk_deg)
                gaze_deg = eye.at_deg + self._head_deg + eye.scatter(self._settings.noise_deg)
                seen.append((self._next_ms, time_s, eye.is_shut, eye.at_deg, gaze_deg))
            self._next_ms += step_ms
        if seen:
            self._send(seen)

    def _send(self, seen: list[tuple[float, float, bool, complex, complex]]) -> None:
        both_deg = np.array([row[3:] for row in seen]).T
        (true_x, gaze_x), (true_y, gaze_y) = self._screen.to_px(both_deg.real, both_deg.imag)
        truth = np.empty(len(seen), TRUE_GAZE)
        truth["time_s"], truth["x_px"], truth["y_px"] = [row[1] for row in seen], true_x, true_y
        if self._begun_s < math.inf:
            self.truth.append(truth)
        losses, eyes = self._faults.link_losses, self.eyes
        for row, x_px, y_px in zip(seen, gaze_x.tolist(), gaze_y.tolist(), strict=True):
            time_ms, time_s, is_shut, _, _ = row
            was_cut_off, self._is_cut_off = (
                self._is_cut_off,
                any(0 <= time_s - self._begun_s - loss.at_s < loss.duration_s for loss in losses),
            )
            if self._is_cut_off:
                continue
            if was_cut_off:
                self.link.append(None)
            pupil = 900 + 40 * math.sin(time_s)
            left = _SHUT if is_shut else SampleData((x_px - _BETWEEN_EYES_PX, y_px), pupil)
            right = _SHUT if is_shut else SampleData((x_px, y_px), pupil)
            stamp_ms = float(int(time_ms))
            self.link.append(
                Sample(
                    stamp_ms, None if eyes == "right" else left, None if eyes == "left" else right
                )
            )
        if (excess := len(self.link) - round(_QUEUE_S * self.rate_hz)) > 0:
            for _ in range(excess):
                self.link.popleft()
            self.link.appendleft(None)
