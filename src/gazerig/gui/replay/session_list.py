"""Sessions with their quality, which is worked out in the background, one at a time."""

import math
from pathlib import Path

from PyQt6.QtCore import Qt
from PyQt6.QtGui import QShowEvent
from PyQt6.QtWidgets import QListWidget

from gazerig.gui.background import Task
from gazerig.gui.theme import signed
from gazerig.gui.widgets import Lines
from gazerig.sessions.quality import session_quality
from gazerig.sessions.session import load


def quality_of(folder: Path) -> str:
    """A session in two lines: whether its trials are usable, and its accuracy and loss."""
    session = load(folder)
    info, quality = session.info, session_quality(session).iloc[0]
    usable = quality.trials - quality.trials_excluded
    is_whole = usable == quality.trials and info.outcome == "completed"
    level = "ok" if is_whole else "warning" if usable else "problem"
    ending = f", {info.outcome}" * (info.outcome != "completed")
    facts = [
        *["simulated"] * info.simulated,
        *[f"off {quality.accuracy_deg:.2f}°"] * math.isfinite(quality.accuracy_deg),
        *[f"{quality.loss_expected:.0%} lost"] * math.isfinite(quality.loss_expected),
    ]
    verdict = signed(level, f"{usable} of {quality.trials} usable{ending}")
    return f"{verdict}\n{', '.join(facts)}".strip()


class SessionList(Lines):
    def __init__(self) -> None:
        super().__init__(selectable=True)
        self.folders: list[Path] = []
        self._qualities: dict[Path, str] = {}
        self._is_measuring = False
        self.setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)

    @property
    def chosen(self) -> list[Path]:
        return [self.folders[index.row()] for index in self.selectedIndexes()]

    def list_folders(self, folders: list[Path]) -> None:
        self.blockSignals(True)
        self.clear()
        self.blockSignals(False)
        self.folders = folders
        for folder in folders:
            self.add(self._text(folder))

    def forget(self, folder: Path) -> None:
        """It has been resumed, so its quality is no longer known."""
        self._qualities.pop(folder, None)

    def _text(self, folder: Path) -> str:
        return f"{folder.name}\n{self._qualities.get(folder, 'measuring…')}"

    def showEvent(self, event: QShowEvent | None) -> None:
        super().showEvent(event)
        self.measure()

    def measure(self) -> None:
        """Only while the list is in view, so that it takes nothing from a running session."""
        waiting = [folder for folder in self.folders if folder not in self._qualities]
        if self._is_measuring or not waiting or not self.isVisible():
            return
        folder, self._is_measuring = waiting[0], True

        def show(quality: str) -> None:
            self._qualities[folder], self._is_measuring = quality, False
            if folder in self.folders and (item := self.item(self.folders.index(folder))):
                item.setText(self._text(folder))
            self.measure()

        Task(
            self, lambda: quality_of(folder), show, lambda _: show(signed("problem", "unreadable"))
        )
