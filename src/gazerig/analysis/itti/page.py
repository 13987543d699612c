"""The page of Itti's analysis: each table and figure, with a sentence on what it shows."""

import math
from functools import partial

import pandas as pd

from gazerig.analysis import sections
from gazerig.analysis.controls import FULL, Models
from gazerig.analysis.itti import figures, tables
from gazerig.analysis.itti.measure import Measured, Scored, measure
from gazerig.analysis.pages.drawing import WIDTH_IN
from gazerig.analysis.pages.page import PAPER, Block, Note, Page, Plot, Section, Table
from gazerig.analysis.pages.wording import cell, count, f_test, p_is
from gazerig.analysis.recipe import IttiRecipe
from gazerig.analysis.sections import PAPER_VALUES
from gazerig.analysis.study import Study
from gazerig.analysis.work import Workers

EXAMPLES_PER_FIGURE = 6
_COMPARISON = {
    "n": "n", "median_human": "Median, human", "median_random": "Median, random",
    "sign_p": "Sign test p", "ratio": "Ratio of medians", "kl": "KL", "kl_sd": "SD of KL",
    "kl_null": "KL with no effect",
}  # fmt: skip
_SHUFFLED = {"median_shuffled": "Median, shuffled", "kl_shuffled": "KL to shuffled"}


def itti_page(study: Study, recipe: IttiRecipe, models: Models, workers: Workers) -> Page:
    measured = measure(study, recipe, models, workers)
    group = measured.scored.where(~measured.scored.saccades.held_out)
    subsamples, anovas = tables.subsamples(measured.scored, recipe), tables.anovas(group, recipe)
    intervals = sections.metric_intervals(group.long(), recipe, list(models))
    left_out = sections.exclusions(study, "saccade", measured.reasons)
    overall = subsamples.iloc[0]
    summary = {
        "saccades": overall.n,
        **overall[[*list(_COMPARISON)[1:], *_SHUFFLED]],
        **sections.metric_summary(intervals),
        "trials_with_online_maps": measured.online_trials,
        **sections.study_summary(study, left_out, recipe),
    }
    headline = (
        f"Saccades landed on a median {overall.median_human:.0%} of the map's maximum saliency, "
        f"and random targets on {overall.median_random:.0%} (the paper: 45% and 22%)."
    )
    return Page(
        "Saliency at the targets of saccades",
        f"The analysis of Itti (2005), on {count(overall.n, 'saccade')} by "
        f"{count(summary['observers'], 'observer')} on {count(summary['stimuli'], 'clip')}.",
        [
            _overall(subsamples, recipe),
            _by_amplitude(group, anovas, recipe),
            _distribution(group, subsamples, measured, recipe),
            _models(group, recipe),
            _durations(group, anovas, recipe),
            sections.controls_section(intervals, study, "saccade"),
            sections.data_section(study, left_out, recipe, *_scores(measured)),
        ],
        summary,
        study.simulated,
        sections.effect_verdict(intervals, study, headline),
    )


def _subsample_table(
    name: str, title: str, subsamples: pd.DataFrame, columns: dict[str, str], caption: str
) -> Table:
    columns = {"group": "Saccades", "kind": "Kind", **columns}
    rows = subsamples.filter([*columns, *(PAPER + column for column in columns)])
    return Table(name, rows, title, columns, f"{caption} {PAPER_VALUES}")


def _overall(subsamples: pd.DataFrame, recipe: IttiRecipe) -> Section:
    overall, observers = subsamples.iloc[0], subsamples[subsamples.kind == "observer"]
    above = (observers.median_human > observers.median_random) & (observers.sign_p < recipe.alpha)
    return Section(
        "Human and random targets",
        [
            "As each saccade began, the integrated map was read for its maximum within "
            f"{recipe.aperture_deg / 2:g}° of the target, as a share of the whole map's maximum. "
            f"The median was {overall.median_human:.2f}, against {overall.median_random:.2f} at "
            f"random targets (sign test, {p_is(overall.sign_p)}). It was reliably above random "
            f"for {above.sum()} of {count(len(observers), 'observer')}. The KL distance was "
            f"{overall.kl:.3f} (the paper: 0.195), where no effect gives {overall.kl_null:.3f}.",
            _subsample_table(
                "table1",
                "Table 1. Saliency at human and at random targets",
                subsamples,
                _COMPARISON,
                f"KL is in nats over {recipe.bins} bins, with its mean and SD over "
                f"{recipe.redraws} redraws of the random targets; an empty random bin counts as "
                "half a saccade. With no effect it is the distance between two redraws.",
            ),
        ],
    )


def _finding(test: pd.Series, subject: str, factor: str, alpha: float) -> Block:
    if math.isnan(test.p):
        return Note(f"The ANOVA of {test.test} was not made: it needs varied data in two bins.")
    verb = "depended on" if test.p < alpha else "did not reliably depend on"
    paper = f"F = {test[PAPER + 'f']}, p {test[PAPER + 'p']}".replace("p n.s.", "n.s.")
    return f"{subject} {verb} {factor}: {f_test(test)} (the paper: {paper})."


def _anova_table(name: str, rows: pd.DataFrame) -> Table:
    columns = {"test": "Test", "target": "Targets", "df_effect": "df", "df_error": "Error df"}
    caption = f"As in the paper, saccades are taken as independent. {PAPER_VALUES}"
    return Table(name, rows, "One-way ANOVAs", columns | {"f": "F", "p": "p"}, caption)


def _by_amplitude(group: Scored, anovas: pd.DataFrame, recipe: IttiRecipe) -> Section:
    table = tables.by_amplitude(group, recipe)
    return Section(
        "Amplitude",
        [
            f"The median saccade was {group.saccades.amplitude_deg.median():.1f}° long.",
            Plot(
                "figure2",
                "Figure 2. Saccade amplitudes",
                "Each range includes its lower bound. The paper found mostly short saccades.",
                partial(figures.amplitudes, table),
                2.4,
            ),
            _finding(anovas.iloc[0], "Saliency at human targets", "amplitude", recipe.alpha),
            Plot(
                "figure3",
                "Figure 3. Saliency by amplitude",
                "Means and standard errors. Both panels go by the human saccade's amplitude.",
                partial(figures.saliency_by_amplitude, table),
            ),
            Table(
                "by_amplitude",
                table,
                "Human against random targets in each range",
                {"amplitude_deg": "Amplitude (°)", **dict(list(_COMPARISON.items())[:4])},
                "The paper has p < 1e-10 in every range.",
            ),
            _anova_table("amplitude_anova", anovas.iloc[:2]),
        ],
    )


def _distribution(
    group: Scored, subsamples: pd.DataFrame, measured: Measured, recipe: IttiRecipe
) -> Section:
    overall, histogram = subsamples.iloc[0], tables.ratio_histogram(group, recipe)
    limits = {"salient": f"≥ {recipe.salient:g}", "very_salient": f"≥ {recipe.very_salient:g}"}
    shares = {
        f"{target}_share_{name}": f"{target.capitalize()} {label}"
        for target in tables.TARGETS
        for name, label in (limits | {"at_maximum": "= 1"}).items()
    }
    return Section(
        "Distribution",
        [
            f"{overall.human_share_at_maximum:.1%} of saccades went to the most salient place, "
            f"against {overall.random_share_at_maximum:.1%} of random targets (the paper: 11.5% "
            f"and 4.0%). {overall.human_share_salient:.1%} reached {recipe.salient:g} of the "
            f"maximum, against {overall.random_share_salient:.1%} (the paper, at 0.25: 72.3% and "
            "46.6%).",
            Plot(
                "figure4",
                "Figure 4. Saliency at the targets",
                "The lighter parts are targets with no saliency at all, and at the very maximum.",
                partial(figures.ratio_histograms, histogram),
            ),
            Table("ratio_histogram", histogram),
            _subsample_table(
                "table2",
                "Table 2. Shares of targets that reach a saliency",
                subsamples,
                {"n": "n", **shares},
                "The paper's thresholds are 0.25, 0.75 and 1.",
            ),
            *_examples(measured),
        ],
    )


def _examples(measured: Measured) -> list[Block]:
    half = min(EXAMPLES_PER_FIGURE, math.ceil(len(measured.examples) / 2))
    blocks: list[Block] = []
    for number, examples in ((5, measured.examples[:half]), (6, measured.examples[half:])):
        if not examples:
            blocks.append(Note(f"Figure {number} was not made: there are no more clips to show."))
            continue
        aspects = [min(1, each.size_px[1] / each.size_px[0]) for _, each in examples]
        blocks.append(
            Plot(
                f"figure{number}",
                f"Figure {number}. Example frames",
                "The frame as a saccade began, the saccade with its aperture, and the integrated "
                "map. Each is the saccade of median saliency among some early ones in its clip.",
                partial(figures.example_frames, examples),
                0.2 + sum(aspect * WIDTH_IN / 3 + 0.25 for aspect in aspects),
            )
        )
    return blocks


def _models(group: Scored, recipe: IttiRecipe) -> Section:
    table = tables.model_table(group, recipe)
    ranked = table.sort_values("kl", ascending=False, kind="stable")
    order = ", ".join(f"{row.model} ({cell('kl', row.kl)})" for row in ranked.itertuples())
    blocks: list[Block] = [
        f"By KL distance the order was: {order}. In the paper the full model led, flicker and "
        "motion came close, and the three static channels reached under half of it.",
        Table(
            "table3",
            table,
            "Table 3. The full model, and each channel alone",
            {"model": "Model", **_COMPARISON, **_SHUFFLED},
            "A saccade at which a model's map was all zero is left out of that model's row. "
            + PAPER_VALUES,
        ),
    ]
    if empty := [model for model in group.by_model if model not in set(table.model)]:
        blocks.append(Note(f"Not scored, because every map was all zero: {', '.join(empty)}."))
    if list(table.model) == [FULL]:
        return Section("Channels", [*blocks, Note("Table 4 was not made: it needs two models.")])
    pairs = Table(
        "table4",
        tables.model_pairs(group, recipe),
        "Table 4. Differences between the models' KL distances",
        {"first": "Model", "second": "Against", "kl_difference": "Difference", "t": "t", "p": "p"},
        "These t-tests are descriptive. They are over redraws of the random targets, so more "
        "redraws make any difference significant, and they say nothing of other observers or "
        f"clips. {PAPER_VALUES}",
    )
    return Section("Channels", [*blocks, pairs])


def _durations(group: Scored, anovas: pd.DataFrame, recipe: IttiRecipe) -> Section:
    table = tables.by_saliency(group, recipe)
    subject = "The duration of the following fixation"
    return Section(
        "The following fixation",
        [
            _finding(anovas.iloc[2], subject, "saliency", recipe.alpha),
            Plot(
                "figure7",
                "Figure 7. Fixation duration by saliency",
                "Means plus one SD. Pursuit and small saccades count as fixation, and the "
                "fixation that a clip's end cut short is left out.",
                partial(figures.durations, table, recipe.bins),
            ),
            Table("duration_by_saliency", table),
            _anova_table("duration_anova", anovas.iloc[2:]),
        ],
    )


def _scores(measured: Measured) -> list[Block]:
    scored = measured.scored
    full = {name: values for name, values in scored.by_model[FULL].items() if values.ndim == 1}
    return [
        f"{count(measured.online_trials, 'trial')} had valid maps stored during the run, which "
        "were used for the full model. All other maps were computed from the clips. "
        "tables/saccades.csv has a row for every saccade, and tables/scores.csv one for every "
        "saccade and model.",
        Table("saccades", scored.saccades.drop(columns="view").assign(**full)),
        Table("scores", scored.long()),
    ]
