"""What the engine may count on from every tracker."""

from contextlib import contextmanager
from types import SimpleNamespace
from unittest import mock

import numpy as np
import pytest

from gazerig.core.clock import VirtualClock
from gazerig.core.devices import Shown, StartRecording
from gazerig.core.samples import RAW_SAMPLE, Missing
from gazerig.core.scene import Dot, Scene
from gazerig.runtime.rigs import open_rig
from gazerig.runtime.study import read_study

EYELINK = {"kind": "eyelink", "format": None, "channels": None}
TRACKERS = {
    "iscan binary": {"rate_hz": 240},
    "iscan ascii": {"rate_hz": 60, "format": "ascii"},
    "eyelink": EYELINK | {"rate_hz": 500},
    "eyelink binocular": EYELINK | {"rate_hz": 2000, "eyes": "both"},
    "mouse": {"rate_hz": 60},
}
TARGETS_PX = [(100, 240), (320, 240), (540, 240)]
FLIPS_EACH = 90


@contextmanager
def simulated(lab, tracker, clock):
    rig = {"tracker": tracker, "observer": {"blinks_per_min": 60}}
    with open_rig(read_study(*lab.files(rig=rig), None, mock=True), clock, "1") as opened:
        devices = opened.devices
        devices.ask_tracker(StartRecording(1))

        def flip(at_px, number):
            scene = Scene(Dot(at_px))
            shown = Shown(scene, devices.display.show(scene), True, None, 1, None)
            for listener in devices.listeners:
                listener(shown)

        yield devices.tracker, flip


@contextmanager
def mouse(clock):
    import pyglet

    pyglet.options["shadow_window"] = False
    inputs = pytest.importorskip("gazerig.hardware.window.inputs", exc_type=ImportError)
    handle = SimpleNamespace(height=480, push_handlers=id, dispatch_events=list)
    with mock.patch.object(inputs, "sys"):  # so that it asks nothing of an X server
        tracker = inputs.WindowInputs(handle, clock)

    def flip(at_px, number):
        clock.sleep_until(clock.now_s() + 1 / 60)
        tracker.on_mouse_motion(*at_px)
        act = tracker.on_mouse_press if number < 9 else tracker.on_mouse_release
        act(*at_px, inputs.mouse.RIGHT, 0)

    yield tracker, flip


@pytest.mark.parametrize("name", TRACKERS)
def test_the_contract(lab, name):
    clock, settings, reads = VirtualClock(), TRACKERS[name], []
    with mouse(clock) if name == "mouse" else simulated(lab, settings, clock) as (tracker, flip):
        for at_px in TARGETS_PX:
            for number in range(FLIPS_EACH):
                flip(at_px, number)
                before_s = clock.now_s()
                reads.append(samples := tracker.read())
                assert clock.now_s() == before_s, "reading never waits"
                assert samples.dtype == RAW_SAMPLE
                assert (samples["live_s"] <= samples["arrival_s"] + 1e-4).all()
                assert (samples["arrival_s"] <= before_s).all()

    samples = np.concatenate(reads[5:])
    assert (np.diff(samples["live_s"]) >= 0).all()
    eyes = np.unique(samples["eye"])
    assert len(eyes) == 1 + ("eyes" in settings)
    for eye in eyes:
        times_s = samples["live_s"][samples["eye"] == eye]
        assert np.diff(times_s) == pytest.approx(1 / settings["rate_hz"], abs=1e-4)
    assert set(samples["missing"]) - {Missing.TRACK_LOST} == {Missing.NO, Missing.BLINK}
    settled = [np.concatenate(reads[n * FLIPS_EACH :][40:FLIPS_EACH]) for n in range(3)]
    raw_x = [np.median(part["raw_x"][part["missing"] == Missing.NO]) for part in settled]
    left, right = np.diff(raw_x)
    assert abs(left) > 10 and right == pytest.approx(left, rel=0.15), "raw x follows the eye"
