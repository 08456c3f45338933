"""Uniaxial materials, each with OpenSees' name and parameters. `MATERIALS` is their table."""

from quakefit.mechanics.materials.concrete.concrete01 import Concrete01
from quakefit.mechanics.materials.concrete.concrete02 import Concrete02
from quakefit.mechanics.materials.devices.bouc_wen import BoucWen
from quakefit.mechanics.materials.devices.gap import ElasticPPGap
from quakefit.mechanics.materials.devices.self_centering import SelfCentering
from quakefit.mechanics.materials.devices.viscous import Viscous
from quakefit.mechanics.materials.elastic.elastic import Elastic
from quakefit.mechanics.materials.elastic.multilinear import ElasticMultiLinear
from quakefit.mechanics.materials.elastic.no_tension import ENT
from quakefit.mechanics.materials.hinges.bilin import Bilin, Bilin02
from quakefit.mechanics.materials.hinges.hysteretic import Hysteretic
from quakefit.mechanics.materials.hinges.imk_bilin import IMKBilin
from quakefit.mechanics.materials.hinges.imk_peak_oriented import IMKPeakOriented
from quakefit.mechanics.materials.hinges.imk_pinching import IMKPinching
from quakefit.mechanics.materials.hinges.pinching4 import Pinching4
from quakefit.mechanics.materials.material import Material, State
from quakefit.mechanics.materials.steel.elastic_pp import ElasticPP
from quakefit.mechanics.materials.steel.hardening import Hardening
from quakefit.mechanics.materials.steel.multilinear import MultiLinear
from quakefit.mechanics.materials.steel.steel01 import Steel01
from quakefit.mechanics.materials.steel.steel02 import Steel02
from quakefit.mechanics.materials.steel.steel4 import Steel4
from quakefit.mechanics.materials.steel.steel_mpf import SteelMPF
from quakefit.mechanics.materials.steel.uvc import UVCuniaxial
from quakefit.mechanics.materials.wrappers.fatigue import Fatigue
from quakefit.mechanics.materials.wrappers.initial_strain import InitStrainMaterial
from quakefit.mechanics.materials.wrappers.min_max import MinMax
from quakefit.mechanics.materials.wrappers.parallel import Parallel

LAWS: tuple[type[Material], ...] = (
    ENT,
    Elastic,
    ElasticMultiLinear,
    ElasticPP,
    Hardening,
    MultiLinear,
    Steel01,
    Steel02,
    Steel4,
    SteelMPF,
    UVCuniaxial,
    Concrete01,
    Concrete02,
    Bilin,
    Bilin02,
    Hysteretic,
    IMKBilin,
    IMKPeakOriented,
    IMKPinching,
    Pinching4,
    BoucWen,
    ElasticPPGap,
    SelfCentering,
    Viscous,
    Fatigue,
    InitStrainMaterial,
    MinMax,
    Parallel,
)
# By every name that OpenSees knows them by.
MATERIALS = {name: law for law in LAWS for name in (law.name, *law.aliases)}

__all__ = [
    "ENT",
    "LAWS",
    "MATERIALS",
    "Bilin",
    "Bilin02",
    "BoucWen",
    "Concrete01",
    "Concrete02",
    "Elastic",
    "ElasticMultiLinear",
    "ElasticPP",
    "ElasticPPGap",
    "Fatigue",
    "Hardening",
    "Hysteretic",
    "IMKBilin",
    "IMKPeakOriented",
    "IMKPinching",
    "InitStrainMaterial",
    "Material",
    "MinMax",
    "MultiLinear",
    "Parallel",
    "Pinching4",
    "SelfCentering",
    "State",
    "Steel01",
    "Steel02",
    "Steel4",
    "SteelMPF",
    "UVCuniaxial",
    "Viscous",
]
