"""Uniaxial materials, each with OpenSees' name and parameters. `MATERIALS` is their table."""

from quakefit.mechanics.materials.devices.gap import ElasticPPGap
from quakefit.mechanics.materials.devices.self_centering import SelfCentering
from quakefit.mechanics.materials.elastic.elastic import Elastic
from quakefit.mechanics.materials.elastic.no_tension import ENT
from quakefit.mechanics.materials.hinges.bilin import Bilin, Bilin02
from quakefit.mechanics.materials.hinges.hysteretic import Hysteretic
from quakefit.mechanics.materials.hinges.imk_bilin import IMKBilin
from quakefit.mechanics.materials.hinges.imk_peak_oriented import IMKPeakOriented
from quakefit.mechanics.materials.hinges.imk_pinching import IMKPinching
from quakefit.mechanics.materials.hinges.pinching4 import Pinching4
from quakefit.mechanics.materials.material import Material, State
from quakefit.mechanics.materials.steel.steel01 import Steel01
from quakefit.mechanics.materials.wrappers.initial_strain import InitStrainMaterial
from quakefit.mechanics.materials.wrappers.min_max import MinMax

LAWS: tuple[type[Material], ...] = (
    ENT,
    Elastic,
    Steel01,
    Bilin,
    Bilin02,
    Hysteretic,
    IMKBilin,
    IMKPeakOriented,
    IMKPinching,
    Pinching4,
    ElasticPPGap,
    SelfCentering,
    InitStrainMaterial,
    MinMax,
)
# By every name that OpenSees knows them by.
MATERIALS = {name: law for law in LAWS for name in (law.name, *law.aliases)}

__all__ = [
    "ENT",
    "LAWS",
    "MATERIALS",
    "Bilin",
    "Bilin02",
    "Elastic",
    "ElasticPPGap",
    "Hysteretic",
    "IMKBilin",
    "IMKPeakOriented",
    "IMKPinching",
    "InitStrainMaterial",
    "Material",
    "MinMax",
    "Pinching4",
    "SelfCentering",
    "State",
    "Steel01",
]
