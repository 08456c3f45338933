"""Incremental dynamic analysis by hunt and fill (Vamvatsikos and Cornell 2004).

A trace is one structure under one record, as peak storey drift by scale factor: infinite for a
collapse, and NaN for an analysis that failed. The next factors depend on the trace alone, so
neither batches nor restarts can change a result.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from quakefit.risk.fragility_methods import Analyses, capacities

Trace = dict[float, float]
Request = tuple[int, float]  # a trace's place, and a factor

_LEAST_STEP = 1.36  # of the hunt: four bisections take it to 2%
_LARGEST_STEP = 30.0
_PEAK_OVER_SD = 1.5  # a typical peak storey drift, over Sd / height
_SMALLEST_FACTOR = 1e-4
_MOST_FAILURES = 6  # in one trace, after which its bracket stays as wide as it is


@dataclass(frozen=True)
class HuntAndFill:
    tolerance: float = 0.02  # of the collapse factor
    analyses: int = 12  # for each trace: what the hunt leaves of them fills its gaps
    collapse_drift: float = 0.10
    max_factor: float = 1000.0

    def first_factor(self, sa: float, period: float, height: float) -> float:
        """What would take an elastic structure to a fifth of the collapse drift, from the record's
        Sa (m/s²) at its period (s) and its height (m)."""
        drift = _PEAK_OVER_SD * sa * (period / (2 * math.pi)) ** 2 / height
        return min(_rounded(self.collapse_drift / 5 / drift, 3), self.max_factor)

    def next_factors(self, trace: Trace, first: float = 1.0) -> list[float]:
        """Those that can run side by side. There are none when the trace is complete."""
        if not trace:
            return [first]
        if sum(map(math.isnan, trace.values())) >= _MOST_FAILURES:
            return []
        low, high = bracket(trace)
        if high == math.inf and (top := max(trace)) < self.max_factor:
            return [min(_rounded(top * self._step(trace.get(low, math.nan))), self.max_factor)]
        if low == 0:
            least = min(trace)
            return [_rounded(least / 2)] if least > _SMALLEST_FACTOR else []
        if low * (1 + self.tolerance) < high < math.inf:
            # Failed analyses may lie within the bracket, and are not tried again.
            inside = sorted(factor for factor in trace if low <= factor <= high)
            start, end = max(pairwise(inside), key=lambda ends: ends[1] / ends[0])
            return [_rounded(math.sqrt(start * end))]
        return self._fill(trace, low)

    def _step(self, drift: float) -> float:
        """Half of the way to the collapse drift, in logarithms, if drift grows in proportion."""
        if not drift > 0:
            return 2.0
        return min(max(math.sqrt(self.collapse_drift / drift), _LEAST_STEP), _LARGEST_STEP)

    def _fill(self, trace: Trace, highest: float) -> list[float]:
        """Halve the widest gaps below collapse. Width is measured in √factor: even gaps would
        leave the low limits, which are reached early, between too few points."""
        roots = sorted(math.sqrt(factor) for factor in trace if factor <= highest)
        factors = []
        for _ in range(self.analyses - len(trace)):
            # Below the first point the curve is nearly straight, so that gap counts for less.
            gaps = pairwise([roots[0] / 2, *roots])
            start, end = max(gaps, key=lambda ends: ends[1] - ends[0])
            roots = sorted([*roots, middle := (start + end) / 2])
            factors.append(_rounded(middle**2))
        return [factor for factor in dict.fromkeys(factors) if factor not in trace]


def _rounded(factor: float, digits: int = 5) -> float:
    """So that a factor can be reported in full, and is the same on every processor."""
    return float(f"{factor:.{digits}g}")


def bracket(trace: Trace) -> tuple[float, float]:
    """The least factor that collapsed (or infinity), after the greatest below it that did not (or
    0). A structure that stands again at a higher factor has still collapsed at the lower one."""
    high = min((factor for factor, drift in trace.items() if drift == math.inf), default=math.inf)
    standing = (factor for factor, drift in trace.items() if factor < high and drift < math.inf)
    return max(standing, default=0.0), high


def hunt_and_fill(
    analyse: Callable[[list[Request]], Iterable[float]], first: Sequence[float], rule: HuntAndFill
) -> list[Trace]:
    """A trace from each `first` factor. Each call of `analyse` has the next analyses of all of
    them, which keeps a solver's lanes full, and gives a drift for each."""
    traces: list[Trace] = [{} for _ in first]
    active: Iterable[int] = range(len(traces))
    while requests := [(i, f) for i in active for f in rule.next_factors(traces[i], first[i])]:
        for (place, factor), drift in zip(requests, analyse(requests), strict=True):
            traces[place][factor] = drift
        active = dict.fromkeys(place for place, _ in requests)
    return traces


def percentile_curves(cases: Analyses, demands: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """[share, demand]: the intensity by which that share of the traces has reached each demand.
    It is NaN where too few did."""
    curves = []
    for demand in demands:
        low, high, _ = capacities(cases, demand)
        curves.append(quantiles((low + high) / 2, shares))
    return np.array(curves).T


def quantiles(values: np.ndarray, shares: Sequence[float]) -> np.ndarray:
    """Of values that are infinite where right-censored; NaN if a quantile falls among those."""
    huge = 1e300
    found = np.quantile(np.minimum(values, huge), shares)
    return np.where(found > values[np.isfinite(values)].max(initial=0), np.nan, found)
