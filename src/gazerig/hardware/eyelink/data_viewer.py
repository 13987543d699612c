"""The messages from which Data Viewer rebuilds what each trial showed."""

import os
import re
from collections.abc import Mapping
from pathlib import Path

from gazerig.core.devices import Shown
from gazerig.core.scene import Picture

MAX_CHARACTERS = 112  # of 120, which leaves room for an offset in front


def plain(text: str) -> str:
    r"""Printable ASCII on one line, with no "%", which a C library may take for a format.

    >>> plain("café\n50%")
    'caf__50_'
    """
    return re.sub(r"[^ -$&-~]", "_", text)[:MAX_CHARACTERS]


def trial_variables(variables: Mapping[str, object]) -> list[str]:
    return [f"!V TRIAL_VAR {'_'.join(name.split())} {value}" for name, value in variables.items()]


class SceneMessages:
    def __init__(self, stimuli: Path, session: Path, background: tuple[int, int, int]) -> None:
        self._clear = "!V CLEAR {} {} {}".format(*background)
        try:
            self._folder = Path(os.path.relpath(stimuli, session)).as_posix()
        except ValueError:  # they are on different drives
            self._folder = stimuli.as_posix()
        self._pictures: list[Picture] = []
        self._label, self._frame = "", -1

    def of(self, shown: Shown) -> list[str]:
        """What is new in a flip."""
        if shown.trial <= 0:
            self._pictures, self._label = [], ""
            return []
        texts, scene = [], shown.scene
        if shown.marker is not None:
            texts.append(f"MARKER {shown.marker}")
        if scene.label != self._label:
            self._label = scene.label
            texts.append(f"SCENE {scene.label or 'blank'}")
        if are_new := scene.pictures != self._pictures:
            self._pictures = scene.pictures
            texts.append(self._clear)
        for picture in self._pictures:
            left, top, width, height = map(round, picture.rect)
            if picture.is_clip and (are_new or shown.flip.frame != self._frame):
                texts.append(self._named(f"!V VFRAME {shown.flip.frame + 1} {left} {top}", picture))
            elif are_new:
                place = f" {left + width // 2} {top + height // 2} {width} {height}"
                texts.append(self._named("!V IMGLOAD CENTER", picture, place))
        self._frame = shown.flip.frame
        return texts

    def _named(self, before: str, picture: Picture, after: str = "") -> str:
        """With the path from the EDF; or, where that is too long, the name alone."""
        whole = f"{before} {self._folder}/{picture.media.name}{after}"
        is_short = len(whole) <= MAX_CHARACTERS
        return whole if is_short else f"{before} {Path(picture.media.name).name}{after}"
