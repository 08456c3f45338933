"""The evolutionary correlation, ties and the F-test."""

import io
import math

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from quakefit.base.errors import InputError
from quakefit.formulas.baselines.f_test import f_test_score
from quakefit.formulas.ranking import COLUMNS, rank_features, top_features

ROWS = 140


@pytest.fixture(scope="module")
def study():
    random = np.random.default_rng(0)
    bowl, line = random.uniform(-2, 2, (2, ROWS))
    features = pd.DataFrame(
        {
            "noise": random.normal(size=ROWS),
            "constant": 0.1,
            "line": line,
            "bowl": bowl,
            "copy": -3 * bowl + random.normal(0, 0.1, ROWS),
        }
    )
    return features, bowl**2 + 0.5 * line


@pytest.fixture(scope="module")
def ranking(study):
    return rank_features(*study, seed=0)


@pytest.fixture
def rows(ranking):
    return ranking.set_index("feature")


def test_a_curve_that_pearson_misses_is_found(study, ranking, rows):
    features, target = study
    bowl = rows.loc["bowl"]
    assert bowl.r2 == pytest.approx(stats.pearsonr(features.bowl, target)[0] ** 2)
    assert bowl.r2 < 0.05 < rows.r2["line"]
    assert bowl.re2 == pytest.approx(stats.pearsonr(features.bowl**2, target)[0] ** 2, abs=0.03)
    assert bowl.re2_held_out == pytest.approx(bowl.re2, abs=0.05)
    assert bowl.gain_percent == pytest.approx(100 * (bowl.re2 / bowl.r2 - 1))
    assert tuple(ranking.columns) == COLUMNS
    assert ranking["rank"].tolist() == [1, 2, 3, 4, 5]
    assert ranking.feature.tolist()[2:] == ["line", "noise", "constant"]
    assert rows.f_rank[["line", "noise", "constant"]].tolist() == [3, 4, 5]


def test_a_constant_column_scores_zero(rows):
    assert not rows.loc["constant", ["r2", "re2", "gain_percent", "re2_held_out", "f_score"]].any()


def test_noise_scores_only_in_sample(rows):
    assert rows.re2["noise"] > 0.03
    assert rows.re2_held_out["noise"] < 0.01


def test_near_copies_are_named_and_passed_over(ranking, rows):
    assert rows.ties_with[["bowl", "copy", "line", "constant"]].tolist() == ["copy", "bowl", "", ""]
    assert top_features(ranking, 2) == [ranking.feature[0], "line"]
    assert len(top_features(ranking, 9)) == 4
    saved = pd.read_csv(io.StringIO(ranking.to_csv(index=False)))
    assert top_features(saved[::-1], 2) == top_features(ranking, 2)


def test_a_tie_is_not_matched_by_part_of_a_name():
    ranking = pd.DataFrame(
        {"feature": ["x1", "x2", "x10"], "rank": [1, 2, 3], "ties_with": ["", "x10", "x2"]}
    )
    assert top_features(ranking, 3) == ["x1", "x2"]


def test_a_feature_scores_the_same_without_the_others(study, rows):
    features, target = study
    alone = rank_features(features[["line"]], target, seed=0).iloc[0]
    figures = ["re2", "re2_held_out", "expression"]
    assert alone[figures].tolist() == rows.loc["line", figures].tolist()


def test_a_feature_that_only_names_its_group_loses_when_groups_are_held_out():
    random = np.random.default_rng(1)
    groups = np.repeat(np.arange(5), 40)
    real = random.normal(size=200)
    features = pd.DataFrame({"label": groups + 1.0, "real": real})
    target = np.array([0, 0, 3, 0, 0])[groups] + real
    assert rank_features(features, target, groups, seed=0).feature[0] == "real"
    assert rank_features(features, target, groups, seed=0, by="in_sample").feature[0] == "label"


def test_an_unknown_order_is_refused(study):
    with pytest.raises(InputError, match="held_out"):
        rank_features(*study, seed=0, by="luck")


@pytest.mark.parametrize("levels", [3, 10, 200])
@pytest.mark.parametrize("slope", [0.0, 3.0])
def test_the_f_test_matches_scipy(levels, slope):
    random = np.random.default_rng(2)
    feature = random.permutation(200) % levels / levels
    target = slope * feature + random.normal(size=200)
    bins = feature if levels <= 10 else pd.qcut(feature, 10, labels=False)
    p = stats.f_oneway(*(target[bins == value] for value in np.unique(bins))).pvalue
    assert f_test_score(feature, target) == pytest.approx(-math.log(p))


def test_the_f_test_goes_on_where_p_underflows():
    """With three bins, p is exactly the unexplained share to the power (rows − 3)/2."""
    feature = np.arange(3000) % 3
    target = feature + np.random.default_rng(3).normal(0, 0.3, 3000)
    share = (target - pd.Series(target).groupby(feature).transform("mean")).var(ddof=0)
    expected = -2997 / 2 * math.log(share / target.var())
    assert expected > 1000
    assert f_test_score(feature, target) == pytest.approx(expected)
