"""A model's equations for the native solver: one central-difference step, and the gauges.

The state holds changes from rest, built up from each step's increments. Rest is then an exact
equilibrium, and a stiff spring's force never comes from the difference of two large
displacements. That is what lets float32 do the work of float64 at twice the speed.
"""

import math
from collections import Counter
from collections.abc import Callable
from functools import partial, reduce
from operator import add
from typing import NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import Gauges
from quakefit.mechanics.assembly import Assembly, Springs
from quakefit.mechanics.lanes import Lanes, Program

_MARGIN = 0.97
_STEPS_IN_PERIOD = 80  # a stiff oscillator would be stable at steps too long to be accurate
# How a spring deforms: a sum of coefficient · (increment of one dof - that of another, if any).
Link = list[tuple[float, list[int]]]


def stable_step(assembly: Assembly) -> float:
    """The longest step at which M - C·dt/2 - K·dt²/4 is positive, with every contact stuck shut."""
    members = assembly.per_mass(assembly.members.matrix() + assembly.springs.matrix())
    others = (assembly.tendons, assembly.stops, assembly.contacts, assembly.slips)
    stiffness = sum((assembly.per_mass(springs.matrix()) for springs in others), members)
    damping = assembly.model.damping.stiffness * members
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


def _accurate_step(assembly: Assembly) -> float:
    return assembly.modes[0][0] / _STEPS_IN_PERIOD if assembly.model.springs else math.inf


class _Element(NamedTuple):
    """`law` takes the step's deformation along each link, and gives the force along each."""

    links: list[Link]
    law: Callable[..., list[Lanes]]

    @property
    def dofs(self) -> list[int]:
        return [dof for link in self.links for _, dofs in link for dof in dofs]


class System:
    """Two programs on one state. `step` runs `steps` times in a tick, and then `reading` once.

    Their inputs are the ground's acceleration at the start and the end of the tick. The state's
    first rows are the increments of displacement.
    """

    def __init__(self, assembly: Assembly, tick: float, histories: bool) -> None:
        model = assembly.model
        if not (assembly.mass > 0).all():
            raise InputError("The native solver is explicit, so every free node needs a mass.")
        self._assembly, self._model = assembly, model
        longest = min(stable_step(assembly), _accurate_step(assembly))
        self.steps = math.ceil(tick / longest)
        self._dt = tick / self.steps
        self._stretch_at_rest = assembly.members.rows @ assembly.rest
        self._closure_at_rest = assembly.stops.rows @ assembly.rest

        gauges = Gauges(model)
        self.rows = len(assembly.mass)
        self._phase, self.roof_sum = self._reserve(2)  # the share of the tick that has passed
        self._sway, self._floor_gain = (self._reserve(len(model.floors)) for _ in range(2))
        self._stretch, self._elastic = (self._reserve(len(model.members)) for _ in range(2))
        self._pull, self._lost, self._tension = (
            self._reserve(len(model.tendons)) for _ in range(3)
        )
        self._closure = self._reserve(len(model.stops))
        self._approach, self._friction = (self._reserve(len(model.bearings)) for _ in range(2))
        self._slide = self._reserve(len(model.springs))
        self._memory = [self._reserve(spring.law.rows) for spring in model.springs]
        self.peaks = self._reserve(gauges.count)
        self.readings = self._reserve(gauges.in_history * histories)

        self.step, self.reading = Program(), Program()
        self._write_step()
        self._write_reading()

    def readings_at_rest(self) -> np.ndarray:
        model, gauges = self._model, Gauges(self._model)
        values = np.zeros(gauges.count)
        values[gauges.uplift] = (-self._closure_at_rest[model.base_stops]).clip(0)
        values[gauges.pt_force] = [bar.prestress for bar in model.tendons]
        return values[: len(self.readings)]

    def _reserve(self, count: int) -> range:
        self.rows += count
        return range(self.rows - count, self.rows)

    def _write_step(self) -> None:
        """Apply the last increments to the elements, and find the next from their forces."""
        assembly, state = self._assembly, self.step
        half_damping = self._model.damping.mass * self._dt / 2
        retention = (1 - half_damping) / (1 + half_damping)
        scale = self._dt**2 / (1 + half_damping)
        phase = self._grow(self._phase, state.number(1 / self.steps))
        ground = (state.input(0) + (state.input(1) - state.input(0)) * phase) * scale
        gain_rows = dict(zip(assembly.floor_dofs.tolist(), self._floor_gain, strict=True))

        # Working through the structure, and closing each dof as soon as its last force is in,
        # keeps the open sums few enough for the processor's registers.
        elements = sorted(self._elements(), key=lambda element: min(element.dofs, default=0))
        waiting = Counter(dof for element in elements for dof in element.dofs)
        resisting: dict[int, Lanes] = {}

        def close(dof: int) -> None:
            last = state[dof]
            new = last * retention
            if dof in resisting:
                new -= resisting[dof] * (scale / assembly.mass[dof])
            if assembly.shaken[dof]:
                new -= ground
            if dof in gain_rows:
                state[gain_rows[dof]] = new - last
            state[dof] = new

        for element in elements:
            forces = element.law(*map(self._deformation, element.links))
            for link, force in zip(element.links, forces, strict=False):
                for coefficient, dofs in link:
                    share = _times(force, coefficient)
                    for dof, signed in zip(dofs, (share, -share), strict=False):
                        resisting[dof] = resisting[dof] + signed if dof in resisting else signed
            for dof in element.dofs:
                waiting[dof] -= 1
                if not waiting[dof]:
                    close(dof)

    def _elements(self) -> list[_Element]:
        assembly = self._assembly
        kinds: list[tuple[Callable[..., list[Lanes]], list[Springs]]] = [
            (self._storey, [assembly.storeys]),
            (self._member, [assembly.members]),
            (self._spring, [assembly.springs]),
            (self._tendon, [assembly.tendons]),
            (self._stop, [assembly.stops]),
            (self._bearing, [assembly.contacts, assembly.slips]),
        ]
        return [
            _Element([self._link(springs.rows[index]) for springs in sets], partial(law, index))
            for law, sets in kinds
            for index in range(len(sets[0].rows))
        ]

    def _link(self, row: np.ndarray) -> Link:
        # The dof that lengthens the spring comes first, so mirror images need no change of sign.
        dofs = sorted(row.nonzero()[0].tolist(), key=lambda dof: row[dof] < 0)
        axes = ([dof for dof in dofs if self._assembly.shaken[dof] == x] for x in (1, 0))
        return [(float(row[along[0]]), along) for along in axes if along]

    def _deformation(self, link: Link) -> Lanes:
        state = self.step
        parts = [
            _times(state[first] - state[rest[0]] if rest else state[first], coefficient)
            for coefficient, (first, *rest) in link
        ]
        return reduce(add, parts) if parts else state.number(0.0)

    def _grow(self, row: int, increment: Lanes) -> Lanes:
        self.step[row] = total = increment + self.step[row]
        return total

    def _storey(self, index: int, increment: Lanes) -> list[Lanes]:
        sway = self._grow(self._sway[index], increment)
        stiffness = self._assembly.storeys.stiffness[index]
        return [sway * stiffness] if stiffness else []

    def _member(self, index: int, increment: Lanes) -> list[Lanes]:
        """Kinematic hardening, as a linear spring beside an elastic-perfectly-plastic one."""
        model, state, bar = self._model, self.step, self._model.members[index]
        stiffness, limit = self._assembly.members.stiffness[index], model.yield_elongation(bar)
        rest, row = self._stretch_at_rest[index], self._elastic[index]
        stretch = self._grow(self._stretch[index], increment)
        state[row] = elastic = (
            (increment + state[row]).at_least(-limit - rest).at_most(limit - rest)
        )
        return [
            increment * (stiffness * model.damping.stiffness / self._dt)
            + stretch * (stiffness * bar.hardening)
            + elastic * (stiffness * (1 - bar.hardening))
        ]

    def _spring(self, index: int, increment: Lanes) -> list[Lanes]:
        law, total = self._model.springs[index].law, self._grow(self._slide[index], increment)
        force = law.force(total, increment, self._memory[index])
        return [force + increment * (law.stiffness * self._model.damping.stiffness / self._dt)]

    def _tendon(self, index: int, increment: Lanes) -> list[Lanes]:
        state, bar = self.step, self._model.tendons[index]
        stiffness = self._assembly.tendons.stiffness[index]
        reserve = (bar.area * bar.yield_stress - bar.prestress) / stiffness
        pull = self._grow(self._pull[index], increment)
        lost = ((pull - reserve) * (1 - bar.hardening)).at_least(state[self._lost[index]])
        state[self._lost[index]] = lost
        state[self._tension[index]] = force = ((pull - lost) * stiffness).at_least(-bar.prestress)
        return [force]

    def _stop(self, index: int, increment: Lanes) -> list[Lanes]:
        stiffness = self._model.stops[index].stiffness
        pressure = stiffness * self._closure_at_rest[index]  # negative if it is open at rest
        closure = self._grow(self._closure[index], increment)
        return [(closure * stiffness + min(pressure, 0.0)).at_least(-max(pressure, 0.0))]

    def _bearing(self, index: int, approach: Lanes, slip: Lanes) -> list[Lanes]:
        state, bearing, row = self.step, self._model.bearings[index], self._friction[index]
        stiffness = state.number(bearing.stiffness)
        overlap = self._grow(self._approach[index], approach) - bearing.gap
        normal = overlap.at_least(0.0) * stiffness
        limit = normal * bearing.friction
        state[row] = friction = (slip * stiffness + state[row]).at_most(limit).at_least(-limit)
        return [normal, friction]

    def _write_reading(self) -> None:
        """Read each gauge, in the order of `Gauges`, and keep its largest magnitude."""
        model, state = self._model, self.reading
        places = iter(range(len(self.peaks)))

        def note(value: Lanes) -> None:
            place = next(places)
            state[self.peaks[place]] = abs(value).at_least(state[self.peaks[place]])
            if place < len(self.readings):
                state[self.readings[place]] = value

        roof = reduce(add, (state[row] for row in self._sway)) * (1 / model.floor_heights[-1])
        state[self.roof_sum] = roof + state[self.roof_sum]
        state[self._phase] = 0.0
        note(roof)
        for row, height in zip(self._sway, model.storey_heights, strict=True):
            note(state[row] * (1 / height))
        for row in self._floor_gain:
            note(state[row] * self._dt**-2 + state.input(1))
        for stop in model.base_stops:
            note((-state[self._closure[stop]] - self._closure_at_rest[stop]).at_least(0.0))
        for row, tendon in zip(self._tension, model.tendons, strict=True):
            note(state[row] + tendon.prestress)
        for row, rest, bar in zip(self._stretch, self._stretch_at_rest, model.members, strict=True):
            note((state[row] + rest) * (1 / model.yield_elongation(bar)))
        for row, spring in zip(self._slide, model.springs, strict=True):
            note(state[row] * (1 / spring.law.yield_deformation))


def _times(value: Lanes, coefficient: float) -> Lanes:
    """Most springs lie along an axis, and need no multiplication."""
    return value if coefficient == 1 else -value if coefficient == -1 else value * coefficient
