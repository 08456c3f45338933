"""A tree, forest or rule set as a Python module that needs only NumPy."""

from typing import Any

_HEAD = '''"""A model from quakefit."""

import numpy as np

MODEL = {model!r}
CLASSES = MODEL.get("classes", [[]] * len(MODEL["targets"]))


def predict(table):
    """`table` is a DataFrame, or a mapping from each input's name to its values. A missing value,
    or a label that the model never met, is NaN."""
    predicted = [
        np.array(classes, dtype=object)[part.round(12).argmax(axis=1)] if classes else part[:, 0]
        for classes, part in zip(CLASSES, predict_proba(table))
    ]
    return predicted[0] if len(predicted) == 1 else np.column_stack(predicted)


def predict_proba(table):
    """For each target, [row, class] of probabilities, or [row, 1] of a numeric one's values."""
    inputs = MODEL["inputs"]
    x = np.column_stack([_coded(table[spec["name"]], spec["categories"]) for spec in inputs])
    return np.split(_values(x), np.cumsum([len(classes) or 1 for classes in CLASSES])[:-1], axis=1)


def _coded(values, labels):
    if not labels:
        return np.asarray(values, dtype=float)
    codes = {{label.removesuffix(".0"): code for code, label in enumerate(labels)}}
    return np.array([codes.get(str(each).strip().removesuffix(".0"), np.nan) for each in values])

'''
_TREES = """
def _values(x):
    total = np.zeros((len(x), len(MODEL["trees"][0]["values"])))
    for tree in MODEL["trees"]:
        inputs, leaves = MODEL["inputs"], np.transpose(tree["values"])
        nominal = [n for n, at in enumerate(tree["column"]) if at >= 0 and inputs[at]["categories"]]
        sets, pending = dict(zip(nominal, tree["sets"])), [(0, np.arange(len(x)), np.ones(len(x)))]
        while pending:
            node, rows, shares = pending.pop()
            column, child = tree["column"][node], tree["child"][node]
            if column < 0:
                total[rows] += shares[:, None] * leaves[child]
                continue
            tested = x[rows, column]
            yes = np.isin(tested, sets[node]) if node in sets else tested > tree["threshold"][node]
            # A row with no value goes down both sides, as the training rows did.
            yes = np.where(np.isnan(tested), tree["weight"][child] / tree["weight"][node], yes)
            for side, part in ((child, shares * yes), (child + 1, shares * (1 - yes))):
                if part.any():
                    pending.append((side, rows[part > 0], part[part > 0]))
    return total / len(MODEL["trees"])"""
_RULES = """
def _values(x):
    relations = {">": np.greater, "<=": np.less_equal, "in": np.isin}
    total = np.tile(MODEL["baseline"], (len(x), 1))
    for rule in MODEL["rules"]:
        fires = np.ones(len(x), bool)
        for test in rule["conditions"]:
            fires &= relations[test["relation"]](x[:, test["column"]], test["bound"])
        total[fires] += rule["weight"] * np.array(rule["values"])
    return total"""


def python_module(content: dict[str, Any]) -> str:
    """From `TreeModel.to_dict`."""
    return _HEAD.format(model=content) + (_RULES if content["kind"] == "rules" else _TREES)
