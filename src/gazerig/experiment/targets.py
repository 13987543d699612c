"""Showing calibration targets, and measuring where the eye was on each."""

from dataclasses import dataclass

import numpy as np

from gazerig.calibration.fits import Fit
from gazerig.calibration.fixations import Fixation, find_fixation
from gazerig.calibration.procedure import Targets
from gazerig.core.arrays import Floats, Records
from gazerig.core.samples import Missing
from gazerig.core.scene import Cross, Dot, Point, Scene
from gazerig.core.screen import Screen
from gazerig.experiment.helpers import BLANK, CROSS, blink, show, until
from gazerig.experiment.tick import Steps, Tick, watching


@dataclass(frozen=True)
class Measurement:
    target_px: Point
    fixation: Fixation | None
    problem: str = ""

    @property
    def raw(self) -> Floats:
        return self.fixation.median if self.fixation and not self.problem else np.full(2, np.nan)

    def unsteadiness_deg(self, fit: Fit, screen: Screen) -> float:
        assert self.fixation
        points_px = fit(self.fixation.raw)
        return float(np.sqrt(np.mean(screen.angle_deg(points_px, np.median(points_px, 0)) ** 2)))

    def as_columns(self) -> dict[str, float | str]:
        times = (
            {"start_s": self.fixation.start_s, "end_s": self.fixation.end_s}
            if self.fixation
            else {}
        )
        (x_px, y_px), (raw_x, raw_y) = self.target_px, self.raw.tolist()
        where = {"target_x_px": x_px, "target_y_px": y_px, "raw_x": raw_x, "raw_y": raw_y}
        return {**where, **times, "problem": self.problem}


def wait_for_link(scene: Scene = BLANK) -> Steps[None]:
    yield from until(scene, lambda tick, onset_s: None if tick.link_lost else True)


def measure(target_px: Point, targets: Targets) -> Steps[Measurement]:
    """Show the central cross, if there is one, and then a target. Both need a fixation."""
    yield from wait_for_link()
    on_cross = True
    if targets.cross_s:
        on_cross = (yield from _fixation_during(show(CROSS, targets.cross_s))) is not None
    scene = Scene((Dot if targets.shape == "dot" else Cross)(target_px), label="target")
    present = blink if targets.blinking else show
    fixation = yield from _fixation_during(present(scene, targets.target_s))
    if fixation is None:
        return Measurement(target_px, None, "no fixation on the target")
    return Measurement(target_px, fixation, "" if on_cross else "no fixation on the cross")


def _fixation_during(presentation: Steps[None]) -> Steps[Fixation | None]:
    ticks: list[Tick] = []
    yield from watching(presentation, ticks.append)
    samples: Records = np.concatenate([tick.samples for tick in ticks])
    raw = np.column_stack([samples["raw_x"], samples["raw_y"]])
    raw[~np.isin(samples["missing"], (Missing.NO, Missing.UNCALIBRATED))] = np.nan
    return find_fixation(samples["live_s"], raw, ticks[0].time_s)
