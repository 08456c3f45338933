"""The explicit method: central differences in float32, compiled for each topology.

It serves models that are built here, where every free node has a mass and no spring is so stiff
that the stable step makes it the slower method.
"""

import math
from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from quakefit.base.compiled.lanes_compiler import SINGLE_LANES, compiled, rows
from quakefit.mechanics import materials
from quakefit.mechanics.analysis import BLOCK, Analysis, Motion, Response, components
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.elements import (
    FrictionBearing,
    Gap,
    LeaningColumn,
    ShearSpring,
    Tendon,
    Truss,
)
from quakefit.mechanics.model import Model
from quakefit.mechanics.native import explicit_kernels as kernels
from quakefit.mechanics.native.cases import new_cases, responses
from quakefit.mechanics.native.explicit_equations import Equations
from quakefit.mechanics.recorders import Recorders

# The ground is read, and peaks are taken, once a tick. This one divides the usual record steps.
TICK = 0.0025
_MARGIN = 0.97
STEPS_IN_PERIOD = 80  # a stiff oscillator would be stable at steps too long to be accurate
_ELEMENTS = Truss, Tendon, ShearSpring, LeaningColumn, Gap, FrictionBearing
# Those whose rules have been checked in float32.
_LAWS = (
    materials.Elastic,
    materials.Steel01,
    materials.SelfCentering,
    materials.Hysteretic,
    materials.ElasticPPGap,
    materials.InitStrainMaterial,
)


def serves(model: Model) -> bool:
    """Whether the method can run a model at all."""
    damping, elements = model.damping, model.elements.values()
    special = model.constraints or model.node_damping or model.element_damping
    if model.scripted or special or model.modal_damping or damping.current or damping.committed:
        return False
    laws = [law for element in elements for law in element.materials]
    laws += [law.material for law in laws if isinstance(law, materials.InitStrainMaterial)]
    return (
        all(m or f for n in model.nodes.values() for m, f in zip(n.mass, n.fixed, strict=True))
        and all(type(e) in _ELEMENTS and not e.mass(model) for e in elements)
        and all(type(law) in _LAWS and not law.viscosity for law in laws)
        and model.directions == (0,)
    )


def stable_step(assembly: Assembly) -> float:
    """The longest step at which M - C·dt/2 - K·dt²/4 is positive, with every contact stuck shut."""
    root = np.sqrt(assembly.masses)
    blocks = ((part, part.stiffness.clip(0)) for part in assembly.resistances)
    stiffness, damping = (
        assembly.dense_matrix(parts) / np.outer(root, root)
        for parts in (blocks, assembly.damping_blocks().items())
    )
    # With s = 2/dt the limit is the largest root of s² - C·s - K. From above, each Rayleigh
    # quotient's own root closes in on it.
    rate = math.inf
    for _ in range(20):
        shape = np.linalg.eigh(damping + stiffness / min(rate, 1e4))[1][:, -1]
        half = shape @ damping @ shape / 2
        previous, rate = rate, half + math.sqrt(half**2 + shape @ stiffness @ shape)
        if abs(rate - previous) < 1e-4 * rate:
            break
    return _MARGIN * 2 / rate


class Explicit:
    def __init__(self, assembly: Assembly) -> None:
        self.assembly, self.period = assembly, assembly.modes(*assembly.linearised).period
        self.step = stable_step(assembly)
        elements = assembly.model.elements.values()
        if any(type(element) is ShearSpring for element in elements):
            self.step = min(self.step, self.period / STEPS_IN_PERIOD)

    def cost(self, motion: Motion, analysis: Analysis) -> float:
        return analysis.shaking_blocks(motion)

    def analyse(self, motions: Sequence[Motion], recorders: Recorders) -> list[Response]:
        by_tick = defaultdict(list)
        for case, motion in enumerate(motions):
            by_tick[TICK / max(1, math.floor(TICK / components(motion)[0].dt + 1e-9))].append(case)
        found: dict[int, Response] = {}
        for tick, chosen in by_tick.items():
            batch = self._integrate([motions[case] for case in chosen], recorders, tick)
            found.update(zip(chosen, batch, strict=True))
        return [found[case] for case in range(len(motions))]

    def _integrate(
        self, motions: list[Motion], recorders: Recorders, tick: float
    ) -> list[Response]:
        step = min(self.step, recorders.analysis.step or math.inf)
        equations = Equations(self.assembly, recorders, tick, math.ceil(tick / step - 1e-9))
        cases = new_cases(motions, recorders, self.period, self.assembly.model.units.length)
        cases.history[:, :1] = equations.at_rest[: recorders.in_history]
        routines = kernels.Compiled(
            compiled(equations.step),
            compiled(equations.reading),
            equations.steps,
            np.array(equations.rest),
            equations.sums[0],
            equations.peaks[0],
            equations.readings.start,
        )
        state, ground = rows(len(equations.rest)), rows(round(BLOCK / tick) + 1)
        state[:] = routines.rest[:, None]
        kernels.integrate(routines, cases, kernels.Work(state, ground, np.arange(SINGLE_LANES)))
        return responses(cases, motions, recorders)
