"""The models that quakefit builds itself."""

from collections.abc import Callable, Mapping
from typing import Any

from quakefit.base.toml_files import plain, validated
from quakefit.mechanics import shear
from quakefit.mechanics.built import Built
from quakefit.mechanics.hysteresis import check_all_used
from quakefit.mechanics.model import Model

_KEYS_IN = {
    "s": "period free_vibration step opensees_step time_limit",
    "m": "height storey_height bay first_storey upper_storey",
    "N": "weight floor_weight roof_weight yield_force prestress",
    "m2": "pt_area",
    "kg": "floor_mass",
    "N/m": "stiffness",
    "Pa": "fy",
    "m/s2": "sds sd1",
}
_SI_UNITS = {key: unit for unit, keys in _KEYS_IN.items() for key in keys.split()}
_SI_UNITS |= {f"force_{n}": "N" for n in "1234"} | {f"displacement_{n}": "m" for n in "1234"}


def sdof(*, period: float | str, strength: float, height: float | str, **keys: Any) -> Model:
    """An oscillator with one hysteretic spring.

    Parameters
    ----------
    period : float or str
        The elastic period, in s, without P-Δ.
    strength : float
        The yield force over the weight.
    height : float or str
        In m. Drift is displacement over this.
    **keys
        The other keys of a job's `kind = "sdof"`, such as `spring`, `hardening` (0.02),
        `damping` (0.05) and `weight` (1 MN).

    Returns
    -------
    Model

    Examples
    --------
    >>> sdof(period=0.5, strength=0.3, height="20 ft", spring="flag").storey_heights
    [6.096]
    """
    keys |= {"period": period, "strength": strength, "height": height}
    return _checked(shear.oscillator, keys, "sdof")


def shear_building(**keys: Any) -> Model:
    """A building with a hysteretic spring for each storey.

    Parameters
    ----------
    **keys
        Those of a job's `kind = "shear"`: `storeys`, `storey_height` (m) and `floor_weight` (N);
        `period` (s) or `stiffness` (N/m); `strength` or `yield_force` (N); `damping` (0.05); and
        the spring's. A list has a value for each storey, from the ground up.

    Returns
    -------
    Model

    Examples
    --------
    >>> shear_building(
    ...     storey_height=[4, 3, 3], floor_weight="2 MN", period=0.6, strength=0.25,
    ...     spring="imk-pinching", energy_capacity=[50, 80, 80],
    ... ).floor_heights
    [4.0, 7.0, 10.0]
    """
    return _checked(shear.shear_building, keys, "shear_building")


def sccbf(
    *,
    storeys: int,
    bay: float | str,
    fy: float | str,
    friction: float,
    pt_area: float | str | None = None,
    prestress: float | str | None = None,
    **building: Any,
) -> Model:
    """Design a self-centering concentrically braced frame.

    Parameters
    ----------
    storeys : int
    bay : float or str
        The frame's width, in m.
    fy : float or str
        The members' yield stress, in Pa.
    friction : float
        The bearings' coefficient.
    pt_area, prestress : float or str, optional
        The post-tensioning's area (m²) and initial force (N). By default they are designed.
    **building
        The keys of a job's `[structures.building]`, such as `floor_weight` (N) and `sds` (m/s²).

    Returns
    -------
    Model

    Examples
    --------
    >>> len(sccbf(storeys=4, bay="30 ft", fy="50 ksi", friction=0.3).storey_heights)
    4
    """
    from quakefit.campaigns.config.structures import FrameKeys
    from quakefit.frames.design import design_frame
    from quakefit.frames.frame import Building, Frame

    keys = with_units({"storeys": storeys, "bay": bay, "fy": fy, "friction": friction})
    keys |= with_units({"pt_area": pt_area, "prestress": prestress})
    keys["building"] = with_units(building.pop("building", {}) | building)
    frame = validated(FrameKeys, keys, "sccbf", "frames")
    served = Building(**frame.building.model_dump(exclude_none=True))
    given: dict[str, Any] = frame.model_dump() | {"building": served}
    return design_frame(Frame(**given)).model()


def with_units(keys: Mapping[str, Any]) -> dict[str, Any]:
    """As a job would have them. From Python, a plain number is in SI."""

    def written(value: Any, unit: str | None) -> Any:
        if isinstance(value, list):
            return [written(each, unit) for each in value]
        return f"{value!r} {unit}" if unit and type(value) in (int, float) else value

    return {key: written(plain(value), _SI_UNITS.get(key)) for key, value in keys.items()}


def _checked(build: Callable[[Any, str], Built], keys: Mapping[str, Any], name: str) -> Model:
    built = build(with_units(keys), name)
    check_all_used(built.springs)
    return built.model
