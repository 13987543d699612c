"""Parkhurst's Figures 3 to 12."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from textwrap import fill
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import stats

from gazerig.analysis.pages.drawing import BLUE, GREEN, GREY, INK, ORANGE, PURPLE, RED, show_picture
from gazerig.analysis.parkhurst import weighting
from gazerig.analysis.parkhurst.tables import across_observers
from gazerig.analysis.parkhurst.weighting import FIXATION, UNIFORM
from gazerig.core.arrays import Floats, Pixels

if TYPE_CHECKING:
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure

ADJUSTED = "Chance-adjusted saliency"
SERIES = [(BLUE, "s"), (RED, "o"), (GREEN, "^"), (PURPLE, "D"), (ORANGE, "v"), (GREY, "x")]
MAX_CLASS_LABELS = 30


def method(
    picture: Pixels,
    saliency: Floats,
    at_share: Floats,
    draws: Floats,
    row: pd.Series,
    figure: Figure,
) -> None:
    *panels, axes = figure.subplots(1, 3)
    show_picture(panels[0], picture, "Image")
    show_picture(panels[1], saliency, "Saliency")
    for panel in panels:
        panel.plot(*at_share, "o", ms=11, mfc="none", mec=RED, mew=2)
    axes.hist(draws, 30, density=True, color=GREY)
    means = row.chance + row.chance_se * np.linspace(-4, 4, 100)
    axes.plot(means, stats.norm.pdf(means, row.chance, row.chance_se), color=INK)
    axes.axvline(row.saliency, color=RED)
    axes.set(title="Chance, and observed", xlabel="Mean saliency", yticks=[])


def first_fixation(first: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    x = _by_class(axes, first.stimulus_class)
    axes.plot(x - 0.08, first.saliency, "o", mfc="none", color=BLUE, label="Each observer")
    chance = first.groupby(x)[["chance", "chance_se"]].mean()
    axes.errorbar(
        chance.index + 0.08, chance.chance, chance.chance_se, fmt="o", c=INK, label="Chance"
    )
    axes.set(ylabel="Saliency at the first fixation")
    axes.set_ylim(bottom=0)
    figure.legend(loc="outside right center")


def by_number(table: pd.DataFrame, column: str, series: Sequence[str], figure: Figure) -> None:
    axes = figure.subplots()
    for name, (colour, marker) in zip(series, SERIES, strict=False):
        means = across_observers(table[table[column] == name], "adjusted", ["number"])
        axes.errorbar(means.index, means["mean"], means["sem"], c=colour, marker=marker, label=name)
    axes.axhline(0, color=GREY, lw=0.8)
    axes.locator_params("x", integer=True, nbins=15, min_n_ticks=1)
    axes.set(xlabel="Fixation number", ylabel=ADJUSTED)
    if len(series) > 1:
        figure.legend(loc="outside lower center", ncols=2)


def channel_maps(picture: Pixels, maps: Mapping[str, Floats], figure: Figure) -> None:
    shown: dict[str, Pixels | Floats] = {"image": picture, **maps}
    for axes, (title, each) in zip(figure.subplots(1, len(shown)), shown.items(), strict=True):
        show_picture(axes, each, title.capitalize())


def strengths(table: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    table = table.assign(x=_by_class(axes, table.stimulus_class))
    channels = table.channel.unique()
    for index, (channel, (colour, marker)) in enumerate(zip(channels, SERIES, strict=False)):
        means = across_observers(table[table.channel == channel], "strength", ["x"])
        x = means.index + 0.15 * (index - (len(channels) - 1) / 2)
        axes.errorbar(x, means["mean"], means["sem"], fmt=marker, c=colour, label=channel)
    for level in (0, 1):
        axes.axhline(level, color=GREY, lw=0.8, ls=":")
    axes.set(ylabel="Strength relative to the full map")
    figure.legend(loc="outside right center")


def first_positions(choices: pd.DataFrame, aspect: float, figure: Figure) -> None:
    axes = figure.subplots()
    people, model = (choices[choices.chooser == name] for name in ("observers", UNIFORM))
    size = 2 if len(people) > 300 else 5
    axes.plot(people.x_share, people.y_share, ".", ms=size, c=BLUE, label="Observers")
    axes.plot(model.x_share, model.y_share, "s", mfc="none", c=RED, label="The model")
    axes.set(xlim=(0, 1), ylim=(1, 0), aspect=aspect, xticks=[], yticks=[])
    axes.spines[:].set_visible(True)
    axes.legend(loc="center left", bbox_to_anchor=(1, 0.5))


def first_lengths(choices: pd.DataFrame, figure: Figure) -> None:
    panels = {"observers": "A  Observers", UNIFORM: "B  The model", FIXATION: "C  Weighted model"}
    edges = np.linspace(0, np.ceil(choices.length_deg.max() + 1e-9), 17)
    for axes, (chooser, title) in zip(
        figure.subplots(1, 3, sharey=True), panels.items(), strict=True
    ):
        lengths = choices.length_deg[choices.chooser == chooser]
        shares = 100 * np.histogram(lengths, edges)[0] / len(lengths)
        axes.stairs(shares, edges, fill=True, color=BLUE if chooser == "observers" else RED)
        axes.set(
            title=f"{title}, mean {lengths.mean():.1f}°", xlabel="First saccade (°)", ylabel="%"
        )
        axes.label_outer()


def sigma_curves(curves: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    each = curves.pivot_table("adjusted", "sigma_deg", weighting.CELL)
    finite, mean = each.iloc[:-1], each.mean(axis="columns")
    axes.plot(finite.index, finite.to_numpy(), c=GREY, lw=0.5, alpha=0.6)
    axes.plot(mean.iloc[:-1], c=RED, lw=2, label="Fixation-centred")
    axes.plot(1.05 * finite.index[-1], mean.iloc[-1], "D", ms=6, c=BLUE, label="Uniform")
    axes.set(xlabel="Sigma of the Gaussian (°)", ylabel=ADJUSTED)
    figure.legend(loc="outside right center")


def weighted_first(first: pd.DataFrame, figure: Figure) -> None:
    axes = figure.subplots()
    first = first.assign(x=_by_class(axes, first.stimulus_class))
    for name, shift, (colour, marker) in zip((UNIFORM, FIXATION), (-1, 1), SERIES, strict=False):
        rows = first[first.weighting == name]
        axes.plot(rows.x + 0.2 * shift, rows.adjusted, marker, mfc="none", c=colour)
        means = across_observers(rows, "adjusted", ["x"])
        x = means.index + 0.08 * shift
        axes.errorbar(x, means["mean"], means["sem"], fmt=marker, c=colour, label=name)
    axes.axhline(0, color=GREY, lw=0.8)
    axes.set(ylabel=ADJUSTED)
    figure.legend(loc="outside right center")


def _by_class(axes: Axes, classes: pd.Series) -> Floats:
    """Label the x axis with the classes, and give each row's place on it."""
    places, names = pd.factorize(classes, sort=True)
    if len(names) <= MAX_CLASS_LABELS:
        slant: dict[str, Any] = {"rotation": 40, "ha": "right"} if len(names) > 4 else {}
        axes.set_xticks(range(len(names)), [fill(name, 18, max_lines=2) for name in names], **slant)
    axes.set(xlim=(-0.6, len(names) - 0.4), xlabel="Image class")
    return np.asarray(places, float)
