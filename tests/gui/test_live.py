"""What the live page makes of a journal: here a finished mock run's, cut where the test wants."""

import time

import pytest
from PyQt6.QtCore import QEvent, Qt
from PyQt6.QtGui import QKeyEvent

from gazerig.core.clock import Clock
from gazerig.gui.live import readings, wording
from gazerig.gui.live.keys import KeyForwarder, key_name
from gazerig.gui.live.page import LivePage
from gazerig.gui.live.run import LiveRun
from gazerig.runtime import commands
from gazerig.sessions import folders, journal, records

Key, Modifier = Qt.Key, Qt.KeyboardModifier
LONG_MS = 60_000


def growing(session, folder, flips=3):
    """Writes a session's journal again in `folder`, yielding after every few flips."""
    (folder / folders.JOURNALS).mkdir(parents=True)
    with folders.next_journal(folder).open("wb", buffering=0) as file:
        file.write(journal.MAGIC)
        count = 0
        for kind, payload in journal.JournalReader(folders.journals(session.path)[0]).read():
            count += kind == records.FLIP
            if kind == records.FLIP and count > 1 and count % flips == 0:
                yield
            file.write(journal.encode(kind, payload))


def test_a_lost_tracker_is_an_alarm_and_a_blink_is_not(lab, tmp_path):
    faults = {"link_losses": [{"at_s": 12, "duration_s": 2}]}
    rig = {"observer": {"blinks_per_min": 30}, "faults": faults}
    procedure = {"limits": {"retries": 9}}
    session = lab.run("yield from show(CROSS, 15)", procedure=procedure, rig=rig)
    run, alarmed_s, blinks = None, [], 0
    for _ in growing(session, tmp_path / "copy"):
        run = run or LiveRun(tmp_path / "copy")
        run.read()
        blinks += readings.eye(run).text == "Blink"
        if alarm := wording.alarm(run, 0):
            assert alarm.startswith("TRACKER LOST") and readings.eye(run).text == "No tracker"
            alarmed_s.append(run.now_s - run.start_s)
    assert blinks > 0
    assert (min(alarmed_s), max(alarmed_s)) == pytest.approx((12.3, 14), abs=0.1)


def test_the_time_left_comes_true(recorded, tmp_path):
    session, run, errors_s = recorded.sessions[0], None, []
    for _ in growing(session, tmp_path):
        run = run or LiveRun(tmp_path)
        run.read()
        if run.flip["trial"] == 2:
            errors_s.append(run.now_s + readings.seconds_left(run) - session.trials.end_s.max())
    assert errors_s and max(map(abs, errors_s)) < 0.2
    assert run.missed == session.frames.missed.sum() > 0


def test_a_failed_calibration_is_accepted_only_with_a_reason(lab, tmp_path, qtbot):
    def override(shown):
        return ["resume"] + ["accept for a test"] * (shown.flip.measured_s > 9)

    procedure = {"limits": {"retries": 0, "max_residual_deg": 0.01}}
    session = lab.run("yield CROSS", procedure=procedure, script=override, has_console=True)
    steps, page, folder = growing(session, tmp_path / "copy", 30), LivePage(), tmp_path / "copy"
    qtbot.addWidget(page)
    next(steps)
    with folders.hold(folder), commands.receiving(folder, Clock()) as received:
        page.attach(folder)
        while not page.run.is_deciding:
            next(steps)
            page.run.read()
        qtbot.waitUntil(page.controls.buttons["accept"].isEnabled, timeout=LONG_MS)
        page.controls.buttons["note"].click()
        qtbot.keyClicks(page.controls.prompt.entry, "tired")
        page.controls.buttons["accept"].click()
        qtbot.keyClick(page.controls.prompt.entry, Key.Key_Return)
        qtbot.keyClicks(page.controls.prompt.entry, "thick glasses")
        qtbot.keyClick(page.controls.prompt.entry, Key.Key_Return)
        heard = []
        qtbot.waitUntil(lambda: heard.extend(received()) or len(heard) > 1, timeout=LONG_MS)
    assert [message.text for message in heard] == ["note tired", "accept thick glasses"]
    # Nothing holds the folder now, as after a kill.
    qtbot.waitUntil(page.controls.buttons["replay"].isEnabled, timeout=LONG_MS)
    assert (folder / "session.h5").is_file()
    assert page.title.text() == "Session failed" and "killed" in page.advice.text()
    assert not page.alarm.isHidden()


@pytest.mark.parametrize(
    ("key", "modifier", "name"),
    [
        (Key.Key_Space, Modifier.NoModifier, "space"),
        (Key.Key_Left, Modifier.NoModifier, "left"),
        (Key.Key_A, Modifier.ShiftModifier, "a"),
        (Key.Key_1, Modifier.NoModifier, "1"),
        (Key.Key_1, Modifier.KeypadModifier, "num_1"),
        (Key.Key_Return, Modifier.NoModifier, "return"),
        (Key.Key_Slash, Modifier.NoModifier, "slash"),
        (Key.Key_F2, Modifier.NoModifier, ""),
        (Key.Key_C, Modifier.ControlModifier, ""),
    ],
)
def test_keys_have_the_names_that_the_participants_window_gives(qapp, key, modifier, name):
    assert key_name(QKeyEvent(QEvent.Type.KeyPress, key, modifier)) == name


@pytest.mark.parametrize(("codes", "name"), [((50, 0xFFE1), "lshift"), ((62, 0xFFE2), "rshift")])
def test_the_two_shift_keys_are_told_apart(qapp, codes, name):
    """The codes are those of an X server."""
    event = QKeyEvent(QEvent.Type.KeyPress, Key.Key_Shift, Modifier.ShiftModifier, *codes, 0)
    assert key_name(event) == name


def test_a_key_pressed_while_the_console_is_frozen_is_timed_honestly(qtbot, tmp_path):
    (tmp_path / folders.JOURNALS).mkdir()
    clock, heard = Clock(shift_s=1000), []
    keys = KeyForwarder(None, lambda name, within_s: commands.send(tmp_path, name, "key", within_s))
    keys.timer.start()
    with commands.receiving(tmp_path, clock) as received:
        qtbot.wait(30)
        time.sleep(0.15)
        pressed_s = clock.now_s()
        time.sleep(0.15)
        keys.timer.timeout.emit()  # Qt may serve its timers before the waiting key
        keys.forward(QKeyEvent(QEvent.Type.KeyPress, Key.Key_J, Modifier.NoModifier))
        qtbot.waitUntil(lambda: heard.extend(received()) or len(heard) > 0, timeout=LONG_MS)
    (key,) = heard
    assert key.text == "j" and key.time_s - key.within_s <= pressed_s <= key.time_s <= clock.now_s()
