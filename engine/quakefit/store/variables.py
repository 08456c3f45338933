"""Every variable of `responses.zarr`: its dimensions, units and meaning."""

from collections.abc import Iterable
from functools import cache
from typing import Any, NamedTuple

FORMAT_VERSION = 1
# Raise this when a case, or a wall's test, would store other values, so that old and new never mix.
ANALYSIS_REVISION = 2
PENDING = "pending"
CASE = ("structure", "record")


class Variable(NamedTuple):
    dims: tuple[str, ...]
    units: str
    description: str
    dtype: str = "float64"

    @property
    def attrs(self) -> dict[str, Any]:
        return {"units": self.units, "long_name": self.description}


def _label(dim: str, description: str) -> Variable:
    return Variable((dim,), "1", description, "str")


COORDINATES = {
    "structure": _label("structure", "the structure's name"),
    "structure_hash": _label("structure", "identifies the design and the analysis settings"),
    "storeys": Variable(("structure",), "1", "number of storeys", "int64"),
    "bay": Variable(("structure",), "m", "frame width, b"),
    "fy": Variable(("structure",), "Pa", "yield stress of the members"),
    "friction": Variable(("structure",), "1", "friction coefficient of the bearings, μ"),
    "height": Variable(("structure",), "m", "roof height, h"),
    "aspect": Variable(("structure",), "1", "h/b"),
    "period": Variable(("structure",), "s", "first-mode period"),
    "record": _label("record", "the record's name, then @ and its scale factor"),
    "record_hash": _label("record", "identifies the scaled history"),
    "recording": _label("record", "the group that a split keeps together"),
    "scale_factor": Variable(("record",), "1", "factor on the record as it was read"),
    "storey": Variable(("storey",), "1", "storey, and the floor above it", "int64"),
    "element": _label("element", "an element's tag, and one of its basic forces"),
    "time": Variable(("time",), "s", "time from the start of the record"),
}

_BY_STOREY, _BY_ELEMENT, _IN_TIME = (*CASE, "storey"), (*CASE, "element"), (*CASE, "time")
_FORCE_OR_MOMENT, _LENGTH_OR_ANGLE = "N, or N*m", "m, or rad"


def _with_directions(variables: dict[str, Variable]) -> dict[str, Variable]:
    """A 3D model has each of these along x and along y."""
    return variables | {
        f"{name}_{axis}": variable._replace(description=f"{variable.description}, along {axis}")
        for axis in "xy"
        for name, variable in variables.items()
    }


def _history(units: str, description: str, *dims: str) -> Variable:
    return Variable((*_IN_TIME, *dims), units, description, "float32")


PEAKS = _with_directions(
    {
        "peak_roof_drift": Variable(CASE, "1", "peak roof displacement over roof height, θ"),
        "residual_roof_drift": Variable(CASE, "1", "roof drift left after free vibration"),
        "peak_storey_drift": Variable(_BY_STOREY, "1", "peak storey drift ratio"),
        "residual_storey_drift": Variable(
            _BY_STOREY, "1", "storey drift left after free vibration"
        ),
        "peak_floor_acceleration": Variable(_BY_STOREY, "m/s2", "peak absolute floor acceleration"),
        "peak_base_shear": Variable(CASE, "N", "peak base shear"),
    }
) | {
    "peak_uplift": Variable(CASE, "m", "peak uplift of a column base"),
    "peak_pt_force": Variable(CASE, "N", "peak force in the post-tensioning"),
    "peak_member_ductility": Variable(CASE, "1", "largest deformation of a member over its yield"),
    "yielded_members": Variable(CASE, "1", "number of members that yielded"),
    "peak_element_force": Variable(_BY_ELEMENT, _FORCE_OR_MOMENT, "peak element force"),
    "peak_element_deformation": Variable(_BY_ELEMENT, _LENGTH_OR_ANGLE, "peak element deformation"),
}
HISTORIES = _with_directions(
    {
        "roof_drift": _history("1", "roof drift ratio"),
        "storey_drift": _history("1", "storey drift ratio", "storey"),
        "floor_acceleration": _history("m/s2", "absolute acceleration", "storey"),
        "base_shear": _history("N", "base shear"),
    }
) | {
    "uplift": _history("m", "uplift of the higher column base"),
    "pt_force": _history("N", "force in the post-tensioning"),
    "element_force": _history(_FORCE_OR_MOMENT, "element force", "element"),
    "element_deformation": _history(_LENGTH_OR_ANGLE, "element deformation", "element"),
}

_IN_STEPS = (*CASE, "step")
WALL_PEAKS = {
    "peak_force": Variable(CASE, "N", "peak lateral force, as the mean of the two directions"),
    "ultimate_disp": Variable(
        CASE, "m", "displacement at 80% of the peak, or at the end; likewise"
    ),
}
WALL_HISTORIES = {
    "disp": Variable(_IN_STEPS, "m", "lateral displacement"),
    "force": Variable(_IN_STEPS, "N", "lateral force"),
}
_STATUS = {
    "message": Variable(CASE, "1", "what the solver said", "str"),
    "status": Variable(CASE, "1", "pending, finished, collapsed or failed", "str"),
}
ENDING = {"end_time": Variable(CASE, "s", "time at which the analysis ended")} | _STATUS

_RESPONSES = PEAKS | HISTORIES | ENDING | WALL_PEAKS | WALL_HISTORIES
_OF_FRAMES = ("bay", "fy", "friction", "aspect")


def is_peak(name: str) -> bool:
    """A user's model may name peaks of its own."""
    return name in PEAKS or name.startswith("peak_")


def responses_among(names: Iterable[str]) -> list[str]:
    """In the order of writing. The status comes last, so a case that has one has all the rest."""
    responses = (name for name in names if name in _RESPONSES or is_peak(name))
    return sorted(responses, key=lambda name: (name == "status", name))


def is_reserved(name: str) -> bool:
    """Whether a user's parameter of this name would be taken for something else."""
    taken = {
        *response_history_variables(),
        *_RESPONSES,
        "storeys",
        "height",
        "period",
        "level",
        "family",
    }
    return name in taken or is_peak(name)


def response_history_variables() -> dict[str, Variable]:
    """Those of every campaign of structures under records."""
    common = {name: each for name, each in COORDINATES.items() if name not in _OF_FRAMES}
    return common | ENDING | measure_variables()


def wall_variables() -> dict[str, Variable]:
    """A wall's descriptors keep the names and the units of a table of specimens."""
    from quakefit.walls.columns import unit_in
    from quakefit.walls.wall import DESCRIPTORS

    labels = {name: COORDINATES[name] for name in ("structure", "structure_hash")} | {
        "family": _label("structure", "the family of walls, varied from one base, that it is of"),
        "record": _label("record", "the loading protocol"),
        "record_hash": _label("record", "identifies its drifts and cycles"),
        "step": Variable(("step",), "1", "point of the history", "int64"),
    }
    described = {n: Variable(("structure",), unit_in(n), text) for n, text in DESCRIPTORS.items()}
    return labels | described | WALL_PEAKS | WALL_HISTORIES | _STATUS


# The capacity stage's measures.
CAPACITY_MEASURES = {
    "band_sa": Variable(CASE, "m/s2", "geometric mean of Sa over a learned band of periods"),
    "sd_capacity": Variable(CASE, "m", "displacement by the capacity-spectrum method"),
    "sd_oscillator": Variable(CASE, "m", "peak displacement of the equivalent oscillator"),
}


def capacity_variables() -> dict[str, Variable]:
    """Raw, and scaled: Sa in g, and a displacement as the roof drift that it stands for."""
    return CAPACITY_MEASURES | {
        f"{key}_scaled": Variable(
            CASE, "1", f"{raw.description}, {'as a roof drift' if raw.units == 'm' else '÷ g'}"
        )
        for key, raw in CAPACITY_MEASURES.items()
    }


@cache
def measure_variables() -> dict[str, Variable]:
    """The intensity measures, raw and then scaled."""
    from quakefit.motions.measures import MEASURES  # loads Numba, which `status` has no use for

    return {key: Variable(CASE, m.units, m.description) for key, m in MEASURES.items()} | {
        f"{key}_scaled": Variable(CASE, m.scaled_units, f"{m.label} {m.scaling.text}")
        for key, m in MEASURES.items()
    }
