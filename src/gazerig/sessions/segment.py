"""One journal, from the start or a resumption of a run to its end, as a session's tables."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from gazerig.core.arrays import Floats, Records
from gazerig.core.devices import SaliencyMap
from gazerig.core.samples import SAMPLE, TRUE_GAZE
from gazerig.sessions import records
from gazerig.sessions.flips import settle_flips
from gazerig.sessions.journal import JournalReader
from gazerig.sessions.layout import NONE, SessionInfo
from gazerig.sessions.tracker_clock import clock_map

Columns = dict[str, NDArray[Any]]


def _whole_ticks(reader: JournalReader) -> Iterator[tuple[bytes, bytes]]:
    """A journal's records, less a last flip whose inputs a crash may have cut off."""
    tick: list[tuple[bytes, bytes]] = []
    for record in reader.read():
        if record[0] == records.FLIP:
            yield from tick
            tick.clear()
        tick.append(record)
    rows = (records.read_row(payload) for kind, payload in tick if kind == records.ROW)
    last = [row for row in rows if row.table == "run"][-1:]
    if last and ("outcome" in last[0].values or tick[0][0] != records.FLIP):
        yield from tick


@dataclass
class Segment:
    """A journal's records. Ticks and sample numbers count from its own start."""

    path: Path
    flips: Records
    samples: Records
    true_gaze: Records
    tracker_s: Floats  # of each sample; empty if the tracker has no clock
    tables: records.Tables
    torn_bytes: int
    has_maps: bool
    run: dict[str, Any] = field(init=False)

    def __post_init__(self) -> None:
        self.run = next(iter(self.tables["run"]), {})

    @classmethod
    def read(cls, path: Path) -> Self:
        reader, tables, has_maps = JournalReader(path), records.Tables(), False
        packed: dict[bytes, bytearray] = defaultdict(bytearray)
        for kind, payload in _whole_ticks(reader):
            if kind == records.ROW:
                tables.add(records.read_row(payload))
            elif kind == records.MAP:
                has_maps = True
            else:
                packed[kind] += payload
        return cls(
            path,
            np.frombuffer(packed[records.FLIP], records.FLIP_RECORD),
            np.frombuffer(packed[records.SAMPLES], SAMPLE),
            np.frombuffer(packed[records.TRUTH], TRUE_GAZE),
            np.frombuffer(packed[records.TRACKER_TIMES], "<f8"),
            tables,
            reader.unread_bytes,
            has_maps,
        )

    @property
    def info(self) -> SessionInfo:
        return SessionInfo.model_validate(self.run["info"])

    def maps(self) -> Iterator[tuple[int, SaliencyMap]]:
        """Read afresh, so that they are never all in memory."""
        if self.has_maps:
            found = _whole_ticks(JournalReader(self.path))
            yield from (records.read_map(payload) for kind, payload in found if kind == records.MAP)

    def ending(self) -> tuple[str, str]:
        """How the run ended, and why."""
        if "outcome" not in self.run:
            torn = f"; the last {self.torn_bytes} bytes of its journal are torn"
            return "crashed", f"The run was killed or lost power{torn if self.torn_bytes else ''}."
        if (received := self.run["samples_received"]) != len(self.samples):
            return "failed", f"{received} samples were received, but {len(self.samples)} written."
        return self.run["outcome"], self.run["reason"]

    def frames(self) -> Columns:
        flips, info = self.flips, self.info
        assert info.refresh_hz
        settled = settle_flips(
            flips["submitted_s"],
            flips["measured_s"],
            flips["live_retrace"],
            info.refresh_hz,
            locked=bool(info.retrace_locked),
        )
        return settled._asdict() | {name: flips[name] for name in records.FLIP_RECORD.names or ()}

    def clock_map(self) -> tuple[Floats, Floats]:
        """Knots from the tracker's clock to ours."""
        readings = pd.DataFrame(self.tables["clock_readings"])
        return clock_map(*readings[["tracker_s", "host_s", "within_s"]].to_numpy().T)

    def trials(self, frames: Columns, edges_s: Floats) -> pd.DataFrame:
        """`edges_s` is the time of each flip, and then of the end of the last."""
        ticks = np.flatnonzero(frames["trial"] != NONE)
        numbers, rows = frames["trial"][ticks].astype(int), []
        for row in self.tables["trials"]:
            first, stop = numbers.searchsorted([row["trial"], row["trial"] + 1])
            own = ticks[first:stop]
            if len(own) == 0:
                continue  # the run ended before the trial's first flip
            shown = own[frames["stimulus_frame"][own] != NONE]
            times = {"start_s": edges_s[own[0]], "end_s": edges_s[own[-1] + 1]}
            if len(shown):
                onset_s, offset_s = edges_s[shown[0]], edges_s[shown[-1] + 1]
                times |= {"onset_s": onset_s, "offset_s": offset_s, "shown_s": offset_s - onset_s}
            rows.append(row | times)
        return pd.DataFrame(rows)

    def scenes(self, edges_s: Floats) -> pd.DataFrame:
        rows = [row for row in self.tables["scenes"] if row["tick"] < len(self.flips)]
        ticks = [*(row["tick"] for row in rows), len(self.flips)]
        return pd.DataFrame(rows).assign(onset_s=edges_s[ticks[:-1]], offset_s=edges_s[ticks[1:]])
