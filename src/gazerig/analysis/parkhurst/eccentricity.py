"""The section on how saliency falls off around the point of gaze: Figures 8 to 12."""

from functools import partial

import pandas as pd

from gazerig.analysis.pages.page import PAPER, Block, Note, Plot, Section, Table
from gazerig.analysis.parkhurst import figures, weighting
from gazerig.analysis.parkhurst.findings import tested
from gazerig.analysis.parkhurst.measure import Measured
from gazerig.analysis.parkhurst.tables import across_observers
from gazerig.analysis.parkhurst.weighting import CENTRE, FIXATION, FIXATION_ELSEWHERE, UNIFORM
from gazerig.analysis.recipe import ParkhurstRecipe
from gazerig.analysis.sections import PAPER_VALUES

TITLE = "Eccentricity"


def eccentricity_section(measured: Measured, recipe: ParkhurstRecipe) -> Section:
    choices = weighting.first_choices(measured, recipe)
    width_px, height_px = next(iter(measured.maps.values())).size_px
    blocks: list[Block] = [
        Plot(
            "figure8",
            "Figure 8. First fixations, and the model's first choices",
            "On all images together. The model chooses the maximum of its map. In the paper the "
            "observers clustered at the centre and the model did not.",
            partial(figures.first_positions, choices, height_px / width_px),
            3.4,
        ),
        Table("first_choices", choices),
    ]
    if measured.fixations.px_per_deg.isna().any():
        note = Note(
            "Figures 9 to 12 were not made: they are in degrees, and not every session states its "
            "viewing geometry. Import those again with --px-per-deg."
        )
        return Section(TITLE, [*blocks, note])
    lengths = choices.groupby("chooser").length_deg.mean()
    blocks += [
        f"First saccades were {lengths['observers']:.1f}° long on average (the paper: about 5°). "
        f"The model's were {lengths[UNIFORM]:.1f}°, and {lengths[FIXATION]:.1f}° once its map was "
        f"weighted by a Gaussian with a sigma of {recipe.choice_sigma_deg:g}°.",
        Plot(
            "figure9",
            "Figure 9. Lengths of first saccades",
            "The model starts from the centre of the image.",
            partial(figures.first_lengths, choices),
            2.4,
        ),
    ]
    return Section(TITLE, [*blocks, *_weighted(weighting.weighted(measured, recipe), recipe)])


def _weighted(weighted: weighting.Weighted, recipe: ParkhurstRecipe) -> list[Block]:
    scores, sigmas_deg = weighted.scores, weighted.sigmas.sigma_deg
    pair = scores[scores.weighting.isin([UNIFORM, FIXATION])]
    means = _means(scores)
    first = means["first"]
    at_edge = (sigmas_deg > recipe.sigma_max_deg - recipe.sigma_step_deg).sum()
    edge = f" {at_edge} of {len(sigmas_deg)} were at the largest that was tried." * bool(at_edge)
    control = (
        f" But the same Gaussian on other images' maps scored {first[FIXATION_ELSEWHERE]:.1f}, "
        f"against {first[weighting.UNIFORM_ELSEWHERE]:.1f} unweighted: that much comes from "
        "saccades being short, whatever the picture."
    )
    shown = [UNIFORM, FIXATION, CENTRE, FIXATION_ELSEWHERE]
    return [
        f"The median best sigma was {sigmas_deg.median():g}° (5° in the paper's example).{edge}",
        Plot(
            "figure10",
            "Figure 10. Chance-adjusted saliency at the first fixation, by sigma",
            "A grey line is one observer on one class, and the thick line their mean.",
            partial(figures.sigma_curves, weighted.curves),
        ),
        Table("sigma_curves", weighted.curves),
        Table("sigmas", weighted.sigmas),
        f"At the first fixation the weighted map scored {first[FIXATION]:.1f} and the uniform one "
        f"{first[UNIFORM]:.1f} (the paper: 23.4 and 14.4)."
        + (control if pd.notna(first[FIXATION_ELSEWHERE]) else ""),
        Plot(
            "figure11",
            "Figure 11. The uniform and the fixation-centred model at the first fixation",
            "Open marks are observers, and filled ones their means with standard errors.",
            partial(figures.weighted_first, pair[pair.number == 1]),
        ),
        *tested(
            11, pair[pair.number == 1], "adjusted", ["weighting", "stimulus_class"], recipe.alpha
        ),
        Plot(
            "figure12",
            "Figure 12. The weightings by fixation number",
            "Means with standard errors across observers. The control on other images' maps is "
            "not in the paper.",
            partial(figures.by_number, scores, "weighting", shown),
            3.4,
        ),
        *tested(12, pair, "adjusted", ["weighting", "number"], recipe.alpha),
        Table("weighted_saliency", scores),
        Table(
            "weightings",
            means.reset_index(),
            "Chance-adjusted saliency under each weighting",
            {
                "weighting": "Weighting",
                "first": "First fixation",
                "all": f"1 to {recipe.fixations}",
            },
            "Sigma is fitted to the first fixations that it then scores. Cross-validated, each "
            f"image is scored with a sigma fitted without it. {PAPER_VALUES}",
        ),
    ]


def _means(scores: pd.DataFrame) -> pd.DataFrame:
    columns = {
        "first": across_observers(scores[scores.number == 1], "adjusted", ["weighting"])["mean"],
        "all": across_observers(scores, "adjusted", ["weighting"])["mean"],
        PAPER + "first": {UNIFORM: 14.38, FIXATION: 23.37},
        PAPER + "all": {UNIFORM: 10.56, FIXATION: 16.02},
    }
    return pd.DataFrame(columns, pd.Index(scores.weighting.unique(), name="weighting"))
