"""Modes of vibration in OpenSees, and Rayleigh damping that suits them."""

from contextlib import suppress
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import Modes, modes_of
from quakefit.mechanics.model import Command, Model
from quakefit.mechanics.opensees.domain import Domain

_Field = dict[int, np.ndarray]  # by node and degree of freedom
_DENSE_LIMIT = 400  # equations, up to which the dense solver takes under a second
_FIRST_MODES, _MOST_MODES = 12, 100
_LOWEST, _HIGHEST = 1e-6, 1e12  # ω² of a mechanism, and of a degree of freedom with no mass
_SECOND_PERIOD = 0.2  # of T₁: Rayleigh damping has the given ratio at both


class _Mode(NamedTuple):
    square: float  # ω²
    shape: _Field  # of unit modal mass
    excitation: list[float]  # φᵀ·M·ι, by direction


def modes(model: Model) -> Modes:
    return _analysed(Domain(model, linearised=True))[0]


def rayleigh(model: Model, ratio: float) -> Command:
    """Damping on the mass and the committed stiffness, of this ratio at T₁ and at 0.2·T₁.

    Springs and trusses take no stiffness damping unless they ask for it. The mass's share makes up
    for that, so the ratio always holds at T₁.
    """
    summary, found = _analysed(domain := Domain(model, linearised=True))
    square, shape, _ = found[summary.fundamental]
    omega = square**0.5
    stiffness = 2 * ratio / (omega + omega / _SECOND_PERIOD)
    domain.ops.rayleigh(0.0, 0.0, 0.0, stiffness)
    from_stiffness = _product(shape, domain.resistance("Vel", _listed(shape)))
    mass = 2 * ratio * omega - from_stiffness
    return "rayleigh", float(f"{mass:.7g}"), 0.0, 0.0, float(f"{stiffness:.7g}")


def _analysed(domain: Domain) -> tuple[Modes, list[_Mode]]:
    model, directions = domain.model, domain.model.directions
    inertias = [domain.inertia(axis) for axis in directions]
    for inertia, axis in zip(inertias, directions, strict=True):
        for node in domain.supports(axis):
            inertia[node][axis] = 0.0
    masses = np.array(
        [sum(m[axis] for m in i.values()) for i, axis in zip(inertias, directions, strict=True)]
    )
    if not masses[0] > 0:
        raise InputError("the model has no mass in the direction of shaking.")
    wanted = min(len(model.storey_heights) * (3 if len(directions) > 1 else 1), _FIRST_MODES)
    while True:
        found = _lowest(domain, wanted, inertias)
        shares = np.array([mode.excitation[0] for mode in found]) ** 2 / masses[0]
        # Until no mode that is left out could have more mass than those found.
        if len(found) < wanted or wanted >= _MOST_MODES or shares.max() > 1 - shares.sum():
            break
        wanted *= 2
    floors = [[[m.shape[f][axis] for f in model.floors[1:]] for axis in directions] for m in found]
    squares, excitation = (np.array([mode[part] for mode in found]) for part in (0, 2))
    return modes_of(squares, np.array(floors), excitation, masses), found


def _lowest(domain: Domain, wanted: int, inertias: list[_Field]) -> list[_Mode]:
    ops, found = domain.ops, []
    for number, square in enumerate(_squares(domain, wanted), start=1):
        if abs(square) > _HIGHEST or square == 0:  # the dense solver pads with zeros
            continue
        if not square > _LOWEST:
            raise InputError("the model is unstable under gravity, or part of it has no support.")
        shape = {node: np.array(ops.nodeEigenvector(node, number)) for node in ops.getNodeTags()}
        size = _product(shape, domain.resistance("Accel", _listed(shape))) ** 0.5
        shape = {node: values / size for node, values in shape.items()}
        found.append(_Mode(square, shape, [_product(shape, inertia) for inertia in inertias]))
    if not found:
        raise InputError("the model has no period. Check its masses and supports.")
    return found


def _squares(domain: Domain, wanted: int) -> list[float]:
    ops = domain.ops
    while wanted:
        with suppress(ops.OpenSeesError):
            return domain.eigenvalues(wanted)
        if (equations := _equations(domain)) <= _DENSE_LIMIT:
            with suppress(ops.OpenSeesError):
                return domain.eigenvalues(min(wanted, equations), dense=True)
        wanted //= 2
    return []


def _equations(domain: Domain) -> int:
    ops = domain.ops
    return 1 + max(number for node in ops.getNodeTags() for number in ops.nodeDOFs(node))


def _listed(field: _Field) -> dict[int, list[float]]:
    return {node: values.tolist() for node, values in field.items()}


def _product(first: _Field, second: _Field) -> float:
    return float(np.concatenate(list(first.values())) @ np.concatenate([second[n] for n in first]))
