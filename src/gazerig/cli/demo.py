"""`gazerig demo`."""

from pathlib import Path
from typing import Annotated

import typer

from gazerig.core.errors import GazerigError


def demo(
    out: Annotated[Path, typer.Option(help="A lab folder is made here.")] = Path("gazerig-demo"),
) -> None:
    """Run both studies, briefly, on generated stimuli with a simulated observer."""
    from gazerig.runtime.lab import init_lab
    from gazerig.runtime.progress import summary
    from gazerig.runtime.rigs import has_display
    from gazerig.runtime.run import run_session
    from gazerig.runtime.study import read_study

    init_lab(out)
    mock = not has_display()
    typer.echo("There is no display, so these are mock runs." if mock else "Escape stops a run.")
    for name in ("itti2005", "parkhurst2002"):
        typer.echo(f"\n{name}, with a simulated observer")
        protocol, rig = out / "experiment" / f"{name}.toml", out / "hardware" / "simulated.toml"
        study = read_study(protocol, rig, None, mock)
        session = run_session(study, "simulated", out / "sessions", seed=1, say=typer.echo)
        typer.echo(f"{summary(session)}\nSession: {session.path}")
        if session.info.outcome != "completed":
            raise GazerigError(session.info.reason)
