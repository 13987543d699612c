"""The page that a session is chosen, checked and started from."""

import json
from collections.abc import Callable
from pathlib import Path

from PyQt6.QtCore import pyqtSignal
from PyQt6.QtWidgets import QWidget

from gazerig.core.errors import GazerigError
from gazerig.gui.background import Child, Task
from gazerig.gui.lab import Lab, demo_lab
from gazerig.gui.start.form import SessionForm
from gazerig.gui.widgets import Button, Label, Lines, ask, card, choice, column, padded, row
from gazerig.runtime.lab import init_lab
from gazerig.sessions import folders
from gazerig.sessions.session import Session

_RECORDING_TO = "Recording to "
_WORST_FIRST = ("problem", "warning", "ok")


class StartPage(QWidget):
    started = pyqtSignal(Path)

    def __init__(self) -> None:
        super().__init__()
        self.child: Child | None = None
        self._is_busy = False
        self.form, self.findings, self.status = SessionForm(), Lines(), Label("", "value", True)
        self.unfinished = choice()
        self.check = Button("Check", self._check)
        self.start = Button("Start the session", self._start, role="primary")
        self.resume = Button("Resume", self._resume)
        self.simulate = Button("Start the simulated rig", self._simulate)
        self._offer = card(
            column(Label("UNFINISHED SESSIONS", "heading"), row((self.unfinished, 1), self.resume))
        )
        self.form.changed.connect(self.look_again)
        self.form.refused.connect(self._refuse)
        self.form.participant.returnPressed.connect(self.start.click)
        about = "A simulated observer runs a short study. No tracker or lab folder is needed."
        left = column(
            Label("New session", "title"),
            card(column(self.form, row(None, self.check, self.start))),
            self._offer,
            None,
            card(row((Label(about, "muted", wraps=True), 1), self.simulate)),
        )
        right = column(Label("Preflight", "title"), self.status, (self.findings, 1))
        body = row((left, 1), (right, 1))
        body.setSpacing(16)
        self.setLayout(padded(body, 16, 12))

    def look_again(self) -> None:
        """Forget the last check, and look for sessions to resume."""
        if self._is_busy:
            return
        lab, protocol = self.form.lab, self.form.protocol.currentText()
        self.form.describe()
        self._report("Not checked yet.")
        self.findings.add(
            "Check reads the protocol and every stimulus, opens the participant's window and "
            "listens to the tracker. It records nothing."
            if lab
            else "Choose a lab folder, or start the simulated rig."
        )
        self._offer_to_resume([])

        def offer(sessions: list[Session]) -> None:
            if (lab, protocol) == (self.form.lab, self.form.protocol.currentText()):
                self._offer_to_resume(sessions)

        if lab:
            Task(self, lambda: lab.unfinished(protocol), offer, self._refuse)

    def _offer_to_resume(self, sessions: list[Session]) -> None:
        self.unfinished.clear()
        for info in (session.info for session in sessions):
            when = info.started[:16].replace("T", " ")
            self.unfinished.addItem(f"{info.participant}  ·  {info.outcome}  ·  {when}", info)
        self._offer.setVisible(bool(sessions))

    def _report(self, status: str, level: str = "", is_busy: bool = False) -> None:
        self._is_busy = is_busy
        self.status.say(status, level)
        self.findings.clear()
        for part in (self.form, self.simulate, self.resume):
            part.setEnabled(not is_busy)
        for button in (self.check, self.start):
            button.setEnabled(not is_busy and self.form.lab is not None)

    def _refuse(self, problems: str) -> None:
        self._report("Not ready.", "problem")
        for line in problems.splitlines():
            self.findings.add(line, "problem")

    def _check(self) -> None:
        self._report("Checking…", is_busy=True)
        self.child = child = Child(self, "check", *self.form.arguments(), "--json")
        child.ended.connect(lambda: self._show_findings(child))

    def _show_findings(self, child: Child) -> None:
        lines = [line for line in child.output.splitlines() if line.startswith('[{"')]
        if not lines:
            self._refuse(child.error)
            return
        found = sorted(json.loads(lines[-1]), key=lambda one: _WORST_FIRST.index(one["level"]))
        worst = found[0]["level"]
        verdicts = {"problem": "Not ready.", "warning": "Ready, with warnings.", "ok": "Ready."}
        self._report(verdicts[worst], worst)
        for finding in found:
            self.findings.add(finding["text"], finding["level"])

    def _start(self) -> None:
        lab, participant = self.form.lab, self.form.participant.text().strip()
        assert lab
        try:
            folders.check_participant(participant)
        except GazerigError as error:
            self._refuse(str(error) if participant else "Type the participant's ID.")
            return

        def run(*more: str) -> Callable[[], None]:
            return lambda: self._run(lab, participant, *self.form.arguments(), *more)

        def go_on(unfinished: list[Session]) -> None:
            self._report("Not checked yet.")
            if any(session.info.participant == participant for session in unfinished):
                answers = {"Resume it": run("--resume"), "Start a new one": run()}
                ask(self, f"{participant} has an unfinished session of this protocol.", answers)
            else:
                run()()

        # Not from the list on the page, which a crashed session joins only once it is recovered.
        protocol = self.form.protocol.currentText()
        self._report("Looking for an unfinished session…", is_busy=True)
        Task(self, lambda: lab.unfinished(protocol), go_on, self._refuse)

    def _resume(self) -> None:
        assert self.form.lab
        participant = self.unfinished.currentData().participant
        self._run(self.form.lab, participant, *self.form.arguments(), "--resume")

    def _simulate(self) -> None:
        lab = demo_lab()
        files = (
            lab.folder / "experiment" / "itti2005.toml",
            lab.folder / "hardware" / "simulated.toml",
        )
        self._report("Making the demo's stimuli…", is_busy=True)
        Task(
            self,
            lambda: init_lab(lab.folder),
            lambda _: self._run(lab, "simulated", files[0], "--rig", files[1]),
            self._refuse,
        )

    def _run(self, lab: Lab, participant: str, *arguments: object) -> None:
        self._report("Opening the participant's window and the tracker…", is_busy=True)
        earlier = set(lab.sessions.glob(f"*/{folders.JOURNALS}/*"))
        options = (f"--participant={participant}", f"--out={lab.sessions}", "--console")
        self.child = child = Child(self, "run", *arguments, *options)

        def look_for_its_journal() -> None:
            _, found, rest = child.output.partition(_RECORDING_TO)
            folder = Path(rest.partition("\n")[0])
            if found and set(folders.journals(folder)) - earlier:
                child.ticked.disconnect()
                child.ended.disconnect()
                self._is_busy = False
                self.form.participant.clear()
                self.started.emit(folder)

        child.ticked.connect(look_for_its_journal)
        child.ended.connect(lambda: self._refuse(child.error))
