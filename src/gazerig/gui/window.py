"""The console's window: three pages, and the ways between them."""

from pathlib import Path

from PyQt6.QtCore import Qt, QTimer
from PyQt6.QtGui import QCloseEvent
from PyQt6.QtWidgets import QTabWidget

from gazerig.gui.lab import Lab, demo_lab
from gazerig.gui.live.page import LivePage
from gazerig.gui.live.run import is_recording
from gazerig.gui.replay.page import ReplayPage
from gazerig.gui.start.page import StartPage
from gazerig.gui.widgets import ask
from gazerig.sessions.session import find_sessions

_SIZE = (1280, 720)


class Console(QTabWidget):
    def __init__(self, lab: Lab | None) -> None:
        super().__init__()
        self._may_close = False
        self.start, self.live, self.replay = StartPage(), LivePage(), ReplayPage()
        for name, page in {
            "Start": self.start,
            "Session": self.live,
            "Replay": self.replay,
        }.items():
            self.addTab(page, name)
        self.setWindowTitle("gazerig")
        self.setTabEnabled(self.indexOf(self.live), False)
        for part in (self, self.tabBar()):
            assert part
            part.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        if screen := self.screen():
            room = screen.availableGeometry()
            self.resize(min(_SIZE[0], room.width()), min(_SIZE[1], room.height() - 32))
        self.start.form.lab_chosen.connect(self.set_lab)
        self.start.started.connect(self.attach)
        self.live.ended.connect(self._session_ended)
        self.live.controls.replay_wanted.connect(self._replay_last)
        self.live.controls.start_wanted.connect(lambda: self.setCurrentWidget(self.start))
        self.set_lab(lab)

    def set_lab(self, lab: Lab | None) -> None:
        self.start.form.set_lab(lab)
        self.replay.set_lab(lab)
        if lab and (lab.folder / "stimuli").is_dir():
            self.replay.find_stimuli_in(lab.folder / "stimuli")

    def open(self, path: Path | None) -> None:
        """Attach to a running session if there is one; or else replay `path`, if it is given."""
        lab = self.start.form.lab
        places = [path] if path else [demo_lab().sessions, *([lab.sessions] if lab else [])]
        running = [f for place in places for f in find_sessions(place) if is_recording(f)]
        if running:
            self.attach(running[-1].resolve())
        elif path:
            self.replay.open(path)
            self.setCurrentWidget(self.replay)

    def attach(self, folder: Path) -> None:
        self._lock_to_the_session(True)
        self.replay.player.show_trial(None)  # which ends its work in the background
        self.live.attach(folder)
        self.live.setFocus()
        if report := self.replay.child:  # it would take every core, and then the keyboard
            report.kill()
            self.live.log.add("The report was stopped, to leave the computer free.", "warning")

    def _lock_to_the_session(self, is_running: bool) -> None:
        """On another page, an alarm would go unseen and the participant's keys astray."""
        self.setTabEnabled(self.indexOf(self.live), True)
        self.setCurrentWidget(self.live)
        for page in (self.start, self.replay):
            self.setTabEnabled(self.indexOf(page), not is_running)

    def _session_ended(self) -> None:
        assert self.live.run
        self._lock_to_the_session(False)
        if self.live.run.has_begun:
            self.start.form.protocol.setCurrentText(self.live.run.info.settings["name"])
        self.start.look_again()
        sessions = self.replay.sessions
        sessions.forget(self.live.run.folder)
        self.replay.list_sessions([*sessions.folders, self.live.run.folder])

    def _replay_last(self) -> None:
        assert self.live.run
        self.open(self.live.run.folder)

    def closeEvent(self, event: QCloseEvent | None) -> None:
        if event and self.live.is_live and not self._may_close:
            event.ignore()
            question = (
                "The session goes on without the console. `gazerig gui` attaches to it again."
            )
            ask(self, question, {"Close the console": self._close_anyway})

    def _close_anyway(self) -> None:
        self._may_close = True
        QTimer.singleShot(0, self.close)
