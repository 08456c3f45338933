"""A wall's likely failure mode: a multinomial logistic regression on its mechanics."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.saved import TEXT, array, check_shape, listed, record

_FEWEST = 10  # labelled walls
_TERMS = 4


class FailureModes(NamedTuple):
    labels: tuple[str, ...]
    weights: np.ndarray  # [1 + term, label]

    def probabilities(self, numbers: Mapping[str, np.ndarray]) -> np.ndarray:
        """[wall, label], from the walls' dimensionless descriptors."""
        scores = self.weights[0] + _terms(numbers) @ self.weights[1:]
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def likeliest(self, numbers: Mapping[str, np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
        """Each wall's label, and its probability."""
        probabilities = self.probabilities(numbers)
        return np.array(self.labels, object)[probabilities.argmax(axis=1)], probabilities.max(
            axis=1
        )

    def to_dict(self) -> dict[str, Any]:
        return {"labels": list(self.labels), "weights": self.weights.tolist()}

    @classmethod
    def from_dict(cls, checked: Mapping[str, Any]) -> "FailureModes":
        labels = tuple(checked["labels"])
        return cls(labels, check_shape(checked, "weights", (1 + _TERMS, len(labels))))


SCHEMA = record(labels=listed(TEXT, least=2), weights=array(None, None))


def fit_failure_modes(numbers: Mapping[str, np.ndarray], labels: np.ndarray) -> FailureModes | None:
    """An empty label is unknown. None if too few are known, or all are alike."""
    known = labels != ""
    if known.sum() < _FEWEST or len(set(labels[known])) < 2:
        return None
    from sklearn.linear_model import LogisticRegression

    terms = _terms(numbers)[known]
    centre, spread = terms.mean(axis=0), terms.std(axis=0).clip(0.05)
    fitted = LogisticRegression(C=0.3, tol=1e-8, max_iter=1000)
    fitted.fit((terms - centre) / spread, labels[known])
    slopes = fitted.coef_.T / spread[:, None]
    weights = np.vstack([fitted.intercept_ - centre @ slopes, slopes])
    if len(fitted.classes_) == 2:
        weights = np.hstack([0 * weights, weights])
    return FailureModes(tuple(fitted.classes_), weights.round(5))


def _terms(numbers: Mapping[str, np.ndarray]) -> np.ndarray:
    ratios = ("flexure_over_shear", "shear_span_ratio", "shear_stress_ratio")
    confinement = np.sqrt(numbers["confinement"].clip(0, 0.5))
    return np.column_stack([*(np.log(numbers[name]) for name in ratios), confinement])
