"""The univariate F-test that the paper's Table II sets beside the evolutionary correlation."""

import math

import numpy as np
from scipy import special

from quakefit.formulas.scores import standardised

BINS = 10


def f_test_score(feature: np.ndarray, target: np.ndarray) -> float:
    """−ln p for the hypothesis that the target's mean is the same in each decile of the feature.

    A feature with no more than ten values gets a bin for each. Rows are taken as independent.
    """
    values, bins = np.unique(feature, return_inverse=True)
    if len(values) > BINS:
        edges = np.quantile(feature, np.arange(1, BINS) / BINS)
        _, bins = np.unique(np.searchsorted(edges, feature), return_inverse=True)
    counts, scaled = np.bincount(bins), standardised(target)
    between, within = len(counts) - 1, len(target) - len(counts)
    if not (between and within and scaled.any()):
        return 0.0
    unexplained = np.mean(np.square(scaled - (np.bincount(bins, scaled) / counts)[bins]))
    share = float(np.clip(unexplained, np.finfo(float).eps, 1.0))
    return abs(_ln_incomplete_beta(within / 2, between / 2, share))


def _ln_incomplete_beta(a: float, b: float, x: float) -> float:
    """ln Iₓ(a, b), which goes on where Iₓ itself underflows."""
    if (p := special.betainc(a, b, x)) > 1e-200:
        return math.log(p)
    # Iₓ = xᵃ(1 − x)ᵇ/(a·B(a, b)) · ₂F₁(a + b, 1; a + 1; x), whose terms fall off about as xᵏ.
    k = np.arange(math.ceil(-60 / math.log(x)) + 10)
    series = 1 + np.cumprod(x * (a + b + k) / (a + 1 + k)).sum()
    return a * math.log(x) + b * math.log1p(-x) + math.log(series / a) - special.betaln(a, b)
