"""Tables of samples or fixations, divided into participants and trials."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gazerig.core.arrays import Bools, Ints
from gazerig.core.errors import GazerigError
from gazerig.core.grids import HEAD_ROWS
from gazerig.core.tables import Table, Value
from gazerig.sessions import layout
from gazerig.sessions.importers.options import ImportOptions
from gazerig.sessions.importers.recording import TRIAL_GAP_S, Columns, Recording, Trial, join
from gazerig.sessions.importers.table_rows import GazeRows, read_rows
from gazerig.sessions.layout import SessionInfo
from gazerig.stimuli.files import is_clip

MAX_DISORDER_S = 0.05  # samples this far out of order are sorted; any further is another trial
MAX_FIRST_ROW_S = 2.0  # trials that typically begin by then count their time from the stimulus


@dataclass(frozen=True)
class _Stretch:
    """The rows of one trial, or rows between trials, on the file's own clock."""

    source: GazeRows
    participant: str
    trial: Trial | None
    data: Columns
    step_s: float  # between samples; NaN for fixations


def read_tables(paths: Sequence[Path], options: ImportOptions) -> Iterator[Recording]:
    """A recording for each participant, gathered from all the files."""
    by_participant: dict[tuple[str, bool], list[_Stretch]] = defaultdict(list)
    for path in paths:
        stretches = _stretches(read_rows(path, options), options)
        if _counts_from_onset(stretches):
            stretches = [
                replace(each, trial=_starting_at_zero(each.trial)) if each.trial else each
                for each in stretches
            ]
        for stretch in stretches:
            by_participant[stretch.participant, stretch.source.are_fixations].append(stretch)
    return (_recording(stretches, options) for stretches in by_participant.values())


def _stretches(source: GazeRows, options: ImportOptions) -> list[_Stretch]:
    rows = source.rows
    group, is_trial = _group(source)
    order = np.argsort(group, kind="stable")
    members = np.split(order, np.flatnonzero(np.diff(group[order])) + 1)
    firsts = np.array([each[0] for each in members])
    labels = rows.iloc[firsts][["participant", "stimulus", "class"]].to_numpy().tolist()
    variables = _variables(source, group, firsts, is_trial)
    numeric = {name: rows[name].to_numpy() for name in rows.select_dtypes("number")}
    numeric["row"] = rows.index.to_numpy()
    stretches = []
    for index, member in enumerate(members):
        data = {name: values[member] for name, values in numeric.items()}
        if source.are_fixations:
            data, step_s = _fixations(data), np.nan
            start_s, end_s = data["onset_s"].min(), data["offset_s"].max()
        else:
            data, step_s = _samples(data, source, options, is_trial[member[0]])
            start_s, end_s = data["time_s"][0], data["time_s"][-1] + np.nan_to_num(step_s)
        participant, stimulus, listed = labels[index]
        own = {name: values[index] for name, values in variables.items()}
        trial = Trial(start_s, start_s, end_s, end_s, stimulus, listed, variables=own)
        stretches.append(
            _Stretch(source, participant, trial if is_trial[member[0]] else None, data, step_s)
        )
    return stretches


def _group(source: GazeRows) -> tuple[Ints, Bools]:
    """A number for each row's stretch, in order of appearance, and whether that is a trial."""
    rows, table, headers = source.rows, source.table, source.headers
    keys = rows[["participant", "trial", "stimulus"]]
    unnamed = rows["stimulus"] == ""
    if "trial" in headers:
        all_unnamed = unnamed.groupby([rows["participant"], rows["trial"]]).transform("all")
        between = rows["trial"].isin(["", str(layout.NONE)]) | (unnamed & ~all_unnamed)
    else:
        between = unnamed & ~unnamed.all()
        if source.are_fixations and between.any():
            raise table.error(between.idxmax(), headers["stimulus"], "names nothing. Fill it in.")
    group = keys.groupby(list(keys), sort=False).ngroup()
    if "trial" not in headers:
        # A stimulus that comes back after another is a second viewing.
        begins = group != group.groupby(rows["participant"]).shift()
        runs = begins.cumsum().where(begins).groupby(rows["participant"]).ffill()
        if runs.nunique() > group.nunique() and runs.value_counts().median() == 1:
            raise GazerigError(
                f"{table.path}: its rows keep changing stimulus, so its trials cannot be told "
                "apart. Sort it by participant and stimulus, or add a column named trial."
            )
        group = runs
    return pd.factorize(group)[0], ~between.to_numpy()


def _variables(
    source: GazeRows, group: Ints, firsts: Ints, is_trial: Bools
) -> dict[str, list[Value]]:
    """Each further column that is constant within every trial, as a value per stretch."""
    table = source.table
    per_stretch = Table(table.path, table.cells.iloc[firsts], table.decimal_mark)
    variables, rows = {}, np.flatnonzero(is_trial)

    def is_constant(column: pd.Series) -> bool:
        return all(
            (column.array[some] == column.array[firsts[group[some]]]).all()
            for some in (rows[:HEAD_ROWS], rows)  # measurements differ within a few rows
        )

    for header, column in table.cells.items():
        if header == source.headers.get("trial"):
            variables["trial_id"] = per_stretch.values(header)
        elif header not in source.headers.values() and is_constant(column):
            variables[header] = per_stretch.values(header)
    return variables


def _fixations(data: Columns) -> Columns:
    onset_s, duration_s = data["time_s"], data["duration_s"]
    if np.isnan(onset_s[0]):
        onset_s = np.append(0, np.cumsum(duration_s)[:-1])
    kept = {name: data[name] for name in ("eye", "x_px", "y_px")}
    return kept | {"onset_s": onset_s, "offset_s": onset_s + duration_s}


def _samples(
    data: Columns, source: GazeRows, options: ImportOptions, is_trial: bool
) -> tuple[Columns, float]:
    """The samples in time order, and their usual spacing."""
    step_s = np.nan
    for eye in np.unique(data["eye"]):
        own = data["eye"] == eye
        if options.rate_hz:
            data["time_s"][own] = np.arange(own.sum()) / options.rate_hz
        steps_s = np.diff(data["time_s"][own])
        if is_trial and (back := steps_s < -MAX_DISORDER_S).any():
            raise source.table.error(
                data["row"][own][back.argmax() + 1],
                source.headers["time"],
                "is earlier than the sample before it. If a new trial begins here, name the "
                "column that says so with --column trial=HEADER; otherwise sort the rows by time.",
            )
        if steps_s.size and (step_s := float(np.median(steps_s))) <= 0 and is_trial:
            raise source.table.error(
                data["row"][own][(steps_s <= 0).argmax() + 1],
                source.headers["time"],
                "is no later than the sample before it, like most here. Save the times with all "
                "their digits, name each row's eye with --column eye=HEADER, or give --rate-hz.",
            )
    order = np.argsort(data["time_s"], kind="stable")
    return {name: values[order] for name, values in data.items() if name != "row"}, step_s


def _share_a_clock(trials: Sequence[Trial]) -> bool:
    """Whether trials follow one another, give or take jitter, rather than each starting anew."""
    spans = np.array(sorted((trial.start_s, trial.end_s) for trial in trials)).reshape(-1, 2)
    overlaps_s = spans[:-1, 1] - spans[1:, 0]
    return bool((overlaps_s < np.minimum(MAX_DISORDER_S, np.diff(spans[:, 0]))).all())


def _counts_from_onset(stretches: Sequence[_Stretch]) -> bool:
    """Whether a file's time 0 is each stimulus's onset. If not, a trial's first row is."""
    trials = defaultdict(list)
    for stretch in stretches:
        if stretch.trial:
            trials[stretch.participant].append(stretch.trial)
    starts_s = [trial.start_s for own in trials.values() for trial in own]
    if not starts_s or np.median(starts_s) > MAX_FIRST_ROW_S:
        return False
    return len(stretches) == len(trials) or not all(map(_share_a_clock, trials.values()))


def _starting_at_zero(trial: Trial) -> Trial:
    end_s = max(trial.end_s, 0)
    return replace(trial, start_s=min(trial.start_s, 0), onset_s=0.0, offset_s=end_s, end_s=end_s)


def _recording(stretches: list[_Stretch], options: ImportOptions) -> Recording:
    """Lay one participant's trials on one clock: the table's own, where it has one."""
    are_fixations = stretches[0].source.are_fixations
    timed = [(each.trial, each.data) for each in stretches if each.trial]
    between = [each.data for each in stretches if not each.trial]
    warnings = []
    if one_clock := _share_a_clock([trial for trial, _ in timed]):
        timed.sort(key=lambda pair: pair[0].start_s)
    elif between:
        warnings.append("Rows outside any trial were left out: the table has no common clock.")
        between = []
    trials: list[Trial] = []
    parts = [data | {"trial": np.full(len(data["eye"]), layout.NONE)} for data in between]
    for number, (trial, data) in enumerate(timed, 1):
        start_s = trials[-1].end_s + TRIAL_GAP_S if trials else 0.0
        shift_s = 0.0 if one_clock else start_s - trial.start_s
        trials.append(replace(trial, **_shifted(vars(trial), shift_s)))
        parts.append(data | _shifted(data, shift_s) | {"trial": np.full(len(data["eye"]), number)})
    table = join(parts)
    if are_fixations:
        table["kind"] = np.full(len(table["eye"]), "fixation")
    else:
        order = np.argsort(table["time_s"], kind="stable")
        table = {name: values[order] for name, values in table.items()}
    sources = {id(each.source): each.source for each in stretches}.values()
    untimed = any(np.isnan(source.rows["time_s"].iat[0]) for source in sources)
    if are_fixations:
        warnings += _about_onsets(timed, untimed)
    steps_s = [each.step_s for each in stretches if each.step_s > 0]
    info = SessionInfo(
        participant=stretches[0].participant,
        source="fixation table" if are_fixations else "sample table",
        simulated=any(source.simulated for source in sources),
        screen=options.screen(),
        sample_rate_hz=round(1 / float(np.median(steps_s)), 3) if steps_s else None,
        sample_times="estimated" if untimed else "device",
        settings={"import": {"files": [source.table.path.name for source in sources]}},
        warnings=tuple(warnings),
    )
    return Recording(info, trials, {"events" if are_fixations else "samples": table})


def _about_onsets(trials: Sequence[tuple[Trial, Columns]], untimed: bool) -> Iterator[str]:
    if untimed:
        yield "The table gives no onsets, so each trial's fixations are laid end to end."
    if any(is_clip(trial.stimulus) and trial.onset_s != 0 for trial, _ in trials):
        yield (
            "Onsets do not count from each clip's first frame, so a clip is taken to begin with "
            "its first fixation."
        )
    if any((np.diff(fixations["onset_s"]) < 0).any() for _, fixations in trials):
        yield (
            "Some onsets go backwards within a trial. If a stimulus was shown twice running, "
            "add a column named trial; otherwise sort the rows by onset."
        )


def _shifted(values: dict[str, Any], shift_s: float) -> dict[str, Any]:
    return {name: time_s + shift_s for name, time_s in values.items() if name.endswith("_s")}
