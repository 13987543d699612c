"""Taking up an unfinished session where it left off, if nothing about it has changed."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from gazerig.core.errors import GazerigError
from gazerig.experiment.design import Design
from gazerig.runtime.study import Study
from gazerig.sessions import folders
from gazerig.sessions.session import Session, load

_MAX_DIFFERENCES = 12
_MUST_MATCH = {"protocol", "procedure", "paradigm_source", "plan", "catalogue", "seed", "screen"}


def unfinished_session(parent: Path, protocol: str, participant: str) -> Session:
    """The participant's latest session of a protocol, if it can be resumed."""
    runs = [path for who, path in folders.earlier_runs(parent, protocol) if who == participant]
    if not runs or not folders.journals(runs[-1]):
        raise GazerigError(
            f'{parent} has no session of "{participant}" on {protocol} with its journal. '
            "Check the ID, or leave out --resume."
        )
    session = load(runs[-1])
    if session.info.outcome == "completed":
        raise GazerigError(f"{session.path} is complete. Leave out --resume to run it again.")
    return session


def designs_of(session: Session) -> list[Design]:
    """The design of the first run, and of each resumption."""
    return [Design.model_validate_json(text) for text in session.table("segments")["design"]]


def resumed(design: Design, study: Study, session: Session) -> Design:
    """`design`, less what the session has done. A stimulus that was seen in part counts as done."""
    then, now = (d.model_dump(include=_MUST_MATCH) for d in (designs_of(session)[0], design))
    tracker, earlier = study.rig.tracker.model_dump(), session.info.settings["rig"]["tracker"]
    then |= {"simulated": session.info.simulated, "mock": session.info.source == "mock"}
    now |= {"simulated": not study.has_real_tracker, "mock": study.is_mock}
    for name in ("kind", "rate_hz"):
        then[f"tracker.{name}"], now[f"tracker.{name}"] = earlier.get(name), tracker.get(name)
    if differences := list(_differences(then, now, ""))[:_MAX_DIFFERENCES]:
        raise GazerigError(
            f"{session.path} cannot be resumed, because the study has changed. "
            "Undo this, or start a new session:\n  " + "\n  ".join(differences)
        )
    trials = session.trials.reindex(columns=["trial", "planned", "outcome", "onset_s", "run_again"])
    latest = trials.drop_duplicates("planned", keep="last")
    is_over = (latest["outcome"] != "interrupted") | latest["onset_s"].notna()
    return design.model_copy(
        update={
            "done": tuple(latest["planned"][is_over & (latest["run_again"] == 0)].tolist()),
            "first_trial": int(max(trials["trial"], default=0)) + 1,
            "first_calibration": int(max(session.calibrations["calibration"], default=0)) + 1,
        }
    )


def _differences(then: Any, now: Any, name: str) -> Iterator[str]:
    if isinstance(then, list) and isinstance(now, list):
        then, now = dict(enumerate(then, 1)), dict(enumerate(now, 1))
    if isinstance(then, dict) and isinstance(now, dict):
        for key in then | now:
            yield from _differences(then.get(key), now.get(key), f"{name}.{key}".lstrip("."))
    elif isinstance(then, str) and isinstance(now, str) and "\n" in then:
        yield from _differences(then.splitlines(), now.splitlines(), f"{name}.line")
    elif then != now:
        yield f"{name}: was {then!r}, is {now!r}"
