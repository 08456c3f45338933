"""The parameters and the energy rules of OpenSees' three IMK materials, as of its version 3.7."""

from dataclasses import dataclass
from functools import cached_property

from quakefit.mechanics.materials.hinges.deterioration import (
    Backbone,
    Deteriorating,
    Side,
    beta,
    capped,
    recoverable,
)
from quakefit.mechanics.materials.material import State


@dataclass(frozen=True)
class IMK(Deteriorating):
    """The backbone's parameters. Each law adds its modes of deterioration, and then its rates.

    Parameters
    ----------
    modulus
        Ke.
    plastic_strain, post_cap_strain, ultimate_strain
        Up, Upc and Uu.
    strength
        Fy.
    cap_strength, residual
        FmaxFy and FresFy: the greatest and the residual strength, as shares of `strength`.
    plastic_strain_negative, ...
        The same for the negative side, whatever their sign.
    strength_capacity, cap_capacity
        Lamda_S and Lamda_C: the energy capacity of each mode, over `strength`.
    """

    modulus: float
    plastic_strain: float
    post_cap_strain: float
    ultimate_strain: float
    strength: float
    cap_strength: float
    residual: float
    plastic_strain_negative: float
    post_cap_strain_negative: float
    ultimate_strain_negative: float
    strength_negative: float
    cap_strength_negative: float
    residual_negative: float
    strength_capacity: float
    cap_capacity: float

    def _check(self) -> None:
        sizes = "plastic_strain", "post_cap_strain", "ultimate_strain", "strength"
        self._require_positive("modulus", *sizes, "cap_strength", "cap_strength_negative")
        for name in sizes:
            self._require(getattr(self, f"{name}_negative") != 0, f"{name}_negative must not be 0")
        self._require_share("residual", "residual_negative", below_one=True)
        self._require(min(side.rate for side in self._sides) >= 0, "no rate may be negative")
        for mode in ("strength", "cap", "reloading", "stiffness"):
            if hasattr(self, f"{mode}_capacity"):
                capacity, exponent = self._mode(mode)
                self._require_positive(f"{mode}_exponent")
                usable = capacity > 0 or (capacity == 0 and exponent == 1)
                self._require(
                    usable, f"{mode}_capacity must be positive, or 0 with an exponent of 1"
                )
        for side in self._sides:
            beyond = side.ultimate > side.backbone.strength / self.modulus
            self._require(beyond, "the ultimate strain must be beyond yield")

    @property
    def initial_tangent(self) -> float:
        return self.modulus

    @cached_property
    def _sides(self) -> tuple[Side, Side]:
        return self._given(""), self._given("_negative")

    def _given(self, end: str) -> Side:
        names = "plastic_strain post_cap_strain ultimate_strain strength cap_strength residual rate"
        plastic, post_cap, ultimate, strength, share, residual, rate = (
            getattr(self, name + end) for name in names.split()
        )
        plastic, post_cap, ultimate, strength = map(abs, (plastic, post_cap, ultimate, strength))
        cap, cap_stress = strength / self.modulus + plastic, share * strength
        hardening, softening = (cap_stress - strength) / plastic, -cap_stress / post_cap
        backbone = Backbone(strength, hardening, cap, cap_stress, softening)
        return Side(backbone, residual * strength, ultimate, rate)

    def _mode(self, mode: str) -> tuple[float, float]:
        return getattr(self, f"{mode}_capacity"), getattr(self, f"{mode}_exponent")

    def _loss(self, state: State, mode: str, excursion: float, dissipated: float) -> float:
        """A mode's beta. The hinge fails where it exceeds 1."""
        capacity, exponent = self._mode(mode)
        loss = beta(excursion, capacity * self.strength - dissipated, exponent)
        state.failed = 1.0 if loss > 1 else state.failed
        return min(max(loss, 0.0), 1.0)

    def _excursion_loss(self, state: State, side: Side, mode: str) -> float:
        return side.rate * self._loss(state, mode, max(state.work - state.spent, 0.0), state.work)

    def _soften(self, state: State) -> None:
        dissipated = state.work - recoverable(state)
        loss = self._loss(state, "stiffness", dissipated - state.spent, dissipated)
        state.stiffness *= max(1 - loss, 1e-9)

    def _weaken(self, state: State, side: Side, flattens: bool) -> None:
        """End an excursion, at the cost of the backbone ahead."""
        old = state.backbone
        kept = 1 - self._excursion_loss(state, side, "strength")
        intercept = old.cap_stress - old.softening * old.cap
        intercept *= 1 - self._excursion_loss(state, side, "cap")
        strength, softening = old.strength * kept, side.backbone.softening
        if flattens:
            softening *= max(strength - side.residual, 0.0) / (
                side.backbone.strength - side.residual
            )
        state.backbone = capped(self.modulus, strength, old.hardening * kept, intercept, softening)
        state.spent = state.work
