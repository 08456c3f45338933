"""Where a specimen lies among the training specimens: inside them, or outside and why."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from quakefit.trees.schema import Column, category_counts

_MARGIN = 0.05  # of a value, and of the range: the lesser may be past the range unremarked
_FLAT = 1e-3  # a direction with less variance, in standardised descriptors, is a tie between them
_FAR = 1.5  # times the greatest training distance


@dataclass(frozen=True)
class Space:
    columns: Sequence[Column]
    x: np.ndarray  # of the training specimens

    @cached_property
    def _varying(self) -> np.ndarray:
        numeric = category_counts(self.columns) == 0
        return np.flatnonzero(numeric & (np.fmax.reduce(self.x) > np.fmin.reduce(self.x)))

    def _standardised(self, x: np.ndarray) -> np.ndarray:
        own = self.x[:, self._varying]
        return np.nan_to_num((x[:, self._varying] - np.nanmean(own, 0)) / np.nanstd(own, 0))

    def _terms(self, x: np.ndarray) -> np.ndarray:
        """Each descriptor's part of the squared distance, [row, varying column]."""
        own, z = self._standardised(self.x), self._standardised(x)
        covariance, terms = own.T @ own / max(len(own) - 1, 1), np.zeros(z.shape)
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
                for i in np.flatnonzero(own).tolist()
            ]
            for row, own in zip(x, beyond, strict=True)
        ]
        plain, x = Space(self.columns[:given], self.x[:, :given]), x[:, :given]
        far = plain.distances(x) > _FAR * plain.distances(plain.x).max()
        for row, terms in zip(np.flatnonzero(far), plain._terms(x[far]), strict=True):
            names = [self.columns[i].name for i in plain._varying[np.argsort(-terms)[:3]]]
            reasons[row] = reasons[row] or [f"an unusual combination of {', '.join(names)}"]
        return reasons
