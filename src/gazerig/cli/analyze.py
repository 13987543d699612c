"""`gazerig analyze`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from gazerig.cli.report import Cores, Out, Regions, Sessions, Stimuli, say_where
from gazerig.core.errors import GazerigError


def analyze(
    recipe: Annotated[Path, Argument(metavar="RECIPE", help="Such as analysis/itti2005.toml.")],
    sessions: Sessions,
    out: Out,
    stimuli: Stimuli = None,
    model: Annotated[
        list[str] | None,
        Option(
            metavar="NAME=MODEL",
            help="Score your own model too: a folder of maps, FILE.py:CLASS, or a .toml file of "
            "settings. Repeat it for each.",
        ),
    ] = None,
    regions: Regions = None,
    cores: Cores = None,
    scheduler: Annotated[
        str | None,
        Option(metavar="ADDRESS", help="Work on this Dask cluster, which must see the same files."),
    ] = None,
) -> None:
    """Make a paper's tables and figures from sessions."""
    from gazerig import analysis

    models = dict(map(_name_and_model, model or ()))
    if len(models) < len(model or ()):
        raise GazerigError("--model: two models have one name. Give each its own name.")
    results = analysis.analyze(
        recipe,
        sessions,
        out,
        stimuli=stimuli,
        models=models,
        regions=regions,
        cores=cores,
        scheduler=scheduler,
    )
    say_where(results)


def _name_and_model(text: str) -> tuple[str, str]:
    name, equals, model = text.partition("=")
    if not (name and equals and model):
        raise GazerigError(
            f'--model: write "{text}" as NAME=MODEL, such as deepgaze=maps/deepgaze.'
        )
    return name, model
