"""The words of an OpenSees command, and what earlier commands have defined."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

from quakefit.mechanics.model import Constraint, Node
from quakefit.mechanics.unsupported import Unsupported

T = TypeVar("T")


class Words:
    """A command's numbers, and its options with theirs. Any that is never taken is refused."""

    def __init__(self, name: str, words: Sequence[Any]) -> None:
        self.name, self.numbers = name, list[Any]()
        self._options: dict[str, list[Any]] = {}
        current = self.numbers
        for word in words:
            if isinstance(word, str) and word.startswith("-"):
                if word in self._options:
                    raise Unsupported(f"{name} with {word} twice")
                current = self._options[word] = []
            else:
                current.append(word)

    def take(self, *counts: int) -> list[Any]:
        """The leading numbers, of which there must be one of these counts."""
        if len(self.numbers) not in counts or any(isinstance(n, str) for n in self.numbers):
            raise Unsupported(f"{self.name} with the values {' '.join(map(str, self.numbers))}")
        return self.numbers

    def option(self, *names: str, counts: Sequence[int] | None = None) -> list[Any] | None:
        """The values of an option that goes by any of `names`, if it is there."""
        for name in names:
            if name in self._options:
                values = self._options.pop(name)
                if counts is not None and len(values) not in counts:
                    raise Unsupported(f"{self.name} with {len(values)} values after {name}")
                return values
        return None

    def number(self, *names: str, default: float = 0.0) -> float:
        """An option's one value. With no value it is 1, as for a flag."""
        values = self.option(*names, counts=(0, 1))
        return default if values is None else float(values[0]) if values else 1.0

    def finish(self) -> None:
        for name in self._options:
            raise Unsupported(f"{self.name} with {name}")


class Tagged(Mapping[int, T]):
    """Things by tag. One that the native solver lacks matters only if something uses it."""

    def __init__(self, kind: str) -> None:
        self.kind, self.found = kind, dict[int, T | Unsupported]()

    def __getitem__(self, tag: int) -> T:
        found = self.found.get(tag, Unsupported(f"{self.kind} {tag}, which is not defined"))
        if isinstance(found, Unsupported):
            raise found
        return found

    def __iter__(self) -> Iterator[int]:
        return iter(self.found)

    def __len__(self) -> int:
        return len(self.found)


@dataclass
class Definitions:
    dimensions: int = 2
    dofs: int = 3  # of the nodes that come next
    nodes: dict[int, Node] = field(default_factory=dict)
    constraints: list[Constraint] = field(default_factory=list)
    materials: Tagged[Any] = field(default_factory=lambda: Tagged("material"))
    sections: Tagged[Any] = field(default_factory=lambda: Tagged("section"))
    transformations: Tagged[Any] = field(default_factory=lambda: Tagged("geomTransf"))
    integrations: Tagged[Any] = field(default_factory=lambda: Tagged("beamIntegration"))
