"""Telling the terminal how a run is going, from a thread, since a terminal can block."""

import contextlib
import math
import threading
from collections.abc import Callable, Iterator
from queue import SimpleQueue
from typing import Any

from gazerig.experiment.design import Design
from gazerig.sessions.records import Row, Tables
from gazerig.sessions.session import Session

_STAGES = {
    "break": "Break: the participant presses the space bar to go on.",
    "paused": "Paused. F3 in the participant's window goes on.",
    "verdict": "In the participant's window: F5 calibrates again, F6 keeps the last fit, "
    "F8 accepts this one, Escape stops.",
}
_LINK = {
    "lost": "\aALARM: the tracker has gone silent. Check its cable.",
    "restored": "The tracker is back. The calibration will be checked before the next trial.",
}


@contextlib.contextmanager
def narrating(design: Design, say: Callable[[str], object]) -> Iterator[Callable[[Row], None]]:
    """Yields a function to give each of the journal's rows to."""
    rows: SimpleQueue[Row | None] = SimpleQueue()

    def narrate() -> None:
        tables, finished = Tables(), set(design.done)
        while row := rows.get():
            values = row.values if row.key is None else tables.add(row)
            if row.table == "trials" and "planned" in row.values:
                again = " (again)" * (values["planned"] in finished)
                finished.add(values["planned"])
                line = f"Trial {len(finished)} of {len(design.plan)}{again}  {values['stimulus']}"
            else:
                line = _line(row, values)
            if line:
                with contextlib.suppress(OSError):  # a closed terminal does not end the run
                    say(line.rstrip())

    thread = threading.Thread(target=narrate, name="progress", daemon=True)
    thread.start()
    try:
        yield lambda row: rows.put(row) if row.table not in ("scenes", "online_scores") else None
    finally:
        rows.put(None)
        thread.join()


def _line(row: Row, values: dict[str, Any]) -> str:
    if row.table == "messages":
        lines = {"stage": _STAGES, "link": _LINK}.get(values["kind"], {})
        is_news = values["kind"] in ("warning", "drift")
        return str(values["text"]) if is_news else lines.get(values["text"], "")
    if row.table == "trials" and row.values.get("outcome", "completed") != "completed":
        return f"  {values['outcome']}{values['reason'] and ': ' + values['reason']}"
    if row.table == "calibration_points" and row.values.get("problem") and "used" in row.values:
        return f"Calibration {values['calibration']}, point {values['point']}: {values['problem']}"
    if row.table != "calibrations":
        return ""
    name = f"Calibration {values['calibration']}"
    if row.values.get("reason"):
        return f"{name} failed: {values['reason']}."
    if "rms_deg" in row.values:
        return f"{name} fits within {values['rms_deg']:.2f} deg (worst {values['max_deg']:.2f})."
    if not math.isnan(row.values.get("accuracy_deg", math.nan)):
        return f"{name} is accurate to {values['accuracy_deg']:.2f} deg on fresh points."
    return ""


def summary(session: Session) -> str:
    """One line on a session that has ended."""
    frames, info = session.frames, session.info
    # A miss prolongs the flip before it, and delays its own.
    on_stimulus = frames["stimulus_frame"] >= 0
    missed = frames["missed"][on_stimulus | on_stimulus.shift(fill_value=False)].sum()
    completed = (session.trials["outcome"] == "completed").sum()
    return (
        f"{'Simulated session' if info.simulated else 'Session'} {info.outcome}: "
        f"{completed} of {len(session.trials)} trials whole, {len(frames):,} flips, "
        f"{missed} retraces missed while a stimulus was up."
    )
