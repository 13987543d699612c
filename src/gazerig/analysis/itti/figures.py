"""Itti's Figures 2 to 7."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from gazerig.analysis.itti.scores import Example
from gazerig.analysis.pages.drawing import BLUE, GREY, INK, show_picture
from gazerig.render.overlays import WHITE, saccade_overlay

if TYPE_CHECKING:
    from matplotlib.figure import Figure

PANELS = {"human": ("a  Human targets", BLUE), "random": ("b  Random targets", GREY)}
RATIO = "Saliency / the map's maximum"
AMPLITUDE = "Saccade amplitude (°)"


def amplitudes(table: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    axes.bar_label(axes.bar(table.amplitude_deg, table.n, color=BLUE), fmt="{:,.0f}")
    axes.set(xlabel=AMPLITUDE, ylabel="Saccades", ylim=(0, 1.1 * table.n.max()))


def saliency_by_amplitude(table: pd.DataFrame, figure: Figure) -> None:
    for axes, (target, (title, colour)) in zip(
        figure.subplots(1, 2, sharey=True), PANELS.items(), strict=True
    ):
        means, errors = table[f"mean_{target}"].fillna(0), table[f"sem_{target}"]
        axes.bar(table.amplitude_deg, means, yerr=errors, color=colour, ecolor=INK)
        axes.set(title=title, xlabel=AMPLITUDE, ylabel=RATIO, ylim=(0, 1))
        axes.tick_params("x", labelsize=7.5)
        axes.label_outer()


def ratio_histograms(table: pd.DataFrame, figure: Figure) -> None:
    for axes, (target, (title, colour)) in zip(
        figure.subplots(1, 2, sharey=True), PANELS.items(), strict=True
    ):
        rows = table[table.target == target]
        width, between = 1 / len(rows), rows.n - rows.n_exact
        style = {"width": width, "align": "edge", "color": colour, "edgecolor": "white"}
        axes.bar(rows.ratio_from, between, **style)
        exact = axes.bar(rows.ratio_from, rows.n_exact, bottom=between, alpha=0.4, **style)
        axes.bar_label(exact, ["= 0", *[""] * (len(rows) - 2), "= 1"])
        axes.set(title=title, xlabel=RATIO, ylabel="Saccades", ylim=(0, 1.1 * table.n.max()))
        axes.label_outer()


def example_frames(examples: Sequence[tuple[pd.Series, Example]], figure: Figure) -> None:
    heights = [example.picture.shape[0] for _, example in examples]
    grid = figure.subplots(len(examples), squeeze=False, height_ratios=heights)
    for (axes,), (saccade, example) in zip(grid, examples, strict=True):
        scale = example.picture.shape[1] / example.size_px[0]
        start = scale * np.array([saccade.start_x_px, saccade.start_y_px])
        end, radius = scale * np.array([saccade.x_px, saccade.y_px]), scale * saccade.radius_px
        marked = saccade_overlay(example.picture, start, end, radius)
        saliency = saccade_overlay(example.saliency, end, end, radius, WHITE)
        gutter = np.full_like(marked[:, :6], 255)
        title = (
            f"{saccade.stimulus[-40:]}, frame {saccade.frame}, observer "
            f"{saccade.participant[:24]}: {example.ratio:.2f} of the maximum"
        )
        show_picture(axes, np.hstack([example.picture, gutter, marked, gutter, saliency]), title)


def durations(table: pd.DataFrame, bins: int, figure: Figure) -> None:
    for axes, (target, (title, colour)) in zip(
        figure.subplots(1, 2, sharey=True), PANELS.items(), strict=True
    ):
        rows = table[(table.target == target) & (table.n > 0)]
        upward = np.array([0 * rows.sd_ms, rows.sd_ms]) if len(rows) else None
        centres = rows.ratio_from + 0.5 / bins
        axes.bar(centres, rows.mean_ms, 0.9 / bins, yerr=upward, color=colour, ecolor=INK)
        axes.set(title=title, xlabel=RATIO, ylabel="Following fixation (ms)", xlim=(-0.02, 1.02))
        axes.label_outer()
