"""Trees and rules as JSON data. Kernels check no index, so a file is checked in full on reading."""

from typing import Any

import numpy as np

from quakefit.base import saved
from quakefit.base.saved import INTEGER, NUMBER, TEXT, array, check_shape, damaged, listed, record
from quakefit.trees.forest import LEAF, NODE, Forest, joined
from quakefit.trees.rules import Condition, Rule, RuleSet
from quakefit.trees.schema import COLUMNS_SCHEMA, Column, category_counts, columns_from_dict
from quakefit.trees.targets import spans

FORMAT_VERSION = 2  # which adds "classes". A model with none is still saved as version 1
KINDS = ("tree", "forest", "rules")
_HEAD = record(
    inputs=COLUMNS_SCHEMA,
    targets=listed(TEXT, least=1),
    classes=saved.optional(listed(listed(TEXT))),
)
_TREE = record(
    **dict.fromkeys(("column", "child", "threshold", "weight"), array(None)),
    sets=listed(listed(INTEGER)),
    values=array(None, None),
)
_CONDITION = record(column=INTEGER, relation=saved.one_of(">", "<=", "in"), bound=saved.ANY)
_RULE = record(conditions=listed(_CONDITION), values=array(None), weight=NUMBER, covered=NUMBER)


def learner_dict(learner: Forest | RuleSet) -> tuple[str, dict[str, Any]]:
    """The model's kind, and the keys that belong to that kind."""
    if isinstance(learner, RuleSet):
        rules = [
            {
                "conditions": [condition._asdict() for condition in rule.conditions],
                "values": rule.values.tolist(),
                "weight": rule.weight,
                "covered": rule.covered,
            }
            for rule in learner.rules
        ]
        return "rules", {"baseline": learner.baseline.tolist(), "rules": rules}
    trees = [_tree_dict(learner.part(index, index + 1)) for index in range(learner.size)]
    return "tree" if learner.size == 1 else "forest", {"trees": trees}


def _tree_dict(tree: Forest) -> dict[str, Any]:
    thresholds = tree.nodes["threshold"]
    return {
        "column": tree.nodes["column"].tolist(),
        "threshold": np.nan_to_num(thresholds).tolist(),
        "child": tree.nodes["child"].tolist(),
        "weight": tree.weights.tolist(),
        "sets": [tree.subset(node) for node in np.flatnonzero(np.isnan(thresholds)).tolist()],
        "values": tree.values.T.tolist(),
    }


def read_parts(content: Any) -> tuple[tuple[Column, ...], tuple[Column, ...], Forest | RuleSet]:
    """The descriptive columns, the targets and the learner."""
    saved.check_version(content, KINDS, FORMAT_VERSION)
    head = saved.validated(_HEAD, content)
    columns, classes = columns_from_dict(head["inputs"]), head["classes"]
    if classes is not None and (len(classes) != len(head["targets"]) or head["kind"] == "rules"):
        raise damaged('"classes" do not suit its targets')
    labels = map(tuple, classes or [()] * len(head["targets"]))
    targets, counts = tuple(map(Column, head["targets"], labels)), category_counts(columns)
    width = spans(targets)[-1].stop
    if head["kind"] == "rules":
        checked = saved.validated(record(baseline=array(width), rules=listed(_RULE)), content)
        rules = [_rule(rule, counts, width) for rule in checked["rules"]]
        return columns, targets, RuleSet(checked["baseline"], rules)
    trees = saved.validated(record(trees=listed(_TREE, least=1)), content)["trees"]
    return columns, targets, joined([_tree(tree, counts, width) for tree in trees])


def _codes(codes: object, count: int) -> tuple[int, ...]:
    if not isinstance(codes, list | tuple) or any(c not in range(count) for c in codes):
        raise damaged("a test names a category that its column lacks")
    return tuple(map(int, codes))


def _tree(checked: dict[str, Any], counts: np.ndarray, targets: int) -> Forest:
    size = len(checked["column"])
    columns, children, thresholds, weights = (
        check_shape(checked, key, (size,)) for key in ("column", "child", "threshold", "weight")
    )
    inner = np.flatnonzero(columns != LEAF)
    if not (
        size == 2 * len(inner) + 1
        and np.isin(columns[inner], np.arange(len(counts))).all()
        and np.array_equal(np.sort(children[inner]), np.arange(1, size, 2))
        and np.array_equal(np.sort(children[columns == LEAF]), np.arange(len(inner) + 1))
        and (children[inner] > inner).all()
        and (weights > 0).all()
    ):
        raise damaged("the nodes of a tree do not fit together")
    nodes = np.empty(size, NODE)
    nodes["column"], nodes["child"], nodes["threshold"] = columns, children, thresholds
    nominal, sets = inner[counts[nodes["column"][inner]] > 0], checked["sets"]
    if len(sets) != len(nominal):
        raise damaged('"sets" does not have one entry for each nominal test')
    members = np.zeros((size, counts.max()), np.bool_)
    for node, codes in zip(nominal, sets, strict=True):
        members[node, list(_codes(codes, counts[nodes["column"][node]]))] = True
    nodes["threshold"][nominal] = np.nan
    values = check_shape(checked, "values", (targets, len(inner) + 1)).T.copy()
    bits = np.packbits(members, axis=1, bitorder="little")
    return Forest(nodes, weights, bits, values, np.array([0, len(values)]))


def _rule(checked: dict[str, Any], counts: np.ndarray, targets: int) -> Rule:
    conditions = []
    for test in checked["conditions"]:
        column, relation = test["column"], test["relation"]
        if column not in range(len(counts)):
            raise damaged("a rule tests a column that the model lacks")
        if (relation == "in") != bool(counts[column]):
            raise damaged(f"{relation!r} is no test for its column")
        if counts[column]:
            conditions.append(Condition(column, "in", _codes(test["bound"], counts[column])))
        else:
            bound = saved.validated(record(bound=NUMBER), test)["bound"]
            conditions.append(Condition(column, relation, bound))
    values = check_shape(checked, "values", (targets,))
    return Rule(tuple(conditions), values, checked["weight"], checked["covered"])
