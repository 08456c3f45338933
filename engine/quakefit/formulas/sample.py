"""The rows that a search or a ranking is given, checked once."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.base.seeds import generator
from quakefit.base.splits import distinct_groups

FEWEST_GROUPS = 3
MOST_FEATURES = 10_000


class Sample(NamedTuple):
    columns: dict[str, np.ndarray]  # each float64 (rows,)
    target: np.ndarray  # float64 (rows,)
    groups: np.ndarray  # int (rows,), from 0 with none left out

    def rows(self, chosen: np.ndarray) -> "Sample":
        columns = {name: values[chosen] for name, values in self.columns.items()}
        return Sample(
            columns, self.target[chosen], np.unique(self.groups[chosen], return_inverse=True)[1]
        )

    def thinned(self, most: int, seed: int, ends: bool = False) -> "Sample":
        """At `most` so many rows, drawn at random; with `ends`, also those of each extreme."""
        if len(self.target) <= most:
            return self
        rows = generator(seed, "thinned").choice(len(self.target), most, False).tolist()
        for values in (*self.columns.values(), self.target) if ends else ():
            rows += [values.argmin(), values.argmax()]
        return self.rows(np.unique(rows))

    def folds(self, count: int, seed: int) -> np.ndarray:
        """Each row's fold, among `count` folds or one for each group, whichever is fewer."""
        return (generator(seed, "folds").permutation(self.groups.max() + 1) % count)[self.groups]


def checked_sample(features: Any, target: ArrayLike, groups: ArrayLike | None) -> Sample:
    """`features` is a DataFrame or a mapping of columns. Rows are matched by position. Without
    `groups`, each row is a group of its own."""
    features = pd.DataFrame(features, copy=False)
    names = [str(name) for name in features.columns]
    if not 1 <= len(names) <= MOST_FEATURES:
        raise InputError(f"There are {len(names)} features. Give from 1 to {MOST_FEATURES}.")
    columns: dict[str, np.ndarray] = {}
    for position, name in enumerate(names):
        if name in columns:
            raise InputError(f"Two columns are named {name!r}. Rename one.")
        columns[name] = finite_numbers(features.iloc[:, position], f"Column {name!r}")
    rows = len(features)
    for what, values in (("target", target), ("groups", groups)):
        if values is not None and np.shape(values) != (rows,):
            raise InputError(
                f"The {what} should have a value for each of the {rows} rows, "
                f"not shape {np.shape(values)}."
            )
    labels, group_of_row = (
        (range(rows), np.arange(rows)) if groups is None else distinct_groups(groups)
    )
    if len(labels) < FEWEST_GROUPS:
        unit = "rows" if groups is None else "groups"
        raise InputError(
            f"A fit needs at least {FEWEST_GROUPS} {unit}, so that some can be held out, "
            f"and there are {len(labels)}."
        )
    return Sample(columns, finite_numbers(pd.Series(target), "The target"), group_of_row)


def finite_numbers(values: pd.Series, what: str) -> np.ndarray:
    numbers = pd.to_numeric(values, errors="coerce").to_numpy(dtype=float, na_value=np.nan)
    if (bad := np.flatnonzero(~np.isfinite(numbers))).size:
        raise InputError(
            f"{what} has '{values.iloc[bad[0]]}' in row {bad[0] + 1}, where a finite number is "
            "needed. Mend it, or leave the row out."
        )
    return numbers
