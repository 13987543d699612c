"""A folder of CSV files for each session. Every row names its participant, so files stack."""

from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path

import numpy as np
import pandas as pd

from gazerig.analysis.export.public import PublicSession, participant_labels
from gazerig.analysis.export.writing import write_comma_separated, write_json
from gazerig.sessions import layout

_COPIED = ("frames", "messages", "calibrations", "calibration_points", "drift_checks")


def write_csv(sessions: Sequence[PublicSession], out: Path) -> list[str]:
    labels = participant_labels(each.session.info.participant for each in sessions)
    seen: Counter[str] = Counter()
    for public in sessions:
        info = public.session.info
        label = labels[info.participant]
        seen[label] += 1
        folder = out / (label if seen[label] == 1 else f"{label}-{seen[label]}")
        folder.mkdir()
        about = {"participant": info.participant, "session": folder.name}
        write_json(public.about() | {"coordinates": layout.COORDINATES}, folder / "session.json")
        for name, rows in _tables(public):
            if len(rows):
                first = pd.DataFrame(about | {"simulated": info.simulated}, [0])
                rows = rows.rename(columns={key: f"variable_{key}" for key in first})
                first = first.astype(dict.fromkeys(about, "category")).take(
                    np.zeros(len(rows), int)
                )
                rows = pd.concat([first.set_axis(rows.index), rows], axis="columns")
                write_comma_separated(rows, folder / f"{name}.csv")
    return []


def _tables(public: PublicSession) -> Iterator[tuple[str, pd.DataFrame]]:
    trials, samples = public.table("trials"), public.table("samples")
    yield "trials", trials
    yield "samples", _with_stimulus(samples, trials, ["time_s"] * 2)
    if len(samples):
        yield "tracker_events", _with_stimulus(public.table("events"), trials)
    if len(samples) == 0 or public.session.screen.has_degrees:
        yield "events", _with_stimulus(public.events(), trials)
    yield from ((name, public.table(name)) for name in _COPIED)


def _with_stimulus(
    rows: pd.DataFrame, trials: pd.DataFrame, times: Sequence[str] = ("onset_s", "offset_s")
) -> pd.DataFrame:
    """Name the stimulus on the rows that fall while it was on the screen."""
    shown = trials.set_index("trial")[["stimulus", "onset_s", "offset_s"]]
    shown = shown.astype({"stimulus": "category"}).reindex(rows["trial"]).set_axis(rows.index)
    during = (rows[times[1]] >= shown["onset_s"]) & (rows[times[0]] < shown["offset_s"])
    return rows.assign(stimulus=shown["stimulus"].where(during))
