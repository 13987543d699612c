"""Times the importers beside MNE's and pymovements' readers, on the same EyeLink files.

    python benchmarks/import_speed.py [--peer-python PATH]

The peers run in `--peer-python` (this one, with the `benchmarks` extra), and are handed
unzipped copies. "read" makes tables in memory, as they do; "import" also writes the session, reads
it back and flushes it to the disk. Each figure is the best of several wall-clock times.
"""

import argparse
import gzip
import json
import os
import subprocess
import sys
import tempfile
import time
import warnings
from functools import partial
from pathlib import Path

SHARED = Path(os.environ.get("GAZERIG_SHARED", Path(__file__).parents[2] / "shared"))
LONG_COPIES = 8


def best_s(work, budget_s=0.4):
    times_s = []
    while len(times_s) < 2 or (sum(times_s) < budget_s and len(times_s) < 15):
        start_s = time.perf_counter()
        work()
        times_s.append(time.perf_counter() - start_s)
    return min(times_s)


def time_peers(paths):
    """Runs in the peers' interpreter, and prints their times: null where one refuses a file."""
    import mne
    import pymovements

    warnings.simplefilter("ignore")
    readers = {
        "MNE": partial(mne.io.read_raw_eyelink, verbose="critical"),
        "pymovements": partial(pymovements.gaze.from_asc, events=True),
    }
    times_s = {}
    for path in paths:
        for name, read in readers.items():
            try:
                times_s[f"{name} {path}"] = best_s(partial(read, path))
            except Exception:
                times_s[f"{name} {path}"] = None
    print(json.dumps(times_s))


def lengthen(source, copies, path):
    """A long recording: the blocks of a real one, again and again at later times."""
    lines = source.read_text(encoding="utf-8").splitlines(keepends=True)
    first = next(i for i, line in enumerate(lines) if "TRIALID" in line)
    times_at = {"MSG": [1], "START": [1], "END": [1], "INPUT": [1]}
    for kind in ("FIX", "SACC", "BLINK"):
        times_at |= {f"S{kind}": [2], f"E{kind}": [2, 3]}
    with path.open("w", encoding="utf-8") as file:
        file.writelines(lines)
        for copy in range(1, copies):
            for line in lines[first:]:
                words = line.split()
                for at in [0] if line[0].isdigit() else times_at.get(words[0] if words else "", []):
                    line = line.replace(words[at], str(int(words[at]) + copy * 400_000), 1)
                file.write(line)


def compare_asc(scratch, peer_python):
    from gazerig.sessions.importers import ImportOptions, import_files
    from gazerig.sessions.importers.asc import read_asc

    for source in sorted((SHARED / "data/eyelink").rglob("*.asc*")):
        data = source.read_bytes()
        unzipped = gzip.decompress(data) if source.suffix == ".gz" else data
        (scratch / source.name.removesuffix(".gz")).write_bytes(unzipped)
    lengthen(scratch / "left_eye.asc", LONG_COPIES, scratch / f"left_eye_x{LONG_COPIES}.asc")
    paths = sorted(scratch.glob("*.asc"), key=lambda path: path.stat().st_size)
    command = [peer_python, __file__, "--time-peers", *map(str, paths)]
    peers = subprocess.run(command, capture_output=True, text=True)
    if peers.returncode:
        print(f"Peers skipped: {peer_python} could not run mne and pymovements.")
    peers_s = {} if peers.returncode else json.loads(peers.stdout.splitlines()[-1])

    print(f"{'ms':40}{'rows':>9}{'read':>8}{'import':>8}{'MNE':>8}{'pymov.':>8}  best peer / ours")
    for path in paths:
        rows = len(read_asc(path, ImportOptions()).tables["samples"]["time_s"])
        read_s = best_s(partial(read_asc, path, ImportOptions()), 0.2)
        import_s = best_s(
            lambda path=path: import_files([path], tempfile.mkdtemp(dir=scratch)), 0.2
        )
        theirs_s = [peers_s.get(f"{name} {path}") for name in ("MNE", "pymovements")]
        cells = "".join(
            f"{1000 * s:8.1f}" if s else f"{'-':>8}" for s in (read_s, import_s, *theirs_s)
        )
        peer_s = min(filter(None, theirs_s), default=None)
        ratios = f"  read {peer_s / read_s:.1f}x, import {peer_s / import_s:.1f}x" if peer_s else ""
        print(f"{path.name:40}{rows:9}{cells}{ratios}")


def time_commands(scratch):
    samples = scratch / "samples.csv"
    with samples.open("w", encoding="utf-8") as file:
        file.write("trial,time_s,x_px,y_px,pupil\n")
        for i in range(1_000_000):
            x_px, y_px = 500 + i // 300 * 37 % 200 + i % 7 / 10, 400 + i % 5 / 10
            file.write(f"{i // 5000 + 1},{i / 1000:.3f},{x_px},{y_px},900\n")
    osie, faces, long = SHARED / "data/osie", SHARED / "data/faces", scratch / "long"
    commands = {
        "import OSIE": ["import", osie / "fixations.csv", "--stimuli", osie / "images"],
        "import faces": ["import", faces / "fixations.csv", "--stimuli", faces / "clips"],
        "import 1M simulated samples": ["import", samples, "--px-per-deg", "30"],
        "export them as CSV": ["export", long, "--format", "csv"],
        "export them as BIDS": ["export", long, "--format", "bids"],
    }
    print("\nWhole commands, with Python's start:")
    for name, words in commands.items():
        out = long if samples in words else scratch / name
        start_s = time.perf_counter()
        command = [sys.executable, "-m", "gazerig", *words, "--out", out]
        subprocess.run(command, check=True, capture_output=True)
        print(f"{name:40}{time.perf_counter() - start_s:6.2f} s")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--peer-python", default=sys.executable)
    parser.add_argument("--time-peers", nargs="+", help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.time_peers:
        time_peers(arguments.time_peers)
    elif not (SHARED / "data").is_dir():
        print(f"Skipped: needs the public recordings. Set GAZERIG_SHARED (not found at {SHARED}).")
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare_asc(Path(scratch), arguments.peer_python)
            time_commands(Path(scratch))


if __name__ == "__main__":
    main()
