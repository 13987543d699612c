"""A journal's samples as a session stores them: on their own times, with a row for each loss."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from gazerig.core.arrays import Bools, Floats, Ints, Records
from gazerig.core.samples import SAMPLE, Missing, is_corrupt
from gazerig.sessions.layout import NONE
from gazerig.sessions.sample_times import estimate_times
from gazerig.sessions.segment import Columns, Segment
from gazerig.sessions.store import MAX_CHUNK_ROWS

_SILENT_S = 0.25  # a run that ends this long after its last sample had lost the link
# Beyond these, a lost sample keeps the eye and the calibration of the one before it.
_WHEN_LOST = {name: np.nan for name in SAMPLE.names or () if SAMPLE[name] == np.float64} | {
    "missing": Missing.LINK_LOST,
    "tick": NONE,
    "voids_previous": False,
}


@dataclass(frozen=True)
class SampleTable:
    received: Records
    rows: Ints  # of each sample received
    corrupt: Bools  # likewise
    times: Columns  # of each row

    @classmethod
    def of(cls, segment: Segment) -> Self:
        samples, info = segment.samples, segment.info
        if len(segment.tracker_s):  # it knows what it lost, and is silent between its recordings
            tracker_s = segment.tracker_s[: len(samples)]
            times = {"time_s": np.interp(tracker_s, *segment.clock_map()), "tracker_s": tracker_s}
            return cls(samples, np.arange(len(samples)), np.zeros(len(samples), bool), times)
        assert info.sample_rate_hz
        corrupt = is_corrupt(samples)
        if info.sample_times == "estimated":
            time_s, lost = estimate_times(samples["arrival_s"].copy(), corrupt, info.sample_rate_hz)
            time_s -= info.settings["rig"]["tracker"]["delay_s"]
        else:
            time_s, lost = samples["live_s"], np.zeros(len(samples), int)
        rows = np.cumsum(lost + 1) - 1
        if len(rows):
            silent_s = segment.flips["measured_s"][-1] - samples["arrival_s"][-1]
            time_s = _with_losses(time_s, rows, silent_s, info.sample_rate_hz)
        return cls(samples, rows, corrupt, {"time_s": time_s})

    def blocks(self) -> Iterator[Columns]:
        """The table in pieces that fit the processor's cache. Whole, it would double the memory."""
        count = len(self.times["time_s"])
        for start in range(0, count, MAX_CHUNK_ROWS):
            rows = np.arange(start, min(start + MAX_CHUNK_ROWS, count))
            latest = self.rows.searchsorted(rows, "right") - 1
            is_lost, samples = self.rows[latest] != rows, self.received.take(latest)
            for name, value in _WHEN_LOST.items():
                samples[name][is_lost] = value
            live_missing, corrupt = samples["missing"].copy(), self.corrupt[latest]
            samples["missing"][corrupt] = Missing.LINK_LOST
            for name in ("x_px", "y_px", "pupil"):
                samples[name][corrupt] = np.nan
            columns = {name: times_s[rows] for name, times_s in self.times.items()}
            columns |= {name: samples[name] for name in SAMPLE.names or ()}
            yield columns | {"live_missing": live_missing}


def _with_losses(time_s: Floats, rows: Ints, silent_s: float, rate_hz: float) -> Floats:
    """A time for every row, those lost after the last sample included."""
    lost_at_end = int(silent_s * rate_hz) if silent_s > _SILENT_S else 0
    count, end_s = rows[-1] + 1 + lost_at_end, time_s[-1] + (lost_at_end + 1) / rate_hz
    if count == len(rows):
        return time_s
    return np.interp(np.arange(count), np.append(rows, count), np.append(time_s, end_s))
