"""Hunt and fill, on simulated structures whose collapse factors are known."""

import math

import numpy as np
import pytest

from quakefit.risk.fragility_methods import Analyses
from quakefit.risk.ida import HuntAndFill, bracket, hunt_and_fill, percentile_curves, quantiles

RULE = HuntAndFill()


def traced(drift, count=1, rule=RULE):
    calls = []

    def analyse(requests):
        calls.append(len(requests))
        return [drift(*request) for request in requests]

    return hunt_and_fill(analyse, [1.0] * count, rule), calls


def softening(capacity):
    def drift(place, factor):
        share = factor / capacity[place]
        return math.inf if share >= 1 else 0.04 * share + 0.04 * share**4

    return drift


def test_collapse_is_bracketed_in_a_quarter_of_an_even_grid():
    capacity = np.random.default_rng(0).lognormal(1, 0.5, 200)
    traces, calls = traced(softening(capacity), len(capacity))
    low, high = np.array(list(map(bracket, traces))).T
    assert (low < capacity).all() and (capacity <= high).all() and (high <= 1.02 * low).all()
    # An even grid needs 50 steps to resolve 2%, even if it knows the answer beforehand.
    assert sum(calls) <= 50 * len(capacity) / 4 and len(calls) <= 13


@pytest.mark.parametrize("capacity", [0.003, 0.9, 700])
def test_a_poor_first_guess_is_recovered_from(capacity):
    (trace,), _ = traced(softening([capacity]))
    assert bracket(trace) == pytest.approx((capacity, capacity), rel=0.02) and len(trace) < 20


def test_a_trace_does_not_depend_on_the_others():
    capacity = [2.0, 5.0, 0.4]
    together, _ = traced(softening(capacity), 3)
    assert together == [traced(softening([each]))[0][0] for each in capacity]


def test_filling_finds_a_collapse_below_a_resurrection():
    def drift(_, factor):
        return math.inf if 2.0 < factor < 2.9 or factor > 6 else 0.01 * factor

    (trace,), _ = traced(drift, rule=HuntAndFill(analyses=20))
    assert bracket(trace) == pytest.approx((2, 2), rel=0.02) and max(trace) > 6


def test_a_failure_is_not_a_collapse():
    (trace,), _ = traced(
        lambda _, factor: math.nan if 1.5 < factor < 4 else softening([9])(0, factor)
    )
    assert bracket(trace) == pytest.approx((9, 9), rel=0.02)
    assert any(map(math.isnan, trace.values()))
    (trace,), _ = traced(lambda _, factor: math.nan if factor > 1.5 else 0.01)
    assert bracket(trace) == (1, math.inf) and len(trace) == 7


def test_the_hunt_ends_at_the_largest_factor():
    (trace,), _ = traced(lambda _, factor: 0.001 * factor, rule=HuntAndFill(max_factor=5))
    assert bracket(trace) == (5, math.inf) and len(trace) == 12


def test_percentiles_follow_the_known_curves():
    capacity = np.random.default_rng(1).lognormal(1, 0.4, 101)
    traces, _ = traced(softening(capacity), len(capacity))
    rows = [(f, d, i, i) for i, trace in enumerate(traces) for f, d in trace.items()]
    shares = np.array([0.2, 0.5, 0.8, 1.0])
    drifts = np.append((0.04 * shares + 0.04 * shares**4)[:3], 0.09)
    curves = percentile_curves(Analyses(*np.array(rows).T), drifts, [0.16, 0.5, 0.84])
    assert curves == pytest.approx(np.outer(np.quantile(capacity, [0.16, 0.5, 0.84]), shares), 0.03)


def test_a_quantile_among_censored_values_is_unknown():
    found = quantiles(np.array([1, 2, 3, np.inf, np.inf]), [0.25, 0.5, 0.6, 0.9])
    assert found == pytest.approx([2, 3, np.nan, np.nan], nan_ok=True)
