"""Real runs in a window, with the ISCAN driver and every worker, killed and resumed."""

import os
import signal
import subprocess
import time
from contextlib import contextmanager, suppress

import numpy as np
import psutil
from labs import GAZERIG, gaze_error_deg, needs_posix, needs_xvfb, on_xvfb, wait_until

import gazerig
from gazerig.runtime.verify import verify
from gazerig.sessions import folders
from gazerig.sessions.segment import Segment

pytestmark = [needs_posix, needs_xvfb]
SMALL = {"screen": {"width_px": 320, "height_px": 240}}
BRISK = {"parameters": {"cross_blink_s": 0.1}, "farewell": ""}


@contextmanager
def running_until(lab, files, line, *more):
    """Yields the runner's process once it has printed a line; then checks that nothing is left."""
    arguments = ["run", files[0], "--rig", files[1], "--participant", "P01", "--out", lab.out]
    command = on_xvfb(*GAZERIG, *arguments, *more)
    with subprocess.Popen(command, stdout=subprocess.PIPE, encoding="utf-8") as shell:
        assert any(printed.startswith(line) for printed in shell.stdout)
        (runner,) = (p for p in psutil.Process(shell.pid).children() if "gazerig" in p.cmdline())
        workers = runner.children(recursive=True)
        yield runner, {p.pid: p for p in workers}
        shell.communicate(timeout=100)
    wait_until(lambda: not any(map(is_alive, workers)))


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def test_a_run_is_killed_stopped_and_loses_its_decoder_and_still_completes(lab):
    lab.clips(count=5, frames=45)
    files = lab.files(protocol=BRISK | {"saliency": {}}, rig=SMALL)

    with running_until(lab, files, "Trial 2") as (runner, _):
        # What a kill would lose is seen at many instants, since at any one the machine may stall.
        (journal,) = folders.journals(next(lab.out.iterdir()))
        kill_s, at_risk_s = time.perf_counter() + 1.6, []
        while (now_s := time.perf_counter()) < kill_s:
            written = Segment.read(journal).samples
            at_risk_s.append(now_s - written["arrival_s"][-1])
            time.sleep(0.1)
        runner.kill()
    (session,) = gazerig.load_all(lab.out)
    assert session.info.outcome == "crashed"
    assert session.trials["outcome"][0] == "completed"
    assert np.median(at_risk_s) < 0.125  # as it would be if 0.25 s were written at a time
    assert np.isin(written["arrival_s"], session.samples["arrival_s"]).all()
    assert gaze_error_deg(session).mean() < 1

    with running_until(lab, files, "Trial", "--resume") as (runner, workers):
        for pid in (*workers, runner.pid):  # as a terminal does; the runner then ends the rest
            os.kill(pid, signal.SIGINT)
    assert gazerig.load(session.path).info.reason == "Stopped with Ctrl-C."

    with running_until(lab, files, "Calibration", "--resume") as (_, workers):
        max(
            workers.values(), key=lambda worker: worker.nice() == psutil.Process().nice() + 2
        ).kill()
    assert "The decoder died" in gazerig.load(session.path).info.reason

    with running_until(lab, files, "Trial", "--resume"):
        pass
    session = gazerig.load(session.path)
    assert session.info.outcome == "completed"
    assert session.trials.dropna(subset="onset_s")["planned"].tolist() == list(range(5))
    assert verify(session).differences == []


def test_a_kill_during_the_conversion_loses_nothing(lab):
    whole = lab.run("yield from show(BLANK, 1)")
    samples, stored = whole.samples, (whole.path / "session.h5").read_bytes()
    (whole.path / "session.h5").unlink()
    (whole.path / ".session.h5.1.partial").write_bytes(stored[:9000])
    session = gazerig.load(whole.path)
    assert session.info.outcome == "completed" and session.samples.equals(samples)
    assert not list(whole.path.glob("*.partial"))


def test_a_real_trackers_run_is_refused_on_an_unlocked_display_with_every_other_problem(lab):
    rig = SMALL | {"observer": None, "tracker": {"port": str(lab.folder / "no-such-port")}}
    protocol, rig = lab.files("yield CROSS", rig=rig)
    command = on_xvfb(
        *GAZERIG, "run", protocol, "--rig", rig, "--participant", "1", "--out", lab.out
    )
    result = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=100)
    assert result.returncode == 1 and not lab.out.exists()
    for cause in ("not locked to its retrace", "cannot be opened"):
        assert cause in result.stdout + result.stderr
