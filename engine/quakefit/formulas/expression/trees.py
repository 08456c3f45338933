"""A gene as a tree: an input's name, a constant, or an operator applied to trees."""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple, TypeAlias

import numpy as np

from quakefit.formulas.expression.operators import OPERATORS, Binding


class Call(NamedTuple):
    operator: str
    arguments: tuple["Tree", ...]


Tree: TypeAlias = Call | str | float

_FUNCTION_NAMES = {
    word
    for operator in OPERATORS.values()
    for word in re.findall("[a-z][a-z0-9]*", operator.template)
}


def evaluate(tree: Tree, columns: Mapping[str, np.ndarray]) -> np.ndarray:
    """The tree's float64 values, shape (rows,), or shape () if it holds no input."""
    if isinstance(tree, Call):
        arguments = [evaluate(argument, columns) for argument in tree.arguments]
        with np.errstate(all="ignore"):
            return OPERATORS[tree.operator].function(*arguments)
    return columns[tree] if isinstance(tree, str) else np.asarray(tree, dtype=float)


def chained(operator: str, parts: Sequence[Tree]) -> Tree:
    """The parts joined by "add" or "mul", three at a time, as the paper counts them."""
    while len(parts) >= 3:
        parts = [Call(f"{operator}3", tuple(parts[:3])), *parts[3:]]
    return Call(operator, tuple(parts)) if len(parts) == 2 else parts[0]


def complexity(tree: Tree) -> int:
    """Expressional complexity: the sizes of all subtrees, which add up to the nodes' depths."""
    return sum(depths(tree))


def inputs_of(tree: Tree) -> set[str]:
    return {node for node, _ in _walk(tree) if isinstance(node, str)}


def constants_of(tree: Tree) -> list[float]:
    """In the order in which they are written."""
    return [node for node, _ in _walk(tree) if isinstance(node, float)]


def tree_text(tree: Tree, place: Binding = Binding.SUM) -> str:
    """The tree in infix notation, in brackets if `place` binds more tightly than it does."""
    if isinstance(tree, str):
        return name_text(tree)
    if isinstance(tree, Call):
        operator = OPERATORS[tree.operator]
        text = operator.template.format(*map(tree_text, tree.arguments, operator.places))
        binding = operator.binding
    else:
        text = number_text(tree)
        binding = Binding.SUM if text.startswith("-") else Binding.ATOM
    return text if binding >= place else f"({text})"


def name_text(name: str) -> str:
    """A column's name, in backticks if it could be misread as arithmetic, as `h/b` could."""
    if name.isidentifier() and name not in _FUNCTION_NAMES:
        return name
    return "`" + name.replace("`", "``") + "`"


def number_text(number: float) -> str:
    """The shortest text that reads back as exactly this number."""
    return repr(float(number)).removesuffix(".0")


def _walk(tree: Tree, depth: int = 1) -> Iterator[tuple[Tree, int]]:
    yield tree, depth
    if isinstance(tree, Call):
        for argument in tree.arguments:
            yield from _walk(argument, depth + 1)


def depths(tree: Tree) -> list[int]:
    """Of each node, with 1 for the root."""
    return [depth for _, depth in _walk(tree)]
