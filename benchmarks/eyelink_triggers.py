"""Both protocols on the simulated EyeLink, and triggers against an emulated photodiode.

    python benchmarks/eyelink_triggers.py [eyelink] [triggers]

Linux only; about four minutes. It needs rig/monitor below GAZERIG_SHARED. Everything here is
simulated: the figures describe the software, and no real tracker, port or screen.
"""

import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np

import gazerig
from gazerig.hardware.priority import real_time
from gazerig.runtime.lab import init_lab
from gazerig.runtime.verify import verify

RIG = Path(os.environ.get("GAZERIG_SHARED", Path(__file__).parents[2] / "shared")) / "rig"
REFRESH_HZ = 60.27
EYELINK = '[tracker]\nkind = "eyelink"\nrate_hz = {}\neyes = "both"\ncalibration_type = "HV5"\n'
FLICKER = """
from gazerig.core.scene import Box, Scene
from gazerig.experiment.helpers import BLANK, show

def run_trial(trial):
    for number in range(300):
        yield from show(Scene(Box(None, 5, 5), marker=1 + number % 100), 0.033)
        yield from show(BLANK, 0.033)
"""
CONTROL = """
import sys
from psychopy import visual
from gazerig.hardware.priority import real_time

with real_time():
    window = visual.Window((640, 480), checkTiming=False)
    for _ in range(int(sys.argv[1])):
        window.flip()
"""


def on_monitor(lab, *command):
    """Run Python on the emulated monitor, and return what its photodiode saw."""
    from photodiode import swaps

    log = lab / "seen.log"
    monitor = [RIG / "monitor", str(REFRESH_HZ), "640x480", log]
    done = subprocess.run([*monitor, sys.executable, *command], capture_output=True, text=True)
    if done.returncode:
        sys.exit(done.stdout + done.stderr)
    return list(swaps(log))


def run(lab, protocol, devices, participant):
    screen = (lab / "hardware/simulated.toml").read_text(encoding="utf-8").split("[tracker]")[0]
    (rig := lab / "hardware/benchmark.toml").write_text(screen + devices, encoding="utf-8")
    options = [
        "--rig",
        rig,
        "--participant",
        participant,
        "--out",
        lab / participant,
        "--seed",
        "1",
    ]
    seen = on_monitor(lab, "-m", "gazerig", "run", lab / "experiment" / protocol, *options)
    return gazerig.load_all(lab / participant)[0], seen


def eyelink(lab):
    print("protocol        rate  samples  lost  stimulus flips  missed  replays  analyses")
    for protocol in ("itti2005", "parkhurst2002"):
        # Two stimuli and a few fresh points, to keep within the time.
        listed = lab / "stimuli" / f"demo-{'clips' if protocol == 'itti2005' else 'images'}.csv"
        listed.write_text("".join(listed.read_text("utf-8").splitlines(True)[:3]), "utf-8")
        procedure = lab / "calibration" / f"{protocol}.toml"
        procedure.write_text(procedure.read_text("utf-8").replace("= 10\n", "= 3\n"), "utf-8")
        for rate_hz in (1000, 2000):
            devices = EYELINK.format(rate_hz) + "[observer]\n"
            session, _ = run(lab, f"{protocol}.toml", devices, f"{protocol[:4]}{rate_hz}")
            samples, frames = session.samples, session.frames
            # The truth is written as the fake sees the eye, before its link.
            lost = 2 * len(session.table("true_gaze")) - (samples.missing != "link lost").sum()
            shown = frames.stimulus_frame >= 0
            missed = frames.missed[shown | shown.shift(fill_value=False)].sum()
            recipe, out = lab / "analysis" / f"{protocol}.toml", lab / f"{protocol}-{rate_hz}"
            command = [sys.executable, "-m", "gazerig", "analyze", recipe, session.path]
            analysed = subprocess.run([*command, "--out", out], capture_output=True)
            print(
                f"{protocol:14} {rate_hz:5} {len(samples):8} {lost:5} {shown.sum():15} {missed:7}"
                f"  {not verify(session).differences!s:7}  {analysed.returncode == 0}"
            )
    retraces = [retrace for retrace, *_ in on_monitor(lab, "-c", CONTROL, "700")[100:]]
    print(f"control, which only flips: {(np.diff(retraces) - 1).sum()} missed in {len(retraces)}")


def listen(terminal, arrivals):
    with real_time(level=4):
        while data := os.read(terminal, 1):
            arrivals.put((time.clock_gettime(time.CLOCK_MONOTONIC), data[0]))


def triggers(lab):
    (lab / "experiment/flicker.py").write_text(FLICKER, encoding="utf-8")
    protocol = 'paradigm = "flicker.py"\ncalibration = "../calibration/examples.toml"\n'
    (lab / "experiment/flicker.toml").write_text(protocol, encoding="utf-8")
    terminal, port = os.openpty()
    forked = multiprocessing.get_context("fork")
    arrivals = forked.SimpleQueue()
    listener = forked.Process(target=listen, args=(terminal, arrivals), daemon=True)
    listener.start()
    trigger = f'[trigger]\nkind = "serial"\nport = "{os.ttyname(port)}"\n'
    session, seen = run(lab, "flicker.toml", f"{EYELINK.format(1000)}[observer]\n{trigger}", "T1")
    heard = []
    while not arrivals.empty():
        heard.append(arrivals.get())
    listener.kill()
    is_lit = np.array([row[280:360, 0].min() > 250 for *_, row in seen])
    onsets_s = np.array([ns for _, ns, *_ in seen])[1:][is_lit[1:] & ~is_lit[:-1]] / 1e9
    times_s, values = np.array(heard[1:]).T  # the first sets the port idle
    assert values[::2].tolist() == [1 + number % 100 for number in range(len(onsets_s))]
    flips_s, written_s = session.table("triggers")[["flip_s", "time_s"]].to_numpy()[::2].T
    for name, found_s in (
        ("after the photodiode's retrace", times_s[::2] - onsets_s),
        ("of that, until the flip returned", flips_s - onsets_s),
        ("then, until it was written", written_s - flips_s),
        ("pulse width, for 5 ms", times_s[1::2] - times_s[::2]),
    ):
        median, high, worst = np.quantile(found_s, [0.5, 0.99, 1]) * 1e3
        print(f"{len(found_s)} triggers, {name}: {median:.2f} ms, 99% {high:.2f}, max {worst:.2f}")


if __name__ == "__main__":
    if sys.platform != "linux" or not (RIG / "monitor").exists():
        print(f"Skipped: this needs Linux, and the emulated monitor (not found in {RIG}).")
        sys.exit()
    sys.path.append(str(RIG))
    with tempfile.TemporaryDirectory() as scratch:
        init_lab(Path(scratch))
        for part in (triggers, eyelink):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
