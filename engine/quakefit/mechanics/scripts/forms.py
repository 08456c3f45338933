"""One form for each command: Tcl's own forms and older ones, as OpenSeesPy takes them today."""

from collections.abc import Callable, Iterator, Sequence
from itertools import count, takewhile
from typing import Any

from quakefit.mechanics.model import Command, Units
from quakefit.mechanics.opensees.constraints import COMMANDS as CONSTRAINTS

LOADS = ("load", "eleLoad", "sp")
_FIRST_TAG = 1_900_000_001  # of what a form implies, far from any of the user's
_DEFAULT_DOFS = {1: 1, 2: 3, 3: 6}
_FIBRE_SECTIONS = ("Fiber", "fiberSec", "FiberSection")
_RULE_BY_ELEMENT = {
    "forceBeamColumn": "Lobatto",
    "nonlinearBeamColumn": "Lobatto",
    "elasticForceBeamColumn": "Lobatto",
    "forceBeamColumnCBDI": "Lobatto",
    "dispBeamColumn": "Legendre",
}
_REGION_OPTIONS = {
    *(f"-{part}{suffix}" for part in ("ele", "node") for suffix in ("", "Range", "Only")),
    *("-eleOnlyRange", "-nodeOnlyRange", "-eleRangeOnly", "-nodeRangeOnly", "-rayleigh", "-damp"),
}
_ON_PLANE = 1e-10
_RIGID_TORSION = 1e12  # N·m², some 10,000 times a column's GJ


class UnknownPart(Exception):
    """A command names something that the model lacks."""


def is_number(word: Any) -> bool:
    return isinstance(word, int | float)


def numbers(words: Sequence[Any]) -> list[Any]:
    """The numbers that `words` starts with."""
    return list(takewhile(is_number, words))


def option(words: Sequence[Any], flag: str) -> list[Any]:
    """The numbers after a flag, or none if it is absent."""
    return numbers(words[words.index(flag) + 1 :]) if flag in words else []


class Forms:
    """Rewrites the commands of one model, and keeps the nodes that they define.

    Parameters
    ----------
    count_dofs
        Gives those of a node in OpenSees, or 0 if there is no such node.
    remark
        Takes a sentence about anything that the user may not expect.
    """

    def __init__(
        self, units: Units, count_dofs: Callable[[Any], int], remark: Callable[[str], None]
    ) -> None:
        self._rigid_torsion = _RIGID_TORSION / units.force / units.length**2
        self._count_dofs, self._remark = count_dofs, remark
        self._tags = count(_FIRST_TAG)
        self.dimensions, self._dofs = 0, 0
        self.coordinates: dict[int, list[float]] = {}
        self.dofs: dict[int, int] = {}
        self._patterns: dict[Any, Sequence[Any]] = {}  # each one's series and options
        self._named: Any = None  # the script's last pattern
        self._open: Any = None  # the one that OpenSees is adding to

    def rewrite(self, name: str, words: Sequence[Any]) -> list[Command]:
        form = _FORMS.get(name)
        try:
            return list(form(self, name, *words)) if form else [(name, *words)]
        except (TypeError, IndexError, ValueError):
            return [(name, *words)]  # for OpenSees to say what is wrong with it

    def _model(self, name: str, _builder: str, *words: Any) -> Iterator[Command]:
        flags = [word.lower() if isinstance(word, str) else word for word in words]
        self.dimensions = int((option(flags, "-ndm") or flags)[0])
        given = option(flags, "-ndf") or numbers(flags)[1:]
        self._dofs = given[0] if given else _DEFAULT_DOFS.get(self.dimensions, 0)
        yield name, "basic", "-ndm", self.dimensions, "-ndf", self._dofs

    def _node(self, name: str, tag: int, *words: Any) -> Iterator[Command]:
        given = numbers(words)
        dofs = (option(words, "-ndf") or [self._dofs])[0]
        options = list(words[len(given) :])
        if "-mass" in options:
            start, masses = options.index("-mass") + 1, option(options, "-mass")
            options[start : start + len(masses)] = _fitted(masses, dofs)
        if tag not in self.dofs:
            self.coordinates[tag], self.dofs[tag] = _fitted(given, self.dimensions), dofs
        yield name, tag, *given[: self.dimensions], *options

    def _by_dof(self, name: str, tag: int, *words: Any) -> Iterator[Command]:
        self._check_nodes(name, [tag])
        values = numbers(words)
        if any(values[self.dofs[tag] :]) and name != "fix":
            self._remark(
                f"A `{name}` has more values than its node has degrees of freedom. "
                "As in OpenSees, the rest have no effect."
            )
        yield name, tag, *_fitted(values, self.dofs[tag]), *words[len(values) :]

    def _constraint(self, name: str, *words: Any) -> Iterator[Command]:
        """OpenSees gets these later, when it could no longer be told which line was wrong."""
        rigid = name in ("rigidDiaphragm", "rigidLink")
        self._check_nodes(name, words[1:] if rigid else words[:2])
        if len(words) < (3 if rigid else 2):
            raise UnknownPart(f"{name} needs a retained node and a constrained one.")
        shared = min(self.dofs[words[0]], self.dofs[words[1]]) if name == "equalDOF" else None
        for dof in words[2:] if shared else ():
            if dof not in range(1, (shared or 0) + 1):
                raise UnknownPart(f"{name}: these nodes share no degree of freedom {dof}.")
        if name == "rigidDiaphragm" and self.dimensions == 3:
            words = (*words[:2], *filter(lambda node: self._on_plane(node, *words[:2]), words[2:]))
        if name == "rigidLink":
            words = (words[0].lstrip("-"), *words[1:])
        yield name, *words

    def _on_plane(self, node: int, normal: int, retained: int) -> bool:
        levels = {
            self.coordinates[t][normal - 1] for t in (node, retained) if t in self.coordinates
        }
        if len(levels) > 1:
            self._remark(f"Node {node} is off its diaphragm's plane, so OpenSees leaves it out.")
        return len(levels) < 2

    def _check_nodes(self, name: str, tags: Sequence[Any]) -> None:
        for tag in tags:
            if tag not in self.dofs:  # a joint or a mesh makes nodes of its own
                self.dofs[tag] = self._count_dofs(tag)
            if not self.dofs[tag]:
                del self.dofs[tag]
                raise UnknownPart(f"{name}: there is no node {tag}.")

    def _fix_plane(self, name: str, level: float, *words: Any) -> Iterator[Command]:
        axis, (tolerance, *_) = "XYZ".index(name[-1]), option(words, "-tol") or [_ON_PLANE]
        for tag, place in self.coordinates.items():
            if abs(place[axis] - level) < tolerance:
                yield from self._by_dof("fix", tag, *numbers(words))

    def _series(self, name: str, kind: str, *words: Any) -> Iterator[Command]:
        short = kind.removesuffix("Series") or "Path"
        yield name, "Trig" if short == "Sine" else short, *words

    def _pattern(self, name: str, kind: str, tag: int, *words: Any) -> Iterator[Command]:
        if kind == "Plain" and not is_number(words[0]):
            end, series = words.index("-fact") if "-fact" in words else len(words), next(self._tags)
            yield from self._series("timeSeries", words[0], series, *words[1:end])
            words = (series, *words[end:])
        if kind == "Plain":
            self._patterns[tag], self._named, self._open = words, tag, tag
        yield name, kind, tag, *words

    def _load(self, name: str, *words: Any) -> Iterator[Command]:
        """OpenSeesPy adds a load to the last pattern, so one for another opens a copy of that."""
        wanted = "-const" if "-const" in words else (option(words, "-pattern") or [self._named])[0]
        if wanted == "-const" and wanted not in self._patterns:
            yield "timeSeries", "Constant", (series := next(self._tags))
            self._patterns[wanted] = (series,)
        if wanted != self._open and wanted in self._patterns:
            yield "pattern", "Plain", next(self._tags), *self._patterns[wanted]
            self._open = wanted
        if name == "eleLoad":
            yield name, *(f"-{word}" if str(word).startswith("beam") else word for word in words)
        elif name == "load":
            yield from self._by_dof(name, *numbers(words))
        else:
            yield name, *numbers(words), *(word for word in words if word == "-subtractInit")

    def _section(self, name: str, kind: str, *words: Any) -> Iterator[Command]:
        if kind not in _FIBRE_SECTIONS:
            yield name, kind, *words
        elif self.dimensions == 3 and not {"-GJ", "-torsion"}.intersection(words):
            self._remark("A 3D fibre section has no -GJ, so its fibres are rigid in torsion.")
            yield name, "Fiber", *words, "-GJ", self._rigid_torsion
        else:
            yield name, "Fiber", *words

    def _patch(self, name: str, shape: str, *words: Any) -> Iterator[Command]:
        yield name, shape[:4], *words  # quadr, rectangular, circular

    def _transformation(self, name: str, kind: str, *words: Any) -> Iterator[Command]:
        yield name, "PDelta" if kind == "LinearWithPDelta" else kind, *words

    def _region(self, name: str, tag: int, *words: Any) -> Iterator[Command]:
        kept, known = [], True
        for word in words:
            if not is_number(word) and not (known := word in _REGION_OPTIONS):
                self._remark(
                    f"OpenSees ignores `{word}` in `region {tag}`, so what it lists gets no "
                    "damping from that region. The options are -node and -ele."
                )
            if known:
                kept.append(word)
        yield name, tag, *kept

    def _element(self, name: str, kind: str, *words: Any) -> Iterator[Command]:
        if kind == "beamWithHinges":
            yield from self._hinged_beam(*words)
        elif kind in _RULE_BY_ELEMENT:
            yield from self._integrated_beam(kind, *words)
        else:
            yield name, kind, *words

    def _integrated_beam(self, kind: str, *words: Any) -> Iterator[Command]:
        ends, rest, rule = words[:3], list(words[3:]), _RULE_BY_ELEMENT[kind]
        kind = "forceBeamColumn" if kind == "nonlinearBeamColumn" else kind
        if "-integration" in rest:
            at = rest.index("-integration")
            rule = rest[at + 1]
            del rest[at : at + 2 + len(numbers(rest[at + 2 :]))]  # only the rule's name counts
        leading = numbers(rest)
        if len(leading) == 2:
            yield "element", kind, *ends, *rest
            return
        if len(leading) == 3:
            points, section, transformation, *options = rest
            arguments = [section, points]
        elif rest[1] == "-sections":
            *sections, transformation = option(rest, "-sections")
            arguments, options = [rest[0], *sections], rest[len(sections) + 3 :]
        else:
            transformation, rule, arguments = rest[0], rest[1], numbers(rest[2:])
            options = rest[2 + len(arguments) :]
        yield "beamIntegration", rule, (tag := next(self._tags)), *arguments
        yield "element", kind, *ends, transformation, tag, *options

    def _hinged_beam(self, *words: Any) -> Iterator[Command]:
        ends, hinges = words[:3], words[3:7]
        *properties, transformation = numbers(words[7:])
        yield "section", "Elastic", (tag := next(self._tags)), *properties
        yield "beamIntegration", "HingeRadau", tag, *hinges, tag
        options = words[8 + len(properties) :]
        yield "element", "forceBeamColumn", *ends, transformation, tag, *options


_FORMS: dict[str, Callable[..., Iterator[Command]]] = {
    "model": Forms._model,
    "node": Forms._node,
    **dict.fromkeys(("fix", "mass"), Forms._by_dof),
    **dict.fromkeys(("fixX", "fixY", "fixZ"), Forms._fix_plane),
    **dict.fromkeys(CONSTRAINTS, Forms._constraint),
    **dict.fromkeys(LOADS, Forms._load),
    "timeSeries": Forms._series,
    "pattern": Forms._pattern,
    "section": Forms._section,
    "patch": Forms._patch,
    "geomTransf": Forms._transformation,
    "region": Forms._region,
    "element": Forms._element,
}


def _fitted(values: list[Any], size: int) -> list[Any]:
    return (values + [0] * size)[:size]
