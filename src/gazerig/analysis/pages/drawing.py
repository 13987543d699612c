"""The look of every figure, and its bytes."""

from __future__ import annotations

import io
import warnings
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

from gazerig.analysis.pages.page import Plot
from gazerig.core.arrays import Floats, Pixels

if TYPE_CHECKING:
    from matplotlib.axes import Axes

# Told apart with any kind of colour vision (Okabe and Ito).
BLUE, ORANGE, GREEN, RED, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
GREY, INK = "#8c8c8c", "#222222"
WIDTH_IN = 7.5
DPI = 160
_STYLE: dict[Any, Any] = {
    "font.size": 8.5,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "errorbar.capsize": 2,
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 4,
    "pdf.compression": 3,
    "pdf.fonttype": 42,  # journals refuse Type 3
    "text.parse_math": False,  # a name may hold a dollar sign
}
_SAVING: dict[str, dict[str, Any]] = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def render(plot: Plot, formats: Sequence[str], simulated: bool) -> dict[str, bytes]:
    """The figure in each format. The same data give the same bytes."""
    from matplotlib import style
    from matplotlib.figure import Figure

    files = {}
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure((WIDTH_IN, plot.height_in), DPI, layout="constrained")
        plot.draw(figure)
        if simulated:
            figure.suptitle("SIMULATED DATA", x=0.995, ha="right", size=7, color=RED)
        for suffix in formats:
            file = io.BytesIO()
            figure.savefig(file, format=suffix, **_SAVING[suffix])
            files[suffix] = file.getvalue()
            figure.set_layout_engine(None)  # laying out again would take as long as drawing
    return files


def show_picture(axes: Axes, picture: Pixels | Floats, title: str = "") -> None:
    """An RGB image, or a map in grey, across the unit square with y down."""
    height, width = picture.shape[:2]
    # With no interpolation a PDF holds the very pixels, and nothing is slowly resampled.
    place: dict[str, Any] = {"extent": (0, 1, 1, 0), "aspect": height / width}
    axes.imshow(picture, "gray", vmin=0, interpolation="none", **place)
    axes.set_title(title)
    axes.set_axis_off()
