"""The keys of `[analysis]`, for structures under records."""

from typing import Annotated, Literal

from pydantic import Field

from quakefit.base.errors import InputError
from quakefit.base.toml_files import Count, Number, Several, Table, within
from quakefit.mechanics.analysis import Analysis
from quakefit.mechanics.model import Model

Duration = Annotated[float, within("time", "0.1 s", "600 s")]
Step = Annotated[float, within("time", "0.00001 s", "0.01 s")]
TimeLimit = Annotated[float, within("time", "1 s", "30 day")]
_MOST_ELEMENTS = 1000


class AnalysisTable(Table):
    solver: Literal["auto", "native", "opensees"] = "auto"
    audit: Count | None = Field(default=None, ge=0)
    p_delta: bool = True
    collapse_drift: Number = Field(default=0.10, gt=0, lt=1)
    free_vibration: Duration | None = None
    histories: bool = False
    elements: Annotated[Several[Count], Field(max_length=_MOST_ELEMENTS)] | None = None
    components: Count | None = Field(default=None, ge=1, le=2)
    step: Step | None = None
    opensees_step: Step | None = None
    time_limit: TimeLimit = 3600.0

    @property
    def settings(self) -> Analysis:
        """Those that a solver needs."""
        keys = self.model_dump(exclude={"audit", "p_delta", "components", "elements"})
        return Analysis(**keys, elements=tuple(self.elements or ()))

    def component_count(self, model: Model) -> int:
        """The horizontal components of ground motion that shake the model at once."""
        if (self.components or 1) > len(model.directions):
            raise InputError("components: only a 3D model takes two.")
        return self.components or len(model.directions)
