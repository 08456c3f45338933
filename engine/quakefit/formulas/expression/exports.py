"""A formula in other languages, in the user's own column names. Names are only ever text there."""

import re
from collections.abc import Callable
from typing import NamedTuple

from quakefit.base.errors import InputError
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.operators import OPERATORS, Binding
from quakefit.formulas.expression.trees import Call, Tree, number_text
from quakefit.formulas.expression.typesetting import latex, one_line


class _Language(NamedTuple):
    name: Callable[[str], str]
    template: Callable[[str], str]  # of an operator


def _templates(*changes: tuple[str, str]) -> Callable[[str], str]:
    def template(operator: str) -> str:
        text = OPERATORS[operator].template
        for old, new in changes:
            text = re.sub(old, new, text)
        return text

    return template


def _written(tree: Tree, language: _Language, place: Binding = Binding.SUM) -> str:
    if isinstance(tree, str):
        return language.name(tree)
    if isinstance(tree, Call):
        places, binding = OPERATORS[tree.operator].places, OPERATORS[tree.operator].binding
        parts = (_written(a, language, at) for a, at in zip(tree.arguments, places, strict=True))
        text = language.template(tree.operator).format(*parts)
    else:
        text, binding = number_text(tree), Binding.SUM if tree < 0 else Binding.ATOM
    return text if binding >= place else f"({text})"


def _right_side(formula: Formula, language: _Language) -> str:
    terms = (f" {'-' if w < 0 else '+'} {_written(term, language)}" for w, term in formula.terms())
    return re.sub(r"^ (?:\+|(-)) ", r"\1", "".join(terms))


def python(formula: Formula) -> str:
    template = _templates(
        (r"\bln\b", "log"), ("(min|max)", r"\1imum"), (r"(\w+)\(", r"np.\1("), (r"\^", "**")
    )
    right = _right_side(formula, _Language(lambda name: f"x[{name!r}]", template))
    ranges = "".join(f"    {name!r}: {ends!r},\n" for name, ends in formula.ranges.items())
    return f'''"""A formula from quakefit. It holds within RANGES."""

import numpy as np

TARGET = {formula.target!r}
RANGES = {{
{ranges}}}


def predict(table):
    """`table` is a DataFrame, or a mapping from each name in RANGES to its values."""
    x = {{name: np.asarray(table[name], dtype=float) for name in RANGES}}
    return {right}''' + ("" if formula.genes else " + np.zeros(len(table[next(iter(table))]))")


def excel(formula: Formula) -> str:
    """For a cell of an Excel table whose headings are the inputs' names."""
    columns = {*formula.inputs, *formula.evidence.get("features", ()), formula.quantity}
    for name in formula.inputs:
        for twin in sorted(c for c in columns - {name} if c.casefold() == name.casefold()):
            raise InputError(
                f"Excel's headings ignore case, so it cannot tell {name!r} from {twin!r}. Rename "
                "one of those columns, and fit again."
            )

    def reference(name: str) -> str:
        return "[@[" + re.sub(r"([\[\]#'@])", r"'\1", name) + "]]"

    plain = _templates()
    return "=" + _right_side(
        formula, _Language(reference, lambda operator: plain(operator).upper())
    )


def matlab(formula: Formula) -> str:
    def field(name: str) -> str:
        text = name.replace("'", "''")
        parts = (c if c.isprintable() else f"' char({ord(c)}) '" for c in text)
        return f"T.('{text}')" if text.isprintable() else f"T.(['{''.join(parts)}'])"

    template = _templates((r"\bln\b", "log"), (r"([*/^])", r".\1"))
    ranges = (
        f"%   {one_line(n)}: {low!r} to {high!r}" for n, (low, high) in formula.ranges.items()
    )
    lines = (
        "function y = quakefit_formula(T)",
        f"% Gives {one_line(formula.target)} for each row of the table T. Read it with",
        "% readtable(file, 'VariableNamingRule', 'preserve'). The formula holds for",
        *ranges,
        f"y = {_right_side(formula, _Language(field, template))};",
        "end",
    )
    return "\n".join(lines)


EXPORTS: dict[str, Callable[[Formula], str]] = {
    "text": Formula.text,
    "latex": latex,
    "python": python,
    "excel": excel,
    "matlab": matlab,
}
