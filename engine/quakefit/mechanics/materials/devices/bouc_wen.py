import math
from dataclasses import dataclass
from typing import ClassVar

from quakefit.mechanics.materials.material import Material, State, Trial

_ITERATIONS = 6


@dataclass(frozen=True)
class BoucWen(Material):
    """Smooth hysteresis, with strength and stiffness that degrade with energy.

    The stress is k · (alpha · strain + (1 - alpha) · z). A backward Euler step solves

        dz / d strain = (A - |z| ** n · (gamma + beta · sign(z · step)) · nu) / eta.

    Parameters
    ----------
    hardening, modulus, sharpness, gamma, beta, amplitude
        alpha, ko, n, gamma, beta and Ao.
    amplitude_loss, strength_loss, stiffness_loss
        deltaA, deltaNu and deltaEta: for a unit of hysteretic energy, A falls and nu and eta rise
        by these.
    """

    name: ClassVar[str] = "BoucWen"
    limits: ClassVar[str] = "`n` under 1; `beta` + `gamma` of 0 or less; a tolerance"

    hardening: float
    modulus: float
    sharpness: float
    gamma: float
    beta: float
    amplitude: float
    amplitude_loss: float
    strength_loss: float
    stiffness_loss: float

    def _check(self) -> None:
        self._require_positive("modulus", "amplitude")
        self._require(self.sharpness >= 1, "sharpness must be at least 1")
        self._require(self.beta >= 0 and self.beta + self.gamma > 0, "the loop must soften")
        self._require(min(self._losses) >= 0, "no loss may be negative")

    @property
    def initial_tangent(self) -> float:
        return self.modulus * (self.hardening + (1 - self.hardening) * self.amplitude)

    @property
    def yield_strain(self) -> float:
        return self._ultimate / self.amplitude

    @property
    def _ultimate(self) -> float:
        return (self.amplitude / (self.beta + self.gamma)) ** (1 / self.sharpness)

    @property
    def _losses(self) -> tuple[float, float, float]:
        return self.amplitude_loss, self.strength_loss, self.stiffness_loss

    def start(self) -> State:
        return State(z=0.0, energy=0.0) if any(self._losses) else State(z=0.0)

    def trial(self, state: State, strain: float, step: float, rate: float) -> Trial:
        sign, move = math.copysign(1.0, step), abs(step)
        hysteretic, last = self.modulus * (1 - self.hardening), state.z * sign
        # From above, Newton's method cannot overshoot. With n = 1 and no losses it is exact.
        z = min(last + self.amplitude * move, self._ultimate)
        for _ in range(1 if self.sharpness == 1 and not any(self._losses) else _ITERATIONS):
            energy = state.energy + hysteretic * move * z if any(self._losses) else 0.0
            slope, by_z, by_energy = self._slope(z, energy)
            stiffness = 1 - move * (by_z + by_energy * hysteretic * move)
            correction = (last + slope * move - z) / stiffness
            z += correction
        state.z = z * sign
        if any(self._losses):
            state.energy += hysteretic * move * z
        slope = (slope + by_z * correction + by_energy * hysteretic * move * z) / stiffness
        plastic = self.modulus * self.hardening
        return plastic * strain + hysteretic * state.z, plastic + hysteretic * slope

    def _slope(self, z: float, energy: float) -> tuple[float, float, float]:
        """dz / d strain for a step forward, and its derivatives by z and by energy."""
        shape = self.gamma + self.beta if z > 0 else self.beta - self.gamma
        if self.sharpness != 1:
            shape *= abs(z) if self.sharpness == 2 else abs(z) ** (self.sharpness - 1)
        if not any(self._losses):
            return self.amplitude - shape * z, -self.sharpness * shape, 0.0
        nu, softened = 1 + self.strength_loss * energy, 1 / (1 + self.stiffness_loss * energy)
        slope = (self.amplitude - self.amplitude_loss * energy - shape * z * nu) * softened
        loss = self.amplitude_loss + shape * z * self.strength_loss + slope * self.stiffness_loss
        return slope, -self.sharpness * shape * nu * softened, -loss * softened
