"""`gazerig listen` on a pseudo-terminal: 240 Hz, 100 ppm fast, in a USB adapter's 16 ms bursts.

python benchmarks/sample_times.py
"""

import subprocess
import tempfile
from pathlib import Path

import bench
import numpy as np
import pandas as pd
from pty_tracker import pty_tracker


def values(n):
    return 324, n, 880 + n % 7  # 324 has the header's byte


with (
    tempfile.TemporaryDirectory() as scratch,
    pty_tracker(values, 240.024, 0.016) as (port, times_s),
):
    rig, out = bench.CHECKOUT / "hardware/iscan-240hz.toml", Path(scratch, "heard.csv")
    options = ["--rig", rig, "--port", port, "--seconds", "30", "--out", out]
    subprocess.run([*bench.GAZERIG, "listen", *options], check=True)
    heard = pd.read_csv(out)

numbers = np.rint(heard["raw_y"] * 10).astype(int)
sent = np.array([values(n) for n in range(numbers.min(), numbers.max() + 1)]) / 10
print("Every value exact, none lost:", np.array_equal(heard[["raw_x", "raw_y", "pupil"]], sent))
for column in ("time_s", "arrival_s"):
    late_ms = (heard[column] - np.array(times_s)[numbers, 0]) * 1e3
    error_ms = np.quantile(np.abs(late_ms - late_ms.median()), 0.99)
    print(f"{column}: {late_ms.median():.2f} ms late; 99% within {error_ms:.3f} ms of that.")
