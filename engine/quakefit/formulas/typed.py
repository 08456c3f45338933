"""A formula that a user types, taken as it stands or fitted again."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.formulas.expression.formula import SLACK, Formula, Gene
from quakefit.formulas.expression.parsing import parse_formula
from quakefit.formulas.expression.trees import (
    Call,
    Tree,
    chained,
    constants_of,
    evaluate,
    inputs_of,
    name_text,
    tree_text,
)
from quakefit.formulas.sample import Sample
from quakefit.formulas.search.weights import fit_formula, gene_columns, least_squares, ranges_of

_DIGITS = 6


def typed_formula(text: str, sample: Sample, target_name: str, refit: bool = False) -> Formula:
    """It must have a finite value in every row, and no pole between them. Where the target is
    ln V, an equation for V itself is put inside a logarithm."""
    formula = parse_formula(text, sample.columns)
    left = re.sub(r"^(?:ln|log)\((.*)\)$", r"ln_\1", formula.target)
    quantity = target_name.removeprefix("ln_")
    rivals = {*sample.columns, f"ln_{target_name}", quantity, target_name}
    gives = find_name(left, rivals) if "=" in text else None
    if gives not in (None, target_name, quantity):
        raise InputError(
            f"The formula gives {formula.target}, but the target is {target_name}. Check "
            "--target and --log."
        )
    used = set().union(*(inputs_of(gene.tree) for gene in formula.genes))
    formula = replace(formula, target=target_name, ranges=ranges_of(used, sample))
    for row in np.flatnonzero(~np.isfinite(formula.predict(sample.columns))):
        values = ", ".join(f"{name} = {sample.columns[name][row]:g}" for name in formula.inputs)
        raise InputError(f"The formula has no finite value in row {row + 1}, where {values}.")
    # Terms that are to be refitted have no size yet, so only a left side can tell what they give.
    if formula.is_logarithmic and (
        gives == quantity or (not (gives or refit) and _is_plain(formula, sample))
    ):
        formula = _logarithm(formula, sample)
    if part := _pole([gene.tree for gene in formula.genes], sample.columns):
        raise InputError(
            f"The formula has a pole inside the data's range: {tree_text(part)} passes through 0."
        )
    return formula


def _is_plain(formula: Formula, sample: Sample) -> bool:
    """Whether a formula with no left side gives the quantity, and not its logarithm."""
    values = formula.predict(sample.columns)
    if not (values > 0).all():
        return False
    as_logarithm, as_quantity = (
        np.median(abs(v - sample.target)) for v in (values, np.log(values))
    )
    if min(as_logarithm, as_quantity) > max(as_logarithm, as_quantity) / 2:
        name = name_text(formula.quantity)
        raise InputError(
            f"The formula could give {name} or its logarithm. Start it with '{name} =' or "
            f"'ln({name}) ='."
        )
    return bool(as_quantity < as_logarithm)


def _logarithm(formula: Formula, sample: Sample) -> Formula:
    for row in np.flatnonzero(formula.predict(sample.columns) <= 0):
        raise InputError(f"The formula is not positive in row {row + 1}, so it has no logarithm.")
    terms = [
        tree if weight == 1 else Call("mul", (float(f"{weight:.15g}"), tree))
        for weight, tree in formula.genes
    ]
    whole = chained("add", [*terms, formula.intercept] if formula.intercept else terms)
    return replace(formula, intercept=0.0, genes=(Gene(1.0, Call("ln", (whole,))),))


def refitted(formula: Formula, sample: Sample) -> Formula:
    """With least-squares weights, and the constants inside its genes tuned from where they are."""
    from scipy import optimize

    genes = [gene.tree for gene in formula.genes]
    start = np.array([value for gene in genes for value in constants_of(gene)])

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


def _replaced(tree: Tree, values: Iterator[float]) -> Tree:
    if isinstance(tree, Call):
        return Call(tree.operator, tuple(_replaced(each, values) for each in tree.arguments))
    return next(values) if isinstance(tree, float) else tree
