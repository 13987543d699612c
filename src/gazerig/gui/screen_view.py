"""The participant's screen, as large as fits."""

from PyQt6.QtCore import QPointF, QRectF, Qt
from PyQt6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PyQt6.QtWidgets import QSizePolicy, QWidget

from gazerig.core.scene import Point
from gazerig.gui import theme
from gazerig.render.moment import Moment, draw_moment
from gazerig.render.pictures import Pictures

_NEAR_NATIVE = (0.8, 1.3)  # a frame converts several times faster at its own size


class ScreenView(QWidget):
    """It draws at most `max_width_px` across, and stretches that."""

    def __init__(self, max_width_px: int = 1600) -> None:
        super().__init__()
        self.moment: Moment | None = None
        self._pictures: Pictures | None = None
        self._max_width_px, self.notice = max_width_px, ""
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(240, 160)
        self.setAttribute(Qt.WidgetAttribute.WA_OpaquePaintEvent)

    def show_moment(self, moment: Moment, pictures: Pictures) -> None:
        self.moment, self._pictures = moment, pictures
        self.update()

    def show_notice(self, text: str) -> None:
        self.moment, self.notice = None, text
        self.update()

    def _place(self) -> tuple[QRectF, float]:
        """Where the screen lies in the widget, and its scale."""
        assert self.moment
        width_px, height_px = self.moment.screen.size_px
        scale = min(self.width() / width_px, self.height() / height_px)
        width, height = round(width_px * scale), round(height_px * scale)
        left, top = (self.width() - width) // 2, (self.height() - height) // 2
        return QRectF(left, top, width, height), scale

    def position_of(self, point_px: Point) -> QPointF:
        place, scale = self._place()
        return place.topLeft() + QPointF(*point_px) * scale

    def paintEvent(self, event: QPaintEvent | None) -> None:
        with QPainter(self) as painter:
            painter.fillRect(self.rect(), QColor(theme.PANEL))
            if self.moment is None or self._pictures is None:
                painter.setPen(QColor(theme.MUTED))
                flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
                painter.drawText(self.rect().adjusted(20, 20, -20, -20), flags, self.notice)
                return
            (place, scale), (width_px, _) = self._place(), self.moment.screen.size_px
            scale = min(scale * self.devicePixelRatio(), self._max_width_px / width_px)
            is_near_native = _NEAR_NATIVE[0] < scale < _NEAR_NATIVE[1]
            rgb = draw_moment(self.moment, self._pictures, 1.0 if is_near_native else scale)
            height, width, _ = rgb.shape
            image = QImage(rgb.tobytes(), width, height, 3 * width, QImage.Format.Format_RGB888)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.drawImage(place, image.convertToFormat(QImage.Format.Format_RGB32))
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self.paint_over(painter)

    def paint_over(self, painter: QPainter) -> None:
        """For a view with more to show."""
