"""An ISCAN on a pseudo-terminal that knows when it wrote each sample. Not for Windows."""

import os
import struct
import threading
import time
import tty
from contextlib import contextmanager

import numpy as np

from gazerig.hardware.priority import real_time


@contextmanager
def pty_tracker(values, rate_hz=240.0, burst_s=0.0):
    """Sends `values(n)`, in tenths, as sample n. Yields the port, and rows of (taken, written)."""
    tracker_end, host_end = os.openpty()
    tty.setraw(host_end)
    os.set_blocking(tracker_end, False)
    times_s, done = [], threading.Event()

    @real_time(level=3)
    def send():
        start_s = time.perf_counter()
        while not done.is_set():
            due_s = len(times_s) / rate_hz
            due_s = np.ceil(due_s / burst_s + 1e-9) * burst_s if burst_s else due_s
            numbers = range(len(times_s), int(due_s * rate_hz + 1e-6) + 1)
            data = b"".join(b"DD" + struct.pack("<3h", *values(n)) for n in numbers)
            time.sleep(max(0, start_s + due_s - time.perf_counter()))
            written_s = time.perf_counter()
            times_s.extend((start_s + n / rate_hz, written_s) for n in numbers)
            try:
                os.write(tracker_end, data)
            except BlockingIOError:  # nobody is listening yet
                continue

    thread = threading.Thread(target=send)
    thread.start()
    try:
        yield os.ttyname(host_end), times_s
    finally:
        done.set()
        thread.join()
        os.close(tracker_end)
        os.close(host_end)
