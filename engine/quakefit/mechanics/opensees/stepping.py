"""Getting a step to converge: other algorithms first, then halves."""

from collections.abc import Callable

from quakefit.mechanics.opensees.library import opensees

# Tried in turn when a step does not converge. An analysis starts with the first.
ALGORITHMS = (
    ("Newton",),
    ("KrylovNewton",),
    ("NewtonLineSearch",),
    ("ModifiedNewton", "-initial"),
)


def advance(attempt: Callable[[float], int], size: float, halvings: int = 8) -> bool:
    """Take one step by `attempt(size)`, with other algorithms and then halves if it fails."""
    if attempt(size) == 0:
        return True
    ops = opensees()
    for algorithm in ALGORITHMS[1:]:
        ops.algorithm(*algorithm)
        converged = attempt(size) == 0
        ops.algorithm(*ALGORITHMS[0])
        if converged:
            return True
    return halvings > 0 and all(advance(attempt, size / 2, halvings - 1) for _ in range(2))
