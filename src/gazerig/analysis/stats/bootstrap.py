"""Intervals that treat observers and stimuli as samples, and not each saccade as independent."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from gazerig.core.arrays import Floats

CONFIDENCE = 0.95


class Interval(NamedTuple):
    mean: float
    low: float
    high: float


def crossed_interval(table: pd.DataFrame, value: str, resamples: int, seed: int) -> Interval:
    """The mean of a column, with an interval bootstrapped over participants and over stimuli.

    The two variances are added, which errs a little on the wide side. Percentiles of a bootstrap
    are far too narrow for the four observers of a typical study, so the width comes from Student's
    t, with Satterthwaite's degrees of freedom. The bounds are NaN with nothing to resample.
    """
    known, mean = table[value].notna().to_numpy(), float(table[value].mean())
    values = table[value].to_numpy(float)[known]
    rng = np.random.default_rng(seed)
    units = (table[unit].array[known].factorize()[0] for unit in ("participant", "stimulus"))
    clusters = [
        np.column_stack([np.bincount(codes, values), np.bincount(codes)]).astype(float)
        for codes in units
        if codes.any()
    ]
    if not clusters:
        return Interval(mean, np.nan, np.nan)
    variances = np.array([_variance(totals, resamples, rng) for totals in clusters])
    if not variances.any():
        return Interval(mean, mean, mean)
    df = variances.sum() ** 2 / np.sum(variances**2 / [len(totals) - 1 for totals in clusters])
    half_width = float(stats.t.ppf((1 + CONFIDENCE) / 2, df) * np.sqrt(variances.sum()))
    return Interval(mean, mean - half_width, mean + half_width)


def _variance(totals: Floats, resamples: int, rng: np.random.Generator) -> float:
    """Of the pooled mean, over resamples of clusters that are given as rows of (sum, count)."""
    count = len(totals)
    picks = rng.integers(count, size=(resamples, count))
    means = totals[:, 0][picks].sum(axis=1) / totals[:, 1][picks].sum(axis=1)
    return float(means.var() * count / (count - 1))
