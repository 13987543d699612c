"""A repeated-measures ANOVA as a sentence and its tables, or the reason why there is none."""

from collections.abc import Sequence

import pandas as pd

from gazerig.analysis.pages.page import Block, Note, Table
from gazerig.analysis.pages.wording import f_test
from gazerig.analysis.parkhurst.tables import within_observers
from gazerig.analysis.sections import PAPER_VALUES
from gazerig.analysis.stats.anova import CannotTestError

_FACTORS = {"stimulus_class": "image class", "number": "fixation number"}
_EFFECTS = {
    "effect": "Effect", "df_effect": "df", "df_error": "Error df", "f": "F", "p": "p",
    "p_corrected": "p, Greenhouse-Geisser",
}  # fmt: skip
_PAIRS = {
    "effect": "Effect", "higher": "Higher", "lower": "Lower", "difference": "Difference",
    "q": "q", "p": "p", "differs": "Differs",
}  # fmt: skip


def tested(
    figure: int, table: pd.DataFrame, value: str, factors: Sequence[str], alpha: float
) -> list[Block]:
    try:
        effects, pairs = within_observers(figure, table, value, factors, alpha)
    except CannotTestError as reason:
        return [Note(f"The ANOVA of Figure {figure} was not made: {_in_words(str(reason))}.")]
    untested = [_in_words(factor) for factor in factors if factor not in set(effects.effect)]
    effects = effects.assign(effect=effects.effect.map(_in_words))
    used, every = effects.observers.iloc[0], table.participant.nunique()
    blocks: list[Block] = [
        " ".join(
            f"There was {'an' if row.p < alpha else 'no reliable'} effect of {row.effect}, "
            f"{f_test(row)}."
            for row in effects.head(len(factors) - len(untested)).dropna(subset="p").itertuples()
        ),
        Table(
            f"figure{figure}_anova",
            effects,
            f"Repeated-measures ANOVA of Figure {figure}",
            _EFFECTS,
            f"On the {used} of {every} observers who have every cell"
            f"{', and the fixation numbers that all reached' * ('number' in factors)}. "
            f"{PAPER_VALUES}",
        ),
        *(
            Note(f"The effect of {factor} was not tested: there is only one.")
            for factor in untested
        ),
    ]
    if len(pairs):
        pairs = pairs.assign(effect=pairs.effect.map(_in_words))
        caption = "A pair within a range that does not differ is not tested."
        blocks.append(
            Table(f"figure{figure}_post_hoc", pairs, "Newman-Keuls tests", _PAIRS, caption)
        )
    return blocks


def _in_words(text: str) -> str:
    for column, words in _FACTORS.items():
        text = text.replace(column, words)
    return text
