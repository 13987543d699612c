"""Feeds damaged input to the ISCAN parsers or to the journal's reader and conversion.

    python benchmarks/fuzz_recording.py iscan|journal [--seconds 60] [--seed 0]

Each case must give a consistent result or a GazerigError, within its time limit. A failure prints
the case's seed, which `--seed N --seconds 0` runs again.
"""

import argparse
import faulthandler
import random
import struct
import sys
import tempfile
import time
import traceback
from pathlib import Path

import numpy as np
from bench import quick_protocol, simulated_rig

import gazerig
from gazerig.hardware.iscan.samples import IscanStream
from gazerig.hardware.settings import IscanSettings
from gazerig.runtime.run import run_session
from gazerig.runtime.study import read_study
from gazerig.sessions import folders
from gazerig.sessions.sample_times import estimate_times
from gazerig.stimuli.generated import moving_discs, write_clip

TOKENS = (
    b"D",
    b"DD",
    b"DDD",
    b"\n",
    b"\r\n",
    b"\t",
    b".",
    b"-",
    b"\0" * 40,
    b"\xff" * 9,
    b"9" * 400,
)


def damaged(data, rng):
    for _ in range(rng.choice((1, 1, 2, 5, 30))):
        at, other = (rng.randrange(len(data) + 1) for _ in range(2))
        size = rng.choice((1, 1, 2, 7, 8, 60, 4096))
        inserted = rng.choice((b"", rng.randbytes(size), rng.choice(TOKENS), data[other:][:size]))
        data = data[:at] + inserted + data[at + rng.choice((0, size, len(inserted))) :]
    return data[: rng.randrange(len(data) + 1)] if rng.random() < 0.3 else data


def iscan_case(rng):
    channels = ["x", "y", *rng.sample(["pupil", *"abcdefghi"], rng.randrange(11))]
    rng.shuffle(channels)
    form, rate_hz = rng.choice(("binary", "ascii")), rng.choice((60, 240))
    level = [rng.choice((0, 0x44, 0x4444, 0x4401, -260, 2700)) for _ in channels]
    rows = [[v + rng.choice((0, 0, 1)) for v in level] for _ in range(rng.choice((3, 80, 900)))]
    if form == "binary":
        packets = [b"DD" + struct.pack(f"<{len(row)}h", *row) for row in rows]
    else:
        packets = [b"".join(b" %5.1f\t" % (v / 10) for v in row) + b"\r\n" for row in rows]
    data, reads, now_s = damaged(b"".join(packets), rng), [], 0.0
    while data:
        size = rng.choice((1, 3, len(packets[0]), 64, 500))
        now_s += rng.choice((0, 1, 1, 1, 1, 4, 150)) / rate_hz
        reads.append((now_s, data[:size]))
        data = data[size:]
    stream = IscanStream(
        IscanSettings(kind="iscan", format=form, rate_hz=rate_hz, channels=channels)
    )
    samples = stream.samples(reads)
    time_s, lost = estimate_times(samples["arrival_s"], np.isnan(samples["raw_x"]), rate_hz)
    assert (np.diff(samples["live_s"]) > 0).all() and (np.diff(samples["arrival_s"]) >= 0).all()
    assert np.isfinite(time_s).all() and (np.diff(time_s) > 0).all() and (lost >= 0).all()


def journal_cases(folder):
    write_clip(folder / "clips/a.mpg", (rgb[::8, ::8].copy() for rgb in moving_discs(20, 0)))
    protocol = quick_protocol(folder, stimuli={"source": "clips"}, saliency={})
    rig = simulated_rig(folder, faults={"burst_s": 0.016, "lost_bytes_per_min": 60})
    whole = run_session(read_study(protocol, rig, None, mock=True), "fuzz", folder, seed=0)
    journal = folders.journals(whole.path)[0]
    data, measured_s = journal.read_bytes(), whole.frames["measured_s"].to_numpy()

    def case(rng):
        (whole.path / "session.h5").unlink(missing_ok=True)
        journal.write_bytes(damaged(data, rng))
        session = gazerig.load(whole.path)
        assert np.array_equal(session.frames["measured_s"], measured_s[: len(session.frames)])
        assert session.info.outcome == "crashed" or len(session.frames) == len(measured_s)
        assert session.samples["time_s"].is_monotonic_increasing
        assert len(session.trials) <= 1 and len(session.calibration_points) <= 12

    return case


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("target", choices=("iscan", "journal"))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--seed", type=int, default=0)
    arguments, faults = parser.parse_args(), {}
    with tempfile.TemporaryDirectory() as scratch:
        case = iscan_case if arguments.target == "iscan" else journal_cases(Path(scratch))
        seed, end_s = arguments.seed, time.monotonic() + arguments.seconds
        while seed == arguments.seed or time.monotonic() < end_s:
            faulthandler.dump_traceback_later(60, exit=True)
            try:
                case(random.Random(seed))
            except gazerig.GazerigError:
                pass
            except Exception as error:
                stack = traceback.extract_tb(error.__traceback__)
                place = [frame for frame in stack if "site-packages" not in frame.filename][-1]
                if faults.setdefault(f"{Path(place.filename).name}:{place.lineno}", seed) == seed:
                    print(
                        f"seed {seed}: {place.filename}:{place.lineno}: {error!r}"[:250], flush=True
                    )
            seed += 1
    print(f"{seed - arguments.seed} cases, {len(faults)} faults.")
    sys.exit(bool(faults))


if __name__ == "__main__":
    main()
