"""The frame loop's end of an EyeLink. Only `check` and `fetch` wait."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Protocol

import numpy as np

from gazerig.core.arrays import Floats, Pixels, Records
from gazerig.core.devices import Message, Shown, TrackerRequest
from gazerig.core.errors import GazerigError
from gazerig.core.samples import RAW_SAMPLE, Eye, Missing
from gazerig.core.worker import WorkerError
from gazerig.hardware.eyelink.data_viewer import SceneMessages
from gazerig.hardware.eyelink.edf import Edf
from gazerig.hardware.eyelink.orders import (
    Batch,
    ClockReading,
    Fetch,
    Fetched,
    Notes,
    OpenFile,
    Probe,
    Probed,
)
from gazerig.hardware.settings import EyeLinkSettings
from gazerig.sessions.records import Recorder

_FETCH_TRIES = 2
_FETCH_TIMEOUT_S = 900.0
_RATE_TOLERANCE = 0.05


class Channel(Protocol):
    """A `Worker`, or its stand-in on a mock rig."""

    def send(self, message: object) -> None: ...

    def receive(self, timeout_s: float = ...) -> Any: ...

    def drain(self) -> list[Any]: ...

    def close(self) -> None: ...


class EyeLink:
    def __init__(self, settings: EyeLinkSettings, worker: Channel) -> None:
        self.show_camera: Callable[[Pixels], None] = lambda image: None
        self._settings, self._worker = settings, worker
        self._messages: list[Message] = []
        self._recorder: Recorder | None = None
        self._scenes: SceneMessages | None = None

    def check(self) -> list[str]:
        """Connect and listen for a moment. Raise if the rate or the eyes are not the rig's."""
        self._worker.send(Probe())
        batches = []
        while not isinstance(news := self._worker.receive(), Probed):
            if isinstance(news, Batch):
                batches.append(news)
            elif isinstance(news, Message) and news.text.startswith("failed"):
                raise GazerigError(f"The EyeLink {news.text}. Look at the screen of its PC.")
        if not batches:
            raise GazerigError("The EyeLink sends no samples. Look at the screen of its PC.")
        samples, tracker_s = (np.concatenate(column) for column in zip(*batches, strict=True))
        if problem := self._signal_problem(samples, tracker_s):
            raise GazerigError(problem)
        return []

    def _signal_problem(self, samples: Records, tracker_s: Floats) -> str:
        settings, sent = self._settings, samples["missing"] != Missing.LINK_LOST
        eyes = [Eye(code).name.lower() for code in np.unique(samples["eye"])]
        found = eyes[0] if len(eyes) == 1 else "both"
        rate_hz = (sent.sum() / len(eyes) - 1) / (np.ptp(tracker_s) or np.inf)
        if found == settings.eyes and abs(rate_hz / settings.rate_hz - 1) <= _RATE_TOLERANCE:
            return ""
        return (
            f'The EyeLink sends {rate_hz:.0f} samples/s with eyes "{found}", and the rig says '
            f'{settings.rate_hz} with "{settings.eyes}". Set rate_hz and eyes to what this model '
            "and mount allow."
        )

    def read(self) -> Records:
        batches = []
        for news in self._worker.drain():
            match news:
                case Batch():
                    batches.append(news)
                case Message():
                    self._messages.append(news)
                case np.ndarray(ndim=3):
                    self.show_camera(news)
                case ClockReading() if self._recorder:
                    self._recorder.row("clock_readings", **news._asdict())
                case np.ndarray() if self._recorder:
                    self._recorder.true_gaze(news)
        if batches and self._recorder:
            self._recorder.tracker_times(np.concatenate([batch.tracker_s for batch in batches]))
        return np.frombuffer(b"".join(batch.samples.tobytes() for batch in batches), RAW_SAMPLE)

    def messages(self) -> list[Message]:
        messages, self._messages = self._messages, []
        return messages

    def ask(self, request: TrackerRequest) -> None:
        self._worker.send(request)

    def on_flip(self, shown: Shown) -> None:
        if self._scenes and (texts := self._scenes.of(shown)):
            self._worker.send(Notes(shown.flip.measured_s, texts))

    @contextmanager
    def keeping(self, recorder: Recorder, folder: Path, scenes: SceneMessages) -> Iterator[None]:
        """Open a file on the tracker's PC, and bring it home however the run ends."""
        edf, self._recorder, self._scenes = Edf.new(), recorder, scenes
        recorder.row("tracker_files", edf.name, **edf._asdict(), problem="it was not fetched")
        self._worker.send(OpenFile(edf, folder))
        try:
            yield
        finally:
            for _ in range(_FETCH_TRIES):
                edf, problem = self.fetch(edf, folder)
                recorder.row("tracker_files", edf.name, closed=edf.closed, problem=problem)
                recorder.message("edf", f"{edf.name}: {problem or 'fetched and checked'}")
                if not problem:
                    break
            else:
                recorder.message(
                    "warning",
                    f"The EyeLink's file {edf.name} was not fetched: {problem}. The session has "
                    "the link's samples without it. Try again with `gazerig fetch`.",
                )

    def fetch(self, edf: Edf, folder: Path) -> Fetched:
        self._worker.send(Fetch(edf, folder))
        try:
            while not isinstance(news := self._worker.receive(_FETCH_TIMEOUT_S), Fetched):
                pass
        except WorkerError as error:
            return Fetched(edf, str(error).rstrip("."))
        return news

    def close(self) -> None:
        self._worker.close()
