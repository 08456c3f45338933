"""A saved model's predictions for the rows of a table file."""

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import counted
from quakefit.base.tables.output import columns_text
from quakefit.base.tables.reading import read_table
from quakefit.base.tables.table import Table
from quakefit.formulas.expression.formula import Formula

Remark = Callable[[str], None]
_SPELT_OUT_BYTE = re.compile(r"\\x[89a-f][0-9a-f]")


def predicted_table(
    model: Any, path: Path, remark: Remark, level: float = 0.95, limits: Sequence[float] = ()
) -> str:
    """CSV: the table's own columns, then `prediction`, or `prediction_NAME` for each target."""
    table = read_table(path, model.inputs)
    given = [table.with_points(name) for name in table.columns]
    for name, cells in zip(table.columns, given, strict=True):
        if _SPELT_OUT_BYTE.search(name + "".join(cells)):
            raise InputError(f"{path}: column {name!r} is not UTF-8 text. Save the file as UTF-8.")
    if isinstance(model, Formula):
        added = _from_formula(model, table, remark, level, limits)
    elif limits:
        raise InputError("Only a formula gives the probability of exceeding a limit.")
    else:
        added = _from_trees(model, table, remark)
    prefix = "earlier_"
    while any(prefix + name in table.columns for name in added):
        prefix += "earlier_"
    header = [*(prefix + name if name in added else name for name in table.columns), *added]
    return columns_text(header, [*given, *added.values()])


def _from_formula(
    formula: Formula, table: Table, remark: Remark, level: float, limits: Sequence[float]
) -> dict[str, np.ndarray]:
    inputs = {name: table.complete_numbers(name) for name in formula.inputs}
    formula.headings([table.heading(name) for name in formula.inputs])
    inputs = inputs or {"": np.zeros(len(table))}
    values, flagged = formula.predict(inputs), formula.extrapolating(inputs)
    for name, rows in formula.outside(inputs).items():
        if rows.any():
            remark(
                f"{table.place(int(rows.argmax()))}: {name} is outside the formula's range of "
                "{:.4g} to {:.4g}, ".format(*formula.ranges[name])
                + f"in {counted(int(rows.sum()), 'row')} in all. Check its unit."
            )
    added = {"prediction": np.where(np.isfinite(values), values, np.nan)}
    if "scatter" in formula.evidence or limits:
        added["lower"], added["upper"] = formula.interval(added["prediction"], level)
    if formula.is_logarithmic:
        with np.errstate(over="ignore"):
            added |= {f"{key}_{formula.quantity}": np.exp(ln) for key, ln in added.items()}
    for limit in limits:
        added[f"p_above_{limit:.12g}"] = formula.exceedance(added["prediction"], limit)
    return added | {"extrapolating": flagged}


def _from_trees(model: Any, table: Table, remark: Remark) -> dict[str, Any]:
    nominal = {column.name: column for column in model.columns if column.categories}
    inputs = {
        name: np.array(table.texts(name), object) if name in nominal else table.numbers(name)
        for name in model.inputs
    }
    for name, column in nominal.items():
        if len(unseen := inputs[name][np.isnan(column.codes(inputs[name])) & (inputs[name] != "")]):
            remark(
                f"{table.path}: in {counted(len(unseen), 'row')}, {name} has a label that the "
                f"model never met, such as {unseen[0]!r}. It counts as missing."
            )
    values = model.predict(inputs).reshape(len(table), -1)
    names = ["prediction"] if values.shape[1] == 1 else [f"prediction_{t}" for t in model.targets]
    added = {
        name: column.tolist() if target.categories else column
        for name, target, column in zip(names, model.target_columns, values.T, strict=True)
    }
    for target, classes in model.probabilities(inputs).items() if model.classes else ():
        prefix = "p" if len(names) == 1 else f"p_{target}"
        added |= {f"{prefix}_{label}": shares for label, shares in classes.items()}
    return added
