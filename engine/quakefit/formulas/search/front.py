"""The Pareto front as it is reported, and the choice of one formula from it (section III.D)."""

from collections.abc import Sequence
from dataclasses import dataclass
from operator import attrgetter

import numpy as np

from quakefit.formulas.expression.formula import Formula
from quakefit.formulas.sample import Sample
from quakefit.formulas.scores import score
from quakefit.formulas.search.weights import gene_columns, held_out_predictions


@dataclass(frozen=True)
class FrontMember:
    """A formula and its float64 scores.

    The training scores are those of the formula as printed. For the validation scores, each fold of
    whole groups is predicted with weights fitted to the others. The genes were chosen on those same
    folds, so only rows that the search never saw can give a test score.
    """

    formula: Formula
    complexity: int
    length: int
    train_rmse: float
    train_r2: float
    validation_rmse: float
    validation_r2: float


def member_of(formula: Formula, sample: Sample, folds: np.ndarray) -> FrontMember:
    columns = gene_columns([gene.tree for gene in formula.genes], sample)
    train = score(sample.target, formula.predict(sample.columns))
    validation = score(sample.target, held_out_predictions(columns, sample.target, folds))
    return FrontMember(
        formula,
        formula.complexity,
        formula.length,
        train["rmse"],
        train["r2"],
        validation["rmse"],
        validation["r2"],
    )


def non_dominated(members: Sequence[FrontMember]) -> list[FrontMember]:
    """Those with a lower validation error than every less complex one, or than every shorter one.
    The least accurate come first."""
    kept: dict[int, FrontMember] = {}
    for size in (attrgetter("complexity", "length"), attrgetter("length", "complexity")):
        last: FrontMember | None = None
        for member in sorted(members, key=lambda m: (size(m)[0], m.validation_rmse, size(m)[1])):
            # Past an R² of 1, what is left is float64's rounding.
            if not last or (
                member.validation_rmse < last.validation_rmse and last.validation_r2 < 1
            ):
                kept[id(member)] = last = member
    return sorted(kept.values(), key=lambda m: (-m.validation_rmse, -m.complexity))


def knee(front: Sequence[FrontMember], tolerance: float, most: float = np.inf) -> FrontMember:
    """The boundary of the paper's regions 2 and 3, where more complexity stops paying.

    It is the simplest member whose validation RMSE is within `tolerance`, as a share, of the least
    that a complexity of `most` allows.
    """
    front = [member for member in front if member.complexity <= most] or front[:1]
    enough = (1 + tolerance) * front[-1].validation_rmse
    return min((m for m in front if m.validation_rmse <= enough), key=attrgetter("complexity"))


def usual_tolerance(groups: np.ndarray) -> float:
    """About what a search gains by fitting noise, which is more the fewer the rows. Rows of one
    group count for less than separate ones."""
    return float(np.clip(20 / np.sqrt(len(groups) * (groups.max() + 1.0)), 0.004, 0.03))
