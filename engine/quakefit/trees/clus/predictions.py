"""The `.pred.arff` files: each row's keys and targets, and then what each model says of it."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from quakefit.base.tables.arff import quoted
from quakefit.trees.clus.data import Data
from quakefit.trees.clus.learning import Model
from quakefit.trees.clus.report import in_full
from quakefit.trees.forest import LEAF, Forest
from quakefit.trees.rules import RuleSet


def parts_used(model: Model, x: np.ndarray) -> list[str]:
    """For each row, the numbers of the leaves that it reaches, or of the rules that fire."""
    if not isinstance(model, Forest):
        x, first = np.asfortranarray(x), [np.ones(len(x), np.bool_)] * isinstance(model, RuleSet)
        fires = np.array([*first, *(rule.fires(x) for rule in model.rules)]).reshape(-1, len(x))
        return ["+".join(map(str, np.flatnonzero(row) + 1)) for row in fires.T]
    if model.size > 1:  # Clus does not number a forest's leaves
        return ["+".join("0" * model.size)] * len(x)
    return [
        str(leaf + 1) if leaf >= 0 else "+".join(map(str, _leaves(model, row)))
        for leaf, row in zip(model.leaves(x).tolist(), x, strict=True)
    ]


def _leaves(tree: Forest, row: np.ndarray) -> Iterator[int]:
    pending = [0]
    while pending:
        threshold, column, child = tree.nodes[node := pending.pop()].item()
        if column == LEAF:
            yield child + 1
        elif math.isnan(value := row[column]):
            pending += [child + 1, child]
        else:
            passes = value in tree.subset(node) if math.isnan(threshold) else value > threshold
            pending.append(child + (not passes))


def prediction_lines(
    data: Data, values: Mapping[str, np.ndarray], parts: Mapping[str, list[str]]
) -> Iterator[str]:
    """`values` and `parts` are by model. Only the models in `parts` are written."""
    declared = [(data.attributes[i].name, "key") for i in data.key]
    declared += [(target, "numeric") for target in data.targets]
    cells = [[quoted(key) for key in column] for column in data.keys.T] + [_numbers(data.y)]
    for model, own in parts.items():
        declared += [(f"{model}-p-{target}", "numeric") for target in data.targets]
        declared.append((f"{model}-models", "string"))
        cells += [_numbers(values[model]), [f'"{part}"' for part in own]]
    yield f"@RELATION {quoted(f'{data.relation}-predictions', always=True)}\n"
    yield from (f"@ATTRIBUTE {quoted(name):64} {kind}" for name, kind in declared)
    yield "\n@DATA"
    yield from map(",".join, zip(*cells, strict=True))


def _numbers(values: np.ndarray) -> list[str]:
    return [",".join(in_full(v) if v == v else "?" for v in row) for row in values.tolist()]
