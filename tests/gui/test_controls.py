"""The operator's controls, pressed in step with a mock run, so that no clock decides anything."""

import pytest
from PyQt6.QtCore import Qt
from PyQt6.QtWidgets import QApplication

from gazerig.gui.live.page import LivePage
from gazerig.runtime import commands, run
from gazerig.sessions.journal import JournalWriter

Key = Qt.Key
TRIAL = "yield from show(Scene(trial.stimulus), 1)"
FLIPS_PER_LOOK = 12
PATIENCE_S = 60  # of the run's own clock


@pytest.fixture
def operate(lab, qtbot, monkeypatch):
    """Runs a session under `operator(page)`, a generator that yields what it waits for."""
    page, sent, journals = LivePage(), [], []
    qtbot.addWidget(page)
    with qtbot.waitExposed(page, timeout=60_000):
        page.show()
    page.activateWindow()
    qtbot.waitUntil(page.isActiveWindow, timeout=60_000)
    page.setFocus()
    monkeypatch.setattr(commands, "send", lambda folder, text, *key: sent.append(text))
    monkeypatch.setattr(
        run, "JournalWriter", lambda path: journals.append(JournalWriter(path)) or journals[0]
    )

    def operate(operator, trials):
        steps, awaited, flips = operator(page), lambda: True, 0

        def script(shown):
            nonlocal awaited, flips
            flips += 1
            assert flips < 60 * PATIENCE_S, page.title.text()
            if flips % FLIPS_PER_LOOK == 0:
                journals[0].flush()
                page.refresh() if page.run else page.attach(next(lab.out.iterdir()))
                if awaited():
                    awaited = next(steps, lambda: False)
            return [sent.pop(0) for _ in range(len(sent))]

        lab.images(trials)
        session = lab.run(TRIAL, script=script, has_console=True)
        assert session.info.outcome != "failed", session.info.reason
        while page.is_live:
            page.refresh()
        qtbot.waitUntil(page.controls.buttons["replay"].isEnabled, timeout=60_000)
        return session, "\n".join(page.log.texts())

    return operate


def press(qtbot, page, key, button):
    yield lambda: page.controls.buttons[button].isEnabled()
    qtbot.keyClick(page, key)


def begin(qtbot, page):
    yield from press(qtbot, page, Key.Key_F3, "begin")
    yield from press(qtbot, page, Key.Key_F8, "accept")


def in_trial(page, number):
    return lambda: page.run.trial.get("trial") == number


def test_trials_are_repeated_and_skipped_and_an_earlier_fit_is_gone_back_to(operate, qtbot):
    titles = []

    def operator(page):
        yield from begin(qtbot, page)
        for number, key in enumerate((Key.Key_F10, Key.Key_F9, Key.Key_F5), 1):
            yield in_trial(page, number)
            titles.append(page.title.text())
            qtbot.keyClick(page, key)
        yield from press(qtbot, page, Key.Key_F8, "accept")
        yield in_trial(page, 4)
        qtbot.keyClick(page, Key.Key_F5)
        yield from press(qtbot, page, Key.Key_F7, "revert")
        for key in (Key.Key_Up, Key.Key_Return):  # from the newest fit to the one before
            qtbot.keyClick(page.controls.earlier_fits, key)

    session, log = operate(operator, trials=4)
    assert titles == ["Trial 1 of 4", "Trial 1 of 4", "Trial 2 of 4"]
    assert list(session.trials.outcome) == ["repeated", "skipped", *["completed"] * 3]
    assert list(session.trials.planned) == [0, 0, 1, 2, 3]
    assert list(session.trials.calibration) == [1, 1, 1, 2, 1]
    assert "Going back to calibration 1." in log


def test_a_half_typed_note_survives_a_click_and_a_stop(operate, qtbot):
    def operator(page):
        yield from press(qtbot, page, Key.Key_F4, "note")
        qtbot.keyClicks(QApplication.focusWidget(), "felt ")
        page.setFocus(Qt.FocusReason.MouseFocusReason)  # as a click on the picture does
        qtbot.keyClicks(QApplication.focusWidget(), "faint")
        qtbot.keyClick(page, Key.Key_F12)
        buttons = QApplication.activeModalWidget().buttons()
        next(button for button in buttons if button.text() == "Stop the session").click()

    session, _ = operate(operator, trials=1)
    assert list(session.messages.query("kind == 'note'").text) == ["felt faint"]


def test_a_note_that_the_end_overtakes_is_shown_as_not_stored(operate, qtbot):
    def operator(page):
        yield from begin(qtbot, page)
        qtbot.keyClick(page, Key.Key_F4)
        qtbot.keyClicks(page.controls.prompt.entry, "sneezed")

    assert "Too late to be stored: sneezed" in operate(operator, trials=1)[1]
