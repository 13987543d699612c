"""The operator's buttons. Their shortcuts are keys that a participant is never asked to press."""

from collections.abc import Callable

from PyQt6.QtCore import Qt, pyqtSignal
from PyQt6.QtGui import QKeyEvent, QKeySequence, QShortcut
from PyQt6.QtWidgets import QLineEdit, QMenu, QWidget

from gazerig.gui.live.panels import figures
from gazerig.gui.live.run import LiveRun
from gazerig.gui.widgets import Button, Label, ask, column, row

CALIBRATING = ("calibration", "validation", "verdict")


class Prompt(QWidget):
    """A line of text for the run, typed in place so that the view stays clear."""

    closed = pyqtSignal()

    def __init__(self, send: Callable[[str], object]) -> None:
        super().__init__()
        self._send, self.word = send, ""
        self._label, self.entry = Label(), QLineEdit()
        self.entry.setPlaceholderText("While this is open, every key pressed is typed here.")
        self.entry.returnPressed.connect(self._submit)
        self._save = Button("Save (Enter)", self._submit, role="primary")
        self.entry.textChanged.connect(lambda text: self._save.setEnabled(bool(text.strip())))
        QShortcut(QKeySequence("Esc"), self).activated.connect(self.dismiss)
        for button in (self._save, cancel := Button("Cancel (Esc)", self.dismiss)):
            button.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setLayout(row(self._label, (self.entry, 1), self._save, cancel))
        self.hide()

    def open(self, word: str, question: str) -> None:
        if word != self.word:
            self.save_note()
        self.word = word
        self._label.say(question)
        self._save.setEnabled(bool(self.entry.text().strip()))
        self.show()
        self.entry.setFocus()

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        """The Enter that saves the text must not go on to be taken for the participant's."""

    def _submit(self) -> None:
        if text := self.entry.text().strip():
            self._send(f"{self.word} {text}")
            self.dismiss()

    def save_note(self) -> None:
        """Send a note as far as it has been typed, before something else takes its place."""
        if self.word == "note":
            self._submit()

    def dismiss(self) -> None:
        self.word = ""
        self.entry.clear()
        self.closed.emit()
        self.hide()


class Controls(QWidget):
    """Each stage shows the buttons that belong to it."""

    replay_wanted = pyqtSignal()
    start_wanted = pyqtSignal()

    def __init__(self, send: Callable[[str], object]) -> None:
        super().__init__()
        self._send = send
        self._run: LiveRun | None = None
        self.prompt = Prompt(send)
        self.earlier_fits = QMenu(self)
        self.buttons = {
            "begin": Button("Begin", lambda: send("resume"), "F3", "primary"),
            "accept": Button("Accept", self._accept, "F8", "primary"),
            "pause": Button("Pause", lambda: send("pause"), "F2"),
            "resume": Button("Resume", lambda: send("resume"), "F3", "primary"),
            "recalibrate": Button("Recalibrate", lambda: send("recalibrate"), "F5"),
            "revert": Button("Earlier fit", self._offer_earlier_fits, "F7"),
            "cancel": Button("Keep the last fit", lambda: send("cancel"), "F6"),
            "skip": Button("Skip trial", lambda: self._end_trial("skip"), "F9"),
            "repeat": Button("Repeat trial", lambda: self._end_trial("repeat"), "F10"),
            "note": Button("Note", lambda: self.prompt.open("note", "Note:"), "F4"),
            "replay": Button("Replay it", self.replay_wanted.emit, "F3", "primary"),
            "again": Button("New session", self.start_wanted.emit, "F2"),
            "stop": Button("Stop", self._stop, "F12"),
        }
        *others, stop = self.buttons.values()
        self.setLayout(column(self.prompt, row(*others, None, stop)))
        self.refresh(None, is_saved=False)

    def refresh(self, run: LiveRun | None, is_saved: bool) -> None:
        self._run = run
        offered = self._offered(run, is_saved) if run else {}
        for name, button in self.buttons.items():
            button.setVisible(name in offered)
            button.setEnabled(offered.get(name, False))
        if run:
            is_failed = bool(run.calibration.get("reason"))
            self.buttons["accept"].rename("Override" if is_failed else "Accept")
            self.buttons["recalibrate"].rename("Repeat" if "accept" in offered else "Recalibrate")
        if self.prompt.word and not offered.get(self.prompt.word):
            self.prompt.save_note()
            self.prompt.dismiss()
        if not offered.get("revert"):
            self.earlier_fits.close()

    def _offered(self, run: LiveRun, is_saved: bool) -> dict[str, bool]:
        """The buttons to show, and whether each can be pressed."""
        if "outcome" in run.run:
            return {"replay": is_saved, "again": is_saved}
        always = {"note": True, "stop": True}
        if run.is_in_setup:
            return always | {"begin": True}
        if run.stage in CALIBRATING:
            is_ours, can_decide = not run.design.tracker_calibrates, run.is_deciding
            has_fit = is_ours and bool(run.accepted_calibrations)  # a tracker keeps only its last
            is_fitted = not is_ours or bool(figures(run.calibration))
            return always | {
                "accept": can_decide and is_fitted,
                "recalibrate": can_decide,
                "revert": can_decide and has_fit,
                "cancel": has_fit and run.calibration.get("outcome") == "interrupted",
            }
        in_trial = run.stage == "trial" and run.trial.get("outcome") == "interrupted"
        return always | {
            "resume" if run.pause_asked else "pause": True,
            "recalibrate": run.design.needs_calibration,
            "skip": in_trial,
            "repeat": in_trial,
        }

    def _end_trial(self, how: str) -> None:
        assert self._run
        self._send(f"{how} {self._run.trial['trial']}")

    def _accept(self) -> None:
        if self._run and self._run.calibration.get("reason"):
            self.prompt.open("accept", "Why use a calibration that failed?")
        else:
            self._send("accept")

    def _offer_earlier_fits(self) -> None:
        assert self._run
        menu, button = self.earlier_fits, self.buttons["revert"]
        menu.clear()
        for fit in self._run.accepted_calibrations:
            number = fit["calibration"]
            menu.addAction(
                f"Attempt {number}:  {figures(fit)}", lambda n=number: self._send(f"revert {n}")
            )
        menu.popup(button.mapToGlobal(button.rect().topLeft()))
        menu.setActiveAction(menu.actions()[-1])

    def _stop(self) -> None:
        question = "Stop the session? What is recorded is kept, and it can be resumed."

        def stop() -> None:
            self.prompt.save_note()
            self._send("stop")

        ask(self, question, {"Stop the session": stop})
