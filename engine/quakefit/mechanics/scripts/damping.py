"""Whether a script damps its model, and damping in place of its own."""

from collections.abc import Sequence

from quakefit.mechanics.model import Command

_COMMANDS = (
    *("rayleigh", "region", "modalDamping", "modalDampingQ"),  # a region is kept only if it damps
    *("setElementRayleighDampingFactors", "setElementRayleighFactors"),
)
_DASHPOTS = ("Viscous", "ViscousDamper", "BilinearOilDamper", "Maxwell")


def sets_damping(commands: Sequence[Command]) -> bool:
    """A `rayleigh` of zeros counts: it says that none is meant."""
    return any(map(_is_damping, commands)) or any(map(_is_dashpot, commands))


def undamped(commands: Sequence[Command]) -> list[Command]:
    """Without Rayleigh and modal damping. Dampers stay, as parts of the structure."""
    return [command for command in commands if not (_is_damping(command) or command[0] == "eigen")]


def _is_damping(command: Command) -> bool:
    return command[0] in _COMMANDS and "-damp" not in command


def _is_dashpot(command: Command) -> bool:
    name, kind, *words = *command, None
    viscous = kind in _DASHPOTS or (kind == "Elastic" and len(words) > 3 and words[2])
    return name == "damping" or (name == "uniaxialMaterial" and bool(viscous))
