"""One trial on the screen: its picture, traces and timeline, and the buttons that play it."""

import time
from functools import partial

import numpy as np
from PyQt6.QtCore import Qt, QTimer, pyqtSignal
from PyQt6.QtWidgets import QCheckBox, QComboBox, QGridLayout, QWidget

from gazerig.gui.background import Task
from gazerig.gui.replay.timeline import Timeline
from gazerig.gui.screen_view import ScreenView
from gazerig.gui.traces import Traces
from gazerig.gui.widgets import Button, Label, card, choice, column, row, set_tip
from gazerig.runtime.playback.track import Track
from gazerig.runtime.playback.trial import Layers, TrialReplay

_SPEEDS = (0.1, 0.25, 0.5, 1, 2, 4, 8)
_PICTURE_MS = 16


class Player(QWidget):
    observers_wanted = pyqtSignal()

    def __init__(self) -> None:
        super().__init__()
        self.trial: TrialReplay | None = None
        self.time_s = self._beat_s = 0.0
        self.others: dict[str, Track] = {}
        self._is_computing = False
        self._mapped: TrialReplay | None = None  # the last whose maps were asked for
        self.view, self.traces, self.timeline = ScreenView(), Traces(), Timeline()
        self.notice, self.clock = Label(wraps=True), Label()
        self.gaze, self.scanpath = QCheckBox("Gaze"), QCheckBox("Scanpath")
        self.heat, self.observers = QCheckBox("Heat map"), QCheckBox("All observers")
        self.map, self.speed = choice(), QComboBox()
        self.play = Button("Play", self.toggle, "Space", "primary")
        self._timer = QTimer(self)
        self._timer.setTimerType(Qt.TimerType.PreciseTimer)
        self._timer.timeout.connect(self._beat)
        self.gaze.setChecked(True)
        for speed in _SPEEDS:
            self.speed.addItem(f"{speed:g}x", speed)
        self.speed.setCurrentIndex(_SPEEDS.index(1))
        for box in (self.gaze, self.scanpath, self.heat):
            box.toggled.connect(self._redraw)
        self.map.activated.connect(self._redraw)
        self.observers.toggled.connect(self._ask_for_observers)
        self.timeline.sought.connect(self.seek)
        self._lay_out()
        self.show_trial(None)

    def _lay_out(self) -> None:
        layers = QGridLayout()
        for place, box in enumerate((self.gaze, self.scanpath, self.heat, self.observers)):
            layers.addWidget(box, *divmod(place, 2))
        layers.addWidget(self.map, 2, 0, 1, 2)
        self.play.setMinimumWidth(112)
        back = Button("Frame back", lambda: self.step(-1), "Left")
        on = Button("Frame on", lambda: self.step(1), "Right")
        transport = row(self.play, back, on, self.speed, None, self.clock)
        side = column(card(layers), (self.traces, 1))
        top = row((column((self.view, 1), self.notice), 2), (side, 1))
        self.setLayout(column((top, 1), self.timeline, transport))

    @property
    def layers(self) -> Layers:
        gaze, scanpath, heat = (box.isChecked() for box in (self.gaze, self.scanpath, self.heat))
        return Layers(gaze, scanpath, heat, self.map.currentData() or "")

    def show_trial(self, trial: TrialReplay | None, notice: str = "") -> None:
        """At the stimulus's onset. With no trial, `notice` says why."""
        self.pause()
        self.trial, self.others = trial, {}
        self.setEnabled(trial is not None)
        self.timeline.show_trial(trial)
        self._say_problems()
        if trial is None:
            self.view.show_notice(notice)
            self.traces.plot(np.empty(0), [np.empty(0)] * 3, "deg", (0, 1))
            self.clock.clear()
            return
        chosen = self.map.currentData()
        self.map.clear()
        self.map.addItem("No saliency map", "")
        for name in trial.model.map_names if trial.stimulus else ():
            self.map.addItem("Saliency" if name == "saliency" else f"Saliency: {name}", name)
        self.map.setCurrentIndex(max(0, self.map.findData(chosen)))
        track, screen = trial.track, trial.recording.session.screen
        x, y = trial.screen.to_deg(*track.gaze_px.T) if screen.has_degrees else track.gaze_px.T
        unit = "deg" if screen.has_degrees else "px"
        self.traces.plot(track.time_s, [x, y, track.pupil], unit, (trial.start_s, trial.end_s))
        self.seek(0)
        self._ask_for_observers()
        if trial.stimulus and trial.stimulus.is_clip:
            pictures, media = trial.recording.pictures, trial.stimulus.media
            work = partial(pictures.make_seekable, media, lambda: self.trial is trial)
            Task(self, work, lambda _: None, lambda why: self.say(why, "problem"))

    def _ask_for_observers(self) -> None:
        self.show_others({})
        if self.observers.isChecked():
            self.say("Finding the other observers…")
            self.observers_wanted.emit()

    def show_others(self, others: dict[str, Track]) -> None:
        self.others = others
        self._say_problems()
        self._redraw()

    def say(self, text: str, level: str = "") -> None:
        self.notice.say(text, level)
        self.notice.setToolTip("")
        self.notice.setVisible(bool(text))

    def _say_problems(self) -> None:
        if self.trial and (problems := self.trial.problems):
            self.say(" ".join(problems), "warning")
        elif self.trial and self.observers.isChecked():
            count = len(self.others) + 1
            self.say(
                f"{count} observers; 1 is this session's." if self.others else "Nobody else saw it."
            )
            named = (f"{number}: {name}" for number, name in enumerate(self.others, 2))
            set_tip(self.notice, "\n".join(named))
        else:
            self.say("")

    def toggle(self) -> None:
        if self._timer.isActive() or self.trial is None:
            self.pause()
            return
        if self.time_s >= self.trial.steps_s[-1]:
            self.seek(self.trial.start_s)
        self._beat_s = time.monotonic()
        self._timer.start(_PICTURE_MS)
        self.play.rename("Pause")

    def pause(self) -> None:
        self._timer.stop()
        self.play.rename("Play")

    def _beat(self) -> None:
        assert self.trial
        before_s, self._beat_s = self._beat_s, time.monotonic()
        self.seek(self.time_s + (self._beat_s - before_s) * self.speed.currentData())
        if self.time_s >= self.trial.end_s:
            self.pause()

    def step(self, flips: int) -> None:
        if self.trial:
            self.pause()
            steps_s = self.trial.steps_s
            self.seek(
                steps_s[np.clip(self.trial.step_at(self.time_s) + flips, 0, len(steps_s) - 1)]
            )

    def seek(self, time_s: float) -> None:
        if self.trial:
            self.time_s = float(np.clip(time_s, self.trial.start_s, self.trial.end_s))
            self._redraw()

    def _redraw(self) -> None:
        if (trial := self.trial) is None:
            return
        if trial.lacks_maps(self.layers) and self._mapped is not trial:
            self.say("Computing the saliency maps…")
            self._compute_maps(trial)
        moment = trial.moment(self.time_s, self.layers, list(self.others.values()))
        self.view.show_moment(moment, trial.recording.pictures)
        self.timeline.point_at(self.time_s)
        self.traces.point_at(self.time_s)
        is_in_clip = trial.stimulus and trial.stimulus.is_clip and trial.stimulus in moment.items
        self.clock.say(f"{f'frame {moment.frame}  ·  ' if is_in_clip else ''}{self.time_s:.3f} s")

    def _compute_maps(self, trial: TrialReplay) -> None:
        """One trial's at a time, so that leafing through the list leaves no work piled up."""
        if self._is_computing:
            return
        self._is_computing, self._mapped = True, trial

        def show(problem: str | None) -> None:
            self._is_computing = False
            if trial is self.trial and problem:
                self.say(problem, "problem")
            elif self.trial:
                self._say_problems()
            self._redraw()

        Task(self, trial.compute_maps, show, show)
