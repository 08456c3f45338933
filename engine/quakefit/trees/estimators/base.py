"""What the tree estimators have in common: checking X, y and weights, predicting and saving."""

import os
from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils import check_array, check_consistent_length
from sklearn.utils.validation import check_is_fitted, validate_data

from quakefit.base.errors import InputError
from quakefit.base.seeds import seed_of
from quakefit.cluster.estimators import executor_for
from quakefit.trees.estimators.parameters import (
    BOOLEAN,
    GENERATOR,
    LIST,
    NONE,
    SHARE,
    Allowed,
    check_parameters,
    number,
    one_of,
    whole,
)
from quakefit.trees.forest import Forest
from quakefit.trees.forest.out_of_bag import (
    gain_importances,
    out_of_bag_predictions,
    permutation_importances,
)
from quakefit.trees.model import TreeModel
from quakefit.trees.rules import RuleSet
from quakefit.trees.schema import Column, category_counts, describe_column, encode
from quakefit.trees.targets import with_indicators
from quakefit.trees.tree import pruning
from quakefit.trees.tree.growing import (
    NO_LIMIT,
    Bagging,
    Grown,
    Limits,
    Tree,
    columns_to_draw,
    critical_values,
    grow_forest,
)
from quakefit.trees.tree.sample import ENTROPY, KNOWN_VALUES, Clustering, Sample, prepare

NUMBERS: dict[str, Any] = {"dtype": np.float64, "ensure_all_finite": "allow-nan"}
FOREST: dict[str, list[Allowed]] = {
    "n_estimators": [whole(1)],
    "bootstrap": [BOOLEAN],
    "max_samples": [whole(1), SHARE, NONE],
    "oob_score": [BOOLEAN],
    "permutation_importance": [BOOLEAN],
}
# Whole-number weights up to this mean are drawn as repeated rows. With more repeats, every bag
# would hold nearly every row.
_MOST_REPEATS = 4


class TreeEstimator(BaseEstimator):
    _allowed: ClassVar[dict[str, list[Allowed]]] = {
        "max_depth": [whole(0), NONE],
        "min_samples_leaf": [number(1)],
        "max_features": [
            whole(1),
            SHARE,
            one_of("log2", "sqrt"),
            NONE,
        ],
        "thresholds": [one_of("lower", "middle")],
        "cluster_on": [one_of("targets", "all", "descriptors"), LIST],
        "categorical_features": [LIST, NONE],
        "random_state": [whole(0, 2**32 - 1), GENERATOR, NONE],
    }
    max_depth: int | None
    min_samples_leaf: float
    max_features: int | float | str | None
    thresholds: str
    cluster_on: Any
    categorical_features: Any
    random_state: Any

    def _leaf_values(self, X: Any) -> np.ndarray:
        """A DataFrame's columns are found by name, if the fit had names."""
        check_is_fitted(self)
        if not (hasattr(X, "columns") and self._named):
            nominal = category_counts(self.model_.columns).any()
            X = check_array(X, **(NUMBERS | {"dtype": object} if nominal else NUMBERS))
            if X.shape[1] != self.n_features_in_:
                raise InputError(
                    f"X has {X.shape[1]} features, but {type(self).__name__} is expecting "
                    f"{self.n_features_in_} features as input."
                )
        return self.model_.learner.predict(encode(self.model_.columns, X))

    def save(self, path: str | os.PathLike[str]) -> None:
        """As JSON, for `quakefit predict`, `quakefit show` and `qf.load_model`."""
        check_is_fitted(self)
        self.model_.save(path)

    def text(self) -> str:
        """The trees or rules, in the data's names and units."""
        check_is_fitted(self)
        return self.model_.text()

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "model_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _sample(self, X: Any, y: Any, weights: np.ndarray | None = None) -> Sample:
        check_parameters(self, self._allowed)
        validate_data(self, X, y, skip_check_array=True)
        (x, self._columns), self._named = self._descriptive(X), hasattr(X, "columns")
        names: Any = y.columns if hasattr(y, "columns") else [getattr(y, "name", None)]
        y, classes = self._coded(y)
        check_consistent_length(x, y, weights)
        self._flat, y = y.ndim == 1, y.reshape(len(y), -1)
        if len(names) != y.shape[1] or not all(isinstance(name, str) for name in names):
            names = ["y"] if self._flat else [f"y{index}" for index in range(y.shape[1])]
        self._targets = tuple(map(Column, map(str, names), classes))
        self.n_features_in_, self.n_outputs_ = x.shape[1], y.shape[1]
        for column in np.flatnonzero(np.isnan(y if weights is None else y[weights > 0]).all(0)):
            raise InputError(f"Target {names[column]!r} is NaN in every row. Leave it out.")
        categories = category_counts(self._columns)
        clustering = self._clustering(x, y, categories)
        impurity = ENTROPY if getattr(self, "criterion", None) == "entropy" else KNOWN_VALUES
        if impurity == ENTROPY and not np.all(clustering.categories):
            raise InputError('Entropy is of nominal columns. To cluster on numbers, use "gini".')
        y = with_indicators(self._targets, y)
        return prepare(x, y, clustering, categories=categories, weights=weights, impurity=impurity)

    def _coded(self, y: Any) -> tuple[np.ndarray, list[tuple[str, ...]]]:
        """y as numbers or codes, and each target's classes."""
        raise NotImplementedError

    def _descriptive(self, X: Any) -> tuple[np.ndarray, tuple[Column, ...]]:
        nominal = set(() if self.categorical_features is None else self.categorical_features)
        if hasattr(X, "columns") and X.shape[0] and X.shape[1]:
            names = [str(name) for name in X.columns]
            if any(dtype.kind not in "fiub" for dtype in X.dtypes) or nominal:
                nominal |= {n for n, t in zip(names, X.dtypes, strict=True) if t.name == "category"}
                parts = [X.iloc[:, index] for index in range(len(names))]
            else:
                parts, X = [], X.to_numpy(np.float64, na_value=np.nan)
        else:
            X = check_array(X, **(NUMBERS | {"dtype": object} if nominal else NUMBERS))
            names, parts = [f"x{i}" for i in range(X.shape[1])], list(X.T) if nominal else []
        if len(set(names)) < len(names):
            raise InputError("Two columns of X have the same name. Rename one.")
        flagged = _places(nominal, names, "categorical_features")
        columns = [describe_column(names[i], part, i in flagged) for i, part in enumerate(parts)]
        columns = columns or [Column(name) for name in names]
        return encode(columns, X), tuple(columns)

    def _clustering(self, x: np.ndarray, y: np.ndarray, categories: np.ndarray) -> Clustering:
        if isinstance(self.cluster_on, str) and self.cluster_on == "targets":
            return Clustering(y, category_counts(self._targets))
        names = [column.name for column in (*self._columns, *self._targets)]
        chosen = self.cluster_on
        if isinstance(chosen, str):
            chosen = range(len(names) if chosen == "all" else x.shape[1])
        places = _places(chosen, names, "cluster_on")
        if not places:
            raise InputError("cluster_on names no column.")
        sizes = np.append(categories, category_counts(self._targets))
        return Clustering(np.hstack([x, y])[:, places], sizes[places])

    def _limits(self) -> Limits:
        return Limits(
            min_weight=self.min_samples_leaf,
            max_depth=NO_LIMIT if self.max_depth is None else min(self.max_depth, NO_LIMIT),
            critical=critical_values(getattr(self, "f_test", None) or 1.0),
            columns=columns_to_draw(self.max_features, self.n_features_in_),
            middle=self.thresholds == "middle",
        )

    def _seed(self) -> int:
        return seed_of(self.random_state)

    def _keep(self, learner: Forest | RuleSet) -> None:
        self.model_ = TreeModel.of(self._columns, self._targets, learner)

    def _keep_tree(self, tree: Tree, leaves: int | None) -> Self:
        tree = pruning.to_size(tree, leaves) if leaves else tree
        self.feature_importances_ = gain_importances(tree, self.n_features_in_)
        self.n_leaves_ = len(tree.forest.values)
        self._keep(tree.forest)
        return self

    def _grow_forest(self: Any, sample: Sample, client: Any) -> Grown:
        """For an estimator that has the parameters in `FOREST`."""
        if not self.bootstrap and (self.oob_score or self.permutation_importance):
            raise InputError("Out-of-bag figures need bootstrap=True.")
        weights, rows = sample.weights, np.arange(len(sample.x))
        mean = weights[weights > 0].mean()
        if (weights % 1 == 0).all() and mean <= _MOST_REPEATS:
            pool, weights = rows.repeat(weights.astype(int)), np.ones(len(rows))
        else:
            pool, weights = rows[weights > 0], weights / mean
        drawn = sample._replace(weights=weights)
        size = self.max_samples if self.bootstrap else 0
        bagging = Bagging(
            self.n_estimators, max(1, round(size * len(pool))) if isinstance(size, float) else size
        )
        seed = self._seed()
        with executor_for(client, "trees") as executor:
            grown = grow_forest(drawn, self._limits(), bagging, seed, [pool], executor)
        self.feature_importances_ = gain_importances(grown, self.n_features_in_)
        if self.permutation_importance:
            self.permutation_importances_ = permutation_importances(sample, grown, seed)
        self._keep(grown.forest)
        return grown


def out_of_bag(sample: Sample, grown: Grown) -> tuple[np.ndarray, np.ndarray]:
    """The out-of-bag predictions, and the weight with which each counts in a score."""
    predicted = out_of_bag_predictions(sample, grown)
    weights = sample.weights[:, None] * ~np.isnan(predicted + sample.y)
    if np.count_nonzero(weights, axis=0).min() < 2:
        raise InputError("Too few rows are out of any bag. Add rows or trees, or drop oob_score.")
    return predicted, weights


def checked_weights(sample_weight: Any, X: Any) -> np.ndarray | None:
    """Whole numbers count rows. Other weights are relative, and are scaled to average 1, since
    weights that add up to 1 would otherwise leave too little for a single split."""
    if sample_weight is None:
        return None
    weights = row_weights(sample_weight, X)
    if not weights.any():
        raise InputError("The sample weights are all zero. Give some row a weight above zero.")
    return weights if (weights % 1 == 0).all() else weights / weights[weights > 0].mean()


def row_weights(given: Any, rows: Any) -> np.ndarray:
    """From one weight for each row, one for all, or None."""
    count = (rows.shape if hasattr(rows, "shape") else np.asarray(rows, object).shape)[0]
    if given is None or np.isscalar(given):
        given = np.full(count, 1.0 if given is None else given)
    weights = check_array(
        given, ensure_2d=False, dtype=np.float64, order="C", input_name="sample_weight"
    )
    if weights.shape != (count,) or (weights < 0).any():
        raise InputError(f"sample_weight must be {count:,} numbers, none of them negative.")
    return weights


def _places(chosen: Any, names: list[str], parameter: str) -> list[int]:
    places = set()
    for each in chosen:
        named = str(each) in names and not isinstance(chosen, range)
        if isinstance(each, bool | np.bool_) or not (named or each in range(len(names))):
            raise InputError(f"{parameter}: {each!r} is not a column's name or position.")
        places.add(names.index(str(each)) if named else int(each))
    return sorted(places)
