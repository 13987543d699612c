"""The start and replay pages, used as an operator would."""

import shutil
from pathlib import Path

from labs import CHECKOUT
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QApplication

LONG_MS = 60_000


def test_a_rig_is_edited_without_losing_a_comment(console_on, tmp_path, monkeypatch):
    for part in ("experiment", "hardware"):
        shutil.copytree(CHECKOUT / part, tmp_path / part)
    monkeypatch.setattr("gazerig.gui.start.rig_editor.serial_ports", lambda: {"COM7": "USB"})
    rig, form = tmp_path / "hardware" / "iscan-240hz.toml", console_on(tmp_path).start.form
    before = rig.read_text("utf-8")
    form.rig.setCurrentText(rig.stem)
    form.edit_rig.click()
    editor = QApplication.activeModalWidget()
    assert "28.0° x 21.0°" in editor.outcome.text()  # Itti's
    editor.numbers["screen", "distance_cm"].setValue(57.5)
    editor.port.setCurrentIndex(editor.port.findText("COM7"))
    editor.save()
    after = before.replace("distance_cm = 80", "distance_cm = 57.5")
    assert rig.read_text("utf-8") == after.replace('port = "/dev/ttyUSB0"', 'port = "COM7"')
    assert "COM7" in form.about_rig.text()


def test_the_preflight_shows_a_problem_with_its_remedy(console_on, tmp_path, qtbot):
    for part in ("experiment", "hardware"):
        (tmp_path / part).mkdir()
        (tmp_path / part / "a.toml").write_text("backgrond = 1")
    start = console_on(tmp_path).start
    start.start.click()
    assert start.findings.texts() == ["✕ Type the participant's ID."] and start.child is None
    start.check.click()
    qtbot.waitUntil(start.check.isEnabled, timeout=LONG_MS)
    assert start.status.text() == "✕ Not ready."
    assert any('Did you mean "background"?' in text for text in start.findings.texts())


def test_with_no_lab_folder_only_the_simulated_rig_is_offered(console_on, tmp_path):
    console = console_on(tmp_path)
    assert console.start.simulate.isEnabled() and not console.start.start.isEnabled()
    assert console.minimumSizeHint().width() <= 960 and console.minimumSizeHint().height() <= 500


def test_a_session_is_stepped_scrubbed_compared_and_reported(
    recorded, console_on, qtbot, monkeypatch
):
    session = recorded.sessions[0]
    replay = console_on(recorded.folder, session.path).replay
    player, flips = replay.player, session.frames.query("trial == 1")
    for _ in range(5):
        qtbot.keyClick(replay.trials, Qt.Key.Key_Right)
    assert player.view.moment.frame == flips.stimulus_frame.iloc[5]
    at = QPoint(round(player.timeline.x_of(1.01)), 10)
    qtbot.mouseClick(player.timeline, Qt.MouseButton.LeftButton, pos=at)
    assert player.view.moment.frame == 30

    replay.trials.setCurrentRow(1)
    assert any(span.text.endswith("missed") for span in player.timeline.spans)
    player.observers.click()
    qtbot.waitUntil(lambda: len(player.view.moment.trails) == 2, timeout=LONG_MS)
    qtbot.waitUntil(lambda: "usable" in replay.sessions.texts()[1], timeout=LONG_MS)
    assert "simulated" in replay.sessions.texts()[1]

    opened = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: opened.append(url.toLocalFile()))
    replay.report.click()
    qtbot.waitUntil(replay.report.isEnabled, timeout=LONG_MS)
    assert "P01" in Path(opened[0]).read_text("utf-8")
