"""What a user can set in a formula search. Importing this does not import Numba."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, field_validator, model_validator

from quakefit.formulas.expression.operators import MAX_ARITY, SEARCHED

MOST_GENES = 24
MOST_FOLDS = 7  # with the fit to all rows, they fill one vector
_MOST_GENE_NODES = 31
_MOST_NODES = 50_000_000  # in all populations together, at 8 bytes each
# Six searches then share the time of one, and seek only formulas that are short enough to read.
_CROSS_VALIDATED = {
    "folds": 5,
    "population": 100,
    "generations": 160,
    "migration_interval": 40,
    "max_complexity": 80,
}

Share = Annotated[float, Field(ge=0.0, le=1.0)]
Texts = Annotated[tuple[str, ...], BeforeValidator(lambda v: [v] if type(v) is str else v)]
Selection = Literal["simplest", "knee", "best"]
Weight = Annotated[float, Field(ge=0.0, le=1e6)]


class MutationWeights(BaseModel):
    """How often each mutation is drawn, relative to the others. The first six are the paper's."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    subtree: Weight = 20.0
    swap_input: Weight = 12.0
    jitter_constant: Weight = 15.0
    redraw_constant: Weight = 3.0
    zero_constant: Weight = 0.5
    unit_constant: Weight = 0.5
    insert_operator: Weight = 20.0
    remove_operator: Weight = 8.0
    add_gene: Weight = 16.0
    drop_gene: Weight = 5.0
    insert_scaled: Weight = 20.0
    branch_gene: Weight = 20.0

    @model_validator(mode="after")
    def _some_mutation(self) -> Self:
        if not any(self.model_dump().values()):
            raise ValueError("at least one mutation needs a weight above 0")
        return self


class SearchSettings(BaseModel):
    """The budget, the limits on a formula, the mix of variation and the final choice."""

    model_config = ConfigDict(frozen=True, extra="forbid")

    islands: int = Field(default=4, ge=1, le=1024)
    population: int = Field(default=400, ge=4, le=100_000, description="models on each island")
    generations: int = Field(default=300, ge=1, le=1_000_000)
    seconds: float | None = Field(default=None, gt=0, le=1e7, description="in place of generations")
    migration_interval: int = Field(default=100, ge=1, le=1_000_000, description="in generations")
    migrants: int = Field(default=10, ge=0, le=100_000, description="sent by each island each time")

    max_genes: int = Field(default=12, ge=1, le=MOST_GENES)
    max_depth: int = Field(
        default=7, ge=1, le=16, description="of a gene; a lone input has depth 1"
    )
    max_complexity: int = Field(default=250, ge=1, le=5000)
    operators: tuple[str, ...] = tuple(SEARCHED)
    range_margin: Share = Field(
        default=0.2, description="how far past the data a gene must stay tame"
    )

    tournament: int = Field(default=3, ge=1, le=1000)
    crossover_probability: Share = Field(default=0.4, description="the other children are mutants")
    high_level_probability: Share = Field(
        default=0.5, description="of a crossover moving whole genes"
    )
    constant_probability: Share = Field(default=0.2, description="of a new leaf being a constant")
    mutations: MutationWeights = MutationWeights()

    tuned: int = Field(default=4, ge=0, le=1000, description="constants, in each generation")
    search_rows: int = Field(default=20_000, ge=100, description="a longer table is sampled")

    require: Texts = Field(default=(), description="inputs that a formula must have")
    increasing: Texts = Field(default=(), description="it must not fall as they rise")
    decreasing: Texts = ()
    intensities: dict[str, Annotated[float, Field(ge=0, le=10)]] = Field(
        default={}, description="inputs that grow as factor**power when a record is scaled"
    )
    vanishing: bool = Field(default=True, description="the demand tends to zero with that factor")
    start: Texts = Field(default=(), description="formulas to start from")

    validation_folds: int = Field(default=5, ge=1, le=MOST_FOLDS, description="1 for none")
    select: Selection = "knee"
    knee_tolerance: Share | None = Field(
        default=None,
        description="the share of RMSE not worth more complexity; by default from the rows",
    )

    knee_complexity: int = Field(default=60, ge=1, description="the most that a knee may have")

    @field_validator("operators")
    @classmethod
    def _known_operators(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        unknown = [name for name in names if name not in SEARCHED]
        if unknown or not names:
            fault = f"unknown operator {unknown[0]!r}" if unknown else "no operator is given"
            raise ValueError(f"{fault}; choose from {', '.join(SEARCHED)}")
        # The order in which they are listed must not change the search.
        return tuple(name for name in SEARCHED if name in names)

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.islands * self.population * self.max_genes * self.max_gene_nodes > _MOST_NODES:
            raise ValueError(
                "the populations would not fit in memory; "
                "lower islands, population, max_genes or max_complexity"
            )
        return self

    @property
    def evolution(self) -> dict[str, object]:
        """The settings that shape the populations, without the budget and the final choice."""
        later = {"generations", "seconds", "select", "knee_tolerance", "knee_complexity"}
        shaping = self.model_dump(include=set(SearchSettings.model_fields) - later)
        return shaping | {"watches_reversals": self.select == "simplest"}

    @property
    def max_gene_nodes(self) -> int:
        """The nodes of the bushiest gene within the limits on depth and complexity."""
        nodes, left = 0, self.max_complexity
        for depth in range(1, self.max_depth + 1):
            level = min(MAX_ARITY ** (depth - 1), left // depth)
            nodes, left = nodes + level, left - level * depth
        return min(nodes, _MOST_GENE_NODES)


class StudySettings(SearchSettings):
    """A search, and the way in which it is put to the test."""

    select: Selection = "simplest"
    folds: int = Field(default=1, ge=1, le=20, description="in which the whole search is repeated")
    protocol: Literal["groups", "paper"] = "groups"
    seeds: int = Field(default=1, ge=1, le=1000, description="searches, to see what recurs")

    @model_validator(mode="after")
    def _defaults_of_the_selection(self) -> Self:
        given = self.model_fields_set
        if self.protocol == "paper" and "select" not in given:
            self.__dict__["select"] = "knee"
        if self.select == "simplest":
            self.__dict__.update({k: v for k, v in _CROSS_VALIDATED.items() if k not in given})
            if self.folds < 2 or self.protocol == "paper":
                raise ValueError(
                    'select = "simplest" needs at least 2 folds, and protocol = "groups"; '
                    'or else select "knee" or "best"'
                )
        return self

    def selecting(self, select: Selection) -> Self:
        """The keys that were given, with the defaults of another selection."""
        given = {key: getattr(self, key) for key in self.model_fields_set}
        return self.model_validate(given | {"select": select})
