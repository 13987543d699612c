"""A lab's own saliency model, to be scored beside the built-in ones."""

import runpy
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Protocol, runtime_checkable

import numpy as np
from numpy.typing import ArrayLike
from PIL import Image

from gazerig.core.arrays import Floats
from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.settings import read_settings
from gazerig.saliency.settings import PRESETS, ModelSettings

MAP_SUFFIXES = (".npy", ".png", ".tif", ".tiff", ".jpg", ".jpeg")


@runtime_checkable
class CustomModel(Protocol):
    def maps(self, stimulus: Path) -> ArrayLike:
        """(rows, columns) for an image, or (frames, rows, columns) for a clip.

        A map covers the whole stimulus, at any resolution. Its values are 0 or more.
        """


Model = ModelSettings | CustomModel


@dataclass(frozen=True)
class MapFolder:
    """Precomputed maps, named after their stimuli: 1001.npy or 1001.png for 1001.jpg.

    Subfolders may mirror those of the stimuli. Log densities, such as DeepGaze's, are read as
    densities.
    """

    folder: Path

    def maps(self, stimulus: Path) -> ArrayLike:
        path = self._find(stimulus)
        try:
            if path.suffix == ".npy":
                maps: Floats = np.load(path).astype(np.float32)
                if maps.ndim == 4:  # A network's output, with its axis of one channel.
                    maps = maps.squeeze(1)
            else:
                with Image.open(path) as image:
                    maps = np.asarray(image.convert("F"))
        except (OSError, ValueError, EOFError):
            raise GazerigError(f"{path} cannot be read as a map. Save it again.") from None
        return np.exp(maps) if (maps < 0).all() else maps

    def _find(self, stimulus: Path) -> Path:
        parents = stimulus.absolute().parts[1:-1]
        for first in range(len(parents) + 1):
            for name in (stimulus.name, stimulus.stem):
                for suffix in MAP_SUFFIXES:
                    path = self.folder.joinpath(*parents[first:], name + suffix)
                    if path.is_file() and not path.samefile(stimulus):
                        return path
        raise GazerigError(
            f"{self.folder} has no map for {stimulus.name}. "
            f"Add {stimulus.stem}.npy or {stimulus.stem}.png to it."
        )


@dataclass(frozen=True)
class PythonModel:
    """A lab's class, by name, so that each worker process can make its own instance."""

    source: str
    """A .py file, or an importable module."""
    class_name: str

    def maps(self, stimulus: Path) -> ArrayLike:
        return _instance(self).maps(stimulus)


def load_model(name: str, relative_to: Path = Path()) -> Model:
    """A preset's name, a .toml file of settings, a folder of maps, or "file.py:Class"."""
    path = relative_to / name
    source, _, class_name = name.rpartition(":")
    if name in PRESETS:
        return PRESETS[name]
    if path.suffix.lower() == ".toml":
        return read_settings(ModelSettings, path)
    if path.is_dir():
        return MapFolder(path.absolute())
    if source and class_name.isidentifier():
        is_file = source.endswith(".py")
        return PythonModel(
            str((relative_to / source).absolute()) if is_file else source, class_name
        )
    choices = f" Give {', '.join(PRESETS)}, a .toml file, a folder of maps, or FILE.py:CLASS."
    raise GazerigError(f'"{name}" is not a saliency model.{did_you_mean(name, PRESETS) or choices}')


@cache
def _instance(model: PythonModel) -> CustomModel:
    source, name = model.source, model.class_name
    try:
        names = runpy.run_path(source) if source.endswith(".py") else vars(import_module(source))
    except (FileNotFoundError, ImportError, SyntaxError) as error:
        raise GazerigError(f"The model in {source} cannot be loaded: {error}.") from None
    if name not in names:
        raise GazerigError(f'{source} has no class "{name}".{did_you_mean(name, names)}')
    instance = names[name]()
    if not isinstance(instance, CustomModel):
        raise GazerigError(f"{name} in {source} needs a method maps(self, stimulus). Add it.")
    return instance
