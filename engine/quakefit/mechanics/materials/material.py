"""What every uniaxial material provides.

A law's `trial` is ordinary Python on floats. The native solvers compile its source to vector code
for several records at once, so it keeps to a subset:

- assignments, `if`, conditional expressions, early `return`, comparisons and arithmetic;
- `abs`, `min`, `max`, and `math.sqrt`, `exp`, `log` and `copysign`;
- calls to functions and methods in the same subset, tuples and named tuples;
- loops and comprehensions whose length the parameters fix.

A condition on strain or state may choose between numbers or tuples of numbers, but not between
objects. Whatever depends on the parameters alone is worked out once, and may be any Python.
"""

import math
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, fields
from types import SimpleNamespace
from typing import Any, ClassVar, Self

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.unsupported import Unsupported

# Stress and tangent. A law that depends on the rate adds d stress / d rate.
Trial = tuple[float, ...]
Words = Sequence[Any]
TagOf = Callable[["Material"], int]


class State(SimpleNamespace):
    """What a material remembers: floats, tuples of them, and the states of inner materials."""

    def copy(self) -> "State":
        return State(**{name: _copied(value) for name, value in vars(self).items()})


def _copied(value: Any) -> Any:
    if type(value) is tuple:  # a named tuple holds only numbers
        return tuple(map(_copied, value))
    return value.copy() if isinstance(value, State) else value


def amended(record: Any, **changes: float) -> Any:
    """A named tuple's `_replace`, in the subset that compiles."""
    return type(record)(**(record._asdict() | changes))


@dataclass(frozen=True)
class Material:
    """A uniaxial law: stress against strain, force against deformation, or moment against rotation.

    Parameters are in the model's own units, and in the order of OpenSees' command.
    """

    name: ClassVar[str]
    aliases: ClassVar[tuple[str, ...]] = ()
    # How many numbers the command may have. By default, any that its fields allow.
    counts: ClassVar[tuple[int, ...]] = ()
    # What OpenSees accepts and this class does not, for the manual.
    limits: ClassVar[str] = ""

    def __post_init__(self) -> None:
        for field in fields(self):
            value = getattr(self, field.name)
            for number in value if isinstance(value, tuple) else (value,):
                if isinstance(number, float) and not math.isfinite(number):
                    raise InputError(f"{self.name}: {field.name} must be finite, not {number}.")
        self._check()

    @classmethod
    def from_opensees(cls, words: Words, materials: Mapping[int, "Material"]) -> Self:
        """Read a `uniaxialMaterial` command.

        Parameters
        ----------
        words
            What follows the tag.
        materials
            Those defined so far, by tag, for a material that wraps others.

        Raises
        ------
        Unsupported
            If any option or value would not be followed exactly.
        """
        try:
            return cls._read(words, materials)
        except InputError as error:
            raise Unsupported(str(error).rstrip(".")) from None

    def opensees(self, tag_of: TagOf) -> tuple[Any, ...]:
        """The command's name and what follows its tag. `tag_of` defines an inner material."""
        values = (getattr(self, field.name) for field in fields(self))
        return self.name, *(float(value) for value in values if value is not None)

    @property
    def initial_tangent(self) -> float:
        """The stiffness that Rayleigh damping takes as the initial one."""
        raise NotImplementedError

    @property
    def yield_strain(self) -> float | None:
        """The strain at a ductility of 1, where that has a meaning."""
        return None

    @property
    def linear(self) -> bool:
        """Whether stress is always `initial_tangent` · strain + `viscosity` · rate."""
        return False

    @property
    def viscosity(self) -> float:
        """A typical d stress / d rate."""
        return 0.0

    def start(self) -> State:
        """The state at zero strain, before any loading."""
        return State()

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        """The stress and tangent at a trial strain.

        Parameters
        ----------
        state
            A copy of the last committed state, which this updates. Keeping it commits the step.
        strain, step
            The trial strain, and its change from the committed one, which may be 0.
        rate
            The strain's rate.
        """
        raise NotImplementedError

    def response(self, strains: Iterable[float], dt: float | None = None) -> np.ndarray:
        """The stress at each strain in turn, starting from rest.

        Parameters
        ----------
        strains
            Each is committed before the next.
        dt
            The time from one strain to the next. Without it the rate is 0.

        Examples
        --------
        >>> from quakefit.mechanics.materials import Steel01
        >>> Steel01(2.0, 1.0, 0.25).response([1.0, 4.0, 0.0]).tolist()
        [1.0, 2.5, -1.5]
        """
        state, last, stresses = self.start(), 0.0, []
        for strain in map(float, strains):
            step, last = strain - last, strain
            stresses.append(self.trial(state, strain, step, step / dt if dt else 0.0)[0])
        return np.array(stresses)

    @classmethod
    def _read(cls, words: Words, materials: Mapping[int, "Material"]) -> Self:
        required = sum(field.default is MISSING for field in fields(cls))
        return cls(*cls._numbers(words, cls.counts or range(required, len(fields(cls)) + 1)))

    @classmethod
    def _numbers(cls, words: Words, counts: Sequence[int] | None = None) -> list[Any]:
        numbers = []
        for word in words:
            try:
                numbers.append(float(word))
            except ValueError:
                raise Unsupported(f"{cls.name} with the option {word}") from None
        if counts is not None and len(numbers) not in counts:
            raise Unsupported(f"{cls.name} with {len(numbers)} values")
        return numbers

    @classmethod
    def _options(cls, words: Words, **names: str) -> dict[str, Any]:
        """Read pairs such as `-max 0.1`. `names` gives the field for each flag."""
        options = {}
        for index in range(0, len(words), 2):
            flag = str(words[index])
            if not flag.startswith("-") or flag[1:] not in names:
                raise Unsupported(f"{cls.name} with the option {flag}")
            (options[names[flag[1:]]],) = cls._numbers(words[index + 1 : index + 2], (1,))
        return options

    @classmethod
    def _inner(cls, tag: Any, materials: Mapping[int, "Material"]) -> "Material":
        (number,) = cls._numbers([tag])
        if number not in materials:
            raise Unsupported(f"{cls.name} around material {tag}, which has no native law")
        return materials[number]

    def _check(self) -> None:
        """Raise `InputError` for parameters that make no sense."""

    def _require(self, holds: bool, rule: str) -> None:
        if not holds:
            raise InputError(f"{self.name}: {rule}.")

    def _require_positive(self, *names: str) -> None:
        for name in names:
            value = getattr(self, name)
            self._require(value > 0, f"{name} must be positive, not {value:g}")

    def _require_share(self, *names: str, below_one: bool = False) -> None:
        for name in names:
            value, most = getattr(self, name), "under 1" if below_one else "at most 1"
            within = 0 <= value < 1 or (value == 1 and not below_one)
            self._require(within, f"{name} must be at least 0 and {most}, not {value:g}")


class Yielding(Material):
    """A law that is elastic up to its strength. Each puts these two among its own fields."""

    modulus: float
    strength: float

    @property
    def initial_tangent(self) -> float:
        return self.modulus

    @property
    def yield_strain(self) -> float:
        return self.strength / self.modulus
