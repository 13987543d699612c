"""Small parts that every page is built of."""

import html
from collections.abc import Callable, Mapping
from typing import TypeVar

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QColor, QKeySequence, QShortcut
from PyQt6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QListWidget,
    QListWidgetItem,
    QMessageBox,
    QPushButton,
    QSizePolicy,
    QVBoxLayout,
    QWidget,
)

from gazerig.gui.theme import COLOURS, signed

_ARROWS = {"Left": "←", "Right": "→"}
B = TypeVar("B", bound=QBoxLayout)
Part = QWidget | QLayout | tuple[QWidget | QLayout, int] | None


def row(*parts: Part) -> QHBoxLayout:
    """A part may come with its stretch, and None is empty space that stretches."""
    return _filled(QHBoxLayout(), parts)


def column(*parts: Part) -> QVBoxLayout:
    """As `row`."""
    return _filled(QVBoxLayout(), parts)


def _filled(box: B, parts: tuple[Part, ...]) -> B:
    box.setContentsMargins(0, 0, 0, 0)
    box.setSpacing(6)
    for part in parts:
        content, stretch = part if isinstance(part, tuple) else (part, 0)
        if content is None:
            box.addStretch(1)
        elif isinstance(content, QLayout):
            box.addLayout(content, stretch)
        else:
            box.addWidget(content, stretch)
    return box


def padded(layout: QLayout, across: int = 10, down: int = 8) -> QLayout:
    layout.setContentsMargins(across, down, across, down)
    return layout


def card(layout: QLayout) -> QFrame:
    frame = QFrame()
    frame.setProperty("role", "card")
    frame.setLayout(padded(layout))
    return frame


def set_tip(widget: QWidget, text: str) -> None:
    """Qt takes a tooltip for HTML if it looks like it, so a user's text is escaped."""
    widget.setToolTip(text and f'<p style="white-space: pre-wrap">{html.escape(text)}</p>')


class Label(QLabel):
    """Plain text, whatever a user typed; and never a reason for the window to grow wider."""

    def __init__(self, text: str = "", role: str = "", wraps: bool = False) -> None:
        super().__init__(text)
        self._level = ""
        self.setTextFormat(Qt.TextFormat.PlainText)
        self.setProperty("role", role)
        self.setWordWrap(wraps)
        self.setMinimumWidth(1)

    def say(self, text: str, level: str = "") -> None:
        self.setText(signed(level, text))
        if level != self._level:
            self._level = level
            self.setStyleSheet(f"color: {COLOURS[level]}" if level else "")


class Tile(QFrame):
    """A named reading."""

    def __init__(self, name: str, explanation: str) -> None:
        super().__init__()
        self.value = Label("–", "value")  # noqa: RUF001
        self.setProperty("role", "card")
        self.setToolTip(explanation)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        layout = column(Label(name.upper(), "heading"), self.value)
        layout.setSpacing(0)
        self.setLayout(padded(layout, 8, 5))


class Lines(QListWidget):
    """A list to read, whose lines wrap, or one to choose from. A line has its level."""

    def __init__(self, selectable: bool = False) -> None:
        super().__init__()
        self.setWordWrap(not selectable)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.setVerticalScrollMode(QListWidget.ScrollMode.ScrollPerPixel)
        self.setResizeMode(QListWidget.ResizeMode.Adjust)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        if selectable:
            self.setProperty("role", "choices")
        else:  # spaced and not padded, since Qt wraps a line with no regard to its padding
            self.setSpacing(3)
            self.setSelectionMode(QListWidget.SelectionMode.NoSelection)
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)

    def add(self, text: str, level: str = "", on_top: bool = False) -> None:
        item = QListWidgetItem(signed(level, text))
        self.insertItem(0 if on_top else self.count(), item)
        if level in ("warning", "problem"):
            item.setForeground(QColor(COLOURS[level]))

    def texts(self) -> list[str]:
        return [item.text() for place in range(self.count()) if (item := self.item(place))]


class Button(QPushButton):
    """It shows its shortcut. One that has a shortcut leaves the focus, and the space bar, alone."""

    def __init__(
        self, name: str, act: Callable[[], object], keys: str = "", role: str = ""
    ) -> None:
        super().__init__()
        self._keys = QKeySequence(keys).toString(QKeySequence.SequenceFormat.NativeText)
        self.setProperty("role", role)
        self.clicked.connect(lambda: act())
        self.rename(name)
        if keys:
            self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            # A button's own shortcut acts a tenth of a second late.
            shortcut = QShortcut(QKeySequence(keys), self)
            shortcut.setAutoRepeat(keys in _ARROWS)
            shortcut.activated.connect(self.click)

    def rename(self, name: str) -> None:
        self.setText(f"{name} ({_ARROWS.get(self._keys, self._keys)})" if self._keys else name)


def choice() -> QComboBox:
    """A drop-down list that a long entry does not widen."""
    box = QComboBox()
    box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
    box.setMinimumContentsLength(6)
    return box


def ask(parent: QWidget, question: str, answers: Mapping[str, Callable[[], object]]) -> QMessageBox:
    """Offer some answers and Cancel. It returns at once, so the page behind stays live."""
    box = QMessageBox(QMessageBox.Icon.NoIcon, "gazerig", question, parent=parent)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
    for name, act in answers.items():
        box.addButton(Button(name, act), QMessageBox.ButtonRole.AcceptRole)
    box.setDefaultButton(box.addButton(QMessageBox.StandardButton.Cancel))
    box.open()
    return box
