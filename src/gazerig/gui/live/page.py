"""The page that a session is run from."""

import time
from datetime import timedelta
from functools import partial
from pathlib import Path

import numpy as np
from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtGui import QFocusEvent, QKeyEvent
from PyQt6.QtWidgets import QApplication, QCheckBox, QWidget

from gazerig.core.errors import GazerigError
from gazerig.core.scene import Picture, rgb_of
from gazerig.gui.background import Task
from gazerig.gui.live import panels, readings, wording
from gazerig.gui.live.controls import CALIBRATING, Controls
from gazerig.gui.live.keys import KeyForwarder
from gazerig.gui.live.run import RECENT_S, LiveRun
from gazerig.gui.live.targets import TargetView, targets_of
from gazerig.gui.traces import Traces
from gazerig.gui.widgets import Label, Lines, column, padded, row
from gazerig.render.moment import TRAIL_S, Moment
from gazerig.render.pictures import Pictures
from gazerig.runtime import commands
from gazerig.sessions import folders
from gazerig.sessions.records import Row
from gazerig.sessions.session import load

# The console shares a computer with the participant's window, so it redraws no more than it must.
_PICTURE_MS = 40
_PICTURES_PER_TRACE = 3
_PICTURES_PER_READING = 6
_CRASHED = {
    "outcome": "crashed",
    "reason": "The run was killed. What it recorded is safe, and it can be resumed from Start.",
}


class LivePage(QWidget):
    ended = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.run: LiveRun | None = None
        self.is_saved = False
        self._pictures: Pictures | None = None
        self._notes: list[str] = []
        self._beats, self._heard_s, self._beeped_s = 0, 0.0, 0.0
        self.title, self.advice = Label(role="title"), Label(role="muted", wraps=True)
        self.who, self.alarm = Label(role="muted"), Label(role="alarm", wraps=True)
        self.view, self.raw, self.traces = TargetView(), panels.RawPosition(), Traces()
        self.setup_tiles = panels.Tiles(panels.SETUP_TILES, 4)
        self.running_tiles = panels.Tiles(panels.RUNNING_TILES, 3)
        self.verdict, self.log, self.controls = panels.Verdict(), Lines(), Controls(self.send)
        self.shows_saliency = QCheckBox("Saliency map")
        self._keys = KeyForwarder(self, self._send_key)
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self.refresh)
        self.view.chosen.connect(lambda point: self.send(f"redo {point}"))
        self.controls.prompt.closed.connect(self.setFocus)
        self._lay_out()

    def _lay_out(self) -> None:
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.shows_saliency.setChecked(True)
        self.shows_saliency.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.alarm.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.log.setMinimumHeight(52)
        header = row(self.title, (self.advice, 1), self.shows_saliency, self.who)
        header.setSpacing(14)
        left = column((self.view, 6), (self.raw, 6), (self.log, 1))
        right = column(self.verdict, self.setup_tiles, self.running_tiles, (self.traces, 1))
        body = row((left, 11), (right, 10))
        self.setLayout(padded(column(header, self.alarm, (body, 1), self.controls)))

    @property
    def is_live(self) -> bool:
        return self._timer.isActive()

    def attach(self, folder: Path) -> None:
        """Follow the run that is recording into `folder`, from wherever it has got to."""
        self.run, self._pictures, self.is_saved = LiveRun(folder), None, False
        self._heard_s = time.monotonic()
        self._notes.clear()
        self.log.clear()
        self.title.say("Starting")
        self.view.show_notice("Waiting for the first frame.")
        self.controls.refresh(None, False)
        for part in (self.alarm, self.raw, self.verdict, self.running_tiles):
            part.hide()
        self._timer.start(_PICTURE_MS)
        self._keys.timer.start()
        self.refresh()

    def send(self, command: str) -> None:
        word, _, rest = command.partition(" ")
        if word == "note":
            self._notes.append(rest)
        if self.run and "outcome" not in self.run.run:
            commands.send(self.run.folder, command)

    def _send_key(self, name: str, within_s: float) -> None:
        run = self.run
        is_listening = run and run.has_begun and "outcome" not in run.run
        if run and is_listening and (name != "escape" or run.tracker_has_the_keys):
            commands.send(run.folder, name, "key", within_s)

    def keyPressEvent(self, event: QKeyEvent | None) -> None:
        if event and not self.controls.prompt.word:
            self._keys.forward(event)

    def focusInEvent(self, event: QFocusEvent | None) -> None:
        if self.controls.prompt.word:  # a click elsewhere must not send the typing nowhere
            self.controls.prompt.entry.setFocus()

    def focusNextPrevChild(self, next: bool) -> bool:
        return False  # Tab is the participant's too

    def refresh(self) -> None:
        """Read what is new in the journal, and redraw what is due."""
        run = self.run
        assert run
        self._beats += 1
        is_due = self._beats % _PICTURES_PER_READING == 0
        # Asked before reading, so that the last records are read before a run is called crashed.
        is_over = is_due and not folders.is_running(run.folder)
        before_s = run.now_s if run.has_begun else None
        try:
            rows = run.read()
        except (GazerigError, OSError, ValueError) as error:
            rows, is_over = [], True
            run.run |= {"outcome": "unreadable", "reason": f"The journal cannot be read: {error}"}
        if is_over:
            self._end(run)
        if not run.has_begun:
            self._log(rows)
            return
        if run.now_s != before_s:
            self._heard_s = time.monotonic()
        if self._pictures is None:
            self._meet(run)
        self._log(rows)
        self._show_screen(run)
        if is_due or any(row.table != "online_scores" for _, row in rows):
            self._show_state(run)
        if self._beats % _PICTURES_PER_TRACE == 0:
            self._show_signal(run)

    def _end(self, run: LiveRun) -> None:
        run.run.update({} if "outcome" in run.run else _CRASHED)
        self._timer.stop()
        self._keys.timer.stop()
        self._show_headline(run)
        self._sound_alarm(wording.alarm(run, 0))
        stored = {row["text"] for row in run.tables["messages"] if row["kind"] == "note"}
        for note in (note for note in self._notes if note not in stored):
            self.log.add(f"Too late to be stored: {note}", "problem", on_top=True)
        # A killed run is recovered here, once: meanwhile its lock makes it look to be running.
        Task(self, lambda: load(run.folder), lambda _: self._saved(run), partial(self._saved, run))

    def _saved(self, run: LiveRun, problem: str = "") -> None:
        self.is_saved = True
        self._show_headline(run)
        if problem:
            self.advice.say(problem, "problem")
        self.ended.emit()

    def _meet(self, run: LiveRun) -> None:
        info, folder = run.info, Path(run.info.stimulus_folder)
        background = rgb_of(run.design.protocol.background)
        self._pictures = Pictures(lambda media: folder / media.name, background)
        about = [info.participant, info.settings["name"], *["SIMULATED"] * info.simulated]
        self.who.say("  ·  ".join(about))
        for warning in info.warnings:
            self.log.add(warning, "warning")

    def _log(self, rows: list[tuple[float, Row]]) -> None:
        for time_s, news in rows:
            if line := wording.log_line(news):
                assert self.run
                clock = timedelta(seconds=round(max(0, time_s - self.run.start_s)))
                self.log.add(f"{clock}  {line[0]}", line[1], on_top=True)

    def _show_screen(self, run: LiveRun) -> None:
        assert self._pictures
        if media := run.design.catalogue.get(run.trial.get("stimulus", "")):
            self._pictures.problem(media)  # opens it while the cross is still up
        trail = run.recent[run.recent["live_s"] > run.now_s - TRAIL_S * (not run.link_lost)]
        eyes = [trail[trail["eye"] == eye] for eye in np.unique(trail["eye"])]
        found, saliency = run.saliency, None
        is_up = any(isinstance(item, Picture) for item in run.items)
        if found and is_up and found.trial == run.flip["trial"] and self.shows_saliency.isChecked():
            saliency = found.values, found.rect
        moment = Moment(
            run.design.screen,
            run.design.protocol.background,
            run.items,
            int(run.flip["clip_frame"]),
            saliency=saliency,
            trails=[np.column_stack([eye["x_px"], eye["y_px"]]) for eye in eyes],
        )
        self.view.show_moment(moment, self._pictures)

    def _show_signal(self, run: LiveRun) -> None:
        values, unit = readings.positions(run)
        self.traces.plot(run.one_eye()["live_s"] - run.now_s, values, unit, (-RECENT_S, 0))
        if not self.raw.isHidden():
            self.raw.refresh(run)

    def _show_headline(self, run: LiveRun) -> None:
        title, advice = wording.headline(run)
        is_saving = "outcome" in run.run and not self.is_saved
        self.title.say(title)
        self.advice.say("Saving…" if is_saving else advice)
        self.controls.refresh(run, self.is_saved)

    def _show_state(self, run: LiveRun) -> None:
        self._show_headline(run)
        self._sound_alarm(wording.alarm(run, time.monotonic() - self._heard_s))
        is_setup = run.is_in_setup and not run.design.tracker_calibrates
        is_calibrating = run.stage in CALIBRATING and "outcome" not in run.run
        is_running = bool(run.trial) and not is_calibrating
        self.view.targets = targets_of(run) if is_calibrating else []
        self.view.can_choose = run.is_deciding
        parts: dict[QWidget, bool] = {
            self.raw: is_setup,
            self.view: not is_setup,
            self.verdict: is_calibrating,
            self.setup_tiles: not is_running,
            self.running_tiles: is_running,
            self.shows_saliency: is_running and run.design.protocol.saliency is not None,
        }
        for part, is_shown in parts.items():
            part.setVisible(is_shown)
        if is_calibrating:
            self.verdict.refresh(run, self.view.targets)
        (self.running_tiles if is_running else self.setup_tiles).refresh(run)

    def _sound_alarm(self, text: str) -> None:
        """It flashes and beeps once a second, and calls for attention from behind other windows."""
        self.alarm.setText(f"✕  {text}")
        self.alarm.setVisible(bool(text))
        if text and (now_s := time.monotonic()) - self._beeped_s >= 1:
            self._beeped_s = now_s
            self.alarm.setProperty("flash", not self.alarm.property("flash"))
            self.alarm.setStyleSheet("")  # has Qt look at the property again
            QApplication.beep()
            QApplication.alert(self)
