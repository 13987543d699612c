"""A clip's sound track, as the samples that go with its frames."""

from pathlib import Path

import av
import numpy as np
from numpy.typing import NDArray

from gazerig.core.errors import GazerigError
from gazerig.core.scene import Media
from gazerig.stimuli.cadence import locked_retraces

Sound = NDArray[np.int16]  # (samples, 2)


def has_sound(path: Path) -> bool:
    with av.open(path.absolute(), metadata_errors="replace") as container:
        return bool(container.streams.audio)


def playing_speed(clip: Media, refresh_hz: float) -> float:
    """A clip that is locked to the retrace runs a little off its own rate, and so must its sound.

    >>> round(playing_speed(Media("30 fps", "", 64, 48, frame_count=30, duration_s=1.0), 60.27), 4)
    1.0045
    """
    assert clip.duration_s
    each = locked_retraces(clip, refresh_hz)
    return clip.duration_s * refresh_hz / (each * clip.frame_count) if each else 1.0


def read_sound(path: Path, rate_hz: float, speed: float = 1.0) -> Sound:
    """Stereo samples, to be played at `rate_hz`, of which the first goes with the first frame."""
    resampler = av.AudioResampler("s16", "stereo", round(rate_hz / speed))
    frames, start_s = [], None
    try:
        with av.open(path.absolute(), metadata_errors="replace") as container:
            picture_s = next(container.decode(video=0)).time or 0.0
        with av.open(path.absolute(), metadata_errors="replace") as container:
            for frame in container.decode(audio=0):
                start_s = (frame.time or 0.0) if start_s is None else start_s
                frames += resampler.resample(frame)
            frames += resampler.resample(None)
    except (av.FFmpegError, ValueError) as error:
        raise GazerigError(
            f"The sound of {path} cannot be decoded ({error}). Encode it again, or set "
            "sound = false in the protocol."
        ) from None
    lead = 0 if start_s is None else round((start_s - picture_s) * rate_hz / speed)
    parts = [frame.to_ndarray().reshape(-1, 2) for frame in frames]
    sound: Sound = np.concatenate([np.zeros((max(lead, 0), 2), np.int16), *parts])
    return sound[max(-lead, 0) :]
