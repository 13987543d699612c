"""Checking every file of a run before it starts, and placing each on the screen."""

from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Self

import numpy as np
from pydantic import PositiveFloat, model_validator

from gazerig.core.errors import GazerigError
from gazerig.core.parallel import core_count
from gazerig.core.scene import Media
from gazerig.core.screen import Rect, Screen
from gazerig.core.settings import Settings
from gazerig.stimuli.clips import probe_clip
from gazerig.stimuli.files import file_sha256, is_clip
from gazerig.stimuli.images import read_image


class Placement(Settings):
    """Where a stimulus goes. With no size it is shrunk to fit and never enlarged.

    One of width and height keeps its proportions. Degrees count from the screen's centre and
    pixels from its top left; both give the stimulus's centre, with y down.
    """

    width_deg: PositiveFloat | None = None
    height_deg: PositiveFloat | None = None
    width_px: PositiveFloat | None = None
    height_px: PositiveFloat | None = None
    x_deg: float | None = None
    y_deg: float | None = None
    x_px: float | None = None
    y_px: float | None = None

    @model_validator(mode="after")
    def _one_unit_each(self) -> Self:
        for name in ("width", "height", "x", "y"):
            if None not in (getattr(self, f"{name}_deg"), getattr(self, f"{name}_px")):
                raise ValueError(f"give {name}_deg or {name}_px, not both.")
        return self

    def rect(self, media: Media, screen: Screen) -> Rect:
        """In whole pixels, so that an unscaled stimulus is not resampled."""
        width = self.width_px or screen.length_px(self.width_deg or 0)
        height = self.height_px or screen.length_px(self.height_deg or 0)
        fit = min(1, screen.size_px[0] / media.width_px, screen.size_px[1] / media.height_px)
        scale = width / media.width_px or height / media.height_px or fit
        width = max(1, round(width or media.width_px * scale))
        height = max(1, round(height or media.height_px * scale))
        x, y = screen.to_px(self.x_deg or 0, self.y_deg or 0)
        left = (float(x) if self.x_px is None else self.x_px) - width / 2
        top = (float(y) if self.y_px is None else self.y_px) - height / 2
        return Rect(round(left - 0.25), round(top - 0.25), width, height)  # halves round down


def catalogue(folder: Path, names: Iterable[str]) -> dict[str, Media]:
    """Probe the named files below `folder`, naming every one that cannot be shown."""
    with ThreadPoolExecutor(core_count()) as pool:
        probes = {name: pool.submit(_probe, name, folder / name) for name in dict.fromkeys(names)}
    problems = [error for probe in probes.values() if (error := probe.exception())]
    if problems and all(isinstance(error, GazerigError) for error in problems):
        raise GazerigError("\n".join(map(str, problems)))
    return {name: probe.result() for name, probe in probes.items()}


def _probe(name: str, path: Path) -> Media:
    if not is_clip(path):
        height_px, width_px, _ = read_image(path).shape
        return Media(name, file_sha256(path), width_px, height_px)
    clip = probe_clip(path)
    steady_s = np.arange(clip.frame_count) * clip.duration_s / clip.frame_count
    is_steady = np.allclose(clip.frame_times_s, steady_s, rtol=0, atol=1e-6)
    return Media(
        name,
        file_sha256(path),
        clip.width_px,
        clip.height_px,
        clip.frame_count,
        clip.duration_s,
        () if is_steady else tuple(clip.frame_times_s.tolist()),
    )
