import json
import shutil
from types import SimpleNamespace

import pytest
from clip_files import moving_square, write_clip
from typer.testing import CliRunner

from gazerig.cli.app import app
from gazerig.core.errors import GazerigError
from gazerig.runtime.check import check, checked_study

WRONG_RATE = {"faults": {"refresh_hz": 144}}


def said(findings, level):
    return "\n".join(finding.text for finding in findings if finding.level == level)


def test_a_sound_study_is_described_and_nothing_is_written(lab):
    lab.clips(2, fps=25)
    files = lab.files()
    before = set(lab.folder.rglob("*"))
    findings = check(*files, None, mock=True)
    assert said(findings, "problem") == ""
    for fact in ("2 x clip of 64x48 px", "2 to 3 a frame", "Trials: 2", "240 Hz", "decodes", "MB"):
        assert fact in said(findings, "ok")
    assert set(lab.folder.rglob("*")) == before


def test_problems_of_files_and_devices_come_together(lab):
    lab.images(1)
    (lab.stimuli / "broken.png").write_bytes(b"no picture")
    files = lab.files(protocol={"calibration": "gone.toml"}, rig=WRONG_RATE)
    with pytest.raises(GazerigError) as raised:
        checked_study(*files, None, mock=True)
    for report in (said(check(*files, None, mock=True), "problem"), str(raised.value)):
        assert all(cause in report for cause in ("broken.png", "gone.toml", "144.00 Hz"))


def test_live_every_missing_device_is_named(lab, monkeypatch):
    monkeypatch.setattr("gazerig.runtime.rigs.has_display", lambda: False)
    trigger = {"kind": "serial", "port": str(lab.folder / "no box")}
    rig = {"observer": None, "tracker": {"port": str(lab.folder / "no cable")}, "trigger": trigger}
    problems = said(check(*lab.files("yield CROSS", rig=rig), None, mock=False), "problem")
    assert all(cause in problems for cause in ("no display", "no box", "no cable"))


def test_damage_in_the_middle_of_a_clip_is_found(lab):
    path = write_clip(lab.stimuli / "clip.mp4", moving_square(90), "libx264")
    data = bytearray(path.read_bytes())
    data[-900:-600] = b"\xff" * 300
    path.write_bytes(data)
    assert "clip.mp4" in said(check(*lab.files(), None, mock=True), "problem")


def test_a_stimulus_partly_off_the_screen_is_a_warning_here_and_in_the_run(lab):
    lab.images(1)
    protocol = {"stimuli": {"x_px": 620}}
    findings = check(*lab.files(protocol=protocol), None, mock=True)
    assert "Partly off the screen: image001.png" in said(findings, "warning")
    assert "Partly off" in lab.run("yield CROSS", protocol).info.warnings[0]


def test_a_run_without_room_is_refused_with_its_other_problems(lab, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1 << 20))
    with pytest.raises(GazerigError, match=r"(?s)Free some space.*144"):
        lab.run("yield CROSS", rig=WRONG_RATE)
    assert not lab.out.exists()


@pytest.mark.parametrize(("rig", "status"), [({}, 0), (WRONG_RATE, 1)])
def test_the_command(lab, rig, status):
    protocol, rig = lab.files("yield CROSS", rig=rig)
    arguments = ["check", str(protocol), "--rig", str(rig), "--mock"]
    plain, as_json = (CliRunner().invoke(app, arguments + more) for more in ([], ["--json"]))
    assert plain.exit_code == as_json.exit_code == status
    levels = [line.split()[0] for line in plain.output.splitlines()[:-1]]
    assert sorted(levels) == sorted(finding["level"] for finding in json.loads(as_json.output))
    assert ("Ready to run." in plain.output) == (status == 0)
