"""Statistics, reports and export. Names load on first use, so that a worker loads only its job."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazerig.analysis.pages.output import Results
    from gazerig.analysis.recipe import IttiRecipe, ParkhurstRecipe
    from gazerig.analysis.run import analyze, region_measures, report

__all__ = ["IttiRecipe", "ParkhurstRecipe", "Results", "analyze", "region_measures", "report"]


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module("gazerig.analysis.run"), name)
