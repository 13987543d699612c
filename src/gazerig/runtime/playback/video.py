"""A replay as an MP4 file."""

import os
from collections.abc import Iterator, Sequence
from fractions import Fraction
from pathlib import Path

import av
import cv2
import numpy as np
from av.video.reformatter import ColorRange, Colorspace

from gazerig.core.arrays import Pixels
from gazerig.core.errors import GazerigError
from gazerig.render.moment import draw_moment
from gazerig.render.saliency_overlay import TICK_S
from gazerig.runtime.playback.recording import Recording
from gazerig.runtime.playback.trial import Layers, TrialReplay
from gazerig.sessions.stimulus_files import REMEDY


def write_video(recording: Recording, trials: Sequence[int], layers: Layers, out: Path) -> float:
    """Write trials end to end, a frame for each flip and at its time. Returns the seconds."""
    _refuse_what_cannot_work(recording, trials, out)
    partial = out.with_name(f".{out.name}.{os.getpid()}.partial")
    out.parent.mkdir(parents=True, exist_ok=True)
    rate_hz = Fraction(recording.session.info.refresh_hz or 30).limit_denominator(1001)
    try:
        with av.open(partial.absolute(), "w", "mp4") as video:
            stream = video.add_stream("h264", rate_hz, {"preset": "superfast", "crf": "20"})
            context, last_pts = stream.codec_context, -1
            context.time_base, context.colorspace = TICK_S, Colorspace.ITU709
            for time_s, rgb in _pictures(recording, trials, layers):
                if last_pts < 0:  # H.264 wants even sides
                    stream.height, stream.width = (side + side % 2 for side in rgb.shape[:2])
                fitted = _padded(rgb, stream.width, stream.height)
                frame = av.VideoFrame.from_ndarray(fitted).reformat(
                    format="yuv420p",
                    dst_colorspace=Colorspace.ITU709,
                    dst_color_range=ColorRange.MPEG,
                )
                frame.pts = last_pts = max(last_pts + 1, round(time_s / TICK_S))
                frame.time_base = TICK_S
                video.mux(stream.encode(frame))
            video.mux(stream.encode())
        partial.replace(out)
    finally:
        partial.unlink(missing_ok=True)
    return float(last_pts * TICK_S + 1 / rate_hz)


def _refuse_what_cannot_work(recording: Recording, trials: Sequence[int], out: Path) -> None:
    if out.suffix.lower() != ".mp4":
        raise GazerigError(f"{out} would be an MP4 file. End its name with .mp4.")
    if out.exists():
        raise GazerigError(f"{out} is already there. Give another name, or remove it.")
    problems = []
    for number in trials:
        recording.only(number)
        if (row := recording.trials[number]).stimulus:
            found = recording.finder.find(recording.session, row.stimulus, row.stimulus_sha256)
            problems += [f"{row.stimulus}: {found.problem}"] if found.problem else []
    if problems:
        listed = "\n  ".join(list(dict.fromkeys(problems))[:10])
        raise GazerigError(f"Not every stimulus is as it was shown. {REMEDY}\n  {listed}")


def _pictures(
    recording: Recording, trials: Sequence[int], layers: Layers
) -> Iterator[tuple[float, Pixels]]:
    elapsed_s = 0.0
    for number in trials:
        trial = TrialReplay(recording, number)
        if trial.lacks_maps(layers):
            trial.compute_maps()
        if trial.maps and layers.map not in trial.maps.names:
            trial.maps[layers.map]  # refuses it, naming those that there are
        for time_s in trial.steps_s.tolist():
            rgb = draw_moment(trial.moment(time_s, layers), recording.pictures)
            yield elapsed_s + time_s - trial.start_s, rgb
        elapsed_s += trial.end_s - trial.start_s


def _padded(rgb: Pixels, width: int, height: int) -> Pixels:
    """An import with no stated screen has trials of many sizes."""
    if rgb.shape[:2] == (height, width):
        return rgb
    scale = min(1, width / rgb.shape[1], height / rgb.shape[0])
    shrunk = cv2.resize(rgb, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
    padded = np.zeros((height, width, 3), np.uint8)
    padded[: shrunk.shape[0], : shrunk.shape[1]] = shrunk
    return padded
