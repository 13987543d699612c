"""Both protocols on the simulated EyeLink, and triggers against an emulated photodiode.

    python benchmarks/eyelink_triggers.py [eyelink] [triggers]

Linux only; about four minutes. It needs rig/monitor below GAZERIG_SHARED. Everything here is
simulated: the figures describe the software, and no real tracker, port or screen.
"""

import multiprocessing
import os
import subprocess
import sys
import time
from pathlib import Path

import bench
import numpy as np

import gazerig
from gazerig.hardware.priority import real_time
from gazerig.runtime.lab import init_lab
from gazerig.runtime.verify import verify

REFRESH_HZ, SIZE_PX = 60.27, (640, 480)
EYELINK = '[tracker]\nkind = "eyelink"\nrate_hz = {}\neyes = "both"\ncalibration_type = "HV5"\n'
FLICKER = """
from gazerig.core.scene import Box, Scene
from gazerig.experiment.helpers import BLANK, show

def run_trial(trial):
    for number in range(300):
        yield from show(Scene(Box(None, 5, 5), marker=1 + number % 100), 0.033)
        yield from show(BLANK, 0.033)
"""
photodiode = bench.rig_module("photodiode")


def run(lab, protocol, devices, name):
    """A session on the emulated monitor, and what its photodiode saw."""
    screen = (lab / "hardware/simulated.toml").read_text(encoding="utf-8").split("[tracker]")[0]
    (rig := lab / "hardware/benchmark.toml").write_text(screen + devices, encoding="utf-8")
    command = bench.run_command(lab / "experiment" / protocol, rig, lab / name, "--seed", 1)
    command = bench.on_monitor(REFRESH_HZ, SIZE_PX, lab / "seen.log", *command)
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
    return gazerig.load_all(lab / name)[0], list(photodiode.swaps(lab / "seen.log"))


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
            command = [*bench.GAZERIG, "analyze", recipe, session.path]
            analysed = subprocess.run([*command, "--out", out], capture_output=True)
            print(
                f"{protocol:14} {rate_hz:5} {len(samples):8} {lost:5} {shown.sum():15} {missed:7}"
                f"  {not verify(session).differences!s:7}  {analysed.returncode == 0}"
            )
    missed = bench.missed_by_control(REFRESH_HZ, SIZE_PX, 2400, lab / "seen.log")
    print(f"control, which only flips: {missed} missed in 2400")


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
    with bench.scratch_folder() as scratch:
        init_lab(Path(scratch))
        for part in (triggers, eyelink):
            if part.__name__ in (sys.argv[1:] or [part.__name__]):
                part(Path(scratch))
