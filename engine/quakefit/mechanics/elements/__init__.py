"""Elements, one to a module. `ELEMENTS` is the table of those that scripts may use."""

from quakefit.mechanics.elements.bearing import FrictionBearing
from quakefit.mechanics.elements.element import Element, numbered
from quakefit.mechanics.elements.gap import Gap
from quakefit.mechanics.elements.storey import LeaningColumn, ShearSpring, leaning_columns
from quakefit.mechanics.elements.tendon import Tendon
from quakefit.mechanics.elements.truss import Truss

KINDS: tuple[type[Element], ...] = (Truss,)
ELEMENTS = {name: kind for kind in KINDS for name in kind.names}

__all__ = [
    "ELEMENTS",
    "Element",
    "FrictionBearing",
    "Gap",
    "LeaningColumn",
    "ShearSpring",
    "Tendon",
    "Truss",
    "leaning_columns",
    "numbered",
]
