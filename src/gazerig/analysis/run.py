"""The analyses and the quality report, from Python."""

import logging
from collections.abc import Iterable, Mapping
from contextlib import nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path

import pandas as pd

from gazerig.analysis.controls import FULL, Models
from gazerig.analysis.pages.output import Results, staged, write_page
from gazerig.analysis.pages.page import Page
from gazerig.analysis.recipe import IttiRecipe, ParkhurstRecipe, read_recipe
from gazerig.analysis.regions import measure_regions, regions_section
from gazerig.analysis.shown import Library
from gazerig.analysis.study import Study, gather
from gazerig.analysis.work import Workers
from gazerig.core.errors import GazerigError
from gazerig.gaze.methods import Method
from gazerig.saliency.protocol import Model, load_model
from gazerig.saliency.settings import CHANNELS
from gazerig.sessions.session import Session, load_all

PathName = str | PathLike[str]
Sessions = Session | PathName | Iterable[Session | PathName]


def analyze(
    recipe: PathName | IttiRecipe | ParkhurstRecipe,
    sessions: Sessions,
    out: PathName | None = None,
    *,
    stimuli: PathName | None = None,
    models: Mapping[str, Model | str] | None = None,
    regions: PathName | None = None,
    cores: int | None = None,
    scheduler: str | None = None,
) -> Results:
    """Run a recipe on sessions or folders of them. With `out`, write its report there too.

    `stimuli` is a folder to search for files that have moved, `models` are scored beside the
    recipe's, and `regions` is a table of regions of interest. The work is done on `cores`
    cores, or by the Dask cluster at `scheduler`.
    """
    recipe_folder = Path()
    if not isinstance(recipe, IttiRecipe | ParkhurstRecipe):
        recipe_folder, recipe = Path(recipe).parent, read_recipe(Path(recipe))
    own = _models(recipe.models, recipe_folder) | _models(models or {}, Path())
    loaded, library = _load(sessions), _library(stimuli)
    with staged(Path(out), recipe.analysis) if out else nullcontext() as folder:
        measures, warnings = _regions(loaded, regions, library)
        study = gather(loaded, recipe, library)
        page = _page(study, recipe, own, Workers(cores, scheduler)).with_warnings(warnings)
        if measures is not None:
            section = regions_section(measures, study.viewings[~study.viewings.held_out])
            page = replace(page, sections=[*page.sections[:-1], section, page.sections[-1]])
        if folder:
            write_page(page, folder)
    return Results.of(page, out)


def report(
    sessions: Sessions,
    out: PathName,
    *,
    stimuli: PathName | None = None,
    regions: PathName | None = None,
    cores: int | None = None,
) -> Results:
    """Write a session's quality report; for several, an overview that links to each one's."""
    from gazerig.analysis.quality.reports import write_reports

    loaded, library = _load(sessions), _library(stimuli)
    with staged(Path(out), "quality") as folder:
        measures, warnings = _regions(loaded, regions, library)
        page = write_reports(loaded, library, measures, warnings, folder, Workers(cores))
    return Results.of(page, out)


def region_measures(
    sessions: Sessions,
    regions: PathName,
    *,
    stimuli: PathName | None = None,
    method: Method | str = "default",
) -> pd.DataFrame:
    """Dwell time, first entry and visits: a row for each trial and each of its regions."""
    measures, warnings = measure_regions(_load(sessions), Path(regions), _library(stimuli), method)
    for warning in warnings:
        logging.getLogger(__name__).warning(warning)
    return measures


def _regions(
    sessions: list[Session], table: PathName | None, library: Library
) -> tuple[pd.DataFrame | None, list[str]]:
    return measure_regions(sessions, Path(table), library) if table else (None, [])


def _page(
    study: Study, recipe: IttiRecipe | ParkhurstRecipe, own: Models, workers: Workers
) -> Page:
    # Imported here, so that the report that ends a run does not wait for the statistics to load.
    if isinstance(recipe, IttiRecipe):
        from gazerig.analysis.itti.page import itti_page

        return itti_page(study, recipe, own, workers)
    from gazerig.analysis.parkhurst.page import parkhurst_page

    return parkhurst_page(study, recipe, own, workers)


def _load(sessions: Sessions) -> list[Session]:
    given = [sessions] if isinstance(sessions, Session | str | PathLike) else list(sessions)
    if not given:
        raise GazerigError("No session was given. Name a session, or a folder of them.")
    opened = {each.path.resolve(): each for each in given if isinstance(each, Session)}
    # All in one call, which refuses a recording together with its own refit.
    found = load_all(*(each.path if isinstance(each, Session) else each for each in given))
    return [opened.get(session.path.resolve(), session) for session in found]


def _library(stimuli: PathName | None) -> Library:
    return Library(Path(stimuli) if stimuli else None)


def _models(given: Mapping[str, Model | str], folder: Path) -> dict[str, Model]:
    for name in given.keys() & {FULL, *CHANNELS}:
        raise GazerigError(f'"{name}" names one of the built-in maps. Call your model otherwise.')
    return {
        name: load_model(model, folder) if isinstance(model, str) else model
        for name, model in given.items()
    }
