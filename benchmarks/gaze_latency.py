"""From a sample's bytes being written to the retrace that shows it, by the photodiode.

    python benchmarks/gaze_latency.py [--hz 60] [--seconds 30]

A 240 Hz tracker on a pseudo-terminal sweeps a dot along the middle row, so that the dot's place
names the sample. Beside gazerig: the usual PsychoPy loop (read, draw, flip), and flips alone.
"""

import argparse
import struct
import subprocess
import sys
from pathlib import Path

import bench
import numpy as np

SIZE_PX = (640, 480)
STEPS, STEP_PX, LEFT_PX = 100, 5, 70
# The sweep is in pixels already, and cannot look at targets: this paradigm does without them.
PARADIGM = """
from gazerig.experiment import BLANK, Dot, show
def run_trial(trial, seconds: float):
    draw = lambda gaze_px: [Dot(gaze_px, color="red")] if gaze_px else []
    yield from trial.follow_gaze(show(BLANK, seconds), draw)
"""


def values(n):
    return 10 * (LEFT_PX + n % STEPS * STEP_PX), 2400, 880


def our_loop(folder, port, hz, seconds):
    from unittest import mock

    from gazerig.runtime.run import run_session
    from gazerig.runtime.study import Study, read_study

    (folder / "dot.py").write_text(PARADIGM)
    protocol = bench.quick_protocol(folder, paradigm="dot.py", parameters={"seconds": seconds})
    rig = bench.simulated_rig(folder, SIZE_PX, hz, observer=None, tracker={"port": port})

    def uncalibrated(*arguments, design=Study.design):
        return design(*arguments).model_copy(update={"needs_calibration": False})

    with mock.patch.object(Study, "design", uncalibrated):
        session = run_session(read_study(protocol, rig, None, mock=False), "bench", folder)
    assert session.info.outcome == "completed", session.info.reason
    print(
        f"  its own log: the sample's age is {session.frames['gaze_age_s'].median() * 1e3:.1f} ms"
    )


def usual_loop(folder, port, hz, seconds):
    import serial
    from psychopy import logging, visual

    from gazerig.hardware.priority import real_time

    logging.console.setLevel(logging.ERROR)
    with real_time():
        window = visual.Window(SIZE_PX, units="pix", checkTiming=False, allowGUI=False)
        dot = visual.Circle(window, radius=6, fillColor="red", lineColor=None)
        line, data = serial.Serial(port, 115_200, timeout=0), b""
        for _ in range(round(hz * seconds)):
            data = (data + line.read(4096))[-8:]
            if len(data) == 8:
                dot.pos = struct.unpack("<2x3h", data)[0] / 10 - SIZE_PX[0] / 2, 0
                dot.draw()
            window.flip()


def measure(loop, folder, hz, seconds):
    from pty_tracker import pty_tracker

    log = folder / "seen.log"
    with pty_tracker(values, 240.13) as (port, times_s):  # so that every phase of a frame is met
        command = [sys.executable, __file__, "--hz", hz, "--seconds", seconds, "--loop", loop]
        subprocess.run(bench.on_monitor(hz, SIZE_PX, log, *command, folder, port), check=True)
    written_s, latencies_ms, retraces = np.array(times_s)[:, 1], [], []
    for retrace, shown_ns, _, row in bench.rig_module("photodiode").swaps(log):
        if len(red := np.flatnonzero((row[:, 0] > 200) & (row[:, 1] < 60))):
            step = round((red.mean() + 0.5 - LEFT_PX) / STEP_PX)
            newest = written_s.searchsorted(shown_ns / 1e9) - 1
            latencies_ms.append(shown_ns / 1e6 - 1e3 * written_s[newest - (newest - step) % STEPS])
            retraces.append(retrace)
    latencies_ms, retraces = latencies_ms[30:], retraces[30:]  # the window has just opened
    print(
        f"{loop}: median {np.median(latencies_ms):.1f} ms, 99% within "
        f"{np.quantile(latencies_ms, 0.99):.1f} ms; "
        f"{(np.diff(retraces) - 1).sum()} retraces missed in {len(retraces)} flips."
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--hz", type=float, default=60)
    parser.add_argument("--seconds", type=float, default=30)
    parser.add_argument("--loop", nargs=3, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    timing, loops = (arguments.hz, arguments.seconds), {"gazerig": our_loop, "usual": usual_loop}
    if arguments.loop:
        name, folder, port = arguments.loop
        loops[name](Path(folder), port, *timing)
    else:
        bench.rig_module("photodiode")
        with bench.scratch_folder() as scratch:
            for name in loops:
                measure(name, Path(scratch), *timing)
            flips = round(arguments.hz * arguments.seconds)
            missed = bench.missed_by_control(
                arguments.hz, SIZE_PX, flips, Path(scratch, "seen.log")
            )
            print(f"flips alone: {missed} retraces missed in {flips} flips.")
