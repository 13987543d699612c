"""What stands beside the participant's screen at each stage of a session."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QFrame, QGridLayout, QWidget

from gazerig.gui import theme
from gazerig.gui.live import readings
from gazerig.gui.live.readings import Reading
from gazerig.gui.live.run import HAS_EYE, LiveRun
from gazerig.gui.live.targets import Target
from gazerig.gui.traces import quiet_plot, steady_range
from gazerig.gui.widgets import Label, Tile, column, padded

_TileSpec = tuple[str, Callable[[LiveRun], Reading], str]
_EYE: _TileSpec = ("Eye", readings.eye, "Whether the tracker has the eye now.")
SETUP_TILES: list[_TileSpec] = [
    _EYE,
    ("Rate", readings.rate, "Samples a second, as they arrive."),
    ("Noise", readings.noise, "The RMS step from sample to sample, over the last 5 s."),
    ("Loss", readings.recent_loss, "The share of the last 5 s with no eye, blinks included."),
]
RUNNING_TILES: list[_TileSpec] = [
    _EYE,
    ("Time left", readings.time_left, "An estimate, with calibrations but without breaks."),
    ("Missed frames", readings.missed_frames, "Retraces missed while a stimulus was up."),
    ("Data loss", readings.stimulus_loss, "The share of stimulus time with no gaze."),
    ("Drift", readings.drift, "Gaze's distance from the cross at the last check. Pausing checks."),
    ("Noise", readings.noise, SETUP_TILES[2][2]),
    (
        "Saliency at saccade targets, human vs random",
        readings.saliency_score,
        "The medians, as shares of the map's maximum, and the number of saccades.",
    ),
]


class Tiles(QWidget):
    def __init__(self, specs: list[_TileSpec], columns: int) -> None:
        super().__init__()
        self.tiles = {name: Tile(name, explanation) for name, _, explanation in specs}
        self._specs = specs
        grid = QGridLayout()
        grid.setSpacing(6)
        for place, tile in enumerate(self.tiles.values()):
            down, across = divmod(place, columns)
            grid.addWidget(
                tile, down, across, 1, columns - across if place == len(specs) - 1 else 1
            )
        self.setLayout(padded(grid, 0, 0))

    def refresh(self, run: LiveRun) -> None:
        for name, read, _ in self._specs:
            self.tiles[name].value.say(*read(run))


class Verdict(QFrame):
    """A calibration attempt's errors in degrees, and why it failed."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self.figures = Label(role="value"), Label(wraps=True)
        self.reasons = Label(wraps=True)
        self.setProperty("role", "card")
        self.setLayout(padded(column(self.title, self.figures, self.reasons)))

    def refresh(self, run: LiveRun, targets: list[Target]) -> None:
        attempt = run.calibration
        name, reason = f"Attempt {attempt.get('calibration', 1)}", attempt.get("reason", "")
        if reason:
            self.title.say(f"{name} failed", "problem")
        elif attempt.get("passed") and (run.is_deciding or attempt["outcome"] == "accepted"):
            self.title.say(f"{name} passed", "ok")
        elif run.design.tracker_calibrates:
            self.title.say("On the tracker")
        else:
            grid = [target.is_measured for target in targets if not target.is_fresh]
            self.title.say(f"{name}: {sum(grid)} of {len(grid)} points")
        provisional = "Errors are provisional until the last point is in."
        self.figures.say(figures(attempt) or provisional * (not run.design.tracker_calibrates))
        lines = [f"{reason[:1].upper()}{reason[1:]}."] if reason else []
        bad: dict[str, list[str]] = {}
        for target in (target for target in targets if target.problem and not target.is_fresh):
            bad.setdefault(target.problem, []).append(str(target.number))
        lines += [f"Point{'s' * (len(n) > 1)} {', '.join(n)}: {why}." for why, n in bad.items()]
        self.reasons.say(" ".join(lines), "problem" if reason else "warning")
        self.reasons.setVisible(bool(lines))


def figures(attempt: dict[str, Any]) -> str:
    """
    >>> figures({"rms_deg": 0.21, "max_deg": 0.4, "accuracy_deg": float("nan")})
    'Fit 0.21° RMS  ·  worst point 0.40°'
    """
    forms = {
        "rms_deg": "Fit {:.2f}° RMS",
        "max_deg": "worst point {:.2f}°",
        "accuracy_deg": "fresh points □ {:.2f}°",
    }
    known = [name for name in forms if math.isfinite(attempt.get(name, math.nan))]
    return "  ·  ".join(forms[name].format(attempt[name]) for name in known)


class RawPosition(QWidget):
    """Where the tracker sees the eye, before any calibration."""

    def __init__(self) -> None:
        super().__init__()
        view = pg.PlotWidget(background=theme.PANEL)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(column(view))
        self._plot = quiet_plot(view.getPlotItem())
        self._plot.setContentsMargins(4, 10, 12, 4)
        self._plot.invertY()
        self._plot.setLabels(bottom="raw x", left="raw y")
        self.path = self._plot.plot(pen=theme.BLUE, connect="finite")
        self._now = self._plot.plot(symbol="o", symbolSize=14, symbolBrush=theme.YELLOW)

    def refresh(self, run: LiveRun) -> None:
        samples = run.one_eye()
        has_eye = np.isin(samples["missing"], HAS_EYE)
        x, y = (np.where(has_eye, samples[name], np.nan) for name in ("raw_x", "raw_y"))
        self.path.setData(x, y)
        newest = slice(-1, None) if has_eye[-1:].any() and not run.link_lost else slice(0)
        self._now.setData(x[newest], y[newest])
        shown = self._plot.viewRange()
        wanted = [list(steady_range(*axis)) for axis in zip(shown, (x, y), strict=True)]
        if wanted != shown:
            self._plot.setRange(xRange=wanted[0], yRange=wanted[1], padding=0)
