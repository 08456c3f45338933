"""What a user can set in a capacity-curve fit. Importing this does not import Numba."""

from typing import Literal, Self

from pydantic import BaseModel, ConfigDict, Field, model_validator

FEWEST_SPECIMENS = 5
PAPERS_OPTIONS = ("learner", "tree", "scaling", "refits", "test_share")


class CurveSettings(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    method: Literal["mechanics", "paper"] = "mechanics"
    trees: int = Field(default=100, ge=0, le=10_000)
    level: float = Field(default=0.95, ge=0.5, le=0.99, description="of the band")

    learner: Literal["forest", "rules"] = "forest"
    tree: Literal["conventional", "trial", "targets"] = "conventional"
    scaling: Literal["minmax", "standard", "none"] = "minmax"
    refits: int = Field(default=100, ge=2, le=10_000)
    test_share: float = Field(default=0.3, ge=0, le=0.9)

    @property
    def fits_the_papers(self) -> bool:
        return self.method == "paper"

    @model_validator(mode="after")
    def _suits_the_method(self) -> Self:
        for name in PAPERS_OPTIONS if not self.fits_the_papers else ():
            if getattr(self, name) != CurveSettings.model_fields[name].default:
                raise ValueError(
                    f'{name} belongs to the paper\'s method. Set the method to "paper"'
                )
        if self.fits_the_papers and not self.trees:
            raise ValueError("the paper's method needs at least one tree")
        return self
