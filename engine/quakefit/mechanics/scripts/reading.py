"""From a user's OpenSees script, or Python function, to a model."""

import os
import re
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, check_file
from quakefit.base.units import doubt, in_system, looks_like_quantity, quantity_of, to_si
from quakefit.mechanics.floors import unlisted_ends
from quakefit.mechanics.model import Model, Units
from quakefit.mechanics.opensees import library, modes
from quakefit.mechanics.opensees.processes import OpenSeesError, Watch, in_child, isolated
from quakefit.mechanics.reading import from_commands
from quakefit.mechanics.scripts import damping as dampings
from quakefit.mechanics.scripts import functions
from quakefit.mechanics.scripts.recording import TRACE, Recording, Run, record

_SIZE_LIMIT = 200 * MEGABYTE
_LOWEST_STOREY, _HIGHEST_STOREY = 0.15, 90.0  # m
_TIME_LIMIT = 600.0  # s
_LAST_TRACE = re.compile(".*" + TRACE.format("(.*?)") + "(.*)")


class Variant(NamedTuple):
    """One structure: the script's variables or the function's arguments, and a damping ratio."""

    parameters: Mapping[str, Any]
    damping: float | None = None
    seed: int | None = None  # in place of the script's


@dataclass(frozen=True)
class Script:
    """A user's model, and how to read it. `read_model` describes most of the fields.

    Attributes
    ----------
    source
        "frame.tcl", "frame.py", "model.py:build", or the function itself.
    files
        Patterns for more files that a function with responses needs on a worker.
    folder
        What relative paths start from.
    """

    source: str | os.PathLike[str] | Callable[..., Any]
    units: Sequence[str]
    floors: Sequence[int] | None = None
    heights: Sequence[float | str] | None = None
    paths: Mapping[str, str | os.PathLike[str]] = field(default_factory=dict)
    files: Sequence[str] = ()
    folder: Path = Path()
    seed: int = 0

    def parameters(self) -> tuple[str, ...] | None:
        """The names that it takes, or None if any may do."""
        if callable(self.source):
            return functions.argument_names(self.source)
        path, function = self._file()
        return functions.argument_names((path, function)) if function else None

    def _file(self) -> tuple[Path, str]:
        """And the name of a function in it, if there is one."""
        named = re.fullmatch(r"(.*\.py):(\w+)", text := str(self.source))
        path = self.folder / Path(named[1] if named else text).expanduser()
        check_file(path, _SIZE_LIMIT)
        return Path(os.path.abspath(path)), named[2] if named else ""

    def _run(self) -> Run:
        units = _units(self.units)
        paths = {
            old: os.path.abspath(self.folder / Path(new).expanduser())
            for old, new in self.paths.items()
        }
        for old, new in paths.items():
            if not os.path.exists(new):
                raise InputError(f"paths: {old} is mapped to {new}, which does not exist.")
        here = os.path.abspath(self.folder)
        if callable(self.source):
            return Run(here, None, functions.pickled(self.source), {}, units, paths, [], self.seed)
        path, function = self._file()
        script, entry = (None, (path.name, function)) if function else (path.name, None)
        search = [str(path.parent.parent), here]  # an editor's project root is often one of these
        return Run(str(path.parent), script, entry, {}, units, paths, search, self.seed)


def read_model(
    script: str | os.PathLike[str] | Callable[..., Any],
    *,
    units: Sequence[str],
    floors: Sequence[int] | None = None,
    heights: Sequence[float | str] | None = None,
    damping: float | None = None,
    variables: Mapping[str, Any] | None = None,
    paths: Mapping[str, str | os.PathLike[str]] | None = None,
    seed: int = 0,
    time_limit: float = _TIME_LIMIT,
    **parameters: Any,
) -> Model:
    """Run an OpenSees script as it is written, and keep the model that it builds.

    The script runs in a child process, up to its first lateral analysis. Its recorders and
    displays are ignored, and the files that it writes go to a scratch folder.

    Parameters
    ----------
    script
        A Tcl or Python file. Or a function that builds the model, itself or as "model.py:build".
    units
        The model's units of force and length, such as ``["kip", "in"]``. Time is in seconds.
    floors
        A node of the base, and then one of each floor. By default they are found from the masses.
    heights
        Of the storeys, where the floors' coordinates do not give them: in the model's units, or
        as text such as "3 m".
    damping
        A ratio, for Rayleigh damping at T₁ and 0.2·T₁. It is needed if the script sets none, and
        otherwise replaces the script's. 0 is allowed.
    variables, **parameters
        Set before the script runs. Text such as "30 ft" is converted to the model's units.
    paths
        Folders as the script names them, and where they are now: ``{"F:/Models": "."}``.
    seed
        Of the script's random numbers.
    time_limit
        For the script, in seconds.

    Returns
    -------
    Model
        Its `remarks` list anything about the script that its author may not expect.

    Examples
    --------
    >>> model = read_model("frame.tcl", units=["kip", "in"], floors=[1, 11, 21])  # doctest: +SKIP
    """
    source = Script(script, units, floors, heights, paths or {}, seed=seed)
    variant = Variant({**(variables or {}), **parameters}, damping)
    return read_models(source, {"": variant}, time_limit)[0]


def read_models(
    script: Script, variants: Mapping[str, Variant], seconds: float | None = _TIME_LIMIT
) -> list[Model]:
    """A model for each variant. An error starts with that variant's name."""
    run = script._run()
    for name, variant in variants.items():
        ratio = variant.damping
        if ratio is not None and not (isinstance(ratio, int | float) and 0 <= ratio < 1):
            raise _named(name, f"damping is a ratio, such as 0.02 for 2%, not {ratio!r}.")
    cases = {
        name: (
            run._replace(
                parameters={k: _converted(v, run.units) for k, v in variant.parameters.items()},
                seed=run.seed if variant.seed is None else variant.seed,
            ),
            variant.damping,
        )
        for name, variant in variants.items()
    }
    floors = None if script.floors is None else list(script.floors)
    heights = None if script.heights is None else _heights(script.heights, run.units)
    extra = functions.matching(Path(run.folder), script.files)
    with tempfile.TemporaryDirectory(prefix="quakefit-") as scratch:
        return in_child(_read_all, cases, floors, heights, extra, scratch, Watch(seconds))[0]


def _read_all(
    cases: Mapping[str, tuple[Run, float | None]],
    floors: list[int] | None,
    heights: list[float] | None,
    extra: list[Path],
    scratch: str,
    watch: Watch,
) -> list[Model]:
    library.opensees()
    models = []
    for name, (run, damping) in cases.items():
        try:
            found = _recorded(run, scratch, extra, watch)
            found = found._replace(floors=floors or found.floors, heights=heights or found.heights)
            models.append(_damped(found, run.units, damping, watch))
        except (InputError, OpenSeesError) as error:
            raise _named(name, str(error)) from None
    return models


def _recorded(run: Run, scratch: str, extra: list[Path], watch: Watch) -> Recording:
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        try:
            return isolated(record, run, folder, extra, watch=watch)[0]
        except OpenSeesError as error:
            if "time limit" in str(error)[:30]:
                raise
        try:  # again, to see which line ends the process
            return isolated(record, run, folder, extra, True, watch=watch)[0]
        except OpenSeesError as error:
            if not (last := _LAST_TRACE.fullmatch(str(error))):
                raise
            raise InputError(f"{last[1]}: OpenSees ended at this command.{last[2]}") from None


def _damped(found: Recording, units: Units, ratio: float | None, watch: Watch) -> Model:
    model = _model(found, units)
    if ratio is None:
        if not dampings.sets_damping(found.commands):
            raise InputError(
                "the model has no damping before its first lateral analysis. Give a ratio, such as "
                "damping = 0.02, or damping = 0 if none is meant."
            )
        return model
    commands, remarks = dampings.undamped(found.commands), list(found.remarks)
    if len(commands) < len(found.commands):
        remarks.append("The damping that is given replaces the script's own.")
    found = found._replace(commands=commands, remarks=remarks)
    if ratio:
        commands.append(isolated(modes.rayleigh, _model(found, units), ratio, watch=watch)[0])
    return _model(found, units)


def _model(found: Recording, units: Units) -> Model:
    model = from_commands(
        found.commands,
        units=units,
        floors=found.floors,
        heights=found.heights,
        responses=found.responses,
        remarks=found.remarks,
    )
    for height in () if found.heights else model.storey_heights:
        if not _LOWEST_STOREY <= height <= _HIGHEST_STOREY:
            raise InputError(
                f"with these units a storey is {height:.3g} m high. Check `units` and `floors`. "
                "If that height is right, give it in `heights`."
            )
    below, above = (0.0, 0.0) if found.heights else unlisted_ends(model)
    if below:
        raise InputError(
            f"floors starts at node {model.floors[0]}, {below:.3g} m above the supports, so a "
            "collapse below it would go unseen. Start with a node of the base. If that is the "
            "base, as on piles, give the storeys' `heights`."
        )
    remarks = model.remarks
    if above:
        remarks += (
            f"floors ends at node {model.floors[-1]}, and the model has mass {above:.3g} m higher. "
            "No drift or collapse is measured up there.",
        )
    return replace(model, stated_period=found.period, remarks=remarks)


def _named(name: str, message: str) -> InputError:
    return InputError(f"{name}: {message}" if name else message)


def _units(names: Sequence[str]) -> Units:
    advice = 'units: give the model\'s force and length, as in ["kip", "in"].'
    if isinstance(names, str) or len(names) != 2:
        raise InputError(advice)
    try:
        return Units(to_si(f"1 {names[0]}", "force"), to_si(f"1 {names[1]}", "length"))
    except InputError as error:
        raise InputError(f"{advice} {error}") from None


def _heights(heights: Sequence[float | str], units: Units) -> list[float]:
    return [
        to_si(height, "length") / units.length if isinstance(height, str) else float(height)
        for height in heights
    ]


def _converted(value: Any, units: Units) -> Any:
    if isinstance(value, list | tuple):
        return [_converted(item, units) for item in value]
    if not (isinstance(value, str) and looks_like_quantity(value)):
        return value
    if not (found := quantity_of(value)):
        raise InputError(
            f"{value!r} has no unit that can be converted. Give a plain number in the model's "
            f"units, or text that starts with a letter.{doubt(value)}"
        )
    return in_system(*found, *units)
