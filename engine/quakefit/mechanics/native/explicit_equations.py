"""A model's equations for the explicit method: one central-difference step, and the recorders.

Every deformation is built up from each step's increments, so a stiff spring's force never comes
from the difference of two large displacements. That is what lets float32 do the work of float64,
at twice the speed.
"""

from collections import Counter
from functools import lru_cache, reduce
from itertools import count
from operator import add
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.compiled.lanes import Lanes, Program, inputs
from quakefit.base.compiled.tracing import leaves, refilled, traced
from quakefit.base.errors import InputError
from quakefit.mechanics.assembly import Assembly, Term
from quakefit.mechanics.elements.element import Memory, Port, Resistance
from quakefit.mechanics.native.routines import Signature
from quakefit.mechanics.recorders import Recorders

# How a row deforms: a sum of coefficient · (increment of one dof - that of another, if any).
Link = tuple[tuple[float, tuple[int, ...]], ...]


class Rest(NamedTuple):
    """The state under weight and prestress."""

    deformation: np.ndarray  # [row]
    force: np.ndarray  # [row]
    states: dict[Port, list[Any]]  # the arguments that follow the port in its function's call


def _laws(assembly: Assembly) -> dict[Port, tuple[Any, ...]]:
    return {call[1]: call for site in assembly.sites.values() for call in site.calls}


def at_rest(assembly: Assembly) -> Rest:
    """By Newton's method, with the laws run as the plain Python that they are."""
    laws, rows, states = _laws(assembly), assembly.dense_rows, {}
    moving = rows * np.array([[not p.fitted] for p in assembly.resistances for _ in p.rows])
    displacement = np.zeros(rows.shape[1])
    force, stiffness = np.zeros(len(rows)), np.zeros(len(rows))
    for _ in range(20):
        deformation = moving @ displacement
        for part, start in assembly.start.items():
            span = slice(start, start + len(part.rows))
            if not part.port:
                stiffness[span] = part.stiffness.diagonal()
                force[span] = stiffness[span] * deformation[span]
                continue
            function, _, *arguments = laws[part.port]
            states[part.port] = [a.start.copy() if isinstance(a, Memory) else a for a in arguments]
            here = deformation[span].tolist()
            port = SimpleNamespace(deformation=here, step=here, rate=[0.0] * len(here))
            function(port, *states[part.port])
            force[span], stiffness[span] = port.force, [k[i] for i, k in enumerate(port.tangent)]
        unbalance = assembly.load - rows.T @ (force * assembly.volumes)
        if abs(unbalance).max() <= 1e-6 * assembly.tolerance[0]:
            return Rest(deformation, force, states)
        tangent = moving.T @ (moving * (stiffness * assembly.volumes)[:, None])
        # Least squares leaves at zero what nothing holds yet: floors that float in their gaps.
        displacement += np.linalg.lstsq(tangent, unbalance, rcond=1e-12)[0]
    raise InputError("The model does not stand under its own weight and prestress.")


@lru_cache(maxsize=256)
def _law(signature: Signature) -> tuple[Program, list[int]]:
    """From a port's deformations, their steps and its state, to its forces and its new state."""
    program, (function, port, *arguments) = Program(), signature.call
    shared = map(program.shared, count()).__next__
    totals, steps = ([shared() for _ in range(port.size)] for _ in range(2))
    view = SimpleNamespace(deformation=totals, step=steps, rate=[0.0] * port.size)
    given = [refilled(a.start, shared) if isinstance(a, Memory) else a for a in arguments]
    traced(program, function, view, *given)
    results = leaves([view.force, [a for a in given if isinstance(a, SimpleNamespace)]])
    return program.pruned(list(map(program.place, results)))


class Equations:
    """Two programs on one state. `step` runs `steps` times in a tick, and then `reading` once.

    They share the ground's acceleration at the start and the end of the tick. The state's first
    rows are the increments of displacement.
    """

    def __init__(self, assembly: Assembly, recorders: Recorders, tick: float, steps: int) -> None:
        self._assembly, self._recorders, self._rest = assembly, recorders, at_rest(assembly)
        self._laws, self._damping = _laws(assembly), assembly.damping_blocks()
        self.steps, self._dt = steps, tick / steps
        self._signals = assembly.signals(recorders)
        self._starts = {part.port: start for part, start in assembly.start.items() if part.port}
        self._shaken, self._load = assembly.shaken[0].tolist(), assembly.load.tolist()
        self._links = self._linked()
        self._wanted = {self._key(term) for terms in self._signals for term in terms}

        self.rest = [0.0] * len(assembly.equations)  # the value of each row of the state
        self._kept: dict[Any, int] = {}  # the rows that the reading needs, by `_key`
        self._totals: dict[Any, Lanes] = {}
        self._phase = self._reserve(0.0)  # the share of the tick that has passed
        self.step, self.reading = Program(), Program()
        self._write_step()
        self.at_rest = [sum(map(self._at_rest, terms)) for terms in self._signals]
        for place in range(recorders.count)[recorders.uplift]:
            self.at_rest[place] = max(self.at_rest[place], 0.0)
        self.sums = [self._reserve(0.0) for _ in range(recorders.drifts)]
        self.peaks = [self._reserve(abs(value)) for value in self.at_rest]
        kept = recorders.in_history if recorders.analysis.histories else 0
        self.readings = range(len(self.rest), len(self.rest) + kept)
        self.rest += [0.0] * kept
        self._write_reading()

    def _reserve(self, value: float) -> int:
        self.rest.append(value)
        return len(self.rest) - 1

    def _linked(self) -> list[Link]:
        matrix = self._assembly.dense_rows
        rows, dofs = matrix.nonzero()
        entries = zip(rows.tolist(), dofs.tolist(), matrix[rows, dofs].tolist(), strict=True)
        found: list[dict[Any, Any]] = [{} for _ in matrix]
        # The dof that lengthens a spring comes first, so mirror images need no change of sign.
        for row, dof, factor in sorted(entries, key=lambda entry: entry[2] < 0):
            first, pair = found[row].get(key := (-self._shaken[dof], abs(factor)), (factor, ()))
            found[row][key] = first, (*pair, dof)
        return [tuple(parts[key] for key in sorted(parts)) for parts in found]

    def _row(self, term: Term) -> int:
        return term.row + (self._starts[term.port] if term.port else 0)

    def _key(self, term: Term) -> Any:
        """Rows that deform alike, as a storey's spring and its drift do, share one total."""
        row = self._row(term)
        if term.field == "deformation":
            return self._links[row], self._rest.deformation[row]
        return term.field, self._links[row][0][1][0] if term.field == "acceleration" else row

    def _at_rest(self, term: Term) -> float:
        values = {"deformation": self._rest.deformation, "force": self._rest.force}
        return term.factor * values[term.field][self._row(term)] if term.field in values else 0.0

    def _write_step(self) -> None:
        """Apply the last increments to the elements, and find the next from their forces."""
        assembly, state = self._assembly, self.step
        half_damping = assembly.model.damping.mass * self._dt / 2
        retention = (1 - half_damping) / (1 + half_damping)
        scale = self._dt**2 / (1 + half_damping)
        state[self._phase] = phase = state[self._phase] + 1 / self.steps
        ground = (state.shared(0) + (state.shared(1) - state.shared(0)) * phase) * scale
        mass = assembly.masses.tolist()

        def dofs(part: Resistance) -> list[int]:
            links = self._links[assembly.start[part] :][: len(part.rows)]
            return [dof for link in links for _, pair in link for dof in pair]

        # Working through the structure, and closing each dof as soon as its last force is in,
        # keeps the open sums few enough for the processor's registers.
        touched = {part: dofs(part) for part in assembly.resistances}
        waiting = Counter(dof for found in touched.values() for dof in found)
        resisting: dict[int, Lanes] = {}

        def close(dof: int) -> None:
            last = state[dof]
            new = last * retention
            if self._load[dof]:
                new += self._load[dof] * scale / mass[dof]
            if dof in resisting:
                new -= resisting[dof] * (scale / mass[dof])
            if self._shaken[dof]:
                new -= ground
            self._keep(("acceleration", dof), new - last, 0.0)
            state[dof] = new

        for part in sorted(touched, key=lambda part: min(touched[part], default=0)):
            for row, force in enumerate(self._forces(part), assembly.start[part]):
                for coefficient, pair in self._links[row]:
                    share, (first, *other) = _times(force, coefficient * part.volume), pair
                    resisting[first] = resisting[first] + share if first in resisting else share
                    for dof in other:
                        resisting[dof] = resisting[dof] - share if dof in resisting else -share
            for dof in touched[part]:
                waiting[dof] -= 1
                if not waiting[dof]:
                    close(dof)

    def _keep(self, key: Any, value: Lanes, rest: float) -> None:
        if key in self._wanted:
            self._kept[key] = row = self._reserve(rest)
            self.step[row] = value

    def _increment(self, row: int) -> Lanes:
        state = self.step
        parts = [
            _times(state[first] - state[rest[0]] if rest else state[first], coefficient)
            for coefficient, (first, *rest) in self._links[row]
        ]
        return reduce(add, parts) if parts else state.number(0.0)

    def _forces(self, part: Resistance) -> list[Lanes]:
        state, start = self.step, self._assembly.start[part]
        rows = range(start, start + len(part.rows))
        steps = [self._increment(row) for row in rows]
        keys = [self._key(Term("deformation", row, 1.0)) for row in rows]
        fresh = {}
        for row, key in zip(rows, keys, strict=True):
            if key not in self._totals:
                fresh[key] = self._reserve(self._rest.deformation[row])
                self._totals[key] = steps[row - start] + state[fresh[key]]
        totals, mark = [self._totals[key] for key in keys], len(state.operations)
        if part.port:
            forces = self._run(part.port, totals, steps)
        else:
            stiffness = part.stiffness.diagonal()
            forces = [total * k for total, k in zip(totals, stiffness, strict=True) if k]
        used = {place for operation in state.operations[mark:] for place in inputs(operation)}
        for key, row in fresh.items():
            if key in self._wanted or self._totals[key].place in used:
                state[row], self._kept[key] = self._totals[key], row
            else:
                del self._totals[key]
        for row, force in zip(rows, forces, strict=False):
            self._keep(("force", row), force, self._rest.force[row])
        if part in self._damping:
            viscosity = self._damping[part].diagonal() / self._dt
            forces = [step * c + f for step, c, f in zip(steps, viscosity, forces, strict=True)]
        return forces

    def _run(self, port: Port, totals: list[Lanes], steps: list[Lanes]) -> list[Lanes]:
        state, arguments = self.step, self._rest.states[port]
        memories = [a for a in arguments if isinstance(a, SimpleNamespace)]
        rows = [self._reserve(value) for value in leaves(memories)]
        law, outputs = _law(Signature.of(self._laws[port]))
        results = state.include(law, [*totals, *steps, *map(state.__getitem__, rows)], outputs)
        for row, value in zip(rows, results[port.size :], strict=True):
            state[row] = value
        return results[: port.size]

    def _write_reading(self) -> None:
        """Read each quantity, in the order of `Recorders`, and keep its largest magnitude."""
        state, recorders = self.reading, self._recorders

        def read(term: Term) -> Lanes:
            value = state[self._kept[self._key(term)]]
            if term.field == "acceleration":
                value = value * self._dt**-2 + state.shared(1)
            return _times(value, term.factor)

        state[self._phase] = 0.0
        for place, terms in enumerate(self._signals):
            value = reduce(add, map(read, terms)) if terms else state.number(0.0)
            if place in range(recorders.count)[recorders.uplift]:
                value = state.apply("larger", value, 0.0)
            if place < len(self.sums):
                state[self.sums[place]] = value + state[self.sums[place]]
            state[self.peaks[place]] = state.apply("larger", abs(value), state[self.peaks[place]])
            if place < len(self.readings):
                state[self.readings[place]] = value


def _times(value: Lanes, coefficient: float) -> Lanes:
    """Most springs lie along an axis, and need no multiplication."""
    return value if coefficient == 1 else -value if coefficient == -1 else value * coefficient
