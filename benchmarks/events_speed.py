"""Samples a second of CPU time for each method of finding eye events, beside REMoDNaV.

    python benchmarks/events_speed.py [--peer PYTHON_WITH_REMODNAV] [--hours 10]

Long recordings are the Lund recordings (Andersson and others, 2017), interpolated to 1000 Hz and
repeated. Ten hours need about 3 GB of memory. Install REMoDNaV with `scipy<1.16`: a current SciPy's
filter refuses the gaps that it passes on.
"""

import argparse
import time

import numpy as np
from events_accuracy import data_folder, lund, resampled, run_peer

from gazerig.gaze import detect
from gazerig.gaze.methods import BY_NAME
from gazerig.gaze.online import OnlineSaccades


def cpu_s(work, repeats):
    """The least CPU time of several runs."""
    seconds = []
    for _ in range(repeats):
        began = time.process_time()
        work()
        seconds.append(time.process_time() - began)
    return min(seconds)


def long_recording(recordings, rate_hz, hours):
    parts = list(resampled(recordings, rate_hz, noise_deg=0.01))
    count = round(hours * 3600 * rate_hz)
    x_deg = np.resize(np.concatenate([part.x_deg for part in parts]), count)
    y_deg = np.resize(np.concatenate([part.y_deg for part in parts]), count)
    return np.arange(count) / rate_hz, x_deg, y_deg


def show(name, samples, seconds):
    print(f"  {name:24} {samples / seconds / 1e6:6.2f} million samples/s ({seconds:.3f} s)")


def time_trials(recordings, peer):
    samples = sum(len(r.time_s) for r in recordings)
    print(f"The {len(recordings)} Lund recordings, a call each ({samples:,} samples)")
    seconds = {}
    for method in BY_NAME:
        seconds[method] = cpu_s(
            lambda method=method: [detect(r.time_s, r.x_deg, r.y_deg, method) for r in recordings],
            9,
        )
        show(method, samples, seconds[method])
    if peer:
        peer_s = min(sum(s for _, s in run_peer(peer, recordings)) for _ in range(3))
        show("REMoDNaV", samples, peer_s)
        print(f"  The default is {peer_s / seconds['default']:.0f} times as fast.")


def time_long(recordings, longest_hours):
    print("The default method on one long recording")
    for rate_hz, hours in ((60, 1), (2000, 0.1), (1000, 0.1), (1000, 1), (1000, longest_hours)):
        gaze = long_recording(recordings, rate_hz, hours)
        seconds = cpu_s(lambda gaze=gaze: detect(*gaze), 1 if hours > 1 else 3)
        show(f"{hours:g} h at {rate_hz} Hz", len(gaze[0]), seconds)


def time_online(recordings):
    samples, feed = (
        np.transpose(long_recording(recordings, 1000, 0.03)).tolist(),
        OnlineSaccades().feed,
    )
    seconds = cpu_s(lambda: [feed(*sample) for sample in samples], 3)
    print(f"The live detector takes {seconds / len(samples) * 1e6:.1f} microseconds a sample.")


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--peer", help="a Python interpreter that has remodnav installed")
    parser.add_argument("--hours", type=float, default=10, help="the longest recording")
    options, recordings = parser.parse_args(), list(lund(data_folder()))
    time_trials(recordings, options.peer)
    time_long(recordings, options.hours)
    time_online(recordings)


if __name__ == "__main__":
    main()
