"""Elements' functions as compiled routines on the implicit method's one array [row, lane].

A function is traced once for each material, and compiled once for each form that its operations
take. Nothing is compiled for a model as such.
"""

from collections.abc import Iterable, Sequence
from functools import cache, lru_cache
from itertools import count
from types import SimpleNamespace
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.compiled.jit import kernel
from quakefit.base.compiled.lanes import Lanes, Program
from quakefit.base.compiled.lanes_compiler import DOUBLE_LANES, Routine, call, compiled, rows
from quakefit.base.compiled.tracing import leaves, refilled, traced
from quakefit.base.compiled.vectors import address
from quakefit.mechanics.elements.beams.algebra import added, is_zero, plus, times
from quakefit.mechanics.elements.element import CLOCK, Block, Memory, Port, Values, uniaxial
from quakefit.mechanics.materials import Material, State

Shapes = tuple[tuple[str, tuple[int, ...]], ...]


class Damping(NamedTuple):
    """What is added to a port, once its last function has filled it."""

    place: int  # among that function's arguments
    current: float  # Rayleigh's factors
    committed: float


class Traced(NamedTuple):
    routine: Routine
    start: list[float]  # of its state, which holds each number's committed and trial values
    written: list[set[int]]  # the rows of each of its blocks


class Calls(NamedTuple):
    table: np.ndarray  # [call, (address, first number, first place of state, first block, count)]
    numbers: np.ndarray
    blocks: np.ndarray  # the first row of each


@cache
def layout(shapes: Shapes) -> tuple[dict[str, Any], int]:
    """The row of each number in a block, and how many rows there are."""
    places, fields = count(), dict[str, Any]()
    for name, shape in shapes:
        if len(shape) < 2:
            fields[name] = tuple(next(places) for _ in range(shape[0])) if shape else next(places)
        else:
            size = range(shape[0])
            lower = [[next(places) for _ in range(i + 1)] for i in size]
            fields[name] = tuple(tuple(lower[max(i, j)][min(i, j)] for j in size) for i in size)
    return fields, next(places)


def _damp(port: Any, clock: Any, damping: Damping, state: Any, last: Any) -> None:
    """Split off the forces that go with the rates, and add their share to the tangent.

    `state` and `last` hold the tangent at the last commit and on the last trial.
    """
    viscosity, size = port.viscosity, range(len(port.force))
    port.force = plus(port.force, times(viscosity, port.rate), -1.0)
    if damping.current:
        # Damping that jumps with the tangent can leave a step with no solution. Then it is held.
        last.tangent = [
            [_unless(clock.struggling, last.tangent[i][j], port.tangent[i][j]) for j in size]
            for i in size
        ]
        viscosity = added(viscosity, last.tangent, damping.current)
    if damping.committed:
        old = iter(state.tangent)
        lower = [[_unless(1.0, next(old), port.tangent[i][j]) for j in range(i + 1)] for i in size]
        state.tangent = [port.tangent[i][j] for i in size for j in range(i + 1)]
        committed = [[lower[max(i, j)][min(i, j)] for j in size] for i in size]
        viscosity = added(viscosity, committed, damping.committed)
    port.damping = times(viscosity, port.rate)
    port.tangent = added(port.tangent, viscosity, clock.rate_factor)
    port.viscosity = [[0.0 for _ in size] for _ in size]


def _unless(flag: Any, old: Any, new: Any) -> Any:
    return 0.0 if is_zero(new) else old if flag else new


class _Port(SimpleNamespace):
    """Its `step` needs a memory of its own, so it has one only if the function asks."""

    def __getattr__(self, name: str) -> Any:
        raise _NeedsStep if name == "step" else AttributeError(name)


class _NeedsStep(Exception):
    pass


class _Trace:
    def __init__(self, call: Sequence[Any], damping: Damping | None, stepped: bool) -> None:
        self.program, self.start, self.values = Program(double=True), list[float](), count()
        self._views: list[tuple[Block, SimpleNamespace, dict[str, Any]]] = []
        self._states: list[tuple[Any, list[Lanes], int]] = []
        clock = self._view(CLOCK)
        self._commit = clock.commit > 0
        given = [clock if argument is CLOCK else self._given(argument) for argument in call[1:]]
        if stepped:
            port, state = given[0], self._state(State(last=[0.0] * len(given[0].deformation)))
            port.step = [a - b for a, b in zip(port.deformation, state.last, strict=True)]
            state.last = port.deformation
        if damping:
            port, size = given[damping.place], call[1 + damping.place].size
            port.viscosity = [[0.0] * size] * size
        traced(self.program, call[0], *given)
        if damping:
            numbers = size * (size + 1) // 2 if damping.committed else 0
            state = self._state(State(tangent=[0.0] * numbers))
            traced(
                self.program,
                _damp,
                port,
                clock,
                damping,
                state,
                self._view(Block(tangent=(size, size))),
            )
        self._write_states()
        self.written = [self._write(index, *view) for index, view in enumerate(self._views)]

    def _given(self, argument: Any) -> Any:
        if isinstance(argument, Block):
            return self._view(argument)
        if isinstance(argument, Memory):
            return self._state(argument.start)
        if isinstance(argument, Values):
            numbers = argument.numbers[0].tolist() if argument.each else argument.numbers
            return refilled(numbers, lambda: self.program.add("value", next(self.values)))
        return argument

    def _view(self, block: Block) -> SimpleNamespace:
        index, (fields, size) = len(self._views), layout(block.shapes)
        read = [self.program.add("read", index, row) for row in range(size)]
        found = map(read.__getitem__, leaves(list(fields.values())))
        before = {name: refilled(rows, found.__next__) for name, rows in fields.items()}
        self._views.append((block, _Port(**before), before))
        return self._views[-1][1]

    def _committed(self, row: int) -> Lanes:
        """A trial becomes the committed value here, on the next trial, in the lanes that commit."""
        return self._commit.choose(self.program[row + 1], self.program[row])

    def _state(self, start: Any) -> Any:
        first = len(self.start)
        self.start += [value for value in leaves(start) for _ in range(2)]
        old = [self._committed(row) for row in range(first, len(self.start), 2)]
        for row, value in zip(count(first, 2), old):
            self.program[row] = value
        self._states.append((refilled(start, iter(old).__next__), old, first))
        return self._states[-1][0]

    def _write_states(self) -> None:
        for state, old, first in self._states:
            for row, value, _ in zip(count(first + 1, 2), leaves(state), old):
                self.program[row] = value

    def _write(self, index: int, block: Block, view: Any, before: dict[str, Any]) -> set[int]:
        written, port = set(), type(block) is Port
        for name, places in layout(block.shapes)[0].items():
            found = (leaves(part) for part in (places, getattr(view, name), before[name]))
            for row, new, old in zip(*found, strict=True):
                # A port's rows start at zero, so those that stay there need no further thought.
                if new is not old and row not in written and not (port and is_zero(new)):
                    self.program.add("write", index, row, self.program.place(new))
                    written.add(row)
        return written


class Signature(NamedTuple):
    """All of a call that its operations depend on. The call itself is carried along."""

    key: tuple[Any, ...]
    call: Sequence[Any]

    @classmethod
    def of(cls, call: Sequence[Any]) -> "Signature":
        return cls(tuple(map(_form, call)), call)

    def __hash__(self) -> int:
        return hash(self.key)

    def __eq__(self, other: Any) -> bool:
        return bool(self.key == other.key)


def _form(argument: Any) -> Any:
    if isinstance(argument, Block):
        return type(argument), argument.shapes
    if isinstance(argument, Values):
        return argument.numbers.shape[1] if argument.each else len(leaves(argument.numbers))
    return tuple(leaves(argument.start)) if isinstance(argument, Memory) else argument


@lru_cache(maxsize=2048)
def _traced(signature: Signature, damping: Damping | None) -> Traced:
    try:
        trace = _Trace(signature.call, damping, stepped=False)
    except _NeedsStep:
        trace = _Trace(signature.call, damping, stepped=True)
    routine = compiled(trace.program, len(trace.start), next(trace.values))
    return Traced(routine, trace.start, trace.written)


class Workspace:
    """Hands out the rows of the array, and lists the routines that work on them."""

    def __init__(self) -> None:
        self.rows = 0
        self.written: set[int] = set()
        self._first: dict[Block, int] = {}
        self._starts: list[tuple[int, np.ndarray]] = []
        self._table: list[tuple[int, ...]] = []
        self._numbers: dict[bytes, int] = {}  # where each run of them starts
        self._count, self._blocks = 0, list[int]()
        self.place(CLOCK, "commit")

    def reserve(self, rows: int) -> int:
        self.rows += rows
        return self.rows - rows

    def place(self, block: Any, field: str) -> Any:
        """The row, or the array of rows, of one of a block's fields."""
        return self._start(block) + np.array(layout(block.shapes)[0][field])

    def _start(self, block: Block) -> int:
        if block not in self._first:
            self._first[block] = self.reserve(layout(block.shapes)[1])
        return self._first[block]

    def add(self, call: Sequence[Any], damping: Damping | None = None) -> None:
        found = _traced(Signature.of(call), damping)
        blocks = [CLOCK, *(a for a in call if isinstance(a, Block) and a is not CLOCK)]
        starts = list(map(self._start, blocks))
        if damping:
            size = call[1 + damping.place].size
            starts.append(self.reserve(size * (size + 1) // 2 if damping.current else 0))
        for start, written in zip(starts, found.written, strict=True):
            self.written.update(start + row for row in written)

        numbers, repeats = [found.routine.numbers], 1
        for values in (argument for argument in call if isinstance(argument, Values)):
            repeats = len(values.numbers) if values.each else 1
            numbers.append(np.ravel(values.numbers if values.each else leaves(values.numbers)))
        packed = np.concatenate(numbers, dtype=float).tobytes()
        if packed not in self._numbers:
            self._numbers[packed], self._count = self._count, self._count + len(packed) // 8
        state = self.reserve(len(found.start) * repeats)
        self._starts.append((state, np.tile(found.start, repeats)))
        where = self._numbers[packed], state * DOUBLE_LANES, len(self._blocks)
        self._table.append((found.routine.address, *where, repeats))
        self._blocks += starts

    def calls(self) -> Calls:
        numbers = np.frombuffer(b"".join(self._numbers) + bytes(8)).copy()
        table = np.array(self._table, np.uint64).reshape(-1, 5)
        return Calls(table, numbers, np.array([*self._blocks, 0], np.uint32))

    def array(self) -> np.ndarray:
        """In its first state."""
        array = rows(self.rows, double=True)
        for first, values in self._starts:
            array[first : first + len(values)] = values[:, None]
        return array


@kernel(inline=True, allocates=False)
def run_calls(calls: Calls, work: np.ndarray) -> None:
    table = calls.table
    for i in range(len(table)):
        numbers, blocks = address(calls.numbers, table[i, 1]), address(calls.blocks, table[i, 3])
        state = address(work, table[i, 2])
        call(table[i, 0], numbers, state, work, blocks, table[i, 4])


@kernel(allocates=False)
def _drive(calls: Calls, work: np.ndarray, port: np.ndarray, path: np.ndarray) -> None:
    for step in range(len(path)):
        work[port[0], 0], work[port[1], 0] = path[step, 0], path[step, 1]
        run_calls(calls, work)
        path[step, 0] = work[port[2], 0]


def material_response(material: Material, strains: Iterable[float], dt: float = 0) -> np.ndarray:
    """`Material.response`, by the compiled law."""
    workspace, port, path = Workspace(), Port(1), np.fromiter(strains, float)
    workspace.add((uniaxial, port, material, Memory(material.start())))
    work = workspace.array()
    work[workspace.place(CLOCK, "commit")] = 1.0
    path = np.column_stack([path, np.diff(path, prepend=0.0) / (dt or np.inf)])
    places = [workspace.place(port, field)[0] for field in ("deformation", "rate", "force")]
    _drive(workspace.calls(), work, np.array(places), path)
    return path[:, 0]
