"""Both analyses on public recordings, and on SIMULATED observers whose truth is known.

    python benchmarks/analysis_results.py [--keep DIR] [osie faces lund simulated]

Everything goes through the commands. `--keep` leaves the sessions and reports to be read.
"""

import argparse
import json
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pandas as pd
from bench import CHECKOUT, GAZERIG
from events_accuracy import data_folder
from scipy.io import loadmat

SHOWN = (
    "saccades", "median_human", "median_random", "kl", "kl_null",
    "fixations", "first_fixation_saliency", "chance_saliency", "auc", "shuffled_auc", "nss",
)  # fmt: skip
SIMULATED_OBSERVERS, SIMULATED_IMAGES = 2, 24


def gazerig(*arguments):
    command = [*GAZERIG, *map(str, arguments)]
    result = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if result.returncode:
        sys.exit(result.stderr)


def analyze(label, recipe, folder):
    recipe_file, out = CHECKOUT / "analysis" / f"{recipe}.toml", folder / "results"
    gazerig("analyze", recipe_file, folder / "sessions", "--out", out)
    summary = json.loads((out / "summary.json").read_text(encoding="utf-8"))
    figures = ", ".join(f"{name} {round(summary[name], 3)}" for name in SHOWN if name in summary)
    low, high = summary["shuffled_auc_interval"]
    print(f"{label}\n  {figures}\n  shuffled AUC interval {low:.3f} to {high:.3f}", flush=True)


def osie(data, work):
    options = "--stimuli", data / "osie" / "images", "--px-per-deg", 24
    gazerig("import", data / "osie" / "fixations.csv", *options, "--out", work / "sessions")
    analyze("OSIE (Xu et al. 2014)", "parkhurst2002", work)


def faces(data, work):
    options = "--stimuli", data / "faces" / "clips", "--px-per-deg", 45.8
    gazerig("import", data / "faces" / "fixations.csv", *options, "--out", work / "sessions")
    analyze("Find Who to Look At (Liu and Xu 2016)", "itti2005", work)


def lund(data, work):
    """Raw gaze, without the coders' labels."""
    parts = []
    for path in sorted((data / "lund" / "video").glob("*_MN.mat")):
        participant, clip = re.fullmatch(r"(.+)_video_(.+)_labelled_MN", path.stem).groups()
        rows = loadmat(path, simplify_cells=True)["ETdata"]["pos"]
        time_us, _, _, x_px, y_px, _ = rows[rows[:, 0] > 0].T  # some files end in rows of zeros
        gaze = {"time_s": (time_us - time_us[0]) / 1e6, "x_px": x_px, "y_px": y_px}
        parts.append(pd.DataFrame({"participant": participant, "stimulus": clip, **gaze}))
    pd.concat(parts).to_csv(work / "lund.csv", index=False)
    screen = "--screen-px", "1024x768", "--screen-cm", "38x30", "--distance-cm", 67
    options = "--stimuli", data / "lund" / "stimuli", *screen
    gazerig("import", work / "lund.csv", *options, "--out", work / "sessions")
    analyze("Lund (Andersson et al. 2017)", "itti2005", work)


def simulated(data, work):
    (images := work / "images").mkdir()
    for path in sorted((data / "osie" / "images").iterdir())[:SIMULATED_IMAGES]:
        shutil.copyfile(path, images / path.name)
    usual = (CHECKOUT / "hardware" / "simulated.toml").read_text(encoding="utf-8")
    for pull in (0, 0.6):
        rig = work / f"pull-{pull}.toml"
        rig.write_text(re.sub(r"(?<=saliency_pull = )\S+", str(pull), usual), encoding="utf-8")
        for study, stimuli in (("itti2005", data / "faces" / "clips"), ("parkhurst2002", images)):
            protocol, folder = CHECKOUT / "experiment" / f"{study}.toml", work / f"{study}-{pull}"
            options = "--rig", rig, "--stimuli", stimuli, "--mock", "--out", folder / "sessions"
            for seed in range(1, SIMULATED_OBSERVERS + 1):
                gazerig("run", protocol, *options, "--participant", f"S{seed}", "--seed", seed)
            analyze(f"SIMULATED, {study}, saliency_pull = {pull}", study, folder)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (osie, faces, lund, simulated)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "parts", nargs="*", default=["osie", "faces", "lund"], help=str(list(parts))
    )
    parser.add_argument("--keep", type=Path)
    arguments, data = parser.parse_args(), data_folder()
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.parts:
            (work := Path(arguments.keep or scratch) / name).mkdir(parents=True)
            parts[name](data, work)
