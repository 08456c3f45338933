"""Stands between a script and OpenSees, and keeps the commands that define the structure.

OpenSees builds the model too, since scripts ask it questions as they go, such as the periods for
their damping. For child processes only.
"""

import io
import math
from collections.abc import Callable, Iterator, Sequence
from contextlib import redirect_stderr
from dataclasses import dataclass, field
from types import SimpleNamespace
from typing import Any

from quakefit.mechanics.floors import vertical_axis
from quakefit.mechanics.model import Command, Node, Units
from quakefit.mechanics.opensees.constraints import Constraints
from quakefit.mechanics.opensees.library import opensees
from quakefit.mechanics.opensees.stepping import GENERAL_SYSTEM, SETTINGS
from quakefit.mechanics.scripts.forms import LOADS, Forms, UnknownPart, is_number, numbers

# Output, displays and parallel processing, with the answer that a script gets.
IGNORED: dict[str, Any] = {
    **dict.fromkeys(
        (
            *("record", "print", "printModel", "printA", "printB", "printGID", "logFile"),
            *("database", "save", "stripXML", "convertBinaryToText", "convertTextToBinary"),
            *("display", "prp", "vrp", "vup", "vpn", "viewWindow", "plane", "projection"),
            *("port", "fill", "video", "play", "barrier", "setNumThreads", "start", "stop"),
        )
    ),
    **{"recorder": 0, "getPID": 0, "getNP": 1},
}
_QUESTION_STARTS = ("get", "node", "eleR", "eleF", "eleN", "eleT", "eleD", "basic", "section")
_QUESTIONS = {
    *("version", "reactions", "systemSize", "numFact", "numIter", "testNorm", "testNorms"),
    *("testIter", "modalProperties", "setPrecision", "domainChange", "initialize"),
    *("testUniaxialMaterial", "setStrain", "responseSpectrumAnalysis", "pyversion", "defaultUnits"),
}
_SETTINGS = (*SETTINGS, "analysis")
_OURS = ("constraints", "numberer", "system")  # a script's choice can be wrong, or very slow
_EXCITATION = ("groundMotion", "imposedMotion", "imposedSupportMotion")
_GRAVITY_STEPS = 10
_NOTIONAL = 0.02  # sideways force over weight, up to which an analysis is one of gravity


class Recorded(BaseException):
    """The script has reached its first lateral analysis, so the model is complete."""


class CommandError(Exception):
    """OpenSees refused a command. The message is its own."""


@dataclass
class _Pattern:
    series: int
    commands: list[Command]
    analysed: bool = False


@dataclass
class _Build:
    """What has happened since the last `wipe`."""

    forms: Forms
    constraints: Constraints
    commands: list[Command] = field(default_factory=list)
    series: dict[int, Command] = field(default_factory=dict)  # defined, and not yet used
    patterns: dict[int, _Pattern] = field(default_factory=dict)
    current: _Pattern | None = None  # None in a ground motion's pattern
    time: float = 0.0
    remarks: list[str] = field(default_factory=list)
    last_eigen: Command = ()


class Recorder:
    """Takes every OpenSees command of a script.

    Parameters
    ----------
    locate
        Gives the real path of a file that the script names.
    stops
        Whether the first lateral analysis raises `Recorded`. If not, it is part of the model.
    """

    def __init__(self, units: Units, locate: Callable[[str], str], stops: bool) -> None:
        self._units, self._locate, self._stops = units, locate, stops
        self._ops = {name: getattr(opensees(), name) for name in command_names()}
        self.complete = False
        self._wiped: _Build | None = None
        self._build: _Build
        self._start()

    def call(self, name: str, *words: Any) -> Any:
        if self.complete:
            raise Recorded
        if name in IGNORED or name in _EXCITATION:
            return IGNORED.get(name)
        if name in _SETTINGS or name in _OURS:
            self._settings[name], self._ready = words, False
            return None
        if name in _ACTIONS:
            return _ACTIONS[name](self, *words)
        if name not in ("node", "section") and name.startswith(_QUESTION_STARTS):
            if name == "nodeReaction":
                self._run("reactions")
            if name.startswith(("getConstrained", "getRetained")):
                self._build.constraints.place()
            return self._run(name, *words)
        if name in _QUESTIONS:
            return self._run(name, *_without_file(words))
        try:
            commands = self._build.forms.rewrite(name, words)
        except UnknownPart as error:
            raise CommandError(*error.args) from None
        result = None
        for command in commands:
            result = self._define(command)
        return result

    def finish(self) -> tuple[list[Command], list[str]]:
        """The model's commands, with gravity applied and held, and any remarks on it."""
        if not _has(self._build, "element") and self._wiped:
            self._build = self._wiped
        build = self._build
        self._drop_lateral_loads()
        if self._has_unanalysed_loads():
            build.remarks.append("The script never analyses its gravity loads. They are applied.")
            build.commands.append(("analyze", self._full_load_time()))
        if _slant(build, list(build.patterns.values())) > _NOTIONAL:
            build.remarks.append("The loads that stay on during the shaking push it sideways too.")
        marks = [command[0] for command in build.commands if command[0] in ("analyze", "loadConst")]
        if marks[-1:] == ["analyze"]:
            build.commands.append(("loadConst", "-time", 0.0))
        modal = _has(build, "modalDamping") or _has(build, "modalDampingQ")
        kept = [c for c in build.commands if c[0] != "eigen" or (modal and c is build.last_eigen)]
        return kept, list(dict.fromkeys(build.remarks))

    def adopt(self, choose: Callable[[], Any]) -> None:
        """Keep, with the model, the analysis settings that a user's function makes."""
        self._wipe_analysis()
        choose()
        chosen = [(name, *self._settings[name]) for name in SETTINGS if name in self._settings]
        self._build.commands += chosen
        if self._settings.keys() & _OURS:
            self._build.remarks.append(
                "quakefit places the constraints and chooses the equation solver, so those "
                "settings of `analysis` are not needed."
            )

    def _start(self) -> None:
        remarks: list[str] = []
        forms = Forms(self._units, self._count_dofs, remarks.append)
        constraints = Constraints(SimpleNamespace(**self._ops), self._units)
        self._build = _Build(forms, constraints, remarks=remarks)
        self._wipe_analysis()

    def _count_dofs(self, node: Any) -> int:
        return len(self._run("nodeDisp", node)) if node in self._run("getNodeTags") else 0

    def _run(self, name: str, *words: Any) -> Any:
        if name not in self._ops:
            raise CommandError(f"OpenSeesPy has no command `{name}`.")
        with redirect_stderr(said := io.StringIO()):
            try:
                return self._ops[name](*words)
            except opensees().OpenSeesError:
                shown = " ".join(map(str, (name, *words[:2])))
                raise CommandError(f"`{shown}`: {' '.join(said.getvalue().split())}") from None

    def _define(self, command: Command) -> Any:
        build, (name, *words) = self._build, command
        if name == "timeSeries" and len(words) > 1:
            # A ground motion's file need not exist, so a series waits until it is used.
            build.series[words[1]] = command
            return None
        if name == "pattern" and words[:1] != ["Plain"]:
            build.current = None
            return None
        if name == "pattern" and len(words) > 2:
            series = (
                [self._with_values(build.series.pop(words[2]))] if words[2] in build.series else []
            )
            for used in series:
                self._run(*used)
            build.commands += series
            build.current = build.patterns[words[1]] = _Pattern(words[2], [])
        if name.startswith("modalDamping") and not build.last_eigen:
            raise CommandError(f"`{name}` needs an `eigen` before it.")
        waits = build.constraints.take(command) or name.startswith("modalDamping")
        result = None if waits else self._run(*command)
        if name in (*LOADS, "pattern") and build.current:
            build.current.commands.append(command)
            build.current.analysed = False
        if name == "setTime":
            build.time = words[0]
        if name != "region" or {"-rayleigh", "-damp"}.intersection(words):
            build.commands.append(command)
        self._ready = False
        return result

    def _with_values(self, series: Command) -> Command:
        """With the numbers of its files, so that the model needs none."""
        words = list(series)
        for flag, inline in (("-filePath", "-values"), ("-fileTime", "-time")):
            if flag in words:
                at = words.index(flag)
                with open(self._locate(str(words[at + 1]))) as file:
                    words[at : at + 2] = inline, *map(float, file.read().split())
        return tuple(words)

    def _wipe(self, *_: Any) -> None:
        if _has(self._build, "element"):
            self._wiped = self._build
        self._run("wipe")
        self._start()

    def _wipe_analysis(self, *_: Any) -> None:
        self._settings: dict[str, Sequence[Any]] = {}
        self._ready = False

    def _remove(self, kind: str, *words: Any) -> Any:
        unknown_pattern = (
            kind in ("loadPattern", "pattern") and words[0] not in self._build.patterns
        )
        if kind.startswith("recorder") or unknown_pattern:
            return None
        if kind == "timeSeries" and words[0] in self._build.series:
            del self._build.series[words[0]]
            return None
        if kind in ("loadPattern", "pattern"):
            kind, pattern = "loadPattern", self._build.patterns.pop(words[0])
            if not pattern.analysed:
                self._forget(pattern)
                return self._run("remove", kind, *words)
        return self._define(("remove", kind, *words))

    def _prepare(self, settings: dict[str, Sequence[Any]]) -> None:
        self._run("wipeAnalysis")
        self._run("constraints", self._build.constraints.place())
        self._run("numberer", "RCM")
        self._run("system", GENERAL_SYSTEM)
        for name in (name for name in _SETTINGS if name in settings):
            self._run(name, *settings[name])

    def _eigen(self, *words: Any) -> Any:
        self._prepare({})
        self._ready = False
        solver = [word for word in words if word in ("-fullGenLapack", "-standard", "-findLargest")]
        self._build.last_eigen = ("eigen", *filter(is_number, words))
        self._build.commands.append(self._build.last_eigen)
        return self._run("eigen", *solver, *self._build.last_eigen[1:])

    def _analyze(self, *words: Any) -> Any:
        build = self._build
        if self._stops and self._is_lateral() and _has_mass(build):
            self.complete = True
            raise Recorded
        if not self._ready:
            self._prepare(self._settings)
            self._ready = True
        code, start = self._run("analyze", *words), build.time
        build.time = reached = self._run("getTime")
        kind, *steps = self._settings.get("integrator", ("",))
        if code != 0 and kind == "LoadControl":  # unless the script tries again, we will
            reached = start + words[0] * steps[0]
        if any(_loads(pattern) for pattern in build.patterns.values()) or self._has_moved():
            if build.commands[-1][0] == "analyze":
                build.commands.pop()
            build.commands.append(("analyze", round(reached, 9)))
        for pattern in build.patterns.values():
            pattern.analysed = True
        return code

    def _load_const(self, *words: Any) -> None:
        """OpenSees would hold at zero any load that was never analysed."""
        build = self._build
        if self._stops:
            self._drop_lateral_loads(live=True)
        if self._has_unanalysed_loads() and not self._lateral_patterns():
            build.remarks.append("The script never analyses its gravity loads. They are applied.")
            settings, step = self._settings, (self._full_load_time() - build.time) / _GRAVITY_STEPS
            self._settings, self._ready = _STATIC | {"integrator": ("LoadControl", step)}, False
            self._analyze(_GRAVITY_STEPS)
            self._settings = settings
        self._remark_on_load_factors()
        self._define(("loadConst", *words))
        build.time = self._run("getTime")

    def _remark_on_load_factors(self) -> None:
        build = self._build
        linear = {c[2] for c in build.commands if c[:2] == ("timeSeries", "Linear")}
        growing = [tag for tag, pattern in build.patterns.items() if pattern.series in linear]
        if growing and not _has(build, "loadConst") and abs(build.time - 1) > 1e-3 and build.time:
            build.remarks.append(
                f"The script's static analyses end at a pseudo-time of {build.time:g}, so the "
                f"loads of pattern {growing[0]} are multiplied by {build.time:g}, as in OpenSees."
            )

    def _full_load_time(self) -> float:
        return max(self._build.time, 1.0)

    def _has_moved(self) -> bool:
        return any(any(self._run("nodeDisp", node)) for node in self._run("getNodeTags"))

    def _has_unanalysed_loads(self) -> bool:
        return any(
            not pattern.analysed and _loads(pattern) for pattern in self._build.patterns.values()
        )

    def _is_lateral(self) -> bool:
        static = self._settings.get("analysis", ("Static",))[0] == "Static"
        by_load = self._settings.get("integrator", ("LoadControl",))[0] == "LoadControl"
        if not (static and by_load):
            return True
        waiting = [p for p in self._build.patterns.values() if not p.analysed]
        return bool(self._lateral_patterns()) and _slant(self._build, waiting) > _NOTIONAL

    def _lateral_patterns(self) -> list[int]:
        build = self._build
        waiting = {tag: p for tag, p in build.patterns.items() if not p.analysed}
        return [tag for tag, pattern in waiting.items() if _slant(build, [pattern]) > 1]

    def _drop_lateral_loads(self, live: bool = False) -> None:
        for tag in self._lateral_patterns():
            self._forget(self._build.patterns.pop(tag))
            if live:
                self._run("remove", "loadPattern", tag)

    def _forget(self, pattern: _Pattern) -> None:
        build, gone = self._build, set(map(id, pattern.commands))
        if all(other.series != pattern.series for other in build.patterns.values()):
            series = (c for c in build.commands if c[0] == "timeSeries" and c[2] == pattern.series)
            gone.update(map(id, series if self.complete else ()))
        build.commands[:] = [command for command in build.commands if id(command) not in gone]


_STATIC: dict[str, Sequence[Any]] = {
    "test": ("RelativeNormDispIncr", 1e-8, 50),
    "algorithm": ("Newton",),
    "analysis": ("Static",),
}
_ACTIONS: dict[str, Callable[..., Any]] = {
    "wipe": Recorder._wipe,
    "wipeAnalysis": Recorder._wipe_analysis,
    "remove": Recorder._remove,
    "eigen": Recorder._eigen,
    "analyze": Recorder._analyze,
    "loadConst": Recorder._load_const,
}


def command_names() -> list[str]:
    """The commands of OpenSeesPy."""
    members = vars(opensees()).items()
    return [n for n, f in members if callable(f) and not isinstance(f, type) and n[0] != "_"]


def _without_file(words: Sequence[Any]) -> Sequence[Any]:
    if "-file" not in words:
        return words
    return [*words[: words.index("-file")], *words[words.index("-file") + 2 :]]


def _has(build: _Build, name: str) -> bool:
    return any(command[0] == name for command in build.commands)


def _has_mass(build: _Build) -> bool:
    """A model with none is a test of a section or a member, on the way to the structure."""
    return any(c[0] == "mass" or "-mass" in c or "-rho" in c for c in build.commands)


def _loads(pattern: _Pattern) -> list[Command]:
    return [command for command in pattern.commands if command[0] in LOADS]


def _vertical_axis(build: _Build) -> int | None:
    """From the geometry alone, since which loads are gravity is yet to be found."""
    held = {command[1] for command in build.commands if command[0] == "fix" and all(command[2:5])}
    places = build.forms.coordinates.items()
    nodes = {tag: Node(tuple(place), (0.0,) * 3, (tag in held,) * 3) for tag, place in places}
    return vertical_axis(nodes, None, {})


def _slant(build: _Build, patterns: list[_Pattern]) -> float:
    """The net sideways force over the vertical one. An imposed sway counts as infinite."""
    if not (loads := [load for pattern in patterns for load in _loads(pattern)]):
        return 0.0
    vertical = _vertical_axis(build)
    sideways = [axis for axis in range(build.forms.dimensions) if axis != vertical]
    if any(name == "sp" and words[1] - 1 in sideways and words[2] for name, *words in loads):
        return math.inf

    def along(axis: int | None) -> Iterator[float]:
        forces = (numbers(words[1:]) for name, *words in loads if name == "load")
        return (force[axis] for force in forces if axis is not None and axis < len(force))

    net = math.hypot(*(sum(along(axis)) for axis in sideways))
    balanced = net <= 1e-6 * sum(abs(force) for axis in sideways for force in along(axis))
    if balanced or any(name == "eleLoad" for name, *_ in loads):  # members carry gravity
        return 0.0
    return net / weight if (weight := abs(sum(along(vertical)))) else math.inf
