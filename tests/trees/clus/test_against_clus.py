"""Against the stored output of Clus 2.12."""

import re

import numpy as np
import pytest

from quakefit.base.tables.arff import read_arff
from quakefit.trees.clus.run import run_clus

TREES = [f"{name}/tree" for name in ("edm", "jura", "sf1", "slump", "walls161")]
TREES += [f"{name}/tree_clusterall" for name in ("jura", "slump", "walls161")]
TREES += [f"{name}/{run}" for name in ("jura", "walls161") for run in ("ftest05", "m5", "m5multi")]
FORESTS = ["jura/forest100", "slump/forest100"]


@pytest.fixture
def both(shared_data, tmp_path):
    """Runs a settings file. Gives a function from a suffix to quakefit's file and Clus's."""

    def run(name, mode="tree"):
        settings = shared_data / "clus" / f"{name}.s"
        run_clus(settings, mode, output=tmp_path, remark=lambda _: None)
        return lambda suffix: [
            folder / (settings.stem + suffix) for folder in (tmp_path, settings.parent)
        ]

    return run


@pytest.mark.parametrize("name", [*TREES, *FORESTS, "walls161/appendixA_noflag"])
def test_the_same_predictions_errors_and_print(both, name):
    files = both(name, "forest" if name in FORESTS else "tree")
    folder, theirs = (read_arff(path) for path in files(".test.pred.arff"))
    assert [a[:2] for a in folder.attributes] == [a[:2] for a in theirs.attributes]
    for column, kind, *_ in folder.attributes:
        if kind == "numeric":
            values = folder.table.numbers(column), theirs.table.numbers(column)
            np.testing.assert_allclose(*values, rtol=0, atol=1e-9)
        else:
            assert folder.table.texts(column) == theirs.table.texts(column)
    if "appendix" not in name:  # Clus rounds some thresholds in rules, and not others
        folder, theirs = (path.read_text().split("Model information")[1] for path in files(".out"))
        assert folder == theirs


def parsed(lines):
    """A printed tree as (test, yes, no), or a leaf's weight."""
    text = re.sub(r"^[| ]*\+--\w+: +", "", next(lines))
    return float(text.split(": ")[1]) if text[0] == "[" else (text, parsed(lines), parsed(lines))


def weight(node):
    return weight(node[1]) + weight(node[2]) if isinstance(node, tuple) else node


def test_trees_part_only_where_shares_of_rows_add_up_to_the_minimum_weight(both):
    """Clus's sum can fall short of 2 by rounding, and it then passes over the best test."""
    texts = (path.read_text().split("*\n\n")[-1] for path in both("scpf/tree")(".out"))
    pending, partings = [tuple(parsed(iter(text.splitlines())) for text in texts)], 0
    for folder, theirs in pending:
        if isinstance(folder, tuple) and isinstance(theirs, tuple) and folder[0] == theirs[0]:
            pending += zip(folder[1:], theirs[1:], strict=True)
        elif folder != theirs:
            partings += 1
            assert min(weight(folder[1]), weight(folder[2])) == 2, (folder, theirs)
    assert 0 < partings < 10 < 400 < len(pending)


@pytest.mark.parametrize(
    ("name", "mode", "model", "allowed"),
    [
        ("jura/fire", "rules", "Rules", 1.05),
        ("walls161/forest100", "forest", "Original", 1.02),
        ("walls161/appendixA_forest", "forest", "Original", 1.02),
    ],
)
def test_ensembles_are_as_accurate(both, name, mode, model, allowed):
    pattern = rf"Testing error.*?Weighted root.*?{model} +: \[.*?\]: ([\d.]+)"
    texts = (path.read_text() for path in both(name, mode)(".out"))
    folder, theirs = (float(re.search(pattern, text, re.DOTALL)[1]) for text in texts)
    assert folder < allowed * theirs
