"""The search from end to end."""

import pickle

import numpy as np
import pandas as pd
import psutil
import pytest
from pydantic import ValidationError

from naive import formulas as naive
from quakefit.base.errors import InputError
from quakefit.base.executor import InProcess, Threads
from quakefit.cluster.executor import DaskExecutor
from quakefit.formulas.expression.trees import constants_of
from quakefit.formulas.sample import checked_sample
from quakefit.formulas.scores import score
from quakefit.formulas.search.genome import decode
from quakefit.formulas.search.run import search, search_formula
from quakefit.formulas.search.terminals import terminals_of
from quakefit.formulas.settings import SearchSettings, StudySettings
from quakefit.formulas.study import found_formula

SMALL = SearchSettings(islands=3, population=60, generations=12, migration_interval=5)
MEDIUM = SearchSettings(islands=2, population=200, generations=80, migration_interval=20)


class Backwards:
    """Works from the last item to the first, on copies, as another process would."""

    def map(self, step, shared, items):
        tasks = [pickle.dumps((step, shared, item)) for item in reversed(items)]
        return [run(*arguments) for run, *arguments in map(pickle.loads, tasks)][::-1]


class Recorder(InProcess):
    def __init__(self):
        self.epochs = []

    def map(self, step, shared, items):
        results = super().map(step, shared, items)
        self.epochs.append((items, results))
        return results


@pytest.fixture
def noisy(table):
    noise = np.random.default_rng(3).normal(0, 0.2, len(table))
    return table.a * np.tanh(table.d) + np.log(table.b + table.c) + noise


def test_a_known_formula_is_recovered(table):
    target = 4 * table.a / table.b - 0.5 * np.log(table.c) + 3
    result = search_formula(table, target, settings=MEDIUM, seed=0, target_name="z")
    assert result.formula.text() == "z = 4*a/b - 0.5*ln(c) + 3"
    assert result.formula.inputs == ("a", "b", "c")


def test_a_constant_inside_a_function_is_found(table):
    result = search_formula(table[["d"]], np.tanh(2.37 * table.d), settings=MEDIUM, seed=0)
    (gene,) = result.formula.genes
    assert gene.tree.operator == "tanh" and constants_of(gene.tree) == [pytest.approx(2.37, 1e-3)]


def test_noise_is_left_unfitted(table):
    target = 2 * table.a * table.d + np.random.default_rng(4).normal(0, 0.5, len(table))
    result = search_formula(table, target, settings=MEDIUM, seed=0)
    assert result.chosen.complexity == 5 < result.front[-1].complexity
    assert result.formula.genes[0].weight == pytest.approx(2, abs=0.05)


@pytest.mark.parametrize("executor", [Backwards(), Threads(2), Threads(4)])
def test_the_executor_does_not_change_the_result(table, noisy, executor):
    here = search_formula(table, noisy, settings=SMALL, seed=1)
    assert search_formula(table, noisy, settings=SMALL, seed=1, executor=executor) == here
    assert search_formula(table, noisy, settings=SMALL, seed=2, executor=executor) != here


def test_islands_evolve_apart_and_then_trade_models(table, noisy):
    recorder, reports = Recorder(), []
    search_formula(
        table,
        noisy,
        settings=SMALL,
        seed=0,
        executor=recorder,
        progress=reports.append,
    )
    assert reports == [5, 5, 2]

    def genes(models):
        return {tuple(decode(model, terminals_of(dict(table), SMALL))) for model in models}

    (_, ends), (starts, _), _ = recorder.epochs
    for island in range(3):
        arrivals = genes(starts[island].population.models) - genes(ends[island].models)
        assert arrivals and arrivals <= genes(ends[island - 1].models)


def test_the_front_is_ordered_and_scored_as_printed(table, noisy):
    settings = SMALL.model_copy(update={"select": "best", "max_complexity": 20})
    result = search_formula(table, noisy, settings=settings, seed=0)
    assert result.chosen is result.front[-1]
    assert result.front[0].complexity == 0 and 5 < result.chosen.complexity <= 20
    assert (np.diff([member.validation_rmse for member in result.front]) <= 0).all()
    for member in result.front:
        printed = naive.read_equation(member.formula.text(), table) + np.zeros(len(table))
        assert member.train_rmse == pytest.approx(score(noisy, printed)["rmse"], rel=1e-9)


def test_validation_holds_out_whole_groups():
    """Inputs that only identify a group predict its other rows, and no other group."""
    random = np.random.default_rng(5)
    groups = np.repeat(np.arange(8), 30)
    features = pd.DataFrame(random.uniform(1, 2, (8, 7))[groups], columns=list("abcdefg"))
    target = random.normal(size=8)[groups] + random.normal(0, 0.05, len(groups))
    linear = SMALL.model_copy(update={"max_depth": 1, "validation_folds": 2})
    assert search_formula(features, target, settings=linear, seed=0).chosen.validation_r2 > 0.95
    grouped = search_formula(features, target, groups, settings=linear, seed=0).chosen
    assert grouped.validation_r2 < 0.9 and len(grouped.formula.genes) <= 3


def test_an_offset_in_the_target_does_not_change_the_fit(table, noisy):
    plain, offset = (search_formula(table, noisy + c, settings=SMALL, seed=0) for c in (0, 1e8))
    assert offset.chosen.train_r2 == pytest.approx(plain.chosen.train_r2, abs=0.005)
    assert plain.chosen.train_r2 > 0.9


def test_a_constant_target_gives_its_value(table):
    result = search_formula(table, np.full(len(table), 0.1), settings=SMALL, seed=0)
    assert result.formula.text() == "y = 0.1"


@pytest.mark.filterwarnings("error")
def test_extreme_inputs_leave_every_formula_finite():
    features = pd.DataFrame({"x": [-2, 0, 1e-300, 1e200] * 5, "w": np.arange(20.0), "k": 1.0})
    result = search_formula(features, np.sqrt(features.w + 1), settings=SMALL, seed=0)
    assert result.chosen.train_r2 > 0.99
    assert all(np.isfinite(m.formula.predict(features)).all() for m in result.front)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("offset", "scale"),
    [(1e9, 1), (-1e12, 10), (0, 1e-50), (0, -1e120), (1e-40, 1e-47), (2020, 0.1)],
)
@pytest.mark.parametrize("select", ["knee", "simplest"])
def test_an_input_is_used_whatever_its_offset_or_scale(table, offset, scale, select):
    features = pd.DataFrame({"x": offset + scale * table.a, "b": table.b})
    target = 3 * table.a + table.a * table.b
    settings = StudySettings(select=select, islands=2, population=100, generations=40)
    formula = found_formula(checked_sample(features, target, None), None, settings, 0, "y")
    printed = naive.read_equation(formula.text(), features)
    assert (
        score(target, printed)["r2"] > 0.999 and formula.evidence["power_law"]["train"]["r2"] > 0.9
    )


@pytest.mark.parametrize(
    ("features", "target", "groups", "message"),
    [
        ({"a": [1, np.nan, 3]}, [1, 2, 3], None, "Column 'a' has 'nan' in row 2"),
        ({"a": [1, 2, "x"]}, [1, 2, 3], None, "Column 'a' has 'x' in row 3"),
        ({"a": [1, 2, 3]}, [np.inf, 2, 3], None, "The target has 'inf' in row 1"),
        ({"a": [1, 2, 3]}, [1, 2], None, "each of the 3 rows"),
        ({"a": [1, 2, 3]}, [1, 2, 3], ["p", "p", "q"], "at least 3 groups"),
        ({"a": [1, 2, 3]}, [1, 2, 3], ["p", None, "q"], "Row 2 has no group"),
        ({1: [1, 2, 3], "1": [1, 2, 3]}, [1, 2, 3], None, "Two columns are named '1'"),
        ({}, [], None, "0 features"),
    ],
)
def test_bad_rows_are_refused(features, target, groups, message):
    with pytest.raises(InputError, match=message):
        search_formula(pd.DataFrame(features), target, groups, seed=0)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"operators": ["sin"]}, "unknown operator 'sin'"),
        ({"operators": []}, "no operator"),
        ({"populaton": 10}, "populaton"),
        ({"crossover_probability": 1.5}, "less than or equal to 1"),
        ({"islands": 1000, "population": 100_000}, "would not fit in memory"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(ValidationError, match=message):
        SearchSettings(**options)


def test_dask_workers_give_the_front_of_one_process(table, noisy, client):
    with DaskExecutor(client, "formula") as executor:
        spread = search_formula(table, noisy, settings=SMALL, seed=1, executor=executor)
    assert spread == search_formula(table, noisy, settings=SMALL, seed=1)


@pytest.mark.parametrize("first", [10, 7])
def test_a_search_resumes_to_the_same_front(table, noisy, tmp_path, first):
    sample, file, recorder = checked_sample(table, noisy, None), tmp_path / "state", Recorder()
    short, long = (SMALL.model_copy(update={"generations": count}) for count in (first, 20))
    search(sample, short, 0, "y", checkpoint=file)
    assert search(sample, long, 0, "y", recorder, checkpoint=file) == search(sample, long, 0, "y")
    assert recorder.epochs[0][0][0].generations[0] == first
    for settings, seed in ((short, 0), (long, 1)):
        with pytest.raises(InputError, match="holds a search"):
            search(sample, settings, seed, "y", checkpoint=file)
    hidden = file.rename(file.with_name(".checkpoint"))
    with pytest.raises(InputError, match="holds a search"):
        search(sample, long, 1, "y", checkpoint=hidden)
    automatic = hidden.rename(file.with_name(".f.json.quakefit-checkpoint"))
    assert search(sample, long, 1, "y", checkpoint=automatic) == search(sample, long, 1, "y")


def test_a_file_that_is_no_checkpoint_is_left_alone(table, noisy, tmp_path):
    (file := tmp_path / "notes").write_text("mine")
    with pytest.raises(InputError, match="not a checkpoint"):
        search(checked_sample(table, noisy, None), SMALL, 0, "y", checkpoint=file)
    assert file.read_text() == "mine"


def test_a_search_limited_by_time_can_be_repeated(table, noisy):
    timed = search_formula(table, noisy, settings=SMALL.model_copy(update={"seconds": 0.1}), seed=0)
    again = SMALL.model_copy(update={"generations": timed.generations})
    assert search_formula(table, noisy, settings=again, seed=0) == timed


def test_memory_levels_off(table, noisy):
    sizes, long = [], SMALL.model_copy(update={"generations": 1500, "migration_interval": 100})

    def measure(_):
        sizes.append(psutil.Process().memory_info().rss)

    search_formula(table, noisy, settings=long, seed=0, progress=measure)
    assert sizes[-1] - sizes[4] < 2e6  # 180,000 more children, whose columns would take 900 MB


def test_required_inputs_and_trends_hold(table):
    target = (table.a - 1.2) ** 2 + table.b * table.d
    asked = {"require": ("c",), "increasing": ("a",), "decreasing": ("b",), "select": "best"}
    result = search_formula(table, target, settings=SMALL.model_copy(update=asked), seed=0)
    assert result.chosen.train_r2 > 0.7
    points = table.sample(frac=1, random_state=0).assign(d=table.d.to_numpy())
    for member in result.front:
        assert "c" in member.formula.inputs
        for name, sign in (("a", 1), ("b", -1)):
            grid = np.linspace(table[name].min(), table[name].max(), 40)
            curves = [member.formula.predict(points.assign(**{name: value})) for value in grid]
            assert (sign * np.diff(curves, axis=0) >= -1e-9).all()


def test_no_formula_has_a_pole_between_the_rows():
    x = np.concatenate([np.linspace(-2, -0.3, 100), np.linspace(0.3, 2, 100)])
    result = search_formula(pd.DataFrame({"x": x}), 1 / x, settings=MEDIUM, seed=0)
    for member in result.front:
        assert abs(member.formula.predict({"x": np.linspace(-2, 2, 400_001)})).max() < 1e3


def test_a_search_starts_from_a_typed_formula(table):
    target = np.log(np.tanh(2 * table.a) * (table.b + table.c**2) * np.sqrt(table.c + 3))
    start = {"generations": 1, "start": ("ln(tanh(2*a)*(b + c^2)*sqrt(c + 3))",), "select": "best"}
    result = search_formula(table, target, settings=SMALL.model_copy(update=start), seed=0)
    assert result.chosen.train_rmse < 1e-9
    with pytest.raises(InputError, match="pole"):
        search_formula(table, target, settings=SearchSettings(start=["a/d"]), seed=0)


def test_a_long_table_is_searched_on_a_sample_and_fitted_whole(table):
    target = 2 * table.a * table.d + np.random.default_rng(4).normal(0, 0.5, len(table))
    few = MEDIUM.model_copy(update={"search_rows": 300})
    formula = search_formula(table, target, settings=few, seed=0).formula
    slope = np.polyfit(table.a * table.d, target, 1)[0]
    assert formula.genes[0].weight == pytest.approx(slope, abs=0.005)
