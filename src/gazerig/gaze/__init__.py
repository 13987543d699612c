"""Eye events and data quality. `detect` loads on first use: the live loop needs no Numba."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from gazerig.gaze.methods import Adaptive, Itti2005, Method, Parkhurst2002

if TYPE_CHECKING:
    from gazerig.gaze.events import detect

__all__ = ["Adaptive", "Itti2005", "Method", "Parkhurst2002", "detect"]


def __getattr__(name: str) -> Any:
    if name == "detect":
        return import_module("gazerig.gaze.events").detect
    raise AttributeError(f"module 'gazerig.gaze' has no attribute {name!r}")
