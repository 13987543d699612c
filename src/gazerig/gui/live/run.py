"""What a running session's journal says so far. It only reads, so the run never waits for it."""

import math
from collections import defaultdict
from pathlib import Path
from typing import Any

import numpy as np

from gazerig.core.arrays import Records
from gazerig.core.devices import SaliencyMap
from gazerig.core.samples import SAMPLE, Missing
from gazerig.core.scene import Item, items_described
from gazerig.experiment.design import Design
from gazerig.experiment.live_gaze import LINK_LOST_AFTER_S
from gazerig.sessions import folders, layout, records
from gazerig.sessions.journal import JournalReader
from gazerig.sessions.layout import NONE, SessionInfo

RECENT_S = 5.0
HAS_EYE = (Missing.NO, Missing.UNCALIBRATED)


def is_recording(folder: Path) -> bool:
    is_stored = (folder / layout.FILE_NAME).exists()
    return not is_stored and bool(folders.journals(folder)) and folders.is_running(folder)


class LiveRun:
    info: SessionInfo
    design: Design

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._reader = JournalReader(folders.journals(folder)[-1])
        self.tables = records.Tables()
        self.run: dict[str, Any] = {}  # gains "outcome" and "reason" at the end
        self.trial: dict[str, Any] = {}
        self.calibration: dict[str, Any] = {}
        self.stage, self.pause_asked, self.link_lost = "", False, False
        self.items: tuple[Item, ...] = ()
        self.flip: Any = None  # the newest
        self.start_s = math.inf
        self.recent: Records = np.empty(0, SAMPLE)
        self.saliency: SaliencyMap | None = None
        self.missed = 0  # retraces, while a stimulus was up
        self.trial_spans_s: dict[int, tuple[float, float]] = {}
        self.stimulus_s = 0.0
        self.stimulus_samples = 0  # with gaze, of the eye that has more
        self.eye_seen_s = -math.inf

    @property
    def has_begun(self) -> bool:
        return self.flip is not None

    @property
    def now_s(self) -> float:
        return float(self.flip["measured_s"])

    @property
    def is_sending(self) -> bool:
        """False too between the trials of a tracker that records only within them."""
        return bool((self.recent["arrival_s"][-1:] > self.now_s - LINK_LOST_AFTER_S).any())

    @property
    def is_in_setup(self) -> bool:
        return self.stage in ("", "setup") and self.pause_asked

    @property
    def tracker_has_the_keys(self) -> bool:
        return self.design.tracker_calibrates and self.stage in ("calibration", "drift check")

    @property
    def is_deciding(self) -> bool:
        """Whether the run awaits the operator's word on a calibration."""
        return self.stage == "verdict" and self.calibration.get("outcome") == "interrupted"

    @property
    def accepted_calibrations(self) -> list[dict[str, Any]]:
        return [
            c for c in self.tables["calibrations"] if c["outcome"] in ("accepted", "overridden")
        ]

    def one_eye(self) -> Records:
        """The recent samples of the eye that is better tracked."""
        eyes = self.recent["eye"]
        seen = np.bincount(eyes, 1 + 10 * np.isin(self.recent["missing"], HAS_EYE), minlength=1)
        return self.recent.compress(eyes == seen.argmax())

    def read(self) -> list[tuple[float, records.Row]]:
        """Catch up. Returns the new rows, each after the time of the flip that it followed."""
        packed: dict[bytes, bytearray] = defaultdict(bytearray)
        rows, newest_map, newest_scene = [], b"", None
        for kind, payload in self._reader.read():
            if kind == records.MAP:
                newest_map = payload
            elif kind != records.ROW:
                packed[kind] += payload
            elif (row := records.read_row(payload)).table == "scenes":
                newest_scene = row.values["items"]
            else:
                self._take_row(row.table, self.tables.add(row))
                rows.append((self._last_flip_s(packed[records.FLIP]), row))
        if newest_scene is not None:
            self.items = items_described(newest_scene, self.design.catalogue)
        if newest_map:
            self.saliency = records.read_map(newest_map)[1]
        flips = np.frombuffer(packed[records.FLIP], records.FLIP_RECORD)
        if len(flips) or self.has_begun:
            self._take_arrays(flips, np.frombuffer(packed[records.SAMPLES], SAMPLE))
        return rows

    def _last_flip_s(self, new_flips: bytearray) -> float:
        if not new_flips:
            return self.now_s if self.has_begun else 0.0
        last = new_flips[-records.FLIP_RECORD.itemsize :]
        return float(np.frombuffer(last, records.FLIP_RECORD)["measured_s"][0])

    def _take_row(self, table: str, row: dict[str, Any]) -> None:
        if table == "run" and not self.run:
            self.run, self.info = row, SessionInfo.model_validate(row["info"])
            self.design = Design.model_validate(row["design"])
            self.pause_asked = self.design.operator == "console"
        elif table == "trials":
            self.trial = row
        elif table == "calibrations":
            self.calibration = row
        elif table == "messages" and row["kind"] == "stage":
            self.stage = row["text"]
        elif table == "messages" and row["kind"] == "link":
            self.link_lost = row["text"] == "lost"
        elif table == "messages" and row["kind"] == "command":
            self.pause_asked = {"pause": True, "resume": False}.get(row["text"], self.pause_asked)

    def _take_arrays(self, flips: Records, samples: Records) -> None:
        # With the last flip before them, since a miss belongs to the flips on both its sides.
        flips = np.append(self.flip, flips) if self.has_begun else flips
        self.flip, self.start_s = flips[-1], min(self.start_s, float(flips["measured_s"][0]))
        time_s, is_up = flips["measured_s"], flips["stimulus_frame"] != NONE
        missed = np.maximum(0, np.diff(flips["live_retrace"]) - 1)
        self.missed += int(missed[is_up[1:] | is_up[:-1]].sum())
        self.stimulus_s += float(np.diff(time_s)[is_up[1:]].sum())
        for trial in np.unique(flips["trial"][flips["trial"] != NONE]).tolist():
            own_s = time_s[flips["trial"] == trial]
            self.trial_spans_s[trial] = self.trial_spans_s.get(trial, own_s)[0], own_s[-1]

        seen = samples[np.isin(samples["missing"], HAS_EYE)]
        was_up = is_up[np.maximum(0, time_s.searchsorted(seen["arrival_s"], "right") - 1)]
        self.stimulus_samples += int(np.bincount(seen["eye"][was_up], minlength=1).max())
        since_s = self.now_s - RECENT_S
        kept = (s[s["arrival_s"].searchsorted(since_s) :] for s in (self.recent, samples))
        self.recent = np.frombuffer(b"".join(part.tobytes() for part in kept), SAMPLE)
        if not self.is_sending:  # an eye cannot be missed by a tracker that is not looking
            self.eye_seen_s = self.now_s
        else:
            self.eye_seen_s = max(self.eye_seen_s, self.start_s, *seen["arrival_s"][-1:])
