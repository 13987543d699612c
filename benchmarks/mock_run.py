"""The speed and memory of mock runs, which have a simulated observer.

    python benchmarks/mock_run.py itti|long

itti: the shipped protocol on 50 clips of 46,489 frames, with saliency on.
long: two hours at 1000 Hz; its journal is then converted again, timed alone.
"""

import argparse
import tempfile
import time
from pathlib import Path

import bench
import numpy as np

import gazerig
from gazerig.sessions.convert import recover
from gazerig.stimuli.generated import moving_discs, write_clip

LONG_PARADIGM = """
from gazerig.experiment import BLANK, show
def run_trial(trial):
    yield from show(BLANK, 60)
"""


def itti_command(folder):
    for frames in set(bench.ITTI_LENGTHS):
        write_clip(folder / f"{frames}.mpg", moving_discs(frames, seed=0))
    (folder / "clips").mkdir()
    for index, frames in enumerate(bench.ITTI_LENGTHS):
        (folder / "clips" / f"clip{index:02d}.mpg").hardlink_to(folder / f"{frames}.mpg")
    files = bench.CHECKOUT / "experiment/itti2005.toml", bench.CHECKOUT / "hardware/simulated.toml"
    return bench.run_command(*files, folder / "out", "--mock", "--stimuli", folder / "clips")


def long_command(folder):
    (folder / "long.py").write_text(LONG_PARADIGM)
    protocol = bench.quick_protocol(folder, paradigm="long.py", order={"repeats": 120})
    rig = bench.simulated_rig(folder, tracker={"rate_hz": 1000})
    return bench.run_command(protocol, rig, folder / "out", "--mock")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=("itti", "long"))
    make = {"itti": itti_command, "long": long_command}[parser.parse_args().case]
    with tempfile.TemporaryDirectory() as scratch:
        command, started_s = make(Path(scratch)), time.time()
        seconds, megabytes = bench.watch_memory(command).T
        (session,) = gazerig.load_all(Path(scratch, "out"))
        recorded_s = next(session.path.glob("journal/*.journal")).stat().st_mtime - started_s
        length_s = np.ptp(session.frames["time_s"])
        during = np.interp(recorded_s * np.array([0.2, 0.6, 0.95]), seconds, megabytes)
        print(
            f"{length_s / 60:.1f} minutes and {len(session.samples):,} samples in "
            f"{seconds[-1]:.0f} s in all: {length_s / seconds[-1]:.1f} times real time.\n"
            "Memory at 20, 60 and 95% of the run: {:.0f}, {:.0f} and {:.0f} MB; ".format(*during)
            + f"at most {megabytes.max():.0f} MB, converting and reporting."
        )
        (session.path / "session.h5").unlink()
        start_s = time.perf_counter()
        recover(session.path)
        size_mb = (session.path / "session.h5").stat().st_size / 1e6
        print(f"Conversion: {time.perf_counter() - start_s:.1f} s, to {size_mb:.0f} MB.")


if __name__ == "__main__":
    main()
