"""Reading a formula that a user types. The text is parsed, and never run."""

import math
import re
from collections.abc import Collection
from functools import reduce

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.formulas.expression.formula import Formula, Gene
from quakefit.formulas.expression.operators import OPERATORS
from quakefit.formulas.expression.trees import Call, Tree, depths, evaluate, inputs_of

_LONGEST = 20_000  # characters
_DEEPEST = 40
_TOKEN = re.compile(
    r"\s*(?:(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)|`(?P<quoted>(?:[^`]|``)*+)`"
    r"|(?P<name>[^\W\d]\w*)|(?P<mark>\*\*|\S))"
)
_MARKS = {"**": "^", "−": "-", "×": "*", "·": "*", "÷": "/"}
# Beside the operators' own names: GPTIPS' and Python's.
_FUNCTIONS = {name: name for name in OPERATORS} | {
    **{"log": "ln", "plog": "ln_abs", "psqroot": "sqrt_abs", "psqrt": "sqrt_abs", "pow": "power"},
    **{"mult3": "mul3", "times": "mul", "plus": "add", "minus": "sub", "pdiv": "div"},
}
_Term = tuple[float, Tree | None]  # a weight, and what it multiplies


def parse_formula(text: str, columns: Collection[str]) -> Formula:
    """Each term of the outer sum is a gene, and its numbers are its weight. What stands before an
    equals sign is the target. The ranges are left empty."""
    if len(text) > _LONGEST:
        raise InputError(f"The formula is longer than the limit of {_LONGEST:,} characters.")
    reader = _Reader(text, columns)
    terms = reader.terms()
    reader.expect("")
    genes = tuple(Gene(weight, tree) for weight, tree in terms if tree is not None)
    intercept = sum(weight for weight, tree in terms if tree is None)
    if not all(map(math.isfinite, (intercept, *(gene.weight for gene in genes)))):
        raise InputError("The formula has a number that is not finite, as from a division by 0.")
    return Formula(reader.target, float(intercept), genes, {})


class _Reader:
    def __init__(self, text: str, columns: Collection[str]) -> None:
        self._columns, self._depth, self.target = columns, 0, "y"
        self._tokens = [
            (kind, _MARKS.get(found[kind], found[kind]), found.start(kind) + 1)
            for found in _TOKEN.finditer(text.rstrip())
            if (kind := str(found.lastgroup))
        ]
        for at, (kind, token, _) in enumerate(self._tokens):
            if (kind, token) == ("mark", "="):
                self.target = "".join(token.replace("``", "`") for _, token, _ in self._tokens[:at])
                self._tokens = self._tokens[at + 1 :]
                break
        self._tokens = [("mark", "", len(text) + 1), *reversed(self._tokens)]

    def fault(self, what: str) -> InputError:
        return InputError(f"The formula, at character {self._tokens[-1][2]}: {what}")

    def taken(self, *marks: str) -> str | None:
        kind, token, _ = self._tokens[-1]
        if kind != "mark" or token not in marks:
            return None
        return self._tokens.pop()[1] if token else token

    def expect(self, mark: str) -> None:
        if self.taken(mark) is None:
            found = repr(self._tokens[-1][1][:30]) if len(self._tokens) > 1 else "the end"
            raise self.fault(
                f"expected {repr(mark) if mark else 'an operator'}, and found {found}. Write each "
                "product with *, and put a name that has other signs in backticks, as in `h/b`."
            )

    def terms(self) -> list[_Term]:
        terms, sign = [], "+"
        while True:
            weight, tree = self._product()
            terms.append((-weight if sign == "-" else weight, tree))
            if not (sign := self.taken("+", "-") or ""):
                return terms

    def _product(self) -> _Term:
        weight, factors, mark = 1.0, list[Tree](), "*"
        while mark:
            while sign := self.taken("+", "-"):
                weight *= -1 if sign == "-" else 1
            factor = self._power()
            if isinstance(factor, float):
                weight *= factor if mark == "*" else 1 / factor if factor else math.inf
            elif mark == "*":
                factors.append(factor)
            else:
                factors = [self._call("div", self._chained("mul", factors or [1.0]), factor)]
            mark = self.taken("*", "/") or ""
        return weight, self._chained("mul", factors) if factors else None

    def _sum(self) -> Tree:
        """An inner sum, whose weights are constants in the tree."""
        parts: list[Tree] = []
        for weight, tree in self.terms():
            size = abs(weight) if parts else weight
            if tree is None or size == 1:
                term = size if tree is None else tree
            elif isinstance(tree, Call) and tree.operator == "div" and tree.arguments[0] == 1.0:
                term = self._call("div", size, tree.arguments[1])
            else:
                both = isinstance(tree, Call) and tree.operator == "mul"
                term = self._chained("mul", [size, *(tree.arguments if both else [tree])])  # type: ignore[union-attr]
            negative = parts and weight < 0
            parts = (
                [self._call("sub", self._chained("add", parts), term)]
                if negative
                else [*parts, term]
            )
        return self._chained("add", parts)

    def _power(self) -> Tree:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise self.fault(f"it is nested more than {_DEEPEST} deep.")
        tree = self._atom()
        if self.taken("^"):
            sign = -1.0 if self.taken("+", "-") == "-" else 1.0
            exponent = self._power() if sign > 0 else self._call("mul", sign, self._power())
            plain = (
                {2.0: "square", 0.5: "sqrt"}.get(exponent) if isinstance(exponent, float) else None
            )
            tree = self._call(plain, tree) if plain else self._call("power", tree, exponent)
        self._depth -= 1
        return tree

    def _atom(self) -> Tree:
        if opening := self.taken("(", "|"):
            tree = self._sum()
            self.expect(")" if opening == "(" else "|")
            return tree if opening == "(" else self._call("abs", tree)
        kind, token, _ = self._tokens[-1]
        if kind == "mark":
            raise self.fault(
                f"expected a number, a name or a bracket, and found {token or 'the end'!r}."
            )
        if kind == "name" and self._tokens[-2][:2] in (("mark", "("), ("mark", "|")):
            called = token.lower() in _FUNCTIONS and (
                self._tokens[-2][1] == "(" or token not in self._columns
            )
            if called:
                return self._function(_FUNCTIONS[token.lower()])
        name = find_name(token.replace("``", "`"), self._columns)
        if kind != "number" and name is None:
            raise self.fault(
                f"{token[:40]!r} is not a column or a function. The columns are "
                f"{', '.join(self._columns)}; one with other signs goes in backticks, as in `h/b`."
            )
        self._tokens.pop()
        return float(token) if kind == "number" else str(name)

    def _function(self, operator: str) -> Tree:
        self._tokens.pop()
        if not self.taken("("):  # as in ln|x|
            arguments = [self._atom()]
        else:
            arguments = [self._sum()]
            while self.taken(","):
                arguments.append(self._sum())
            self.expect(")")
        if operator in ("min", "max") and len(arguments) > 2:
            return reduce(lambda a, b: self._call(operator, a, b), arguments)
        if len(arguments) != OPERATORS[operator].arity:
            raise self.fault(f"{operator} takes {OPERATORS[operator].arity}, not {len(arguments)}.")
        return self._call(operator, *arguments)

    def _chained(self, operator: str, parts: list[Tree]) -> Tree:
        """Three at a time, as the paper counts them."""
        while len(parts) >= 3:
            parts = [self._call(f"{operator}3", *parts[:3]), *parts[3:]]
        return reduce(lambda a, b: self._call(operator, a, b), parts)

    def _call(self, operator: str, *arguments: Tree) -> Tree:
        first = arguments[0]
        if operator in ("ln", "sqrt") and isinstance(first, Call) and first.operator == "abs":
            operator, arguments = f"{operator}_abs", first.arguments
        call = Call(operator, arguments)
        if max(depths(call)) > _DEEPEST:
            raise self.fault(f"it is nested more than {_DEEPEST} deep.")
        tree = call if inputs_of(call) else float(evaluate(call, {}))
        if any(isinstance(part, float) and not math.isfinite(part) for part in (tree, *arguments)):
            raise self.fault("a number is not finite, as from a division by 0.")
        return tree


def searchable(tree: Tree) -> Tree:
    """The same function, wherever it is defined, in the search's own operators."""
    if not isinstance(tree, Call):
        return tree
    operator, arguments = tree.operator, tuple(map(searchable, tree.arguments))
    first = arguments[0]
    if operator in ("min", "max"):
        raise InputError(f"A search cannot start from {operator}. Use --score or --refit.")
    if operator == "abs":
        return Call("sqrt_abs", (Call("square", arguments),))
    if operator == "log10":
        return Call("mul", (1 / math.log(10), Call("ln_abs", arguments)))
    if operator == "power" and arguments[1] in (3.0, -1.0):
        return Call("mul3", (first,) * 3) if arguments[1] == 3 else Call("div", (1.0, first))
    if operator == "power":
        logarithm = (
            math.log(abs(first) or 1) if isinstance(first, float) else Call("ln_abs", (first,))
        )
        return Call("exp", (Call("mul", (arguments[1], logarithm)),))
    return Call(f"{operator}_abs" if operator in ("ln", "sqrt") else operator, arguments)
