"""Writing maps to an HDF5 file that plain h5py or MATLAB reads."""

from collections.abc import Iterable
from importlib.metadata import version
from pathlib import Path

import h5py
import numpy as np

from gazerig.saliency.cache import in_blocks
from gazerig.saliency.dynamics import integrated_blocks, shifts_px
from gazerig.saliency.maps import StimulusMaps
from gazerig.stimuli.files import file_sha256

FORMAT_VERSION = 1


def write_hdf5(path: Path, stimuli: Iterable[tuple[str, StimulusMaps]], scanpaths: bool) -> None:
    """A group for each named stimulus, and in it a dataset for each map."""
    # Many network disks refuse locks, and nobody else knows of a file that is being drafted.
    with h5py.File(path, "w", locking=False) as file:
        file.attrs.update(format_version=FORMAT_VERSION, gazerig=version("gazerig"))
        for name, maps in stimuli:
            group = file.create_group(name.encode(errors="backslashreplace").decode())
            group.attrs.update(
                sha256=file_sha256(maps.path), size_px=maps.size_px, cell_size_px=maps.cell_size_px
            )
            if maps.settings:
                group.attrs["settings"] = maps.settings.model_dump_json()
            if maps.clip:
                _write_clip(group, maps)
            else:
                group.update(zip(maps.names, maps.values[0], strict=True))
            if scanpaths:
                group["scanpath"] = shifts_px(maps)
                group["scanpath"].attrs["columns"] = "time_s, x_px, y_px"


def _write_clip(group: h5py.Group, maps: StimulusMaps) -> None:
    group["time_s"] = maps.frame_times_s
    sources = {name: in_blocks(maps[name]) for name in maps.names}
    if maps.has_integrators:
        sources["integrated"] = integrated_blocks(maps)
    for name, blocks in sources.items():
        dataset = group.create_dataset(name, (len(maps.values), *maps.map_shape), np.float32)
        first = 0
        for block in blocks:
            dataset[first : first + len(block)] = block
            first += len(block)
