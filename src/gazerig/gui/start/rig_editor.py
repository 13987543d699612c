"""Editing a rig's geometry and serial port, leaving the rest of its file as it was written."""

from pathlib import Path

import tomlkit
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QComboBox, QDialog, QDoubleSpinBox, QFormLayout, QWidget

from gazerig.core.errors import GazerigError
from gazerig.core.screen import Screen
from gazerig.core.settings import read_settings, validate_settings
from gazerig.gui.widgets import Button, Label, column, padded, row
from gazerig.hardware.iscan.driver import serial_ports
from gazerig.hardware.settings import IscanSettings, RigSettings

Key = tuple[str, str]  # a table, and a setting in it
# The name, decimals, least and greatest of each number.
_NUMBERS: dict[Key, tuple[str, int, float, float]] = {
    ("screen", "width_px"): ("Width (pixels)", 0, 1, 32_768),
    ("screen", "height_px"): ("Height (pixels)", 0, 1, 32_768),
    ("screen", "width_cm"): ("Width of the picture (cm)", 2, 0.1, 5000),
    ("screen", "height_cm"): ("Height of the picture (cm)", 2, 0.1, 5000),
    ("screen", "distance_cm"): ("From eye to screen (cm)", 1, 0.1, 5000),
    ("display", "refresh_hz"): ("Refresh rate (Hz)", 2, 20, 1000),
    ("display", "monitor"): ("Monitor (0 is the first)", 0, 0, 16),
}
_SQUARE_PIXEL_TOLERANCE = 0.05


def change_rig(path: Path, changes: dict[Key, float | str]) -> None:
    """Write the changes, if they leave a valid rig. Comments and order stay."""
    document = tomlkit.parse(path.read_text(encoding="utf-8-sig"))
    for (table, name), value in changes.items():
        document[table][name] = value
    validate_settings(RigSettings, document.unwrap(), path)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_text(document.as_string(), encoding="utf-8")
    partial.replace(path)


def describe_rig(rig: RigSettings) -> str:
    tracker = "Simulated observer" if rig.observer else f"Tracker: {rig.tracker.kind}"
    if isinstance(rig.tracker, IscanSettings) and not rig.observer:
        tracker = f"ISCAN on {rig.tracker.port or 'no port'}"
    width_px, height_px = rig.screen.size_px
    return f"{tracker}  ·  {width_px} x {height_px} at {rig.display.refresh_hz:g} Hz"


class RigEditor(QDialog):
    def __init__(self, parent: QWidget, path: Path) -> None:
        rig = read_settings(RigSettings, path)
        super().__init__(parent)
        self._path = path
        self.setWindowTitle(f"Rig: {path.stem}")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.setMinimumWidth(440)
        form, self.outcome = QFormLayout(), Label(wraps=True)
        self.outcome.setMinimumHeight(48)
        self.numbers = {key: QDoubleSpinBox() for key in _NUMBERS}
        for (table, setting), (name, decimals, least, greatest) in _NUMBERS.items():
            box = self.numbers[table, setting]
            box.setDecimals(decimals)
            box.setRange(least, greatest)
            box.setValue(getattr(getattr(rig, table), setting))
            box.valueChanged.connect(self._show_angles)
            form.addRow(name, box)
        self.port = QComboBox()
        self.port.setEditable(True)  # a tracker may be unplugged just now
        if isinstance(rig.tracker, IscanSettings) and not rig.observer:
            self._list_ports()
            self.port.setCurrentText(rig.tracker.port)
            form.addRow("Serial port", row((self.port, 1), Button("Look again", self._list_ports)))
        self._at_first = self._values()
        save = Button("Save", self.save, role="primary")
        buttons = row(None, Button("Cancel", self.reject), save)
        self.setLayout(padded(column(form, self.outcome, buttons), 16, 14))
        save.setDefault(True)
        self._show_angles()

    def _list_ports(self) -> None:
        chosen = self.port.currentText()
        self.port.clear()
        for place, (device, description) in enumerate(serial_ports().items()):
            self.port.addItem(device)
            self.port.setItemData(place, description, Qt.ItemDataRole.ToolTipRole)
        self.port.setCurrentText(chosen)

    def _values(self) -> dict[Key, float | str]:
        values: dict[Key, float | str] = {("tracker", "port"): self.port.currentText().strip()}
        for key, box in self.numbers.items():
            values[key] = box.value() if box.decimals() else round(box.value())
        return values

    def _show_angles(self) -> None:
        """What the numbers come to, which is where a slip shows."""
        given = {
            name: value for (table, name), value in self._values().items() if table == "screen"
        }
        screen = Screen.model_validate(given)
        (width_px, height_px), (x_px, y_px) = screen.size_px, screen.centre_px
        across = float(screen.angle_deg((0, y_px), (width_px, y_px)))
        down = float(screen.angle_deg((x_px, 0), (x_px, height_px)))
        text = f"The screen spans {across:.1f}° x {down:.1f}°, at {screen.length_px(1):.1f} px/deg."
        aspect = float(given["width_cm"]) / float(given["height_cm"]) * height_px / width_px
        if abs(aspect - 1) > _SQUARE_PIXEL_TOLERANCE:
            self.outcome.say(f"{text} Its pixels would not be square: measure again.", "warning")
        else:
            self.outcome.say(text)

    def save(self) -> None:
        changes = {key: new for key, new in self._values().items() if new != self._at_first[key]}
        try:
            change_rig(self._path, changes)
        except (GazerigError, OSError) as error:
            self.outcome.say(str(error), "problem")
        else:
            self.accept()
