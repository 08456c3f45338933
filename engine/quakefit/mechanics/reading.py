"""From a script's recorded OpenSees commands to a `Model`.

Whatever the native solver would not follow exactly is named in `Model.unsupported`.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.commands import Definitions, Tagged, Words
from quakefit.mechanics.elements import ELEMENTS, Element, Foreign
from quakefit.mechanics.elements.beams import fibres
from quakefit.mechanics.elements.beams.geometry import Transformation
from quakefit.mechanics.elements.beams.integration import Integration
from quakefit.mechanics.elements.beams.sections import read_section
from quakefit.mechanics.floors import find_floors, vertical_axis
from quakefit.mechanics.materials import MATERIALS
from quakefit.mechanics.model import Command, Constraint, Model, Node, Rayleigh, Units
from quakefit.mechanics.unsupported import Unsupported

# After gravity these would start from the deformed state, which the native solver does not model.
_STRUCTURAL = ("node", "element", "fix", "equalDOF", "rigidDiaphragm", "rigidLink")


def from_commands(
    commands: Iterable[Sequence[Any]],
    units: Units,
    floors: Sequence[int] | None = None,
    heights: Sequence[float] | None = None,
    responses: Any = None,
    remarks: Sequence[str] = (),
) -> Model:
    """The model that OpenSeesPy's commands build.

    Parameters
    ----------
    commands
        Each a function's name and its arguments. `("analyze", time)` stands for a static analysis
        that ends at that pseudo-time.
    floors
        A node of the base, and then one of each floor. By default they are found from the masses.
    heights
        Of the storeys, in the model's units, where the nodes' coordinates do not give them.
    """
    reader, recorded = _Reader(), tuple(map(tuple, commands))
    for command in recorded:
        reader.read(command)
    if reader.pending:
        reader.unsupported.append("loads that no loadConst holds")
    nodes, axis = reader.nodes, vertical_axis(reader.nodes, floors, reader.loads)
    directions = tuple(d for d in range(reader.dimensions) if d != axis)
    floors = find_floors(nodes, axis, directions[0]) if floors is None else floors
    for node in (node for node in floors if node not in nodes):
        raise InputError(f"floors: the model has no node {node}.")
    if heights is not None:
        levels = tuple(accumulate(map(float, heights), initial=0.0))
    elif axis is None:
        raise InputError("the model has one dimension, so give the storeys' heights.")
    else:
        levels = tuple(nodes[node].coordinates[axis] for node in floors)
    own = ["responses that are Python functions"] if responses is not None else []
    return Model(
        nodes,
        reader.elements,
        tuple(floors),
        levels,
        tuple(reader.constraints),
        {tag: tuple(forces.tolist()) for tag, forces in reader.loads.items()},
        reader.damping,
        reader.node_damping,
        reader.element_damping,
        reader.modal_damping,
        reader.modes_after_gravity,
        directions,
        units,
        recorded,
        tuple(dict.fromkeys([*reader.unsupported, *own])),
        responses,
        tuple(remarks),
    )


class _Reader(Definitions):
    """A method named `on_COMMAND` reads each command."""

    def __init__(self) -> None:
        super().__init__()
        self.elements: dict[int, Element] = {}
        self.loads: dict[int, np.ndarray] = {}
        self.damping = Rayleigh()
        self.node_damping: dict[int, float] = {}
        self.element_damping: dict[int, Rayleigh] = {}
        self.modal_damping: tuple[float, ...] = ()
        self.modes_after_gravity = True
        self.unsupported: list[str] = []
        self._series: Tagged[Callable[[float], float]] = Tagged("timeSeries")
        self._rules: dict[int, tuple[str, Any]] = {}
        self._pattern: Any = None  # the load factor at a time
        self.pending: dict[Any, list[Callable[[float], None]]] = defaultdict(list)
        self._section, self._time, self._modes = 0, 0.0, 0
        self._analysed = self._damped = False

    def read(self, command: Command) -> None:
        name, *words = command
        try:
            if not hasattr(self, f"on_{name}"):
                raise Unsupported(f"the command {name}")
            getattr(self, f"on_{name}")(*words)
            if self._analysed and name in _STRUCTURAL:
                raise Unsupported(f"{name} after the gravity analysis")
        except Unsupported as reason:
            self.unsupported.append(str(reason))
        except (TypeError, ValueError, KeyError, IndexError):  # a form that OpenSees did accept
            self.unsupported.append(" ".join(map(str, command[:8])))

    def on_model(self, _: str, *words: Any) -> None:
        options = Words("model", words)
        dimensions = int(options.number("-ndm"))
        self.dofs = int(options.number("-ndf", default=dimensions * (dimensions + 1) // 2))
        if self.nodes and dimensions != self.dimensions:
            raise Unsupported("a change of dimensions")
        self.dimensions = dimensions

    def on_node(self, tag: int, *words: Any) -> None:
        options = Words("node", words)
        dofs = int(options.number("-ndf", default=self.dofs))
        place = tuple(map(float, options.numbers[: self.dimensions]))
        self.nodes[tag] = Node(place, (0.0,) * dofs, (False,) * dofs)
        if self._damped:
            self.node_damping[tag] = 0.0
        if mass := options.option("-mass"):
            self.on_mass(tag, *mass)
        options.finish()
        if dofs not in (self.dimensions, self.dimensions * (self.dimensions + 1) // 2):
            raise Unsupported(f"nodes of {dofs} degrees of freedom in {self.dimensions}D")

    def _by_dof(self, tag: int, values: Sequence[Any]) -> list[float]:
        dofs = len(self.nodes[tag].fixed)
        return [*map(float, values), *[0.0] * dofs][:dofs]

    def on_mass(self, tag: int, *mass: float) -> None:
        self.nodes[tag] = self.nodes[tag]._replace(mass=tuple(self._by_dof(tag, mass)))

    def on_fix(self, tag: int, *flags: int) -> None:
        pairs = zip(self.nodes[tag].fixed, self._by_dof(tag, flags), strict=True)
        self.nodes[tag] = self.nodes[tag]._replace(fixed=tuple(bool(a or b) for a, b in pairs))

    def on_equalDOF(self, retained: int, node: int, *dofs: int) -> None:
        self.constraints += (Constraint(node, d - 1, ((retained, d - 1, 1.0),)) for d in dofs)

    def _rigid(self, retained: int, node: int, dofs: Sequence[int]) -> None:
        """Those of a node's degrees of freedom follow the same ones of a rigid body."""
        arm = np.subtract(self.nodes[node].coordinates, self.nodes[retained].coordinates)
        motion = np.eye(len(self.nodes[node].fixed))
        if len(motion) == 6:
            motion[:3, 3:] = np.cross(np.eye(3), arm).T
        elif len(motion) > self.dimensions:
            motion[:2, 2] = -arm[1], arm[0]
        for dof in dofs:
            terms = ((retained, d, float(motion[dof, d])) for d in dofs if motion[dof, d])
            self.constraints.append(Constraint(node, dof, tuple(terms)))

    def on_rigidDiaphragm(self, normal: int, retained: int, *nodes: int) -> None:
        level = self.nodes[retained].coordinates[normal - 1]
        for node in nodes:
            # OpenSees leaves out a node that is off the plane.
            if self.nodes[node].coordinates[normal - 1] == level and self.dimensions == 3:
                self._rigid(retained, node, [*({0, 1, 2} - {normal - 1}), normal + 2])
            else:
                self.unsupported.append(f"rigidDiaphragm with node {node} off its plane, or in 2D")

    def on_rigidLink(self, kind: str, retained: int, node: int) -> None:
        count = {"bar": self.dimensions, "beam": len(self.nodes[node].fixed)}[kind.lstrip("-")]
        self._rigid(retained, node, range(count))

    def _define(self, table: Tagged[Any], tag: int, read: Callable[[], Any]) -> None:
        try:
            table.found[tag] = read()
        except Unsupported as reason:
            table.found[tag] = reason

    def _parsed(self, name: str, words: Sequence[Any], read: Callable[[Words], Any]) -> Any:
        found = read(options := Words(name, words))
        options.finish()
        return found

    def on_uniaxialMaterial(self, kind: str, tag: int, *words: Any) -> None:
        def read() -> Any:
            if kind not in MATERIALS:
                raise Unsupported(f"uniaxialMaterial {kind}")
            return MATERIALS[kind].from_opensees(words, self.materials)

        self._define(self.materials, tag, read)

    def on_nDMaterial(self, *_: Any) -> None:
        """Whatever uses one is unsupported in its own right."""

    def on_section(self, kind: str, tag: int, *words: Any) -> None:
        def read(options: Words) -> Any:
            if kind in fibres.KINDS:
                return fibres.empty_section(options, self)
            return read_section(kind, options, self)

        self._section = tag
        self._define(self.sections, tag, lambda: self._parsed(f"section {kind}", words, read))

    def _fill(self, command: str, words: Sequence[Any]) -> None:
        tag = self._section
        self._define(
            self.sections, tag, lambda: fibres.filled(self.sections[tag], command, words, self)
        )

    def on_fiber(self, *words: Any) -> None:
        self._fill("fiber", words)

    def on_patch(self, *words: Any) -> None:
        self._fill("patch", words)

    def on_layer(self, *words: Any) -> None:
        self._fill("layer", words)

    def _define_kind(self, table: Tagged[Any], of: Any, kind: str, tag: int, words: Any) -> None:
        def read(options: Words) -> Any:
            return of.from_opensees(kind, options, self)

        self._define(table, tag, lambda: self._parsed(f"{table.kind} {kind}", words, read))

    def on_geomTransf(self, kind: str, tag: int, *words: Any) -> None:
        self._define_kind(self.transformations, Transformation, kind, tag, words)

    def on_beamIntegration(self, kind: str, tag: int, *words: Any) -> None:
        self._rules[tag] = kind, words

    def on_element(self, kind: str, tag: int, *words: Any) -> None:
        self.elements[tag] = Foreign(tuple(word for word in words[:2] if word in self.nodes))
        if kind not in ELEMENTS:
            raise Unsupported(f"element {kind}")
        if len(words) > 3 and words[3] in self._rules:  # its sections may have come after it
            rule, numbers = self._rules[words[3]]
            self._define_kind(self.integrations, Integration, rule, words[3], numbers)
        read = ELEMENTS[kind].from_opensees
        self.elements[tag] = self._parsed(kind, words, lambda options: read(options, self))
        if self._damped:  # `rayleigh` reaches only what exists when it is called
            self.element_damping[tag] = Rayleigh()

    def on_timeSeries(self, kind: str, tag: int, *words: Any) -> None:
        def read(options: Words) -> Callable[[float], float]:
            if kind not in ("Linear", "Constant"):
                raise Unsupported(f"gravity on timeSeries {kind}")
            factor = options.number("-factor", default=1.0)
            return lambda time: factor * (time if kind == "Linear" else 1.0)

        self._define(self._series, tag, lambda: self._parsed(f"timeSeries {kind}", words, read))

    def on_pattern(self, kind: str, _: int, *words: Any) -> None:
        self._pattern = lambda time: 0.0
        if kind != "Plain":
            raise Unsupported(f"pattern {kind}")
        options = Words("pattern", words)
        series, factor = self._series[options.take(1)[0]], options.number("-fact", default=1.0)
        options.finish()
        self._pattern = lambda time: factor * series(time)

    def on_load(self, tag: int, *words: Any) -> None:
        forces = self._parsed("load", words, lambda options: self._by_dof(tag, options.numbers))

        def apply(factor: float) -> None:
            self.loads[tag] = self.loads.get(tag, 0.0) + factor * np.array(forces)

        self.pending[self._pattern].append(apply)

    def on_eleLoad(self, *words: Any) -> None:
        options = Words("eleLoad", words)
        tags = self._chosen(options, self.elements, "-ele", "-range")
        options.option("-type")
        counts = self.dimensions - 1, self.dimensions
        values = options.option("-beamUniform", counts=counts)
        options.finish()
        *across, along = [*(values or ()), 0.0][: self.dimensions]
        uniform = np.array([along, *across, 0.0][:3])

        def apply(factor: float) -> None:
            for tag in tags:
                self.elements[tag] = self.elements[tag].loaded((factor * uniform).tolist())

        for tag in tags:
            if not isinstance(self.elements[tag], Foreign):
                self.elements[tag].loaded((0.0, 0.0, 0.0))
        tags = [tag for tag in tags if not isinstance(self.elements[tag], Foreign)]
        self.pending[self._pattern].append(apply)

    def _chosen(self, options: Words, among: Any, listed: str, ranged: str) -> list[int]:
        tags = [tag for tag in options.option(listed) or () if tag in among]
        if ends := options.option(ranged, counts=(2,)):
            tags += (tag for tag in among if min(ends) <= tag <= max(ends))
        return tags

    def on_analyze(self, time: float) -> None:
        self._analysed, self._time = True, time

    def on_loadConst(self, *_: Any) -> None:
        for pattern, loads in self.pending.items():
            for apply in loads:
                apply(pattern(self._time))
        self.pending.clear()

    def on_rayleigh(self, mass: float, current: float, initial: float, committed: float) -> None:
        self.damping, self._damped = Rayleigh(mass, initial, current, committed), True
        self.node_damping, self.element_damping = {}, {}

    def on_region(self, _: int, *words: Any) -> None:
        """Elements bring their nodes with them, and nodes the elements that lie among them."""
        options = Words("region", words)
        mass, current, initial, committed = options.option("-rayleigh", counts=(4,)) or [0.0] * 4
        elements = set(self._chosen(options, self.elements, "-ele", "-eleRange"))
        nodes = set(self._chosen(options, self.nodes, "-node", "-nodeRange"))
        if elements and nodes:
            raise Unsupported("a region of both nodes and elements")
        if nodes:
            elements = {tag for tag, part in self.elements.items() if nodes.issuperset(part.nodes)}
        else:
            nodes = {node for tag in elements for node in self.elements[tag].nodes}
        elements.update(self._chosen(options, self.elements, "-eleOnly", "-eleOnlyRange"))
        nodes.update(self._chosen(options, self.nodes, "-nodeOnly", "-nodeOnlyRange"))
        options.finish()
        damping = Rayleigh(mass, initial, current, committed)
        self.node_damping |= dict.fromkeys(sorted(nodes), mass)
        self.element_damping |= dict.fromkeys(sorted(elements), damping)

    def on_eigen(self, *words: Any) -> None:
        self._modes, self.modes_after_gravity = int(words[-1]), self._analysed

    def on_modalDamping(self, *ratios: float) -> None:
        self.modal_damping = tuple(ratios * self._modes if len(ratios) == 1 else ratios)[
            : self._modes
        ]
