"""Runs Python scripts, with OpenSeesPy's commands recorded. For child processes only."""

import ast
import os
import random
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.mechanics.opensees.library import opensees
from quakefit.mechanics.scripts.overlay import NO_FILE, Overlay
from quakefit.mechanics.scripts.python_files import redirect
from quakefit.mechanics.scripts.recorder import CommandError, Recorded, Recorder, command_names

_GIVEN = "__parameters__"


@contextmanager
def recording(
    recorder: Recorder, overlay: Overlay, seed: int, trace: Callable[[str], None] | None
) -> Iterator[None]:
    """Send OpenSeesPy's commands to the recorder. An error names its file and line."""
    ops = opensees()
    real, active = {name: getattr(ops, name) for name in command_names()}, True

    def command(name: str) -> Callable[..., Any]:
        def call(*words: Any) -> Any:
            if not active:  # a response that imported it by name
                return real[name](*words)
            if trace:
                trace(place(traceback.extract_stack()))
            return recorder.call(name, *map(_plain, words))

        return call

    os.environ["MPLBACKEND"] = "Agg"
    _seed(seed)
    redirect(overlay)
    vars(ops).update({name: command(name) for name in real})
    try:
        yield
    except (Exception, SystemExit, Recorded) as error:
        # A script may catch `Recorded`, and then fail for want of its results.
        if not recorder.complete:
            raise InputError(overlay.as_named(describe(error))) from None
    finally:
        active = False
        vars(ops).update(real)


def run(script: str, variables: Mapping[str, Any], search: list[str]) -> None:
    """Run a script as the main program. Modules are also looked for in the folders of `search`."""
    text = Path(script).read_bytes()
    try:
        tree = ast.parse(text, script)
    except SyntaxError:  # such as comments in Latin-1
        tree = ast.parse(text.decode("latin-1"), script)
    for name in variables:
        _keep_given(tree.body, name)
    sys.argv, sys.path = [script], [os.path.dirname(script), *sys.path, *search]
    sys.modules["__main__"] = main = ModuleType("__main__")
    vars(main).update(variables, __file__=script, **{_GIVEN: dict(variables)})
    try:
        exec(compile(tree, script, "exec"), vars(main))
    except SystemExit as ending:
        if ending.code:
            raise


def describe(error: BaseException) -> str:
    where, text = place(traceback.extract_tb(error.__traceback__)), str(error)
    if isinstance(error, SyntaxError):
        where, text = f"{Path(error.filename or '').name}, line {error.lineno}", error.msg
    if not isinstance(error, CommandError | InputError):
        text = f"{type(error).__name__}: {text}"
    if isinstance(error, FileNotFoundError):
        text += NO_FILE
    return f"{where}: {text}" if where else text


def place(frames: traceback.StackSummary) -> str:
    """The last line of the user's own code."""
    for frame in reversed(frames):
        if not (is_installed(frame.filename) or frame.filename.startswith("<frozen")):
            return f"{Path(frame.filename).name}, line {frame.lineno}"
    return ""


def is_installed(file: str) -> bool:
    homes = sysconfig.get_path("stdlib"), Path(__file__).parents[2]
    return "-packages" in file or any(Path(file).is_relative_to(home) for home in homes)


def _plain(word: Any) -> Any:
    """NumPy's numbers and paths, which OpenSeesPy would refuse, as Python's."""
    if isinstance(word, np.generic | np.ndarray) and word.size == 1:
        word = word.item()
    return int(word) if isinstance(word, bool) else str(word) if isinstance(word, Path) else word


def _seed(seed: int) -> None:
    """Also of generators that are made with no seed, which would take one from the system."""
    entropy, reseed = random.Random(seed), random.seed
    np.random.bit_generator.randbits = entropy.getrandbits  # type: ignore[attr-defined]
    random.seed = lambda a=None, version=2: reseed(entropy.random() if a is None else a, version)
    random.seed(seed)
    np.random.seed(seed % 2**32)  # noqa: NPY002


def _keep_given(body: list[ast.stmt], name: str) -> bool:
    """Where a script's first use of a parameter is to set it, the given value takes its place.

    Gives whether that first use is in `body`.
    """
    for at, statement in enumerate(body):
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            continue
        if isinstance(statement, ast.If) and not _uses(statement.test, name):
            if any([_keep_given(statement.body, name), _keep_given(statement.orelse, name)]):
                return True
        elif uses := _uses(statement, name):
            if isinstance(statement, ast.Assign | ast.AnnAssign) and uses == {ast.Store}:
                (restoring,) = ast.parse(f"{name} = {_GIVEN}[{name!r}]").body
                body.insert(at + 1, restoring)
            return True
    return False


def _uses(tree: ast.AST, name: str) -> set[type]:
    return {type(n.ctx) for n in ast.walk(tree) if isinstance(n, ast.Name) and n.id == name}
