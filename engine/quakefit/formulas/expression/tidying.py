"""Rewrites that make a gene easier to read and leave its fit to the training rows as it was."""

from collections.abc import Set

from quakefit.formulas.expression.trees import Call, Tree

_SUMS = ("add", "sub", "add3")
_PRODUCTS = ("mul", "mul3")
_PLAIN = {"sqrt_abs": "sqrt", "ln_abs": "ln"}
_OPPOSITE = {"add": "sub", "sub": "add"}
# These are never negative, and those are not if none of their arguments is.
_ALWAYS_POSITIVE = ("square", "sqrt", "sqrt_abs", "exp")
_KEEP_SIGN = ("add", "add3", "mul", "mul3", "div", "tanh")


def tidied(gene: Tree, positive: Set[str]) -> Tree:
    """A gene that equals this one up to a weight and an intercept, and is no more complex.

    `positive` names the inputs that are never negative.
    """
    while (bare := _unscaled(_unshifted(gene))) != gene:
        gene = bare
    return plain(gene, positive)


def _unshifted(tree: Tree) -> Tree:
    if isinstance(tree, Call) and tree.operator in _SUMS:
        return _without_constants(tree, "add")
    return tree


def _unscaled(tree: Tree) -> Tree:
    if not (isinstance(tree, Call) and tree.operator in (*_PRODUCTS, "div")):
        return tree
    factors = tuple(map(_unscaled, tree.arguments))
    if tree.operator in _PRODUCTS:
        return _without_constants(Call(tree.operator, factors), "mul")
    above, below = factors
    if isinstance(below, float):
        return above
    return Call("div", (1.0 if isinstance(above, float) else above, below))


def _without_constants(tree: Call, of_two: str) -> Tree:
    kept = tuple(argument for argument in tree.arguments if not isinstance(argument, float))
    if len(kept) in (0, len(tree.arguments)):
        return tree
    return kept[0] if len(kept) == 1 else Call(of_two, kept)


def plain(tree: Tree, positive: Set[str]) -> Tree:
    """The tree without any abs that has nothing to do, and with x − 2 for x + (−2)."""
    if not isinstance(tree, Call):
        return tree
    arguments = tuple(plain(argument, positive) for argument in tree.arguments)
    last = arguments[-1]
    if tree.operator == "mul" and arguments[0] == last:
        return Call("square", (last,))
    if tree.operator == "exp" and (power := _power(last)):
        return power
    if joined := _one_logarithm(tree.operator, arguments):
        return joined
    if tree.operator in _PLAIN and _is_positive(last, positive):
        return Call(_PLAIN[tree.operator], arguments)
    if tree.operator in _OPPOSITE and isinstance(last, float) and last < 0:
        return Call(_OPPOSITE[tree.operator], (arguments[0], -last))
    return Call(tree.operator, arguments)


def _power(exponent: Tree) -> Call | None:
    """x^c for exp(c·ln x)."""
    if isinstance(exponent, Call) and exponent.operator == "mul":
        for constant, other in (exponent.arguments, exponent.arguments[::-1]):
            if isinstance(constant, float) and isinstance(other, Call) and other.operator == "ln":
                return Call("power", (other.arguments[0], constant))
    return None


def _one_logarithm(operator: str, arguments: tuple[Tree, ...]) -> Call | None:
    """ln(a·b) for ln a + ln b, and ln(a/b) for ln a − ln b."""
    inner = [a.arguments[0] for a in arguments if isinstance(a, Call) and a.operator == "ln"]
    if operator not in _SUMS or len(inner) < len(arguments):
        return None
    joining = {"add": "mul", "add3": "mul3", "sub": "div"}[operator]
    return Call("ln", (Call(joining, tuple(inner)),))


def _is_positive(tree: Tree, positive: Set[str]) -> bool:
    if not isinstance(tree, Call):
        return tree in positive if isinstance(tree, str) else tree >= 0
    return tree.operator in _ALWAYS_POSITIVE or (
        tree.operator in _KEEP_SIGN and all(_is_positive(a, positive) for a in tree.arguments)
    )
