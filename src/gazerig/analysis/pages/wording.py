"""Numbers as a paper would print them."""

import math
from typing import Any

import numpy as np
import pandas as pd

NO_VALUE = "\N{EN DASH}"
SMALLEST_P = 1e-300


def count(number: float, noun: str, plural: str = "") -> str:
    """
    >>> count(1, "clip"), count(11916, "saccade"), count(0, "class", "classes")
    ('1 clip', '11,916 saccades', '0 classes')
    """
    return f"{number:,.0f} {noun if number == 1 else plural or noun + 's'}"


def p_value(p: float) -> str:
    """
    >>> p_value(0.0312), p_value(2.4e-16), p_value(0.0)
    ('0.031', '2e-16', '< 1e-300')
    """
    if p < SMALLEST_P:
        return f"< {SMALLEST_P}"
    return f"{p:.0e}" if p < 0.001 else f"{p:.3f}"


def p_is(p: float) -> str:
    """
    >>> p_is(0.5), p_is(0.0), p_is(math.nan)
    ('p = 0.500', 'p < 1e-300', 'no test')
    """
    if math.isnan(p):
        return "no test"
    return f"p {p_value(p)}" if p < SMALLEST_P else f"p = {p_value(p)}"


def f_test(test: Any) -> str:
    """A row that has `df_effect`, `df_error`, `f` and `p`."""
    return f"F({test.df_effect:.0f}, {test.df_error:.0f}) = {test.f:.2f}, {p_is(test.p)}"


def cell(column: str, value: Any) -> str:
    """A table's cell, in the form that its column's name implies.

    >>> cell("share_at_maximum", 0.115), cell("kl", 0.1951), cell("n", 11916), cell("f", math.inf)
    ('11.5%', '0.195', '11,916', '∞')
    """
    if pd.isna(value):
        return NO_VALUE
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, str):
        return value
    words = column.split("_")
    if "p" in words:
        return p_value(value)
    if "share" in words or "loss" in words:
        return f"{value:.1%}"
    if isinstance(value, int | np.integer) or {"n", "df", "missed"} & set(words):
        return f"{value:,.0f}"
    if math.isinf(value):
        return "\N{INFINITY}"
    return f"{value:,.3f}" if {"kl", "auc", "s2s"} & set(words) else f"{value:,.2f}"
