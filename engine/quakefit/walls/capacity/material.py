"""Predicted curves as OpenSees materials, in a script that a model can import or source."""

import re
from collections.abc import Sequence

import numpy as np

from quakefit.base.errors import InputError
from quakefit.walls.capacity.prediction import Prediction
from quakefit.walls.curve import Curve

_MOST_POINTS = 7  # that HystereticSM takes in each direction
_LEAST_FORCE = 0.01  # of the peak: the material needs a force above 0
# A capacity curve says nothing of pinching. These are middling values for a wall.
_PINCHING = ("-pinch", 0.5, 0.5)
_ABOUT = "Capacity curves from quakefit, as HystereticSM materials. Units are kN and mm."


def material_arguments(specimen: str, prediction: Prediction) -> list[str | float]:
    """What follows the tag in `uniaxialMaterial HystereticSM`."""
    sides = prediction.positive, prediction.negative or prediction.positive
    arguments: list[str | float] = []
    for flag, sign, side in zip(("-posEnv", "-negEnv"), (1, -1), sides, strict=True):
        force = np.append(0, side.curve.force[1:].clip(_LEAST_FORCE * side.curve.peak))
        disp, force = Curve(side.curve.disp, force).outermost().thinned(0, _MOST_POINTS + 1)
        if len(force) < 3 or not 0 < force[1] < force[2] * (1 - 1e-5):  # OpenSees would exit
            raise InputError(
                f"Specimen {specimen}: its curve does not rise, so it makes no material."
            )
        pairs = np.column_stack([force, disp])[1:].ravel()
        arguments += [flag, *(float(f"{sign * value:.6g}") for value in pairs)]
    return [*arguments, *_PINCHING]


def material_script(ids: Sequence[str], predictions: Sequence[Prediction], language: str) -> str:
    rows = list(zip(ids, map(material_arguments, ids, predictions), strict=True))
    if language == "tcl":
        lines = [f"# {_ABOUT}"]
        for tag, (specimen, arguments) in enumerate(rows, 1):
            # Even in a comment, Tcl heeds braces and backslashes.
            lines.append("# Specimen " + re.sub(r"[^\w .,()+-]", "_", specimen))
            lines.append(f"uniaxialMaterial HystereticSM {tag} {' '.join(map(str, arguments))}")
        return "\n".join(lines)
    listed = "".join(f"    {specimen!r}: {arguments!r},\n" for specimen, arguments in rows)
    return (
        f'"""{_ABOUT}"""\n\nMATERIALS = {{\n{listed}}}\n\n\n'
        "def define(ops, specimen, tag):\n"
        '    """Add a material to the model of `ops`, which is openseespy.opensees."""\n'
        '    ops.uniaxialMaterial("HystereticSM", tag, *MATERIALS[str(specimen)])'
    )
