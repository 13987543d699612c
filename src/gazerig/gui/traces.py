"""Horizontal position, vertical position and pupil against time."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QSizePolicy, QWidget

from gazerig.core.arrays import Floats
from gazerig.gui import theme
from gazerig.gui.widgets import column

_COLOURS = (theme.BLUE, theme.ORANGE, theme.PINK)
_MAX_POINTS = 1200


def steady_range(shown: Sequence[float], values: Floats) -> tuple[float, float]:
    """An axis's range, kept until the values leave it or dwindle: a moving one is hard to read.

    >>> steady_range((0, 10), np.array([2.0, 8.0])), steady_range((0, 10), np.array([2.0, 12.0]))
    ((0, 10), (-1.0, 15.0))
    """
    known = values[np.isfinite(values)]
    if len(known) == 0:
        return shown[0], shown[1]
    low, high = float(known.min()), float(known.max())
    span = max(high - low, 1.0)
    if shown[0] <= low and high <= shown[1] and shown[1] - shown[0] < 5 * span:
        return shown[0], shown[1]
    return low - 0.3 * span, high + 0.3 * span


def quiet_plot(plot: pg.PlotItem) -> pg.PlotItem:
    """A plot to read, which a stray click or wheel leaves as it is."""
    plot.setMouseEnabled(False, False)
    plot.setMenuEnabled(False)
    plot.hideButtons()
    plot.disableAutoRange()
    for side in ("left", "bottom"):
        axis = plot.getAxis(side)
        axis.setPen(theme.EDGE)
        axis.setTextPen(theme.MUTED)
        axis.setStyle(maxTickLevel=0)
        axis.enableAutoSIPrefix(False)
    return plot


class Traces(QWidget):
    def __init__(self) -> None:
        super().__init__()
        view = pg.GraphicsLayoutWidget()
        view.setBackground(theme.PANEL)
        view.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        view.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        view.ci.setContentsMargins(2, 6, 10, 2)
        self.setLayout(column(view))
        self._names: tuple[str, ...] = ()
        self._plots = [quiet_plot(view.addPlot(place, 0)) for place in range(3)]
        pens = [pg.mkPen(colour, width=round(self.devicePixelRatio())) for colour in _COLOURS]
        self.curves = [pg.PlotCurveItem(pen=pen, connect="finite") for pen in pens]
        self._cursors = [pg.InfiniteLine(pen=theme.TEXT) for _ in _COLOURS]
        for plot, curve, cursor in zip(self._plots, self.curves, self._cursors, strict=True):
            plot.addItem(curve)
            plot.addItem(cursor)
            cursor.hide()
            plot.getAxis("left").setWidth(52)
            plot.getAxis("bottom").setStyle(showValues=plot is self._plots[-1])
        self._plots[1].invertY()  # as on the screen
        self._plots[-1].setLabel("bottom", "time (s)")
        for place, stretch in enumerate((3, 3, 4)):  # the last has the axis too
            view.ci.layout.setRowStretchFactor(place, stretch)

    def plot(
        self, time_s: Floats, values: Sequence[Floats], unit: str, span_s: tuple[float, float]
    ) -> None:
        """`values` are x, y and pupil; `unit` is that of the first two."""
        names = (f"x ({unit})", f"y ({unit})", "pupil")
        for plot, curve, name, series in zip(self._plots, self.curves, names, values, strict=True):
            if names != self._names:
                plot.setLabel("left", name)
            has_values = bool(np.isfinite(series).any())
            if has_values != plot.getAxis("left").style["showValues"]:
                plot.getAxis("left").setStyle(showValues=has_values)
            curve.setData(*_thinned(time_s, series))
            shown = plot.viewRange()
            wanted = [list(span_s), list(steady_range(shown[1], series))]
            if wanted != shown:
                plot.setRange(xRange=wanted[0], yRange=wanted[1], padding=0)
        self._names = names

    def point_at(self, time_s: float) -> None:
        for cursor in self._cursors:
            cursor.setPos(time_s)
            cursor.show()


def _thinned(time_s: Floats, values: Floats) -> tuple[Floats, Floats]:
    """Each stretch's least and greatest, so that no spike is lost."""
    if len(values) <= 2 * _MAX_POINTS:
        return time_s, values
    starts = np.linspace(0, len(values), _MAX_POINTS // 2, endpoint=False).astype(int)
    extremes = np.column_stack([np.fmin.reduceat(values, starts), np.fmax.reduceat(values, starts)])
    return time_s[starts].repeat(2), extremes.ravel()
