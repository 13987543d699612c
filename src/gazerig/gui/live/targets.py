"""The participant's screen with a calibration's targets and errors over it."""

import math
from dataclasses import dataclass

import numpy as np
from PyQt6.QtCore import QLineF, QPointF, QRectF, Qt, pyqtSignal
from PyQt6.QtGui import QColor, QMouseEvent, QPainter, QPen

from gazerig.calibration.fits import affine
from gazerig.core.scene import Point, Text
from gazerig.gui import theme
from gazerig.gui.live.run import LiveRun
from gazerig.gui.screen_view import ScreenView

_LIVE_WIDTH_PX = 720
_RADIUS, _REACH = 9, 28
_POINTS_FOR_A_ROUGH_FIT = 4


@dataclass(frozen=True)
class Target:
    number: int
    at_px: Point
    is_fresh: bool = False  # of the validation
    is_measured: bool = False
    gaze_px: Point | None = None
    error_deg: float = math.nan
    problem: str = ""


def targets_of(run: LiveRun) -> list[Target]:
    """The latest attempt's. Until it is fitted, errors are those of a fit to the points so far."""
    if any(isinstance(item, Text) for item in run.items):  # a tracker's menu or camera image
        return []
    screen, number = run.design.screen, run.calibration.get("calibration")
    rows = [row for row in run.tables["calibration_points"] if row["calibration"] == number]
    found = [r for r in rows if r["role"] == "fit" and math.isfinite(r.get("raw_x", math.nan))]
    rough = None
    if len(found) >= _POINTS_FOR_A_ROUGH_FIT:
        pairs = np.array(
            [[r["raw_x"], r["raw_y"], r["target_x_px"], r["target_y_px"]] for r in found]
        )
        rough = affine(pairs[:, :2], pairs[:, 2:])
    grid_px = (
        run.design.procedure.targets.grid_px(screen) if not run.design.tracker_calibrates else []
    )
    targets = {("fit", point): Target(point, at_px) for point, at_px in enumerate(grid_px, 1)}
    for row in rows:
        at_px = row["target_x_px"], row["target_y_px"]
        x_px, y_px = row.get("x_px", math.nan), row.get("y_px", math.nan)
        if "x_px" not in row and rough and row in found:
            x_px, y_px = rough(np.array([[row["raw_x"], row["raw_y"]]]))[0].tolist()
        limit_deg = run.design.procedure.limits.max_residual_deg
        is_far = row["role"] == "fit" and row.get("error_deg", 0) > limit_deg
        targets[row["role"], row["point"]] = Target(
            row["point"],
            at_px,
            is_fresh=row["role"] != "fit",
            is_measured=not row["role"].startswith("tracker"),
            gaze_px=(x_px, y_px) if math.isfinite(x_px) else None,
            error_deg=row.get("error_deg", float(screen.angle_deg((x_px, y_px), at_px))),
            problem=row.get("problem") or "over the limit" * is_far,
        )
    return list(targets.values())


class TargetView(ScreenView):
    chosen = pyqtSignal(int)

    def __init__(self) -> None:
        super().__init__(_LIVE_WIDTH_PX)
        self.targets: list[Target] = []
        self.can_choose = False
        self.setMouseTracking(True)

    def _target_under(self, event: QMouseEvent | None) -> Target | None:
        if not (event and self.can_choose and self.moment):
            return None
        away = {
            QLineF(self.position_of(target.at_px), event.position()).length(): target
            for target in self.targets
            if not target.is_fresh
        }
        return away[min(away)] if away and min(away) <= _REACH else None

    def mouseMoveEvent(self, event: QMouseEvent | None) -> None:
        is_over = self._target_under(event)
        self.setCursor(Qt.CursorShape.PointingHandCursor if is_over else Qt.CursorShape.ArrowCursor)

    def mousePressEvent(self, event: QMouseEvent | None) -> None:
        if target := self._target_under(event):
            self.chosen.emit(target.number)

    def paint_over(self, painter: QPainter) -> None:
        if self.targets:
            painter.fillRect(self.rect(), QColor(28, 32, 39, 190))
        for target in sorted(self.targets, key=lambda target: not target.is_fresh):
            self._paint_target(painter, target)

    def _paint_target(self, painter: QPainter, target: Target) -> None:
        """Fitted points are numbered rings, dashed until measured; fresh ones are squares."""
        level = "problem" if target.problem else "ok" if target.is_measured else ""
        colour = QColor(theme.YELLOW if target.is_fresh and level == "ok" else theme.COLOURS[level])
        centre = self.position_of(target.at_px)
        painter.setPen(QPen(colour, 2))
        if target.gaze_px:
            painter.drawLine(centre, end := self.position_of(target.gaze_px))
            painter.drawEllipse(end, 2, 2)
        style = Qt.PenStyle.SolidLine if target.is_measured else Qt.PenStyle.DotLine
        painter.setPen(QPen(colour, 1.5, style))
        if target.is_fresh:
            painter.drawRect(QRectF(centre.x() - 6, centre.y() - 6, 12, 12))
        else:
            painter.drawEllipse(centre, _RADIUS, _RADIUS)
        words = [] if target.is_fresh else [f"{target.number}:" if level else str(target.number)]
        words += [theme.SIGNS["problem"]] if target.problem else []
        words += [f"{target.error_deg:.2f}°"] if math.isfinite(target.error_deg) else []
        # Above or below, whichever the error's line leaves free.
        is_above = target.gaze_px is not None and target.gaze_px[1] > target.at_px[1]
        corner = centre + QPointF(-50, -_RADIUS - 17 if is_above else _RADIUS + 1)
        place = QRectF(corner.x(), corner.y(), 100, 16)
        painter.drawText(place, Qt.AlignmentFlag.AlignCenter, " ".join(words).rstrip(":"))
