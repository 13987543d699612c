"""How long `gazerig analyze` takes, on a SYNTHETIC study of Itti's size and on OSIE.

    python benchmarks/analysis_speed.py [--share 0.1]

The synthetic study has Itti's 50 MPEG-1 clips of 640x480, 46,489 frames and 235 recordings at
240 Hz, with blinks and about as many saccades. Its pictures and gaze are random: it measures time
and memory, and its results mean nothing. `--share` shortens every clip. It takes about 3 minutes.
"""

import argparse
import io
import os
import tempfile
from pathlib import Path

import av
import cv2
import numpy as np
from bench import CHECKOUT, GAZERIG, SHARED, watch_memory

from gazerig.core.samples import Missing
from gazerig.core.screen import Screen
from gazerig.saliency import warm_up
from gazerig.sessions.layout import SessionInfo
from gazerig.sessions.store import write_session
from gazerig.stimuli.files import file_sha256

CLIPS, FRAMES, OBSERVERS, RECORDINGS = 50, 46_489, 5, 235
SHOT_FRAMES, SHOTS = 60, 8
REFRESH_HZ, RATE_HZ = 60.27, 240
SCREEN = Screen(width_px=640, height_px=480, width_cm=39.9, height_cm=29.7, distance_cm=80)


def shot(frames, rng):
    """A pan over coloured texture, as an MPEG-1 stream that can be joined to others."""
    layers = [rng.random((side, side, 3), np.float32) for side in (8, 40, 200)]
    scene = (85 * sum(cv2.resize(layer, (1000, 1000)) for layer in layers)).astype(np.uint8)
    file = io.BytesIO()
    with av.open(file, "w", format="mpeg1video") as container:
        stream = container.add_stream("mpeg1video", 30, width=640, height=480, bit_rate=3_000_000)
        for n in range(frames):
            picture = scene[n : n + 480, 3 * n : 3 * n + 640].copy()
            cv2.circle(picture, (100 + 6 * n, 240), 25, (230, 30, 30), -1)
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture)))
        container.mux(stream.encode())
    return file.getvalue()


def make_clips(folder, share, rng):
    """Each clip's path and frame count. A last shot of its own makes every file different."""
    folder.mkdir()
    shots = [shot(SHOT_FRAMES, rng) for _ in range(SHOTS)]
    counts = 30 + rng.multinomial(round(share * FRAMES) - 30 * CLIPS, rng.dirichlet([2.5] * CLIPS))
    clips = {}
    for number, count in enumerate(counts):
        whole, rest = divmod(count - 2, SHOT_FRAMES)
        path = folder / f"class{'abcdefghijkl'[number % 12]}{number:02}.m1v"
        parts = [shots[index] for index in rng.integers(SHOTS, size=whole)]
        path.write_bytes(b"".join([*parts, shot(rest + 2, rng)]))
        clips[path] = count
    return clips


def gaze(duration_s, rng):
    """1.7 saccades a second, and 12 blinks a minute."""
    time_s = np.arange(0, duration_s, 1 / RATE_HZ)
    starts_s = np.cumsum(0.15 + rng.exponential(0.43, int(duration_s * 7) + 2))
    knots_s = np.column_stack([starts_s, starts_s + 0.04]).ravel()
    places = rng.uniform((60, 40), (580, 440), (len(starts_s) + 1, 2)).repeat(2, axis=0)[1:-1]
    x_px, y_px = (np.interp(time_s, knots_s, a) + rng.normal(0, 0.5, len(time_s)) for a in places.T)
    shut = (time_s + rng.uniform(0, 5)) % 5 < 0.15
    x_px[shut] = y_px[shut] = np.nan
    return {"time_s": time_s, "x_px": x_px, "y_px": y_px, "missing": shut * Missing.BLINK}


def make_session(folder, clips, rng):
    folder.mkdir(parents=True)
    about = {"source": "synthetic", "simulated": True, "screen": SCREEN, "refresh_hz": REFRESH_HZ}
    info = SessionInfo(participant=folder.name, stimulus_folder=str(clips[0][0].parent), **about)
    with write_session(folder, info) as writer:
        for trial, (path, count) in enumerate(clips, 1):
            onset_s, duration_s, flips = 200.0 * trial, 2 * count / REFRESH_HZ, np.arange(2 * count)
            row = {"trial": trial, "stimulus": path.name, "stimulus_sha256": file_sha256(path)}
            row |= {"onset_s": onset_s, "offset_s": onset_s + duration_s}
            writer.append("trials", {name: [value] for name, value in row.items()})
            frames = {"time_s": onset_s + flips / REFRESH_HZ, "stimulus_frame": flips // 2}
            samples = gaze(duration_s, rng)
            samples["time_s"] += onset_s
            for name, table in (("frames", frames), ("samples", samples)):
                writer.append(name, table | {"trial": np.full(len(table["time_s"]), trial)})


def gazerig(label, cache, *arguments):
    """Run a command, and print its time and the peak memory of all its processes together."""
    before_s, environment = sum(os.times()[2:4]), os.environ | {"GAZERIG_CACHE": str(cache)}
    wall_s, peak_mb = watch_memory([*GAZERIG, *arguments], env=environment).max(axis=0)
    cpu_s = sum(os.times()[2:4]) - before_s
    print(f"{label:<52}{wall_s:7.1f} s {cpu_s:7.1f} s of CPU {peak_mb / 1e3:6.2f} GB", flush=True)
    return wall_s


def synthetic(work, share):
    rng, recipe = np.random.default_rng(0), CHECKOUT / "analysis" / "itti2005.toml"
    clips = list(make_clips(work / "clips", share, rng).items())
    for number in range(OBSERVERS):
        seen = clips[: RECORDINGS - number * CLIPS]
        make_session(work / "study" / f"S{number}", seen, rng)
    print(f"Synthetic: {sum(n for _, n in clips):,} frames, {RECORDINGS} recordings, six models")
    for label in ("  from cold", "  from the cache"):
        gazerig(label, work / "cache", "analyze", recipe, work / "study", "--out", work / "out")

    few, seconds = clips[:4], []
    for observers in (OBSERVERS, 10 * OBSERVERS):
        study = work / f"{observers}-observers"
        for number in range(observers):
            make_session(study / f"S{number}", few, rng)
        label = f"  {len(few)} of its clips, {observers} observers, from cold"
        seconds.append(
            gazerig(label, study / "cache", "analyze", recipe, study, "--out", study / "out")
        )
    print(f"  ten times the observers took {seconds[1] / seconds[0]:.1f} times as long")


def osie(work):
    data = SHARED / "data" / "osie"
    if not data.is_dir():
        print(f"OSIE skipped: set GAZERIG_SHARED (not found at {data})")
        return
    print("OSIE: 200 images, 15 observers")
    cache, sessions = work / "osie-cache", work / "osie"
    options = "--stimuli", data / "images", "--px-per-deg", 24, "--out", sessions
    gazerig("  import", cache, "import", data / "fixations.csv", *options)
    recipe = CHECKOUT / "analysis" / "parkhurst2002.toml"
    gazerig("  analysis from cold", cache, "analyze", recipe, sessions, "--out", work / "osie-out")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--share", type=float, default=1.0, help="of Itti's frames, from 0.05")
    share = parser.parse_args().share
    warm_up(print)
    with tempfile.TemporaryDirectory() as folder:
        synthetic(Path(folder), share)
        osie(Path(folder))
