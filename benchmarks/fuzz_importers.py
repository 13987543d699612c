"""Damages real files at random and imports them. Each must import, or be refused with a message.

    python benchmarks/fuzz_importers.py [--seconds 60] [--seed 0] [--keep DIR]

A file that crashes an importer, draws a Python warning, leaves a session behind when refused, or
gives an inconsistent one, is kept in DIR. The exit status is then 1.
"""

import argparse
import gzip
import io
import random
import re
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
from bench import SHARED

from gazerig import GazerigError
from gazerig.analysis.export import ExportOptions, export
from gazerig.sessions.importers import import_files
from gazerig.stimuli.lists import read_stimuli

TOKENS = (
    *(b"", b".", b"-", b"0", b"-1", b"nan", b"inf", b"1e308", b"-1e308", b"1e-320", b"9" * 30),
    *(b'"', b",", b";", b"\t", b"\n", b"\r", b"\0", b"\xff\xfe", b"\xe9", b"=1+1", b"/", b"1,5"),
    *(b"START", b"END", b"LEFT RIGHT", b"HREF", b"RATE 0", b"trial", b"eye", b"time_s", b"kind"),
    b"\nMSG 2154570 !V VFRAME 1 0 0 a.mp4\n",
    b"\nMSG 5886000 !V IMGLOAD CENTER a.png 512 384 20 20\n",
    b"\nMSG 5886000 !V TRIAL_VAR eye x\n",
    b"\nMSG 5886000 TRIALID\n",
)


def seeds():
    """Short real files, by name; and one in CRCNS's format, of which no real file is at hand."""
    files = {}
    for path in (SHARED / "data/eyelink").rglob("*.asc*"):
        data = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
        lines = data.splitlines(keepends=True)[:3000]
        kept = (line for i, line in enumerate(lines) if i % 40 < 3 or not line[:1].isdigit())
        files[path.name.removesuffix(".gz")] = b"".join(kept)
    for name in ("osie/fixations.csv", "faces/fixations.csv", "gazecom/AAF_beach.csv"):
        lines = (SHARED / "data" / name).read_bytes().splitlines(keepends=True)
        files[name.replace("/", "_")] = b"".join(lines[:25])
    pd.read_csv(io.BytesIO(files["faces_fixations.csv"])).to_excel(
        book := io.BytesIO(), index=False
    )
    files["faces.xlsx"] = book.getvalue()
    files["zipped.asc.gz"] = gzip.compress(files["mono250.asc"])
    files["list.csv"] = (SHARED / "data/conditions/tests/trialTypes_eu.csv").read_bytes()
    rows = b"".join(b"%d.5 240 %d 0 0 0 0\n" % (300 + i, i // 3 % 7) for i in range(25))
    files["clip.e-ceyeS"] = b"period = 240Hz\nppd = 22.8\ntrash = 2\n" + rows
    return files


def mutate(data, rng):
    for _ in range(rng.choice((1, 1, 2, 4, 12))):
        at, lines = rng.randrange(len(data) + 1), data.split(b"\n")
        i, j = rng.randrange(len(lines)), rng.randrange(len(lines))
        words = list(re.finditer(rb"[^\s,;]+", data))
        match rng.randrange(9):
            case 0:
                data = data[:at]
            case 1:
                data = data[:at] + bytes([rng.randrange(256)]) + data[at + 1 :]
            case 2:
                data = data[:at] + rng.choice(TOKENS) + data[at:]
            case 3:
                data = b"\n".join(lines[:i] + lines[i + rng.choice((1, 1, 30)) :])
            case 4:
                data = b"\n".join([*lines[:i], lines[j], *lines[i:]])
            case 5 if words:
                data = data.replace(rng.choice(words)[0], rng.choice(TOKENS))
            case _ if words:
                word = rng.choice(words)
                data = data[: word.start()] + rng.choice(TOKENS) + data[word.end() :]
    return data


def check(path, rng):
    out = path.parent / "sessions"
    try:
        sessions = (
            [] if path.name == "list.csv" and read_stimuli(path) else import_files([path], out)
        )
    except GazerigError:
        assert not list(out.glob("*")), "a refused import left a folder behind"
        return "refused"
    for session in sessions:
        samples, trials = session.samples, session.trials
        assert samples.time_s.is_monotonic_increasing and np.isfinite(samples.time_s).all()
        assert (samples.x_px.isna() == (samples.missing != "")).all()
        assert samples.trial.isin([-1, *trials.trial]).all()
        times_s = trials[["start_s", "onset_s", "offset_s", "end_s"]].to_numpy()
        assert (np.diff(times_s) >= 0).all() and trials.start_s.is_monotonic_increasing
    if sessions and rng.random() < 0.15:
        export(sessions, path.parent / "export", ExportOptions(format=rng.choice(("csv", "bids"))))
    return "imported"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--keep", type=Path, default=Path("fuzz-failures"))
    arguments = parser.parse_args()
    if not (SHARED / "data").is_dir():
        print(f"Skipped: needs the public recordings. Set GAZERIG_SHARED (not found at {SHARED}).")
        return
    rng, files, counts, faults = random.Random(arguments.seed), seeds(), Counter(), set()
    weights = [1 if ".asc" in name else 3 for name in files]
    warnings.simplefilter("error", RuntimeWarning)
    end_s = time.monotonic() + arguments.seconds
    while time.monotonic() < end_s:
        [name] = rng.choices(list(files), weights)
        data = mutate(files[name], rng)
        with tempfile.TemporaryDirectory() as scratch:
            (path := Path(scratch, name)).write_bytes(data)
            try:
                counts[check(path, rng)] += 1
            except Exception as error:
                counts["failed"] += 1
                stack = traceback.extract_tb(error.__traceback__)
                place = [frame for frame in stack if "site-packages" not in frame.filename][-1]
                if (fault := f"{Path(place.filename).name}:{place.lineno}") not in faults:
                    faults.add(fault)
                    arguments.keep.mkdir(parents=True, exist_ok=True)
                    (kept := arguments.keep / f"{len(faults)}-{name}").write_bytes(data)
                    print(f"{kept}: {fault}: {error!r}"[:250], flush=True)
    print(dict(counts))
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
