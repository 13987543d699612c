"""The sections that both analyses have: their data, and the controls that the papers lacked."""

import math
from collections.abc import Mapping
from typing import Any

import pandas as pd

from gazerig.analysis.controls import FULL
from gazerig.analysis.pages.page import Block, Note, Section, Table, Verdict
from gazerig.analysis.pages.wording import NO_VALUE, count
from gazerig.analysis.recipe import Recipe
from gazerig.analysis.stats.bootstrap import crossed_interval
from gazerig.analysis.study import Study, reason_kind
from gazerig.sessions.stimulus_files import REMEDY

PAPER_VALUES = "The paper's own value, from its own observers and stimuli, is in brackets."
METRICS = {
    "above_random": "Above uniform",
    "above_shuffled": "Above shuffled",
    "auc": "AUC",
    "shuffled_auc": "Shuffled AUC",
    "nss": "NSS",
}


def metric_intervals(scores: pd.DataFrame, recipe: Recipe, own: list[str]) -> pd.DataFrame:
    """A row per model and metric, from a row per model and target.

    A lab's `own` models also get their difference from the full model, target by target.
    """
    by_model = {name: rows.reset_index() for name, rows in scores.groupby("model", sort=False)}
    for name in own:
        difference = by_model[name][list(METRICS)] - by_model[FULL][list(METRICS)]
        by_model[f"{name} minus {FULL}"] = by_model[name].assign(**difference)
    rows = [
        (name, metric, *crossed_interval(targets, metric, recipe.resamples, recipe.seed))
        for name, targets in by_model.items()
        for metric in METRICS
    ]
    table = pd.DataFrame(rows, columns=["model", "metric", "mean", "low", "high"])
    is_area = table.metric.str.endswith("auc") & table.model.isin(scores.model.unique())
    table.loc[is_area, ["low", "high"]] = table.loc[is_area, ["low", "high"]].clip(0, 1)
    return table.round(6)  # so that rounding error cannot carry a bound past 0.5


def _full_model(intervals: pd.DataFrame) -> pd.DataFrame:
    return intervals[intervals.model == FULL].set_index("metric")


def metric_summary(intervals: pd.DataFrame) -> dict[str, Any]:
    summary: dict[str, Any] = {}
    for metric, row in _full_model(intervals).iterrows():
        summary |= {metric: row["mean"], f"{metric}_interval": [row.low, row.high]}
    return summary


def effect_verdict(intervals: pd.DataFrame, study: Study, headline: str) -> Verdict:
    """The paper's own measure, and whether it holds against the shuffled control."""
    auc = _full_model(intervals).loc["shuffled_auc"]
    result = f"shuffled AUC {auc['mean']:.3f}, 95% interval {auc.low:.3f} to {auc.high:.3f}"
    if math.isnan(auc.low):
        finding = "With one stimulus there is no shuffled control, so centre bias may explain this."
    elif auc.low > 0.5:
        finding = f"The effect holds against the shuffled control ({result})."
    elif auc.high < 0.5:
        finding = f"Against the shuffled control, gaze avoided salient places ({result})."
    else:
        finding = f"There is no reliable effect against the shuffled control ({result})."
    reasons = [finding]
    if lost := study.excluded.reason.str.startswith("stimulus file").sum():
        reasons.append(f"{count(lost, 'trial')} had no usable stimulus file. {REMEDY}")
    return Verdict("good" if auc.low > 0.5 and not lost else "caution", headline, reasons)


def controls_section(intervals: pd.DataFrame, study: Study, unit: str, *more: Block) -> Section:
    """`unit` names what was scored: a saccade, or a fixation."""
    group = study.viewings[~study.viewings.held_out]
    texts = intervals.assign(text=[_interval_text(row) for row in intervals.to_dict("records")])
    wide = texts.pivot(index="model", columns="metric", values="text")
    blocks: list[Block] = [
        "Observers look near the centre, where pictures also tend to be salient, and a uniform "
        "control credits the model for that. The shuffled control is where gaze landed on the "
        "other stimuli, which has the same bias. A shuffled AUC of 0.5 means no effect.",
        Table("metrics", intervals),
        Table(
            "metrics_as_text",
            wide.loc[intervals.model.unique(), list(METRICS)].reset_index(),
            "Each model against both controls",
            {"model": "Model", **METRICS},
            f"Means over every {unit}, with 95% intervals bootstrapped over observers and "
            "stimuli. The first two columns are in the paper's own measure; AUC and NSS read the "
            "one cell under the gaze. The numbers are in tables/metrics.csv.",
        ),
        *more,
    ]
    if group.stimulus.nunique() < 2:
        blocks.append(Note("The shuffled control was not made: it needs at least two stimuli."))
    if group.participant.nunique() < 2:
        blocks.append(Note("With one observer, the intervals say nothing about other observers."))
    return Section("Beyond the paper", blocks)


def _interval_text(row: Mapping[str, Any]) -> str:
    if math.isnan(row["mean"]):
        return NO_VALUE
    digits = 3 if abs(row["mean"]) < 1 else 2
    mean, low, high = (f"{row[name]:z.{digits}f}" for name in ("mean", "low", "high"))
    return mean if math.isnan(row["low"]) else f"{mean} ({low} to {high})"


def exclusions(study: Study, unit: str, reasons: pd.Series) -> pd.DataFrame:
    """How many trials, and how many of the kept trials' `unit`, were left out for each reason."""
    left_out = {"trial": study.excluded.reason.map(reason_kind), unit: reasons[reasons != ""]}
    rows = [
        (kind, reason, number)
        for kind, listed in left_out.items()
        for reason, number in listed.value_counts().items()
    ]
    return pd.DataFrame(rows, columns=["unit", "reason", "n"])


def data_section(study: Study, left_out: pd.DataFrame, recipe: Recipe, *more: Block) -> Section:
    viewings = study.viewings
    per_stimulus = viewings.groupby(["stimulus_class", "stimulus"]).participant.nunique()
    given = viewings.as_given.sum()
    sources = [
        f"{count(number, 'trial')} {source}"
        for number, source in (
            (len(viewings) - given, f'had raw gaze, segmented by the "{recipe.events.name}" rules'),
            (given, "came as imported events, which were used as given"),
        )
        if number
    ]
    return Section(
        "Data and exclusions",
        [
            f"Of {count(len(viewings) + len(study.excluded), 'trial')} in "
            f"{count(len(study.sessions), 'session')}, {len(viewings):,} were analysed and "
            f"{len(study.excluded):,} left out. {'; '.join(sources)}. Every random draw follows "
            f"from the seed {recipe.seed}, and summary.json holds the whole recipe.",
            Table(
                "exclusions",
                left_out,
                "What was left out",
                {"unit": "Unit", "reason": "Reason", "n": "Count"},
                "Each is counted once, under its first reason.",
            ),
            Table(
                "excluded_trials",
                study.excluded,
                "The trials left out",
                {
                    "session": "Session",
                    "trial": "Trial",
                    "stimulus": "Stimulus",
                    "reason": "Reason",
                },
            ),
            Table(
                "stimuli",
                per_stimulus.reset_index(name="observers"),
                "Observers per stimulus",
                {"stimulus": "Stimulus", "stimulus_class": "Class", "observers": "Observers"},
            ),
            *more,
        ],
    )


def study_summary(study: Study, left_out: pd.DataFrame, recipe: Recipe) -> dict[str, Any]:
    group = study.viewings[~study.viewings.held_out]
    return {
        "observers": group.participant.nunique(),
        "stimuli": group.stimulus.nunique(),
        "trials": len(group),
        "exclusions": left_out.to_dict("records"),
        "recipe": recipe.model_dump(mode="json"),
    }
