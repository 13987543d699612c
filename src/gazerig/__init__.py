"""A real-time eye-tracking experiment runner. Names load on first use, so importing is quick."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gazerig import analysis, gaze, saliency
    from gazerig.core.errors import GazerigError
    from gazerig.sessions.session import Session, load, load_all

__all__ = ["GazerigError", "Session", "analysis", "gaze", "load", "load_all", "saliency"]


def __getattr__(name: str) -> Any:
    if name in ("analysis", "gaze", "saliency"):
        return import_module(f"gazerig.{name}")
    if name in ("Session", "load", "load_all"):
        return getattr(import_module("gazerig.sessions.session"), name)
    if name == "GazerigError":
        return import_module("gazerig.core.errors").GazerigError
    raise AttributeError(f"module 'gazerig' has no attribute {name!r}")
