import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

import quakefit as qf

SMALL = {"generations": 15, "settings": {"islands": 1, "population": 80}, "random_state": 0}


@parametrize_with_checks([qf.FormulaRegressor(**SMALL)])
def test_scikit_learn_accepts_it(estimator, check):
    check(estimator)


@pytest.fixture
def table():
    return pd.DataFrame(np.random.default_rng(0).uniform(1, 2, (200, 3)), columns=["h/b", "E", "k"])


def test_it_speaks_in_the_tables_names(table, tmp_path):
    model = qf.FormulaRegressor(**SMALL).fit(table, (3 * table["h/b"] / table.E).rename("θ"))
    assert model.text() == "θ = 3*`h/b`/E" == model.front_.formula.iloc[-1]
    new = pd.DataFrame({"E": [1.5, 1.5], "h/b": [1.5, 30]})
    assert model.predict(new).tolist() == [3, 60]
    assert model.extrapolating(new).tolist() == [False, True]
    assert model.exceedance(new, 10).tolist() == [0, 1]
    model.save(tmp_path / "model.json")
    assert qf.load_model(tmp_path / "model.json") == model.formula_


def test_names_match_as_they_do_in_commands(table):
    model = qf.FormulaRegressor(require=[" K "], increasing=["e"], **SMALL).fit(
        table, table.E + table.k
    )
    assert model.predict(table.rename(columns=str.swapcase)) == pytest.approx(table.E + table.k)
    with pytest.raises(qf.InputError, match="needs a column named 'E'"):
        model.predict(table.drop(columns="E"))


def test_faults_are_named(table):
    with pytest.raises(qf.InputError, match="Column 'E' has 'nan' in row 4"):
        qf.FormulaRegressor().fit(table.assign(E=table.E.mask(table.index == 3)), table.k)
    with pytest.raises(qf.InputError, match="operators: unknown operator 'sin'"):
        qf.FormulaRegressor(operators=["sin"]).fit(table, table.k)
