import os
import select
import sys
from contextlib import ExitStack, closing
from types import SimpleNamespace

import pytest
from labs import needs_posix

from gazerig.core.clock import Clock, VirtualClock
from gazerig.core.devices import Flip, Shown
from gazerig.core.errors import GazerigError
from gazerig.core.scene import Media, Picture, Scene
from gazerig.core.screen import Rect, Screen
from gazerig.hardware import triggers
from gazerig.hardware.mock_display import MockDisplay
from gazerig.hardware.photodiode import Patched
from gazerig.hardware.settings import PhotodiodeSettings, TriggerSettings

ITTI = {"idle": 255, "active": 0, "until": "trial_end"}


def through_a_terminal(flips, **settings):
    """What the far end of the port got, and what was logged. A flip is (marker, trial)."""
    terminal, port = os.openpty()
    clock, rows, heard = Clock(), [], b""
    recorder = SimpleNamespace(row=lambda table, **values: rows.append(values))
    settings = TriggerSettings(kind="serial", port=os.ttyname(port), **settings)
    with closing(triggers.Trigger(settings, clock)) as trigger:
        trigger.check()
        with trigger.keeping(recorder):
            for marker, trial in flips:
                flip = Flip(0, clock.now_s(), 0, 0, True)
                trigger.on_flip(Shown(Scene(), flip, True, marker, trial, None))
                while marker and settings.until == "pulse" and len(rows) < 2 * trial:
                    trigger.log()
    while select.select([terminal], [], [], 0.05)[0]:
        heard += os.read(terminal, 99)
    os.close(terminal)
    os.close(port)
    return heard, rows


@needs_posix
def test_pulses_reach_the_port_and_are_logged():
    heard, rows = through_a_terminal([(7, 1), (None, 1), (100, 2)], pulse_s=0.01)
    assert list(heard) == [0, 7, 0, 100, 0]
    assert [(row["value"], row["marker"]) for row in rows] == [(7, 7), (0, -1), (100, 100), (0, -1)]
    assert rows[0]["time_s"] > rows[0]["flip_s"]
    assert rows[1]["time_s"] - rows[0]["time_s"] >= 0.01


@needs_posix
def test_an_active_low_port_is_never_zeroed_at_the_start_nor_left_active():
    heard, rows = through_a_terminal([(1, 1), (None, 1), (None, -1), (1, 2)], **ITTI)
    assert list(heard) == [255, 0, 255, 0, 255]
    assert [row["value"] for row in rows] == [0, 255, 0, 255]


@needs_posix
def test_a_box_that_takes_lines_and_resets_itself():
    heard, _ = through_a_terminal([(12, 1), (3, 1)], encoding="line", until="next")
    assert heard == b"0\n12\n3\n"


def test_the_parallel_port_is_given_its_address_and_its_idle_value(monkeypatch):
    calls = []

    def port(address):
        calls.append(address)
        return SimpleNamespace(setData=calls.append)

    psychopy = SimpleNamespace(parallel=SimpleNamespace(ParallelPort=port))
    monkeypatch.setitem(sys.modules, "psychopy", psychopy)
    triggers._open(TriggerSettings(kind="parallel", port="0x378", **ITTI), ExitStack())(0)
    assert calls == [0x378, 255, 0]


def test_a_missing_port_is_named_with_its_remedy(tmp_path):
    with pytest.raises(GazerigError, match=r"nothing.* cannot be opened.*cable"):
        triggers._open(TriggerSettings(kind="serial", port=str(tmp_path / "nothing")), ExitStack())


def test_ittis_trigger_is_held_from_the_blinking_cross_to_the_end_of_the_trial(lab):
    lab.clips(2, frames=6)
    session = lab.run(rig={"trigger": {"kind": "parallel", "port": "unused", **ITTI}})
    levels, marked = session.table("triggers"), session.table("scenes").query("marker == 1")
    assert levels.value.tolist() == [0, 255, 0, 255]
    assert levels.time_s[::2].tolist() == pytest.approx(marked.groupby("trial").onset_s.min())
    assert levels.time_s[1::2].tolist() == pytest.approx(session.trials.end_s.tolist())


@pytest.mark.parametrize(
    ("white_with", "colours"),
    [("stimulus", "black black white black white"), ("marker", "black white black black black")],
)
def test_the_photodiodes_patch(white_with, colours):
    drawn, display = [], MockDisplay(VirtualClock(), 60, 0.001)
    display.show = lambda scene: drawn.append(scene.items[-1])
    screen = Screen(width_px=640, height_px=480, px_per_deg=20)
    settings = PhotodiodeSettings(corner="bottom right", size_deg=2, white_with=white_with)
    clip = Picture(Media("clip", "", 8, 8, 3, 0.1), Rect(0, 0, 8, 8))
    for scene in (Scene(), Scene(marker=1), *(Scene(clip, frame=n) for n in range(3))):
        Patched(display, settings, screen).show(scene)
    assert [box.color for box in drawn] == colours.split()
    assert {(box.at_px, box.width_deg) for box in drawn} == {((620, 460), 2)}
