"""A model built in OpenSees, and brought to rest under its weight and prestress."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.constraints import Combination, Dof, resolved
from quakefit.mechanics.elements import FrictionBearing, Tendon
from quakefit.mechanics.materials import Elastic, Material
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees.constraints import Constraints
from quakefit.mechanics.opensees.library import opensees
from quakefit.mechanics.opensees.stepping import SETTINGS, Stepper

# The work of the unbalanced forces at which a step has converged, over weight times height.
TOLERANCE = 1e-12
_USUAL_WEIGHT = 1e6  # N, where all the mass is in elements that only OpenSees knows
_GRAVITY_STEPS = 5
_FIRST_TAG = 1_970_000_001  # of what is added to a script's model
_FALLS = "the model does not stand under its gravity loads and prestress."


class Domain:
    """OpenSees' one domain, at rest. Nodes and elements keep the model's tags.

    Parameters
    ----------
    linearised
        For periods. Each element of a model that is not a script's stands in the state that
        `Assembly.linearised` describes, with no load.
    implex
        Bearings extrapolate their state from the last two steps. That suits short, even steps,
        which then seldom need a second iteration.
    """

    def __init__(self, model: Model, linearised: bool = False, implex: bool = False) -> None:
        self.ops = opensees()
        self.model, self.linearised, self.implex = model, linearised, implex
        self._tags = count(_FIRST_TAG)
        self.pads: list[tuple[int, int, float]] = []  # each bearing's two sides, and its stiffness
        self.handler = "Plain"
        self.chosen = {name: words for name, *words in model.commands if name in SETTINGS}
        self.weight = (model.weight or _USUAL_WEIGHT) / model.units.force
        self.height = model.levels[-1] - model.levels[0]
        self.ops.wipe()
        if model.scripted:
            self._replay()
        else:
            self._build()

    def tag(self) -> int:
        return next(self._tags)

    def stepper(self, *options: Any, **named: Any) -> Stepper:
        return Stepper(self.handler, TOLERANCE * self.weight * self.height, *options, **named)

    def eigenvalues(self, modes: int, dense: bool = False) -> list[float]:
        """ω² of the present state. ARPACK needs more masses than modes; `dense` does not."""
        self.stepper()
        return list(self.ops.eigen(*(["-fullGenLapack"] if dense else []), modes))

    def resistance(self, motion: str, field: dict[int, list[float]]) -> dict[int, np.ndarray]:
        """Nodal forces of inertia or damping, if `motion` ("Accel" or "Vel") were `field`."""
        ops, set_motion = self.ops, getattr(self.ops, f"setNode{motion}")

        def forces(share: float) -> list[list[float]]:
            for node, values in field.items():
                for dof, value in enumerate(values, start=1):
                    if value:
                        set_motion(node, dof, share * value, "-commit")
            ops.reactions("-dynamic")
            return [ops.nodeReaction(node) for node in field]

        pairs = zip(field, forces(1.0), forces(0.0), strict=True)
        return {node: np.subtract(moving, still) for node, moving, still in pairs}

    def inertia(self, axis: int) -> dict[int, np.ndarray]:
        """M·ι: the forces that give the whole a unit acceleration along an axis."""
        sizes = {node: len(self.ops.nodeDisp(node)) for node in self.ops.getNodeTags()}
        return self.resistance(
            "Accel", {node: [float(dof == axis) for dof in range(n)] for node, n in sizes.items()}
        )

    def supports(self, axis: int) -> list[int]:
        """The nodes that cannot move along an axis, those on a rigid link to the ground too."""
        ops = self.ops
        fixed = {node for node in ops.getFixedNodes() if axis + 1 in ops.getFixedDOFs(node)}
        held = {node for (node, dof), free in self.dependent.items() if dof == axis and not free}
        return sorted(fixed | held.intersection(ops.getNodeTags()))

    @cached_property
    def dependent(self) -> dict[Dof, Combination]:
        return resolved(self.model)

    def pattern(self, series: str) -> int:
        tag = self.tag()
        self.ops.timeSeries(series, tag)
        self.ops.pattern("Plain", tag, tag)
        return tag

    @contextmanager
    def floors_held(self, share: float) -> Iterator[None]:
        """Bridge each bearing's gap with a spring of `share` of its stiffness, unstressed now."""
        springs = [
            self.spring(pad, column, Elastic(share * stiffness))
            for pad, column, stiffness in self.pads
            if share
        ]
        yield
        for spring in springs:
            self.ops.remove("element", spring)

    def material(self, material: Material) -> int:
        name, *words = material.opensees(self.material)
        self.ops.uniaxialMaterial(name, tag := self.tag(), *words)
        return tag

    def spring(
        self,
        start: int,
        end: int,
        material: Material,
        along: tuple[float, float] = (1.0, 0.0),
        damped: bool = False,
        tag: int | None = None,
    ) -> int:
        tag = self.tag() if tag is None else tag
        law = "-mat", self.material(material), "-dir", 1, "-doRayleigh", int(damped)
        axes = along[0], along[1], 0.0, -along[1], along[0], 0.0
        self.ops.element("zeroLength", tag, start, end, *law, "-orient", *axes)
        return tag

    def ground(self, at: int) -> int:
        self.ops.node(tag := self.tag(), *self.model.nodes[at].coordinates)
        self.ops.fix(tag, 1, 1)
        return tag

    def follower(self, floor: int, at: int, offset: float = 0.0) -> int:
        """A node beside `at` that moves along x with a floor, which may be the ground."""
        if self.model.nodes[floor].fixed[0] and not offset:
            return self.ground(at)
        tag, (x, y) = self.tag(), self.model.nodes[at].coordinates
        self.ops.node(tag, x + offset, y)
        self.ops.fix(tag, 0, 1)
        self.ops.equalDOF(floor, tag, 1)
        return tag

    def _replay(self) -> None:
        ops, commands = self.ops, self.model.commands
        constraints = Constraints(ops, self.model.units)
        for command in commands:
            name, *words = command
            if constraints.take(command) or name in SETTINGS or name.startswith("modalDamping"):
                continue
            if name in ("analyze", "eigen"):
                self.handler = constraints.place()
            if name == "analyze":
                self._load_until(words[0], _GRAVITY_STEPS)
            elif name == "eigen":
                self._damp_modes(words[0])
            else:
                getattr(ops, name)(*words)
        self.handler = constraints.place()
        ops.setTime(0.0)

    def _damp_modes(self, modes: int) -> None:
        try:
            self.eigenvalues(modes)
        except self.ops.OpenSeesError:
            self.eigenvalues(modes, dense=True)
        # This form leaves its full matrix out of the tangent, which then stays sparse.
        for name, *ratios in self.model.commands:
            if name.startswith("modalDamping"):
                self.ops.modalDampingQ(*map(float, ratios))

    def _load_until(self, time: float, steps: int) -> None:
        ops, stepper = self.ops, self.stepper()

        def attempt(size: float) -> int:
            ops.integrator("LoadControl", size)
            return int(ops.analyze(1))

        size = (time - ops.getTime()) / steps
        if not all(stepper.advance(attempt, size) for _ in range(steps)):
            raise InputError(_FALLS)

    def _build(self) -> None:
        ops, model = self.ops, self.model
        ops.model("basic", "-ndm", 2, "-ndf", 2)
        for tag, node in model.nodes.items():
            ops.node(tag, *node.coordinates, "-mass", *node.mass)
            if any(node.fixed):
                ops.fix(tag, *map(int, node.fixed))
        for tag, element in model.elements.items():
            if self.linearised or not element.fitted:
                element.opensees(tag, self)
        if not self.linearised:
            self._settle()
        damping = model.damping
        ops.rayleigh(damping.mass, damping.current, damping.initial, damping.committed)

    def _settle(self) -> None:
        """Apply weight and prestress, then fit the bearings and the gravity columns."""
        ops, model = self.ops, self.model
        if any(isinstance(element, FrictionBearing) for element in model.elements.values()):
            # Until its bearings are fitted, nothing else holds a floor.
            for floor in model.floors[1:]:
                self.spring(self.ground(floor), floor, Elastic(1.0))
        self.pattern("Constant")
        for tag, forces in model.loads.items():
            ops.load(tag, *forces)
        # Jacks stand in for the bars while the frame shortens, so that no prestress is lost.
        jacks = self.pattern("Constant")
        for bar in (element for element in model.elements.values() if isinstance(element, Tendon)):
            start, end = (model.nodes[node].coordinates for node in bar.nodes)
            pull = np.subtract(end, start) * bar.prestress / bar.length(model)
            ops.load(bar.nodes[0], *pull.tolist())
            ops.load(bar.nodes[1], *(-pull).tolist())
        self._load_until(0.0, 1)
        ops.wipeAnalysis()
        ops.remove("loadPattern", jacks)
        for tag, element in model.elements.items():
            if element.fitted:
                element.opensees(tag, self)
