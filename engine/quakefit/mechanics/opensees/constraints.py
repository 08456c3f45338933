"""A script's multi-point constraints, placed so that OpenSees gives the structure that was meant.

With no warning, its `Transformation` handler is wrong where a retained node is itself constrained,
or a node is constrained twice. `Plain` follows chains only in some orders, and no diaphragms.
"""

from collections import defaultdict
from itertools import count
from typing import Any

from quakefit.mechanics.constraints import resolve
from quakefit.mechanics.model import Command, Constraint, Units

COMMANDS = ("equalDOF", "equalDOF_Mixed", "rigidDiaphragm", "rigidLink")
_JOINTS = {"Joint2D": 4, "Joint3D": 6}  # they tie this many nodes to a centre node of their own
_FIRST_TAG = 1_950_000_001
_RIGID_FREQUENCY = 6e4  # rad/s, of the whole mass on one spring that stands for a constraint
_RIGID_STIFFNESS = 1e14  # N/m, while there is no mass


class Constraints:
    """Takes constraints as they are defined, and places them before an analysis.

    Each chain of `equalDOF` is tied straight to its free end. A tie that `Transformation` still
    could not take, as to a node of a diaphragm, becomes a spring far stiffer than the structure.
    """

    def __init__(self, ops: Any, units: Units) -> None:
        self._ops, self._units = ops, units
        self._ties: list[Constraint] = []
        self._bodies: list[tuple[int, int, Command]] = []  # retained, constrained, first words
        self._joints: list[tuple[int, ...]] = []
        self._constrained: set[int] = set()
        self._springs: dict[Command, int] = {}
        self._stand_ins: dict[Command, tuple[int, int]] = {}
        self._tags = count(_FIRST_TAG)
        self._handler = ""

    def take(self, command: Command) -> bool:
        """Sees every command. Gives whether it is a constraint, which must not go to OpenSees."""
        name, *words = command
        if name == "equalDOF":
            dofs = words[2:] or range(1, len(self._ops.nodeDisp(words[1])) + 1)
            self._tie(words[0], words[1], [(dof, dof) for dof in dofs])
        elif name == "equalDOF_Mixed":
            self._tie(words[0], words[1], list(zip(words[3::2], words[4::2], strict=True)))
        elif name in COMMANDS:
            self._bodies += [(words[1], node, command[:2]) for node in words[2:]]
        elif name == "element" and words[0] in _JOINTS:
            self._joints.append(tuple(words[2 : 3 + _JOINTS[words[0]]]))
        elif command[:2] == ("remove", "mp"):
            self._ties = [tie for tie in self._ties if tie.node != words[1]]
            self._bodies = [body for body in self._bodies if body[1] != words[1]]
        elif name != "fix":
            return False
        self._handler = ""
        return name not in ("element", "fix")

    def place(self) -> str:
        """Gives the constraint handler to use."""
        if self._handler:
            return self._handler
        ops, ties = self._ops, self._direct_ties()
        for node in self._constrained:
            ops.remove("mp", node)
        retained = {joint[-1] for joint in self._joints}
        constrained = {node for joint in self._joints for node in joint[:-1]}
        self._handler = "Transformation" if self._bodies or self._joints else "Plain"
        self._constrained, springs = set(), self._springs
        self._springs = {}

        def fits(keeper: int, node: int) -> bool:
            return self._handler == "Plain" or not (
                keeper in constrained or node in constrained or node in retained
            )

        def spring(keeper: int, node: int, pairs: list[tuple[int, int]]) -> None:
            key = (keeper, node, *pairs)
            self._springs[key] = springs.pop(key, 0) or self._spring(keeper, node, pairs)

        def constrain(keeper: int, node: int, command: Command) -> None:
            getattr(ops, command[0])(*command[1:])
            retained.add(keeper)
            constrained.add(node)
            self._constrained.add(node)

        for keeper, node, start in dict.fromkeys(self._bodies):
            dofs = self._dofs_of(start, node)
            if not fits(keeper, node) or set(dofs) & set(ops.getFixedDOFs(node) or ()):
                # Two stand-ins form the rigid body, and springs hold the real nodes to them.
                real = keeper, node
                keeper, node = self._stand_ins_for(start, *real, dofs)
                spring(real[0], keeper, [(d + 1, d + 1) for d in range(len(ops.nodeDisp(keeper)))])
                spring(real[1], node, [(dof, dof) for dof in dofs])
            constrain(keeper, node, (*start, keeper, node))
        for (keeper, node), pairs in ties.items():
            if fits(keeper, node):
                dofs = [dof for pair in pairs for dof in pair]
                constrain(keeper, node, ("equalDOF_Mixed", keeper, node, len(pairs), *dofs))
            else:
                spring(keeper, node, pairs)
        for element in springs.values():
            ops.remove("element", element)
        return self._handler

    def _tie(self, retained: int, node: int, pairs: list[tuple[int, int]]) -> None:
        self._ties += [Constraint(node, to - 1, ((retained, of - 1, 1.0),)) for of, to in pairs]

    def _direct_ties(self) -> dict[tuple[int, int], list[tuple[int, int]]]:
        """By retained and constrained node. What is tied to a support is fixed here."""
        ops, ties = self._ops, defaultdict(list)
        fixed = {(node, dof - 1) for node in ops.getFixedNodes() for dof in ops.getFixedDOFs(node)}
        for (node, dof), combination in resolve(sorted(fixed), self._ties).items():
            for keeper, its_dof in combination:
                ties[keeper, node].append((its_dof + 1, dof + 1))
            if not combination and (node, dof) not in fixed:
                ops.fix(node, *(int(i == dof) for i in range(len(ops.nodeDisp(node)))))
        return ties

    def _dofs_of(self, start: Command, node: int) -> list[int]:
        """Those of its constrained node that a diaphragm or a link sets."""
        if start[0] == "rigidDiaphragm":
            in_plane = [dof for dof in (1, 2, 3) if dof != start[1]]
            return [*in_plane, start[1] + 3] if len(self._ops.nodeDisp(node)) == 6 else [1, 2, 3]
        sizes = self._ops.nodeCoord(node) if "bar" in start[1] else self._ops.nodeDisp(node)
        return list(range(1, len(sizes) + 1))

    def _stand_ins_for(
        self, start: Command, keeper: int, node: int, dofs: list[int]
    ) -> tuple[int, int]:
        ops, key = self._ops, (*start, keeper, node)
        if key not in self._stand_ins:
            self._stand_ins[key] = tags = next(self._tags), next(self._tags)
            size = len(ops.nodeDisp(node))
            for tag, real in zip(tags, (keeper, node), strict=True):
                ops.node(tag, *ops.nodeCoord(real), "-ndf", size)
            ops.fix(tags[1], *(int(dof + 1 not in dofs) for dof in range(size)))
        return self._stand_ins[key]

    def _spring(self, start: int, end: int, pairs: list[tuple[int, int]]) -> int:
        ops, (force, length) = self._ops, self._units
        if any(of != to for of, to in pairs):
            raise ValueError(f"equalDOF_Mixed cannot join node {end} to a rigid body.")
        mass = sum(ops.nodeMass(node, 1) for node in ops.getNodeTags())
        stiffness = mass * _RIGID_FREQUENCY**2 or _RIGID_STIFFNESS * length / force
        materials = [next(self._tags) for _ in pairs]
        for material, (dof, _) in zip(materials, pairs, strict=True):
            turns = dof > len(ops.nodeCoord(end))  # as on an arm of 1 m
            ops.uniaxialMaterial("Elastic", material, stiffness / length**2 if turns else stiffness)
        directions = (dof for dof, _ in pairs)
        ops.element("zeroLength", materials[0], start, end, "-mat", *materials, "-dir", *directions)
        return materials[0]
