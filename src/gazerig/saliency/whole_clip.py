"""A whole clip's blink-free maps, on several threads. The kernels release Python's lock."""

import threading
from collections.abc import Iterator
from itertools import islice

from av import VideoFrame

from gazerig.core.arrays import Floats, Pixels
from gazerig.core.errors import GazerigError
from gazerig.core.parallel import report_progress, threaded_map
from gazerig.saliency.model import memory_frames
from gazerig.saliency.settings import ModelSettings
from gazerig.saliency.viewing import clip_converter, clip_model, frame_interval_s
from gazerig.stimuli.clips import ClipInfo, decoded_frames

RUN_PIXELS = 32 * 640 * 480
"""A thread takes this much at a time: enough that seeing one frame twice costs little."""
MOST_THREADS = 4
"""More would only wait for the decoder."""


def clip_maps(clip: ClipInfo, settings: ModelSettings, threads: int = 1) -> Iterator[Floats]:
    """Each frame's maps, the same to the bit as `ClipViewing` gives with no blinks."""
    threads = min(threads, MOST_THREADS)
    decoder_threads = threads if clip.width_px > settings.max_width_px else 1
    frames = islice(decoded_frames(clip.path, decoder_threads), clip.frame_count)
    if threads > 1:
        all_maps = _on_threads(frames, clip, settings, threads)
    else:
        to_rgb = clip_converter(clip, settings)
        all_maps = map(clip_model(clip, settings).feed_all, map(to_rgb, frames))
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
    frames: Iterator[VideoFrame], clip: ClipInfo, settings: ModelSettings, threads: int
) -> Iterator[Floats]:
    """This thread decodes. The others each take a run of frames, with the frame before it."""
    if memory_frames(frame_interval_s(clip)) > 1:
        threads = 1  # Flicker remembers more than one frame, so one model must see them all.
    own = threading.local()

    def compute(run: list[VideoFrame], frame_before: Pixels | None) -> list[Floats]:
        if not hasattr(own, "model"):
            own.model, own.to_rgb = clip_model(clip, settings), clip_converter(clip, settings)
        if threads > 1 and frame_before is not None:
            own.model.remember(frame_before)
        return [own.model.feed_all(own.to_rgb(frame)) for frame in run]

    def runs() -> Iterator[tuple[list[VideoFrame], Pixels | None]]:
        to_rgb, frame_before = clip_converter(clip, settings), None
        run_frames = min(max(4, RUN_PIXELS // (clip.width_px * clip.height_px)), 64)
        while run := list(islice(frames, run_frames)):
            last_frame = to_rgb(run[-1])  # Now, as two threads must not convert one frame at once.
            yield run, frame_before
            frame_before = last_frame

    for maps in threaded_map(lambda job: compute(*job), runs(), threads):
        yield from maps
