"""The formula search as a scikit-learn regressor."""

import os
from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, validate_data

from quakefit.base.errors import InputError
from quakefit.base.seeds import seed_of
from quakefit.base.settings import checked_settings
from quakefit.cluster.estimators import executor_for
from quakefit.formulas.evidence import with_units
from quakefit.formulas.expression.exports import EXPORTS
from quakefit.formulas.sample import FEWEST_GROUPS, checked_sample, finite_numbers
from quakefit.formulas.settings import StudySettings
from quakefit.formulas.study import found_formula
from quakefit.formulas.tables import heading_units
from quakefit.formulas.wording import front_table


class FormulaRegressor(RegressorMixin, BaseEstimator):
    """Finds an equation by multi-gene, multi-objective genetic programming.

    Each parameter is a key of a job's ``[formula]``, and None is that key's default. The formula
    is in the units of the columns that it is fitted to.

    Parameters
    ----------
    max_seconds : float, optional
        A budget of time, in place of `generations`.
    generations : int, optional
    select : {"simplest", "knee", "best"}, optional
        By default, the simplest formula within a standard error of the best, by cross-validation
        of the whole search. The others take the knee of one search's Pareto front, or its end.
    operators : list of str, optional
    max_complexity : int, optional
    require, increasing, decreasing : list of str, optional
        Inputs that the formula must have, and those with which it must not fall, or not rise.
    start : list of str, optional
        Formulas for the first generation.
    settings : dict, optional
        Any other keys.
    random_state : int, optional

    Attributes
    ----------
    formula_ : Formula
    front_ : DataFrame
        The Pareto front.
    generations_ : int
        With which a search that was limited by time can be repeated exactly.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> x = pd.DataFrame(np.random.default_rng(0).uniform(1, 3, (200, 2)), columns=["sa", "h"])
    >>> FormulaRegressor(generations=30, random_state=0).fit(x, 2 * x.sa / x.h).text()
    'y = 2*sa/h'
    """

    def __init__(
        self,
        *,
        max_seconds: float | None = None,
        generations: int | None = None,
        select: str | None = None,
        operators: Any = None,
        max_complexity: int | None = None,
        require: Any = None,
        increasing: Any = None,
        decreasing: Any = None,
        start: Any = None,
        settings: dict[str, Any] | None = None,
        random_state: Any = None,
    ) -> None:
        self.max_seconds, self.generations, self.select = max_seconds, generations, select
        self.operators, self.max_complexity, self.require = operators, max_complexity, require
        self.increasing, self.decreasing, self.start = increasing, decreasing, start
        self.settings, self.random_state = settings, random_state

    def fit(self, X: Any, y: Any, groups: Any = None, *, client: Any = None) -> Self:
        """Rows with one label in `groups` are validated together, as a recording's are. `client`
        is a Dask client. The formula is fitted to every row."""
        import pandas as pd

        given = self.get_params()
        seed, others = seed_of(given.pop("random_state")), given.pop("settings") or {}
        given["seconds"] = given.pop("max_seconds")
        settings = checked_settings(StudySettings, given, others)
        name = y.name if isinstance(getattr(y, "name", None), str) else "y"
        if isinstance(X, pd.DataFrame):  # checked first, for a message that names the cell
            checked_sample(X, np.zeros(len(X)), None)
        x, y = validate_data(
            self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=FEWEST_GROUPS
        )
        sample = checked_sample(dict(zip(self._names, x.T, strict=True)), y, groups)
        with executor_for(client, "formula") as executor:
            found = found_formula(sample, None, settings, seed, name, executor)
        self.formula_ = with_units(found, heading_units(self._names, name))
        header, rows = front_table(self.formula_)
        self.front_ = pd.DataFrame(rows, columns=header)
        self.generations_ = self.formula_.evidence["search"]["generations"]
        return self

    def predict(self, X: Any) -> np.ndarray:
        """The target for each row, shape (rows,)."""
        return self._on_rows(X, self._fitted.predict)

    def predict_interval(self, X: Any, level: float = 0.95) -> tuple[np.ndarray, np.ndarray]:
        """Lower and upper bounds for each row, taken to be of a new group."""
        return self._fitted.interval(self.predict(X), level)

    def exceedance(self, X: Any, limit: float) -> np.ndarray:
        """The probability that the target is above `limit`."""
        return self._fitted.exceedance(self.predict(X), limit)

    def extrapolating(self, X: Any) -> np.ndarray:
        """Whether each row has an input well outside its training range."""
        return self._on_rows(X, self._fitted.extrapolating)

    def text(self, language: str = "text") -> str:
        """The equation as "text", "latex", "python", "excel" or "matlab"."""
        if language not in EXPORTS:
            raise InputError(f"There is no export as {language!r}, only {', '.join(EXPORTS)}.")
        return EXPORTS[language](self._fitted)

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, for `quakefit predict`, `quakefit show` and `qf.load_model`."""
        self._fitted.save(path)

    @property
    def _fitted(self) -> Any:
        check_is_fitted(self)
        return self.formula_

    @property
    def _names(self) -> list[str]:
        plain = [f"x{index}" for index in range(self.n_features_in_)]
        return list(getattr(self, "feature_names_in_", plain))

    def _on_rows(self, X: Any, method: Any) -> np.ndarray:
        """A DataFrame's columns are found by name, if the fit had names."""
        if hasattr(X, "columns") and hasattr(self, "feature_names_in_"):
            headings = self.formula_.headings([str(name) for name in X.columns])
            columns = {n: finite_numbers(X[h], f"Column {h!r}") for n, h in headings.items()}
        else:
            x = validate_data(self, X, dtype=np.float64, reset=False)
            columns = dict(zip(self._names, x.T, strict=True))
        return method(columns or {"": np.zeros(len(X))})
