"""Fetching a session's EDF after its run."""

from contextlib import ExitStack

from gazerig.core.clock import Clock
from gazerig.core.errors import GazerigError
from gazerig.hardware.eyelink.edf import Edf
from gazerig.hardware.settings import ObserverSettings, RigSettings
from gazerig.runtime.trackers import start_eyelink
from gazerig.sessions.session import Session


def fetch(session: Session, rig: RigSettings) -> dict[str, str]:
    """Fetch each file that the session's folder lacks. Gives each file's problem, empty if none."""
    rows = session.table("tracker_files").itertuples()
    files = [Edf(row.name, row.token, bool(row.closed)) for row in rows]
    if not files:
        raise GazerigError(f"{session.path} was not run on an EyeLink, so it has no EDF to fetch.")
    if rig.tracker.kind != "eyelink" or (rig.observer and not session.info.simulated):
        raise GazerigError("This is not the rig that the session ran on. Name that with --rig.")
    if session.info.simulated:  # its file is on the fake, whatever address the rig has
        rig = rig.model_copy(update={"observer": rig.observer or ObserverSettings()})
    problems = {}
    with ExitStack() as stack:
        eyelink = None
        for edf in files:
            if (copy := session.path / edf.name).exists():
                problem = edf.problem(copy)
                problems[edf.name] = problem and f"{problem}; move the copy here away first"
                continue
            eyelink = eyelink or start_eyelink(rig, Clock(), "", False, stack)[0]
            problems[edf.name] = eyelink.fetch(edf, session.path).problem
    return problems
