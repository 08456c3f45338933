"""A formula in other languages, in the user's own column names. Names are only ever text there."""

import html
import re
import unicodedata
from collections.abc import Callable
from typing import NamedTuple

from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.operators import OPERATORS, Binding
from quakefit.formulas.expression.trees import Call, Tree, number_text

_SUM, _ATOM = Binding.SUM, Binding.ATOM
_LATEX = {
    "mul": "{} \\, {}",
    "mul3": "{} \\, {} \\, {}",
    "div": "\\frac{{{}}}{{{}}}",
    "square": "{}^{{2}}",
    "power": "{}^{{{}}}",
    "sqrt": "\\sqrt{{{}}}",
    "sqrt_abs": "\\sqrt{{\\left|{}\\right|}}",
    "ln_abs": "\\ln\\left|{}\\right|",
    "abs": "\\left|{}\\right|",
    "log10": "\\log_{{10}}\\left({}\\right)",
    **{name: f"\\{name}\\left({{}}\\right)" for name in ("ln", "exp", "tanh")},
}
_MATHML = {
    "div": "<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>",
    "square": "<msup><mrow>{}</mrow><mn>2</mn></msup>",
    "power": "<msup><mrow>{}</mrow><mrow>{}</mrow></msup>",
    "sqrt": "<msqrt>{}</msqrt>",
    "sqrt_abs": "<msqrt><mo stretchy='false'>|</mo>{}<mo stretchy='false'>|</mo></msqrt>",
    "ln_abs": "<mi>ln</mi><mrow><mo stretchy='false'>|</mo>{}<mo stretchy='false'>|</mo></mrow>",
}
_MATHML_SIGNS = {" + ": "<mo>+</mo>", " - ": "<mo>−</mo>", "*": "<mo>⋅</mo>"}
_LATEX_SIGNS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX_SIGNS |= {sign: f"\\{sign}" for sign in "#$%&_{}"} | {sign: f"${sign}$" for sign in "<>|"}
_GREEK_CAPITALS = "ΓΔΘΛΞΠΣΥΦΨΩ"


class _Language(NamedTuple):
    name: Callable[[str], str]
    template: Callable[[str], str]  # of an operator
    number: Callable[[float], str] = number_text
    brackets: str = "({})"
    stacked: bool = False  # a fraction needs no brackets


def _templates(*changes: tuple[str, str]) -> Callable[[str], str]:
    def template(operator: str) -> str:
        text = OPERATORS[operator].template
        for old, new in changes:
            text = re.sub(old, new, text)
        return text

    return template


def _written(tree: Tree, language: _Language, place: Binding = _SUM) -> str:
    if isinstance(tree, str):
        return language.name(tree)
    if isinstance(tree, Call):
        places, binding = OPERATORS[tree.operator].places, OPERATORS[tree.operator].binding
        if language.stacked and tree.operator == "div":
            places, binding = (_SUM, _SUM), Binding.POWER
        if language.stacked and tree.operator in ("mul", "mul3"):
            places = (Binding.PRODUCT,) * len(places)
        parts = [_written(a, language, own) for a, own in zip(tree.arguments, places, strict=True)]
        if language.stacked and tree.operator in (
            "mul",
            "mul3",
        ):  # two numbers must not run together
            parts[1:] = [f"\\cdot {part}" if part[0].isdigit() else part for part in parts[1:]]
        text = language.template(tree.operator).format(*parts)
    else:
        text = language.number(tree)
        binding = _SUM if tree < 0 else Binding.PRODUCT if "times" in text else _ATOM
    return text if binding >= place else language.brackets.format(text)


def _terms(formula: Formula, language: _Language) -> list[tuple[float, str]]:
    """Each weight, and its term without the sign."""
    terms: list[tuple[float, Tree]]
    terms = [(weight, Call("mul", (abs(weight), tree))) for weight, tree in formula.genes]
    if formula.intercept or not terms:
        terms.append((formula.intercept, abs(formula.intercept)))
    return [(weight, _written(tree, language)) for weight, tree in terms]


def _right_side(formula: Formula, language: _Language) -> str:
    text = "".join(f" {'-' if w < 0 else '+'} {term}" for w, term in _terms(formula, language))
    return text[1] * (text[1] == "-") + text[3:]


def _one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _latex_name(name: str) -> str:
    def written(character: str) -> str:
        greek = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
        if (
            greek
            and greek[2] != "OMICRON"
            and (greek[1] == "SMALL" or character in _GREEK_CAPITALS)
        ):
            letter = greek[2].lower().replace("lamda", "lambda")
            return f"$\\{letter if greek[1] == 'SMALL' else letter.capitalize()}$"
        return _LATEX_SIGNS.get(character, character)

    return f"\\text{{{''.join(map(written, _one_line(name.replace('µ', 'μ'))))}}}"


def _latex_number(number: float) -> str:
    digits, _, exponent = number_text(number).partition("e")
    return f"{digits} \\times 10^{{{int(exponent)}}}" if exponent else digits


def latex(formula: Formula) -> str:
    """For maths mode, with amsmath."""
    language = _Language(
        _latex_name,
        lambda operator: _LATEX.get(operator, OPERATORS[operator].template),
        _latex_number,
        "\\left({}\\right)",
        stacked=True,
    )
    return f"{_latex_name(formula.target)} = {_right_side(formula, language)}"


def mathml_terms(formula: Formula) -> list[str]:
    """The left side, and then each term, so that a page can break the line between them."""

    def template(operator: str) -> str:
        text = re.sub(
            r" [-+] |\*", lambda sign: _MATHML_SIGNS[sign[0]], OPERATORS[operator].template
        )
        called = re.sub(r"(\w+)\(\{\}\)", rf"<mi>\1</mi>{brackets}", text)
        return _MATHML.get(operator, called)

    brackets = '<mo stretchy="false">(</mo>{}<mo stretchy="false">)</mo>'
    language = _Language(
        lambda name: f"<mi>{html.escape(name)}</mi>",
        template,
        lambda number: f"<mn>{number_text(number).replace('-', '−')}</mn>",
        brackets,
        stacked=True,
    )
    terms = [
        '<mo form="infix">{}</mo>'.format("−" if weight < 0 else "+") * (place > 0 or weight < 0)
        + text
        for place, (weight, text) in enumerate(_terms(formula, language))
    ]
    return [f'{language.name(formula.target)}<mo form="infix">=</mo>', *terms]


def python(formula: Formula) -> str:
    template = _templates((r"\bln\b", "log"), (r"(\w+)\(", r"np.\1("), (r"\^", "**"))
    right = _right_side(formula, _Language(lambda name: f"x[{name!r}]", template))
    ranges = "".join(f"    {name!r}: {own!r},\n" for name, own in formula.ranges.items())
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
        f"%   {_one_line(n)}: {low!r} to {high!r}" for n, (low, high) in formula.ranges.items()
    )
    lines = (
        "function y = quakefit_formula(T)",
        f"% Gives {_one_line(formula.target)} for each row of the table T. Read it with",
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
