"""Parkhurst's means and tests, with the paper's values beside them."""

from collections.abc import Sequence
from itertools import combinations

import numpy as np
import pandas as pd
from scipy import stats

from gazerig.analysis.controls import FULL
from gazerig.analysis.pages.page import PAPER
from gazerig.analysis.parkhurst.measure import Measured
from gazerig.analysis.parkhurst.weighting import CELL
from gazerig.analysis.stats import anova

POST_HOC_FACTORS = ("stimulus_class", "channel")
MAX_POST_HOC_LEVELS = 12

# By figure and effect: F, and p.
_PAPER_ANOVAS = {
    (4, "stimulus_class"): (5.12, "< 0.05"),
    (5, "number"): (6.96, "< 0.001"),
    (5, "stimulus_class"): (20.79, "< 0.001"),
    (5, "stimulus_class x number"): (np.nan, "n.s."),
    (7, "channel"): (15.33, "< 0.005"),
    (7, "stimulus_class"): (32.80, "< 0.001"),
    (7, "stimulus_class x channel"): (5.88, "< 0.005"),
    (11, "weighting"): (45.66, "< 0.01"),
    (11, "stimulus_class"): (6.51, "< 0.05"),
    (11, "weighting x stimulus_class"): (np.nan, "n.s."),
    (12, "weighting"): (1310.77, "< 0.001"),
    (12, "number"): (6.37, "< 0.001"),
    (12, "weighting x number"): (2.85, "< 0.01"),
}


def mean_saliency(scores: pd.DataFrame, fixations: int) -> pd.DataFrame:
    """Equation 1 for each model, observer, class and fixation number, against chance.

    By chance each image gives one of its cells, so the mean over n images has the mean of the
    maps' means, and the sum of their variances over n squared.
    """
    table = (
        scores[scores.number <= fixations]
        .groupby(["model", *CELL, "number"])
        .agg(
            n=("saliency", "size"),
            saliency=("saliency", "mean"),
            chance=("chance", "mean"),
            chance_se=("chance_variance", "sum"),
        )
    )
    table["chance_se"] = np.sqrt(table.chance_se) / table.n
    table["adjusted"] = table.saliency - table.chance
    table["z"] = table.adjusted / table.chance_se
    return table.assign(p=2 * stats.norm.sf(table.z.abs())).reset_index()


def across_observers(table: pd.DataFrame, value: str, keys: Sequence[str]) -> pd.DataFrame:
    """The `mean` and `sem` of the observers' own means, indexed by `keys`."""
    own = table.groupby([*keys, "participant"])[value].mean()
    return own.groupby(list(keys)).agg(["mean", "sem"])


def relative_strengths(means: pd.DataFrame, channels: Sequence[str]) -> pd.DataFrame:
    """Each channel's chance-adjusted saliency over the full map's, both averaged over fixations."""
    adjusted = means.pivot_table("adjusted", CELL, "model")
    ratios = adjusted[list(channels)].div(adjusted[FULL].replace(0, np.nan), axis="index")
    return ratios.rename_axis(columns="channel").stack().reset_index(name="strength")


def channel_correlations(measured: Measured, channels: Sequence[str]) -> pd.DataFrame:
    """Pearson's r between each two channels' maps, averaged over the images where both vary."""
    rows = [
        (channels[a], channels[b], np.corrcoef(stack[a].ravel(), stack[b].ravel())[0, 1])
        for stack in (maps.values[0, 1:] for maps in measured.maps.values())
        for a, b in combinations(range(len(channels)), 2)
        if stack[a].any() and stack[b].any()
    ]
    table = pd.DataFrame(rows, columns=["first", "second", "r"]).astype({"r": float})
    return table.groupby(["first", "second"], as_index=False).r.agg(r="mean", n="size")


def within_observers(
    figure: int, table: pd.DataFrame, value: str, factors: Sequence[str], alpha: float
) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A figure's repeated-measures ANOVA, and the post hoc tests of its reliable main effects.

    Fixation numbers that some observer did not reach are dropped, rather than that observer.
    """
    if "number" in factors:
        others = [factor for factor in factors if factor != "number"]
        reached = table.dropna(subset=value).groupby(["participant", *others]).number.max()
        table = table[table.number <= max(2, reached.min())]
    cells = anova.complete_cells(table, value, factors)
    effects = anova.repeated_measures(cells)
    paper = [_PAPER_ANOVAS.get((figure, effect), (np.nan, None)) for effect in effects.effect]
    effects[[PAPER + "f", PAPER + "p"]] = pd.DataFrame(paper)
    pairs = [
        anova.newman_keuls(cells, row.effect, alpha)
        for row in effects.itertuples()
        if row.effect in POST_HOC_FACTORS and row.p < alpha and row.df_effect < MAX_POST_HOC_LEVELS
    ]
    return effects.assign(observers=len(cells)), pd.concat(pairs or [pd.DataFrame()])
