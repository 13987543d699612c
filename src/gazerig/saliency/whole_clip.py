"""A whole clip's blink-free maps, on several threads. The kernels release Python's lock."""

import threading
from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

from gazerig.core.arrays import Floats, Pixels
from gazerig.core.errors import GazerigError
from gazerig.core.parallel import report_progress
from gazerig.saliency.model import memory_frames
from gazerig.saliency.settings import ModelSettings
from gazerig.saliency.viewing import clip_converter, clip_model, frame_interval_s
from gazerig.stimuli.clips import ClipInfo, decoded_frames

RUN_FRAMES = 16
MOST_THREADS = 4
"""More would only wait for the decoder."""


def clip_maps(clip: ClipInfo, settings: ModelSettings, threads: int = 1) -> Iterator[Floats]:
    """Each frame's maps, the same to the bit as `ClipViewing` gives with no blinks."""
    stored = decoded_frames(clip.path, min(threads, MOST_THREADS))
    frames = map(clip_converter(clip, settings), islice(stored, clip.frame_count))
    if threads > 1:
        all_maps = _on_threads(frames, clip, settings, min(threads, MOST_THREADS))
    else:
        all_maps = map(clip_model(clip, settings).feed_all, frames)
    count = 0
    for maps in all_maps:
        yield maps
        report_progress()
        count += 1
    if count < clip.frame_count:
        raise GazerigError(
            f"{clip.path} is damaged: only {count} of its {clip.frame_count} frames can be "
            "decoded. Copy or encode it again."
        )


def _on_threads(
    frames: Iterator[Pixels], clip: ClipInfo, settings: ModelSettings, threads: int
) -> Iterator[Floats]:
    """This thread decodes. The others each take a run of frames, with the frame before it."""
    if memory_frames(frame_interval_s(clip)) > 1:
        threads = 1  # Flicker remembers more than one frame, so one model must see them all.
    own = threading.local()

    def compute(run: list[Pixels], frame_before: Pixels | None) -> list[Floats]:
        if not hasattr(own, "model"):
            own.model = clip_model(clip, settings)
        if threads > 1 and frame_before is not None:
            own.model.remember(frame_before)
        return [own.model.feed_all(frame) for frame in run]

    pending: deque[Future[list[Floats]]] = deque()
    frame_before = None
    with ThreadPoolExecutor(threads) as pool:
        while run := list(islice(frames, RUN_FRAMES)):
            pending.append(pool.submit(compute, run, frame_before))
            frame_before = run[-1]
            if len(pending) > threads:
                yield from pending.popleft().result()
        for future in pending:
            yield from future.result()
