"""`gazerig replay`."""

from pathlib import Path
from typing import Annotated

import typer

from gazerig.core.errors import GazerigError


def replay(
    session: Annotated[Path, typer.Argument(help="A session, or a folder of them.")],
    verify: Annotated[
        bool, typer.Option("--verify", help="Check that the code decides as the recording did.")
    ] = False,
    paradigm: Annotated[
        Path | None, typer.Option(help="With --verify: the lab's own paradigm, which is then run.")
    ] = None,
    stimuli: Annotated[Path | None, typer.Option(help="Where the stimuli are now.")] = None,
) -> None:
    """Replay a session."""
    if not verify:
        raise GazerigError("Add --verify.")
    _verify(session, paradigm, stimuli)


def _verify(path: Path, paradigm: Path | None, stimuli: Path | None) -> None:
    from gazerig.runtime.verify import verify
    from gazerig.sessions.session import load_all

    differences = []
    for session in load_all(path):
        found, info = verify(session, paradigm, stimuli), session.info
        differences += [f"{session.path}: {difference}" for difference in found.differences]
        if info.outcome != "completed":
            typer.echo(f"{session.path} {info.outcome}: {info.reason}")
        if not found.differences:
            typer.echo(
                f"{session.path}{' (simulated)' * info.simulated} verified: {found.flips:,} flips "
                f"replayed alike, and {found.maps:,} online maps computed again alike."
            )
        if found.maps_unchecked:
            typer.echo(f"{found.maps_unchecked:,} maps were not checked: give --stimuli.")
    if differences:
        raise GazerigError("\n".join(["The recording and the code disagree.", *differences]))
