"""A model built in OpenSees, and brought to rest under its weight and prestress."""

from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

import numpy as np

from quakefit.mechanics.elements import FrictionBearing, Tendon
from quakefit.mechanics.materials import Elastic, Material
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees.library import opensees
from quakefit.mechanics.opensees.stepping import ALGORITHMS

# The unbalanced force at which a step has converged, as a share of the seismic weight.
_TOLERANCE = 1e-6


class Domain:
    """OpenSees' one domain. Nodes and elements keep the model's tags.

    With `linearised`, each element stands in the state that `Assembly.linearised` describes.
    """

    def __init__(self, model: Model, linearised: bool = False) -> None:
        self.ops = ops = opensees()
        self.model, self.linearised, self.implex = model, linearised, False
        self._tags = count(max(*model.nodes, *model.elements) + 1)
        self.pads: list[tuple[int, int, float]] = []  # each bearing's two sides, and its stiffness
        ops.wipe()
        ops.model("basic", "-ndm", 2, "-ndf", 2)
        for tag, node in model.nodes.items():
            ops.node(tag, *node.coordinates, "-mass", *node.mass)
            if any(node.fixed):
                ops.fix(tag, *map(int, node.fixed))
        for tag, element in model.elements.items():
            if linearised or not element.fitted:
                element.opensees(tag, self)
        self.tendons = [tag for tag, e in model.elements.items() if isinstance(e, Tendon)]

    def tag(self) -> int:
        return next(self._tags)

    def periods(self, modes: int) -> np.ndarray:
        self.ops.constraints("Plain")
        return 2 * np.pi / np.sqrt(self.ops.eigen("-fullGenLapack", modes))

    def settle(self, implex: bool) -> None:
        """Apply weight and prestress, then fit the bearings and the gravity columns.

        With `implex` the bearings extrapolate their state from the last two steps. That suits
        short, even steps, which then seldom need a second iteration.
        """
        ops, model, self.implex = self.ops, self.model, implex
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
        self.equations()
        ops.integrator("LoadControl", 0.0)
        ops.analysis("Static")
        if ops.analyze(1) != 0:
            raise RuntimeError("The model does not stand under its own weight and prestress.")
        ops.wipeAnalysis()
        ops.remove("loadPattern", jacks)
        for tag, element in model.elements.items():
            if element.fitted:
                element.opensees(tag, self)

    def equations(self, symmetric: bool = False) -> None:
        """Choose how each step is solved."""
        self.ops.constraints("Plain")
        self.ops.numberer("RCM")
        self.ops.system("BandSPD" if symmetric else "BandGeneral")
        self.ops.test("NormUnbalance", _TOLERANCE * self.model.weight, 25)
        self.ops.algorithm(*ALGORITHMS[0])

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

    def displacements(self) -> list[list[float]]:
        return [self.ops.nodeDisp(tag) for tag in self.model.nodes]

    def tendon_forces(self) -> list[float]:
        return [self.ops.basicForce(tag)[0] for tag in self.tendons]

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
