"""The maker's call sequence. It runs in a worker, since pylink blocks and holds the GIL."""

import contextlib
import io
import math
import re
from collections import deque
from itertools import count
from pathlib import Path
from typing import Any

from gazerig.core.clock import Clock
from gazerig.core.devices import CheckDrift, Message, PressKey, SetUp, StartRecording, StopRecording
from gazerig.core.errors import GazerigError
from gazerig.hardware.eyelink.data_viewer import plain, trial_variables
from gazerig.hardware.eyelink.edf import Edf
from gazerig.hardware.eyelink.hooks import Hooks
from gazerig.hardware.eyelink.orders import (
    Fetch,
    Fetched,
    Inbox,
    Notes,
    OpenFile,
    Outbox,
    Probe,
    Probed,
)
from gazerig.hardware.eyelink.samples import LinkSamples, read_clocks
from gazerig.hardware.priority import real_time
from gazerig.hardware.settings import EyeLinkSettings, RigSettings

_POLL_S = 0.002
_READ_CLOCKS_EVERY_S = 1.0
_MARGIN_S = 0.1  # of recording, before and after a trial
_PROBE_S = 0.5
_BEFORE_CLOSING_S = 0.5
_TO_THIS_PATH = 6
_NO_REPLY = 1000
_HOST_COMMANDS = {1: "repeat", 2: "skip", 3: "stop on the EyeLink's PC"}


@real_time(level=2)
def serve(inbox: Inbox, outbox: Outbox, clock: Clock, rig: RigSettings) -> None:
    """The worker of a real tracker."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # it prints its version
            import pylink
    except ImportError:
        raise GazerigError("pylink is not installed. Run: pip install sr-research-pylink") from None
    Link(pylink, inbox, outbox, clock, rig).serve()


class Link:
    def __init__(
        self, pylink: Any, inbox: Inbox, outbox: Outbox, clock: Clock, rig: RigSettings
    ) -> None:
        assert isinstance(rig.tracker, EyeLinkSettings)
        self._pylink, self._inbox, self._outbox, self._clock = pylink, inbox, outbox, clock
        self._settings, self._screen = rig.tracker, rig.screen
        self._tracker = _connect(pylink, rig.tracker.address)
        self._hooks: Hooks = type("Display", (Hooks, pylink.EyeLinkCustomDisplay), {})()
        self._hooks.connect(pylink, self._tracker, self._report, outbox.send, self._typed)
        self._samples = LinkSamples(rig.tracker)
        self._orders: deque[object] = deque()
        self._keys: list[str] = []
        self._open: Edf | None = None
        self._trial: int | None = None  # being recorded; below 1 outside a trial
        self._is_watched = False  # for the end of its recording at the tracker's PC
        self._clocks_read_s = -math.inf

    def serve(self) -> None:
        try:
            self._pylink.openGraphicsEx(self._hooks)
            while True:
                try:
                    while not self._orders:
                        self._wait(_POLL_S)
                    if (order := self._orders.popleft()) is None:
                        return
                    self._obey(order)
                except RuntimeError as error:
                    self._trial, self._is_watched = None, False
                    self._report(f"failed {error}")
        finally:
            self._tracker.close()  # the last call: any after it would try the network

    def _obey(self, order: object) -> None:
        self._keys.clear()
        self._hooks.begin(has_menu=isinstance(order, SetUp))
        match order:
            case Probe():
                self._configure()
                self._start(0, to_file=False)
                self._wait(_PROBE_S)
                self._stop()
                self._outbox.send(Probed(self._tracker.getTrackerVersionString()))
            case OpenFile(edf, _):
                if error := self._tracker.openDataFile(edf.name):
                    raise RuntimeError(f"its data file did not open, with code {error}")
                self._open = edf
                self._tracker.sendCommand(f"add_file_preamble_text '{edf.preamble}'")
                self._configure()
            case SetUp():
                self._set_up()
            case CheckDrift((x_px, y_px)):
                self._check_drift(round(x_px), round(y_px))
            case StartRecording(trial):
                self._start(trial, to_file=True)
                self._report("done")
            case StopRecording(variables):
                self._stop(trial_variables(variables), result=0)
                self._report("done")
            case Fetch() as fetch:
                self._outbox.send(self._fetch(fetch))

    def _configure(self) -> None:
        tracker, settings = self._tracker, self._settings
        tracker.setOfflineMode()
        version = re.findall(r"(\d+)\.\d+", tracker.getTrackerVersionString())
        target = ",HTARGET" * (bool(version) and int(version[-1]) > 3)
        corners = "0 0 {} {}".format(*(size - 1 for size in self._screen.size_px))
        events, data = "LEFT,RIGHT,FIXATION,SACCADE,BLINK,BUTTON,INPUT", "LEFT,RIGHT,GAZE,GAZERES"
        commands = {
            "file_event_filter": f"{events},MESSAGE",
            "link_event_filter": events,
            "file_sample_data": f"{data},HREF,PUPIL,AREA,BUTTON,STATUS,INPUT{target}",
            "link_sample_data": f"{data},AREA,STATUS,INPUT{target}",
            "calibration_type": settings.calibration_type,
            "sample_rate": settings.rate_hz,
            "binocular_enabled": "YES" if settings.eyes == "both" else "NO",
            **({} if settings.eyes == "both" else {"active_eye": settings.eyes.upper()}),
            "screen_pixel_coords": corners,
        }
        for name, value in commands.items():
            tracker.sendCommand(f"{name} = {value}")  # not every model knows them all
        for command in settings.commands:
            if (error := tracker.sendCommand(command)) not in (0, _NO_REPLY):
                raise RuntimeError(f'to obey the rig\'s command "{command}", with code {error}')
        self._write(f"DISPLAY_COORDS {corners}")

    def _set_up(self) -> None:
        try:
            self._tracker.doTrackerSetup()
        except RuntimeError:  # which is also how it tells of being broken off
            self._tracker.exitCalibration()
            if not self._tracker.isConnected():
                raise
        self._report("done")

    def _check_drift(self, x_px: int, y_px: int) -> None:
        self._tracker.setOfflineMode()
        try:
            result = self._tracker.doDriftCorrect(x_px, y_px, 1, 0)
        except RuntimeError:
            if not self._tracker.isConnected():
                raise
            result = -1  # it can raise on Escape
        self._report(f"done {'poor' if result else 'good'} {self._tracker.getCalibrationMessage()}")

    def _start(self, trial: int, to_file: bool) -> None:
        tracker = self._tracker
        tracker.setOfflineMode()
        if trial > 0:
            self._write(f"TRIALID {trial}")
            tracker.sendCommand(f"record_status_message 'Trial {trial}'")
        self._read_clocks()
        self._samples.begin_recording()
        if error := tracker.startRecording(int(to_file), int(to_file), 1, 1):
            raise RuntimeError(f"recording did not start, with code {error}")
        self._trial, self._is_watched = trial, True
        self._wait(_MARGIN_S)

    def _stop(self, variables: list[str] | None = None, result: int = -1) -> None:
        if self._trial is None:
            return
        self._is_watched = False
        self._wait(_MARGIN_S)
        self._tracker.stopRecording()
        self._read_clocks()
        self._drain()
        trial, self._trial = self._trial, None
        for text in [*(variables or ()), f"TRIAL_RESULT {result}"] if trial > 0 else ():
            self._write(text)

    def _fetch(self, order: Fetch) -> Fetched:
        """Close the file, copy it, and keep a copy that fails its check under another name."""
        tracker, (edf, folder) = self._tracker, order
        names = (folder / f"rejected-{n}-{edf.name}" for n in count(1))
        copy = next(name for name in names if not name.exists())
        try:
            self._stop()
            tracker.setOfflineMode()
            if self._open:
                self._open = None
                edf = edf._replace(closed=tracker.sendMessage(edf.last_message) == 0)
            self._wait(_BEFORE_CLOSING_S)
            tracker.closeDataFile()
            size = self._receive(edf.name, copy.absolute())
        except RuntimeError as error:
            return Fetched(edf, f"the tracker said: {error}")
        if not (problem := edf.problem(copy, size)):
            copy.replace(folder / edf.name)
        return Fetched(edf, problem)

    def _receive(self, name: str, copy: Path) -> Any:
        """The library uses fopen, which on Windows misreads a path that is not ASCII."""
        if str(copy).isascii():
            return self._tracker.receiveDataFile(name, str(copy), _TO_THIS_PATH)
        with contextlib.chdir(copy.parent):
            return self._tracker.receiveDataFile(name, copy.name, _TO_THIS_PATH)

    def _wait(self, duration_s: float) -> None:
        """All waiting is done here, so that neither the link nor the pipe ever fills."""
        end_s = self._clock.now_s() + duration_s
        while (now_s := self._clock.now_s()) < end_s:
            self._clock.sleep_until(min(now_s + _POLL_S, end_s))
            self._read_inbox()
            if self._trial is not None:
                self._drain()

    def _read_inbox(self) -> None:
        try:
            while None not in self._orders and self._inbox.poll():
                match self._inbox.recv():
                    case Notes(time_s, texts):
                        for text in texts:
                            self._write(text, time_s)
                    case PressKey(name):
                        self._keys.append(name)
                    case None:
                        pass
                    case order:
                        self._orders.append(order)
        except (EOFError, OSError):  # raised from a hook, it would be lost in the C library
            self._orders.append(None)

    def _typed(self) -> list[str]:
        """Set-up polls for keys, which is the only time that it can be made to end."""
        self._wait(_POLL_S)
        if self._orders:
            self._tracker.exitCalibration()
        keys, self._keys = self._keys, []
        return keys

    def _drain(self) -> None:
        tracker, pylink = self._tracker, self._pylink
        if self._clock.now_s() - self._clocks_read_s >= _READ_CLOCKS_EVERY_S:
            self._read_clocks()
        while kind := tracker.getNextData():
            if kind == pylink.SAMPLE_TYPE:
                self._samples.add(tracker.getFloatData())
            elif kind == pylink.LOSTDATAEVENT:
                self._report("lost data")
        if batch := self._samples.take(self._clock.now_s()):
            self._outbox.send(batch)
        if self._is_watched:
            self._watch()

    def _watch(self) -> None:
        self._is_watched = False  # the call runs the abort menu, whose key polls come back here
        if (code := self._tracker.isRecording()) in _HOST_COMMANDS:
            self._outbox.send(Message("command", _HOST_COMMANDS[code], self._clock.now_s()))
        elif code:
            raise RuntimeError("its recording ended")
        self._is_watched = not code

    def _read_clocks(self) -> None:
        reading = read_clocks(self._tracker.trackerTimeUsec, self._clock)
        self._clocks_read_s = reading.host_s
        if reading.tracker_s > 0:  # else the link is down
            self._samples.offset_s = reading.host_s - reading.tracker_s
            self._outbox.send(reading)

    def _write(self, text: str, time_s: float | None = None) -> None:
        """A number in front tells how many milliseconds ago it happened."""
        ago = "" if time_s is None else f"{round((self._clock.now_s() - time_s) * 1000)} "
        self._tracker.sendMessage(ago + plain(text))

    def _report(self, text: str) -> None:
        self._outbox.send(Message("tracker", text.strip(), self._clock.now_s()))


def _connect(pylink: Any, address: str) -> Any:
    if not address:  # pylink would fall back on an address of its own
        raise GazerigError("The rig does not say where the EyeLink is. Set tracker.address.")
    try:
        return pylink.EyeLink(address)
    except RuntimeError as error:
        raise GazerigError(
            f"No EyeLink answers at {address} ({error}). Start the program on its PC, and check "
            "the cable and this computer's own address on that network."
        ) from None
