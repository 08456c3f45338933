"""Whether a formula is dimensionally consistent, and if not, which of its constants carry units."""

from collections.abc import Mapping

from quakefit.base.units import parse_unit
from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.expression.trees import Call, Tree, number_text, tree_text

Powers = dict[str, float]  # of each unit, as the user wrote it

_ALIKE = ("add", "add3", "sub", "min", "max")
_EXPONENTS = {"square": 2.0, "sqrt": 0.5, "sqrt_abs": 0.5, "abs": 1.0}


def constants_with_units(formula: Formula, units: Mapping[str, str]) -> list[str]:
    """A phrase for each place that depends on the units. None means that it is consistent.

    `units` has the unit of each input, and of the target, as ``ln(kN)`` for a logarithm. A column
    with none is taken as a pure number.
    """
    check, target = _Check(units), units.get(formula.target, "")
    logarithmic = formula.is_logarithmic
    wanted = _powers(target.removeprefix("ln(").removesuffix(")") if logarithmic else target)
    for weight, tree in formula.genes:
        if logarithmic and isinstance(tree, Call) and tree.operator in ("ln", "ln_abs"):
            wanted = _product(wanted, check.units_of(tree.arguments[0]), -weight)
        else:
            check.note(
                abs(weight), _product({} if logarithmic else wanted, check.units_of(tree), -1)
            )
    if logarithmic:
        check.note(f"exp({number_text(formula.intercept)})", wanted)
    elif formula.intercept:
        check.note(abs(formula.intercept), wanted)
    return list(dict.fromkeys(check.phrases))


class _Check:
    def __init__(self, units: Mapping[str, str]) -> None:
        self._units, self.phrases = units, list[str]()

    def note(self, constant: float | str, powers: Powers) -> None:
        if not _is_pure(powers):
            text = constant if isinstance(constant, str) else number_text(constant)
            self.phrases.append(f"{text} is in {_text(powers)}")

    def units_of(self, tree: Tree) -> Powers:
        if not isinstance(tree, Call):
            return _powers(self._units.get(tree, "")) if isinstance(tree, str) else {}
        operator, arguments = tree
        parts = [self.units_of(argument) for argument in arguments]
        if operator in _ALIKE:
            fixed = (p for a, p in zip(arguments, parts, strict=True) if not _factor(a))
            common: Powers = next(fixed, {})
            for argument, part in zip(arguments, parts, strict=True):
                self._bring(argument, part, common)
            return common
        if operator in ("mul", "mul3", "div"):
            powers = _product(parts[0], parts[1], -1 if operator == "div" else 1)
            return _product(powers, parts[2]) if operator == "mul3" else powers
        exponent = _EXPONENTS.get(operator, arguments[-1] if operator == "power" else None)
        if isinstance(exponent, float):
            return _product({}, parts[0], exponent)
        for argument, part in zip(arguments, parts, strict=True):
            self._bring(argument, part, {})
        return {}

    def _bring(self, tree: Tree, powers: Powers, wanted: Powers) -> None:
        if (factor := _factor(tree)) is not None:
            self.note(factor[0], _product({}, _product(wanted, powers, -1), 1 / factor[1]))
        elif not _is_pure(_product(wanted, powers, -1)):
            unit = _text(powers) or "no unit"
            self.phrases.append(f"{tree_text(tree)} is taken as its number in {unit}")


def _factor(tree: Tree) -> tuple[float, float] | None:
    """A constant that multiplies the whole of a tree, and so can carry any unit; and its power."""
    if not isinstance(tree, Call):
        return (tree, 1.0) if isinstance(tree, float) else None
    if tree.operator in _EXPONENTS and (inner := _factor(tree.arguments[0])):
        return inner[0], inner[1] * _EXPONENTS[tree.operator]
    for place, argument in enumerate(tree.arguments):
        if tree.operator in ("mul", "mul3", "div") and (inner := _factor(argument)):
            return inner[0], -inner[1] if tree.operator == "div" and place else inner[1]
    return None


def _powers(unit: str) -> Powers:
    return {} if unit in ("", "1", "-", "ratio") or _is_pure({unit: 1.0}) else {unit: 1.0}


def _product(left: Powers, right: Powers, exponent: float = 1.0) -> Powers:
    powers = {unit: left.get(unit, 0) + exponent * right.get(unit, 0) for unit in left | right}
    return {unit: power for unit, power in powers.items() if abs(power) > 1e-9}


def _is_pure(powers: Powers) -> bool:
    total = [0.0, 0.0, 0.0]
    for text, power in powers.items():
        if (unit := parse_unit(text)) is None:
            return False
        total = [sum_ + power * base for sum_, base in zip(total, unit.powers, strict=True)]
    return all(abs(power) < 1e-9 for power in total)


def _text(powers: Powers) -> str:
    def written(unit: str, power: float) -> str:
        unit = unit if unit.isalpha() or powers == {unit: 1} else f"({unit})"
        return unit if power == 1 else f"{unit}^{power:.4g}"

    return "·".join(written(*entry) for entry in sorted(powers.items(), key=lambda e: e[1] < 0))
