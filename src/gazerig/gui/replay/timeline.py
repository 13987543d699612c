"""A trial's events along a line that can be scrubbed."""

from typing import NamedTuple

import numpy as np
from PyQt6.QtCore import QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPaintEvent, QPen, QPixmap
from PyQt6.QtWidgets import QWidget

from gazerig.gui import theme
from gazerig.gui.widgets import set_tip
from gazerig.runtime.playback.trial import TrialReplay

_LANES = {
    "Screen": theme.MUTED,
    "Fixation": theme.BLUE,
    "Saccade": theme.ORANGE,
    "No gaze": theme.PINK,
    "Events": theme.YELLOW,
}
_LANE_OF = {"fixation": "Fixation", "pursuit": "Fixation", "saccade": "Saccade"}
_LANE_HEIGHT, _NAMES_WIDTH, _MARGIN = 14, 62, 4


class Span(NamedTuple):
    lane: str
    start_s: float
    end_s: float
    text: str


def spans_of(trial: TrialReplay) -> list[Span]:
    zero_s, scenes, track, spans = trial.zero_s, trial.scenes, trial.track, []
    if len(scenes):
        for _, run in scenes.groupby((scenes.label != scenes.label.shift()).cumsum()):
            start_s, end_s = run.onset_s.iat[0] - zero_s, run.offset_s.iat[-1] - zero_s
            spans.append(Span("Screen", start_s, end_s, run.label.iat[0] or "scene"))
    elif trial.stimulus:
        spans.append(
            Span("Screen", 0, np.fmin(trial.row.offset_s - zero_s, trial.end_s), "stimulus")
        )
    for kind, *times_s in track.events[["kind", "onset_s", "offset_s"]].dropna().to_numpy():
        if kind in _LANE_OF:
            spans.append(Span(_LANE_OF[kind], times_s[0], times_s[1], kind))
    is_missing = np.isnan(track.gaze_px[:, 0])
    for first, stop in np.flatnonzero(np.diff(is_missing, prepend=0, append=0)).reshape(-1, 2):
        spans.append(Span("No gaze", track.time_s[first], track.time_s[stop - 1], "no gaze"))
    marks = [(row.time_s, f"{row.kind}: {row.text}") for row in trial.tables.messages.itertuples()]
    marks = [mark for mark in marks if not mark[1].startswith("command: note ")]
    late = trial.frames[trial.frames.missed > 0]
    marks += [(row.time_s, f"{row.missed} missed") for row in late.itertuples()]
    return spans + [Span("Events", at - zero_s, at - zero_s, text) for at, text in sorted(marks)]


class Timeline(QWidget):
    sought = pyqtSignal(float)

    def __init__(self) -> None:
        super().__init__()
        self.spans: list[Span] = []
        self._range_s, self._now_s = (0.0, 1.0), 0.0
        self._lanes: QPixmap | None = None
        self.setFixedHeight(len(_LANES) * _LANE_HEIGHT + 2 * _MARGIN)
        self.setMouseTracking(True)
        self.setCursor(Qt.CursorShape.SizeHorCursor)

    def show_trial(self, trial: TrialReplay | None) -> None:
        self.spans, self._lanes = spans_of(trial) if trial else [], None
        self._range_s = (trial.start_s, trial.end_s) if trial else (0, 1)
        self.update()

    def point_at(self, time_s: float) -> None:
        self._now_s = time_s
        self.update()

    def x_of(self, time_s: float) -> float:
        return float(np.interp(time_s, self._range_s, (_NAMES_WIDTH, self.width() - _MARGIN)))

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        self.mouseMoveEvent(event)

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        assert event
        x, ends = event.position().x(), (_NAMES_WIDTH, self.width() - _MARGIN)
        if event.buttons():
            self.sought.emit(float(np.interp(x, ends, self._range_s)))
            return
        from_s, until_s = np.interp([x - 4, x + 4], ends, self._range_s)
        near = (span for span in self.spans if span.start_s <= until_s and span.end_s >= from_s)
        set_tip(self, ", ".join(dict.fromkeys(span.text for span in near)))

    def paintEvent(self, event: QPaintEvent | None) -> None:
        size = self.size() * self.devicePixelRatio()
        if self._lanes is None or self._lanes.size() != size:
            self._lanes = QPixmap(size)
            self._lanes.setDevicePixelRatio(self.devicePixelRatio())
            self._lanes.fill(QColor(theme.PANEL))
            with QPainter(self._lanes) as painter:
                self._paint_lanes(painter)
        with QPainter(self) as painter:
            painter.drawPixmap(0, 0, self._lanes)
            painter.setPen(QPen(QColor("white"), 2))
            x = self.x_of(self._now_s)
            painter.drawLine(QPointF(x, 0), QPointF(x, self.height()))

    def _paint_lanes(self, painter: QPainter) -> None:
        font = self.font()
        font.setPixelSize(10)
        painter.setFont(font)
        for place, (lane, colour) in enumerate(_LANES.items()):
            top, height = _MARGIN + place * _LANE_HEIGHT + 1, _LANE_HEIGHT - 2
            painter.setPen(QColor(theme.MUTED))
            painter.drawText(
                QRectF(8, top, _NAMES_WIDTH, height), Qt.AlignmentFlag.AlignVCenter, lane
            )
            spans = [span for span in self.spans if span.lane == lane]
            lefts = [*(self.x_of(span.start_s) for span in spans), self.width()]
            for span, left, next_left in zip(spans, lefts, lefts[1:], strict=False):
                bar = QRectF(left, top, max(2, self.x_of(span.end_s) - left - 1), height)
                painter.fillRect(bar, QColor(colour))
                if lane in ("Screen", "Events") or span.text == "pursuit":
                    room = QRectF(left, top, next_left - left, height) if lane == "Events" else bar
                    painter.setPen(QColor(theme.TEXT if lane == "Events" else "black"))
                    self._write_within(painter, room.adjusted(5, 0, -2, 0), span.text)

    def _write_within(self, painter: QPainter, room: QRectF, text: str) -> None:
        if room.width() > 30:
            cut = painter.fontMetrics().elidedText(
                text, Qt.TextElideMode.ElideRight, int(room.width())
            )
            painter.drawText(room, Qt.AlignmentFlag.AlignVCenter, cut)
