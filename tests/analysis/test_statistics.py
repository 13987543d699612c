import math

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from statsmodels.stats.anova import AnovaRM
from statsmodels.stats.descriptivestats import sign_test as their_sign_test

from gazerig.analysis import controls
from gazerig.analysis.stats import anova
from gazerig.analysis.stats.bootstrap import crossed_interval
from gazerig.analysis.stats.distributions import kl_distance, sign_test


@given(st.lists(st.integers(-3, 3), min_size=1, max_size=60).filter(any))
def test_sign_test_agrees_with_statsmodels(differences):
    differences = np.array(differences, float)
    assert sign_test(differences, 0 * differences) == pytest.approx(their_sign_test(differences)[1])


def test_kl_by_hand_with_empty_bins():
    by_hand = 0.75 * math.log(0.75 / (2 / 4.5)) + 0.25 * math.log(0.25 / (0.5 / 4.5))
    assert kl_distance(np.array([3, 1, 0, 0]), np.array([2, 0, 2, 0])) == pytest.approx(by_hand)


def test_one_way_on_a_worked_example():
    """Between: 84 on 2 degrees of freedom. Within: 68 on 15."""
    values = np.array([6, 8, 4, 5, 3, 4, 8, 12, 9, 11, 6, 8, 13, 9, 11, 8, 7, 12], float)
    assert anova.one_way(values, np.repeat([0, 4, 9], 6))[:3] == pytest.approx(
        (2, 15, 42 / (68 / 15))
    )
    assert math.isnan(anova.one_way(values, np.zeros(18, int)).p)


def design(observers=5, effect=(0, 0.5, 1), seed=0):
    index = pd.MultiIndex.from_product(
        [range(observers), range(len(effect)), range(4)], names=["participant", "a", "b"]
    )
    table = index.to_frame(index=False)
    return table.assign(
        y=np.take(effect, table.a) + np.random.default_rng(seed).normal(size=len(table))
    )


def test_repeated_measures_agree_with_statsmodels():
    table = design()
    ours = anova.repeated_measures(
        anova.complete_cells(table.sample(frac=1, random_state=0), "y", ["a", "b"])
    )
    theirs = AnovaRM(table, "y", "participant", ["a", "b"]).fit().anova_table
    np.testing.assert_allclose(ours[["f", "df_effect", "df_error", "p"]], theirs)


def test_greenhouse_geisser_agrees_with_the_textbook_formula():
    cells = anova.complete_cells(design(), "y", ["b"])
    centre = np.eye(4) - 1 / 4
    roots = np.linalg.eigvalsh(centre @ np.cov(cells.T) @ centre)
    epsilon, row = roots.sum() ** 2 / (3 * (roots**2).sum()), anova.repeated_measures(cells).iloc[0]
    assert row.p_corrected == pytest.approx(stats.f.sf(row.f, 3 * epsilon, 12 * epsilon))


def test_an_observer_with_a_missing_cell_is_dropped_and_the_impossible_is_named():
    table = design()
    assert list(anova.complete_cells(table.iloc[1:], "y", ["a", "b"]).index) == [1, 2, 3, 4]
    for rows, why in (
        ("participant == 0", "two observers"),
        ("a == 0", "only one a"),
        ("a == participant", "every cell"),
    ):
        with pytest.raises(anova.CannotTestError, match=why):
            anova.complete_cells(table.query(rows), "y", ["a"])


def test_newman_keuls_on_two_levels_is_the_paired_t_test():
    cells = anova.complete_cells(design(effect=(0, 1)), "y", ["a"])
    paired = stats.ttest_rel(*cells.to_numpy().T).pvalue
    assert anova.newman_keuls(cells, "a", 0.05).p[0] == pytest.approx(paired, rel=1e-4)


@pytest.mark.parametrize(
    ("means", "differs"),
    [
        ((3.9, 3.3, 0), [True, False, True]),  # 3.3 passes only the range of two
        ((3.7, 3.3, 0), [False, False, False]),  # and is never tested inside a range that fails
    ],
)
def test_newman_keuls_against_the_printed_table(means, differs):
    """With 10 degrees of freedom, the 5% points of q are 3.15 for two means and 3.88 for three."""
    noise = np.tile(np.eye(3) - 1 / 3, (2, 1))
    noise *= np.sqrt(10 * 6 / (noise**2).sum())  # a standard error of 1
    cells = pd.DataFrame(
        noise + means, columns=pd.MultiIndex.from_product([[0, 1, 2]], names=["a"])
    )
    pairs = anova.newman_keuls(cells, "a", 0.05)
    assert pairs.q.tolist() == pytest.approx(pairs.difference.tolist())
    assert pairs.differs.tolist() == differs


@pytest.mark.parametrize(("observers", "stimuli"), [(1, 4), (4, 12)])
def test_the_interval_covers_the_truth_where_pooling_saccades_would_not(observers, stimuli):
    rng, covered, pooled = np.random.default_rng(1), [], []
    who, what, _ = np.indices((observers, stimuli, 20)).reshape(3, -1)
    for _ in range(100):
        own = rng.normal(size=observers) * (observers > 1)
        y = own[who] + rng.normal(size=stimuli)[what] + rng.normal(size=len(who))
        table = pd.DataFrame({"participant": who, "stimulus": what, "y": y})
        interval = crossed_interval(table, "y", 200, seed=0)
        covered.append(interval.low < 0 < interval.high)
        pooled.append(stats.ttest_1samp(y, 0).pvalue > 0.05)
    assert 0.88 <= np.mean(covered) < 1 and np.mean(pooled) < 0.7


def test_auc_is_mann_whitney_and_nss_a_z_score():
    rng = np.random.default_rng(0)
    saliency = rng.integers(0, 6, 50).astype(float)
    targets, others = rng.integers(50, size=(2, 30))
    scores = controls.metrics(saliency, saliency[targets], np.bincount(others, minlength=50) / 30)
    for name, control in (("auc", saliency), ("shuffled_auc", saliency[others])):
        u = stats.mannwhitneyu(saliency[targets], control).statistic
        assert scores[name].mean() == pytest.approx(u / 30 / len(control))
    np.testing.assert_allclose(scores["nss"], stats.zscore(saliency)[targets])
