"""Times every command, the Python API and the console, on studies of several kinds and sizes.

    python benchmarks/everything.py [--only WORD]

Each study is generated and run as a mock, with a simulated observer. Times are seconds for the
whole command, on a compiled but otherwise empty cache; the last column is the most memory that any
took. It prints a Markdown table, and takes about a quarter of an hour.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import bench
import cv2
import numpy as np
import tomlkit

from gazerig.saliency import warm_up
from gazerig.stimuli.generated import clouds, moving_discs, write_clip

PYTHON = """
import sys, gazerig
session = gazerig.load(sys.argv[1])
session.samples, session.frames, session.trials, session.events
"""
CONSOLE = """
import os, pathlib, sys
from gazerig.gui import app
from gazerig.gui.window import Console
qt, console = app.make_app(), Console(None)
console.show(), console.open(pathlib.Path(sys.argv[1])), qt.processEvents()
os._exit(0)
"""
OWN_PARADIGM = """
from gazerig.experiment import BLANK, show
def run_trial(trial, seconds: float):
    yield from show(BLANK, seconds)
"""
BINOCULAR = {"kind": "eyelink", "rate_hz": 2000, "eyes": "both"}


def clips(folder, count, frames, size_px=(640, 480)):
    for n in range(count):
        resized = (cv2.resize(rgb, size_px) for rgb in moving_discs(frames, seed=n))
        is_itti = size_px == (640, 480)
        path = folder / "stimuli" / f"clip{n}{'.mpg' if is_itti else '.mp4'}"
        write_clip(path, resized, "mpeg1video" if is_itti else "libx264")
    return {"paradigm": "itti2005", "stimuli": {"source": "stimuli"}, "saliency": {}}, None


def photographs(folder, count):
    (folder / "stimuli").mkdir()
    for n in range(count):
        grain = np.random.default_rng(n).integers(0, 16, (3000, 4000, 1), np.uint8)
        photo = cv2.resize(clouds(n), (4000, 3000)) // 2 + grain
        cv2.imwrite(str(folder / "stimuli" / f"photo{n}.jpg"), photo)
    saliency = {"preset": "parkhurst2002"}
    return {
        "paradigm": "parkhurst2002",
        "stimuli": {"source": "stimuli"},
        "saliency": saliency,
    }, None


def own_trials(folder, count, seconds, tracker=None):
    (folder / "own.py").write_text(OWN_PARADIGM)
    settings = {"order": {"repeats": count}, "parameters": {"seconds": seconds}}
    return {"paradigm": "own.py", **settings}, tracker


STUDIES = {
    "1 clip of 2 s": partial(clips, count=1, frames=60),
    "4 clips of 10 s": partial(clips, count=4, frames=300),
    "40 clips of 10 s": partial(clips, count=40, frames=300),
    "1080p, 10 s": partial(clips, count=1, frames=300, size_px=(1920, 1080)),
    "4K, 5 s": partial(clips, count=1, frames=150, size_px=(3840, 2160)),
    "portrait 1080x1920, 5 s": partial(clips, count=1, frames=150, size_px=(1080, 1920)),
    "4 photographs of 12 MP": partial(photographs, count=4),
    "40 photographs of 12 MP": partial(photographs, count=40),
    "2000 Hz binocular, 1 min": partial(own_trials, count=6, seconds=10, tracker=BINOCULAR),
    "2000 Hz binocular, 10 min": partial(own_trials, count=60, seconds=10, tracker=BINOCULAR),
    "100 trials of 0.5 s": partial(own_trials, count=100, seconds=0.5),
    "1000 trials of 0.5 s": partial(own_trials, count=1000, seconds=0.5),
}
COLUMNS = (
    *("check", "run", "verify", "video", "report", "analyze", "saliency"),
    *("csv", "bids", "import", "refit", "Python", "console"),
)


def commands(folder, settings, tracker):
    """Each column's command, or False where it does not apply. Each needs those before it run."""
    protocol, rig = bench.quick_protocol(folder, **settings), bench.simulated_rig(folder)
    if tracker:
        table = tomlkit.parse(rig.read_text()).unwrap()
        bench.write_toml(rig, table | {"tracker": tracker})
    paradigm, gazerig = settings["paradigm"], bench.GAZERIG
    has_stimuli = paradigm != "own.py"
    yield [*gazerig, "check", protocol, "--rig", rig, "--mock"]
    yield bench.run_command(protocol, rig, folder / "sessions", "--mock", "--seed", 1)
    (session,) = (folder / "sessions").iterdir()
    own = [] if has_stimuli else ["--paradigm", folder / paradigm]
    yield [*gazerig, "replay", session, "--verify", *own]
    yield [*gazerig, "replay", session, "--video", folder / "one.mp4", "--trial", 1]
    yield [*gazerig, "report", session, "--out", folder / "report"]
    recipe = bench.CHECKOUT / "analysis" / f"{paradigm}.toml"
    yield has_stimuli and [*gazerig, "analyze", recipe, session, "--out", folder / "results"]
    yield has_stimuli and [*gazerig, "saliency", folder / "stimuli", "--out", folder / "maps.h5"]
    for form in ("csv", "bids"):
        yield [*gazerig, "export", session, "--format", form, "--out", folder / form]
    samples = next(folder.glob("csv/*/samples.csv"))
    yield [*gazerig, "import", samples, "--px-per-deg", 23, "--out", folder / "imported"]
    yield not tracker and [*gazerig, "refit", session, "--spline-share", 0.5]
    yield [sys.executable, "-c", PYTHON, session]
    yield [sys.executable, "-c", CONSOLE, session]


def timed(command):
    """Seconds and megabytes."""
    with tempfile.TemporaryDirectory() as cache:
        environment = {k: v for k, v in os.environ.items() if k != "DISPLAY"}
        environment |= {"GAZERIG_CACHE": cache, "QT_QPA_PLATFORM": "offscreen"}
        return bench.watch_memory(command, env=environment, stderr=subprocess.DEVNULL).max(axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="The studies whose name has this in it.")
    only = parser.parse_args().only
    warm_up(print)
    with tempfile.TemporaryDirectory() as scratch:
        lab = Path(scratch, "lab")
        for words in (["--help"], ["init", lab], ["demo", "--out", lab]) if not only else ():
            print(f"gazerig {words[0]}: {timed([*bench.GAZERIG, *words])[0]:.2f} s", flush=True)
    print("| Study |", " | ".join(COLUMNS), "| MB |\n" + "|---" * (len(COLUMNS) + 2) + "|")
    for name, make in STUDIES.items():
        if only in name:
            with tempfile.TemporaryDirectory() as scratch:
                folder = Path(scratch)
                costs = [timed(c) if c else None for c in commands(folder, *make(folder))]
            cells = ["" if cost is None else f"{cost[0]:.1f}" for cost in costs]
            most_mb = max(cost[1] for cost in costs if cost is not None)
            print(f"| {name} |", " | ".join(cells), f"| {most_mb:.0f} |", flush=True)


if __name__ == "__main__":
    main()
