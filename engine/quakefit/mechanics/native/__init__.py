"""The native solver: compiled, and vectorised across records."""

from collections.abc import Sequence
from functools import lru_cache

from quakefit.mechanics.analysis import Analysis, Motion, Response, check_motions
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.model import Model
from quakefit.mechanics.native.explicit import Explicit
from quakefit.mechanics.recorders import Recorders


@lru_cache(maxsize=4)
def _method(model: Model) -> Explicit:
    return Explicit(Assembly(model))


def analyse(model: Model, motions: Sequence[Motion], analysis: Analysis) -> list[Response]:
    """The model's response to each motion. No result depends on the other motions."""
    check_motions(model, motions)
    if not motions:
        return []
    # Longest first, so that the lanes run out of work together.
    order = sorted(range(len(motions)), key=lambda case: -analysis.shaking_blocks(motions[case]))
    found = _method(model).analyse([motions[case] for case in order], Recorders(model, analysis))
    return [response for _, response in sorted(zip(order, found, strict=True))]
