"""Proving that a recording and the code agree: run the code again on the recorded inputs."""

import json
import tempfile
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazerig.core.devices import FrameShown
from gazerig.core.errors import GazerigError
from gazerig.core.parallel import parallel_map
from gazerig.core.scene import rgb_of
from gazerig.experiment.design import Design
from gazerig.experiment.director import placed_stimulus
from gazerig.experiment.engine import Engine
from gazerig.experiment.paradigm import BUILT_IN, Paradigm, load_paradigm
from gazerig.runtime.lab import SHIPPED
from gazerig.runtime.replay_rig import Recording
from gazerig.runtime.resume import designs_of
from gazerig.runtime.run import begin, conduct
from gazerig.sessions import folders
from gazerig.sessions.journal import JournalWriter
from gazerig.sessions.records import Recorder
from gazerig.sessions.session import Session, load
from gazerig.sessions.stimulus_files import StimulusFinder

_COMPARED = (
    *("frames", "samples", "scenes", "trials"),
    *("calibrations", "calibration_points", "drift_checks"),
)
_TOLERANCE = 1e-6  # another machine rounds otherwise; in seconds, a microsecond
_MAP_TOLERANCE = 1e-3  # of a map's maximum
_WORTH_SPAWNING_MAPS = 2500
_ROWS_AT_ONCE = 1 << 18


@dataclass(frozen=True)
class Verification:
    differences: list[str]  # empty if the recording and the code agree
    flips: int
    maps: int  # recomputed and compared
    maps_unchecked: int  # their stimulus was not found


def verify(
    session: Session, paradigm: Path | None = None, stimuli: Path | None = None
) -> Verification:
    """Replay a session and compare every table, then compute its online maps again.

    A lab's own paradigm runs only if the caller names its file, never from the session.
    """
    if session.info.source not in ("live", "mock"):
        raise GazerigError(f"{session.path} was not recorded by a run, so there is none to verify.")
    if "refit" in session.info.settings:
        raise GazerigError(f"{session.path} is a refit. Verify the session that it came from.")
    designs = designs_of(session)
    with tempfile.TemporaryDirectory() as scratch:
        code = _paradigm(designs[0], paradigm)
        replayed = _replay(session, designs, code, Path(scratch))
        differences = [
            difference for name in _COMPARED if (difference := _compare(name, session, replayed))
        ]
    if differences and code.source != designs[0].paradigm_source:
        differences.append(f"{code.path} is not the {designs[0].protocol.paradigm} that was run.")
    stored, finder = session.online_map_counts(), StimulusFinder(stimuli)
    found = [
        (trial.trial, trial.planned, path)
        for trial in session.trials.itertuples()
        if trial.trial in stored
        and (path := finder.find(session, trial.stimulus, trial.stimulus_sha256).path)
    ]
    checked = sum(stored[trial] for trial, *_ in found)
    job = partial(_map_difference, Session(session.path, session.info), designs[0])
    cores = None if checked > _WORTH_SPAWNING_MAPS else 1
    differences += filter(None, parallel_map(job, found, cores))
    return Verification(differences, len(session.frames), checked, sum(stored.values()) - checked)


def _paradigm(design: Design, named: Path | None) -> Paradigm:
    name = design.protocol.paradigm
    if name in BUILT_IN:
        return Paradigm(BUILT_IN[name])
    for path in [named] if named else SHIPPED.glob("experiment/*.py"):
        if named or path.read_text(encoding="utf-8-sig") == design.paradigm_source:
            return load_paradigm(path.name, path.parent)
    raise GazerigError(
        f"This session ran a lab's own paradigm, {name}, and verifying it runs that code. "
        "If you trust it, name its file with --paradigm."
    )


def _replay(session: Session, designs: list[Design], paradigm: Paradigm, folder: Path) -> Session:
    (folder / folders.JOURNALS).mkdir()
    for design, segment in zip(designs, session.table("segments").itertuples(), strict=True):
        display = {"refresh_hz": segment.refresh_hz, "retrace_locked": segment.retrace_locked}
        with closing(JournalWriter(folders.next_journal(folder))) as journal:
            recording, recorder = Recording(session, segment.tick, segment.ticks), Recorder(journal)
            begin(recorder, design, session.info.model_copy(update=display))
            recording.give_clocks(recorder, segment.segment)
            conduct(Engine(design, recording.rig(), recorder), paradigm)
    return load(folder)


def _compare(name: str, recorded: Session, replayed: Session) -> str:
    """The first difference in a table; empty if there is none."""
    for start in count(0, _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        then, now = recorded.table(name, rows), replayed.table(name, rows)
        if difference := _first_difference(then, now, start):
            return f"{name}{difference}"
        if len(then) != len(now):
            return f"{name}: row {start + min(len(then), len(now))} is on one side only."
        if len(then) < _ROWS_AT_ONCE:
            break
    return ""


def _first_difference(then: pd.DataFrame, now: pd.DataFrame, start: int) -> str:
    if not now.empty and list(then) != list(now):
        return f": the columns {sorted(set(then) ^ set(now))} are on one side only."
    rows = min(len(then), len(now))
    for column in then if rows else ():
        a, b = then[column].to_numpy()[:rows], now[column].to_numpy()[:rows]
        agree = (
            np.isclose(a, b, 0, _TOLERANCE, equal_nan=True)
            if a.dtype == b.dtype == float
            else a == b
        )
        for row in np.flatnonzero(~agree):
            if not (column == "items" and _rounded(a[row]) == _rounded(b[row])):
                return f", row {start + row}, {column}: recorded {a[row]}, replayed {b[row]}."
    return ""


def _rounded(items: str) -> Any:
    return json.loads(items, parse_float=lambda text: round(float(text), 3))


def _map_difference(session: Session, design: Design, found: tuple[int, int, Path]) -> str:
    from gazerig.saliency.online import OnlineModel

    trial, planned, path = found
    stored = session.online_maps(trial)
    picture, protocol = placed_stimulus(design, design.plan[planned]), design.protocol
    assert stored and picture and protocol.saliency
    picture = replace(picture, media=replace(picture.media, name=path.name))
    model = OnlineModel(protocol.saliency, path.parent, rgb_of(protocol.background), 0)
    for row, values in enumerate(stored.maps):
        shown = FrameShown(0, picture, int(stored.stimulus_frame[row]), stored.blanked[row], row)
        if np.abs(model.map(shown).values - values).max() > _MAP_TOLERANCE * values.max():
            return f"The online maps of trial {trial} differ from new ones."
    return ""
