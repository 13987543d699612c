"""A tracker that calibrates itself and records trial by trial, as an EyeLink does.

It only says what to draw. Its reports are inputs like any other, so they are recorded and replayed.
"""

import math
import re
from collections.abc import Callable, Mapping

from gazerig.core.devices import (
    CheckDrift,
    PressKey,
    SetUp,
    StartRecording,
    StopRecording,
    TrackerRequest,
)
from gazerig.core.scene import CAMERA, Cross, Dot, Scene, Text
from gazerig.experiment.calibrator import Attempt, Calibrator, CancelledError
from gazerig.experiment.drift import record_drift
from gazerig.experiment.helpers import BLANK
from gazerig.experiment.targets import Measurement
from gazerig.experiment.tick import Steps, Tick

_MENU = Scene(
    Text("Tracker set-up\n\nEnter: camera    C: calibrate\nV: validate    Escape: go on"),
    label="tracker menu",
)
_NOT_MADE = "no calibration was finished on the tracker"


class TrackerCalibrator(Calibrator):
    """Each calibration on the tracker is an attempt. The procedure's own validation follows."""

    _role = ""  # of the targets now being shown
    _points = 0
    _reason: str | None = None  # why the latest attempt failed; None if this set-up has made none

    def practise(self) -> Steps[None]:
        yield from ()

    def begin_recording(self, trial: int) -> Steps[None]:
        yield from self._request(StartRecording(trial))
        self._engine.gaze.expects_samples = True

    def end_recording(self, variables: Mapping[str, object]) -> Steps[None]:
        self._engine.gaze.expects_samples = False
        yield from self._request(StopRecording(variables))

    def check_drift(self) -> Steps[str]:
        request = CheckDrift(self._design.screen.centre_px)
        verdict, _, text = (yield from self._hand_over(request)).partition(" ")
        offset_deg = _number(r"OFFSET +(\d+\.\d+)", text)
        limit_deg, problem = self._procedure.drift.limit_deg, ""
        if offset_deg > limit_deg:
            problem = f"gaze was {offset_deg:.1f} deg from the target; the limit is {limit_deg:g}"
        elif verdict != "good":
            problem = "the tracker's drift check was not accepted"
        record_drift(self._engine, offset_deg, problem)
        return problem

    def _cancel_if_asked(self, tick: Tick) -> None:
        """The tracker keeps only its latest calibration, so there is none to go back to."""

    def _attempt(self, measured: dict[int, Measurement], to_show: list[int]) -> Steps[Attempt]:
        self._engine.recorder.message("stage", "calibration")
        self._role, self._reason = "", None
        yield from self._hand_over(SetUp(), self._keep)
        if self._reason is None:
            self._open_attempt()
            if self._engine.gaze.calibration in self._accepted:
                raise CancelledError
        self._accepted.clear()
        self._note(passed=not self._reason, reason=self._reason)
        # An operator who left set-up like this is asked what to do, not sent straight back.
        again: list[int] = to_show if self._reason and self._design.operator == "nobody" else []
        return Attempt(self._number, lambda points_px: points_px, again, self._reason or "")

    def _open_attempt(self) -> None:
        if self._reason is not None:
            self._note(outcome="redone")
        self._number, self._reason = self._number + 1, _NOT_MADE
        time_s = self._engine.tick.time_s
        self._note(time_s=time_s, method="tracker", outcome="interrupted", passed=False)

    def _keep(self, word: str, rest: str) -> None:
        """Store set-up's targets and results."""
        if word == "target":
            role, x_px, y_px = rest.split()
            if role != self._role:
                self._role, self._points = role, 0
                if role == "calibration" or self._reason is None:
                    self._open_attempt()
            self._points += 1
            where = {"target_x_px": float(x_px), "target_y_px": float(y_px)}
            self._note_point(f"tracker {role}", self._points, **where)
        elif word == "result" and self._role:
            verdict, _, text = rest.partition(" ")
            self._reason = "" if verdict == "good" else f"the tracker rated its {self._role} poor"
            self._note(passed=not self._reason, **{f"tracker_{self._role}": text})
            if not math.isnan(mean_deg := _number(r"(\d+\.\d+) avg", text)):
                self._note(accuracy_deg=mean_deg, max_deg=_number(r"(\d+\.\d+) max", text))
            self._role = ""
        elif word in ("menu", "camera"):
            self._role = ""

    def _request(self, request: TrackerRequest) -> Steps[None]:
        self._engine.ask_tracker(request)
        while "done" not in (yield BLANK).reports:
            pass

    def _hand_over(
        self, request: TrackerRequest, hear: Callable[[str, str], None] = lambda word, rest: None
    ) -> Steps[str]:
        """Draw what the tracker says and give it the keys, Escape too. Returns its last words."""
        engine, scene = self._engine, BLANK
        engine.ask_tracker(request)
        engine.escape_stops = False
        while True:
            tick = yield scene
            for name in [key.text for key in tick.keys] + ["escape"] * ("cancel" in tick.commands):
                engine.ask_tracker(PressKey(name))
            for report in tick.reports:
                word, _, rest = report.partition(" ")
                if word == "done":
                    engine.escape_stops = True
                    return rest
                hear(word, rest)
                scene = self._scene(word, rest) or scene

    def _scene(self, word: str, rest: str) -> Scene | None:
        if word == "target":
            _, x_px, y_px = rest.split()
            shape = Dot if self._procedure.targets.shape == "dot" else Cross
            return Scene(shape((float(x_px), float(y_px))), label="target")
        if word == "camera":
            width_px, height_px = self._design.screen.size_px
            return Scene(CAMERA, Text(rest or " ", (width_px / 2, 0.9 * height_px)), label="camera")
        return {"menu": _MENU, "blank": BLANK}.get(word)


def _number(pattern: str, text: str) -> float:
    """NaN where the tracker words its result otherwise; its words are stored in any case."""
    found = re.search(pattern, text)
    return float(found[1]) if found else math.nan
