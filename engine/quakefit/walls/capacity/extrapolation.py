"""Where a specimen lies among the training specimens: inside them, or outside and why.

`Domain` judges walls on their dimensionless descriptors. `Space` judges any table on its columns.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.saved import NUMBER, array, damaged, mapping, record
from quakefit.trees.schema import Column, category_counts

_MARGIN = 0.05  # of a value, and of the range: the lesser may be past the range unremarked
_FLAT = 1e-3  # a direction with less variance, in standardised descriptors, is a tie between them
_FAR = 1.5  # times the greatest training distance
# A wall's distance is in the logarithms of these, each after adding a little so that 0 has one.
_AXES = {
    "shear_span_ratio": 0.0,
    "axial_load_ratio": 0.2,
    "boundary_steel_index": 0.002,
    "web_vertical_index": 0.02,
    "web_horizontal_index": 0.02,
    "gross_over_web_area": 0.0,
}
_BOUNDED = (*_AXES, "fc_MPa", "yield_strain", "length_over_thickness")
_BEYOND = 1.5  # times the end of a descriptor's training range
_LEAST_SPREAD = 0.05  # of a logarithm, so that one which never varied is not infinitely strict
_INSIDE = 0.92  # of the walls of held-out groups
_LEAST_LIMIT = 4.1  # the 99% point of the distance, for six normal descriptors
_FLAGGED_WIDENING, _MOST_WIDENING = 1.25, 2.5


class Domain(NamedTuple):
    """Where the training walls lie, as summary statistics that hold none of them."""

    centre: np.ndarray  # [axis]
    covariance: np.ndarray
    limit: float  # the distance past which a wall is extrapolating
    quantiles: np.ndarray  # of the training walls' distances
    ranges: dict[str, np.ndarray]  # the least and greatest of a descriptor

    @classmethod
    def fitted(
        cls, numbers: Mapping[str, np.ndarray], plain: Sequence[str], folds: np.ndarray
    ) -> tuple["Domain", np.ndarray]:
        """Also gives each wall's distance from the other folds. `plain` names the table's other
        numeric descriptors among `numbers`."""
        logs, held_out = _logs(numbers), np.empty(len(folds))
        for rows in (folds == fold for fold in np.unique(folds)):
            held_out[rows] = _mahalanobis(logs[rows], *_moments(logs[~rows]))
        centre, covariance = _moments(logs)
        limit = max(round(float(np.quantile(held_out, _INSIDE)), 2), _LEAST_LIMIT)
        quantiles = np.quantile(_mahalanobis(logs, centre, covariance), np.linspace(0, 1, 41))
        ranges = {
            name: np.array([float(f"{end(numbers[name]):.3g}") for end in (np.nanmin, np.nanmax)])
            for name in (*_BOUNDED, *plain)
        }
        return cls(centre, covariance, limit, quantiles.round(2), ranges), held_out

    def distances(self, numbers: Mapping[str, np.ndarray]) -> np.ndarray:
        """Mahalanobis distances from the training walls."""
        return _mahalanobis(_logs(numbers), self.centre, self.covariance).round(9)

    def outside(self, numbers: Mapping[str, np.ndarray]) -> list[list[str]]:
        """For each wall, what puts it outside the training walls. Nothing if it is inside."""
        deviations = _logs(numbers) - self.centre
        reasons: list[list[str]] = [[] for _ in deviations]
        for name, (low, high) in self.ranges.items():
            values, shift = numbers[name], _AXES.get(name, 0.0)
            least, most = (low + shift) / _BEYOND - shift, (high + shift) * _BEYOND - shift
            if name not in _BOUNDED:  # a plain descriptor's zero may mean nothing
                slack = _MARGIN * (high - low) + 0.005 * max(abs(low), abs(high))
                least, most = low - slack, high + slack
            for row in np.flatnonzero((values < least) | (values > most)).tolist():
                reasons[row].append(f"{name} {values[row]:.4g} (trained on {low:g} to {high:g})")
        parts = deviations * np.linalg.solve(self.covariance, deviations.T).T
        for row in np.flatnonzero(self.distances(numbers) > self.limit).tolist():
            names = ", ".join(np.array(list(_AXES))[np.argsort(-parts[row])[:2]])
            reasons[row] = reasons[row] or [f"an unusual combination of {names}"]
        return reasons

    def widenings(self, distances: np.ndarray, flagged: np.ndarray | bool = False) -> np.ndarray:
        """The factor on each wall's band. It starts to grow a little inside the limit."""
        least = np.where(flagged, _FLAGGED_WIDENING, 1.0)
        return (_FLAGGED_WIDENING * distances / self.limit).clip(least, _MOST_WIDENING)

    def to_dict(self) -> dict[str, Any]:
        arrays = {
            name: getattr(self, name).tolist() for name in ("centre", "covariance", "quantiles")
        }
        ranges = {name: ends.tolist() for name, ends in self.ranges.items()}
        return arrays | {"limit": self.limit, "ranges": ranges}

    @classmethod
    def from_dict(cls, checked: Mapping[str, Any], names: Sequence[str]) -> "Domain":
        domain = cls(*(checked[name] for name in cls._fields))
        definite = np.linalg.eigvalsh(domain.covariance + domain.covariance.T).min() > 0
        if not (definite and domain.limit > 0 and set(domain.ranges) <= set(names)):
            raise damaged('its "domain" does not suit its descriptors')
        return domain


DOMAIN_SCHEMA = record(
    centre=array(len(_AXES)),
    covariance=array(len(_AXES), len(_AXES)),
    limit=NUMBER,
    quantiles=array(41),
    ranges=mapping(array(2)),
)


def _logs(numbers: Mapping[str, np.ndarray]) -> np.ndarray:
    shifted = np.column_stack([numbers[name] + shift for name, shift in _AXES.items()])
    return np.log(shifted.clip(1e-3))


def _moments(logs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    covariance = np.cov(logs.T, bias=True) + _LEAST_SPREAD**2 * np.eye(logs.shape[1])
    return logs.mean(axis=0).round(6), covariance.round(6)


def _mahalanobis(logs: np.ndarray, centre: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    return np.sqrt(((logs - centre) * np.linalg.solve(covariance, (logs - centre).T).T).sum(axis=1))


@dataclass(frozen=True)
class Space:
    """The training specimens themselves, in a table's own columns."""

    columns: Sequence[Column]
    x: np.ndarray  # of the training specimens

    @cached_property
    def _varying(self) -> np.ndarray:
        numeric = category_counts(self.columns) == 0
        return np.flatnonzero(numeric & (np.fmax.reduce(self.x) > np.fmin.reduce(self.x)))

    def _standardised(self, x: np.ndarray) -> np.ndarray:
        trained = self.x[:, self._varying]
        return np.nan_to_num((x[:, self._varying] - np.nanmean(trained, 0)) / np.nanstd(trained, 0))

    def _terms(self, x: np.ndarray) -> np.ndarray:
        """Each descriptor's part of the squared distance, [row, varying column]."""
        trained, z = self._standardised(self.x), self._standardised(x)
        covariance, terms = trained.T @ trained / max(len(trained) - 1, 1), np.zeros(z.shape)
        patterns, places = np.unique(~np.isnan(x[:, self._varying]), axis=0, return_inverse=True)
        for index, known in enumerate(patterns):
            variances, axes = np.linalg.eigh(covariance[np.ix_(known, known)])
            cells, kept = np.ix_(places == index, known), variances > _FLAT
            terms[cells] = z[cells] * (z[cells] @ axes[:, kept] / variances[kept] @ axes[:, kept].T)
        return terms

    def distances(self, x: np.ndarray) -> np.ndarray:
        """Mahalanobis distances (Eq. 9). Constant and tied descriptors make the covariance
        singular, so it is inverted only in the directions in which the specimens vary. A row is
        measured on the values that it has."""
        return np.sqrt(self._terms(x).sum(axis=1).clip(0)).round(9)

    def outside(self, x: np.ndarray, derived: int = 0) -> list[list[str]]:
        """For each row, what puts it outside the training specimens. Nothing if it is inside. The
        last `derived` columns follow from the others, and are named only if those are in range."""
        low, high = np.fmin.reduce(self.x), np.fmax.reduce(self.x)
        slack = [
            np.minimum(_MARGIN * abs(end), np.where(high > low, _MARGIN * (high - low), np.inf))
            for end in (low, high)
        ]
        numeric = category_counts(self.columns) == 0
        beyond = numeric & ((x < low - slack[0] - 1e-9) | (x > high + slack[1] + 1e-9))
        given = len(self.columns) - derived
        beyond[beyond[:, :given].any(axis=1), given:] = False
        reasons = [
            [
                f"{self.columns[i].name} {row[i]:.4g} (trained on {low[i]:.4g} to {high[i]:.4g})"
                for i in np.flatnonzero(cells).tolist()
            ]
            for row, cells in zip(x, beyond, strict=True)
        ]
        plain, x = Space(self.columns[:given], self.x[:, :given]), x[:, :given]
        far = plain.distances(x) > _FAR * plain.distances(plain.x).max()
        for row, terms in zip(np.flatnonzero(far), plain._terms(x[far]), strict=True):
            names = [self.columns[i].name for i in plain._varying[np.argsort(-terms)[:3]]]
            reasons[row] = reasons[row] or [f"an unusual combination of {', '.join(names)}"]
        return reasons
