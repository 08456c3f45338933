"""Finds the source files that a kernel's machine code is made from.

Names are followed through the source, from one top-level statement to the next, so a constant is
traced to the file that defines it. That happens only when a kernel is compiled. A later process
just compares the digests of the files that were found.
"""

import ast
import hashlib
import inspect
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

_STARTED = time.time()

Name = tuple[str, str | None]
"""A module, and a name at its top level. None stands for all its names."""


@cache
def _source(module: str) -> Path | None:
    try:
        origin = getattr(sys.modules.get(module), "__file__", None)
        origin = origin or getattr(find_spec(module), "origin", None)
    except (ImportError, ValueError):
        return None
    return Path(origin) if origin and origin.endswith(".py") else None


@cache
def digest(module: str) -> bytes | None:
    """Of a module's source. None if the file is gone, or may differ from what was imported."""
    path = _source(module)
    if path is None or not path.exists() or _STARTED < path.stat().st_ctime <= time.time():
        return None
    return hashlib.sha256(path.read_bytes()).digest()


@cache
def _statements(module: str) -> list[ast.stmt]:
    path = _source(module)
    return ast.parse(path.read_bytes()).body if path else []


def _imports(module: str, statement: ast.stmt) -> Iterator[tuple[str, Name]]:
    """Each local name that a statement imports, with its origin."""
    for node in ast.walk(statement):
        if isinstance(node, ast.Import):
            for alias in node.names:
                yield alias.asname or alias.name.partition(".")[0], (alias.name, None)
        elif isinstance(node, ast.ImportFrom):
            package = getattr(sys.modules.get(module), "__package__", None)
            origin = resolve_name("." * node.level + (node.module or ""), package)
            for alias in node.names:
                submodule = f"{origin}.{alias.name}"
                name = (submodule, None) if submodule in sys.modules else (origin, alias.name)
                yield alias.asname or alias.name, name


def _defined(statement: ast.stmt) -> set[str]:
    """The names that a statement binds. There are none if it acts on something else instead, as
    `TABLE[key] = value` and `@overload(function)` do."""
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        registers = any(isinstance(d, ast.Call) and d.args for d in statement.decorator_list)
        return set() if registers else {statement.name}
    if isinstance(statement, ast.Assign | ast.AnnAssign):
        names = [node for node in ast.walk(statement) if isinstance(node, ast.Name)]
        return {node.id for node in names if isinstance(node.ctx, ast.Store)}
    return set()


def _used(module: str, statement: ast.stmt) -> set[Name]:
    names: set[Name] = {(module, n.id) for n in ast.walk(statement) if isinstance(n, ast.Name)}
    if isinstance(statement, ast.FunctionDef | ast.ClassDef):
        names.update(origin for _, origin in _imports(module, statement))
    return names


@cache
def _graph(module: str) -> dict[str | None, set[Name]]:
    """What each name of a module is made from. Under "" is what every name may depend on."""
    graph: dict[str | None, set[Name]] = {}
    for statement in _statements(module):
        used = _used(module, statement)
        for name in _defined(statement) or {""}:
            graph.setdefault(name, set()).update(used)
        if not isinstance(statement, ast.FunctionDef | ast.ClassDef):
            for name, origin in _imports(module, statement):
                graph.setdefault(name, set()).add(origin)
    graph[None] = {(module, name) for name in graph}
    return graph


def _roots(value: Any) -> Iterator[Name]:
    """The names behind a function or class, and behind those that it has captured."""
    if isinstance(value, tuple):
        for item in value:
            yield from _roots(item)
    elif inspect.isclass(value):
        yield value.__module__, value.__qualname__.partition(".")[0]
    elif inspect.isfunction(value := inspect.unwrap(value)):
        module, line = value.__module__, value.__code__.co_firstlineno
        enclosing = (s for s in _statements(module) if line <= (s.end_lineno or 0))
        statement = next(enclosing, None)
        yield from _used(module, statement) if statement else [(module, None)]
        captured = inspect.getclosurevars(value).nonlocals.values()
        yield from _roots(tuple(c for c in captured if getattr(c, "__wrapped__", c) is not value))


def modules_behind(function: Callable[..., Any], classes: Iterable[type] = ()) -> set[str]:
    """The modules of quakefit, and of the function's own package, that it is made from.

    `classes` are those of its arguments, such as named tuples.
    """
    packages = {"quakefit", function.__module__.partition(".")[0]}
    pending, seen = set(_roots((function, *classes))), set[Name]()
    while pending:
        module, name = pending.pop()
        if module.partition(".")[0] in packages and _source(module):
            seen.add((module, name))
            pending |= {(module, ""), *_graph(module).get(name, ())} - seen
    return {module for module, _ in seen}
