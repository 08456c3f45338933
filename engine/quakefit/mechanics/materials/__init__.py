"""Uniaxial materials, each with OpenSees' name and parameters. `MATERIALS` is their table."""

from quakefit.mechanics.materials.devices.gap import ElasticPPGap
from quakefit.mechanics.materials.devices.self_centering import SelfCentering
from quakefit.mechanics.materials.elastic.elastic import Elastic
from quakefit.mechanics.materials.elastic.no_tension import ENT
from quakefit.mechanics.materials.hinges.hysteretic import Hysteretic
from quakefit.mechanics.materials.material import Material, State
from quakefit.mechanics.materials.steel.steel01 import Steel01
from quakefit.mechanics.materials.wrappers.initial_strain import InitStrainMaterial

LAWS: tuple[type[Material], ...] = (
    ENT,
    Elastic,
    Steel01,
    Hysteretic,
    ElasticPPGap,
    SelfCentering,
    InitStrainMaterial,
)
# By every name that OpenSees knows them by.
MATERIALS = {name: law for law in LAWS for name in (law.name, *law.aliases)}

__all__ = [
    "ENT",
    "LAWS",
    "MATERIALS",
    "Elastic",
    "ElasticPPGap",
    "Hysteretic",
    "InitStrainMaterial",
    "Material",
    "SelfCentering",
    "State",
    "Steel01",
]
