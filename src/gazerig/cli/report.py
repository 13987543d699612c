"""`gazerig report`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Argument, Option

if TYPE_CHECKING:
    from gazerig.analysis import Results

Sessions = Annotated[
    list[Path], Argument(metavar="SESSION...", help="Sessions, or folders of them.")
]
Out = Annotated[Path, Option(metavar="DIR", help="Where to put report.html and its files.")]
Stimuli = Annotated[Path | None, Option(metavar="DIR", help="Where the stimuli are, if moved.")]
Regions = Annotated[Path | None, Option(metavar="TABLE", help="Regions of interest to measure.")]
Cores = Annotated[int | None, Option(metavar="N", min=1, help="Cores to use; by default all.")]


def report(
    sessions: Sessions,
    out: Out,
    stimuli: Stimuli = None,
    regions: Regions = None,
    cores: Cores = None,
) -> None:
    """Say whether sessions are usable, and if not, why."""
    from gazerig import analysis

    say_where(analysis.report(sessions, out, stimuli=stimuli, regions=regions, cores=cores))


def say_where(results: "Results") -> None:
    typer.echo(f"{'Simulated data. ' * results.simulated}{results.verdict.headline}")
    for reason in results.verdict.reasons:
        typer.echo(f"  {reason}")
    typer.echo(f"The report is {results.path}")
