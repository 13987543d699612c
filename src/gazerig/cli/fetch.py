"""`gazerig fetch`."""

from pathlib import Path
from typing import Annotated

import typer

from gazerig.cli.options import RigFile
from gazerig.core.errors import GazerigError


def fetch(session: Annotated[Path, typer.Argument(metavar="SESSION")], rig: RigFile) -> None:
    """Fetch and check the EyeLink files that sessions still lack."""
    from gazerig.core.settings import read_settings
    from gazerig.hardware.settings import RigSettings
    from gazerig.runtime.fetch import fetch
    from gazerig.sessions.session import load_all

    settings, sessions, failures = read_settings(RigSettings, rig), load_all(session), []
    for found in [s for s in sessions if "eyelink" in s.info.tracker] or sessions:
        for name, problem in fetch(found, settings).items():
            if problem:
                failures.append(f"{found.path / name} was not fetched: {problem}.")
            else:
                typer.echo(f"{found.path / name} is here and checked.")
    if failures:
        raise GazerigError("\n".join([*failures, "Try again, or copy it from the tracker's PC."]))
