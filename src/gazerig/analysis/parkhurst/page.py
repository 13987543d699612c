"""The page of Parkhurst's analysis: each figure and test, with a sentence on what it shows."""

from functools import partial

import numpy as np
import pandas as pd

from gazerig.analysis import sections
from gazerig.analysis.controls import FULL, Models
from gazerig.analysis.pages.page import PAPER, Block, Note, Page, Plot, Section, Table
from gazerig.analysis.pages.wording import count
from gazerig.analysis.parkhurst import figures, tables
from gazerig.analysis.parkhurst.eccentricity import eccentricity_section
from gazerig.analysis.parkhurst.findings import tested
from gazerig.analysis.parkhurst.measure import Measured, measure
from gazerig.analysis.parkhurst.weighting import CELL
from gazerig.analysis.recipe import ParkhurstRecipe
from gazerig.analysis.sections import PAPER_VALUES
from gazerig.analysis.study import Study
from gazerig.analysis.work import Workers
from gazerig.core.errors import GazerigError

EXAMPLE_WIDTH_PX = 400
_PAPER_STRENGTHS = {"colour": 0.81, "intensity": 0.81, "orientation": 0.64}


def parkhurst_page(study: Study, recipe: ParkhurstRecipe, models: Models, workers: Workers) -> Page:
    measured = measure(study, recipe, models, workers)
    means = tables.mean_saliency(measured.scores, recipe.fixations)
    full = means[means.model == FULL].drop(columns="model")
    first = measured.scores[(measured.scores.model == FULL) & (measured.scores.number == 1)]
    if first.empty:
        raise GazerigError("No first fixation is on its image. Check with `gazerig report`.")
    intervals = sections.metric_intervals(measured.scores, recipe, list(models))
    left_out = sections.exclusions(study, "fixation", measured.reasons)
    by_number = tables.across_observers(means, "adjusted", ["model", "number"])["mean"]
    summary = {
        "fixations": len(measured.fixations),
        "first_fixation_saliency": first.saliency.mean(),
        "chance_saliency": first.chance.mean(),
        "chance_adjusted": {
            model: by_number[model].reindex(range(1, recipe.fixations + 1)).tolist()
            for model in measured.models
        },
        **sections.metric_summary(intervals),
        **sections.study_summary(study, left_out, recipe),
    }
    headline = (
        f"The first fixation landed on a mean saliency of {first.saliency.mean():.1f} out of 100, "
        f"where chance is {first.chance.mean():.1f} (the paper: 43.7 to 50.7, by image class)."
    )
    return Page(
        "Saliency at fixations on images",
        "The analysis of Parkhurst, Law and Niebur (2002), on "
        f"{count(summary['fixations'], 'fixation')} by {count(summary['observers'], 'observer')} "
        f"on {count(summary['stimuli'], 'image')}.",
        [
            _first_fixation(study, measured, full[full.number == 1], recipe),
            _later_fixations(full, recipe),
            _channels(study, measured, means, recipe),
            eccentricity_section(measured, recipe),
            sections.controls_section(intervals, study, "fixation"),
            sections.data_section(
                study,
                left_out,
                recipe,
                "tables/fixations.csv has a row for every fixation, tables/scores.csv one for "
                "every fixation and model, and tables/mean_saliency.csv their means.",
                Table("fixations", measured.fixations),
                Table("scores", measured.scores),
                Table("mean_saliency", means),
            ),
        ],
        summary,
        study.simulated,
        sections.effect_verdict(intervals, study, headline),
    )


def _first_fixation(
    study: Study, measured: Measured, first: pd.DataFrame, recipe: ParkhurstRecipe
) -> Section:
    above = ((first.z > 0) & (first.p < recipe.alpha)).sum()
    columns = {
        "participant": "Observer", "stimulus_class": "Class", "n": "Images", "saliency": "Saliency",
        "chance": "Chance", "chance_se": "SE of chance", "z": "z", "p": "p",
    }  # fmt: skip
    return Section(
        "The first fixation",
        [
            f"Saliency at the first fixation was reliably above chance in {above} of "
            f"{count(len(first), 'pairing')} of an observer and a class (the paper: all 16), by "
            f"{first.adjusted.mean():.1f} on average (the paper: 14.4).",
            _method(study, measured, first.loc[first.n.idxmax()], recipe),
            Plot(
                "figure4",
                "Figure 4. Saliency at the first fixation",
                "Chance has one observer's standard error. The paper's means were 50.7 for "
                "fractals, 46.1 for landscapes, 45.0 for buildings and 43.7 for interiors.",
                partial(figures.first_fixation, first),
            ),
            Table(
                "first_fixation",
                first,
                "Each observer against chance",
                columns,
                "Chance is exact for one cell drawn from each map. The paper has p < 0.001 always.",
            ),
            *tested(4, first, "saliency", ["stimulus_class"], recipe.alpha),
        ],
    )


def _method(study: Study, measured: Measured, row: pd.Series, recipe: ParkhurstRecipe) -> Plot:
    fixations = measured.fixations
    own = fixations[(fixations.number == 1) & (fixations[CELL] == row[CELL].to_numpy()).all(axis=1)]
    rng, example = np.random.default_rng(recipe.seed), own.iloc[0]
    maps = [measured.maps[name].values[0, 0] for name in own.stimulus]
    draws = np.mean([rng.choice(each.ravel(), recipe.resamples) for each in maps], axis=0)
    file = study.files[example.stimulus]
    at_share = np.divide((example.x_px, example.y_px), file.size_px)
    return Plot(
        "figure3",
        "Figure 3. The method",
        f"Observer {row.participant}'s first fixation on {example.stimulus}, and their mean over "
        f"{count(row.n, 'image')} of its class. The bars are means of randomly drawn cells; the "
        "curve is the analytic chance that the tests use, and the line the observed mean.",
        partial(figures.method, file.picture(EXAMPLE_WIDTH_PX), maps[0], at_share, draws, row),
        2.3,
    )


def _later_fixations(full: pd.DataFrame, recipe: ParkhurstRecipe) -> Section:
    means = tables.across_observers(full, "adjusted", ["number"])["mean"]
    later = f", and {means.iloc[1:].mean():.1f} at later ones" if len(means) > 1 else ""
    return Section(
        "Later fixations",
        [
            f"Chance-adjusted saliency was {means.iloc[0]:.1f} at the first fixation{later}. It "
            f"peaked at fixation {means.idxmax()}. In the paper the first was about 40% above the "
            "rest, and the mean over 14 fixations was 10.6.",
            Plot(
                "figure5",
                "Figure 5. Chance-adjusted saliency by fixation number",
                "Means over classes, with standard errors across observers.",
                partial(figures.by_number, full.assign(model=FULL), "model", [FULL]),
            ),
            *tested(5, full, "adjusted", ["stimulus_class", "number"], recipe.alpha),
        ],
    )


def _channels(
    study: Study, measured: Measured, means: pd.DataFrame, recipe: ParkhurstRecipe
) -> Section:
    channels = recipe.saliency.channels
    strengths = tables.relative_strengths(means, measured.models[1:])
    overall = tables.across_observers(strengths, "strength", ["channel"]).reindex(
        measured.models[1:]
    )
    overall[PAPER + "mean"] = pd.Series(_PAPER_STRENGTHS)
    own = strengths[strengths.channel.isin(channels)]
    correlations = tables.channel_correlations(measured, channels)
    name, maps = next(iter(measured.maps.items()))
    shown = dict(zip((FULL, *channels), maps.values[0], strict=False))
    listed = ", ".join(f"{channel} {mean:.2f}" for channel, mean in overall["mean"].items())
    blocks: list[Block] = [
        f"Relative to the full map, the strengths were: {listed}.",
        Plot(
            "figure6",
            "Figure 6. The full map and its channels",
            f"For {name}. Each map is stretched from 0 to 100.",
            partial(figures.channel_maps, study.files[name].picture(EXAMPLE_WIDTH_PX), shown),
            1.6,
        ),
        Plot(
            "figure7",
            "Figure 7. Each channel's relative strength",
            f"Chance-adjusted saliency over the first {recipe.fixations} fixations, as a ratio to "
            "the full map's, with standard errors across observers.",
            partial(figures.strengths, own),
        ),
        Table("relative_strengths", strengths),
        Table(
            "mean_strengths",
            overall.reset_index(),
            "Relative strengths over all classes",
            {"channel": "Map", "mean": "Strength", "sem": "SE"},
            PAPER_VALUES,
        ),
        *tested(7, own, "strength", ["stimulus_class", "channel"], recipe.alpha),
        f"The channels' maps had a mean r of {correlations.r.mean():.2f} (the paper: 0.34)."
        if len(correlations)
        else Note("Channels were not correlated: no image has two that vary."),
        Table(
            "channel_correlations",
            correlations,
            "Correlations between the channels' maps",
            {"first": "Channel", "second": "With", "r": "Mean r", "n": "Images"},
        ),
    ]
    return Section("Channels", blocks)
