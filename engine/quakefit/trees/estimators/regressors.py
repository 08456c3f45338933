"""Predictive clustering trees, forests and rule ensembles as scikit-learn regressors.

All take several targets, missing values and nominal columns, and share these parameters:

max_depth
    The root has depth 0. None is no limit.
min_samples_leaf
    The least weight on each side of a test. A row that a bag holds twice counts twice.
max_features
    Columns drawn at each node: a number, a share, "sqrt", "log2" (Clus's ⌊log₂ D⌋ + 1) or None.
f_test
    A level, such as 0.05, at which a split's fall in variance must be significant.
thresholds
    "lower" puts one on the highest value that fails the test, as Clus does; "middle" halfway up.
cluster_on
    The columns whose variance a split reduces: "targets", "all" (the paper's conventional tree),
    "descriptors" (its trial tree), or names or positions among the columns of X and then of y.
categorical_features
    Names or positions of nominal columns. A DataFrame's text and category columns need no naming.
"""

from typing import Any, ClassVar, Self

import numpy as np

from quakefit.base.errors import InputError
from quakefit.cluster.estimators import executor_for
from quakefit.trees.estimators.base import TreeEstimator, checked_weights
from quakefit.trees.estimators.parameters import (
    BOOLEAN,
    LIST,
    NONE,
    SHARE,
    number,
    one_of,
    whole,
)
from quakefit.trees.forest.out_of_bag import (
    gain_importances,
    out_of_bag_predictions,
    permutation_importances,
)
from quakefit.trees.rules.fitting import MOST_RULES, Descent, fit_rules, random_depths
from quakefit.trees.tree import pruning
from quakefit.trees.tree.growing import Bagging, Grown, grow_forest, grow_tree
from quakefit.trees.tree.sample import Sample

_SHARED = TreeEstimator._allowed
# Whole-number weights up to this mean are drawn as repeated rows. With more repeats, every bag
# would hold nearly every row.
_MOST_REPEATS = 4


class ClusteringTree(TreeEstimator):
    """One tree. `pruning` is None, "m5" or "m5multi". `max_leaf_nodes` cuts it to the best subtree
    of that size. See this module's docstring for the other parameters."""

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
        if self.max_leaf_nodes:
            tree = pruning.to_size(tree, self.max_leaf_nodes)
        self.feature_importances_ = gain_importances(tree, self.n_features_in_)
        self.n_leaves_ = len(tree.forest.values)
        self._keep(tree.forest)
        return self


class ClusteringForest(TreeEstimator):
    """A random forest, or plain bagging with `max_features=None`.

    `max_samples` is the draws in a bag, as a number or a share. `oob_score` sets `oob_prediction_`,
    `oob_rmse_` for each target and `oob_score_`, their mean R². `permutation_importance` sets
    `permutation_importances_`. See this module's docstring for the other parameters.
    """

    _allowed: ClassVar = _SHARED | {
        "n_estimators": [whole(1)],
        "bootstrap": [BOOLEAN],
        "max_samples": [whole(1), SHARE, NONE],
        "oob_score": [BOOLEAN],
        "permutation_importance": [BOOLEAN],
    }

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
        if self.oob_score:
            self._score_out_of_bag(sample, grown)
        if self.permutation_importance:
            self.permutation_importances_ = permutation_importances(sample, grown, seed)
        self._keep(grown.forest)
        return self

    def _score_out_of_bag(self, sample: Sample, grown: Grown) -> None:
        predicted = out_of_bag_predictions(sample, grown)
        weights = sample.weights[:, None] * ~np.isnan(predicted + sample.y)
        if np.count_nonzero(weights, axis=0).min() < 2:
            raise InputError(
                "Too few rows are out of any bag. Add rows or trees, or drop oob_score."
            )

        def mean(values: np.ndarray) -> np.ndarray:
            return np.nansum(weights * values, axis=0) / weights.sum(axis=0)

        errors, variances = (
            mean((predicted - sample.y) ** 2),
            mean((sample.y - mean(sample.y)) ** 2),
        )
        self.oob_prediction_ = predicted[:, 0] if self._flat else predicted
        self.oob_rmse_ = np.sqrt(errors)
        self.oob_score_ = float(np.mean(1 - errors / np.where(variances, variances, np.inf)))


class RuleEnsemble(TreeEstimator):
    """A baseline plus at most `max_rules` weighted rules (Eq. 2), which `text()` prints.

    Each node of `n_estimators` trees is a candidate. With `random_depth`, `max_depth` is their mean
    depth. Each of up to `max_iter` steps moves the weights whose gradient is at least
    `gradient_threshold` times the largest, by `learning_rate` of the best length. Folds of
    `validation_fraction` choose the number of steps, and the threshold if several are listed.
    See this module's docstring for the other parameters.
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
            reluctances=(1.0, 2.0),
            every_threshold=True,
        )
        with executor_for(client, "trees") as executor:
            fitted = fit_rules(sample, self._limits(), bagging, descent, seed, groups, executor)
        self.rules_, self.n_iter_ = fitted.rules.rules, max(1, fitted.steps)
        self._keep(fitted.rules)
        return self
