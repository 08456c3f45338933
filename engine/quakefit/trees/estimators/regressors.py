"""Predictive clustering trees, forests and rule ensembles for numeric targets."""

from typing import Any, ClassVar, Self

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import check_array

from quakefit.base.errors import InputError
from quakefit.cluster.estimators import executor_for
from quakefit.trees.estimators.base import (
    FOREST,
    NUMBERS,
    TreeEstimator,
    checked_weights,
    out_of_bag,
    row_weights,
)
from quakefit.trees.estimators.parameters import (
    BOOLEAN,
    LIST,
    NONE,
    SHARE,
    number,
    one_of,
    whole,
)
from quakefit.trees.rules.fitting import MOST_RULES, Descent, fit_rules, random_depths
from quakefit.trees.tree import pruning
from quakefit.trees.tree.growing import Bagging, Grown, grow_tree
from quakefit.trees.tree.sample import Sample


class _Regressor(MultiOutputMixin, RegressorMixin, TreeEstimator):
    _allowed: ClassVar = TreeEstimator._allowed | {"f_test": [SHARE, NONE]}

    def predict(self, X: Any) -> np.ndarray:
        """[row, target], or [row] if y was flat. A DataFrame's columns are found by name."""
        values = self._leaf_values(X)
        return values[:, 0] if self._flat else values

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean of the targets' R², each over the rows in which it is known."""
        predicted = self.predict(X)
        y = check_array(y, ensure_2d=False, input_name="y", **NUMBERS).reshape(predicted.shape)
        weights = row_weights(sample_weight, y)
        pairs = zip(y.reshape(len(y), -1).T, predicted.reshape(len(y), -1).T, strict=True)
        scores = [
            r2_score(true[known], fitted[known], sample_weight=weights[known])
            for true, fitted in pairs
            if (known := true == true).any()
        ]
        return float(np.mean(scores))

    def _coded(self, y: Any) -> tuple[np.ndarray, list[tuple[str, ...]]]:
        kinds = y.dtypes if hasattr(y, "columns") else [getattr(y, "dtype", None)]
        mend = "For classes, use ClusteringTreeClassifier or ClusteringForestClassifier."
        if any(str(kind) == "category" for kind in kinds):
            raise InputError(f"y is categorical, and this estimator averages numbers. {mend}")
        try:
            y = check_array(y, ensure_2d=False, input_name="y", **NUMBERS)
        except ValueError as error:
            if "could not convert" not in str(error):
                raise
            raise InputError(f"y holds text: {error}. {mend}") from None
        return y, [()] * (y.shape[1] if y.ndim > 1 else 1)


_SHARED = _Regressor._allowed


class ClusteringTree(_Regressor):
    """A predictive clustering tree: one regression tree for several targets at once.

    It takes missing values, in X and y, and nominal columns. Units do not matter, since each
    clustering column is weighted by one over its variance.

    Parameters
    ----------
    max_depth : int, optional
        The root has depth 0.
    min_samples_leaf : float, default 2
        The least weight on each side of a test.
    max_features : int, float, "sqrt" or "log2", optional
        Columns drawn at each node: by default, all. "log2" is Clus's ⌊log₂ D⌋ + 1.
    max_leaf_nodes : int, optional
        Cut back to the best subtree of this size.
    f_test : float, optional
        A level, such as 0.05, at which a split's fall in variance must be significant.
    pruning : {"m5", "m5multi"}, optional
        With `pruning_multiplier` as the penalty for size.
    thresholds : {"lower", "middle"}
        On the highest value that fails the test, as in Clus, or halfway to the next.
    cluster_on : "targets", "all", "descriptors" or list
        The columns whose variance a split reduces. A list has names, or positions in X and then y.
    categorical_features : list, optional
        Names or positions of columns of codes. Text and category columns need no naming.
    random_state : int, optional

    Examples
    --------
    >>> tree = ClusteringTree().fit([[1], [2], [8], [9]], [[10, 1], [12, 1], [30, 5], [32, 5]])
    >>> tree.predict([[7]]).tolist()
    [[31.0, 5.0]]
    """

    _allowed: ClassVar = _SHARED | {
        "pruning": [one_of("m5", "m5multi"), NONE],
        "pruning_multiplier": [number(0)],
        "max_leaf_nodes": [whole(1), NONE],
    }

    def __init__(
        self,
        *,
        max_depth: int | None = None,
        min_samples_leaf: float = 2,
        max_features: int | float | str | None = None,
        max_leaf_nodes: int | None = None,
        f_test: float | None = None,
        pruning: str | None = None,
        pruning_multiplier: float = 2.0,
        thresholds: str = "lower",
        cluster_on: Any = "targets",
        categorical_features: Any = None,
        random_state: Any = None,
    ) -> None:
        self.max_depth, self.min_samples_leaf = max_depth, min_samples_leaf
        self.max_features, self.max_leaf_nodes, self.f_test = max_features, max_leaf_nodes, f_test
        self.pruning, self.pruning_multiplier = pruning, pruning_multiplier
        self.thresholds, self.cluster_on = thresholds, cluster_on
        self.categorical_features, self.random_state = categorical_features, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        sample = self._sample(X, y, checked_weights(sample_weight, X))
        tree = grow_tree(sample, self._limits(), self._seed())
        if self.pruning:
            tree = pruning.m5(tree, self.pruning_multiplier, self.pruning == "m5multi")
        return self._keep_tree(tree, self.max_leaf_nodes)


class ClusteringForest(_Regressor):
    """A random forest of predictive clustering trees, for one numeric target or several.

    Parameters that are not listed are those of `ClusteringTree`.

    Parameters
    ----------
    n_estimators : int, default 100
    max_features : int, float, str or None, default "log2"
        None gives plain bagging.
    bootstrap : bool, default True
    max_samples : int or float, optional
        The draws in a bag, as a number or a share.
    oob_score : bool, default False
        Sets ``oob_prediction_``, ``oob_rmse_`` in each target's units, and ``oob_score_``, the
        mean R².
    permutation_importance : bool, default False
        Sets ``permutation_importances_``.

    Examples
    --------
    >>> X = [[length] for length in range(100)]
    >>> forest = ClusteringForest(random_state=0).fit(X, [2 * row[0] for row in X])
    >>> round(forest.predict([[50]]).item(), -1)
    100.0
    """

    _allowed: ClassVar = _SHARED | FOREST

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        max_features: int | float | str | None = "log2",
        min_samples_leaf: float = 2,
        max_depth: int | None = None,
        f_test: float | None = None,
        bootstrap: bool = True,
        max_samples: int | float | None = None,
        oob_score: bool = False,
        permutation_importance: bool = False,
        thresholds: str = "middle",
        cluster_on: Any = "targets",
        categorical_features: Any = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators, self.max_features = n_estimators, max_features
        self.min_samples_leaf, self.max_depth, self.f_test = min_samples_leaf, max_depth, f_test
        self.bootstrap, self.max_samples = bootstrap, max_samples
        self.oob_score, self.permutation_importance = oob_score, permutation_importance
        self.thresholds, self.cluster_on = thresholds, cluster_on
        self.categorical_features, self.random_state = categorical_features, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, client: Any = None) -> Self:
        """Trees grow on a Dask `client`, or on the default one. The forest is the same anywhere."""
        sample = self._sample(X, y, checked_weights(sample_weight, X))
        grown = self._grow_forest(sample, client)
        if self.oob_score:
            self._score_out_of_bag(sample, grown)
        return self

    def _score_out_of_bag(self, sample: Sample, grown: Grown) -> None:
        predicted, weights = out_of_bag(sample, grown)

        def mean(values: np.ndarray) -> np.ndarray:
            return np.nansum(weights * values, axis=0) / weights.sum(axis=0)

        errors, variances = (
            mean((predicted - sample.y) ** 2),
            mean((sample.y - mean(sample.y)) ** 2),
        )
        self.oob_prediction_ = predicted[:, 0] if self._flat else predicted
        self.oob_rmse_ = np.sqrt(errors)
        self.oob_score_ = float(np.mean(1 - errors / np.where(variances, variances, np.inf)))


class RuleEnsemble(_Regressor):
    """A baseline plus at most `max_rules` weighted rules (Eq. 2), which `text()` prints.

    Every node of a forest is a candidate, and a gradient-directed descent picks and weights them.
    Parameters that are not listed are those of `ClusteringTree`.

    Parameters
    ----------
    max_rules : int, default 50
    n_estimators : int, default 100
    random_depth : bool, default True
        Makes `max_depth` the trees' mean depth.
    max_iter : int, default 2000
    gradient_threshold : float or list, default 1
        Each step moves the weights whose gradient is at least this share of the largest.
    learning_rate : float, default 0.1
        A step's share of the best length.
    validation_fraction : float, default 1/3
        Folds of this size choose the number of steps, and the threshold from a list.

    Examples
    --------
    >>> X = [[length] for length in range(60)]
    >>> rules = RuleEnsemble(max_rules=1, random_state=0).fit(X, [5 * (row[0] > 29) for row in X])
    >>> rules.predict([[50]]).round().tolist()
    [5.0]
    """

    _allowed: ClassVar = _SHARED | {
        "max_rules": [whole(1, MOST_RULES)],
        "n_estimators": [whole(1)],
        "random_depth": [BOOLEAN],
        "max_iter": [whole(1)],
        "gradient_threshold": [number(0, 1), LIST],
        "learning_rate": [SHARE],
        "validation_fraction": [number(0, 0.5)],
    }

    def __init__(
        self,
        max_rules: int = 50,
        *,
        n_estimators: int = 100,
        max_depth: int | None = 3,
        random_depth: bool = True,
        max_features: int | float | str | None = "log2",
        min_samples_leaf: float = 2,
        f_test: float | None = None,
        max_iter: int = 2000,
        gradient_threshold: Any = 1.0,
        learning_rate: float = 0.1,
        validation_fraction: float = 1 / 3,
        thresholds: str = "lower",
        cluster_on: Any = "targets",
        categorical_features: Any = None,
        random_state: Any = None,
    ) -> None:
        self.max_rules, self.n_estimators = max_rules, n_estimators
        self.max_depth, self.random_depth, self.max_features = max_depth, random_depth, max_features
        self.min_samples_leaf, self.f_test = min_samples_leaf, f_test
        self.max_iter, self.gradient_threshold = max_iter, gradient_threshold
        self.learning_rate, self.validation_fraction = learning_rate, validation_fraction
        self.thresholds, self.cluster_on = thresholds, cluster_on
        self.categorical_features, self.random_state = categorical_features, random_state

    def fit(self, X: Any, y: Any, *, groups: Any = None, client: Any = None) -> Self:
        """Rows with one label in `groups` stay in one validation fold."""
        sample, seed = self._sample(X, y), self._seed()
        tried = sorted(np.ravel(self.gradient_threshold).astype(float), reverse=True)
        if not tried or not 0 <= tried[-1] <= tried[0] <= 1:
            raise InputError("gradient_threshold must be one or more numbers from 0 to 1.")
        if groups is not None and np.shape(groups) != (len(sample.x),):
            raise InputError(f"groups needs one label for each of the {len(sample.x):,} rows.")
        depths = None
        if self.random_depth and self.max_depth is not None:
            depths = random_depths(self.max_depth, self.n_estimators, seed)
        bagging = Bagging(self.n_estimators, depths=depths)
        descent = Descent(
            self.max_rules,
            self.max_iter,
            tried,
            self.learning_rate,
            validation=self.validation_fraction,
            entry_margins=(1.0, 2.0),
            every_threshold=True,
        )
        with executor_for(client, "trees") as executor:
            fitted = fit_rules(sample, self._limits(), bagging, descent, seed, groups, executor)
        self.rules_, self.n_iter_ = fitted.rules.rules, max(1, fitted.steps)
        self._keep(fitted.rules)
        return self
