"""Runs a plain Python function on `Lanes`, so that a law with branches is written once.

Expressions are Python's own. Only the statements are stepped through here: where a condition
differs between lanes, both arms are run, and what they assign is merged. Whatever depends on
parameters alone is worked out on the spot, and costs the program nothing.
"""

import ast
import builtins
import inspect
import math
import textwrap
from collections.abc import Callable, Iterable, Sequence
from functools import cache, reduce
from types import CodeType, FunctionType, MethodType, SimpleNamespace
from typing import Any, NamedTuple

from quakefit.base.compiled.lanes import Lanes, Mask, Program

# An arm of fewer operations costs less to run in every lane than to test for.
_WORTH_SKIPPING = 24
_FILE = "<traced>"
_UNSET: Any = object()


class _Assign(NamedTuple):
    targets: list[Any]  # each a name, (owner's code, attribute), or a list of targets
    value: CodeType


class _Bind(NamedTuple):
    """One turn of an unrolled loop."""

    target: Any
    value: Any


class _If(NamedTuple):
    test: CodeType
    body: list[Any]
    otherwise: list[Any]
    returns: bool


class _For(NamedTuple):
    target: Any
    values: CodeType
    body: list[Any]


class _Return(NamedTuple):
    value: CodeType


class _Lowering(ast.NodeTransformer):
    """Hands to the tracer the expressions that Python would decide by one truth value."""

    def __init__(self, first_argument: str) -> None:
        self._self = first_argument

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        conjunction = ast.Constant(isinstance(node.op, ast.And))
        return _ask("logic", conjunction, *(_deferred(self.visit(v)) for v in node.values))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        if isinstance(node.op, ast.Not):
            return _ask("negation", self.visit(node.operand))
        return self.generic_visit(node)

    def visit_IfExp(self, node: ast.IfExp) -> ast.expr:
        arms = (_deferred(self.visit(arm)) for arm in (node.body, node.orelse))
        return _ask("either", self.visit(node.test), *arms)

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        if len(node.ops) == 1:
            return self.generic_visit(node)
        sides = [self.visit(side) for side in (node.left, *node.comparators)]
        links = zip(sides, node.ops, sides[1:], strict=False)
        tests = (_deferred(ast.Compare(left, [op], [right])) for left, op, right in links)
        return _ask("logic", ast.Constant(True), *tests)

    def visit_Call(self, node: ast.Call) -> ast.expr:
        self.generic_visit(node)
        if isinstance(node.func, ast.Name) and node.func.id == "super":
            node.args = [ast.Name(name, ast.Load()) for name in ("__class__", self._self)]
        call = _ask("call", node.func, *node.args)
        call.keywords = node.keywords
        return call


def _ask(method: str, *arguments: ast.expr) -> ast.Call:
    tracer = ast.Name("__tracer__", ast.Load())
    return ast.Call(ast.Attribute(tracer, method, ast.Load()), list(arguments), [])


def _deferred(body: ast.expr) -> ast.expr:
    return ast.Lambda(ast.arguments([], [], None, [], [], None, []), body)


@cache
def _parsed(function: FunctionType) -> tuple[list[Any], dict[str, Any], inspect.Signature]:
    """A function's statements, the names that it can see, and its signature."""
    definition: Any = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    lowering = _Lowering(function.__code__.co_varnames[0])

    def code(node: ast.expr | None) -> CodeType:
        lowered = lowering.visit(node or ast.Constant(None))
        return compile(ast.fix_missing_locations(ast.Expression(lowered)), _FILE, "eval")

    def target(node: ast.expr) -> Any:
        if isinstance(node, ast.Tuple | ast.List):
            return list(map(target, node.elts))
        if isinstance(node, ast.Attribute):
            return code(node.value), node.attr
        if isinstance(node, ast.Name):
            return node.id
        raise TypeError(f"{function.__qualname__}: cannot assign to `{ast.unparse(node)}`.")

    def statement(node: ast.stmt) -> Any:
        match node:
            case ast.Assign():
                return _Assign(list(map(target, node.targets)), code(node.value))
            case ast.AnnAssign():
                return _Assign([target(node.target)], code(node.value))
            case ast.AugAssign():
                old: Any = ast.parse(ast.unparse(node.target), mode="eval").body
                return _Assign([target(node.target)], code(ast.BinOp(old, node.op, node.value)))
            case ast.Expr():
                return _Assign([], code(node.value))
            case ast.Pass():
                return _Assign([], code(None))
            case ast.Return():
                return _Return(code(node.value))
            case ast.For():
                return _For(target(node.target), code(node.iter), list(map(statement, node.body)))
            case ast.If():
                returns = any(isinstance(inner, ast.Return) for inner in ast.walk(node))
                body, otherwise = (list(map(statement, arm)) for arm in (node.body, node.orelse))
                return _If(code(node.test), body, otherwise, returns)
        raise TypeError(f"{function.__qualname__}: `{ast.unparse(node)}` has no vector form.")

    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    names = vars(builtins) | function.__globals__ | {n: c.cell_contents for n, c in cells}
    return list(map(statement, definition.body)), names, inspect.signature(function)


def _varies(value: Any) -> bool:
    if isinstance(value, tuple | list):
        return any(map(_varies, value))
    return isinstance(value, Lanes | SimpleNamespace)


def _truth(value: Any) -> Any:
    return value != 0 if isinstance(value, Lanes) and not isinstance(value, Mask) else value


def _like(model: Sequence[Any], items: Iterable[Any]) -> Any:
    kind: Any = type(model)
    return getattr(kind, "_make", kind)(items)


def _merged(mask: Mask, then: Any, otherwise: Any) -> Any:
    if then is otherwise or otherwise is _UNSET:
        return then
    if then is _UNSET:
        return otherwise
    if isinstance(then, tuple | list) and len(then) == len(otherwise):
        return _like(then, (_merged(mask, *pair) for pair in zip(then, otherwise, strict=True)))
    if isinstance(then, Lanes | float | int) and isinstance(otherwise, Lanes | float | int):
        return mask.choose(then, otherwise)
    return _UNSET  # a temporary of one arm, which nothing may use


class _Tracer:
    def __init__(self, program: Program) -> None:
        self._program = program
        self._path: Mask | None = None  # the lanes that reach this statement
        self._written: dict[tuple[int, str], tuple[dict[str, Any], Any]] = {}  # with the old value
        self._functions: dict[Any, Any] = {
            min: lambda *values: self._extreme("smaller", min, values),
            max: lambda *values: self._extreme("larger", max, values),
            float: lambda value: value,
            bool: _truth,
            math.sqrt: Lanes.sqrt,
            math.exp: Lanes.exp,
            math.log: Lanes.log,
            math.copysign: lambda size, sign: program.apply("with_sign", size, sign),
        }

    def call(self, function: Any, /, *arguments: Any, **named: Any) -> Any:
        if function in (min, max) and len(arguments) == 1:
            arguments = tuple(arguments[0])
        if isinstance(function, MethodType):
            function, arguments = function.__func__, (function.__self__, *arguments)
        if not (_varies(arguments) or _varies(list(named.values()))):
            return function(*arguments, **named)
        if not isinstance(function, FunctionType) or function.__code__.co_filename == _FILE:
            return self._functions.get(function, function)(*arguments, **named)
        body, names, signature = _parsed(function)
        scope = {"__builtins__": names, "__tracer__": self}
        if len(arguments) == function.__code__.co_argcount == len(signature.parameters):
            scope.update(zip(signature.parameters, arguments, strict=True))
        else:
            (bound := signature.bind(*arguments, **named)).apply_defaults()
            scope.update(bound.arguments)
        result = self._run(body, scope)
        for name in scope:
            self._written.pop((id(scope), name), None)
        return result

    def logic(self, conjunction: bool, *operands: Callable[[], Any]) -> Any:
        masks = []
        for operand in operands:
            if isinstance(value := operand(), Lanes):
                masks.append(_truth(value))
            elif bool(value) != conjunction:
                return value
        return reduce(Mask.__and__ if conjunction else Mask.__or__, masks) if masks else value

    def negation(self, value: Any) -> Any:
        return ~_truth(value) if isinstance(value, Lanes) else not value

    def either(self, test: Any, then: Callable[[], Any], otherwise: Callable[[], Any]) -> Any:
        if not isinstance(test, Lanes):
            return then() if test else otherwise()
        mask = _truth(test)
        (first, writes), (second, others) = self._arm(mask, then), self._arm(~mask, otherwise)
        for key, (scope, _) in (writes | others).items():
            old = scope, scope.get(key[1], _UNSET)
            self._set(scope, key[1], _merged(mask, *(w.get(key, old)[1] for w in (writes, others))))
        return _merged(mask, first, second)

    def _extreme(self, name: str, plain: Any, values: Sequence[Any]) -> Any:
        def pair(a: Any, b: Any) -> Any:
            return self._program.apply(name, a, b) if _varies((a, b)) else plain(a, b)

        return reduce(pair, values)

    def _arm(self, mask: Mask, run: Callable[[], Any]) -> tuple[Any, dict[Any, Any]]:
        """Its result and its assignments, which are then taken back."""
        program, outer = self._program, (self._path, self._written)
        self._path = path = mask if self._path is None else self._path & mask
        self._written, start = {}, program.add("nothing").place
        result, written = run(), self._written
        self._path, self._written = outer
        skipped = len(program.operations) - start > _WORTH_SKIPPING
        if skipped:
            program.operations[start] = ("branch", path.place)
            program.add("join")

        def carried(value: Any) -> Any:
            if isinstance(value, tuple | list):
                return _like(value, map(carried, value))
            if skipped and isinstance(value, Lanes) and value.place > start:
                return type(value)(program, program.add("carried", value.place).place)
            return value

        writes = {}
        for key, (scope, old) in written.items():
            writes[key] = scope, carried(scope[key[1]])
            scope[key[1]] = old
        return carried(result), writes

    def _run(self, statements: list[Any], scope: dict[str, Any]) -> Any:
        left = statements[::-1]
        while left:
            match statement := left.pop():
                case _Assign(targets, code):
                    value = eval(code, scope)
                    for target in targets:
                        self._assign(target, value, scope)
                case _Return(code):
                    return eval(code, scope)
                case _Bind(target, value):
                    self._assign(target, value, scope)
                case _For(target, code, body):
                    for value in list(eval(code, scope))[::-1]:
                        left += [*body[::-1], _Bind(target, value)]
                case _If(code, body, otherwise, returns):
                    if not isinstance(test := eval(code, scope), Lanes):
                        left += (body if test else otherwise)[::-1]
                    elif returns:
                        return self._branch(test, statement, left[::-1], scope)
                    else:
                        self._branch(test, statement, [], scope)
        return None

    def _branch(self, test: Lanes, statement: _If, rest: list[Any], scope: dict[str, Any]) -> Any:
        return self.either(
            test,
            lambda: self._run(statement.body + rest, scope),
            lambda: self._run(statement.otherwise + rest, scope),
        )

    def _assign(self, target: Any, value: Any, scope: dict[str, Any]) -> None:
        if isinstance(target, str):
            self._set(scope, target, value)
        elif isinstance(target, list):
            for inner, item in zip(target, value, strict=True):
                self._assign(inner, item, scope)
        else:
            self._set(vars(eval(target[0], scope)), target[1], value)

    def _set(self, scope: dict[str, Any], name: str, value: Any) -> None:
        self._written.setdefault((id(scope), name), (scope, scope.get(name, _UNSET)))
        scope[name] = value


def traced(program: Program, function: Callable[..., Any], *arguments: Any) -> Any:
    """Add to `program` what `function` does. It may assign to attributes of a `SimpleNamespace`."""
    return _Tracer(program).call(function, *arguments)


def leaves(value: Any) -> list[Any]:
    """The numbers in nested namespaces and tuples, in a fixed order."""
    if isinstance(value, SimpleNamespace):
        value = tuple(vars(value).values())
    if isinstance(value, tuple | list):
        return [leaf for item in value for leaf in leaves(item)]
    return [value]


def refilled(value: Any, number: Callable[[], Any]) -> Any:
    """A copy, with each of its `leaves` in turn replaced by `number()`."""
    if isinstance(value, SimpleNamespace):
        return type(value)(**{name: refilled(item, number) for name, item in vars(value).items()})
    if isinstance(value, tuple | list):
        return _like(value, [refilled(item, number) for item in value])
    return number()
