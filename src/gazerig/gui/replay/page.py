"""The page that stored sessions are replayed, reported and analysed from."""

import shutil
from datetime import datetime
from pathlib import Path

from PyQt6.QtCore import QTimer, QUrl
from PyQt6.QtGui import QDesktopServices, QHideEvent
from PyQt6.QtWidgets import QFileDialog, QMenu, QWidget

from gazerig.core.errors import GazerigError
from gazerig.gui.background import Child, Task
from gazerig.gui.lab import Lab
from gazerig.gui.live.run import is_recording
from gazerig.gui.replay.player import Player
from gazerig.gui.replay.session_list import SessionList
from gazerig.gui.widgets import Button, Label, Lines, column, padded, row
from gazerig.runtime.lab import SHIPPED
from gazerig.runtime.playback.recording import Recording
from gazerig.runtime.playback.track import Track
from gazerig.runtime.playback.trial import TrialReplay, other_observers
from gazerig.sessions.layout import NONE
from gazerig.sessions.session import find_sessions, load
from gazerig.sessions.stimulus_files import StimulusFinder

_LIST_WIDTH = 228
_MEASURE_AFTER_MS = 300  # the session that was asked for comes first


class ReplayPage(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.lab: Lab | None = None
        self.recording: Recording | None = None
        self.child: Child | None = None
        self._stimuli: Path | None = None
        self._finder = StimulusFinder()
        self.sessions, self.trials, self.player = SessionList(), Lines(selectable=True), Player()
        self.title, self.about = Label(role="title"), Label(role="muted")
        self.recipes = QMenu(self)
        self.report = Button("Report", lambda: self._make("report"))
        self.analyse = Button("Analyse", lambda: None)
        self.analyse.setMenu(self.recipes)
        for button in (self.report, self.analyse):
            button.setToolTip("Of the selected sessions. Ctrl+A in the list selects them all.")
        self.sessions.currentRowChanged.connect(self._open_session)
        self.trials.currentRowChanged.connect(self._open_trial)
        self.player.observers_wanted.connect(self._find_observers)
        lists = QWidget()
        lists.setFixedWidth(_LIST_WIDTH)
        lists.setLayout(
            column(
                Label("SESSIONS", "heading"),
                (self.sessions, 1),
                row(Button("Open…", self._choose_sessions), self.report, self.analyse),
                Label("TRIALS", "heading"),
                (self.trials, 1),
            )
        )
        header = row(self.title, (self.about, 1), Button("Find stimuli…", self._choose_stimuli))
        header.setSpacing(14)
        self.setLayout(padded(row(lists, (column(header, (self.player, 1)), 1))))

    def set_lab(self, lab: Lab | None) -> None:
        self.lab = lab
        self.recipes.clear()
        for recipe in (lab and lab.files("analysis")) or Lab(SHIPPED).files("analysis"):
            self.recipes.addAction(recipe.stem, lambda r=recipe: self._make("analyze", r))
        self.list_sessions(find_sessions(lab.sessions) if lab else [])

    def list_sessions(self, folders: list[Path], chosen: Path | None = None) -> None:
        """List those that are not being recorded, and open one of them if asked."""
        stored = [folder for folder in dict.fromkeys(folders) if not is_recording(folder)]
        self.sessions.list_folders(stored)
        self._close("Choose a session." if stored else "There are no sessions here yet.")
        if chosen in stored:
            self.sessions.setCurrentRow(stored.index(chosen))
        QTimer.singleShot(_MEASURE_AFTER_MS, self.sessions.measure)

    def open(self, path: Path) -> None:
        """A session, among its neighbours; or a folder of sessions."""
        path = (path.parent if path.is_file() else path).resolve()
        if not (found := find_sessions(path)):
            raise GazerigError(f"No session was found in {path}. Record or import one first.")
        if found == [path]:
            is_in_lab = self.lab and path.is_relative_to(self.lab.sessions)
            beside = sorted(file.parent for file in path.parent.glob("*/session.h5"))
            found = [
                *(find_sessions(self.lab.sessions) if self.lab and is_in_lab else beside),
                path,
            ]
        self.list_sessions(found, path if path in found else found[0])

    def find_stimuli_in(self, folder: Path) -> None:
        """Look there too, by name and then by hash."""
        self._finder, self._stimuli = StimulusFinder(folder), folder
        trial = self.trials.currentRow()
        self._open_session(self.sessions.currentRow())
        self.trials.setCurrentRow(trial)

    def hideEvent(self, event: QHideEvent | None) -> None:
        self.player.pause()

    def _close(self, notice: str) -> None:
        self.recording = None
        self.trials.clear()
        self.title.say("Replay")
        self.about.clear()
        self.player.show_trial(None, notice)
        self._enable_making()

    def _open_session(self, place: int) -> None:
        if place < 0:
            return
        self._close("")
        try:
            self.recording = Recording(load(self.sessions.folders[place]), self._finder)
            trials = self.recording.trials
        except (GazerigError, OSError) as error:
            self._close(str(error))
            return
        info = self.recording.session.info
        facts = [info.settings.get("name", info.source), info.started[:16].replace("T", " ")]
        self.title.say(info.participant)
        self.about.say(
            "  ·  ".join(filter(None, [*facts, info.outcome, "SIMULATED" * info.simulated]))
        )
        for number, trial in trials.items():
            name = (
                "The whole recording"
                if number == NONE
                else f"{number}  {Path(trial.stimulus).name}"
            )
            is_whole = trial.outcome == "completed"
            self.trials.add(
                name if is_whole else f"{name}, {trial.outcome}", "" if is_whole else "warning"
            )
        self.trials.setCurrentRow(0)
        self._enable_making()

    def _open_trial(self, place: int) -> None:
        if self.recording and place >= 0:
            try:
                trial = TrialReplay(self.recording, list(self.recording.trials)[place])
                self.player.show_trial(trial)
            except (GazerigError, OSError) as error:
                self.player.show_trial(None, str(error))

    def _find_observers(self) -> None:
        trial, folders, finder = self.player.trial, self.sessions.folders, self._finder
        if trial is None:
            return

        def show(others: dict[str, Track]) -> None:
            if self.player.trial is trial and self.player.observers.isChecked():
                self.player.show_others(others)

        Task(self, lambda: other_observers(trial, folders, finder), show, self._complain)

    def _complain(self, problem: str) -> None:
        self.player.say(problem, "problem")

    def _choose_sessions(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A session, or a folder of sessions"):
            try:
                self.open(Path(folder))
            except GazerigError as error:
                self._complain(str(error))

    def _choose_stimuli(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "Where the stimuli are now"):
            self.find_stimuli_in(Path(folder))

    def _enable_making(self) -> None:
        for button in (self.report, self.analyse):
            button.setEnabled(self.recording is not None and self.child is None)

    def _make(self, command: str, *recipe: Path) -> None:
        """Run `gazerig report` or `gazerig analyze` into a new folder, and open its page."""
        sessions = self.sessions.chosen or [self.sessions.folders[self.sessions.currentRow()]]
        name = f"{recipe[0].stem if recipe else 'quality'}_{datetime.now():%Y%m%d-%H%M%S}"
        out = sessions[0].parent / "reports" / name
        try:
            out.mkdir(parents=True)  # so that whatever a killed command leaves is within it
        except OSError as error:
            self._complain(f"{out} cannot be made: {error.strerror}.")
            return
        stimuli = ["--stimuli", self._stimuli] if self._stimuli else []
        self.child = child = Child(self, command, *recipe, *sessions, "--out", out, *stimuli)
        self.player.say(f"Making a report on {len(sessions)} session{'s' * (len(sessions) > 1)}…")
        self._enable_making()

        def show(status: int) -> None:
            self.child = None
            self._enable_making()
            if status:
                shutil.rmtree(out, ignore_errors=True)
                self._complain(child.error)
            else:
                self.player.say(f"The report is in {out}", "ok")
                QDesktopServices.openUrl(QUrl.fromLocalFile(str(out / "report.html")))

        child.ended.connect(show)
