"""The implicit method: Newmark and Newton in float64, sparse, for any supported model."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES as LANES
from quakefit.base.compiled.lanes_compiler import rows
from quakefit.base.errors import InputError
from quakefit.mechanics.analysis import HISTORY_STEP, Analysis, Modes, Motion, Response
from quakefit.mechanics.assembly import Assembly
from quakefit.mechanics.elements import ShearSpring
from quakefit.mechanics.native import newmark, newton, statics
from quakefit.mechanics.native import steering as at
from quakefit.mechanics.native.cases import new_cases, responses
from quakefit.mechanics.native.explicit import STEPS_IN_PERIOD, TICK
from quakefit.mechanics.native.system import Recording, System, Tables
from quakefit.mechanics.recorders import Recorders

_GRAVITY_STEPS = 10
_NONE = np.zeros(0)


class Implicit:
    """A model that has been brought to rest under gravity."""

    def __init__(self, assembly: Assembly) -> None:
        self.assembly, model = assembly, assembly.model
        self._recorders = Recorders(model, Analysis())
        self.system = self._settled(System(assembly, None))
        ratios = np.array(model.modal_damping)
        if ratios.any():
            after = model.modes_after_gravity
            squares, shapes = self._vibration if after else assembly.linearised
            damped = np.flatnonzero(ratios[: len(squares)])
            forces = (assembly.mass @ shapes[:, damped]).T
            rates = 2 * ratios[damped] * np.sqrt(squares[damped])
            self.system = self._settled(System(assembly, (forces, rates)))

    def _settled(self, system: System) -> System:
        loaded = self.assembly.load.any() or any(
            p.fitted for p in self.assembly.resistances if p.port
        )
        shares = np.linspace(0, 1, _GRAVITY_STEPS + 1)[1:] if loaded else np.ones(1)
        recording, work = self._prepared(system, self._recorders)
        path = statics.Path(shares, _NONE, _NONE, 0.0, shares * 0, np.zeros((len(shares), 0)))
        if statics.follow(system.tables, recording, path, work, work.ravel(), 0.0) < len(shares):
            raise InputError("The model does not stand under its own weight.")
        system.work[:] = work[: len(system.work), :1]
        self._tangent = system.stiffness()
        system.fit()
        # Twice, so that the committed state and the trial are both this one.
        for _ in range(2):
            newton.evaluate(system.tables, system.work)
        system.work[[at.COMMIT // LANES, at.STRUGGLING // LANES, at.MASS_FACTOR // LANES]] = 0.0
        return system

    def _prepared(self, system: System, recorders: Recorders) -> tuple[Recording, np.ndarray]:
        recording, count = system.recording(recorders)
        work = rows(count, double=True)
        work[: len(system.work)] = system.work
        return recording, work

    def _tables(self) -> Tables:
        """With a list of stale columns of its own, so that threads can share the rest."""
        tables = self.system.tables
        stale = np.ones_like(tables.factors.stale)
        return tables._replace(factors=tables.factors._replace(stale=stale))

    @cached_property
    def _vibration(self) -> tuple[np.ndarray, np.ndarray]:
        if not self.assembly.model.scripted:
            return self.assembly.linearised
        squares, shapes = self.assembly.vibration(self._tangent)
        if squares[0] <= 0:
            raise InputError("The model is unstable under its own weight, or is a mechanism.")
        return squares, shapes

    @cached_property
    def modes(self) -> Modes:
        return self.assembly.modes(*self._vibration)

    def _at_rest(self, recorders: Recorders) -> tuple[Recording, np.ndarray]:
        recording, work = self._prepared(self.system, recorders)
        work[at.RECORDING // LANES] = 1.0
        newton.record(recording, work, work.ravel())
        work[recording.totals : recording.totals + recorders.drifts] = 0.0
        return recording, work

    def _step(self, motion: Motion, analysis: Analysis) -> float:
        if analysis.step is None and self._smooth_step:
            analysis = replace(analysis, step=self._smooth_step)
        return analysis.newmark_step(self.assembly.model, motion)

    @cached_property
    def _smooth_step(self) -> float | None:
        """A shear building has no impacts, so its period sets its step."""
        model = self.assembly.model
        if all(isinstance(element, ShearSpring) for element in model.elements.values()):
            return min(max(self.modes.period / STEPS_IN_PERIOD, 0.001), TICK)
        return None

    def cost(self, motion: Motion, analysis: Analysis) -> float:
        return analysis.blocks(motion) / self._step(motion, analysis)

    def analyse(self, motions: Sequence[Motion], recorders: Recorders) -> list[Response]:
        model, (recording, work) = self.assembly.model, self._at_rest(recorders)
        cases = new_cases(motions, recorders, self.modes.period, model.units.length)
        cases.history[:, :1] = work[recording.readings :][: recorders.in_history, 0]
        steps = [round(HISTORY_STEP / self._step(m, recorders.analysis)) for m in motions]
        lanes = np.zeros(LANES, newmark.LANE)
        run = newmark.Run(lanes, work[:, 0].copy(), np.array(steps), HISTORY_STEP)
        newmark.integrate(self._tables(), recording, cases, run, work, work.ravel())
        return responses(cases, motions, recorders)

    def push(
        self, pattern: np.ndarray, drifts: np.ndarray, spent: float, recorders: Recorders
    ) -> tuple[np.ndarray, np.ndarray]:
        """Under floor forces that sum to 1, to each of `drifts` that it can reach.

        Gives the base shear in N, and the recorded quantities, from the state of rest on.
        """
        assembly, system, model = self.assembly, self.system, self.assembly.model
        recording, work = self._at_rest(recorders)
        floors, sways = (assembly.rows[on[0]] for on in (assembly.floor_rows, assembly.sway_rows))
        roof = system.in_order(sways.sum(axis=0))
        start = roof @ system.in_order(system.displacement)
        targets = start + drifts * (model.levels[-1] - model.levels[0])
        loads, readings = np.zeros(len(drifts) + 1), np.zeros((len(drifts) + 1, recorders.count))
        readings[0] = work[recording.readings :][: recorders.count, 0]
        forces = system.in_order(pattern @ floors)
        path = statics.Path(targets, forces, roof, spent, loads[1:], readings[1:])
        reached = statics.follow(self._tables(), recording, path, work, work.ravel(), start)
        return loads[: reached + 1] * model.units.force, readings[: reached + 1]
