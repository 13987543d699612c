"""What a run writes into its journal, and how each kind of record is read back."""

import json
import struct
import zlib
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from gazerig.core.arrays import Floats, Records
from gazerig.core.devices import Flip, SaliencyMap
from gazerig.core.screen import Rect
from gazerig.sessions.journal import JournalWriter
from gazerig.sessions.layout import NONE

ROW, FLIP, SAMPLES, TRUTH, MAP = b"R", b"F", b"S", b"T", b"M"
TRACKER_TIMES = b"C"

FLIP_RECORD = np.dtype(
    [
        ("submitted_s", "<f8"),
        ("measured_s", "<f8"),
        ("live_retrace", "<i8"),
        ("clip_frame", "<i4"),
        ("ready", "?"),
        ("trial", "<i4"),
        ("stimulus_frame", "<i4"),
        ("gaze_sample", "<i8"),
    ]
)
_FLIP = struct.Struct("<ddqi?iiq")
_MAP_HEAD = struct.Struct("<iii?4dHH")


class Row(NamedTuple):
    """A new row of a table or, given the key of an earlier one, more of its columns."""

    table: str
    key: str | None
    values: dict[str, Any]


class Recorder:
    """Writes a run's records, stamped with the tick (the flip's number) that they belong to."""

    def __init__(self, journal: JournalWriter, echo: Callable[[Row], None] | None = None) -> None:
        self.journal = journal
        self.tick = NONE
        self.trial = NONE
        self.sample_count = 0
        self._echo = echo
        self._last_flip_s = 0.0

    def flip(self, flip: Flip, stimulus_frame: int, gaze_sample: int) -> None:
        self.tick += 1
        self._last_flip_s = flip.measured_s
        self.journal.append(FLIP, _FLIP.pack(*flip, self.trial, stimulus_frame, gaze_sample))

    def samples(self, samples: Records) -> None:
        self.sample_count += len(samples)
        self.journal.append(SAMPLES, samples.tobytes())

    def tracker_times(self, tracker_s: Floats) -> None:
        """The samples' times on the tracker's own clock, row for row, if it has one."""
        self.journal.append(TRACKER_TIMES, tracker_s.astype("<f8").tobytes())

    def true_gaze(self, gaze: Records) -> None:
        self.journal.append(TRUTH, gaze.tobytes())

    def saliency(self, found: SaliencyMap) -> None:
        head = (self.tick, found.trial, found.stimulus_frame, found.blanked, *found.rect)
        values = zlib.compress(found.values.astype("<f4").tobytes(), 1)
        self.journal.append(MAP, _MAP_HEAD.pack(*head, *found.values.shape) + values)

    def row(self, table: str, key: object = None, /, **values: Any) -> None:
        row = Row(table, None if key is None else str(key), values)
        text = json.dumps(row, ensure_ascii=False, default=np.generic.item)
        self.journal.append(ROW, text.encode(errors="replace"))  # a file's name may not be UTF-8
        if self._echo:
            self._echo(row)

    def message(
        self, kind: str, text: str, time_s: float | None = None, within_s: float = 0.0
    ) -> None:
        """Log a key, a command, a warning or an alarm; at the last flip, unless a time is given."""
        self.row(
            "messages",
            time_s=self._last_flip_s if time_s is None else time_s,
            trial=self.trial,
            kind=kind,
            text=text,
            within_s=within_s,
            tick=self.tick,
        )


def read_row(payload: bytes) -> Row:
    return Row(*json.loads(payload))


def read_map(payload: bytes) -> tuple[int, SaliencyMap]:
    """A map, after the tick on which it arrived."""
    tick, trial, frame, blanked, *rect, rows, columns = _MAP_HEAD.unpack_from(payload)
    values = np.frombuffer(zlib.decompress(payload[_MAP_HEAD.size :]), "<f4")
    return tick, SaliencyMap(trial, frame, blanked, values.reshape(rows, columns), Rect(*rect))


class Tables:
    """The tables that rows build up."""

    def __init__(self) -> None:
        self._tables: dict[str, dict[object, dict[str, Any]]] = {}

    def add(self, row: Row) -> dict[str, Any]:
        """Take in a row, and return all that is now known of it."""
        table = self._tables.setdefault(row.table, {})
        merged = table.setdefault(len(table) if row.key is None else row.key, {})
        merged.update(row.values)
        return merged

    def __getitem__(self, name: str) -> list[dict[str, Any]]:
        return list(self._tables.get(name, {}).values())
