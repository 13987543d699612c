"""Itti's Tables 1 to 4 and the tests in his text, each with the paper's values beside it."""

from collections.abc import Iterator
from importlib.resources import files
from itertools import combinations, pairwise
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats

from gazerig.analysis.controls import FULL
from gazerig.analysis.itti.measure import Scored
from gazerig.analysis.itti.scores import Columns, bin_of
from gazerig.analysis.pages.page import PAPER
from gazerig.analysis.recipe import IttiRecipe
from gazerig.analysis.stats.anova import one_way
from gazerig.analysis.stats.distributions import histograms, kl_distance, sign_test
from gazerig.core.arrays import Bools, Floats, Ints

TARGETS = ("human", "random")
_PAPER_TABLE_4 = {
    ("full", "colour"): "< 4e-23", ("full", "intensity"): "< 4e-23", ("full", "flicker"): "< 1e-20",
    ("full", "motion"): "< 3e-22", ("colour", "intensity"): "< 3e-22",
    ("colour", "orientation"): "< 3e-18", ("colour", "flicker"): "< 4e-23",
    ("colour", "motion"): "< 4e-23", ("intensity", "flicker"): "< 4e-23",
    ("intensity", "motion"): "< 4e-23", ("orientation", "flicker"): "< 4e-23",
    ("orientation", "motion"): "< 4e-23", ("flicker", "motion"): "n.s.",
}  # fmt: skip
_PAPER_ANOVAS = [  # in the order of `anovas`
    (5.22, "< 1e-5"), (1.86, "n.s."),
    (0.75, "n.s."), (1.64, "n.s."), (0.76, "n.s."), (1.68, "n.s."),
]  # fmt: skip


def subsamples(scored: Scored, recipe: IttiRecipe) -> pd.DataFrame:
    """Tables 1 and 2, as one."""
    full = scored.by_model[FULL]
    rows = [
        {"kind": kind, "group": group, **_compare(full, keep.to_numpy(), recipe)}
        for kind, group, keep in _groups(scored.saccades, recipe)
        if keep.any()
    ]
    return _beside_paper(pd.DataFrame(rows))


def _groups(saccades: pd.DataFrame, recipe: IttiRecipe) -> Iterator[tuple[str, str, pd.Series]]:
    group = ~saccades.held_out
    yield "all", "All", group
    for first in recipe.first_saccades:
        yield (
            "first",
            f"First {first}" if first > 1 else "First",
            group & (saccades.number <= first),
        )
    for kind, column in (("observer", "participant"), ("class", "stimulus_class")):
        for name in sorted(saccades[column][group].unique()):
            yield kind, name, group & (saccades[column] == name)
    for name in recipe.held_out:
        yield "held out", name, saccades.participant == name


def model_table(group: Scored, recipe: IttiRecipe) -> pd.DataFrame:
    """Table 3. A model is scored on the saccades at which its own map was not all zero."""
    rows = [
        {"kind": "model", "group": model, **_compare(columns, keep, recipe)}
        for model, columns in group.by_model.items()
        if (keep := np.isfinite(columns["human"])).any()
    ]
    table = _beside_paper(pd.DataFrame(rows)).drop(columns="kind")
    return table.rename(columns={"group": "model"})


def model_pairs(group: Scored, recipe: IttiRecipe) -> pd.DataFrame:
    """Table 4: t-tests between the models' distances, over the redraws."""
    distances = {
        model: _distances(columns, keep, "random_bins", recipe.bins)[0]
        for model, columns in group.by_model.items()
        if (keep := np.isfinite(columns["human"])).any()
    }
    rows = []
    for (first, a), (second, b) in combinations(distances.items(), 2):
        t, p = stats.ttest_ind(a, b) if np.ptp(a) and np.ptp(b) else (np.nan, np.nan)
        rows.append((first, second, a.mean() - b.mean(), t, p, _PAPER_TABLE_4.get((first, second))))
    return pd.DataFrame(rows, columns=["first", "second", "kl_difference", "t", "p", PAPER + "p"])


def _compare(columns: Columns, keep: Bools, recipe: IttiRecipe) -> dict[str, Any]:
    human, random, shuffled = (columns[name][keep] for name in (*TARGETS, "shuffled"))
    distances, null = _distances(columns, keep, "random_bins", recipe.bins)
    against_shuffled = _distances(columns, keep, "shuffled_bins", recipe.bins)[0].mean()
    with np.errstate(divide="ignore", invalid="ignore"):
        ratio = np.median(human) / np.median(random)
    limits = {"salient": recipe.salient, "very_salient": recipe.very_salient, "at_maximum": 1}
    return {
        "n": len(human),
        "median_human": np.median(human),
        "median_random": np.median(random),
        "sign_p": sign_test(human, random),
        "ratio": ratio,
        "kl": distances.mean(),
        "kl_sd": distances.std(ddof=1),
        "kl_null": null.mean(),
        "median_shuffled": np.median(shuffled),
        "kl_shuffled": np.nan if np.isnan(shuffled).any() else against_shuffled,
        **{
            f"{target}_share_{name}": np.mean(ratios >= limit)
            for target, ratios in zip(TARGETS, (human, random), strict=True)
            for name, limit in limits.items()
        },
    }


def _distances(columns: Columns, keep: Bools, control: str, bins: int) -> tuple[Floats, Floats]:
    """The KL distance to each redraw, from the human targets and from another redraw."""
    human = np.bincount(bin_of(columns["human"][keep], bins), minlength=bins)
    redraws = histograms(columns[control][keep], bins)
    return kl_distance(human, redraws), kl_distance(np.roll(redraws, 1, axis=0), redraws)


def _beside_paper(table: pd.DataFrame) -> pd.DataFrame:
    with files("gazerig.analysis.itti").joinpath("paper.csv").open(encoding="utf-8") as file:
        paper = pd.read_csv(file).set_index(["kind", "group"]).add_prefix(PAPER)
    # Initials are the paper's observers only if the clips are its clips.
    if not table.group[table.kind == "class"].isin(paper.loc["class"].index).any():
        paper = paper.drop(["observer", "held out"], level="kind")
    return table.join(paper, on=["kind", "group"])


def ratio_histogram(group: Scored, recipe: IttiRecipe) -> pd.DataFrame:
    """Figure 4. `n_exact` is the part of the first bin at 0, and of the last at 1."""
    parts = []
    for target in TARGETS:
        ratios = group.by_model[FULL][target]
        exact = ratios[(ratios == 0) | (ratios == 1)]
        n, n_exact = (
            np.bincount(bin_of(r, recipe.bins), None, recipe.bins) for r in (ratios, exact)
        )
        starts = np.arange(recipe.bins) / recipe.bins
        parts.append(
            pd.DataFrame({"target": target, "ratio_from": starts, "n": n, "n_exact": n_exact})
        )
    return pd.concat(parts, ignore_index=True)


def _amplitude_bins(group: Scored, recipe: IttiRecipe) -> Ints:
    bins: Ints = np.digitize(group.saccades.amplitude_deg, recipe.amplitude_edges_deg)
    return bins


def by_amplitude(group: Scored, recipe: IttiRecipe) -> pd.DataFrame:
    """Figures 2 and 3."""
    edges = [recipe.min_amplitude_deg, *recipe.amplitude_edges_deg]
    labels = [f"{a:g}\N{EN DASH}{b:g}" for a, b in pairwise(edges)] + [f"≥ {edges[-1]:g}"]
    full, bins = group.by_model[FULL], _amplitude_bins(group, recipe)
    ratios = pd.DataFrame({target: full[target] for target in TARGETS}).groupby(bins)
    table = ratios.agg(["mean", "sem", "median"]).reindex(range(len(edges)))
    table.columns = [f"{statistic}_{target}" for target, statistic in table.columns]
    signs = [sign_test(full["human"][bins == i], full["random"][bins == i]) for i in table.index]
    counts = np.bincount(bins, minlength=len(edges))
    return pd.DataFrame({"amplitude_deg": labels, "n": counts, **table, "sign_p": signs})


def by_saliency(group: Scored, recipe: IttiRecipe) -> pd.DataFrame:
    """Figure 7."""
    durations_ms, parts = 1000 * group.saccades.fixation_s, []
    for target in TARGETS:
        starts = bin_of(group.by_model[FULL][target], recipe.bins) / recipe.bins
        part = durations_ms.groupby(starts).agg(n="count", mean_ms="mean", sd_ms="std")
        parts.append(part.rename_axis("ratio_from").reset_index().assign(target=target))
    return pd.concat(parts, ignore_index=True)


def anovas(group: Scored, recipe: IttiRecipe) -> pd.DataFrame:
    """Saliency by amplitude, then the following fixation's duration by saliency."""
    full, durations_s = group.by_model[FULL], group.saccades.fixation_s.to_numpy()
    amplitudes = _amplitude_bins(group, recipe)
    tests = [("saliency by amplitude", t, one_way(full[t], amplitudes)) for t in TARGETS]
    long_name = f"duration by saliency, from {1000 * recipe.long_fixation_s:g} ms"
    for name, least_s in (("duration by saliency", 0), (long_name, recipe.long_fixation_s)):
        keep = durations_s.round(6) >= least_s
        tests += [
            (name, t, one_way(durations_s[keep], bin_of(full[t][keep], recipe.bins)))
            for t in TARGETS
        ]
    return pd.DataFrame(
        {"test": name, "target": target, **test._asdict(), PAPER + "f": f, PAPER + "p": p}
        for (name, target, test), (f, p) in zip(tests, _PAPER_ANOVAS, strict=True)
    )
