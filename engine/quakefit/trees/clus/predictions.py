"""The `.pred.arff` files: each row's keys and targets, and then what each model says of it."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from quakefit.base.tables.arff import quoted
from quakefit.trees.clus.data import Data
from quakefit.trees.clus.learning import Model
from quakefit.trees.clus.report import in_full
from quakefit.trees.forest import LEAF, Forest
from quakefit.trees.rules import RuleSet
from quakefit.trees.schema import Column
from quakefit.trees.targets import decided, spans


def parts_used(model: Model, x: np.ndarray) -> list[str]:
    """For each row, the numbers of the leaves that it reaches, or of the rules that fire."""
    if not isinstance(model, Forest):
        x = np.asfortranarray(x)
        first = [np.ones(len(x), np.bool_)] if isinstance(model, RuleSet) else []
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
    targets = data.targets
    kinds = [
        f"{{{','.join(map(quoted, classes))}}}" if classes else "numeric" for _, classes in targets
    ]
    declared += [(target.name, kind) for target, kind in zip(targets, kinds, strict=True)]
    cells = [[quoted(key) for key in column] for column in data.keys.T] + _cells(targets, data.y)
    for model, used in parts.items():
        declared += [(f"{model}-p-{t.name}", kind) for t, kind in zip(targets, kinds, strict=True)]
        cells += _cells(targets, values[model])
        for (name, classes), span in zip(targets, spans(targets), strict=True):
            if classes:
                declared += [(f"{model}-p-{name}-{label}", "numeric") for label in classes]
                cells.append(_numbers(values[model][:, span]))
        declared.append((f"{model}-models", "string"))
        cells.append([f'"{part}"' for part in used])
    yield f"@RELATION {quoted(f'{data.relation}-predictions', always=True)}\n"
    yield from (f"@ATTRIBUTE {quoted(name):64} {kind}" for name, kind in declared)
    yield "\n@DATA"
    yield from map(",".join, zip(*cells, strict=True))


def _cells(targets: Sequence[Column], values: np.ndarray) -> list[list[str]]:
    """For each target, its numbers or its likeliest classes."""
    return [
        [quoted(classes[int(code)]) if code == code else "?" for code in column.tolist()]
        if classes
        else _numbers(column[:, None])
        for (_, classes), column in zip(targets, decided(targets, values).T, strict=True)
    ]


def _numbers(values: np.ndarray) -> list[str]:
    return [",".join(in_full(v) if v == v else "?" for v in row) for row in values.tolist()]
