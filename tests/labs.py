"""A small lab folder for tests, with quick calibration and tiny stimuli."""

import json
import os
import shutil
import subprocess
import sys
import textwrap
import time
import tomllib
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import pytest
from clip_files import write_clip
from PIL import Image

from gazerig.core.devices import Message
from gazerig.runtime import run
from gazerig.runtime.study import read_study

CHECKOUT = Path(__file__).parents[1]
GAZERIG = [sys.executable, "-m", "gazerig"]
QUICK = {
    "every_trials": 1000,
    "targets": {"cross_s": 0, "target_s": 1.0, "columns": 2, "rows": 2},
    "limits": {"min_points": 4},
    "validation": {"points": 0},
}
NINE_POINTS = {"targets": {"columns": 3, "rows": 3}, "limits": {"min_points": 6}}

needs_xvfb = pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs xvfb-run")
needs_posix = pytest.mark.skipif(os.name != "posix", reason="needs signals or a pseudo-terminal")


def on_xvfb(*command):
    # A server that resets signals xvfb-run, which may then exit with 5 and leave it running.
    server = "-screen 0 800x600x24 -nolisten tcp -noreset"
    return ["xvfb-run", "-a", "-s", server, *map(str, command)]


def gazerig(*arguments, **options):
    command = [*GAZERIG, *map(str, arguments)]
    return subprocess.run(command, capture_output=True, encoding="utf-8", timeout=200, **options)


def wait_until(condition, patience_s=60):
    deadline_s = time.monotonic() + patience_s
    while not condition():
        assert time.monotonic() < deadline_s, "it never came about"
        time.sleep(0.01)


def merged(table, changes):
    result = dict(table)
    for key, value in changes.items():
        result[key] = merged(table.get(key, {}), value) if isinstance(value, dict) else value
    return {key: value for key, value in result.items() if value is not None}


def write_toml(path, table):
    def inline(value):
        if isinstance(value, dict):
            return "{" + ", ".join(f"{k} = {inline(v)}" for k, v in value.items()) + "}"
        return (
            f"[{', '.join(map(inline, value))}]" if isinstance(value, list) else json.dumps(value)
        )

    path.write_text("".join(f"{k} = {inline(v)}\n" for k, v in table.items()), encoding="utf-8")
    return path


def shipped(name):
    return tomllib.loads((CHECKOUT / name).read_text(encoding="utf-8"))


def numbered_frame(index, size=(64, 48)):
    """Eight bars that spell the index, which no codec blurs away."""
    bits = (index >> np.arange(size[0]) * 8 // size[0]) & 1
    return np.tile((bits * 255).astype(np.uint8)[None, :, None], (size[1], 1, 3))


def numbered_clip(path, count, fps=30, codec="libx264"):
    return write_clip(path, [numbered_frame(index) for index in range(count)], codec, fps)


class Lab:
    def __init__(self, folder):
        self.folder, self.stimuli, self.out = folder, folder / "stimuli", folder / "sessions"
        self.stimuli.mkdir(parents=True)
        self.said = []

    def clips(self, count=1, frames=30, fps=30):
        first = numbered_clip(self.stimuli / "clip001.mp4", frames, fps)
        for n in range(2, count + 1):
            shutil.copy(first, self.stimuli / f"clip{n:03d}.mp4")

    def images(self, count=1, size=(64, 48)):
        for n in range(1, count + 1):
            pixels = np.random.default_rng(n).integers(0, 256, (*size[::-1], 3), np.uint8)
            Image.fromarray(pixels).save(self.stimuli / f"image{n:03d}.png")

    def files(self, paradigm=None, protocol=None, procedure=None, rig=None):
        """`paradigm` is the body of `run_trial`; the rest are changes to the usual settings."""
        base = {"paradigm": "itti2005", "calibration": "procedure.toml"}
        if paradigm:
            body = textwrap.indent(textwrap.dedent(paradigm), "    ")
            source = f"from gazerig.experiment import *\ndef run_trial(trial):\n{body}\n"
            (self.folder / "own.py").write_text(source, encoding="utf-8")
            base["paradigm"] = "own.py"
        if any(self.stimuli.iterdir()):
            base["stimuli"] = {"source": "stimuli"}
        write_toml(self.folder / "procedure.toml", merged(QUICK, procedure or {}))
        usual = merged(shipped("hardware/simulated.toml"), {"observer": {"blinks_per_min": 0}})
        return (
            write_toml(self.folder / "study.toml", merged(base, protocol or {})),
            write_toml(self.folder / "rig.toml", merged(usual, rig or {})),
        )

    def run(self, paradigm=None, protocol=None, procedure=None, rig=None, script=None, **options):
        """A mock run. `script(shown)` may return commands, or keys as ("key", name, time_s)."""
        study = read_study(*self.files(paradigm, protocol, procedure, rig), None, mock=True)
        options = {"participant": "P01", "out": self.out, "seed": 1, **options}
        with mock.patch.object(run, "Engine", _scripted(run.Engine, script)):
            return run.run_session(study, say=self.said.append, **options)


def _scripted(engine_class, script):
    pending = []

    def listen(shown):
        for said in (script and script(shown)) or ():
            is_command = isinstance(said, str)
            pending.append(
                Message(*(("command", said, shown.flip.measured_s) if is_command else said))
            )

    def read():
        return [pending.pop(0) for _ in range(len(pending))]

    def engine(design, rig, recorder):
        rig = replace(rig, inputs=[*rig.inputs, read], listeners=[*rig.listeners, listen])
        return engine_class(design, rig, recorder)

    return engine


def once(condition, *said):
    """A script that speaks the first time that its condition holds."""
    spoken = []

    def script(shown):
        if not spoken and condition(shown):
            spoken.append(True)
            return said
        return ()

    return script


def together(*scripts):
    return lambda shown: [said for script in scripts for said in script(shown) or ()]


def texts(session, kind):
    return session.messages.query("kind == @kind")["text"].tolist()


def held(session, trial):
    """The retraces for which each frame of a trial's stimulus stayed up."""
    frames = session.frames.assign(length=-session.frames["retrace"].diff(-1))
    shown = frames.query("trial == @trial and stimulus_frame >= 0")
    return shown.groupby("stimulus_frame")["length"].sum().astype(int).to_dict()


def gaze_error_deg(session):
    """Between each stored sample of a trial and the simulated observer's true gaze."""
    truth, samples = (
        session.table("true_gaze"),
        session.samples.query("trial > 0 and missing == ''"),
    )
    true_px = [np.interp(samples["time_s"], truth["time_s"], truth[k]) for k in ("x_px", "y_px")]
    return session.screen.angle_deg(samples[["x_px", "y_px"]].to_numpy(), np.column_stack(true_px))
