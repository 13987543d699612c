"""Starting the console."""

import os
import signal
import sys
import traceback
from pathlib import Path
from types import TracebackType

import cv2
from PyQt6.QtWidgets import QApplication

from gazerig.gui.background import yield_to_the_run
from gazerig.gui.lab import lab_around
from gazerig.gui.theme import apply_theme
from gazerig.gui.window import Console


def make_app() -> QApplication:
    # OpenCV points these at its own, older Qt.
    for name in ("QT_QPA_PLATFORM_PLUGIN_PATH", "QT_QPA_FONTDIR"):
        if "cv2" in os.environ.get(name, ""):
            del os.environ[name]
    cv2.setNumThreads(1)  # the other cores are the participant's
    app = QApplication(["gazerig"])
    apply_theme(app)
    return app


def main(session: Path | None, stimuli: Path | None) -> None:
    yield_to_the_run()
    app = make_app()
    console = Console((session and lab_around(session)) or lab_around(Path.cwd()))
    if stimuli:
        console.replay.find_stimuli_in(stimuli)
    console.open(session)
    console.show()
    sys.excepthook = _print_and_go_on
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    app.exec()


def _print_and_go_on(
    kind: type[BaseException], error: BaseException, trace: TracebackType | None
) -> None:
    """PyQt would abort, and leave the operator blind in mid-session."""
    traceback.print_exception(kind, error, trace)
