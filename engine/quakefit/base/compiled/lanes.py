"""Arithmetic on one number for each of several records, recorded as a program.

Equations written on `Lanes` read like scalar ones. Running them in Python lists their operations,
and `lanes_compiler` turns the list into vector code. Each lane goes through the same instructions,
so a record's result cannot depend on its neighbours.

Numbers are kept apart from operations, so laws that differ in their parameters alone share their
machine code.
"""

from __future__ import annotations

import math
from typing import Any, TypeAlias

# A name, then whole numbers: a row, a place among the numbers, or the places of earlier results.
Operation: TypeAlias = tuple[str, *tuple[int, ...]]
Value: TypeAlias = "Lanes | float"

# How many of an operation's first whole numbers are not places.
_INDICES = {"number": 1, "value": 1, "load": 1, "store": 1, "shared": 1, "read": 2, "write": 2}


def inputs(operation: Operation) -> tuple[int, ...]:
    """The places of the results that it takes."""
    return operation[1:][_INDICES.get(operation[0], 0) :]


class Program:
    """Operations on the rows of two arrays [row, lane]: its own state, and a shared one."""

    def __init__(self, double: bool = False) -> None:
        self.double = double
        self.operations: list[Operation] = []
        self.numbers: list[float] = []

    def __getitem__(self, row: int) -> Lanes:
        return self.add("load", row)

    def __setitem__(self, row: int, value: Value) -> None:
        self.add("store", row, self.place(value))

    def shared(self, row: int) -> Lanes:
        return self.add("shared", row)

    def number(self, value: float) -> Lanes:
        self.numbers.append(value)
        return self.add("number", len(self.numbers) - 1)

    def apply(self, name: str, *operands: Value) -> Lanes:
        return self.add(name, *map(self.place, operands))

    def test(self, name: str, *operands: Value) -> Mask:
        return Mask(self, self.apply(name, *operands).place)

    def place(self, value: Value) -> int:
        if not isinstance(value, Lanes):
            return self.number(float(value)).place
        return value.choose(1.0, 0.0).place if type(value) is Mask else value.place

    def add(self, name: str, *operands: int) -> Lanes:
        self.operations.append((name, *operands))
        return Lanes(self, len(self.operations) - 1)

    def pruned(self, outputs: list[int]) -> tuple[Program, list[int]]:
        """What the results at `outputs` need, and their places then. It must store nothing."""
        needed = set(outputs)
        for place in range(len(self.operations))[::-1]:
            if place in needed or self.operations[place][0] in ("branch", "join"):
                needed.update((place, *inputs(self.operations[place])))
        program = Program(self.double)
        moved = program._copy(self, sorted(needed), None)
        return program, [moved[place] for place in outputs]

    def include(self, other: Program, shared: list[Lanes], outputs: list[int]) -> list[Lanes]:
        """Do here what `other` does, with `shared` for its shared rows."""
        moved = self._copy(other, range(len(other.operations)), shared)
        return [Lanes(self, moved[place]) for place in outputs]

    def _copy(self, other: Program, places: Any, shared: list[Lanes] | None) -> dict[int, int]:
        moved, operations = dict[int, int](), self.operations
        for place in places:
            name, *operands = other.operations[place]
            moved[place] = len(operations)
            if name == "number":
                operations.append((name, len(self.numbers)))
                self.numbers.append(other.numbers[operands[0]])
            elif name != "shared":
                operations.append((name, *[moved[operand] for operand in operands]))
            elif shared is None:
                operations.append((name, *operands))
            else:
                moved[place] = shared[operands[0]].place
        return moved


def _operator(name: str, reflected: bool = False, test: bool = False) -> Any:
    def method(self: Lanes, other: Value) -> Lanes:
        operands = (other, self) if reflected else (self, other)
        return (self.program.test if test else self.program.apply)(name, *operands)

    return method


class Lanes:
    """The result of one of a program's operations."""

    __slots__ = ("place", "program")
    __array_ufunc__ = None  # or a NumPy number on the left would wrap this in an array

    def __init__(self, program: Program, place: int) -> None:
        self.program, self.place = program, place

    __add__, __radd__ = _operator("add"), _operator("add", True)
    __sub__, __rsub__ = _operator("subtract"), _operator("subtract", True)
    __mul__, __rmul__ = _operator("multiply"), _operator("multiply", True)
    __rtruediv__ = _operator("divide", True)
    __lt__, __gt__ = _operator("less", test=True), _operator("less", True, True)
    __le__, __ge__ = _operator("at_most", test=True), _operator("at_most", True, True)
    __eq__, __ne__ = _operator("equal", test=True), _operator("unequal", test=True)

    def __truediv__(self, other: Value) -> Lanes:
        if isinstance(other, Lanes):
            return self.program.apply("divide", self, other)
        return self * (1 / other if other else math.inf)

    def __neg__(self) -> Lanes:
        return self.program.apply("negate", self)

    def __pos__(self) -> Lanes:
        return self

    def __abs__(self) -> Lanes:
        return self.program.apply("magnitude", self)

    def __bool__(self) -> bool:
        raise TypeError("Lanes have no one truth value. Run the function through `traced`.")

    def __pow__(self, power: Value) -> Value:
        if not isinstance(power, Lanes):
            if power == 0:
                return 1.0
            if power == 0.5:
                return self.sqrt()
            if power in (1, 2, 3, 4):
                return self if power == 1 else self * self ** (power - 1)
            if power in (-0.5, -1, -2):
                return 1 / self**-power
        return (self > 0).choose((self.log() * power).exp(), 0.0)

    def __rpow__(self, base: float) -> Value:
        return (self * math.log(base)).exp() if base else 0.0

    def sqrt(self) -> Lanes:
        return self.program.apply("root", self)

    def log(self) -> Lanes:
        """To 1e-11, by the series of artanh on a mantissa near 1."""
        apply = self.program.apply
        exponent = apply("exponent", self * math.sqrt(2))
        mantissa = self * apply("power_of_two", -exponent)
        ratio = (mantissa - 1) / (mantissa + 1)
        series = [2 / odd for odd in range(1, 12 if self.program.double else 8, 2)]
        return exponent * math.log(2) + ratio * polynomial(series, ratio * ratio)

    def exp(self) -> Lanes:
        """To 1e-11, by Taylor's series on what a power of two leaves."""
        apply, limit = self.program.apply, 300.0 if self.program.double else 80.0
        bounded = apply("smaller", apply("larger", self, -limit), limit)
        exponent = apply("rounded", bounded * (1 / math.log(2)))
        series = [1 / math.factorial(n) for n in range(10 if self.program.double else 7)]
        return polynomial(series, bounded - exponent * math.log(2)) * apply(
            "power_of_two", exponent
        )


class Mask(Lanes):
    """A truth value in each lane. In arithmetic it is 1 or 0."""

    __slots__ = ()

    def __and__(self, other: Mask) -> Mask:
        return self._logic("both", other)

    def __or__(self, other: Mask) -> Mask:
        return self._logic("either", other)

    def __invert__(self) -> Mask:
        return self._logic("not")

    def _logic(self, name: str, *others: Mask) -> Mask:
        places = (mask.place for mask in (self, *others))
        return Mask(self.program, self.program.add(name, *places).place)

    def choose(self, then: Value, otherwise: Value) -> Lanes:
        if isinstance(then, Mask) and isinstance(otherwise, Mask):
            return (self & then) | (~self & otherwise)
        program = self.program
        return program.add("choose", self.place, program.place(then), program.place(otherwise))


def polynomial(coefficients: list[Any], x: Any) -> Any:
    """From the constant up. By Estrin's scheme, whose products do not wait for each other."""
    if len(coefficients) == 1:
        return coefficients[0]
    pairs = zip(coefficients[::2], coefficients[1::2], strict=False)
    odd_one = coefficients[len(coefficients) // 2 * 2 :]
    return polynomial([low + x * high for low, high in pairs] + odd_one, x * x)
