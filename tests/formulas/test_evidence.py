"""Criteria, scatter, intervals and protocols, on data whose truth is known."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from quakefit.formulas.sample import checked_sample
from quakefit.formulas.scores import external_criteria, failed_criteria, scatter
from quakefit.formulas.settings import StudySettings
from quakefit.formulas.study import found_formula, given_formula, held_out_split

SMALL = StudySettings(islands=2, population=60, generations=15)


def recorded(seed, groups=60, rows=30):
    """y = 2·x + 1, with a scatter of 0.4 between groups and 0.3 within. x belongs to the group."""
    random, labels = np.random.default_rng(seed), np.repeat(np.arange(groups), rows)
    x, noise = random.uniform(1, 3, groups)[labels], random.normal(0, 0.4, groups)[labels]
    table = pd.DataFrame({"x": x, "idle": random.uniform(1, 2, len(x))})
    return checked_sample(table, 2 * x + 1 + noise + random.normal(0, 0.3, len(x)), labels)


def test_the_criteria_match_a_worked_example():
    found = external_criteria(np.array([1.0, 2, 3, 4]), np.array([1.1, 1.9, 3.2, 3.6]))
    expected = {"r": 0.983, "k": 0.963, "k_prime": 1.031, "rho": 0.047, "ro2_civil": 0.991}
    expected |= {"m_civil": -0.026, "rm_civil": 0.813, "ro2_origin": 0.955, "m_origin": 0.011}
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=6e-4)
    assert found["rm_origin"] == pytest.approx(0.867, abs=6e-4) and not failed_criteria(found)


def test_shuffled_predictions_fail_the_criteria():
    observed = (random := np.random.default_rng(0)).normal(14, 1, 500)
    found = external_criteria(observed, random.permutation(observed))
    assert found["ro2_civil"] > 0.9 and len(failed_criteria(found)) == 3


def test_scatter_is_parted_between_and_within_groups():
    sample = recorded(0, groups=2000)
    found = scatter(sample.target - 2 * sample.columns["x"] - 1, sample.groups)
    assert found == pytest.approx({"total": 0.5, "between": 0.4, "within": 0.3}, rel=0.03)


def test_weight_intervals_cover_the_truth_though_rows_are_alike():
    fits = [given_formula("x", True, recorded(seed), 0.0, 0, "y") for seed in range(100)]
    slopes = [fit.evidence["weights"][0] for fit in fits]
    assert 88 <= sum(slope["low"] < 2 < slope["high"] for slope in slopes) <= 99


def test_intervals_and_probabilities_hold_for_new_groups():
    formula, new = given_formula("x", True, recorded(0, 400), 0.2, 0, "y"), recorded(1, 2000, 2)
    low, high = formula.interval(predicted := formula.predict(new.columns), 0.9)
    assert ((low < new.target) & (new.target < high)).mean() == pytest.approx(0.9, abs=0.025)
    truth = stats.norm.sf(5.5, 2 * new.columns["x"] + 1, 0.5)
    assert formula.exceedance(predicted, 5.5) == pytest.approx(truth, abs=0.06)


def test_the_test_rows_have_no_say_in_the_formula():
    train, test = held_out_split(recorded(0), 0.2, 0)
    assert len(test.target) == 360 and not set(train.columns["x"]) & set(test.columns["x"])
    found = found_formula(train, test, SMALL, 0, "y")
    assert found == found_formula(train, test._replace(target=-test.target), SMALL, 0, "y")
    for member in found.evidence["front"]:
        assert {"train_rmse", "validation_rmse", "test_rmse"} <= set(member)


def test_what_recurs_is_counted_over_seeds():
    settings = SMALL.model_copy(update={"seeds": 4})
    again = found_formula(recorded(0, 500, 1), None, settings, 0, "y").evidence["recurrence"]
    assert again == {"seeds": 4, "inputs": {"x": 4}, "forms": {"x": 4}}


def test_the_papers_protocol_is_scored_by_row_and_by_group():
    train, test = held_out_split(recorded(0), 0.2, 0)
    paper = SMALL.model_copy(update={"protocol": "paper", "generations": 4})
    evidence = found_formula(train, test, paper, 0, "y").evidence
    parts = ("train", "validation", "test_by_row", "test")
    assert [evidence[part]["rows"] for part in parts] == [1152, 144, 144, 360]
