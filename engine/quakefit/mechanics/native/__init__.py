"""The native solver: compiled, and vectorised across records."""

from collections.abc import Sequence
from functools import cached_property, lru_cache
from typing import TYPE_CHECKING

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import Analysis, Motion, Response, check_motions, pushover_path
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.model import Model
from quakefit.mechanics.native.explicit import Explicit, serves
from quakefit.mechanics.recorders import Recorders

if TYPE_CHECKING:
    from quakefit.mechanics.native.implicit import Implicit

# How many of the explicit method's steps cost as much as one implicit step.
_STEPS_IN_IMPLICIT = 25


class Methods:
    """A model's two methods, each set up when it is first needed."""

    def __init__(self, model: Model) -> None:
        if model.unsupported:
            raise InputError(f"The native solver lacks {model.unsupported[0]}.")
        self.assembly = Assembly(model)

    @cached_property
    def explicit(self) -> Explicit | None:
        return Explicit(self.assembly) if serves(self.assembly.model) else None

    @cached_property
    def implicit(self) -> "Implicit":
        from quakefit.mechanics.native.implicit import Implicit

        return Implicit(self.assembly)

    def cheaper(self, analysis: Analysis) -> "Explicit | Implicit":
        """The records have no say, so that a case has one result in any batch."""
        step = analysis.newmark_step(self.assembly.model, ())
        if self.explicit and self.explicit.step * _STEPS_IN_IMPLICIT > step:
            return self.explicit
        return self.implicit


@lru_cache(maxsize=4)
def methods(model: Model) -> Methods:
    return Methods(model)


def analyse(model: Model, motions: Sequence[Motion], analysis: Analysis) -> list[Response]:
    """The model's response to each motion. No result depends on the other motions."""
    check_motions(model, motions)
    if not motions:
        return []
    # Longest first, so that the lanes run out of work together.
    method = methods(model).cheaper(analysis)
    order = sorted(range(len(motions)), key=lambda case: -method.cost(motions[case], analysis))
    found = method.analyse([motions[case] for case in order], Recorders(model, analysis))
    return [response for _, response in sorted(zip(order, found, strict=True))]


def pushover(
    model: Model, pattern: Sequence[float], drifts: Sequence[float] | None, increment: float
) -> dict[str, np.ndarray]:
    """As `solving.pushover`."""
    recorders, shares = Recorders(model, Analysis()), np.divide(pattern, sum(pattern))
    shear, readings = methods(model).implicit.push(
        shares, *pushover_path(drifts, increment), recorders
    )
    found = {
        name.removesuffix("_x"): values for name, values in recorders.histories(readings).items()
    }
    kept = ("roof_drift", "storey_drift", "uplift", "pt_force")
    curve = {name: found[name] for name in kept if name in found}
    return curve | {
        "base_shear": shear,
        "overturning_moment": shear * (shares @ model.floor_heights),
    }
