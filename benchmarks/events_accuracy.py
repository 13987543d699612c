"""Cohen's kappa of the default eye events against human coders, sample by sample.

    python benchmarks/events_accuracy.py [--peer PYTHON_WITH_REMODNAV]

The recordings and their labels are by Andersson, Larsson, Holmqvist, Stridh and Nyström (2017,
"Lund"), and by Dorr, Martinetz, Gegenfurtner and Barth (2010, "GazeCom") with labels by Agtzidis,
Startsev and Dorr.
"""

import argparse
import itertools
import json
import os
import subprocess
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.io import loadmat

from gazerig.core.screen import Screen
from gazerig.gaze import Adaptive, detect

CODES = {"fixation": 1, "saccade": 2, "oscillation": 3, "pursuit": 4, "blink": 5}  # Lund's
LUND_SCREEN = Screen(width_px=1024, height_px=768, width_cm=38, height_cm=30, distance_cm=67)
GAZECOM_PX_PER_DEG = 25.1
GRID = {
    "peak_over_noise": (4, 5, 6, 7),
    "onset_over_noise": (2.5, 3.5, 4.5),
    "pursuit_extent_deg": (0.7, 0.8, 0.95, 1.1, 1.3),
}

# Runs in the peer's interpreter: recordings in, and each one's events and CPU time out.
PEER = """
import json, sys, time
import numpy as np
from remodnav import EyegazeClassifier
KINDS = {"FIXA": "fixation", "PURS": "pursuit", "SACC": "saccade", "ISAC": "saccade"}
results = []
for rate_hz, x, y in json.load(sys.stdin):
    gaze, began = np.rec.fromarrays([x, y], names="x,y"), time.process_time()
    classifier = EyegazeClassifier(px2deg=1.0, sampling_rate=rate_hz)
    window = max(3, int(0.019 * rate_hz) | 1)  # its default, made odd as it demands
    events = classifier(classifier.preproc(gaze, savgol_length=(window + 0.5) / rate_hz))
    seconds = time.process_time() - began
    rows = [(KINDS.get(e["label"], "oscillation"), e["start_time"], e["end_time"]) for e in events]
    results.append((rows, seconds))
json.dump(results, sys.stdout)
"""


@dataclass(frozen=True)
class Recording:
    group: str
    observer: str
    time_s: np.ndarray
    x_deg: np.ndarray
    y_deg: np.ndarray
    coders: np.ndarray  # (coders, samples)

    @property
    def rate_hz(self):
        return round(1 / np.median(np.diff(self.time_s)))


def data_folder():
    folder = Path(os.environ.get("GAZERIG_SHARED", Path(__file__).parents[2] / "shared")) / "data"
    if not folder.is_dir():
        print(f"Skipped: set GAZERIG_SHARED to the public recordings (not found at {folder}).")
        sys.exit()
    return folder


def lund(data):
    for group, folder in (("images", "img"), ("dots", "dots"), ("video", "video")):
        for path in sorted((data / "lund" / folder).glob("*_MN.mat")):
            files = (path, path.with_name(path.name.replace("_MN", "_RA")))
            tables = [loadmat(file, simplify_cells=True)["ETdata"]["pos"] for file in files]
            rows = min(map(len, tables))
            time_us, _, _, x_px, y_px, _ = tables[0][:rows].T
            timed = time_us[-1] > time_us[0]
            time_s = (time_us - time_us[0]) / 1e6 if timed else np.arange(rows) / 500
            gaze_px = np.where((x_px == 0) & (y_px == 0), np.nan, [x_px, y_px])
            coders = np.array([table[:rows, 5] for table in tables], int)
            yield Recording(group, path.name[:4], time_s, *LUND_SCREEN.to_deg(*gaze_px), coders)


def gazecom(data):
    for path in sorted((data / "gazecom").glob("*.csv")):
        table = pd.read_csv(path)
        gaze_deg = table[["x_px", "y_px"]].where(table.confidence > 0) / GAZECOM_PX_PER_DEG
        coders = table.label.map({"F": 1, "S": 2, "P": 4, "B": 5}).to_numpy()[None]
        time_s = table.time_us.to_numpy() / 1e6
        yield Recording("video", path.name[:3], time_s, *gaze_deg.to_numpy().T, coders)


def resampled(recordings, rate_hz, noise_deg):
    """As a slower, noisier tracker would have seen them."""
    random = np.random.default_rng(0)
    for old in recordings:
        time_s = np.arange(0, old.time_s[-1], 1 / rate_hz)
        x_deg, y_deg = (
            np.interp(time_s, old.time_s, axis) + random.normal(0, noise_deg, len(time_s))
            for axis in (old.x_deg, old.y_deg)
        )
        middles = np.searchsorted(old.time_s, time_s + 0.5 / rate_hz, "right") - 1
        yield replace(old, time_s=time_s, x_deg=x_deg, y_deg=y_deg, coders=old.coders[:, middles])


def painted(time_s, events):
    """Each sample's code, from rows of kind, onset and offset."""
    codes = np.zeros(len(time_s), int)
    for kind, onset_s, offset_s in events:
        codes[slice(*np.searchsorted(time_s, [onset_s, offset_s]))] = CODES[kind]
    return codes


def ours(recordings, method="default"):
    tables = (detect(r.time_s, r.x_deg, r.y_deg, method) for r in recordings)
    return [
        painted(r.time_s, zip(table.kind, table.onset_s, table.offset_s, strict=True))
        for r, table in zip(recordings, tables, strict=True)
    ]


def run_peer(python, recordings):
    """REMoDNaV's events and CPU seconds for each recording."""
    given = json.dumps([(r.rate_hz, r.x_deg.tolist(), r.y_deg.tolist()) for r in recordings])
    done = subprocess.run([python, "-c", PEER], input=given, capture_output=True, text=True)
    if done.returncode:
        sys.exit(f"REMoDNaV failed in {python}:\n{done.stderr}")
    return json.loads(done.stdout)


def peers(python, recordings):
    return [
        painted((np.arange(len(r.time_s)) + 0.5) / r.rate_hz, events)
        for r, (events, _) in zip(recordings, run_peer(python, recordings), strict=True)
    ]


def kappa(a, b):
    chance = a.mean() * b.mean() + (1 - a.mean()) * (1 - b.mean())
    return ((a == b).mean() - chance) / (1 - chance)


def kappas(recordings, labels, kind):
    """For each group: samples pooled, mean over the coders."""
    result = {}
    for group in dict.fromkeys(r.group for r in recordings):
        members = [i for i, r in enumerate(recordings) if r.group == group]
        found = np.concatenate([labels[i] for i in members]) == CODES[kind]
        coders = np.hstack([recordings[i].coders for i in members]) == CODES[kind]
        result[group] = np.mean([kappa(found, coder) for coder in coders])
    return result


def one_observer_left_out(recordings):
    """Each observer's labels, under the settings of the grid that best suit all the others."""
    grid = [dict(zip(GRID, values, strict=True)) for values in itertools.product(*GRID.values())]
    candidates = [ours(recordings, Adaptive(**settings)) for settings in grid]

    def best_without(observer):
        others = [i for i, r in enumerate(recordings) if r.observer != observer]
        return max(
            candidates,
            key=lambda labels: sum(
                sum(
                    kappas([recordings[i] for i in others], [labels[i] for i in others], k).values()
                )
                for k in ("saccade", "fixation")
            ),
        )

    best = {observer: best_without(observer) for observer in {r.observer for r in recordings}}
    return [best[r.observer][i] for i, r in enumerate(recordings)]


def show(name, recordings, labels):
    cells = (
        " / ".join(f"{value:.2f}" for value in kappas(recordings, labels, kind).values())
        for kind in ("saccade", "fixation", "pursuit")
    )
    print(f"  {name:24}", *(f"{cell:22}" for cell in cells))


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", help="a Python interpreter that has remodnav installed")
    peer, data = parser.parse_args().peer, data_folder()
    original = list(lund(data))
    sets = {
        "Lund (images / dots / video)": original,
        "Lund at 240 Hz, 0.1 deg of noise added": list(resampled(original, 240, 0.1)),
        "Lund at 60 Hz, 0.1 deg of noise added": list(resampled(original, 60, 0.1)),
        "GazeCom (video)": list(gazecom(data)),
    }
    print(f"{'':26} {'saccade':22} {'fixation':22} pursuit")
    for name, recordings in sets.items():
        print(name)
        show("gazerig", recordings, ours(recordings))
        if recordings is original:
            show("one observer left out", recordings, one_observer_left_out(recordings))
            second_coder = [replace(r, coders=r.coders[:1]) for r in recordings]
            show("coder against coder", second_coder, [r.coders[1] for r in recordings])
        if peer:
            show("REMoDNaV", recordings, peers(peer, recordings))


if __name__ == "__main__":
    main()
