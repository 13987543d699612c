"""What a session is to be: its lab folder, protocol, rig, stimuli and participant."""

from pathlib import Path

from PyQt6.QtCore import QSettings, Qt, pyqtSignal
from PyQt6.QtWidgets import QComboBox, QFileDialog, QFormLayout, QLineEdit, QWidget

from gazerig.core.errors import GazerigError
from gazerig.core.settings import read_settings
from gazerig.gui.lab import Lab, data_folder, lab_around
from gazerig.gui.start.rig_editor import RigEditor, describe_rig
from gazerig.gui.widgets import Button, Label, choice, padded, row
from gazerig.hardware.settings import RigSettings
from gazerig.sessions import folders


class SessionForm(QWidget):
    changed = pyqtSignal()
    lab_chosen = pyqtSignal(object)
    refused = pyqtSignal(str)

    def __init__(self) -> None:
        super().__init__()
        self.lab: Lab | None = None
        self._last_used = QSettings(str(data_folder() / "console.ini"), QSettings.Format.IniFormat)
        self.protocol, self.rig = choice(), choice()
        self._folder, self.stimuli, self.participant = QLineEdit(), QLineEdit(), QLineEdit()
        self._folder.setReadOnly(True)
        self._folder.setPlaceholderText("None yet")
        self.stimuli.setPlaceholderText("The protocol's own")
        self.stimuli.setClearButtonEnabled(True)
        self.participant.setPlaceholderText("An ID, such as P01")
        self.about_rig, self.about_participant = Label("", "muted"), Label("", "muted", wraps=True)
        self.about_participant.setAlignment(Qt.AlignmentFlag.AlignTop)
        self.edit_rig = Button("Edit…", self._edit_rig)
        form = QFormLayout()
        form.addRow("Lab folder", row((self._folder, 1), Button("Choose…", self._choose_lab)))
        form.addRow("Protocol", self.protocol)
        form.addRow("Stimuli", row((self.stimuli, 1), Button("Choose…", self._choose_stimuli)))
        form.addRow("Rig", row((self.rig, 1), self.edit_rig))
        form.addRow("", self.about_rig)
        form.addRow("Participant", self.participant)
        form.addRow("", self.about_participant)
        self.setLayout(padded(form, 0, 0))
        for signal in (self.protocol.currentIndexChanged, self.rig.currentIndexChanged):
            signal.connect(self.changed)
        self.stimuli.editingFinished.connect(self.changed)
        self.changed.connect(self.describe)
        self.participant.textChanged.connect(self.describe)

    def set_lab(self, lab: Lab | None) -> None:
        self.lab = lab
        self._folder.setText(str(lab.folder) if lab else "")
        for box, part in ((self.protocol, "experiment"), (self.rig, "hardware")):
            _fill(box, lab.files(part) if lab else [], self._last_used.value(part, "", str))
        self.changed.emit()

    def arguments(self) -> list[object]:
        """What `gazerig check` and `gazerig run` both take. The choice is kept for next time."""
        self._last_used.setValue("experiment", self.protocol.currentText())
        self._last_used.setValue("hardware", self.rig.currentText())
        stimuli = self.stimuli.text().strip()
        chosen = [self.protocol.currentData(), "--rig", self.rig.currentData()]
        return [*chosen, *([f"--stimuli={stimuli}"] if stimuli else [])]

    def describe(self) -> None:
        self.edit_rig.setEnabled(self.rig.count() > 0)
        try:
            path = self.rig.currentData()
            self.about_rig.say(describe_rig(read_settings(RigSettings, path)) if path else "")
        except GazerigError:
            self.about_rig.say("This rig's file has a mistake. Check names it.", "problem")
        known = self.lab.participants(self.protocol.currentText()) if self.lab else []
        typed = self.participant.text().strip()
        if alike := [who for who in known if typed and folders.is_lookalike(who, typed)]:
            self.about_participant.say(f"{alike[0]} has run this protocol before.", "warning")
        else:
            latest = f"{'…, ' * (len(known) > 5)}{', '.join(known[-5:])}"
            self.about_participant.say(f"So far: {latest}" if known else "")

    def _choose_lab(self) -> None:
        if not (folder := QFileDialog.getExistingDirectory(self, "The lab folder")):
            return
        if lab := lab_around(Path(folder)):
            self.lab_chosen.emit(lab)
        else:
            self.refused.emit(f"{folder} is not a lab folder. Make one with `gazerig init DIR`.")

    def _choose_stimuli(self) -> None:
        if folder := QFileDialog.getExistingDirectory(self, "A folder of stimuli"):
            self.stimuli.setText(folder)
            self.changed.emit()

    def _edit_rig(self) -> None:
        try:
            editor = RigEditor(self, self.rig.currentData())
        except GazerigError as error:
            self.refused.emit(str(error))
            return
        editor.accepted.connect(self.changed)
        editor.open()


def _fill(box: QComboBox, files: list[Path], chosen: str) -> None:
    box.blockSignals(True)
    box.clear()
    for file in files:
        box.addItem(file.stem, file)
    box.setCurrentText(chosen)
    box.blockSignals(False)
    box.setEnabled(bool(files))
