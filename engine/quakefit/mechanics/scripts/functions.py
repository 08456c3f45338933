"""A model that a Python function builds, and the responses that the function names."""

import ast
import hashlib
import inspect
import pickle
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from types import CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE
from quakefit.mechanics.scripts.python import is_installed

_SIZE_LIMIT = 50 * MEGABYTE
_KEYS = ("floors", "heights", "period", "responses", "analysis")
_FROM_FLOORS = ("roof_drift", "storey_drift", "floor_acceleration")
# A file in the model's folder and a function in it, or else a pickled function.
Entry = tuple[str, str] | bytes


class Returned(NamedTuple):
    """What a function gave back, checked."""

    floors: list[int]
    heights: list[float] | None
    period: float | None
    readings: dict[str, Callable[[], Any]]
    units: dict[str, str]
    analysis: Callable[[], Any] | None


def argument_names(function: Callable[..., Any] | tuple[Path, str]) -> tuple[str, ...] | None:
    """None if it takes any. A file is read, and not run."""
    if callable(function):
        found = inspect.getfullargspec(function)
        return None if found.varkw else (*found.args, *found.kwonlyargs)
    path, name = function
    try:
        body = ast.parse(path.read_bytes(), path).body
    except (SyntaxError, ValueError) as error:
        raise InputError(f"{path}: not valid Python: {error}.") from None
    defined = {node.name: node.args for node in body if isinstance(node, ast.FunctionDef)}
    if name not in defined:
        raise InputError(f"{path} defines no function {name!r}, only: {', '.join(defined)}.")
    arguments = defined[name]
    return None if arguments.kwarg else tuple(a.arg for a in arguments.args + arguments.kwonlyargs)


def pickled(function: Callable[..., Any]) -> bytes:
    """With the user's modules that it needs, which a worker may lack."""
    import cloudpickle

    if not isinstance(function, FunctionType):
        raise InputError("the model must be a plain function.")
    modules: dict[str, ModuleType] = {}
    _behaviour(function, modules, set())
    for module in modules.values():
        cloudpickle.register_pickle_by_value(module)
    try:
        return bytes(cloudpickle.dumps(function))
    finally:
        for module in modules.values():
            cloudpickle.unregister_pickle_by_value(module)


def call(entry: Entry, folder: str, parameters: Mapping[str, Any]) -> Returned:
    sys.path.insert(0, folder)
    if isinstance(entry, bytes):
        return _checked(pickle.loads(entry)(**parameters))
    # By its path, since its name may be taken.
    spec: Any = spec_from_file_location("quakefit_model", Path(folder, entry[0]))
    sys.modules[spec.name] = module = module_from_spec(spec)
    spec.loader.exec_module(module)
    return _checked(getattr(module, entry[1])(**parameters))


def magnitude(reading: Callable[[], Any]) -> float:
    """The largest magnitude of a number, or of a list of them."""
    return abs(value) if isinstance(value := reading(), float) else float(np.abs(value).max())


def behaviour(readings: Mapping[str, Callable[[], Any]]) -> str:
    """A hash of what these functions do, alike in every run."""
    return hashlib.sha256(repr(_behaviour(readings, {}, set())).encode()).hexdigest()[:32]


def matching(folder: Path, patterns: Sequence[str]) -> list[Path]:
    found = []
    for pattern in patterns:
        inside = not Path(pattern).is_absolute() and ".." not in Path(pattern).parts
        if not (inside and (matches := [p for p in sorted(folder.glob(pattern)) if p.is_file()])):
            raise InputError(f"files: nothing in or under {folder} matches {pattern!r}.")
        found += matches
    return found


def packed(folder: Path, paths: Iterable[Path]) -> dict[str, bytes]:
    """Those of the files that lie in or under the folder, by their paths from it."""
    inside = {p for p in paths if p.is_relative_to(folder) and not is_installed(str(p))}
    files = sorted(filter(Path.is_file, inside))
    if sum(path.stat().st_size for path in files) > _SIZE_LIMIT:
        raise InputError(f"the model's files pass the limit of {_SIZE_LIMIT // MEGABYTE} MB.")
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def _checked(given: Any) -> Returned:
    if not isinstance(given, Mapping) or "floors" not in given or set(given) - set(_KEYS):
        raise InputError(
            f'it must return a dict with "floors", and no keys but {", ".join(_KEYS)}.'
        )
    readings, units = {}, {}
    for name, response in given.get("responses", {}).items():
        pair = response if isinstance(response, tuple) else (response, "as modelled")
        readings[name], units[name] = pair
        word = isinstance(name, str) and name.isidentifier()
        if not word or name.rstrip("0123456789_") in _FROM_FLOORS:  # an export numbers storeys
            raise InputError(f"a response cannot be named {name!r}. Use a plain word of your own.")
        if not callable(readings[name]):
            raise InputError(f"the response {name} must be a function. Put `lambda:` before it.")
    heights = [float(height) for height in given["heights"]] if "heights" in given else None
    period = float(given["period"]) if given.get("period") else None
    floors = [int(node) for node in given["floors"]]
    return Returned(floors, heights, period, readings, units, given.get("analysis"))


def _behaviour(value: Any, modules: dict[str, ModuleType], seen: set[int]) -> Any:
    """Plain data that stands for a value. Notes in `modules` the user's that it needs."""

    def of(*parts: Any) -> list[Any]:
        return [_behaviour(part, modules, seen) for part in parts]

    if isinstance(value, str | bytes | int | float | None):
        return value
    if isinstance(value, list | tuple):
        return of(*value)
    if isinstance(value, Mapping | set | frozenset):
        return sorted(map(repr, of(*(value.items() if isinstance(value, Mapping) else value))))
    if isinstance(value, CodeType):
        return value.co_code.hex(), value.co_names, of(value.co_consts)
    if isinstance(value, MethodType):
        return of(value.__func__, value.__self__)
    if not isinstance(value, FunctionType | ModuleType | type):
        if hasattr(value, "__array__"):  # a table's repr leaves rows out
            return of(np.asarray(value).tolist(), list(getattr(value, "columns", ())))
        if id(value) in seen or not getattr(value, "__dict__", None):
            return repr(value).partition(" at 0x")[0]
        seen.add(id(value))
        return of(type(value), vars(value)) if _is_users(type(value)) else repr(type(value))
    if id(value) in seen or not _is_users(value):
        return value.__name__
    seen.add(id(value))
    if (module := _module(value)) and module.__name__ != "__main__":
        modules[module.__name__] = module
    if not isinstance(value, FunctionType):
        return of({k: v for k, v in vars(value).items() if k == "__init__" or k[:2] != "__"})
    used = {name: value.__globals__.get(name) for name in _names(value.__code__)}
    cells = [cell.cell_contents for cell in value.__closure__ or ()]
    return of(value.__code__, sorted(used.items()), cells, value.__defaults__, value.__kwdefaults__)


def _module(value: Any) -> ModuleType | None:
    return value if isinstance(value, ModuleType) else sys.modules.get(value.__module__)


def _is_users(value: Any) -> bool:
    module = _module(value)
    file = getattr(module, "__file__", None)
    return module is None or module.__name__ == "__main__" or bool(file and not is_installed(file))


def _names(code: CodeType) -> set[str]:
    return set(code.co_names).union(*(_names(c) for c in code.co_consts if isinstance(c, CodeType)))
