"""The simulated observer, judged by its true gaze."""

import numpy as np
import pytest
from labs import shipped

from gazerig.core.devices import SaliencyMap
from gazerig.core.screen import Rect
from gazerig.hardware.settings import RigSettings
from gazerig.hardware.simulated.camera import SimulatedIscan
from gazerig.hardware.simulated.observer import View

WHOLE = Rect(0, 0, 640, 480)


def watched(view_at, seconds, **observer):
    rig = RigSettings.model_validate(shipped("hardware/simulated.toml") | {"observer": observer})
    iscan = SimulatedIscan(rig, "seed", 0.0)
    for time_s in np.arange(0, seconds, 1 / 60):
        iscan.reads_until(time_s)
        iscan.see(view_at(time_s))
    truth = iscan.take_true_gaze()
    return truth["time_s"], *rig.screen.to_deg(truth["x_px"], truth["y_px"])


def salient_at(column):
    def view(time_s):
        values = np.zeros((30, 40))
        values[8, column(time_s)] = 1
        return View(time_s, None, WHOLE, True, (), SaliencyMap(1, 0, False, values, WHOLE))

    return view


def test_saccades_have_a_latency_and_a_main_sequence():
    def view(time_s):
        return View(time_s, (207 if int(time_s) % 2 else 433, 240), None, False, (), None)

    time_s, x_deg, _ = watched(view, 30)
    speed_deg_s = np.abs(np.gradient(x_deg, time_s))[240:6960].reshape(28, 240)
    latencies_s = (speed_deg_s > 30).argmax(axis=1) / 240
    assert np.median(latencies_s) == pytest.approx(0.2, abs=0.03)
    assert latencies_s.std() > 0.015
    assert 350 < np.median(speed_deg_s.max(axis=1)) < 500  # for 10 degrees, in people


def test_with_no_pull_the_picture_changes_nothing():
    left, right = (watched(salient_at(lambda _, c=c: c), 5, saliency_pull=0) for c in (3, 36))
    assert np.array_equal(left, right)


def test_with_full_pull_it_pursues_what_is_salient():
    time_s, x_deg, y_deg = watched(salient_at(lambda t: int(4 + 6 * t)), 5, saliency_pull=1)
    assert np.median(y_deg) == pytest.approx(-4.6, abs=0.5)
    velocity_deg_s = np.gradient(x_deg, time_s)[240:]
    assert np.mean(velocity_deg_s[np.abs(velocity_deg_s) < 20]) > 1
