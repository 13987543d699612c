"""Reading and checking all the files of a run, before any device is touched."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from gazerig.calibration.procedure import Procedure
from gazerig.core.errors import GazerigError, did_you_mean
from gazerig.core.scene import Media
from gazerig.core.settings import read_settings
from gazerig.experiment.design import Design, Operator
from gazerig.experiment.director import placed_stimulus
from gazerig.experiment.paradigm import Paradigm, load_paradigm
from gazerig.experiment.plan import PlannedTrial, plan_trials
from gazerig.experiment.protocol import Protocol
from gazerig.hardware.settings import IscanSettings, ObserverSettings, RigSettings
from gazerig.stimuli.catalogue import catalogue
from gazerig.stimuli.files import CLIP_SUFFIXES, IMAGE_SUFFIXES, find_stimuli
from gazerig.stimuli.lists import Stimulus, read_stimuli, stimulus_folder
from gazerig.stimuli.sound import has_sound

T = TypeVar("T")


@dataclass(frozen=True)
class Study:
    """A protocol on a rig, with all that it refers to."""

    name: str
    protocol: Protocol
    procedure: Procedure
    rig: RigSettings
    paradigm: Paradigm
    stimuli: list[Stimulus]
    stimulus_folder: Path
    catalogue: dict[str, Media]
    is_mock: bool

    @property
    def is_simulated(self) -> bool:
        return self.rig.observer is not None

    @property
    def has_real_tracker(self) -> bool:
        return not self.is_simulated and self.rig.tracker.kind != "mouse"

    def design(self, participant: str, seed: int, operator: Operator) -> Design:
        """Plan a session at the rig's stated rate, and check each of its trials."""
        design = Design(
            protocol=self.protocol,
            procedure=self.procedure,
            paradigm_source=self.paradigm.source,
            plan=plan_trials(self.protocol, self.stimuli, participant, seed),
            catalogue=self.catalogue,
            seed=seed,
            screen=self.rig.screen,
            refresh_hz=self.rig.display.refresh_hz,
            operator=operator,
            needs_calibration=self.rig.tracker.kind != "mouse",
            tracker_calibrates=self.rig.tracker.kind == "eyelink",
        )
        problems = Problems()
        for planned in design.plan:
            problems.attempt(partial(self._check_trial, design, planned))
        problems.raise_any()
        return design

    def _check_trial(self, design: Design, planned: PlannedTrial) -> None:
        is_own = self.paradigm.is_set_by(planned.variables)
        where = f"The row for {planned.stimulus or planned.variables}" if is_own else "[parameters]"
        self.paradigm.arguments(
            self.protocol.parameters, planned.variables, f"{where} of {self.name}"
        )
        placed_stimulus(design, planned)


class Problems:
    """Gathers the errors of independent checks, so that one run names them all."""

    def __init__(self) -> None:
        self.found: list[str] = []

    def attempt(self, check: Callable[[], T]) -> T | None:
        try:
            return check()
        except GazerigError as error:
            self.found.append(str(error))
            return None

    def raise_any(self) -> None:
        if found := [problem for problem in dict.fromkeys(self.found) if problem]:
            raise GazerigError("\n".join(found))


def read_study(protocol_path: Path, rig_path: Path, stimuli: Path | None, mock: bool) -> Study:
    """Paths in a protocol start from its own folder."""
    problems, folder = Problems(), protocol_path.parent
    rig = problems.attempt(lambda: read_settings(RigSettings, rig_path))
    protocol = problems.attempt(lambda: read_settings(Protocol, protocol_path))
    if protocol is None:
        problems.raise_any()
    assert protocol
    procedure = problems.attempt(lambda: read_settings(Procedure, folder / protocol.calibration))
    paradigm = problems.attempt(lambda: load_paradigm(protocol.paradigm, folder))
    source = stimuli or (folder / protocol.stimuli.source if protocol.stimuli.source else None)
    rows = problems.attempt(lambda: read_stimuli(source)) if source else [Stimulus("", None)]
    root = (stimulus_folder(source) if source else folder).resolve()
    media = problems.attempt(lambda: _catalogue(protocol, rows or [], root))
    problems.raise_any()
    assert rig and procedure and paradigm and rows is not None and media is not None
    rig = _with_simulated_observer(rig) if mock or rig.observer else rig
    return Study(protocol_path.stem, protocol, procedure, rig, paradigm, rows, root, media, mock)


def rig_alone(rig_path: Path, mock: bool) -> Study | None:
    """A study with nothing to show, so that devices can be checked while other files are wrong."""
    if (rig := Problems().attempt(lambda: read_settings(RigSettings, rig_path))) is None:
        return None
    rig = _with_simulated_observer(rig) if mock or rig.observer else rig
    protocol = Protocol(paradigm="itti2005", calibration="")
    paradigm = load_paradigm(protocol.paradigm, Path())
    return Study("", protocol, Procedure(), rig, paradigm, [], Path(), {}, mock)


def _catalogue(protocol: Protocol, rows: list[Stimulus], folder: Path) -> dict[str, Media]:
    """The stimuli, the protocol's extras, and the files that other columns of the list name."""
    named = _further_pictures(rows, folder)
    media = catalogue(folder, [*(r.name for r in rows if r.name), *protocol.stimuli.extra, *named])
    for name in (row.name for row in rows if row.name and protocol.saliency):
        assert protocol.saliency
        try:
            protocol.saliency.input_size_px(media[name].width_px, media[name].height_px)
        except GazerigError as error:
            raise GazerigError(f"{folder / name}: {error}") from None
    for name, found in media.items():
        if protocol.has_sound_on and found.duration_s and has_sound(folder / name):
            media[name] = replace(found, plays_sound=True)
    return media


def _further_pictures(rows: list[Stimulus], folder: Path) -> list[str]:
    """A column in which any cell names a picture that exists is a column of pictures."""
    suffixes, names, problems = tuple(IMAGE_SUFFIXES | CLIP_SUFFIXES), [], Problems()
    for column in rows[0].variables if rows else ():
        cells = dict.fromkeys(str(row.variables[column]).replace("\\", "/") for row in rows)
        exists = {
            cell: (folder / cell).is_file() for cell in cells if cell.lower().endswith(suffixes)
        }
        if any(exists.values()):
            names += [name for name in exists if exists[name]]
            known = [] if all(exists.values()) else find_stimuli(folder)
            for name in (name for name in exists if not exists[name]):
                hint = did_you_mean(name, (path.relative_to(folder).as_posix() for path in known))
                problems.found.append(
                    f'The list\'s column "{column}": "{name}" was not found.{hint}'
                )
    problems.raise_any()
    return names


def _with_simulated_observer(rig: RigSettings) -> RigSettings:
    """The observer moves no mouse, so a simulated ISCAN stands in for that."""
    tracker = (
        rig.tracker if rig.tracker.kind != "mouse" else IscanSettings(kind="iscan", rate_hz=240)
    )
    return rig.model_copy(
        update={"observer": rig.observer or ObserverSettings(), "tracker": tracker}
    )
