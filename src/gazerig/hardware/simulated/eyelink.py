"""A fake pylink, with a simulated operator at its PC. It opens no socket, whatever the address.

Its "EDF" is text: the preamble and the messages, without the samples.
"""

import re
from collections import deque
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from gazerig.core.clock import Clock
from gazerig.hardware.eyelink.link import Link
from gazerig.hardware.eyelink.orders import Fetch, Inbox, OpenFile, Outbox
from gazerig.hardware.priority import real_time
from gazerig.hardware.settings import RigSettings
from gazerig.hardware.simulated.eyelink_camera import EyeLinkCamera, Sample
from gazerig.hardware.simulated.observer import View

DISK = "simulated-eyelink"  # below the session's folder, so that it outlasts the run
_HEADER = b"SR_RESEARCH_SIMULATED\n"
_ESCAPE = 27
_CAMERA_S, _TARGET_S = 0.3, 0.8
_GOOD_DEG, _DRIFT_DEG = 1.0, 2.0
_GRID = [(x, y) for y in (0.5, 0.1, 0.9) for x in (0.5, 0.1, 0.9)]
_GRID += [(x, y) for y in (0.3, 0.7) for x in (0.3, 0.7)]


class _LeftError(Exception):
    """Set-up was ended from outside."""


class KeyInput(NamedTuple):
    key: int
    mod: int = 0


class EyeLinkCustomDisplay:
    def draw_cross_hair(self: Any) -> None:
        self.draw_line(86, 80, 106, 80, 2)
        self.draw_line(96, 70, 96, 90, 2)
        self.draw_lozenge(46, 40, 100, 80, 4)


class FakeTracker:
    def __init__(self, rig: RigSettings, seed: str, clock: Clock) -> None:
        self.camera = EyeLinkCamera(rig, seed, clock.now_s())
        self.disk = Path()
        self.display: Any = None
        self._clock, self._size_px = clock, rig.screen.size_px
        self._bad_fetches = deque(rig.faults.bad_fetches)
        self._file: Path | None = None
        self._item: Sample | None = None
        self._mode, self._points, self._result, self._message = 1, 9, 1000, ""
        self._must_leave = self._is_closed = False

    def isConnected(self) -> int:
        return int(not self._is_closed)

    def close(self) -> None:
        self._is_closed = True

    def getTrackerVersionString(self) -> str:
        return "EYELINK CL 5.15"

    def getTrackerMode(self) -> int:
        return self._mode

    def trackerTimeUsec(self) -> float:
        return 1000 * self.camera.tracker_ms(self._clock.now_s())

    def sendCommand(self, command_text: str) -> int:
        assert not self._is_closed
        match command_text.replace(" = ", " ").split(maxsplit=1):
            case ["sample_rate", rate]:
                self.camera.rate_hz = int(rate)
            case ["binocular_enabled", "YES"]:
                self.camera.eyes = "both"
            case ["active_eye", eye]:
                self.camera.eyes = eye.lower()
            case ["calibration_type", kind]:
                self._points = int(kind.lstrip("HV"))
            case ["add_file_preamble_text", text]:
                self._write("** " + text.strip("'"))
        return 0

    def sendMessage(self, message_text: str) -> int:
        assert not self._is_closed and len(message_text) < 120
        self._write(f"MSG {self.trackerTimeUsec() / 1000:.1f} {message_text}")
        return 0

    def openDataFile(self, name: str) -> int:
        if not re.fullmatch(r"\w{1,8}\.EDF", name, re.ASCII | re.IGNORECASE):
            raise RuntimeError("Unexpected EOL")
        self.disk.mkdir(exist_ok=True)
        self._file = self.disk / name
        self._file.write_bytes(_HEADER)
        return 0

    def closeDataFile(self) -> int:
        self._file = None
        return 0

    def receiveDataFile(self, src: str, dest: str, opt: int = 2) -> int:
        fault = self._bad_fetches.popleft() if self._bad_fetches else ""
        if fault == "refused" or not (self.disk / src).is_file():
            raise RuntimeError("File transfer failed")
        data = (self.disk / src).read_bytes()
        other = _HEADER + b"** RECORDED BY another program\n"
        return Path(dest).write_bytes({"short": data[:-20], "other": other}.get(fault, data))

    def _write(self, line: str) -> None:
        if self._file:
            with self._file.open("ab") as file:
                file.write(line.encode("ascii") + b"\n")

    def startRecording(
        self, file_samples: int, file_events: int, link_samples: int, link_events: int
    ) -> int:
        self.camera.watch_until(self._clock.now_s())
        self.camera.is_recording = True
        self._write("START")
        return 0

    def stopRecording(self) -> None:
        self.camera.watch_until(self._clock.now_s())
        if self.camera.is_recording:
            self._write("END")
        self.camera.is_recording = False

    def setOfflineMode(self) -> None:
        self.stopRecording()

    def isRecording(self) -> int:
        return 0 if self.camera.is_recording else -1

    def getNextData(self) -> int:
        if not self.camera.link:
            return 0
        self._item = self.camera.link.popleft()
        return FakePylink.SAMPLE_TYPE if self._item else FakePylink.LOSTDATAEVENT

    def getFloatData(self) -> Sample | None:
        return self._item

    def getCalibrationResult(self) -> int:
        return self._result

    def getCalibrationMessage(self) -> str:
        return self._message

    def exitCalibration(self) -> None:
        self._must_leave = True

    def doTrackerSetup(self) -> None:
        """The operator looks at the camera's image, calibrates, validates and leaves."""
        self._must_leave = False
        self.display.setup_cal_display()
        try:
            self._show_camera()
            self.camera.calibrate()
            self._show_targets(11, "CALIBRATION")
            self._show_targets(12, "VALIDATION")
        except _LeftError:
            pass
        self._mode = 1
        self.display.exit_cal_display()

    def doDriftCorrect(self, x: int, y: int, draw: int, allow_setup: int) -> int:
        self._must_leave, self._mode = False, 13
        self.display.setup_cal_display()
        try:
            error_deg = self._show_target(x, y)
        except _LeftError:
            return _ESCAPE
        finally:
            self.display.exit_cal_display()
        self._message = f"DRIFTCORRECT at {x},{y} OFFSET {error_deg:.2f} deg."
        return 0 if error_deg <= _DRIFT_DEG else _ESCAPE

    def _show_camera(self) -> None:
        rows, columns = np.ogrid[-80:80, -96:96]
        image = np.digitize(np.hypot(rows, columns), [14, 34])
        self.display.setup_image_display(192, 160)
        self.display.set_image_palette(*[[10, 90, 170]] * 3)
        self.display.image_title("Simulated eye")
        for number, line in enumerate(image.tolist(), 1):
            self.display.draw_image_line(192, number, 160, line)
        self._pause(_CAMERA_S)
        self.display.exit_image_display()

    def _show_targets(self, mode: int, name: str) -> None:
        self._mode, (width_px, height_px) = mode, self._size_px
        grid = _GRID[: self._points]
        errors_deg = [self._show_target(round(x * width_px), round(y * height_px)) for x, y in grid]
        self._result = int(np.mean(errors_deg) > _GOOD_DEG)
        self._message = f"{name} {'POOR' if self._result else 'GOOD'}"
        if name == "VALIDATION":
            self._message += f" ERROR {np.mean(errors_deg):.2f} avg. {max(errors_deg):.2f} max"
        self.display.play_beep(-self._result)
        self.display.clear_cal_display()

    def _show_target(self, x_px: int, y_px: int) -> float:
        self.display.draw_cal_target(x_px, y_px)
        self._pause(_TARGET_S)
        error_deg = abs(self.camera.error_deg((x_px, y_px)))
        self.display.erase_cal_target()
        return error_deg

    def _pause(self, duration_s: float) -> None:
        end_s = self._clock.now_s() + duration_s
        while self._clock.now_s() < end_s:
            keys = self.display.get_input_key() or ()
            if self._must_leave or any(key.key == _ESCAPE for key in keys):
                raise _LeftError


class FakePylink:
    """Stands in for the module."""

    SAMPLE_TYPE, LOSTDATAEVENT = 200, 63
    KeyInput, EyeLinkCustomDisplay = KeyInput, EyeLinkCustomDisplay

    def __init__(self, tracker: FakeTracker) -> None:
        self._tracker = tracker

    def EyeLink(self, trackeraddress: str) -> FakeTracker:
        return self._tracker

    def openGraphicsEx(self, eyeCustomDisplay: object) -> None:
        self._tracker.display = eyeCustomDisplay


class _Room:
    """The link's inbox, less what is meant for the participant, who lives while it is polled."""

    def __init__(self, inbox: Inbox, outbox: Outbox, clock: Clock, tracker: FakeTracker) -> None:
        self._inbox, self._outbox, self._clock, self._tracker = inbox, outbox, clock, tracker

    def poll(self) -> bool:
        if self._inbox.poll():
            return True
        camera = self._tracker.camera
        camera.watch_until(self._clock.now_s())
        while camera.observer.presses:
            self._outbox.send(camera.observer.presses.pop(0))
        if len(camera.truth) >= 8 or (camera.truth and not camera.is_recording):
            self._outbox.send(np.concatenate(camera.truth))
            camera.truth.clear()
        return False

    def recv(self) -> object:
        message = self._inbox.recv()
        if isinstance(message, View):
            self._tracker.camera.see(message)
            return None
        if isinstance(message, OpenFile | Fetch):
            self._tracker.disk = message.folder.absolute() / DISK
        return message


def serve(inbox: Inbox, outbox: Outbox, clock: Clock, rig: RigSettings, seed: str) -> None:
    """The real driver, on the fake."""
    tracker = FakeTracker(rig, seed, clock)
    rig = rig.model_copy(update={"tracker": rig.tracker.model_copy(update={"address": "fake"})})
    Link(FakePylink(tracker), _Room(inbox, outbox, clock, tracker), outbox, clock, rig).serve()


def serve_live(inbox: Inbox, outbox: Outbox, clock: Clock, rig: RigSettings, seed: str) -> None:
    with real_time(level=2):
        serve(inbox, outbox, clock, rig, seed)
