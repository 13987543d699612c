"""The start and replay pages, used as an operator would."""

import shutil
import threading
from pathlib import Path

import h5py
import psutil
from labs import CHECKOUT
from PyQt6.QtCore import QPoint, Qt
from PyQt6.QtGui import QDesktopServices
from PyQt6.QtWidgets import QApplication, QMessageBox

from gazerig.gui.lab import Lab
from gazerig.runtime.playback.trial import TrialReplay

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


def test_an_analysis_that_is_refused_says_why(recorded, console_on, qtbot, tmp_path):
    for part in ("experiment", "hardware", "analysis"):
        (tmp_path / part).mkdir()
        (tmp_path / part / "mine.toml").write_text('analysis = "itti2005"\nsead = 1')
    session = shutil.copytree(recorded.sessions[0].path, tmp_path / "sessions" / "one")
    replay = console_on(tmp_path, session).replay
    (recipe,) = replay.analyse.menu().actions()
    recipe.trigger()
    assert not replay.analyse.isEnabled()
    qtbot.waitUntil(replay.analyse.isEnabled, timeout=LONG_MS)
    assert 'Did you mean "seed"?' in replay.player.notice.text()
    assert not list(tmp_path.glob("sessions/reports/*"))


def test_an_analysis_gives_way_to_a_session(recorded, console_on, qtbot, tmp_path):
    session = shutil.copytree(recorded.sessions[0].path, tmp_path / "one")
    console = console_on(tmp_path, session)
    console.replay.analyse.menu().actions()[0].trigger()
    process = psutil.Process(console.replay.child.process.pid)
    console.attach(session)
    qtbot.waitUntil(lambda: console.replay.child is None and console.live.is_saved, timeout=LONG_MS)
    assert not process.is_running() and not list(tmp_path.glob("reports/*"))
    assert any("report was stopped" in line for line in console.live.log.texts())


def test_damaged_sessions_are_named_and_hold_up_no_other(recorded, console_on, qtbot, tmp_path):
    for name in ("frames", "info", "segments", "whole"):
        shutil.copytree(recorded.sessions[0].path, tmp_path / name)
        with h5py.File(tmp_path / name / "session.h5", "r+") as file:
            file.pop(name, None)
            if name == "info":
                file["info"] = "{"
    replay = console_on(tmp_path, tmp_path).replay
    for place in range(3):
        replay.sessions.setCurrentRow(place)
        assert replay.player.trial is None and "is damaged" in replay.player.view.notice
    qtbot.waitUntil(lambda: "usable" in replay.sessions.texts()[3], timeout=LONG_MS)
    assert "unreadable" in replay.sessions.texts()[1]
    replay.sessions.setCurrentRow(3)
    replay.player.observers.click()
    qtbot.waitUntil(lambda: replay.player.notice.text() == "Nobody else saw it.", timeout=LONG_MS)


def test_maps_are_computed_for_one_trial_at_a_time(recorded, console_on, qtbot, monkeypatch):
    begun, may_end = [], threading.Event()

    def compute_maps(trial):
        begun.append(trial.row.trial)
        may_end.wait()
        raise OSError(f"No room for trial {trial.row.trial}.")

    monkeypatch.setattr(TrialReplay, "compute_maps", compute_maps)
    replay = console_on(recorded.folder, recorded.sessions[0].path).replay
    replay.player.map.setCurrentIndex(replay.player.map.findData("motion"))
    for place in (1, 0, 1, 0):
        replay.trials.setCurrentRow(place)
    may_end.set()
    qtbot.waitUntil(lambda: "trial 1" in replay.player.notice.text(), timeout=LONG_MS)
    assert begun == [2, 1]


def test_a_quick_start_still_offers_to_resume(recorded, console_on, qtbot, tmp_path, monkeypatch):
    """Recovering a crashed session takes a while, and Start may be pressed meanwhile."""
    for part in ("experiment", "hardware"):
        (tmp_path / part).mkdir()
        (tmp_path / part / "a.toml").touch()
    is_recovered = threading.Event()
    monkeypatch.setattr(Lab, "unfinished", lambda *_: is_recovered.wait() and recorded.sessions)
    start = console_on(tmp_path).start
    start.form.participant.setText("P01")
    start.start.click()
    is_recovered.set()
    qtbot.waitUntil(lambda: bool(start.child or start.findChild(QMessageBox)), timeout=LONG_MS)
    assert start.child is None and "P01 has an unfinished" in start.findChild(QMessageBox).text()
    start.findChild(QMessageBox).reject()
    assert start.start.isEnabled()
