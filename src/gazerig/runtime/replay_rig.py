"""A recording as a rig: it gives the engine each input on the tick on which it first came."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from gazerig.core.arrays import Floats, Ints, Records
from gazerig.core.devices import Flip, Message, Rig, SaccadeScore, SaliencyMap
from gazerig.core.samples import RAW_SAMPLE, Missing
from gazerig.core.scene import Item, Scene
from gazerig.core.worker import WorkerError
from gazerig.experiment.engine import StoppedError
from gazerig.sessions import store
from gazerig.sessions.records import Recorder
from gazerig.sessions.session import Session


class Recording:
    """The display, tracker, keys and saliency of one segment of a session."""

    def __init__(self, session: Session, first_tick: int, ticks: int) -> None:
        self._session, self._tick, self._end = session, first_tick - 1, first_tick + ticks
        columns = ["submitted_s", "measured_s", "live_retrace", "clip_frame", "ready"]
        frames = session.frames.iloc[first_tick : self._end].reindex(columns=columns)
        self._flips = frames.itertuples(index=False, name=None)
        self._samples, self._sample_ticks, self._tracker_s = _as_received(
            session, first_tick, self._end
        )
        self._messages: dict[int, list[Message]] = defaultdict(list)
        self._saliency_ended = None
        for row in session.messages.itertuples():
            if row.kind in ("key", "command", "tracker"):
                self._messages[row.tick].append(
                    Message(row.kind, row.text, row.time_s, row.within_s)
                )
            elif row.kind == "saliency" and first_tick <= row.tick < self._end:
                self._saliency_ended = row.tick
        self._trials = sorted(set(session.frames["trial"].iloc[first_tick : self._end]))
        self._maps = self._arrivals()
        self._next_map = next(self._maps, None)

    def rig(self) -> Rig:
        return Rig(self, self, [lambda: self._messages.get(self._tick, [])], self)

    def give_clocks(self, recorder: Recorder, segment: int) -> None:
        """Record the tracker's clock as it was read, which only the conversion uses."""
        readings = self._session.table("clock_readings")
        if len(self._tracker_s) and len(readings):
            recorder.tracker_times(self._tracker_s)
            for reading in readings[readings["segment"] == segment].to_dict("records"):
                recorder.row("clock_readings", **reading)

    def prepare(self, items: Sequence[Item]) -> None:
        pass

    def wait_to_draw(self) -> None:
        pass

    def ask(self, question: object) -> None:
        pass

    def show(self, scene: Scene) -> Flip:
        if self._tick + 1 == self._end:
            raise StoppedError("The recording ends here.")
        self._tick += 1
        return Flip(*next(self._flips))

    def read(self) -> Records:
        first, stop = self._sample_ticks.searchsorted([self._tick, self._tick + 1])
        return self._samples[first:stop]

    def answers(self, all_of_them: bool) -> list[SaliencyMap | SaccadeScore]:
        if self._tick == self._saliency_ended:
            raise WorkerError("The saliency worker had died here.")
        answers: list[SaliencyMap | SaccadeScore] = []
        while self._next_map and self._next_map[0] <= self._tick:
            answers.append(self._next_map[1])
            self._next_map = next(self._maps, None)
        return answers

    def _arrivals(self) -> Iterator[tuple[int, SaliencyMap]]:
        for trial in self._trials:
            if found := self._session.online_maps(trial):
                rows = zip(found.tick, found.stimulus_frame, found.blanked, found.maps, strict=True)
                for tick, frame, blanked, values in rows:
                    yield tick, SaliencyMap(trial, int(frame), bool(blanked), values, found.rect)


def _as_received(session: Session, first_tick: int, end_tick: int) -> tuple[Records, Ints, Floats]:
    """A segment's samples without what the conversion learnt later; their ticks; and their times
    on the tracker's clock, if it has one. A column at a time, since all at once take gigabytes.
    """
    with store.open_session(session.path) as file:
        if (stored := file.get("samples")) is None:
            return np.empty(0, RAW_SAMPLE), np.empty(0, int), np.empty(0)
        ticks = stored["tick"][:]
        own = (first_tick <= ticks) & (ticks < end_tick)
        raw = np.empty(own.sum(), RAW_SAMPLE)
        for name in RAW_SAMPLE.names or ():
            raw[name] = stored["live_missing" if name == "missing" else name][:][own]
        tracker_s = stored["tracker_s"][:][own] if "tracker_s" in stored else np.empty(0)
    raw["missing"][raw["missing"] == Missing.UNCALIBRATED] = Missing.NO
    return raw, ticks[own].astype(int), tracker_s
