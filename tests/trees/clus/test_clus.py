"""`quakefit clus` on simulated files."""

import re

import numpy as np
import pytest

import quakefit as qf
from naive import trees as naive
from quakefit.base.tables.arff import read_arff
from quakefit.trees.clus.data import folds_of_rows, share_of_rows
from support.samples import simulated

SIZES = [3, 0, 0, 0, 0]
SETTINGS = """[Data]
File = train.arff
TestSet = test.arff  % held out

[Attributes]
Key = 1
Target = 7-9

[Output]
WritePredictions = {Train, Test}
"""
FIRE = """[Tree]
ConvertToRules = AllNodes
[Constraints]
MaxDepth = 3
[Ensemble]
Iterations = 30
EnsembleMethod = RForest
EnsembleRandomDepth = Yes
[Rules]
CoveringMethod = RulesFromTree
PredictionMethod = GDOptimized
OptGDMaxIter = 5000
OptGDMaxNbWeights = 20
OptGDEarlyStopAmount = 0.333
OptGDGradTreshold = 0
OptGDNbOfTParameterTry = 3
OptRuleWeightThreshold = 0
"""
TRAIN, TEST = simulated(0, sizes=SIZES), simulated(1, 30, gaps=0.05, sizes=SIZES)


def arff(x, y):
    head = ["@relation walls", "@attribute id string", "@attribute shape {r,b,f}"]
    head += [f"@attribute {name} numeric" for name in ("a", "b", "c", "d", "t0", "t1", "t2")]
    rows = [
        [f"'w {i}'", "?" if np.isnan(row[0]) else "rbf"[int(row[0])], *map(str, row[1:])]
        for i, row in enumerate(np.hstack([x, y]).tolist())
    ]
    return "\n".join([*head, "@data", *(",".join(row).replace("nan", "?") for row in rows)])


@pytest.fixture
def clus(quakefit, tmp_path):
    (tmp_path / "train.arff").write_text(arff(*TRAIN))
    (tmp_path / "test.arff").write_text(arff(*TEST))

    def run(extra="", *flags, settings=SETTINGS):
        (tmp_path / "run.s").write_text(settings + extra)
        return quakefit("clus", *flags, tmp_path / "run.s")

    return run


@pytest.fixture
def predicted(tmp_path):
    def read(model="Original", part="test"):
        table = read_arff(tmp_path / f"run.{part}.pred.arff").table
        return np.column_stack([table.numbers(f"{model}-p-t{i}") for i in range(3)])

    return read


def test_a_tree_its_errors_and_its_print(clus, predicted, tmp_path):
    clus("[Tree]\nFTest = 0.02\nConvertToRules = Leaves", "--save", tmp_path / "run.model.json")
    twin = naive.grow(*TRAIN, sizes=SIZES, level=0.02)
    np.testing.assert_allclose(predicted(), [naive.predict(twin, row) for row in TEST[0]])
    np.testing.assert_array_equal(predicted("Rules-Pruned", "train"), predicted("Pruned", "train"))
    assert read_arff(tmp_path / "run.test.pred.arff").table.texts("id")[1] == "w 1"

    out = (tmp_path / "run.out").read_text()
    stated = re.search(r"Testing error.*?Original +: \[(.*?)\]", out, re.DOTALL)[1].split(",")
    np.testing.assert_allclose(
        np.array(stated, float), abs(predicted() - TEST[1]).mean(0), atol=1e-4
    )
    assert re.search(r"\n\+--yes: .*\n\|       \+--yes: ", out)
    assert re.search(r"\+--no:  \[[-\d.]+,[-\d.]+,[-\d.]+\]: \d+\n", out)
    x = dict(
        zip(
            ["shape", *"abcd"],
            [np.array(list("rbf"))[TRAIN[0][:, 0].astype(int)], *TRAIN[0].T[1:]],
            strict=True,
        )
    )
    saved = qf.load_model(tmp_path / "run.model.json")
    np.testing.assert_array_equal(saved.predict(x), predicted("Pruned", "train"))


def test_spellings_and_the_echoed_settings_give_the_same_run(clus, predicted, tmp_path):
    clus()
    first, out = predicted("Pruned"), (tmp_path / "run.out").read_text()
    plus = SETTINGS.replace("{Train, Test}", "[Test, Train]").lower().replace("\n", "\r\n")
    for settings in (plus, out[out.index("[General]") : out.index("Run: 01")]):
        (tmp_path / "run.test.pred.arff").unlink()
        assert clus(settings=settings).stderr == ""
        np.testing.assert_array_equal(predicted("Pruned"), first)


def test_an_ensemble_needs_its_flag(clus, predicted, tmp_path):
    ensemble = "[Ensemble]\nEnsembleMethod = RForest\nOOBestimate = Yes\nFeatureRanking = Yes\n"
    assert "[Ensemble] has no effect, because -forest" in clus(ensemble).stderr
    single = abs(predicted() - TEST[1]).mean()
    assert clus(ensemble + "Iterations = 100", "-forest").stderr == ""
    assert abs(predicted() - TEST[1]).mean() < single
    assert "Forest with 100 models" in (tmp_path / "run.out").read_text()
    assert "Out-of-bag error" in (tmp_path / "run.oob").read_text()
    assert len((tmp_path / "run.fimp").read_text().splitlines()) == 5


@pytest.mark.parametrize(
    "extra",
    [
        "[General]\nRandomSeed = 5",
        "[Model]\nMinimalWeight = 5",
        "[Model]\nMinimalNumberExamples = 5",
        "[Attributes]\nClustering = 2-9",
        "[Attributes]\nDisable = 3",
        "[Attributes]\nDescriptive = 2,4-5",
        "[Attributes]\nWeights = 1",
        "[Attributes]\nClusteringWeights = [1,1,1,1,1,1,9,1,0]",
        "[Constraints]\nMaxDepth = 2",
        "[Tree]\nSplitPosition = Middle",
        "[Data]\nPruneSet = 0.3",
        *(f"[Ensemble]\nEnsembleMethod = {m}" for m in ("RForest", "RSubspaces", "BagSubspaces")),
        "[Ensemble]\nBagSize = 20",
    ],
)
def test_each_setting_has_an_effect(clus, predicted, extra):
    clus("", "-forest")
    plain = predicted()
    assert clus(extra, "-forest").exit_code == 0
    assert abs(predicted() - plain).max() > 0.1


def test_size_limits_and_pruning_sets(clus, predicted):
    clus("[Constraints]\nMaxSize = 7")
    assert len(np.unique(predicted("Pruned", "train"), axis=0)) == 4
    clus("[Data]\nPruneSet = test.arff")
    assert ((predicted("Pruned") - TEST[1]) ** 2).sum() < ((predicted() - TEST[1]) ** 2).sum()


def test_rules(clus, predicted, tmp_path):
    assert clus(FIRE, "-rules").exit_code == 0
    assert ((predicted("Rules") - TEST[1]) ** 2 / TEST[1].var(axis=0)).mean() < 0.7
    assert 5 < (tmp_path / "run.out").read_text().count("Rule weight") <= 21


def test_cross_validation_and_a_test_share(clus, predicted):
    clus("[Data]\nXVal = 7", "-xval")
    (x, y), folds = TRAIN, folds_of_rows(60, 7, 0)
    assert sorted(np.bincount(folds)) == [8, 8, 8, 9, 9, 9, 9]
    twin = naive.grow(x[folds != 3], y[folds != 3], sizes=SIZES)
    np.testing.assert_allclose(
        predicted()[folds == 3], [naive.predict(twin, r) for r in x[folds == 3]]
    )
    clus(settings=SETTINGS.replace("test.arff", "0.25"))
    aside = share_of_rows(60, 0.25)
    twin = naive.grow(x[~aside], y[~aside], sizes=SIZES)
    assert aside.sum() == 15
    np.testing.assert_allclose(predicted(), [naive.predict(twin, row) for row in x[aside]])


@pytest.mark.parametrize(
    ("extra", "said"),
    [
        ("[Tree]\nPruningMethod = CartVSB", "line 12: PruningMethod = CartVSB is not supported"),
        ("[Tree]\nFTest = [0.01, 0.05]", "line 12: FTest = [0.01, 0.05] is not supported"),
        ("[Tree]\nBinarySplit = No", "line 12: BinarySplit = No is not supported. Use Yes"),
        ("[Tree]\nFTset = 0.05", "line 12: FTset is not a supported setting of [Tree]"),
        ("[Tree]\nMaxDepth = 3", "Move it to [Constraints]"),
        ("[Beam]\nBeamWidth = 3", "line 11: the section [Beam] is not supported"),
        ("[Tree]\nFTest", "line 12: 'FTest' is not `Key = value`"),
        ("[Data]\nFile = x.arff", "line 12: File is already set on line 2"),
        ("[Data]\nPruneSet = x.arff", "line 12: PruneSet = x.arff: there is no"),
        ("[Attributes]\nDescriptive = 2-12", "has only 9 attributes"),
        ("[Rules]\nOptAddLinearTerms = Yes", "OptAddLinearTerms = Yes is not supported"),
    ],
)
def test_a_bad_setting_is_refused_by_name_and_line(clus, tmp_path, extra, said):
    result = clus(extra)
    assert result.exit_code == 2
    assert "run.s" in result.stderr
    assert said in result.stderr
    assert not (tmp_path / "run.out").exists()


def test_unsupported_modes_are_refused(clus):
    assert "CoveringMethod is Standard by default" in clus("", "-rules").stderr
    nominal = SETTINGS.replace("7-9", "2")
    assert "numeric targets alone" in clus(FIRE, "-rules", settings=nominal).stderr
    assert "for numeric targets" in clus("[Tree]\nPruningMethod = M5", settings=nominal).stderr
    assert "for nominal targets" in clus("[Tree]\nPruningMethod = C4.5").stderr
    assert "nominal clustering columns" in clus("[Tree]\nHeuristic = Gain").stderr


def test_a_nominal_target_is_classified_by_information_gain(clus, tmp_path):
    settings = SETTINGS.replace("7-9", "2")
    assert clus("", "--save", tmp_path / "m.json", settings=settings).exit_code == 0
    table = read_arff(tmp_path / "run.test.pred.arff").table
    rows, new = np.hstack(TRAIN), np.hstack(TEST)
    twin = naive.grow(rows[:, 1:], rows[:, :1] == [0, 1, 2], rows[:, :1], impurity=naive.entropy)
    expected = np.array([naive.predict(twin, row) for row in new[:, 1:]])
    found = np.column_stack([table.numbers(f"Original-p-shape-{label}") for label in "rbf"])
    np.testing.assert_allclose(found, expected, atol=1e-9)
    assert table.texts("Original-p-shape") == ["rbf"[i] for i in expected.round(12).argmax(axis=1)]
    assert qf.load_model(tmp_path / "m.json").predict(new[:, 1:]).tolist() == table.texts(
        "Pruned-p-shape"
    )
    known = ~np.isnan(new[:, 0])
    accuracy = np.mean(expected.round(12).argmax(axis=1)[known] == new[known, 0])
    assert f"Accuracy: {accuracy:.6g}" in (tmp_path / "run.out").read_text()


@pytest.mark.parametrize(
    ("extra", "flags"),
    [
        ("[Ensemble]\nOOBestimate = Yes\nFeatureRanking = Yes", ["-forest"]),
        ("[Tree]\nConvertToRules = Leaves\n[Constraints]\nMaxSize = 9", ["-xval"]),
    ],
)
def test_nominal_and_numeric_targets_together(clus, tmp_path, extra, flags):
    assert clus(extra, *flags, settings=SETTINGS.replace("7-9", "2,7")).exit_code == 0
    table, out = (
        read_arff(tmp_path / "run.test.pred.arff").table,
        (tmp_path / "run.out").read_text(),
    )
    shares = [table.numbers(f"Original-p-shape-{label}") for label in "rbf"]
    np.testing.assert_allclose(np.sum(shares, axis=0), 1)
    assert (
        np.corrcoef(table.numbers("Original-p-t0"), np.nan_to_num(table.numbers("t0")))[0, 1] > 0.3
    )
    assert "Accuracy" in out and "Mean absolute error" in out


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("'w 0',b", "'w 0',z", "line 12: 'z' is not among the values of shape"),
        ("'w 0',b,", "'w 0',b,x", "line 12, a: 'x"),
        ("attribute c ", "attribute e ", "line 6: e (numeric) stands where"),
    ],
)
def test_bad_data_is_refused_by_line(clus, tmp_path, old, new, said):
    text = re.sub("'w 0',.", "'w 0',b", arff(*TEST))
    (tmp_path / "test.arff").write_text(text.replace(old, new))
    assert f"test.arff, {said}" in clus().stderr
