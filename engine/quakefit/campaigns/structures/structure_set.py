"""What a campaign needs to know of the structures that it shakes, whatever their kind."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from quakefit.base.errors import InputError
from quakefit.base.units import quantity_of
from quakefit.campaigns.config.parameters import Variant
from quakefit.mechanics.model import Model
from quakefit.store.variables import COORDINATES, Variable, is_reserved


@dataclass(frozen=True)
class StructureSet:
    names: list[str]
    identities: list[Any]  # JSON data that changes whenever a response could
    labels: dict[str, list[Any]]  # stored for each: `storeys`, `height` and `period` at the least
    variables: dict[str, Variable]  # of those labels
    model: Callable[[int], Model]
    features: Sequence[str]  # the labels that a formula may use by default
    designs: list[Any] = field(default_factory=list)  # of frames
    # For each, the first structure that has the same responses and solver. By default, all have.
    alike: Sequence[int] | None = None
    parameters: Sequence[str] | None = (
        None  # the labels that the job varies; by default, `features`
    )
    remarks: Sequence[str] = ()

    def __post_init__(self) -> None:
        name, copies = Counter(self.names).most_common(1)[0]
        if copies > 1:
            raise InputError(f"{name} is listed twice, by name or to six digits. Remove one.")

    def representatives(self) -> dict[int, Model]:
        """One model of each group of alike structures."""
        return {index: self.model(index) for index in sorted(set(self.alike or [0]))}


def varied_structures(
    variants: Sequence[Variant],
    models: Sequence[Model],
    periods: list[float],
    identities: list[Any],
    alike: Sequence[int],
    built_in: bool = False,
) -> StructureSet:
    """With each parameter as a label. Only the `built_in` kinds' `period`, `height` and `storeys`
    are known to be the labels of those names."""
    labels: dict[str, list[Any]] = {
        "storeys": [len(model.storey_heights) for model in models],
        "height": [sum(model.storey_heights) for model in models],
        "period": periods,
    }
    variables, features = {name: COORDINATES[name] for name in labels}, ["period"]
    for key in variants[0].values:
        same = built_in and key in ("storeys", "height", "period")
        name = f"given_{key}" if is_reserved(key) and not same else key
        if name not in labels:
            labels[name], variables[name] = _label(key, [each.values[key] for each in variants])
        if variables[name].dtype != "str" and name not in features:
            features.append(name)
    names = [variant.name for variant in variants]
    given = features if built_in and "period" in variants[0].values else features[1:]
    return StructureSet(
        names, identities, labels, variables, models.__getitem__, features, [], alike, given
    )


def _label(key: str, values: list[Any]) -> tuple[list[Any], Variable]:
    """Numbers in SI if they all are, and otherwise text."""
    found = [None] if key == "class" else list(map(quantity_of, values))
    if None in found:
        return list(map(str, values)), Variable(("structure",), "1", key, "str")
    numbers, units = zip(*filter(None, found), strict=True)
    if len(set(units)) > 1:
        raise InputError(f"{key}: its values are of different kinds. Give each a unit, or none.")
    return list(numbers), Variable(("structure",), units[0], key)
