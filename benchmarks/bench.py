"""What the benchmarks share: the public data, the emulated monitor, and scratch labs."""

import importlib
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
import tomlkit

CHECKOUT = Path(__file__).resolve().parents[1]
SHARED = Path(os.environ.get("GAZERIG_SHARED", CHECKOUT.parent / "shared")).resolve()
GAZERIG = [sys.executable, "-m", "gazerig"]
ITTI_LENGTHS = [930] * 49 + [919]  # 50 clips, 46,489 frames
QUICK_CALIBRATION = {
    "every_trials": 10_000,
    "targets": {"cross_s": 0, "target_s": 1.0, "columns": 2, "rows": 2},
    "limits": {"min_points": 4},
    "validation": {"points": 0},
}


def rig_module(name):
    """A module of the emulated rig. Without that, say so and stop."""
    if not (SHARED / "rig").is_dir():
        print(f"Skipped: needs the emulated monitor. Set GAZERIG_SHARED (not found at {SHARED}).")
        sys.exit()
    sys.path.append(str(SHARED / "rig"))
    return importlib.import_module(name)


def on_monitor(refresh_hz, size_px, log, *command):
    monitor = [SHARED / "rig" / "monitor", refresh_hz, "{}x{}".format(*size_px), log]
    return list(map(str, [*monitor, *command]))


def write_toml(path, table):
    path.write_text(tomlkit.dumps(table), encoding="utf-8")
    return path


def simulated_rig(folder, size_px=(640, 480), refresh_hz=60.27, **tables):
    """hardware/simulated.toml on another screen, with some tables changed or, with None, gone."""
    rig = tomlkit.parse((CHECKOUT / "hardware/simulated.toml").read_text("utf-8")).unwrap()
    width_px, height_px = size_px
    rig["screen"] |= {"width_px": width_px, "height_px": height_px}
    rig["screen"]["height_cm"] = rig["screen"]["width_cm"] * height_px / width_px
    rig["display"]["refresh_hz"] = refresh_hz
    rig |= {name: table and rig.get(name, {}) | table for name, table in tables.items()}
    return write_toml(folder / "rig.toml", {k: v for k, v in rig.items() if v is not None})


def quick_protocol(folder, **settings):
    write_toml(folder / "calibration.toml", QUICK_CALIBRATION)
    usual = {"paradigm": "itti2005", "calibration": "calibration.toml"}
    return write_toml(folder / "protocol.toml", usual | settings)


def run_command(protocol, rig, out, *more):
    arguments = ["run", protocol, "--rig", rig, "--participant", "bench", "--out", out, *more]
    return [*GAZERIG, *map(str, arguments)]


def watch_memory(command, **options):
    """Run a command. Returns rows of (seconds since its start, MB in it and its children)."""
    start_s, rows = time.perf_counter(), []
    with subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, **options) as process:
        while process.poll() is None:
            try:
                family = [parent := psutil.Process(process.pid), *parent.children(recursive=True)]
                megabytes = sum(member.memory_info().rss for member in family) / 1e6
            except psutil.Error:
                continue
            rows.append((time.perf_counter() - start_s, megabytes))
            with suppress(subprocess.TimeoutExpired):
                process.wait(0.05)
    assert process.returncode == 0, command
    return np.array([*rows, (time.perf_counter() - start_s, 0)])


def scratch_folder():
    """In memory where possible: the photodiode writes its log inside each flip."""
    return tempfile.TemporaryDirectory(dir="/dev/shm" if Path("/dev/shm").is_dir() else None)


def missed_by_control(refresh_hz, size_px, flips, log):
    """The retraces that a loop which only flips misses in as many flips."""
    control = [sys.executable, Path(__file__).with_name("flip_only.py"), *size_px, flips]
    subprocess.run(on_monitor(refresh_hz, size_px, log, *control), check=True)
    retraces = [retrace for retrace, *_ in rig_module("photodiode").swaps(log)][-flips:]
    return retraces[-1] - retraces[0] + 1 - flips


def numbered_clips(folder, size_px, fps, lengths, suffix):
    """Clips whose frames carry their number for the photodiode. Needs ffmpeg."""
    folder.mkdir()
    made = {}
    for index, frames in enumerate(lengths):
        path = folder / f"clip{index:02d}{suffix}"
        if frames in made:
            os.link(made[frames], path)
        else:
            rig_module("photodiode").write_clip(
                str(path), "{}x{}".format(*size_px), str(fps), frames
            )
            made[frames] = path
    return folder
