"""A multi-gene formula: what it predicts, how it prints and how it is saved. Needs only NumPy."""

import math
import os
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from statistics import NormalDist
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.files import write_json
from quakefit.base.names import find_name
from quakefit.formulas.expression import trees
from quakefit.formulas.expression.operators import Binding
from quakefit.formulas.expression.saving import FORMAT_VERSION, read_formula, tree_dict
from quakefit.formulas.expression.trees import Call, Tree

if TYPE_CHECKING:
    import pandas as pd

SLACK = 0.05  # of an input's range, by which it may be passed with no warning


class Gene(NamedTuple):
    weight: float
    tree: Tree


@dataclass(frozen=True)
class Formula:
    """target = intercept + Σ weight·tree, as in the paper's Fig. 6.

    Attributes
    ----------
    target : str
        Its name. One that starts with ``ln_`` is the natural logarithm of a quantity.
    intercept : float
    genes : tuple of Gene
    ranges : mapping
        The least and greatest training value of each input that the genes use. Inputs and
        predictions are in the units of the table that it was fitted to.
    evidence : mapping
        Scores, scatter, units and the Pareto front, as plain data.

    Examples
    --------
    >>> formula = Formula("drift", 0.5, (Gene(2.0, "pgv"),), {"pgv": (0.1, 1.0)})
    >>> formula.text(), formula.predict({"pgv": [0.25]})
    ('drift = 2*pgv + 0.5', array([1.]))
    """

    target: str
    intercept: float
    genes: tuple[Gene, ...]
    ranges: Mapping[str, tuple[float, float]]
    evidence: Mapping[str, Any] = field(default_factory=dict, compare=False)

    @property
    def inputs(self) -> tuple[str, ...]:
        """The columns that `predict` needs."""
        return tuple(self.ranges)

    @property
    def is_logarithmic(self) -> bool:
        """Whether the target is the natural logarithm of a quantity, as its prefix `ln_` says."""
        return self.target.startswith("ln_")

    @property
    def quantity(self) -> str:
        """The target's name, without `ln_`."""
        return self.target.removeprefix("ln_")

    @property
    def complexity(self) -> int:
        """Expressional complexity. The weights, the intercept and their sum cost nothing."""
        return sum(trees.complexity(gene.tree) for gene in self.genes)

    @property
    def length(self) -> int:
        """The genes' nodes, and two more for each gene's weight and sign."""
        return sum(len(trees.depths(gene.tree)) + 2 for gene in self.genes)

    def terms(self) -> list[tuple[float, Tree]]:
        """Each weight and the intercept, with its term as a tree that leaves out the sign."""
        terms: list[tuple[float, Tree]] = [(w, Call("mul", (abs(w), t))) for w, t in self.genes]
        return (
            [*terms, (self.intercept, abs(self.intercept))]
            if self.intercept or not terms
            else terms
        )

    def headings(self, available: Collection[str]) -> dict[str, str]:
        """Each input's column. Case may differ, unless that is what tells two features apart."""
        features, found = {*self.inputs, *self.evidence.get("features", ())}, {}
        for name in self.inputs:
            heading = find_name(name, available)
            if heading is None or (heading != name and heading in features):
                raise InputError(f"The formula needs a column named {name!r}. Add it to the table.")
            found[name] = heading
        return found

    def _columns(self, table: Any) -> dict[str, np.ndarray]:
        headings = self.headings([str(name) for name in table])
        return {name: _numbers(table, heading) for name, heading in headings.items()}

    def predict(self, table: "pd.DataFrame | Mapping[str, Any]") -> np.ndarray:
        """Float64 predictions, shape (rows,). A single number stands for a constant column."""
        columns = self._columns(table)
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
        flags, columns = {}, self._columns(table)
        for name, (low, high) in self.ranges.items():
            values, slack = columns[name], SLACK * (high - low)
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
        reach = NormalDist().inv_cdf((1 + level) / 2) * self.scatter_at(predicted)
        return predicted - reach, predicted + reach

    def exceedance(self, predicted: np.ndarray, limit: float) -> np.ndarray:
        """The probability that the target is above `limit`, on the same assumption."""
        if math.isnan(limit):
            raise InputError("A limit must be a number.")
        reduced = (limit - predicted) / np.maximum(
            math.sqrt(2) * self.scatter_at(predicted), 1e-300
        )
        return np.vectorize(math.erfc, otypes=[float])(reduced) / 2

    @property
    def scatter(self) -> float:
        """The root mean square of held-out residuals."""
        if "scatter" not in self.evidence:
            raise InputError("The formula has no held-out residuals, and so no intervals.")
        total = float(self.evidence["scatter"]["total"])
        if "cross_validation" in self.evidence:
            return total
        # The search chose by its validation rows, so on few groups they are optimistically biased.
        return max(total, self.evidence.get("test", {}).get("rmse") or 0.0)

    def scatter_at(self, predicted: np.ndarray) -> np.ndarray:
        """The scatter of residuals near each prediction. It stays level past the last known."""
        overall, scatter = self.scatter, self.evidence["scatter"]
        if not (parts := scatter.get("by_prediction")) or not scatter["total"]:
            return np.full(np.shape(predicted), overall)
        local = np.interp(predicted, [p["at"] for p in parts], [p["rms"] for p in parts])
        return np.asarray(local * overall / scatter["total"])

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, for `quakefit predict`, `quakefit show` and `quakefit.load_model`."""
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
            "genes": [{"weight": weight, "tree": tree_dict(tree)} for weight, tree in self.genes],
            **self.evidence,
        }

    @classmethod
    def from_dict(cls, content: object) -> "Formula":
        """The formula that `to_dict` saved. Its other keys are its evidence."""
        fields = read_formula(content)
        fields["genes"] = tuple(Gene(*gene) for gene in fields["genes"])
        return cls(**fields)


def _factor_text(tree: Tree) -> str:
    """What follows a gene's weight: "*x", or "/x" for 1/x."""
    text = trees.tree_text(tree, Binding.PRODUCT)
    return text[1:] if text.startswith("1/") else "*" + text


def _numbers(table: Any, name: str) -> np.ndarray:
    try:
        values = np.asarray(table[name], dtype=float)
    except (TypeError, ValueError):
        raise InputError(f"Column {name!r} holds something other than numbers.") from None
    if values.ndim > 1:
        raise InputError(f"{name!r} names more than one column. Keep one of them.")
    return values
