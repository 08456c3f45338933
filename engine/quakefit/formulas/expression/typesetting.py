"""A formula as LaTeX and as MathML, from its trees. Names are only ever text there.

A formula's evidence may give `symbols` for its names, such as "θ", "S_a" or "S_a(2T)".
"""

import html
import re
import unicodedata
from collections.abc import Callable, Mapping
from typing import NamedTuple

from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.operators import OPERATORS, Binding
from quakefit.formulas.expression.trees import Call, Tree, number_text

_SUM, _PRODUCT, _POWER, _ATOM = Binding
_SYMBOL = re.compile(r"(.+?)(?:_([^(]+))?(\(.*\))?", re.DOTALL)
_LATEX_SIGNS = {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
_LATEX_SIGNS |= {sign: f"\\{sign}" for sign in "#$%&_{}"} | {sign: f"${sign}$" for sign in "<>|"}
_GREEK_CAPITALS = "ΓΔΘΛΞΠΣΥΦΨΩ"


class _Notation(NamedTuple):
    """The first two take plain text. The others are templates for parts that are typeset."""

    name: Callable[[str], str]
    letters: Callable[[str], str]  # of a symbol
    number: str
    plus: str
    minus: str
    times: str
    times_number: str  # where two numbers must not run together
    times_ten: str
    comma: str
    brackets: str
    bars: str
    function: str
    fraction: str
    root: str
    power: str
    subscript: str


def one_line(text: str) -> str:
    return "".join(character if character.isprintable() else " " for character in text)


def _greek(character: str) -> str | None:
    found = re.fullmatch(r"GREEK (SMALL|CAPITAL) LETTER (\w+)", unicodedata.name(character, ""))
    if (
        not found
        or found[2] == "OMICRON"
        or not (found[1] == "SMALL" or character in _GREEK_CAPITALS)
    ):
        return None
    letter = found[2].lower().replace("lamda", "lambda")
    return f"\\{letter if found[1] == 'SMALL' else letter.capitalize()}"


def _latex_name(name: str) -> str:
    characters = one_line(name.replace("µ", "μ"))
    parts = (f"${letter}$" if (letter := _greek(c)) else _LATEX_SIGNS.get(c, c) for c in characters)
    return f"\\text{{{''.join(parts)}}}"


def _latex_letters(text: str) -> str:
    if len(text) == 1 and (letter := _greek(text)):
        return f"{{{letter}}}"
    is_maths = re.fullmatch(r"[a-zA-Z](/[a-z])?|\(\d*[a-zA-Z]\)", text)
    return text if is_maths else _latex_name(text)


def _mathml_name(name: str) -> str:
    return f"<mi>{html.escape(name)}</mi>"


def _mathml_letters(text: str) -> str:
    if not re.fullmatch(r"[a-z]/[a-z]|\(\d*[a-zA-Z]\)", text):
        return _mathml_name(text)
    tags = ("mi" if c.isalpha() else "mn" if c.isdigit() else "mtext" for c in text)
    return "<mrow>{}</mrow>".format(
        "".join(f"<{t}>{c}</{t}>" for t, c in zip(tags, text, strict=True))
    )


_LATEX = _Notation(
    _latex_name,
    _latex_letters,
    number="{}",
    plus=" + ",
    minus=" - ",
    times=" \\, ",
    times_number=" \\cdot ",
    times_ten=" \\times ",
    comma=", ",
    brackets="\\left({}\\right)",
    bars="\\left|{}\\right|",
    function="\\{}",
    fraction="\\frac{{{}}}{{{}}}",
    root="\\sqrt{{{}}}",
    power="{}^{{{}}}",
    subscript="{}_{{{}}}",
)
_MATHML = _Notation(
    _mathml_name,
    _mathml_letters,
    number="<mn>{}</mn>",
    plus='<mo form="infix">+</mo>',
    minus='<mo form="infix">−</mo>',
    times='<mspace width="0.2em"></mspace>',
    times_number="<mo>⋅</mo>",
    times_ten="<mo>×</mo>",
    comma="<mo>,</mo>",
    brackets='<mo stretchy="false">(</mo>{}<mo stretchy="false">)</mo>',
    bars='<mo stretchy="false">|</mo>{}<mo stretchy="false">|</mo>',
    function="<mi>{}</mi>",
    fraction="<mfrac><mrow>{}</mrow><mrow>{}</mrow></mfrac>",
    root="<msqrt>{}</msqrt>",
    power="<msup><mrow>{}</mrow><mrow>{}</mrow></msup>",
    subscript="<msub>{}<mrow>{}</mrow></msub>",
)


class _Typesetter:
    def __init__(self, notation: _Notation, symbols: Mapping[str, str]) -> None:
        self.notation, self._symbols = notation, symbols

    def name(self, name: str) -> str:
        notation = self.notation
        if not (symbol := _SYMBOL.fullmatch(self._symbols.get(name, ""))):
            return notation.name(name)
        base, subscript, argument = (part and notation.letters(part) for part in symbol.groups())
        return (notation.subscript.format(base, subscript) if subscript else base) + (
            argument or ""
        )

    def left_side(self, formula: Formula) -> str:
        if formula.is_logarithmic and (quantity := formula.target[3:]) in self._symbols:
            return self.tree(Call("ln", (quantity,)))
        return self.name(formula.target)

    def terms(self, formula: Formula) -> list[str]:
        """Each with its sign."""
        return [
            (self.notation.minus if weight < 0 else self.notation.plus if place else "")
            + self.tree(term)
            for place, (weight, term) in enumerate(formula.terms())
        ]

    def tree(self, tree: Tree, place: Binding = _SUM) -> str:
        text, binding = self._written(tree)
        return text if binding >= place else self.notation.brackets.format(text)

    def _written(self, tree: Tree) -> tuple[str, Binding]:
        notation = self.notation
        if isinstance(tree, str):
            # Under a power or in a product, a name such as h/b or a-b would read as arithmetic.
            shown = self._symbols.get(tree, tree)
            return self.name(tree), _SUM if re.search(r"[-+*/^]", shown) else _ATOM
        if not isinstance(tree, Call):
            return self._number(tree)
        operator, (first, *others) = tree
        if operator in ("add", "add3", "sub"):
            sign = notation.minus if operator == "sub" else notation.plus
            return sign.join(map(self.tree, tree.arguments, OPERATORS[operator].places)), _SUM
        if operator in ("mul", "mul3"):
            text = self.tree(first, _PRODUCT)
            for factor in others:
                text += notation.times_number if _starts_with_number(factor) else notation.times
                text += self.tree(factor, _PRODUCT)
            return text, _PRODUCT
        if operator == "div":
            return notation.fraction.format(*map(self.tree, tree.arguments)), _POWER
        if operator in ("square", "power"):
            exponent = self.tree(others[0] if others else 2.0)
            return notation.power.format(self.tree(first, _ATOM), exponent), _POWER
        inside = notation.comma.join(map(self.tree, tree.arguments))
        if operator.endswith("abs"):
            inside = notation.bars.format(inside)
        if operator == "abs":
            return inside, _ATOM
        if operator.startswith("sqrt"):
            return notation.root.format(inside), _POWER
        function = notation.function.format(operator.removesuffix("_abs").removesuffix("10"))
        if operator == "log10":
            function = notation.subscript.format(function, notation.number.format(10))
        # No atom: ln|x|² would read as the logarithm of the square.
        return function + (
            inside if operator == "ln_abs" else notation.brackets.format(inside)
        ), _POWER

    def _number(self, number: float) -> tuple[str, Binding]:
        notation, (digits, _, exponent) = self.notation, number_text(number).partition("e")

        def written(text: str) -> str:
            return notation.number.format(text if notation is _LATEX else text.replace("-", "−"))

        text = written(digits)
        if exponent:
            text += notation.times_ten + notation.power.format(
                written("10"), written(str(int(exponent)))
            )
        return text, _SUM if number < 0 else _PRODUCT if exponent else _ATOM


def _starts_with_number(tree: Tree) -> bool:
    """A fraction counts, since after a whole number it would read as a mixed number."""
    if isinstance(tree, Call):
        leading = tree.operator in ("mul", "mul3", "square", "power", "div")
        return leading and _starts_with_number(tree.arguments[0])
    return not isinstance(tree, str) or tree[:1].isdigit()


def latex(formula: Formula) -> str:
    """For maths mode, with amsmath."""
    setter = _Typesetter(_LATEX, formula.evidence.get("symbols", {}))
    right = "".join(setter.terms(formula))
    return f"{setter.left_side(formula)} = {re.sub('^ - ', '-', right)}"


def mathml_terms(formula: Formula) -> list[str]:
    """The left side, and then each term, so that a page can break the line between them."""
    setter = _Typesetter(_MATHML, formula.evidence.get("symbols", {}))
    return [f'{setter.left_side(formula)}<mo form="infix">=</mo>', *setter.terms(formula)]


def mathml_name(name: str, symbols: Mapping[str, str]) -> str:
    return _Typesetter(_MATHML, symbols).name(name)
