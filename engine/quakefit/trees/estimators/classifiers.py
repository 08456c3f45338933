"""Predictive clustering trees and forests for nominal targets."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, MultiOutputMixin
from sklearn.utils import check_array, check_consistent_length

from quakefit.base.errors import InputError
from quakefit.trees.estimators.base import (
    FOREST,
    TreeEstimator,
    checked_weights,
    out_of_bag,
    row_weights,
)
from quakefit.trees.estimators.parameters import NONE, one_of, whole
from quakefit.trees.schema import MOST_CATEGORIES, label_of
from quakefit.trees.targets import decided, spans, votes
from quakefit.trees.tree.error_pruning import c45
from quakefit.trees.tree.growing import grow_tree


class _Classifier(MultiOutputMixin, ClassifierMixin, TreeEstimator):
    _allowed: ClassVar = TreeEstimator._allowed | {"criterion": [one_of("gini", "entropy")]}

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest classes: [row, target], or [row] for one target."""
        values = self._leaf_values(X)
        codes = decided(self._targets, values).astype(int)
        labels = [classes[column] for classes, column in zip(self._classes, codes.T, strict=True)]
        if len({column.dtype.kind for column in labels}) > 1:  # or numbers would become text
            labels = [column.astype(object) for column in labels]
        return labels[0] if len(labels) == 1 else np.column_stack(labels)

    def predict_proba(self, X: Any) -> Any:
        """[row, class], in the order of `classes_`. For several targets, a list of those."""
        return self._by_target(self._leaf_values(X))

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The mean of the targets' accuracies, each over the rows in which it is known."""
        predicted = self.predict(X)
        check_consistent_length(predicted, y)
        true, weights = (
            np.asarray(y, object).reshape(len(predicted), -1),
            row_weights(sample_weight, y),
        )
        pairs = zip(true.T, predicted.reshape(true.shape).T, strict=True)
        scores = [
            np.average(labels[known] == fitted[known], weights=weights[known])
            for labels, fitted in pairs
            if (known := _known(labels)).any()
        ]
        return float(np.mean(scores))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags

    def _by_target(self, values: np.ndarray) -> Any:
        parts = [values[:, span] for span in spans(self._targets)]
        return parts[0] if len(parts) == 1 else parts

    def _coded(self, y: Any) -> tuple[np.ndarray, list[tuple[str, ...]]]:
        if isinstance(y, pd.DataFrame | pd.Series):
            flat, frame = y.ndim == 1, pd.DataFrame(y)
        else:
            y = check_array(y, ensure_2d=False, dtype=None, ensure_all_finite=False, input_name="y")
            flat, frame = (
                y.ndim == 1,
                pd.DataFrame(y, dtype=y.dtype if y.dtype.kind != "U" else object),
            )
        codes, self._classes = np.full(frame.shape, np.nan), []
        for place, (_, column) in enumerate(frame.items()):
            known = _known(column.to_numpy())
            classes, codes[known, place] = _classes(column[known].to_numpy())
            self._classes.append(classes)
        self.classes_ = self._classes[0] if len(self._classes) == 1 else self._classes
        labels = [tuple(map(label_of, classes.tolist())) for classes in self._classes]
        return codes[:, 0] if flat else codes, labels


def _known(labels: np.ndarray) -> np.ndarray:
    known = np.array(pd.notna(labels))
    known[known] = labels[known] != "" if labels.dtype == object else True
    return known


def _classes(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The sorted classes, and each label's code."""
    try:
        classes, codes = np.unique(labels, return_inverse=True)
    except TypeError:
        raise InputError("Unknown label type: y mixes text with numbers. Use one kind.") from None
    if classes.dtype == object and not all(isinstance(label, str) for label in classes):
        classes = np.array(classes.tolist())
    if (
        classes.dtype.kind == "f"
        and not (np.isfinite(classes) & (classes == classes.round())).all()
    ):
        raise InputError(
            "Unknown label type: y is continuous, or holds infinity. For numbers, use "
            "ClusteringTree or ClusteringForest."
        )
    if len(classes) > MOST_CATEGORIES:
        raise InputError(f"y has {len(classes):,} classes, and the limit is {MOST_CATEGORIES:,}.")
    return classes, codes


class ClusteringTreeClassifier(_Classifier):
    """A predictive clustering tree for one nominal target, or for several at once.

    Labels may be text, whole numbers or categories. None, NaN and empty text are missing.
    Parameters that are not listed are those of `ClusteringTree`.

    Parameters
    ----------
    criterion : {"gini", "entropy"}
        What a split reduces. Clus's default is "entropy", which is slower.
    pruning : {"c4.5"}, optional
        By a confidence limit on each leaf's errors, as in Clus.

    Examples
    --------
    >>> spans, modes = [[0.5], [0.8], [2.5], [3.0]], ["shear", "shear", "flexure", "flexure"]
    >>> tree = ClusteringTreeClassifier().fit(spans, modes)
    >>> tree.predict([[0.6]]).tolist(), tree.predict_proba([[0.6]]).tolist()
    (['shear'], [[0.0, 1.0]])
    """

    _allowed: ClassVar = _Classifier._allowed | {
        "pruning": [one_of("c4.5"), NONE],
        "max_leaf_nodes": [whole(1), NONE],
    }

    def __init__(
        self,
        *,
        criterion: str = "gini",
        max_depth: int | None = None,
        min_samples_leaf: float = 2,
        max_features: int | float | str | None = None,
        max_leaf_nodes: int | None = None,
        pruning: str | None = None,
        thresholds: str = "lower",
        cluster_on: Any = "targets",
        categorical_features: Any = None,
        random_state: Any = None,
    ) -> None:
        self.criterion, self.max_depth = criterion, max_depth
        self.min_samples_leaf, self.max_features = min_samples_leaf, max_features
        self.max_leaf_nodes, self.pruning = max_leaf_nodes, pruning
        self.thresholds, self.cluster_on = thresholds, cluster_on
        self.categorical_features, self.random_state = categorical_features, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Grow the tree, and prune it if asked. Sets `classes_`."""
        sample = self._sample(X, y, checked_weights(sample_weight, X))
        tree = grow_tree(sample, self._limits(), self._seed())
        tree = c45(tree, sample, self._targets) if self.pruning else tree
        return self._keep_tree(tree, self.max_leaf_nodes)


class ClusteringForestClassifier(_Classifier):
    """A random forest for one nominal target, or for several at once.

    A probability is the mean of the trees'. Parameters that are not listed are those of
    `ClusteringTreeClassifier` and `ClusteringForest`.

    Parameters
    ----------
    min_samples_leaf : float, default 1
    oob_score : bool, default False
        Sets ``oob_decision_function_``, the out-of-bag probabilities, and ``oob_score_``, the mean
        of the targets' accuracies.

    Examples
    --------
    >>> spans = [[span / 10] for span in range(5, 30)]
    >>> modes = ["shear" if span < 1.5 else "flexure" for (span,) in spans]
    >>> ClusteringForestClassifier(random_state=0).fit(spans, modes).predict([[2.4]]).tolist()
    ['flexure']
    """

    _allowed: ClassVar = _Classifier._allowed | FOREST

    def __init__(
        self,
        n_estimators: int = 100,
        *,
        criterion: str = "gini",
        max_features: int | float | str | None = "log2",
        min_samples_leaf: float = 1,
        max_depth: int | None = None,
        bootstrap: bool = True,
        max_samples: int | float | None = None,
        oob_score: bool = False,
        permutation_importance: bool = False,
        thresholds: str = "middle",
        cluster_on: Any = "targets",
        categorical_features: Any = None,
        random_state: Any = None,
    ) -> None:
        self.n_estimators, self.criterion, self.max_features = n_estimators, criterion, max_features
        self.min_samples_leaf, self.max_depth = min_samples_leaf, max_depth
        self.bootstrap, self.max_samples = bootstrap, max_samples
        self.oob_score, self.permutation_importance = oob_score, permutation_importance
        self.thresholds, self.cluster_on = thresholds, cluster_on
        self.categorical_features, self.random_state = categorical_features, random_state

    def fit(self, X: Any, y: Any, sample_weight: Any = None, *, client: Any = None) -> Self:
        """Trees grow on a Dask `client`, or on the default one. The forest is the same anywhere."""
        sample = self._sample(X, y, checked_weights(sample_weight, X))
        grown = self._grow_forest(sample, client)
        if self.oob_score:
            predicted, weights = out_of_bag(sample, grown)
            right = np.nan_to_num(votes(self._targets, predicted) * sample.y) * weights
            self.oob_decision_function_ = self._by_target(predicted)
            shares = [right[:, s].sum() / weights[:, s.start].sum() for s in spans(self._targets)]
            self.oob_score_ = float(np.mean(shares))
        return self
