"""The default formula, on simulated tables whose truth is known."""

import numpy as np
import pandas as pd
import pytest

from quakefit.base.executor import Threads
from quakefit.formulas.sample import checked_sample
from quakefit.formulas.search.weights import regression
from quakefit.formulas.settings import StudySettings
from quakefit.formulas.study import found_formula

SMALL = {"islands": 2, "population": 60, "generations": 40}


def programmes(law, seed=0, count=40, rows=8):
    """Each programme keeps to its own sizes, and has its own bias."""
    random, groups = np.random.default_rng(seed), np.repeat(np.arange(count), rows)
    logs = random.normal(0, 0.4, (count, 4))[groups] + random.normal(0, 0.25, (len(groups), 4))
    table = pd.DataFrame(np.exp(logs), columns=["d", "fc", "rho", "idle"])
    noise = random.normal(0, 0.06, count)[groups] + random.normal(0, 0.06, len(groups))
    return checked_sample(table, law(table) + noise, groups)


def power_law(table):
    return 1.5 * np.log(table.d) + np.log(table.fc * table.rho) / 3


def found(sample, seed=0, name="ln_V", executor=None, **settings):
    return found_formula(sample, None, StudySettings(**SMALL | settings), seed, name, executor)


def test_a_power_law_is_recovered_whatever_the_seed():
    formulas = [found(programmes(power_law), seed) for seed in range(3)]
    assert formulas[0] == formulas[1] == formulas[2]
    assert formulas[0].inputs == ("d", "fc", "rho")
    assert [gene.weight for gene in formulas[0].genes] == pytest.approx([1.5, 1 / 3], abs=0.04)
    assert {f.evidence["cross_validation"]["verdict"] for f in formulas} == {"level"}
    assert all(term["low"] * term["high"] > 0 for term in formulas[0].evidence["weights"][:-1])


def test_a_positive_target_gets_a_product_of_powers():
    sample = programmes(power_law)
    formula = found(sample._replace(target=np.exp(sample.target)), name="V")
    doubled = formula.predict({"d": [1, 2, 1], "fc": [1, 1, 8], "rho": 1})
    assert doubled == pytest.approx([1, 2**1.5, 2], rel=0.06)


def test_a_size_effect_becomes_a_factor():
    sample = programmes(lambda t: power_law(t) - 1.1 * np.log(1 + t.d / t.fc), count=80)
    formula = found(sample)
    assert formula.evidence["cross_validation"]["verdict"] == "better"
    assert "*d/fc)" in formula.text() or "*fc/d)" in formula.text()
    assert formula.evidence["test"]["rmse"] < 0.095  # the noise is 0.085


def test_a_reversal_is_found_only_where_there_is_one():
    grid = {"d": np.linspace(0.4, 2.5, 50), "fc": 1, "rho": 1, "idle": 1}
    hump = found(programmes(lambda t: -2 * np.log(t.d) ** 2)).predict(grid)
    assert grid["d"][hump.argmax()] == pytest.approx(1, abs=0.1)
    for seed in range(3):
        plateau = found(programmes(lambda t: np.tanh(3 * t.d), seed)).predict(grid)
        assert (np.diff(plateau) >= 0).all()


def test_the_score_of_pure_noise_is_not_flattered():
    formula = found(programmes(lambda t: 0 * t.d, count=12))
    assert formula.evidence["test"]["r2"] < 0.05 and len(formula.genes) <= 1


def test_a_search_may_start_from_any_form():
    formula = found(programmes(lambda t: np.tanh(3 * np.log(t.d))), start=["tanh(3*ln(d))"])
    assert formula.genes[0].tree.operator == "tanh" and formula.evidence["test"]["rmse"] < 0.1


@pytest.mark.parametrize("name", ["ln_V", "V"])
def test_a_long_table_is_chosen_on_a_part_and_fitted_whole(name):
    sample = programmes(lambda t: np.log(t.d), count=21_000, rows=1)
    slope = np.polyfit(np.log(sample.columns["d"]), sample.target, 1)[0]
    sample = sample if name == "ln_V" else sample._replace(target=np.exp(2 * sample.target))
    formula = found(sample, name=name, generations=1, search_rows=500)
    term = formula.evidence["weights"][0]
    assert (term["low"] + term["high"]) / 2 == pytest.approx(slope * (1 if name == "ln_V" else 2))
    assert formula.ranges["d"] == (sample.columns["d"].min(), sample.columns["d"].max())


def test_workers_do_not_change_the_evidence():
    sample = programmes(lambda t: np.tanh(t.d) * t.fc)
    assert found(sample).to_dict() == found(sample, executor=Threads(2)).to_dict()


def test_a_demand_rises_from_zero_with_the_record():
    """The data themselves have a hump, and a floor."""
    sample = programmes(lambda t: np.log(0.3 + t.d * np.exp(-t.d / 2)) + 0.3 * np.log(t.fc * t.rho))
    formula = found(sample, intensities={"d": 1, "fc": 2})
    factors = np.geomspace(1e-6, 3, 60)[:, None]
    rows = {name: values[:40] for name, values in sample.columns.items()}
    scaled = rows | {"d": factors * rows["d"], "fc": factors**2 * rows["fc"]}
    flat = {name: np.broadcast_to(values, (60, 40)).ravel() for name, values in scaled.items()}
    curves = formula.predict(flat).reshape(60, 40)
    assert (np.diff(curves, axis=0) > 0).all() and (curves[0] < curves[-1] - 5).all()


def test_intervals_widen_where_the_scatter_does():
    def rows(seed):
        random = np.random.default_rng(seed)
        x = random.uniform(1, 10, 4000)
        return checked_sample({"x": x}, 2 * x + x * random.normal(0, 0.1, len(x)), None)

    formula, new = found(rows(0), name="y", generations=5), rows(1)
    low, high = formula.interval(predicted := formula.predict(new.columns))
    inside = ((low < new.target) & (new.target < high))[np.argsort(predicted)]
    assert inside.reshape(5, -1).mean(axis=1) == pytest.approx(0.95, abs=0.025)


def test_the_weights_are_those_of_generalised_least_squares():
    sample = programmes(power_law, count=10)
    sample = sample.rows(np.arange(80) % 11 > 2)
    design = np.column_stack(
        [sample.columns["d"], sample.columns["fc"], np.ones(len(sample.target))]
    )
    same = sample.groups[:, None] == sample.groups
    weighted = design.T @ np.linalg.inv(0.2 * same + 0.8 * np.eye(len(same)))
    expected = np.linalg.solve(weighted @ design, weighted @ sample.target)
    assert regression(design.T[:2], sample, 0.2).weights == pytest.approx(expected)
