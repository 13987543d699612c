"""The saliency model's speed: a frame beside its authors' C program, and the whole command.

    python benchmarks/saliency_speed.py

The clip is synthetic: a pan across a generated texture, as 640x480 MPEG-1 at 5 Mbit/s.
"""

import os
import runpy
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import av
import cv2
import numpy as np
from bench import SHARED

from gazerig.core.parallel import core_count
from gazerig.saliency import VideoModel, warm_up

LONG_FRAMES = 6000
# Runs the command, and then prints its own peak memory where Linux reports it.
COMMAND = """
import atexit, pathlib
from gazerig.cli.app import main
status = pathlib.Path("/proc/self/status")
atexit.register(lambda: status.exists() and print(status.read_text().split("VmHWM:")[1].split()[0]))
main()
"""


def panning_frames(count):
    rng = np.random.default_rng(0)
    layers = [
        cv2.resize(rng.random((n, n, 3), np.float32), (1600, 800)) / n**0.5 for n in (8, 32, 128)
    ]
    scene = cv2.normalize(sum(layers), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    for n in range(count):
        x, y = round(480 + 470 * np.sin(n / 150)), round(160 + 150 * np.sin(n / 90))
        yield scene[y : y + 480, x : x + 640].copy()


def write_clip(path, count):
    with av.open(path, "w") as container:
        stream = container.add_stream("mpeg1video", 30, width=640, height=480, bit_rate=5_000_000)
        for rgb in panning_frames(count):
            container.mux(stream.encode(av.VideoFrame.from_ndarray(rgb)))
        container.mux(stream.encode())
    return path


def frame_ms():
    frames, model, times_s = list(panning_frames(6)), VideoModel(640, 480), []
    for n in range(200):
        start = time.perf_counter()
        model.feed(frames[n % 6])
        times_s.append(time.perf_counter() - start)
    return statistics.median(times_s) * 1e3


def report_frame():
    if not (SHARED / "rig/yardstick.py").is_file():
        print(f"A 640x480 frame: {frame_ms():.2f} ms. No comparison: set GAZERIG_SHARED.")
        return
    rig = runpy.run_path(SHARED / "rig/yardstick.py")
    pairs = [(frame_ms(), rig["yardstick_ms"]()) for _ in range(9)]
    yardsticks = statistics.median(ours / yardstick for ours, yardstick in pairs)
    print(
        f"A 640x480 frame, five channels, one thread: {statistics.median(p[0] for p in pairs):.2f} "
        f"ms = {yardsticks:.2f} yardsticks (Envision: {rig['ENVISION']}, "
        f"{rig['ENVISION'] / yardsticks:.1f} times as long)"
    )


def run_command(clip, folder):
    """Wall time, and peak memory in MB if known, with no maps cached."""
    scratch = Path(tempfile.mkdtemp(dir=folder))
    # An installed package has its bytecode compiled, whatever this shell's settings.
    environment = os.environ | {
        "GAZERIG_CACHE": str(scratch),
        "NUMBA_CACHE_DIR": str(folder / "kernels"),
        "PYTHONPYCACHEPREFIX": str(folder / "bytecode"),
        "PYTHONDONTWRITEBYTECODE": "",
    }
    command = [sys.executable, "-c", COMMAND, "saliency", clip, "--out", scratch / "maps.h5"]
    start = time.perf_counter()
    done = subprocess.run(command, env=environment, check=True, capture_output=True, text=True)
    peak_kb = done.stdout.split()[-1]
    return time.perf_counter() - start, f"{int(peak_kb) / 1e3:.0f} MB" if peak_kb.isdigit() else "?"


def report_command(folder):
    one = write_clip(folder / "one.mpg", 1)
    print(f"The first command ever, compiling: {run_command(one, folder)[0]:.1f} s")
    start_s = statistics.median(run_command(one, folder)[0] for _ in range(3))
    print(f"A command for one frame, from start to exit: {start_s:.2f} s")
    for count in (LONG_FRAMES // 6, LONG_FRAMES):
        wall_s, peak = run_command(write_clip(folder / f"{count}.mpg", count), folder)
        print(
            f"{count} frames to HDF5 on {core_count()} cores: {count / wall_s:.0f} frames/s, or "
            f"{count / (wall_s - start_s):.0f} without the start; peak memory {peak}"
        )


if __name__ == "__main__":
    warm_up(print)
    report_frame()
    with tempfile.TemporaryDirectory() as name:
        report_command(Path(name))
