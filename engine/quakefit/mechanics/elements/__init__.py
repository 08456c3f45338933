"""Elements, one to a module. `ELEMENTS` is the table of those that scripts may use."""

from quakefit.mechanics.elements.beams.displacement import DisplacementBeamColumn
from quakefit.mechanics.elements.beams.elastic import ElasticBeamColumn, ModifiedElasticBeam
from quakefit.mechanics.elements.beams.force import ForceBeamColumn
from quakefit.mechanics.elements.bearing import FrictionBearing
from quakefit.mechanics.elements.corotational_truss import CorotationalTruss
from quakefit.mechanics.elements.element import Element, Foreign, numbered
from quakefit.mechanics.elements.gap import Gap
from quakefit.mechanics.elements.joint import Joint2D
from quakefit.mechanics.elements.link import TwoNodeLink
from quakefit.mechanics.elements.storey import LeaningColumn, ShearSpring, leaning_columns
from quakefit.mechanics.elements.tendon import Tendon
from quakefit.mechanics.elements.truss import Truss
from quakefit.mechanics.elements.zero_length import ZeroLength

KINDS: tuple[type[Element], ...] = (
    Truss,
    CorotationalTruss,
    ZeroLength,
    TwoNodeLink,
    ElasticBeamColumn,
    ModifiedElasticBeam,
    ForceBeamColumn,
    DisplacementBeamColumn,
    Joint2D,
)
ELEMENTS = {name: kind for kind in KINDS for name in kind.names}

__all__ = [
    "ELEMENTS",
    "KINDS",
    "Element",
    "Foreign",
    "FrictionBearing",
    "Gap",
    "LeaningColumn",
    "ShearSpring",
    "Tendon",
    "Truss",
    "leaning_columns",
    "numbered",
]
