"""Saliency beside the presentation: a worker that decodes for itself, so it can hold up nothing."""

import sys
from collections import deque
from multiprocessing.connection import Connection
from pathlib import Path

from gazerig.core.devices import FrameShown, SaccadeLanded, SaccadeScore, SaliencyMap
from gazerig.core.screen import Screen
from gazerig.core.worker import Worker, yield_to_others
from gazerig.saliency.settings import ModelSettings

_MAX_IN_FLIGHT = 8  # fits any system's pipe, so that sending never blocks
_APERTURE_DEG = 5.6

Question = FrameShown | SaccadeLanded
Answer = SaliencyMap | SaccadeScore


class SaliencyWorker:
    """Each question gets one answer, in order.

    A mock run awaits each a frame after asking, so that it does not depend on the machine's speed.
    """

    def __init__(
        self,
        settings: ModelSettings,
        folder: Path,
        background: tuple[int, int, int],
        screen: Screen,
        is_awaited: bool,
    ) -> None:
        radius_px = screen.length_px(_APERTURE_DEG) / 2
        self._worker = Worker("saliency worker", _serve, settings, folder, background, radius_px)
        self._is_awaited = is_awaited
        self._unsent: deque[Question] = deque()
        self._asked_on: deque[int] = deque()
        self._tick = self._newest_frame_tick = 0

    def wait_until_started(self) -> None:
        self._worker.receive()

    def ask(self, question: Question) -> None:
        self._unsent.append(question)
        if isinstance(question, FrameShown):
            self._newest_frame_tick = self._tick

    def answers(self, all_of_them: bool) -> list[Answer]:
        answers: list[Answer] = []
        due_before = max(self._tick - 1, self._newest_frame_tick) if self._is_awaited else 0
        self._send()
        while self._asked_on and (all_of_them or self._asked_on[0] < due_before):
            answers.append(self._worker.receive())
            self._asked_on.popleft()
            self._send()
        if not self._is_awaited and self._asked_on:
            for answer in self._worker.drain():
                answers.append(answer)
                self._asked_on.popleft()
            self._send()
        self._tick += 1
        return answers

    def _send(self) -> None:
        while self._unsent and len(self._asked_on) < _MAX_IN_FLIGHT:
            self._worker.send(self._unsent.popleft())
            self._asked_on.append(self._tick)

    def close(self) -> None:
        self._worker.close()


def _serve(
    inbox: Connection,
    outbox: Connection,
    settings: ModelSettings,
    folder: Path,
    background: tuple[int, int, int],
    radius_px: float,
) -> None:
    # Here, so that the frame loop's process never loads Numba.
    from gazerig.saliency.model import warm_up
    from gazerig.saliency.online import OnlineModel

    warm_up(lambda news: print(news, file=sys.stderr, flush=True))
    yield_to_others(5)
    outbox.send("ready")
    model = OnlineModel(settings, folder, background, radius_px)
    while True:
        question = inbox.recv()
        outbox.send(
            model.map(question) if isinstance(question, FrameShown) else model.score(question)
        )
