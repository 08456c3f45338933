import io
import runpy

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.ensemble import RandomForestClassifier
from sklearn.utils.estimator_checks import parametrize_with_checks

import quakefit as qf
from naive import trees as naive
from quakefit.trees.tree.error_pruning import error_limit
from support.samples import simulated

KINDS = [qf.ClusteringTreeClassifier, qf.ClusteringForestClassifier]


def walls(rows=300, seed=0, noise=0.1):
    random = np.random.default_rng(seed)
    x = pd.DataFrame({"span": random.uniform(0.5, 3, rows), "other": random.normal(size=rows)})
    x["shape"] = random.choice(["barbell", "rectangular"], rows)
    squat = (x.span < np.where(x["shape"] == "barbell", 2, 1.2)) ^ (random.random(rows) < noise)
    return x, pd.DataFrame({"mode": np.where(squat, "shear", "flexure"), "grade": x.span // 1})


@parametrize_with_checks(
    [KINDS[0](), KINDS[0](criterion="entropy", pruning="c4.5"), KINDS[1](n_estimators=10)]
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
@pytest.mark.parametrize(("seed", "gaps", "targets"), [(0, 0, 1), (1, 0, 2), (2, 0.1, 2)])
def test_a_tree_has_the_splits_of_its_plain_twin(criterion, seed, gaps, targets):
    sizes = [4, 0, 0, 0, 0]
    x, y = simulated(seed, sizes=sizes)[0], simulated(seed, sizes=sizes)[1][:, :targets]
    x[np.random.default_rng(seed).random(x.shape) < gaps] = np.nan
    codes = y.argsort(axis=0).argsort(axis=0) * 3 // len(y)
    indicators = np.hstack([column[:, None] == np.arange(3) for column in codes.T])
    twin = naive.grow(x, indicators, 1.0 * codes, sizes=sizes, impurity=getattr(naive, criterion))
    tree = KINDS[0](criterion=criterion, categorical_features=[0]).fit(x, codes)
    new = simulated(9, 200, gaps=0.05, sizes=sizes)[0]
    found = np.hstack(tree.predict_proba(new)) if targets > 1 else tree.predict_proba(new)
    np.testing.assert_allclose(found, [naive.predict(twin, row) for row in new], atol=1e-9)
    assert tree.n_leaves_ > 5


def test_a_forest_is_as_accurate_as_scikit_learns_and_knows_it():
    (x, y), (new, truth) = walls(600), walls(3000, seed=1)
    forest = KINDS[1](oob_score=True, random_state=0).fit(x, y["mode"])
    peer = RandomForestClassifier(random_state=0).fit(pd.get_dummies(x, drop_first=True), y["mode"])
    score = forest.score(new, truth["mode"])
    assert score > peer.score(pd.get_dummies(new, drop_first=True), truth["mode"]) - 0.01
    assert forest.oob_score_ == pytest.approx(score, abs=0.04)


def test_pruning_removes_what_fits_the_noise():
    (x, y), (new, truth) = walls(600), walls(2000, seed=1, noise=0)
    whole, pruned = (KINDS[0](pruning=how).fit(x, y["mode"]) for how in (None, "c4.5"))
    assert pruned.n_leaves_ < whole.n_leaves_ / 4
    assert pruned.score(new, truth["mode"]) > 0.97 > whole.score(new, truth["mode"])


@pytest.mark.parametrize(("rows", "errors"), [(6, 0), (16, 1), (50, 7)])
def test_the_limit_on_errors_is_near_the_binomials(rows, errors):
    exact = rows * stats.beta.ppf(0.75, errors + 1, rows - errors)
    assert error_limit(rows, errors) == pytest.approx(exact, rel=0.04)


@pytest.mark.parametrize("kind", KINDS)
def test_several_targets_with_gaps_are_saved_predicted_and_exported(kind, quakefit, tmp_path):
    (x, y), (new, truth) = walls(noise=0), walls(40, seed=1, noise=0)
    y.loc[::7, "mode"], y.loc[::5, "grade"] = None, np.nan
    model = kind(random_state=0).fit(x, y.astype({"mode": "category"}))
    assert model.score(new, truth) > 0.9
    assert [list(classes) for classes in model.classes_] == [["flexure", "shear"], [0, 1, 2]]
    model.save(path := tmp_path / "m.json")
    new.to_csv(tmp_path / "new.csv")
    printed = pd.read_csv(io.StringIO(quakefit("predict", path, tmp_path / "new.csv").stdout))
    assert (
        printed[["prediction_mode", "prediction_grade"]].values.tolist()
        == model.predict(new).tolist()
    )
    np.testing.assert_allclose(printed.p_mode_shear, model.predict_proba(new)[0][:, 1])
    assert "[shear,0] [1,1]" in quakefit("show", path).stdout
    (tmp_path / "m.py").write_text(quakefit("show", path, "--as", "python").stdout)
    exported = runpy.run_path(str(tmp_path / "m.py"))
    assert exported["predict"](new).tolist() == qf.load_model(path).predict(new).tolist()


@pytest.mark.parametrize("kind", [qf.ClusteringTree, qf.ClusteringForest, qf.RuleEnsemble])
def test_a_regressor_sends_labels_to_a_classifier(kind):
    x, y = walls(20)
    for labels in (y["mode"], y["mode"].tolist(), y.grade.astype("category"), y):
        with pytest.raises(qf.InputError, match="use ClusteringTreeClassifier"):
            kind().fit(x, labels)
    with pytest.raises(qf.InputError, match="continuous"):
        KINDS[0]().fit(x, x.span)
