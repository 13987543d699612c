"""`gazerig run`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from gazerig.cli.options import Mock, ProtocolFile, RigFile, StimulusSource
from gazerig.cli.report import say_where
from gazerig.core.errors import GazerigError

if TYPE_CHECKING:
    from gazerig.sessions.session import Session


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
    from gazerig.runtime.check import checked_study
    from gazerig.runtime.lab import sessions_folder
    from gazerig.runtime.run import run_session

    study = checked_study(protocol, rig, stimuli, mock)
    out = out or sessions_folder(protocol)
    conclude(run_session(study, participant, out, seed, resume, console, say=typer.echo))


def conclude(session: "Session") -> None:
    """Say where a run's session is, write its report, and fail if the run did not complete."""
    from gazerig import analysis
    from gazerig.runtime.progress import summary

    typer.echo(f"{summary(session)}\nSession: {session.path}")
    try:
        say_where(analysis.report([session], session.path / "report"))
    except (GazerigError, OSError) as error:
        typer.echo(f"The session is safe, but its report was not written: {error}", err=True)
    if session.info.outcome != "completed":
        raise GazerigError(f"{session.info.reason}\nTo go on with it, add --resume.")
