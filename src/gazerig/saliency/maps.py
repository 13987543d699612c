"""All the maps of one stimulus, and how its pixels find their cells."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from gazerig.core.arrays import Floats, Ints
from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.saliency.settings import CELL_PX, ModelSettings
from gazerig.stimuli.clips import ClipInfo


@dataclass(frozen=True, eq=False)
class StimulusMaps:
    """A stimulus's maps before the integrators, with no blinks. An image has one frame."""

    path: Path
    size_px: tuple[int, int]
    """The stimulus's own width and height."""
    values: Floats
    """Indexed by frame, name, row and column. It may be a read-only view of a file."""
    clip: ClipInfo | None
    settings: ModelSettings | None
    """None for a lab's own model, whose one map covers the stimulus evenly."""

    @property
    def names(self) -> tuple[str, ...]:
        return self.settings.map_names if self.settings else ("saliency",)

    @property
    def has_integrators(self) -> bool:
        """Whether the model's own output is these maps after leaky integration."""
        return self.settings is not None and self.settings.preset == "itti2005"

    @property
    def map_shape(self) -> tuple[int, int]:
        return self.values.shape[2], self.values.shape[3]

    @property
    def frame_times_s(self) -> Floats:
        return self.clip.frame_times_s if self.clip else np.zeros(1)

    @property
    def cell_size_px(self) -> tuple[float, float]:
        """A cell's width and height in the stimulus's own pixels."""
        (width_px, height_px), (rows, columns) = self.size_px, self.map_shape
        if self.settings is None:
            return width_px / columns, height_px / rows
        input_width_px, input_height_px = self.settings.input_size_px(width_px, height_px)
        return CELL_PX * width_px / input_width_px, CELL_PX * height_px / input_height_px

    def __getitem__(self, name: str) -> Floats:
        """The "saliency", or one channel's maps, by frame, row and column."""
        if name not in self.names:
            hint = did_you_mean(name, self.names) or f" It has: {', '.join(self.names)}."
            raise GazerigError(f'The model has no map "{name}".{hint}')
        return self.values[:, self.names.index(name)]

    def cells(self, x_px: ArrayLike, y_px: ArrayLike) -> tuple[Ints, Ints]:
        """The rows and columns under points in the stimulus's own pixels, clamped to the map."""
        (width_px, height_px), (rows, columns) = self.cell_size_px, self.map_shape
        return (
            np.floor_divide(y_px, height_px).clip(0, rows - 1).astype(int),
            np.floor_divide(x_px, width_px).clip(0, columns - 1).astype(int),
        )
