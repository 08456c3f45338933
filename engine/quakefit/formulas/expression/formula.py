"""A multi-gene formula: what it predicts, how it prints and how it is saved. Needs only NumPy."""

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass
from dataclasses import field as attribute
from functools import reduce
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.files import write_json
from quakefit.base.names import find_name
from quakefit.base.saved import check_version, damaged, field, numbers
from quakefit.formulas.expression import trees
from quakefit.formulas.expression.operators import OPERATORS, Binding
from quakefit.formulas.expression.trees import Call, Tree

if TYPE_CHECKING:
    import pandas as pd

FORMAT_VERSION = 1
_OWN_KEYS = (
    "kind",
    "format_version",
    "target",
    "text",
    "complexity",
    "inputs",
    "intercept",
    "genes",
)
SLACK = 0.05  # of an input's range, by which it may be passed with no warning
_DEEPEST_TREE = 64  # keeps a damaged file from exhausting Python's stack


class Gene(NamedTuple):
    weight: float
    tree: Tree


@dataclass(frozen=True)
class Formula:
    """target = intercept + Σ weight·tree, as in the paper's Fig. 6.

    `ranges` holds the least and greatest training value of each input that the genes use.
    """

    target: str
    intercept: float
    genes: tuple[Gene, ...]
    ranges: Mapping[str, tuple[float, float]]
    evidence: Mapping[str, Any] = attribute(default_factory=dict, compare=False)  # see `evidence`

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that `predict` needs."""
        return tuple(self.ranges)

    @property
    def complexity(self) -> int:
        """Expressional complexity. The weights, the intercept and their sum cost nothing."""
        return sum(trees.complexity(gene.tree) for gene in self.genes)

    @property
    def length(self) -> int:
        """The genes' nodes, and two more for each gene's weight and sign."""
        return sum(len(trees.depths(gene.tree)) + 2 for gene in self.genes)

    def predict(self, table: "pd.DataFrame | Mapping[str, Any]") -> np.ndarray:
        """Float64 predictions, shape (rows,). A single number stands for a constant column."""
        columns = {name: _column(table, name) for name in self.inputs}
        shapes = [np.shape((columns or table)[name]) for name in columns or table]
        try:
            total = np.zeros(np.broadcast_shapes((1,), *shapes))
        except ValueError:
            raise InputError("The columns differ in length. Give each a value per row.") from None
        with np.errstate(all="ignore"):
            for weight, tree in self.genes:
                total += weight * trees.evaluate(tree, columns)
            return total + self.intercept

    def outside(self, table: "pd.DataFrame | Mapping[str, Any]") -> dict[str, np.ndarray]:
        """For each input, the rows in which it is past its training range by over 5% of it."""
        flags = {}
        for name, (low, high) in self.ranges.items():
            values, slack = _column(table, name), SLACK * (high - low)
            # A formula may have a pole at zero, however near the range.
            turned = np.sign(values) != np.sign(low) if low * high > 0 else False
            flags[name] = (values < low - slack) | (values > high + slack) | turned
        return flags

    def extrapolating(self, table: "pd.DataFrame | Mapping[str, Any]") -> np.ndarray:
        return reduce(
            np.logical_or, self.outside(table).values(), ~np.isfinite(self.predict(table))
        )

    def interval(self, predicted: np.ndarray, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """Bounds for a new row of a new group, taking the held-out residuals to be normal."""
        if not 0 < level < 1:
            raise InputError(f"A level is between 0 and 1, such as 0.95, not {level}.")
        reach = NormalDist().inv_cdf((1 + level) / 2) * self.scatter
        return predicted - reach, predicted + reach

    def exceedance(self, predicted: np.ndarray, limit: float) -> np.ndarray:
        """The probability that the target is above `limit`, on the same assumption."""
        if math.isnan(limit):
            raise InputError("A limit must be a number.")
        reduced = (limit - predicted) / (math.sqrt(2) * self.scatter or 1e-300)
        return np.vectorize(math.erfc, otypes=[float])(reduced) / 2

    @property
    def scatter(self) -> float:
        if "scatter" not in self.evidence:
            raise InputError("The formula has no held-out residuals, and so no intervals.")
        # The search chose by its validation rows, so on few groups they flatter it.
        test = self.evidence.get("test")
        tested = _number(test, "rmse") if isinstance(test, dict) and test.get("rmse") else 0.0
        return max(_number(self.evidence["scatter"], "total"), tested)

    def save(self, path: str | os.PathLike[str]) -> None:
        write_json(Path(path), self.to_dict())

    def text(self) -> str:
        """The equation, with every number exactly as `predict` uses it."""
        terms = [(weight, _factor_text(tree)) for weight, tree in self.genes]
        if self.intercept or not terms:
            terms.append((self.intercept, ""))
        (first, factor), *others = terms
        return f"{trees.name_text(self.target)} = {trees.number_text(first)}{factor}" + "".join(
            f" {'-' if number < 0 else '+'} {trees.number_text(abs(number))}{factor}"
            for number, factor in others
        )

    def to_dict(self) -> dict[str, Any]:
        """Plain JSON data. `text` and `complexity` are for people, and are not read back."""
        return {
            "kind": "formula",
            "format_version": FORMAT_VERSION,
            "target": self.target,
            "text": self.text(),
            "complexity": self.complexity,
            "inputs": [
                {"name": name, "min": low, "max": high} for name, (low, high) in self.ranges.items()
            ],
            "intercept": self.intercept,
            "genes": [{"weight": weight, "tree": _tree_dict(tree)} for weight, tree in self.genes],
            **self.evidence,
        }

    @classmethod
    def from_dict(cls, content: object) -> "Formula":
        """The formula that `to_dict` saved. Its other keys are its evidence."""
        check_version(content, ["formula"], FORMAT_VERSION)
        genes = tuple(
            Gene(_number(gene, "weight"), _read_tree(field(gene, "tree", Mapping), 1))
            for gene in field(content, "genes", list)
        )
        ranges = _read_ranges(field(content, "inputs", list))
        for gene in genes:
            if unlisted := trees.inputs_of(gene.tree) - set(ranges):
                raise damaged(f'{min(unlisted)!r} is not among its "inputs"')
        target, intercept = field(content, "target", str), _number(content, "intercept")
        assert isinstance(content, Mapping)
        evidence = {key: value for key, value in content.items() if key not in _OWN_KEYS}
        return cls(target, intercept, genes, ranges, evidence)


def _factor_text(tree: Tree) -> str:
    """What follows a gene's weight: "*x", or "/x" for 1/x."""
    text = trees.tree_text(tree, Binding.PRODUCT)
    return text[1:] if text.startswith("1/") else "*" + text


def _column(table: Any, name: str) -> np.ndarray:
    heading = name if name in table else find_name(name, list(map(str, table)))
    if heading is None:
        raise InputError(f"The formula needs a column named {name!r}. Add it to the table.")
    try:
        values = np.asarray(table[heading], dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"Column {name!r} holds something other than numbers.") from None
    if values.ndim > 1:
        raise InputError(f"{name!r} names more than one column. Keep one of them.")
    return values


def _tree_dict(tree: Tree) -> dict[str, Any]:
    if isinstance(tree, Call):
        return {"operator": tree.operator, "arguments": [_tree_dict(a) for a in tree.arguments]}
    return {"input": tree} if isinstance(tree, str) else {"constant": tree}


def _read_tree(node: object, depth: int) -> Tree:
    if depth > _DEEPEST_TREE:
        raise damaged(f"a tree is more than {_DEEPEST_TREE} levels deep")
    if not isinstance(node, Mapping) or len({"input", "constant", "operator"} & set(node)) != 1:
        raise damaged('each node of a tree needs one of "input", "constant" and "operator"')
    if "input" in node:
        return field(node, "input", str)
    if "constant" in node:
        return _number(node, "constant")
    name, arguments = field(node, "operator", str), field(node, "arguments", list)
    if name not in OPERATORS:
        raise InputError(f"The formula uses the unknown operator {name!r}. Try a newer quakefit.")
    if len(arguments) != OPERATORS[name].arity:
        raise damaged(f"{name!r} has {len(arguments)} arguments, not {OPERATORS[name].arity}")
    return Call(name, tuple(_read_tree(argument, depth + 1) for argument in arguments))


def _read_ranges(inputs: list[object]) -> dict[str, tuple[float, float]]:
    ranges = {}
    for entry in inputs:
        name, low, high = field(entry, "name", str), _number(entry, "min"), _number(entry, "max")
        if name in ranges or low > high:
            raise damaged(f'input {name!r} is listed twice, or its "min" is above its "max"')
        ranges[name] = (low, high)
    return ranges


def _number(holder: object, key: str) -> float:
    return float(numbers(holder, key, ()))
