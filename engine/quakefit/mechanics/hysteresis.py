"""The keys that describe a hysteretic spring, and the material that they make."""

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from quakefit.base.errors import InputError
from quakefit.base.toml_files import Number, Table
from quakefit.base.units import to_si
from quakefit.mechanics.materials import MATERIALS, Material, SelfCentering, Steel01
from quakefit.mechanics.unsupported import Unsupported

Point = tuple[float, float]  # a displacement, and the force there


def quantity(kind: str) -> BeforeValidator:
    return BeforeValidator(lambda text: to_si(text, kind))


Force = Annotated[float, quantity("force"), Field(gt=0)]
Load = Annotated[float, quantity("force"), Field(ge=0)]
Stiffness = Annotated[float, quantity("stiffness"), Field(gt=0)]
Displacement = Annotated[float, quantity("length"), Field(gt=0)]
Hardening = Annotated[Number, Field(ge=0, lt=1)]
Share = Annotated[Number, Field(ge=0, le=1)]
# Pinching4's factors on ductility and on energy, their exponents, and the limit.
Damage = tuple[Number, Number, Number, Number, Number]
DAMAGE_KEYS = ("stiffness_damage", "reloading_damage", "strength_damage")

_SOFTENING = ("hardening", "cap_ductility", "residual_ductility", "residual_strength")
_PINCH = ("pinch_displacement", "pinch_force")
_DETERIORATION = ("energy_capacity", "deterioration_exponent", "ultimate_ductility")
# For each spring, the fewest and most points of a backbone, and the keys of its cyclic rules.
_SPRINGS = {
    "bilinear": (2, 2, ()),
    "flag": (2, 2, ("dissipation",)),
    "peak-oriented": (2, 3, ("unloading", *_PINCH, "ductility_damage", "energy_damage")),
    "pinching4": (2, 4, (*_PINCH, "unloading_force", *DAMAGE_KEYS, "energy_capacity")),
    "imk-bilinear": (3, 3, _DETERIORATION),
    "imk-peak-oriented": (3, 3, _DETERIORATION),
    "imk-pinching": (3, 3, (*_DETERIORATION, *_PINCH)),
}
_IMK = {
    "imk-bilinear": "IMKBilin",
    "imk-peak-oriented": "IMKPeakOriented",
    "imk-pinching": "IMKPinching",
}


class Hysteresis(Table):
    """A spring's backbone, in multiples of its yield point, and its cyclic rules."""

    spring: Literal[tuple(_SPRINGS)] = "bilinear"  # type: ignore[valid-type]
    hardening: Hardening = 0.02
    cap_ductility: Number = Field(default=4.0, gt=1)
    residual_ductility: Number = Field(default=10.0, gt=1)
    residual_strength: Number = Field(default=0.2, gt=0, le=1)
    fracture: bool = False
    dissipation: Share = 0.5
    unloading: Number = Field(default=0.0, ge=0, le=0.5)
    pinch_displacement: Share | None = None
    pinch_force: Share | None = None
    ductility_damage: Share = 0.0
    energy_damage: Share = 0.0
    unloading_force: Number = Field(default=0.05, ge=-1, le=1)
    stiffness_damage: Damage = (0, 0, 0, 0, 0)
    reloading_damage: Damage = (0, 0, 0, 0, 0)
    strength_damage: Damage = (0, 0, 0, 0, 0)
    energy_capacity: Number | None = Field(default=None, gt=0)
    deterioration_exponent: Number = Field(default=1.0, gt=0, le=5)
    ultimate_ductility: Number = Field(default=100.0, gt=1)

    @model_validator(mode="after")
    def _softens(self) -> Self:
        if self.residual_ductility <= self.cap_ductility:
            raise ValueError("residual_ductility must be above cap_ductility")
        return self

    @property
    def points(self) -> list[Point]:
        """The backbone, if it is given point by point."""
        return []

    @property
    def used_keys(self) -> set[str]:
        _, most, rules = _SPRINGS[self.spring]
        shape = () if self.points else _SOFTENING if most > 2 else ("hardening",)
        return {"spring", *shape, *rules, *(["fracture"] if self.points or most > 2 else [])}

    def material(self, stiffness: float, strength: float) -> Material:
        """With the backbone's shape keys, from this initial stiffness and yield force."""
        if _SPRINGS[self.spring][1] == 2:
            return self._bilinear(stiffness, strength, self.hardening)
        cap = 1 + self.hardening * (self.cap_ductility - 1)
        shape = (1, 1), (self.cap_ductility, cap), (self.residual_ductility, self.residual_strength)
        return self.through([(x * strength / stiffness, y * strength) for x, y in shape])

    def through(self, points: Sequence[Point]) -> Material:
        """With a backbone through these points, the same in both directions."""
        fewest, most, _ = _SPRINGS[self.spring]
        if not fewest <= len(points) <= most:
            count = most if fewest == most else f"{fewest} to {most}"
            raise InputError(f"a {self.spring} spring has {count} points, not {len(points)}.")
        slopes = [(f1 - f0) / (d1 - d0) for (d0, f0), (d1, f1) in pairwise([(0.0, 0.0), *points])]
        if most == 2:
            if not 0 <= slopes[1] < slopes[0]:
                raise InputError(
                    f"a {self.spring} spring's second branch must be level or rising, and less "
                    'stiff than its first. To soften, use spring = "peak-oriented".'
                )
            law = self._bilinear(slopes[0], points[0][1], slopes[1] / slopes[0])
        elif self.spring in _IMK:
            law = self._imk(points, slopes)
        else:
            law = self._pinching4(points) if most == 4 else self._peak_oriented(points)
        end = points[-1][0]
        return (
            _material("MinMax", 1, "-min", -end, "-max", end, inner=law) if self.fracture else law
        )

    def _bilinear(self, stiffness: float, strength: float, hardening: float) -> Material:
        if self.spring == "bilinear":
            return Steel01(strength, stiffness, hardening)
        plastic = stiffness * hardening
        return SelfCentering(stiffness, plastic, strength, self.dissipation, ideal=True)

    def _pinch(self, displacement: float, force: float) -> tuple[float, float]:
        """With those defaults."""
        return (
            displacement if self.pinch_displacement is None else self.pinch_displacement,
            force if self.pinch_force is None else self.pinch_force,
        )

    def _peak_oriented(self, points: Sequence[Point]) -> Material:
        damage = self.ductility_damage, self.energy_damage, self.unloading
        return _material("Hysteretic", *_both_ways(points), *self._pinch(1.0, 1.0), *damage)

    def _pinching4(self, points: Sequence[Point]) -> Material:
        # It needs four points, so the last branch is cut into equal parts.
        (d0, f0), (d1, f1), parts = points[-2], points[-1], 5 - len(points)
        cuts = [(d0 + (d1 - d0) * i / parts, f0 + (f1 - f0) * i / parts) for i in range(1, parts)]
        pinch = (*self._pinch(0.5, 0.25), self.unloading_force)
        damage = (number for key in DAMAGE_KEYS for number in getattr(self, key))
        backbone = _both_ways([*points[:-1], *cuts, points[-1]])
        capacity = self.energy_capacity or 10.0
        return _material("Pinching4", *backbone, *pinch, *pinch, *damage, capacity, "energy")

    def _imk(self, points: Sequence[Point], slopes: Sequence[float]) -> Material:
        (yielding, strength), (capping, cap), (_, residual) = points
        if cap < strength or not slopes[2] < 0:
            raise InputError(f"an {self.spring} spring must harden to its cap, and then soften.")
        ends = capping - yielding, -cap / slopes[2], self.ultimate_ductility * yielding
        side = (*ends, strength, cap / strength, residual / strength)
        # Ibarra, Medina and Krawinkler's capacity is γ·Fy·δy, and OpenSees' is Λ·Fy.
        modes, capacity = 3 if self.spring == "imk-bilinear" else 4, self.energy_capacity or 100.0
        rates = [capacity * yielding] * modes + [self.deterioration_exponent] * modes
        pinch = self._pinch(0.5, 0.5)[::-1] if self.spring == "imk-pinching" else ()
        return _material(_IMK[self.spring], slopes[0], *side, *side, *rates, 1.0, 1.0, *pinch)


class StoreySpring(Hysteresis):
    """One whose backbone may be given point by point."""

    displacement_1: Displacement | None = None
    displacement_2: Displacement | None = None
    displacement_3: Displacement | None = None
    displacement_4: Displacement | None = None
    force_1: Force | None = None
    force_2: Load | None = None
    force_3: Load | None = None
    force_4: Load | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        given = [value is not None for pair in self._pairs() for value in pair]
        if sum(given) % 2 or given != sorted(given, reverse=True):
            raise ValueError("give displacement_N and force_N for each point, from N = 1 up")
        if any(near[0] >= far[0] for near, far in pairwise(self.points)):
            raise ValueError("each displacement must be above the last")
        return self

    @property
    def points(self) -> list[Point]:
        return [pair for pair in self._pairs() if pair[0] is not None]

    def _pairs(self) -> list[Any]:
        return [(getattr(self, f"displacement_{n}"), getattr(self, f"force_{n}")) for n in "1234"]


def check_all_used(springs: Iterable[Hysteresis]) -> None:
    """Refuse a key that none of these springs has a use for."""
    given, used = set[str](), set[str]()
    for spring in springs:
        given |= spring.model_fields_set
        used |= spring.used_keys
    for key in sorted(given.intersection(Hysteresis.model_fields) - used):
        raise InputError(
            f"{key} belongs to another kind of spring or backbone. Set `spring`, or remove it."
        )


def _both_ways(points: Sequence[Point]) -> list[float]:
    return [sign * value for sign in (1, -1) for point in points for value in point[::-1]]


def _material(name: str, *words: Any, inner: Material | None = None) -> Material:
    """From the words of OpenSees' command, in which `inner` has the tag 1."""
    try:
        return MATERIALS[name].from_opensees(words, {1: inner} if inner else {})
    except Unsupported as error:
        raise InputError(f"{error}.") from None
