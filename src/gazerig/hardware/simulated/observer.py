"""Where a simulated participant chooses to look, and when it presses a key."""

import math
from random import Random
from typing import NamedTuple

import numpy as np

from gazerig.core.devices import Message, SaliencyMap, Shown
from gazerig.core.scene import Cross, Dot, Point
from gazerig.core.screen import Rect, Screen
from gazerig.hardware.settings import Faults, ObserverSettings
from gazerig.hardware.simulated.eye import SimulatedEye

_JUMP_DEG = 1.0  # a target that moves less in a frame is pursued
_ON_TARGET_DEG = 0.3
_CORRECTION_S = 0.13
_MISS_DEG = 4.0
_PURSUIT_GAIN_PER_S = 5.0
_MAX_PURSUIT_DEG_S = 15.0


class View(NamedTuple):
    """All that the observer takes from a flip."""

    time_s: float
    target_px: Point | None
    picture: Rect | None
    is_moving: bool
    awaits: tuple[str, ...]
    saliency: SaliencyMap | None


def view_of(shown: Shown, screen: Screen) -> View:
    """With no hint and no picture, the front cross or dot is the target."""
    scene, pictures = shown.scene, shown.scene.pictures
    target_px = scene.look_at_px
    if target_px is None and not pictures and not scene.follows_gaze:
        marks = [item for item in scene.items if isinstance(item, Cross | Dot)]
        target_px = (marks[-1].at_px or screen.centre_px) if marks else None
    return View(
        shown.flip.measured_s,
        target_px,
        pictures[-1].rect if pictures else None,
        any(picture.is_clip for picture in pictures),
        scene.awaits,
        shown.saliency if pictures else None,
    )


class Observer:
    def __init__(
        self, settings: ObserverSettings, faults: Faults, screen: Screen, seed: str
    ) -> None:
        self._settings, self._faults, self._screen = settings, faults, screen
        self._random = Random(f"observer {seed}")
        self.eye = SimulatedEye(self._random, settings.blinks_per_min, faults.sleepiness)
        self.presses: list[Message] = []
        self._view = View(-math.inf, None, None, False, (), None)
        self._target_deg: complex | None = None
        self._miss_deg = 0j
        self._targets_seen = 0
        self._is_drawn = False  # to something salient, which it then pursues
        self._decide_s = self._landed_s = -math.inf
        self._press_s = math.inf

    def see(self, view: View) -> None:
        before, self._view = self._view, view
        if view.awaits != before.awaits:
            self._press_s = view.time_s + self._delay_s(0.7) if view.awaits else math.inf
        if view.target_px != before.target_px:
            self._see_target(view, view.time_s - before.time_s)
        elif view.target_px:
            self.eye.pursuit_deg_s = 0j
        if view.picture != before.picture:
            self._is_drawn, self.eye.pursuit_deg_s = False, 0j
            self._react(view.time_s)
        if self._is_drawn and view.is_moving and view.saliency is not before.saliency:
            self._pursue(view.saliency)

    def _see_target(self, view: View, since_s: float) -> None:
        old_deg = self._target_deg
        self._target_deg = new_deg = self._deg(view.target_px) if view.target_px else None
        self._is_drawn, self.eye.pursuit_deg_s = False, 0j
        if old_deg is not None and new_deg is not None and abs(new_deg - old_deg) < _JUMP_DEG:
            if view.time_s > self._landed_s and since_s > 0:
                self.eye.pursuit_deg_s = 0.9 * (new_deg - old_deg) / since_s
            return
        is_off_centre = new_deg is not None and abs(new_deg) > _JUMP_DEG
        self._targets_seen += is_off_centre
        is_missed = is_off_centre and self._targets_seen in self._faults.missed_targets
        self._miss_deg = _MISS_DEG * is_missed * 1j ** self._random.uniform(0, 4)
        self._react(view.time_s)

    def _react(self, time_s: float) -> None:
        self._decide_s = max(self._landed_s, time_s + self._delay_s(self._settings.latency_s))

    def live_until(self, time_s: float) -> None:
        self.eye.move_to(time_s)
        if time_s >= self._decide_s:
            self._decide(time_s)
        if time_s >= self._press_s:
            self.presses.append(Message("key", self._random.choice(self._view.awaits), time_s))
            self._press_s = time_s + 1.0  # again, should the scene still be waiting

    def _decide(self, time_s: float) -> None:
        if self._target_deg is None:
            self._landed_s = self.eye.saccade(self._free_choice())
            fixation_s = self._random.gammavariate(4, (self._settings.fixation_s - 0.08) / 4 + 1e-3)
            self._decide_s = self._landed_s + 0.08 + fixation_s
            return
        goal_deg = self._target_deg + self._miss_deg
        if abs(goal_deg - self.eye.at_deg) > _ON_TARGET_DEG:
            self._landed_s = self.eye.saccade(goal_deg)
        self._decide_s = max(time_s, self._landed_s) + _CORRECTION_S

    def _free_choice(self) -> complex:
        """Somewhere salient, or else anywhere, with the usual bias to the centre."""
        saliency, random = self._view.saliency, self._random
        self.eye.pursuit_deg_s = 0j
        self._is_drawn = random.random() < self._settings.saliency_pull
        if self._is_drawn and saliency and saliency.values.any():
            weights = np.cumsum(saliency.values.astype(float) ** 3)
            cell = weights.searchsorted(random.random() * weights[-1])
            row, column = divmod(int(cell), saliency.values.shape[1])
            return self._deg(saliency.centre_px(row, column))
        self._is_drawn = False
        left, top, width, height = self._view.picture or Rect(0, 0, *self._screen.size_px)
        across, down = random.betavariate(3, 3), random.betavariate(3, 3)
        return self._deg((left + across * width, top + down * height))

    def _pursue(self, saliency: SaliencyMap | None) -> None:
        """Follow the centre of the saliency around the gaze."""
        self.eye.pursuit_deg_s = 0j
        if saliency is None:
            return
        x_px, y_px = self._screen.to_px(self.eye.at_deg.real, self.eye.at_deg.imag)
        top, left = (max(0, i - 2) for i in saliency.cell_at(float(x_px), float(y_px)))
        near = saliency.values[top : top + 5, left : left + 5]
        if (total := float(near.sum())) > 0:
            row = top + float(near.sum(1) @ np.arange(near.shape[0])) / total
            column = left + float(near.sum(0) @ np.arange(near.shape[1])) / total
            away_deg = self._deg(saliency.centre_px(row, column)) - self.eye.at_deg
            gain_per_s = min(_PURSUIT_GAIN_PER_S, _MAX_PURSUIT_DEG_S / (abs(away_deg) or 1))
            self.eye.pursuit_deg_s = away_deg * gain_per_s

    def _delay_s(self, median_s: float) -> float:
        return median_s * (1 + self._faults.sleepiness) * self._random.lognormvariate(0, 0.18)

    def _deg(self, point_px: Point) -> complex:
        x_deg, y_deg = self._screen.to_deg(*point_px)
        return complex(float(x_deg), float(y_deg))
