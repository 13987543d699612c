"""Ties the stimuli that a recording names to files, and to their place on the screen."""

import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath, PureWindowsPath
from typing import Any

import numpy as np

from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.screen import Rect, Screen
from gazerig.sessions import layout
from gazerig.sessions.importers.recording import Columns, Placement, Recording
from gazerig.sessions.stimulus_files import stimulus_rect
from gazerig.stimuli.files import file_sha256, is_clip
from gazerig.stimuli.lists import Stimulus, read_stimuli, stimulus_class, stimulus_folder

MAX_NAMED = 10  # stimuli in one warning
_COPIED = ("outcome", "start_s", "onset_s", "offset_s", "end_s", "calibration")


@dataclass(frozen=True)
class _Measured:
    stimulus: Stimulus
    sha256: str
    size_px: tuple[int, int]
    frames: int


class StimulusIndex:
    """The stimuli of a folder or list, found by the names that other programs give them."""

    def __init__(self, source: Path) -> None:
        self.folder = stimulus_folder(source).resolve()
        self._measured: dict[str, _Measured] = {}
        self._by_name = {each.name: each for each in read_stimuli(source) if each.path}
        self._by_ending: dict[str, list[Stimulus]] = defaultdict(list)
        for name, stimulus in self._by_name.items():
            for ending in (*_endings(name), *_endings(str(PurePosixPath(name).with_suffix("")))):
                self._by_ending[ending].append(stimulus)

    def find(self, name: str) -> _Measured | None:
        """The file whose path ends most like `name`, which may lack its extension."""
        endings = (self._by_ending[end] for end in _endings(name) if end in self._by_ending)
        matches = [self._by_name[name]] if name in self._by_name else next(endings, [])
        if len(matches) > 1:
            raise GazerigError(
                f'"{name}" could be "{matches[0].name}" or "{matches[1].name}" in {self.folder}. '
                "Give --stimuli a folder or list that holds only the one that was shown."
            )
        if matches and matches[0].name not in self._measured:
            self._measured[matches[0].name] = _measure(matches[0])
        return self._measured[matches[0].name] if matches else None

    def not_found(self, names: list[str]) -> str:
        listed = ", ".join(f'"{name}"' for name in names[:MAX_NAMED])
        more = f" and {len(names) - MAX_NAMED} more" if len(names) > MAX_NAMED else ""
        hint = did_you_mean(names[0], self._by_name) or " Check --stimuli."
        return f"Not found in {self.folder}: {listed}{more}.{hint}"


def _endings(name: str) -> Iterator[str]:
    """The whole path, then ever less of its beginning."""
    parts = unicodedata.normalize("NFC", name).casefold().replace("\\", "/").split("/")
    return ("/".join(parts[first:]) for first in range(len(parts)))


def _measure(stimulus: Stimulus) -> _Measured:
    # The decoders are slow to import, and most imports need at most one of them.
    assert stimulus.path
    if is_clip(stimulus.path):
        from gazerig.stimuli.clips import probe_clip

        clip = probe_clip(stimulus.path)
        size_px, frames = (clip.width_px, clip.height_px), len(clip.frame_times_s)
    else:
        from gazerig.stimuli.images import image_size

        size_px, frames = image_size(stimulus.path), 1
    return _Measured(stimulus, file_sha256(stimulus.path), size_px, frames)


def trial_rows(
    recording: Recording, files: StimulusIndex | None, shown_px: tuple[float, float] | None
) -> tuple[list[dict[str, Any]], list[str]]:
    """The rows of the trials table, and warnings about their stimuli."""
    screen, rows = recording.info.screen, []
    warnings: list[str] = []
    viewings: Counter[str] = Counter()
    lost: dict[str, None] = {}
    for number, trial in enumerate(recording.trials, 1):
        file = files.find(trial.stimulus) if files and trial.stimulus else None
        if files and trial.stimulus and not file:
            lost[trial.stimulus] = None
        name = file.stimulus.name if file else _relative(trial.stimulus)
        viewings[name] += 1
        listed = trial.stimulus_class or (file.stimulus.stimulus_class if file else "")
        row = {
            "trial": number,
            "stimulus": name,
            "stimulus_class": stimulus_class(name, listed),
            "stimulus_sha256": file.sha256 if file else "",
            "viewing": viewings[name] if name else 1,
            **{key: getattr(trial, key) for key in _COPIED},
        }
        if rect := _rect(screen, trial.placement, shown_px, file.size_px if file else None):
            row |= rect._asdict()
        elif trial.placement and not warnings:
            warnings.append(
                "The recording places its stimuli without giving their size, so they count as "
                "centred. Import with --stimuli to place them as recorded."
            )
        variables = {**(file.stimulus.variables if file else {}), **trial.variables}
        rows.append(row | {_free_name(key): value for key, value in variables.items()})
    if files and lost:
        if not any(row["stimulus_sha256"] for row in rows):
            raise GazerigError(files.not_found(list(lost)))
        warnings.append(files.not_found(list(lost)))
    return rows, warnings


def within_clips(frames: Columns, trials: list[dict[str, Any]], files: StimulusIndex) -> Columns:
    """The frames that the clips have: a recording may run on after its clip has ended."""
    found = (files.find(row["stimulus"]) if row["stimulus_sha256"] else None for row in trials)
    lengths = np.array([file.frames if file else np.inf for file in found])
    exists = frames["stimulus_frame"] < lengths[frames["trial"] - 1]
    return {name: values[exists] for name, values in frames.items()}


def _free_name(variable: str) -> str:
    """Keeps a variable from taking the place of one of the table's own columns."""
    is_taken = variable in (*layout.COLUMNS["trials"], *layout.LABELS, "", ".")
    return f"variable_{variable}" if is_taken else variable.replace("\0", "")


def _relative(name: str) -> str:
    """A stimulus's name without the part that belongs to another computer."""
    path = PureWindowsPath(name)
    return path.name if path.anchor else "/".join(part for part in path.parts if part != "..")


def _rect(
    screen: Screen,
    placement: Placement | None,
    shown_px: tuple[float, float] | None,
    native_px: tuple[int, int] | None,
) -> Rect | None:
    if not (size_px := shown_px or (placement and placement.size_px) or native_px):
        return None
    if native_px and not (placement or shown_px):
        return stimulus_rect(Rect(*[np.nan] * 4), native_px, screen)
    width, height = size_px
    placement = placement or Placement(*screen.centre_px, share=0.5 if screen.width_px else 0)
    left, top = placement.x_px - placement.share * width, placement.y_px - placement.share * height
    return Rect(left, top, width, height)
