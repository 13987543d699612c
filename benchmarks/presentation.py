"""Frame timing by the photodiode of the emulated monitor, with tracker and saliency running.

    python benchmarks/presentation.py itti|hd|images [--clips N] [--control-share 1] [--peer]

itti: 46,489 frames of 640x480 MPEG-1 at 60.27 Hz (27 minutes, and as long again for the control).
hd: a minute of 1280x720 at 60 frames/s. images: 25 of 5 s, every third a 4000x3000 JPEG.
--peer also plays the first clip with PsychoPy's MovieStim. The observer is simulated.
"""

import argparse
import subprocess
import sys
import tempfile
from pathlib import Path

import bench
import numpy as np
import pandas as pd
from PIL import Image

import gazerig
from gazerig.runtime.verify import verify

photodiode = bench.rig_module("photodiode")


def numbered_images(folder):
    folder.mkdir()
    for number in range(25):
        width, height = (4000, 3000) if number % 3 == 0 else (640, 480)
        rgb = np.random.default_rng(number).integers(0, 256, (height, width, 3), np.uint8)
        bars = np.array(photodiode.bars_of(number))[np.arange(width) * photodiode.BARS // width]
        rgb[height * 2 // 5 : height * 3 // 5] = 255 * bars[:, None]
        Image.fromarray(rgb).save(folder / f"image{number:02d}.jpg", quality=90)
    return folder


def judge(session, log, frames_in_trial, retraces_each):
    """Hold the screen to what was asked, and the session's log to the screen. Returns the flips."""
    rows = [(n, ns / 1e9, photodiode.number_of(row)) for n, ns, _, row in photodiode.swaps(log)]
    logged = session.frames
    seen = pd.DataFrame(rows[-len(logged) :], columns=["retrace", "time_s", "number"])
    seen = seen.assign(trial=logged["trial"], held=-seen["retrace"].diff(-1))
    numbered = seen.dropna(subset="number")
    held = numbered.groupby(["trial", "number"])["held"].sum()
    print(
        f"Photodiode: {sum(frames_in_trial):,} frames, {sum(frames_in_trial) - len(held)} never "
        f"shown, {(held != retraces_each).sum()} not held for {retraces_each} retraces; "
        f"{(numbered['held'] - 1).sum():.0f} retraces missed in their {len(numbered):,} flips, and "
        f"{(seen['held'] - 1).sum():.0f} in the whole session."
    )
    sure, offset = ~logged["uncertain"], seen["retrace"] - logged["retrace"]
    number = seen["number"].fillna(-1)
    is_wrong = (offset != offset.median()) | ((number >= 0) != (logged["stimulus_frame"] >= 0))
    if max(frames_in_trial) > 1:
        is_wrong |= number != logged["stimulus_frame"]
    error_us = (logged["time_s"] - seen["time_s"])[sure] * 1e6
    print(
        f"Frame log: {(is_wrong & sure).sum()} of {len(logged):,} flips disagree with it, and "
        f"{(~sure).sum()} are marked uncertain. Fitted times follow the retraces by "
        f"{error_us.mean():.0f} us, SD {error_us.std():.1f} us."
    )
    return len(numbered)


def judge_saliency(session):
    lags = []
    for trial, frames in session.frames.query("stimulus_frame >= 0").groupby("trial"):
        first_ticks = frames.drop_duplicates("stimulus_frame").index
        lags += list(session.online_maps(trial).tick - first_ticks)
    found = verify(session)
    print(
        f"Online maps: {len(lags):,}, a median of {np.median(lags):.0f} flips behind, 99% within "
        f"{np.quantile(lags, 0.99):.0f}, at most {max(lags)}. {found.maps:,} recomputed; "
        f"differences on replay: {found.differences or 'none'}."
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=("itti", "hd", "images"))
    parser.add_argument("--clips", type=int, default=50)
    parser.add_argument("--control-share", type=float, default=1)
    parser.add_argument("--peer", action="store_true")
    arguments = parser.parse_args()
    size_px, refresh_hz, each, lengths = {
        "itti": ((640, 480), 60.27, 2, bench.ITTI_LENGTHS[: arguments.clips]),
        "hd": ((1280, 720), 60, 1, [3600]),
        "images": ((640, 480), 60, 300, [1] * 25),
    }[arguments.case]
    with bench.scratch_folder() as scratch, tempfile.TemporaryDirectory() as on_disk:
        folder, log = Path(on_disk), Path(scratch, "seen.log")
        if arguments.case == "images":
            stimuli, name = numbered_images(folder / "stimuli"), "parkhurst2002"
        else:
            suffix = ".mpg" if arguments.case == "itti" else ".mp4"
            stimuli = bench.numbered_clips(folder / "stimuli", size_px, 60 // each, lengths, suffix)
            name = "itti2005"
        protocol = bench.quick_protocol(folder, paradigm=name, saliency={"preset": name})
        rig = bench.simulated_rig(folder, size_px, refresh_hz, observer={"drift_deg_per_min": 0})
        run = bench.run_command(protocol, rig, folder / "out", "--stimuli", stimuli, "--seed", 1)
        command = bench.on_monitor(refresh_hz, size_px, log, *run)
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL)
        (session,) = gazerig.load_all(folder / "out")
        flips = round(judge(session, log, lengths, each) * arguments.control_share)
        if flips:
            missed = bench.missed_by_control(refresh_hz, size_px, flips, log)
            print(f"Flip-only control: {missed} retraces missed in {flips:,} flips.")
        if arguments.peer:
            movie = [sys.executable, bench.SHARED / "rig/moviestim.py", min(stimuli.iterdir())]
            command = bench.on_monitor(refresh_hz, size_px, log, *movie, "{}x{}".format(*size_px))
            subprocess.run(command, check=True, capture_output=True)
            print("MovieStim:", photodiode.summarise(log, lengths[0], each))
        judge_saliency(session)


if __name__ == "__main__":
    main()
