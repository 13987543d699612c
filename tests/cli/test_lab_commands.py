"""The shipped lab folder, through the commands."""

import os
import subprocess
import sys

import pandas as pd
import pytest
from labs import CHECKOUT, gaze_error_deg, gazerig
from typer.testing import CliRunner

from gazerig import load_all
from gazerig.cli.app import app
from gazerig.runtime.lab import init_lab
from gazerig.runtime.run import run_session
from gazerig.runtime.study import read_study
from gazerig.runtime.verify import verify

EXAMPLES = sorted(path.stem for path in CHECKOUT.glob("experiment/*.py"))


@pytest.fixture(scope="module")
def shipped_lab(tmp_path_factory):
    init_lab(lab := tmp_path_factory.mktemp("shipped"))
    return lab


def mock_run(lab, protocol, rig="simulated", stimuli=None):
    files = lab / f"experiment/{protocol}.toml", lab / f"hardware/{rig}.toml"
    return run_session(read_study(*files, stimuli, mock=True), rig, lab / "sessions", seed=3)


def test_the_demo_runs_and_analyses_both_studies_with_no_display(tmp_path):
    environment = {name: value for name, value in os.environ.items() if name != "DISPLAY"}
    if sys.platform != "linux":
        pytest.skip("there is always a display here")
    result = gazerig("demo", "--out", tmp_path / "dé mo", env=environment)
    assert result.returncode == 0, result.stderr
    itti, parkhurst = load_all(tmp_path / "dé mo" / "sessions")
    assert [len(itti.trials), len(parkhurst.trials)] == [3, 6]
    assert len(parkhurst.calibration_points.query("role == 'validation'")) == 10
    assert parkhurst.trials["shown_s"].tolist() == pytest.approx([301 / 60.27] * 6)
    assert (parkhurst.table("drift_checks")["problem"] == "").sum() == 6
    for session in (itti, parkhurst):
        assert session.info.simulated and gaze_error_deg(session).mean() < 0.3
        assert (session.path / "report" / "report.html").is_file()
    for name in ("itti2005", "parkhurst2002"):
        report = tmp_path / "dé mo" / "results" / name / "report.html"
        assert str(report) in result.stdout and "imulated" in report.read_text("utf-8")


@pytest.mark.parametrize("name", EXAMPLES)
def test_each_example_is_short_runs_and_verifies(shipped_lab, name):
    assert len((shipped_lab / f"experiment/{name}.py").read_text("utf-8").splitlines()) < 60
    session = mock_run(shipped_lab, name)
    trials = session.trials.query("outcome == 'completed'")
    assert session.info.outcome == "completed" and len(trials) >= 6
    assert verify(session).differences == []
    if name == "antisaccade":
        assert trials["correct"].all() and trials["latency_s"].between(0.1, 0.45).all()
    if name == "saliency_probe":
        for trial in trials.query("place == 'peak'").itertuples():
            values = session.online_maps(trial.trial).maps[int(trial.map_frame)]
            assert values[int(trial.probe_y_px // 16), int(trial.probe_x_px // 16)] == values.max()


@pytest.mark.parametrize("rig", sorted(path.stem for path in CHECKOUT.glob("hardware/*.toml")))
def test_each_rig_serves_a_mock_run(shipped_lab, rig):
    session = mock_run(shipped_lab, "antisaccade", rig)
    assert session.info.outcome == "completed" and session.info.simulated


def test_init_keeps_what_a_lab_has_edited(shipped_lab):
    (edited := shipped_lab / "analysis" / "itti2005.toml").write_text("# ours")
    result = CliRunner().invoke(app, ["init", str(shipped_lab)])
    assert result.exit_code == 0 and edited.read_text() == "# ours"


def test_listen_saves_samples_and_bytes(tmp_path):
    files = ["--out", tmp_path / "heard.csv", "--raw", tmp_path / "heard.bin"]
    arguments = ["listen", "--rig", CHECKOUT / "hardware/simulated.toml", "--seconds", 1, *files]
    assert "simulated samples" in gazerig(*arguments).stdout
    heard = pd.read_csv(tmp_path / "heard.csv")
    assert list(heard)[:4] == ["time_s", "raw_x", "raw_y", "pupil"]
    assert heard["time_s"].diff().median() == pytest.approx(1 / 240, rel=0.03)
    assert (tmp_path / "heard.bin").read_bytes().count(b"DD") >= len(heard) > 200
    assert "exists" in gazerig(*arguments).stderr


def test_bad_input_gives_one_message_and_no_traceback(tmp_path):
    (tmp_path / "session.h5").write_text("not HDF5")
    protocol, rig = CHECKOUT / "experiment/antisacade.toml", CHECKOUT / "hardware/simulated.toml"
    for arguments, message in (
        (["replay", tmp_path, "--verify"], "is damaged"),
        (["run", protocol, "--rig", rig, "--participant", "1", "--mock"], "Did you mean"),
    ):
        result = gazerig(*arguments)
        assert result.returncode == 1 and message in result.stderr
        assert "Traceback" not in result.stderr


def test_importing_and_mock_runs_load_nothing_heavy(shipped_lab):
    script = f"""
import sys, pathlib, gazerig
def loaded(): print(sorted({{"psychopy", "PyQt6", "numba", "pylink", "serial"}} & set(sys.modules)))
loaded()
from gazerig.runtime import run, study
lab = pathlib.Path({str(shipped_lab)!r})
files = lab / "experiment/antisaccade.toml", lab / "hardware/simulated.toml"
run.run_session(study.read_study(*files, None, True), "1", lab / "sessions")
loaded()
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stdout.split() == ["[]", "[]"], result.stderr
