"""Fragility fits, on simulated analyses whose truth is known."""

import tracemalloc

import numpy as np
import pytest
from scipy import optimize, stats

import quakefit as qf
from quakefit.risk import capacities
from quakefit.risk.fragility import probabilities

LEVELS = np.array([0.2, 0.4, 0.6, 0.9, 1.3, 2.0])


def scaled_records(seed, records=40, levels=LEVELS):
    """Demand is 1 at a lognormal intensity of median 0.8 and β 0.4. Collapse is at twice that."""
    demand = levels / np.random.default_rng(seed).lognormal(np.log(0.8), 0.4, (records, 1))
    return levels, np.where(demand > 2, np.inf, demand)


def fit(intensity, demand, limit, resamples=40, **options):
    return qf.fit_fragility(intensity, demand, limit, resamples=resamples, **options).iloc[0]


def test_stripes_agree_with_a_plain_probit_fit():
    levels, demand = scaled_records(0)

    def misfit(guess):
        chance = stats.norm.cdf(np.log(levels / guess[0]) / guess[1])
        return -stats.bernoulli.logpmf(demand >= 1, chance).sum()

    plain = optimize.minimize(misfit, [1, 0.5], method="Nelder-Mead", tol=1e-9).x
    assert list(fit(levels, demand, 1)[["median", "beta"]]) == pytest.approx(plain, rel=1e-5)


def test_censored_values_agree_with_scipy():
    values = np.sort(np.random.default_rng(0).normal(3, 2, 60))
    ends = np.floor(values)[:, None] + [0, 1]
    ends[:9, 0], ends[-20:, 1] = -np.inf, np.inf
    expected = stats.norm.fit(stats.CensoredData(interval=ends))
    assert capacities.fit_normal(ends, np.ones((1, 60)))[0] == pytest.approx(expected, 1e-3)


@pytest.mark.parametrize("method", ["stripes", "ida"])
def test_known_curves_are_recovered(method):
    cases = scaled_records(1, 3000, np.geomspace(0.2, 2, 30))
    curves = qf.fit_fragility(*cases, {"a": 1, "b": 1.9}, method=method, resamples=40)
    assert curves.index.tolist() == ["a", "b", "collapse"]
    assert curves["median"].tolist() == pytest.approx([0.8, 1.52, 1.6], rel=0.04)
    assert curves["beta"].tolist() == pytest.approx([0.4] * 3, rel=0.04)


def test_intervals_cover_the_truth_though_a_record_serves_every_stripe():
    curves = [fit(*scaled_records(seed), 1, 200) for seed in range(100)]
    assert 90 <= sum(curve.median_low < 0.8 < curve.median_high for curve in curves) <= 99
    assert sum(curve.beta_low < 0.4 < curve.beta_high for curve in curves) >= 82


def test_a_cloud_counts_its_collapses():
    random = np.random.default_rng(0)
    intensity = random.lognormal(0, 0.8, 20_000)
    demand = 0.01 * intensity**1.2 * random.lognormal(0, 0.36, 20_000)
    plain = fit(intensity, demand, 0.02, method="cloud")
    assert (plain["median"], plain.beta) == pytest.approx((2 ** (1 / 1.2), 0.3), rel=0.02)
    collapsed = random.lognormal(np.log(2), 0.35, 20_000) < intensity
    median = fit(intensity, demand, 0.02, method="cloud", collapsed=collapsed)["median"]
    survives = stats.lognorm.sf(median, [0.35, 0.3], 0, [2, 2 ** (1 / 1.2)]).prod()
    assert survives == pytest.approx(0.5, abs=0.02)


def test_the_default_agrees_with_cases_that_follow_no_line():
    """Demand is elastic, and far below the limit, until a sudden loss of strength."""
    random = np.random.default_rng(0)
    intensity = random.lognormal(np.log(0.1), 0.8, 5000)
    broken = intensity > random.lognormal(np.log(0.09), 0.15, 5000)
    demand = intensity * np.where(broken, 0.4, 0.01)
    assert fit(intensity, demand, 0.002)["median"] == pytest.approx(0.09, rel=0.02)
    line = fit(intensity, demand, 0.002, method="cloud")
    assert line["median"] < 0.075 and "disagrees" in line.note


def test_a_limit_below_yield_has_a_curve_though_the_cases_do_not_overlap():
    curve = fit(LEVELS, np.tile(LEVELS / 100, (10, 1)), 0.005)
    assert curve["median"] == pytest.approx(0.5) and curve.beta < 0.01
    assert (curve.median_low, curve.median_high) == pytest.approx((0.4, 0.6))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["probit", "cloud"])
def test_curves_never_cross_and_collapse_is_its_own(method):
    crossed = 0
    for seed in range(25):
        random = np.random.default_rng(seed)
        x = random.lognormal(0, 0.8, 120)
        demand = np.where(x < 0.6, x, x * random.lognormal(0, 0.6, 120))
        demand[demand > 2] = np.inf
        limits = random.uniform(0.3, 2, 4)
        worst = []
        for ordered in (True, False):
            curves = qf.fit_fragility(
                x, demand, limits, method=method, resamples=40, ordered=ordered
            )
            curves = curves.sort_values("threshold").dropna(subset="median")
            grid = np.geomspace(0.01, 100, 400)[:, None]
            chances = stats.lognorm.cdf(grid, curves["beta"], 0, curves["median"])
            worst.append((np.diff(chances, axis=1).max(), curves.loc["collapse", "beta"]))
            exact = probabilities(grid[:, 0], curves["median"].values, curves["beta"].values)
            assert (np.diff(exact, axis=0) <= 0).all()
        assert worst[0][0] < 0.00135 and worst[0][1] == worst[1][1]
        crossed += worst[1][0] > 0.01
    assert crossed >= 3


def test_failures_are_left_out_and_their_effect_is_bounded():
    levels, demand = scaled_records(2)
    failed = (np.random.default_rng(0).random(demand.shape) < 0.3) & (levels > 0.5)
    curve = fit(levels, np.where(failed, np.nan, demand), 1)
    x = np.broadcast_to(levels, demand.shape)
    assert curve["median"] == pytest.approx(fit(x[~failed], demand[~failed], 1)["median"])
    assert (curve.failed, curve.analyses) == (failed.sum(), (~failed).sum())
    low, high = (fit(levels, np.where(failed, v, demand), 1)["median"] for v in (np.inf, 0))
    assert [curve.median_if_failed_exceed, curve.median_if_failed_do_not] == pytest.approx(
        [low, high]
    )
    assert low < fit(levels, demand, 1)["median"] < high
    assert f"{low / curve['median'] - 1:+.1%} if all exceeded" in curve.note


@pytest.mark.parametrize("method", ["probit", "cloud"])
def test_memory_does_not_grow_with_cases_times_resamples(method):
    random = np.random.default_rng(0)
    x = random.lognormal(0, 0.8, 32_000)
    demand = x * random.lognormal(0, 0.4, len(x))
    fit(x[:100], demand[:100], 1, method=method)
    tracemalloc.start()
    fit(x, demand, 1, 300, method=method)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 8 * len(x) * 300 / 2


def test_rounding_many_cases_leaves_their_interval(monkeypatch):
    random = np.random.default_rng(0)
    x = random.lognormal(0, 0.8, 2000)
    demand, ends = x * random.lognormal(0, 0.4, len(x)), ["median_low", "median_high", "beta_high"]
    rounded = fit(x, demand, 1, 100)[ends].tolist()
    monkeypatch.setattr(capacities, "_MOST_EXACT", 10**9)
    assert rounded == pytest.approx(fit(x, demand, 1, 100)[ends].tolist(), rel=0.003)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["cloud", "stripes", "ida"])
def test_what_the_analyses_cannot_say_is_not_made_up(method):
    levels, demand = scaled_records(0, levels=LEVELS[:2] / 2)
    curves = qf.fit_fragility(levels, demand, 50, method=method)
    assert curves["median"].isna().all() and (curves["note"] == "no analysis reached it").all()
    parted = np.tile([0.1, np.inf], (40, 1))
    assert np.isnan(fit(levels, parted, np.inf, method=method)["median"])
    assert fit(levels, parted * np.nan, 1, method=method).failed == 80


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"intensity": [0, 1, 2]}, "above 0"),
        ({"demand": [1, 2]}, "one shape"),
        ({"demand": [1, -2, 3]}, "magnitudes"),
        ({"limits": {"a": "2%"}}, "must be numbers"),
        ({"recording": [1, 2]}, "each analysis"),
        ({"collapsed": ["no", "no", "yes"]}, "true or false"),
        ({"method": "ida"}, "several intensities"),
        ({"method": "logit"}, "choose from"),
    ],
)
def test_bad_arrays_are_refused(change, message):
    with pytest.raises(qf.InputError, match=message):
        qf.fit_fragility(**{"intensity": [1, 2, 3], "demand": [1, 2, 3], "limits": 2} | change)
