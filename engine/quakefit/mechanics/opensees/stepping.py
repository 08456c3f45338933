"""Getting a step to converge: shorter steps first, then other algorithms."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from quakefit.mechanics.opensees.library import opensees

# Tried in turn where a step fails. An analysis starts with the first, unless it names another.
ALGORITHMS = (
    ("Newton",),
    ("KrylovNewton",),
    ("NewtonLineSearch",),
    ("ModifiedNewton", "-initial"),
)
GENERAL_SYSTEM = "UmfPack"  # it takes any matrix
SETTINGS = ("test", "algorithm", "integrator")  # what a user's function may choose
_ITERATIONS, _PATIENT_ITERATIONS = 15, 100
_HALVINGS_FIRST, _HALVINGS = 3, 7
_LOOSER = 1e4  # times the tolerance, where a force that drops at once leaves no exact balance
# Times the tolerance. Iteration stops there, before it can spoil a material's state. A static
# analysis gets more room, since a frame may start out floating.
_DIVERGED, _DIVERGED_AT_REST = 1e16, 1e40


class Stepper:
    """Steps OpenSees' analysis, by whatever it takes.

    Parameters
    ----------
    handler, system
        OpenSees' names for the constraint handler, and for the equation solver to try first.
    tolerance
        The work of the unbalanced forces at which a step has converged.
    integrator
        That of a transient analysis. A static one is set by each attempt.
    chosen
        Any of `SETTINGS`, in place of the usual ones.
    avoided
        Attempts that overflowed in an earlier run of this analysis. More are added to it.
    """

    def __init__(
        self,
        handler: str,
        tolerance: float,
        integrator: Sequence[Any] = (),
        system: str = GENERAL_SYSTEM,
        chosen: Mapping[str, Sequence[Any]] | None = None,
        avoided: set[Any] | None = None,
    ) -> None:
        self._ops, self._handler, self._tolerance = opensees(), handler, tolerance
        self._system, self._chosen = system, chosen or {}
        self._integrator = integrator and self._chosen.get("integrator", integrator)
        self._limit = tolerance * (_DIVERGED if integrator else _DIVERGED_AT_REST)
        self._first = tuple(self._chosen.get("algorithm", ALGORITHMS[0]))
        self._avoided = set() if avoided is None else avoided
        self._known = len(self._avoided)
        self._set_up(system, self._first)

    @property
    def overflowed(self) -> bool:
        """Whether an attempt has. It may have left NaN in a material: a new run may do better."""
        return len(self._avoided) > self._known

    def advance(self, attempt: Callable[[float], int], size: float, depth: int = 0) -> bool:
        """Take one step by `attempt(size)`, which gives 0 if it converged."""
        return self._tried(attempt, size, self._first) or self.rescue(attempt, size, depth)

    def rescue(self, attempt: Callable[[float], int], size: float, depth: int = 0) -> bool:
        """Take a step at which the usual attempt has failed."""
        if depth >= _HALVINGS_FIRST and self._otherwise(attempt, size, depth == _HALVINGS):
            return True
        halves = range(2 if depth < _HALVINGS else 0)
        return bool(halves) and all(self.advance(attempt, size / 2, depth + 1) for _ in halves)

    def _otherwise(self, attempt: Callable[[float], int], size: float, last: bool) -> bool:
        try:
            for slack in (1.0, _LOOSER) if last else (1.0,):
                for algorithm in sorted(ALGORITHMS, key=self._first.__eq__):
                    self._set_up(GENERAL_SYSTEM, algorithm, _PATIENT_ITERATIONS, slack)
                    if self._tried(attempt, size, (algorithm, slack)):
                        return True
            return False
        finally:
            self._set_up(self._system, self._first)

    def _tried(self, attempt: Callable[[float], int], size: float, method: Any) -> bool:
        key = self._ops.getTime(), size, method
        if key in self._avoided:
            return False
        if attempt(size) == 0:
            return True
        limit = math.inf if "test" in self._chosen else self._limit
        if not all(norm < limit for norm in self._ops.testNorms() or ()):
            self._avoided.add(key)
        return False

    def _set_up(
        self,
        system: str,
        algorithm: Sequence[Any],
        iterations: int = _ITERATIONS,
        slack: float = 1.0,
    ) -> None:
        ops, tolerance = self._ops, self._tolerance
        ops.wipeAnalysis()
        ops.constraints(self._handler)
        ops.numberer("RCM")
        ops.system(system)
        ours = "EnergyIncr", tolerance * slack, iterations, 0, 2, self._limit
        ops.test(*self._chosen.get("test", ours))
        ops.algorithm(*algorithm)
        ops.integrator(*self._integrator or ("LoadControl", 0.0))
        ops.analysis("Transient" if self._integrator else "Static")
