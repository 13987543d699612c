"""Analyses of variance, between and within observers, and Newman-Keuls comparisons."""

from collections.abc import Sequence
from functools import reduce
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import linalg, stats

from gazerig.core.arrays import Floats, Ints


class CannotTestError(Exception):
    """The data do not allow a test. The message completes "The test was not made: ..."."""


class FTest(NamedTuple):
    df_effect: float
    df_error: float
    f: float
    p: float


def one_way(values: Floats, groups: Ints) -> FTest:
    """A one-way ANOVA over the groups that occur; all NaN where it is undefined."""
    samples = [values[groups == group] for group in np.unique(groups)]
    if len(samples) < 2 or not any(np.ptp(sample) for sample in samples):
        return FTest(np.nan, np.nan, np.nan, np.nan)
    f, p = stats.f_oneway(*samples)
    return FTest(len(samples) - 1, len(values) - len(samples), float(f), float(p))


def complete_cells(table: pd.DataFrame, value: str, factors: Sequence[str]) -> pd.DataFrame:
    """Means with a row per participant who has every cell, and a column per cell.

    A factor with only one level is dropped.
    """
    table = table.dropna(subset=value)
    varied = [factor for factor in factors if table[factor].nunique() > 1]
    if table["participant"].nunique() < 2:
        raise CannotTestError("it needs at least two observers")
    if not varied:
        names = " and one ".join(factors)
        raise CannotTestError(f"the data have only one {names}")
    cells = table.pivot_table(value, "participant", varied)
    levels = [sorted(table[factor].unique()) for factor in varied]
    if len(varied) == 1:
        cells.columns = pd.MultiIndex.from_arrays([cells.columns])
    cells = cells.reindex(columns=pd.MultiIndex.from_product(levels, names=varied)).dropna()
    if len(cells) < 2:
        raise CannotTestError("fewer than two observers have data in every cell")
    return cells


def repeated_measures(cells: pd.DataFrame) -> pd.DataFrame:
    """Every main effect and interaction of `complete_cells`, each against its own error term.

    `p_corrected` allows for a lack of sphericity (Greenhouse and Geisser).
    """
    factors, sizes = list(cells.columns.names), cells.columns.levshape
    rows = []
    for order in range(1, len(factors) + 1):
        for effect in combinations(factors, order):
            bases = [
                linalg.helmert(size, full=True)[slice(1, None) if factor in effect else slice(1)]
                for factor, size in zip(factors, sizes, strict=True)
            ]
            contrasts = cells.to_numpy() @ reduce(np.kron, bases).T
            rows.append({"effect": " x ".join(effect), **_test_contrasts(contrasts)})
    return pd.DataFrame(rows)


def _test_contrasts(contrasts: Floats) -> dict[str, float]:
    """Whether orthonormal contrasts, a row per participant, have means of zero."""
    count, df_effect = contrasts.shape
    df_error = df_effect * (count - 1)
    covariance = np.atleast_2d(np.cov(contrasts, rowvar=False))
    error = np.trace(covariance) or np.nan  # identical observers give nothing to test against
    f = count * np.sum(contrasts.mean(axis=0) ** 2) / error
    epsilon = error**2 / (df_effect * np.sum(covariance**2) or np.nan)
    test = FTest(df_effect, df_error, f, stats.f.sf(f, df_effect, df_error))
    return {**test._asdict(), "p_corrected": stats.f.sf(f, epsilon * df_effect, epsilon * df_error)}


def newman_keuls(cells: pd.DataFrame, factor: str, alpha: float) -> pd.DataFrame:
    """Every pair of a factor's levels, against the error term of its main effect.

    Pairs are tested from the widest range inward, and none differs inside a range that does not.
    """
    scores = cells.T.groupby(level=factor).mean().T
    means = scores.mean().sort_values(ascending=False)
    count, levels = scores.shape
    residuals = scores.sub(scores.mean(axis="columns"), axis="index") - scores.mean() + means.mean()
    df_error = (count - 1) * (levels - 1)
    standard_error = np.sqrt((residuals.to_numpy() ** 2).sum() / df_error / count)
    rows = []
    alike: list[tuple[int, int]] = []
    for high, low in sorted(combinations(range(levels), 2), key=lambda pair: pair[0] - pair[1]):
        difference = means.iloc[high] - means.iloc[low]
        with np.errstate(divide="ignore", invalid="ignore"):
            q = difference / standard_error
        enclosed = any(first <= high and low <= last for first, last in alike)
        p = np.nan if enclosed else stats.studentized_range.sf(q, low - high + 1, df_error)
        if not p < alpha:
            alike.append((high, low))
        rows.append((factor, means.index[high], means.index[low], difference, q, p, p < alpha))
    columns = ["effect", "higher", "lower", "difference", "q", "p", "differs"]
    return pd.DataFrame(rows, columns=columns)
