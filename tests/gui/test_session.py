"""The real console and a real run, with the simulated observer, from Start to Replay."""

import time

import numpy as np
from labs import gaze_error_deg
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication

import gazerig

Key = Qt.Key
HEAD_MOVES_AT_S = 16
TRIAL = """
yield from show(CROSS, 0.2)
yield from play(trial.stimulus)
"""


def as_lab_folder(lab, **settings):
    protocol, rig = lab.files(**settings)
    for part, files in {
        "experiment": [protocol, "own.py", "procedure.toml"],
        "hardware": [rig],
    }.items():
        (lab.folder / part).mkdir()
        for file in map(lab.folder.joinpath, files):
            text = file.read_text("utf-8").replace('source = "stimuli"', 'source = "../stimuli"')
            (lab.folder / part / file.name).write_text(text, "utf-8")


def answer(text):
    box = QApplication.activeModalWidget()
    next(button for button in box.buttons() if button.text() == text).click()


def is_spoilt(target):
    """As when the machine stalls for much of the time that a target is up."""
    return target.problem not in ("", "over the limit", "outlier")


def test_a_whole_session_is_run_watched_from_outside_and_replayed(lab, console_on, qtbot):
    lab.clips(count=60, frames=21)
    as_lab_folder(
        lab,
        paradigm=TRIAL,
        protocol={"stimuli": {"width_px": 320}},
        procedure={
            "targets": {"columns": 3, "target_s": 0.8, "shuffled": False},
            "limits": {"min_points": 6, "retries": 0},
            "drift": {"timeout_s": 1},
        },
        rig={
            "screen": {"width_px": 320, "height_px": 240},
            "observer": {"latency_s": 0.1},
            "faults": {
                "missed_targets": [2],
                "head_movements": [{"at_s": HEAD_MOVES_AT_S, "x_deg": 2}],
            },
        },
    )
    console = console_on(lab.folder)
    live, verdict, outcomes = console.live, console.live.verdict, []

    def until(condition):
        qtbot.waitUntil(lambda: bool(condition()), timeout=60_000)

    def press(key, button):
        until(lambda: live.controls.buttons[button].isVisible())
        until(lambda: live.controls.buttons[button].isEnabled())
        qtbot.keyClick(live, key)

    def type_in(text):
        qtbot.keyClicks(live.controls.prompt.entry, text)
        qtbot.keyClick(live.controls.prompt.entry, Key.Key_Return)

    def redo(target):
        attempt, point = live.run.calibration["calibration"], live.view.position_of(target.at_px)
        qtbot.mouseClick(live.view, Qt.MouseButton.LeftButton, pos=point.toPoint())
        until(lambda: live.view.can_choose and f"Attempt {attempt + 1} " in verdict.title.text())
        outcomes.append("redone")

    def redo_the_spoilt(but=0):
        while spoilt := [t for t in live.view.targets if is_spoilt(t) and t.number != but]:
            assert len(outcomes) < 6
            redo(spoilt[0])

    def accept():
        redo_the_spoilt()
        assert verdict.title.text() == f"✓ Attempt {len(outcomes) + 1} passed"
        press(Key.Key_F8, "accept")
        outcomes.append("accepted")
        return len(outcomes)

    console.start.form.protocol.setCurrentText("study")
    qtbot.keyClicks(console.start.form.participant, "P01")
    console.start.start.click()

    # Set-up: the raw signal, before any calibration.
    rate = live.setup_tiles.tiles["Rate"].value
    until(lambda: rate.text().endswith("Hz") and abs(int(rate.text().split()[-2]) - 240) <= 12)
    assert live.title.text() == "Set-up" and live.raw.isVisible()
    until(lambda: np.isfinite(live.traces.curves[2].getData()[1]).sum() > 100)
    console.activateWindow()  # the participant's window has opened since
    until(console.isActiveWindow)
    press(Key.Key_F3, "begin")

    # The observer misses point 2. Clicking it mends the calibration.
    until(lambda: live.view.can_choose)
    assert verdict.title.text() == "✕ Attempt 1 failed"
    redo_the_spoilt(but=2)
    missed = live.view.targets[1]
    assert (missed.problem if is_spoilt(missed) else "the limits are") in verdict.reasons.text()
    redo(missed)
    fits = [accept()]

    # Field case: pause in trial 4, shift the eye by 2 degrees, and continue.
    until(lambda: live.run.trial.get("trial", 0) >= 4)
    press(Key.Key_F2, "pause")
    until(lambda: live.title.text() == "Paused")
    paused_after = live.run.trial["trial"]
    press(Key.Key_F4, "note")
    type_in("dry <b>eyes</b>")
    time.sleep(0.1)  # the key waits in a console that is busy
    before_s = time.perf_counter()
    qtbot.keyClick(live, Key.Key_Space)
    until(lambda: live.run.now_s - live.run.start_s > HEAD_MOVES_AT_S + 0.2)
    press(Key.Key_F3, "resume")
    until(lambda: live.view.can_choose)
    assert any("Recalibrating: gaze was" in line for line in live.log.texts())
    fits.append(accept())

    # Then freeze the console for 5 s. A second one attaches, and stops the session.
    until(lambda: live.run.trial["trial"] > paused_after)
    frozen_s = time.perf_counter()
    time.sleep(5)
    console.hide()
    second = console_on(lab.folder)
    live = second.live
    until(lambda: live.title.text().startswith("Trial"))
    assert any(line.endswith("Note: dry <b>eyes</b>") for line in live.log.texts())
    press(Key.Key_F12, "stop")
    answer("Stop the session")
    until(live.controls.buttons["replay"].isEnabled)
    assert live.title.text() == "Session stopped"

    (session,) = gazerig.load_all(lab.out)
    assert list(session.calibrations.outcome) == outcomes
    assert list(session.trials.calibration[paused_after - 1 : paused_after + 1]) == fits
    assert 1.5 < session.table("drift_checks").query("problem != ''").offset_deg.item() < 2.5
    assert np.median(gaze_error_deg(session)[-500:]) < 1
    (key,) = session.messages.query("kind == 'key'").itertuples()
    assert key.text == "space" and key.time_s - key.within_s <= before_s <= key.time_s
    samples, frames = (
        table[table.time_s.between(frozen_s, frozen_s + 5)]
        for table in (session.samples, session.frames)
    )
    assert abs(len(samples) - 5 * 240) <= 2 and not (samples.missing == "link lost").any()
    assert frames.trial[frames.trial > 0].nunique() >= 2
    assert live.run.missed == _missed_on_stimulus(session.frames)

    live.controls.buttons["replay"].click()
    player = second.replay.player
    assert second.currentWidget() is second.replay
    assert second.replay.trials.count() == len(session.trials)
    player.play.click()
    until(lambda: player.time_s > 0)
    player.seek(0.3)
    assert player.view.moment.frame > 0 and len(player.view.moment.trails[0]) > 50
    until(lambda: second.start.unfinished.count() == 1)


def _missed_on_stimulus(frames):
    is_up = frames.stimulus_frame >= 0
    return (frames.live_retrace.diff() - 1).clip(0)[is_up | is_up.shift(fill_value=False)].sum()
