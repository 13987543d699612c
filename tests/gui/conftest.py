"""The console's tests run on an X server of their own, where no stray key or click can reach."""

import os
import shutil
import subprocess

import pytest
from labs import Lab


@pytest.fixture(scope="session")
def display():
    if not shutil.which("Xvfb"):
        pytest.skip("needs Xvfb")
    command = ["Xvfb", "-displayfd", "1", "-screen", "0", "1366x768x24", "-nolisten", "tcp"]
    # It ends with its last client, this process: Qt aborts if its server goes first.
    server = subprocess.Popen(
        [*command, "-terminate"], stdout=subprocess.PIPE, stderr=subprocess.DEVNULL
    )
    return f":{int(server.stdout.readline())}"


@pytest.fixture(scope="session")
def qapp(display):
    from gazerig.gui.app import make_app

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DISPLAY", display)
        patch.setenv("QT_QPA_PLATFORM", "xcb")
        app = make_app()
    yield app


@pytest.fixture
def console_on(qtbot, display, monkeypatch, tmp_path):
    """Opens a console on a folder, as `gazerig gui` would there."""
    from gazerig.gui.lab import lab_around
    from gazerig.gui.window import Console

    monkeypatch.setenv("DISPLAY", display)
    monkeypatch.setenv("XDG_DATA_HOME", os.fspath(tmp_path / "data"))
    consoles = []

    def open_console(folder, session=None):
        consoles.append(console := Console(lab_around(folder)))
        console.open(session)
        with qtbot.waitExposed(console, timeout=60_000):
            console.show()
        console.activateWindow()
        qtbot.waitUntil(console.isActiveWindow, timeout=60_000)
        return console

    yield open_console
    for console in consoles:
        if (child := console.start.child) and child.process.poll() is None:
            child.process.kill()
            child.process.wait()
        console.hide()
        console.deleteLater()


@pytest.fixture(scope="session")
def recorded(tmp_path_factory):
    """Two mock sessions of two clips whose frames spell their number, each with a stall."""
    lab = Lab(tmp_path_factory.mktemp("recorded") / "läb")
    lab.clips(count=2, frames=45)
    protocol = {"stimuli": {"width_px": 640}, "order": {"shuffled": False}}
    rig = {"faults": {"stalls": [{"at_s": 6.3, "duration_s": 0.1}]}}
    lab.sessions = [
        lab.run("yield from play(trial.stimulus)", protocol, None, rig, participant=who, seed=seed)
        for seed, who in enumerate(("P01", "P02"))
    ]
    return lab
