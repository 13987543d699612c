"""`gazerig run`."""

from pathlib import Path
from typing import Annotated

import typer

from gazerig.cli.options import Mock, ProtocolFile, RigFile, StimulusSource
from gazerig.core.errors import GazerigError


def run(
    protocol: ProtocolFile,
    rig: RigFile,
    participant: Annotated[str, typer.Option(help="An ID such as P01.")],
    stimuli: StimulusSource = None,
    out: Annotated[
        Path | None, typer.Option(help="The session's folder goes here. Default: sessions/.")
    ] = None,
    mock: Mock = False,
    seed: Annotated[
        int | None, typer.Option(min=0, help="For the trial order. Default: a new one.")
    ] = None,
    resume: Annotated[
        bool, typer.Option("--resume", help="Go on with this participant's unfinished session.")
    ] = False,
    console: Annotated[bool, typer.Option("--console", hidden=True)] = False,
) -> None:
    """Record a session."""
    from gazerig.runtime.lab import sessions_folder
    from gazerig.runtime.progress import summary
    from gazerig.runtime.run import run_session
    from gazerig.runtime.study import read_study

    study = read_study(protocol, rig, stimuli, mock)
    out = out or sessions_folder(protocol)
    session = run_session(study, participant, out, seed, resume, console, say=typer.echo)
    typer.echo(f"{summary(session)}\nSession: {session.path}")
    if session.info.outcome != "completed":
        raise GazerigError(f"{session.info.reason}\nTo go on with it, add --resume.")
