"""Kills real, windowed runs at random moments, and checks that each opens and resumes.

    python benchmarks/kills.py [--kills 200] [--at-once 2]

A session is killed again and again until a resumption outlives its moment. One kill in six is
aimed at the conversion to HDF5. The participant is simulated; the display is Xvfb.
"""

import argparse
import random
import subprocess
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import psutil
from bench import quick_protocol, run_command, simulated_rig

import gazerig
from gazerig.runtime.verify import verify
from gazerig.stimuli.generated import moving_discs, write_clip

CLIPS, LATEST_KILL_S = 4, 9


def run_and_kill(command, out, rng):
    """When it began and was killed, and whether while converting; None if it ended first."""
    xvfb = ["xvfb-run", "-a", "-s", "-screen 0 320x240x24 -nolisten tcp -noreset"]
    with subprocess.Popen([*xvfb, *command], stdout=subprocess.PIPE, text=True) as shell:
        assert any(line.startswith("Recording to") for line in shell.stdout), "it did not start"
        began_s = time.perf_counter()
        (runner,) = (p for p in psutil.Process(shell.pid).children() if "gazerig" in p.cmdline())
        workers = runner.children(recursive=True)
        due_s = time.perf_counter() + (
            rng.uniform(0, LATEST_KILL_S) if rng.random() > 1 / 6 else 99
        )
        is_converting = False
        while time.perf_counter() < due_s and shell.poll() is None:
            time.sleep(0.005)
            if not is_converting and any(out.glob("*/.*.partial")):
                is_converting, due_s = True, time.perf_counter() + rng.uniform(0, 0.1)
        try:
            runner.kill()
        except psutil.NoSuchProcess:
            return None
        killed_s = time.perf_counter()
        shell.communicate()
    _, left = psutil.wait_procs(workers, timeout=2)
    assert all(p.status() == psutil.STATUS_ZOMBIE for p in left), f"{left} outlived the runner"
    return began_s, killed_s, is_converting


def one_session(files, out, kills, seed):
    rng, resume = random.Random(seed), []
    while True:
        kill = run_and_kill(run_command(*files, out, *resume), out, rng)
        (session,) = gazerig.load_all(out)
        if kill:
            began_s, killed_s, is_converting = kill
            part = session.table("segments").iloc[-1]
            last_s = max(began_s, session.samples.time_s.max())
            lost_s = killed_s - last_s if part.outcome == "crashed" else 0.0
            kills.append((lost_s, is_converting))
            print(
                f"kill {len(kills)}: {part.outcome}, {lost_s * 1e3:.0f} ms of gaze lost", flush=True
            )
        if session.info.outcome == "completed":
            break
        resume = ["--resume"]
    shown = session.trials.dropna(subset="onset_s")
    assert sorted(shown.planned) == list(range(CLIPS)), session.trials
    assert not verify(session).differences, verify(session).differences


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--at-once", type=int, default=2)
    arguments, kills = parser.parse_args(), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        for n in range(CLIPS):
            frames = (np.ascontiguousarray(rgb[::2, ::2]) for rgb in moving_discs(30, n))
            write_clip(folder / "clips" / f"{n}.mpg", frames)
        settings = {"stimuli": {"source": "clips"}, "parameters": {"cross_blink_s": 0.1}}
        files = quick_protocol(folder, saliency={}, **settings), simulated_rig(folder, (320, 240))

        def keep_going(lane):
            sessions = 0
            while len(kills) < arguments.kills:
                one_session(files, folder / f"{lane}-{sessions}", kills, f"{lane}-{sessions}")
                sessions += 1
            return sessions

        with ThreadPoolExecutor(arguments.at_once) as pool:
            sessions = sum(pool.map(keep_going, range(arguments.at_once)))
    lost_s, converting = np.array(kills).T
    print(
        f"{len(kills)} kills, {converting.sum():.0f} of them while converting. Every one opened, "
        f"and all {sessions} sessions were resumed to the end and verified. Gaze lost: median "
        f"{np.median(lost_s[lost_s > 0]) * 1e3:.0f} ms, most {lost_s.max() * 1e3:.0f} ms."
    )


if __name__ == "__main__":
    main()
