"""`gazerig demo`."""

from pathlib import Path
from typing import Annotated

import typer

from gazerig.cli.report import say_where
from gazerig.cli.run import conclude


def demo(
    out: Annotated[Path, typer.Option(help="A lab folder is made here.")] = Path("gazerig-demo"),
) -> None:
    """Run and analyse both studies, briefly, with a simulated observer."""
    from gazerig import analysis
    from gazerig.runtime.lab import init_lab
    from gazerig.runtime.rigs import has_display
    from gazerig.runtime.run import run_session
    from gazerig.runtime.study import read_study

    init_lab(out)
    mock = not has_display()
    typer.echo("There is no display, so these are mock runs." if mock else "Escape stops a run.")
    sessions = {}
    for name in ("itti2005", "parkhurst2002"):
        typer.echo(f"\n{name}, with a simulated observer")
        protocol, rig = out / "experiment" / f"{name}.toml", out / "hardware" / "simulated.toml"
        study = read_study(protocol, rig, None, mock)
        sessions[name] = run_session(study, "demo", out / "sessions", seed=1, say=typer.echo)
        conclude(sessions[name])
    for name, session in sessions.items():
        typer.echo(f"\nThe analysis of {name}")
        recipe = out / "analysis" / f"{name}.toml"
        say_where(analysis.analyze(recipe, [session], out / "results" / name))
