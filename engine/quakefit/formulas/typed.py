"""A formula that a user types, taken as it stands or fitted again."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.formulas.expression.formula import SLACK, Formula
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.formulas.expression.trees import Call, Tree, evaluate, inputs_of, tree_text
from quakefit.formulas.sample import Sample
from quakefit.formulas.search.weights import fit_formula, gene_columns, least_squares, ranges_of

_DIGITS = 6


def typed_formula(text: str, sample: Sample, target_name: str) -> Formula:
    """It must have a finite value in every row, and no pole between them."""
    formula = parse_formula(text, sample.columns)
    left = re.sub(r"^(?:ln|log)\((.*)\)$", r"ln_\1", formula.target)
    rivals = [*sample.columns, f"ln_{target_name}", target_name.removeprefix("ln_")]
    if "=" in text and find_name(left, {*rivals, target_name}) not in (None, target_name):
        raise InputError(
            f"The formula gives {formula.target}, but the target is {target_name}. Check "
            "--target and --log."
        )
    used = set().union(*(inputs_of(gene.tree) for gene in formula.genes))
    formula = replace(formula, target=target_name, ranges=ranges_of(used, sample))
    for row in np.flatnonzero(~np.isfinite(formula.predict(sample.columns))):
        values = ", ".join(f"{name} = {sample.columns[name][row]:g}" for name in formula.inputs)
        raise InputError(f"The formula has no finite value in row {row + 1}, where {values}.")
    if part := _pole([gene.tree for gene in formula.genes], sample.columns):
        raise InputError(
            f"The formula has a pole inside the data's range: {tree_text(part)} passes through 0."
        )
    return formula


def refitted(formula: Formula, sample: Sample) -> Formula:
    """With least-squares weights, and the constants inside its genes tuned from where they are."""
    from scipy import optimize

    genes = [gene.tree for gene in formula.genes]
    start = np.array([value for gene in genes for value in _constants(gene)])

    def with_values(values: np.ndarray) -> list[Tree]:
        each = iter(values.tolist())
        return [_replaced(gene, each) for gene in genes]

    # A constant must not bring a pole to where `predict` would give no warning.
    points = _stretched(sample.columns)
    points = sample.columns if _pole(genes, points) else points

    def residuals(values: np.ndarray) -> np.ndarray:
        columns = gene_columns(with_values(values), sample)
        if not (abs(columns) < 1e100).all() or _pole(with_values(_rounded(values)), points):
            return np.full(len(sample.target), 10 * sample.target.std() + 1)
        weights, intercept = least_squares(columns, sample.target)
        return (weights[:, None] * columns).sum(axis=0) + intercept - sample.target

    if len(start):
        # The weights make some constants idle. A slight pull keeps those where the user put them.
        sizes, pull = np.where(start, abs(start), 1.0), 1e-3 * residuals(start).std()
        found = optimize.least_squares(
            lambda values: np.append(residuals(values), pull * (values - start) / sizes),
            start,
            x_scale=sizes,
            max_nfev=100,
        )
        genes = with_values(_rounded(found.x))
    return fit_formula(genes, sample, formula.target)


def _rounded(values: np.ndarray) -> np.ndarray:
    return np.array([float(f"{value:.{_DIGITS}g}") for value in values])


def _stretched(columns: Mapping[str, np.ndarray]) -> dict[str, np.ndarray]:
    """The rows, and then the same rows spread over slightly wider ranges that never cross 0."""
    found = {}
    for name, values in columns.items():
        low, high = values.min(), values.max()
        wider = values + 2 * SLACK * (values - (low + high) / 2)
        found[name] = np.append(values, np.where(wider * values > 0, wider, values))
    return found


def _pole(trees: Iterable[Tree], points: Mapping[str, np.ndarray]) -> Tree | None:
    """A divisor, or the like, that is not of one sign at all the points."""
    for call in (tree for tree in trees if isinstance(tree, Call)):
        first, last = call.arguments[0], call.arguments[-1]
        inverse = call.operator == "power" and isinstance(last, float) and last < 0
        if inverse or call.operator in ("div", "ln", "ln_abs", "log10"):
            part = first if inverse else last
            while isinstance(part, Call) and part.operator in ("abs", "square", "sqrt_abs"):
                part = part.arguments[0]  # which would hide the change of sign
            with np.errstate(all="ignore"):
                values = np.asarray(evaluate(part, points))
            if not ((values > 0).all() or (values < 0).all()):
                return part
        if deeper := _pole(call.arguments, points):
            return deeper
    return None


def _constants(tree: Tree) -> Iterator[float]:
    if isinstance(tree, float):
        yield tree
    for argument in tree.arguments if isinstance(tree, Call) else ():
        yield from _constants(argument)


def _replaced(tree: Tree, values: Iterator[float]) -> Tree:
    if isinstance(tree, Call):
        return Call(tree.operator, tuple(_replaced(each, values) for each in tree.arguments))
    return next(values) if isinstance(tree, float) else tree
