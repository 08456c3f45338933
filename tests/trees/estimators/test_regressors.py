import json
import runpy

import numpy as np
import pandas as pd
import pytest
from distributed import get_task_stream
from sklearn.metrics import r2_score
from sklearn.utils.estimator_checks import parametrize_with_checks

import quakefit as qf
from quakefit.trees.tree import growing
from support.samples import simulated

KINDS = [qf.ClusteringTree, qf.ClusteringForest, qf.RuleEnsemble]


def walls(rows=120, seed=0):
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "length_mm": random.uniform(500, 3000, rows).round(),
            "shape": random.choice(["barbell", "flanged", "rectangular"], rows),
            "noise": random.normal(size=rows),
        }
    )
    force = table.length_mm / 10 + 200 * (table["shape"] == "flanged")
    return table, pd.DataFrame({"force_kN": force, "disp_mm": 3e4 / table.length_mm})


@parametrize_with_checks([kind() for kind in KINDS])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize("kind", KINDS)
def test_data_frames_with_text_are_read_by_name(kind):
    model, (x, y) = kind(random_state=0).fit(*walls()), walls(seed=1)
    assert model.score(x, y) > 0.85
    shuffled = x.assign(extra=1, shape=x["shape"].str.upper()).iloc[:, ::-1]
    np.testing.assert_array_equal(model.predict(shuffled), model.predict(x))
    assert "length_mm" in model.text()
    assert "shape = flanged" in model.text()
    with pytest.raises(qf.InputError, match="needs a column named 'shape'"):
        model.predict(x.drop(columns="shape"))


@pytest.mark.parametrize("kind", KINDS)
def test_one_row_predicts_itself(kind):
    np.testing.assert_array_equal(kind().fit([[1, 2]], [[3, 4]]).predict([[0, 9]]), [[3, 4]])


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("filler", [7.0, np.nan])
def test_a_constant_or_empty_column_changes_nothing(kind, filler):
    (x, y), options = simulated(0), {"max_features": None, "random_state": 0}
    wider = np.column_stack([x, np.full(len(x), filler)])
    expected = kind(**options).fit(x, y).predict(x)
    np.testing.assert_allclose(kind(**options).fit(wider, y).predict(wider), expected)


@pytest.mark.parametrize("kind", KINDS)
def test_a_constant_target_is_kept_and_an_empty_one_is_refused(kind):
    x, y = walls()
    np.testing.assert_allclose(kind().fit(x, y.assign(c=0.1)).predict(x)[:, 2], 0.1)
    with pytest.raises(qf.InputError, match="'c' is NaN in every row"):
        kind().fit(x, y.assign(c=np.nan))


def test_an_unseen_label_takes_both_branches():
    x, y = pd.DataFrame({"steel": list("aaaaaabb")}), [0] * 6 + [8] * 2
    new = pd.DataFrame({"steel": ["a", "b", "c", None]})
    assert qf.ClusteringTree().fit(x, y).predict(new).tolist() == [0, 8, 2, 2]


def test_codes_can_be_declared_nominal():
    x = np.arange(40.0)[:, None] % 4
    tree = qf.ClusteringTree(categorical_features=[0]).fit(x, x[:, 0] % 2)
    assert tree.n_leaves_ == 2
    assert tree.predict([[3], [2], [7], [np.nan]]).tolist() == [1, 0, 0.5, 0.5]


def test_text_among_numbers_is_refused():
    with pytest.raises(qf.InputError, match=r"'fc' mixes numbers with text, such as '3O'"):
        qf.ClusteringTree().fit(pd.DataFrame({"fc": [30, "3O", 41.5]}), [1, 2, 3])


@pytest.mark.parametrize("kind", KINDS[:2])
def test_weights_that_add_up_to_one_still_split(kind):
    x, y = simulated(0)
    weighted = kind(random_state=0).fit(x, y, sample_weight=np.full(len(x), 1 / len(x)))
    assert weighted.score(x, y) > 0.7


def test_clustering_columns_by_name():
    x, y = walls()
    tree = qf.ClusteringTree(cluster_on=["disp_mm"], max_leaf_nodes=4).fit(x, y)
    assert (tree.n_leaves_, tree.feature_importances_.tolist()) == (4, [1, 0, 0])
    assert qf.ClusteringTree(cluster_on="all").fit(x, y).feature_importances_[2] > 0.1


def test_out_of_bag_figures_agree_with_new_rows():
    (x, y), options = walls(400), {"oob_score": True, "permutation_importance": True}
    y += np.random.default_rng(0).normal(size=y.shape) * [60, 6]
    forest = qf.ClusteringForest(random_state=0, **options).fit(x[:200], y[:200])
    assert forest.oob_score_ == pytest.approx(r2_score(y[:200], forest.oob_prediction_))
    assert forest.oob_score_ == pytest.approx(forest.score(x[200:], y[200:]), abs=0.07)
    assert forest.oob_score_ < forest.score(x[:200], y[:200]) - 0.1
    length, shape, noise = forest.permutation_importances_
    assert length > shape > 0.2 > 0.05 > abs(noise)
    assert forest.feature_importances_.argsort().tolist() == [2, 1, 0]


@pytest.mark.parametrize("kind", KINDS[1:])
def test_workers_change_nothing(kind, client, monkeypatch):
    monkeypatch.setattr(growing, "_ROWS_IN_TASK", 3000)
    x, y = walls()
    alone = kind(random_state=4).fit(x, y).model_.to_dict()
    with get_task_stream(client) as stream:
        assert kind(random_state=4).fit(x, y, client=client).model_.to_dict() == alone
    assert len(stream.data) >= 4
    assert kind(random_state=5).fit(x, y).model_.to_dict() != alone


def test_a_rule_ensemble_keeps_to_its_cap():
    rules = qf.RuleEnsemble(7, gradient_threshold=[1, 0.5], random_state=0)
    rules.fit(*walls(), groups=np.arange(120) // 10)
    assert len(rules.rules_) == rules.text().count("\nIF ") == 7
    assert all(rule.weight for rule in rules.rules_)


@pytest.mark.parametrize("kind", KINDS)
def test_a_saved_model_predicts_and_prints_the_same(kind, quakefit, tmp_path):
    model, (x, _) = kind(random_state=0).fit(*walls()), walls(9, seed=1)
    x.iloc[2, 0] = x.iloc[3, 1] = None
    model.save(tmp_path / "m.json")
    np.testing.assert_array_equal(qf.load_model(tmp_path / "m.json").predict(x), model.predict(x))
    assert quakefit("show", tmp_path / "m.json").stdout == model.text() + "\n"

    x.assign(id=["007", *"abcdefg", "=1+1"]).to_csv(tmp_path / "t.csv", sep=";", decimal=",")
    (tmp_path / "p.csv").write_text(
        quakefit("predict", tmp_path / "m.json", tmp_path / "t.csv").stdout
    )
    printed = pd.read_csv(tmp_path / "p.csv", dtype=str)
    columns = ["prediction_force_kN", "prediction_disp_mm"]
    np.testing.assert_array_equal(printed[columns].astype(float), model.predict(x))
    assert printed.id.tolist()[::8] == ["007", "'=1+1"]
    np.testing.assert_array_equal(printed.noise.astype(float), x.noise)


@pytest.mark.parametrize("kind", KINDS[::2])
def test_no_damage_to_a_saved_model_gets_past_loading(kind, tmp_path):
    x, y = walls(30)
    kind(max_depth=2, random_state=0).fit(x, y).save(path := tmp_path / "m.json")
    content, refused = json.loads(path.read_text()), 0
    content["rules"] = content.get("rules", [])[:3]

    def places(holder):
        for key in holder if isinstance(holder, dict) else range(len(holder)):
            yield holder, key
            if isinstance(holder[key], dict | list):
                yield from places(holder[key])

    for holder, key in list(places(content)):
        value = holder[key]
        for holder[key] in (None, -7, 10**9, 0.5, "x", [], [[]], {}):
            path.write_text(json.dumps(content))
            try:
                assert np.isfinite(qf.load_model(path).predict(x)).all()
            except qf.InputError:
                refused += 1
        holder[key] = value
    assert refused > 300


def test_a_model_file_of_format_1_opens(tmp_path):
    tree = {"column": [1, 0, -1, -1, -1], "threshold": [0, 2.5, 0, 0, 0], "child": [1, 3, 2, 0, 1]}
    tree |= {"weight": [8, 6, 2, 3, 3], "sets": [[1]], "values": [[10, 20, 30]]}
    inputs = [{"name": "a", "categories": []}, {"name": "b", "categories": ["u", "v"]}]
    head = {"format_version": 1, "inputs": inputs, "targets": ["y"]}
    tests = [
        {"column": 0, "relation": ">", "bound": 2},
        {"column": 1, "relation": "in", "bound": [1]},
    ]
    rule = {"conditions": tests, "values": [4], "weight": 0.5, "covered": 3}
    for content, expected in (
        ({"kind": "tree", "trees": [tree]}, [10, 20, 30, 15]),
        ({"kind": "rules", "baseline": [1], "rules": [rule]}, [3, 1, 1, 1]),
    ):
        (tmp_path / "m.json").write_text(json.dumps(head | content))
        model = qf.load_model(tmp_path / "m.json")
        assert model.predict({"a": [3, 2, 3, 3], "b": ["v", "v", "u", "w"]}).tolist() == expected


def test_a_trial_tree_splits_without_the_targets():
    x, y = walls()
    one, other = (
        qf.ClusteringTree(cluster_on="descriptors").fit(x, value) for value in (y, y[::-1])
    )
    assert one.model_.learner.nodes.tobytes() == other.model_.learner.nodes.tobytes()


def test_numbers_as_column_names_are_names():
    x = pd.DataFrame(simulated(0)[0], columns=[4, 3, 2, 1, 7]).assign(b=True)
    x[7] = np.arange(60) % 3
    tree = qf.ClusteringTree(categorical_features=[7]).fit(x.drop(columns="b"), x[4] + x[7])
    assert tree.model_.columns[4].categories == ("0", "1", "2")
    np.testing.assert_array_equal(tree.predict(x.iloc[:, ::-1]), tree.predict(x))


def test_large_equal_weights_are_no_weights():
    one, other = (
        qf.ClusteringForest(oob_score=True, random_state=0).fit(*walls(), sample_weight=weights)
        for weights in (None, np.full(120, 50))
    )
    np.testing.assert_allclose(one.oob_prediction_, other.oob_prediction_)


def test_a_few_rules_find_every_effect():
    rules = qf.RuleEnsemble(10, random_state=0).fit(*walls())
    assert "shape" in rules.text()
    assert rules.score(*walls(seed=1)) > 0.9


def test_missing_targets_are_left_out_of_a_score():
    x, y = walls()
    tree = qf.ClusteringTree(max_depth=2).fit(x, y.force_kN)
    assert tree.score(x, y.force_kN.mask(x.noise > 0)) == tree.score(
        x[x.noise <= 0], y.force_kN[x.noise <= 0]
    )


def test_predict_reads_booleans_and_remarks_on_unseen_labels(quakefit, tmp_path):
    x, _ = walls()
    qf.ClusteringTree().fit(x.assign(noise=x.noise > 0), 5 * (x.noise > 0)).save(
        tmp_path / "m.json"
    )
    (tmp_path / "t.csv").write_text(
        "length_mm,shape,noise,prediction\n1,T,TRUE,9\n1,flanged,False,9"
    )
    result = quakefit("predict", tmp_path / "m.json", tmp_path / "t.csv")
    assert result.stdout.splitlines()[0].endswith("earlier_prediction,prediction")
    assert [line[-5:] for line in result.stdout.splitlines()[1:]] == ["9,5.0", "9,0.0"]
    assert "in 1 row, shape has a label that the model never met, such as 'T'" in result.stderr


@pytest.mark.parametrize("kind", [qf.ClusteringTree, qf.ClusteringForest, qf.RuleEnsemble])
def test_the_python_export_predicts_the_same(kind, quakefit, tmp_path):
    x, y = walls()
    model = kind(random_state=0).fit(x, y)
    model.save(tmp_path / "m.json")
    (tmp_path / "m.py").write_text(quakefit("show", tmp_path / "m.json", "--as", "python").stdout)
    x = x.mask(np.random.default_rng(0).random(x.shape) < 0.1)
    assert runpy.run_path(tmp_path / "m.py")["predict"](x) == pytest.approx(model.predict(x))


@pytest.mark.parametrize(
    "given", [{"max_depth": -1}, {"max_features": 1.5}, {"thresholds": "mid"}, {"bootstrap": "yes"}]
)
def test_a_bad_parameter_is_named(given):
    with pytest.raises(qf.InputError, match=f"The {next(iter(given))!r} parameter .* must be"):
        qf.ClusteringForest(**given).fit([[1], [2]], [1, 2])
