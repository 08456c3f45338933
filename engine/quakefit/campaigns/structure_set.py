"""What a campaign needs to know of the structures that it shakes, whatever their kind."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from quakefit.base.errors import InputError
from quakefit.mechanics.model import Model
from quakefit.store.variables import HISTORIES, PEAKS, Variable


@dataclass(frozen=True)
class StructureSet:
    names: list[str]
    identities: list[Any]  # JSON data that changes whenever a response could
    labels: dict[str, list[Any]]  # stored for each: `storeys`, `height` and `period` at the least
    variables: dict[str, Variable]  # of those labels, and of the responses
    model: Callable[[int], Any]
    features: Sequence[str]  # the labels that a formula may use by default
    script: Any = None  # a user's function, which every model needs
    designs: list[Any] = field(default_factory=list)  # of frames

    def __post_init__(self) -> None:
        name, copies = Counter(self.names).most_common(1)[0]
        if copies > 1:
            raise InputError(f"{name} is listed twice, by name or to six digits. Remove one.")


def responses_of(models: Sequence[Model]) -> dict[str, Variable]:
    """Those that mean something for these models."""
    groups = {element.recorded for model in models for element in model.elements.values()}
    lacking = {"uplift", "pt_force"} - groups
    return {n: v for n, v in (PEAKS | HISTORIES).items() if n.removeprefix("peak_") not in lacking}
