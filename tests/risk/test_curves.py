"""Fragility fits, on simulated analyses whose truth is known."""

import numpy as np
import pytest
from scipy import optimize, stats

from quakefit.risk.capacities import fit_normal
from quakefit.risk.fragility import Analyses, fit_fragility
from quakefit.risk.measures import measure_figures

LEVELS = np.array([0.2, 0.4, 0.6, 0.9, 1.3, 2.0])


def scaled_records(seed, records=40, levels=LEVELS):
    """Demand is 1 at a lognormal intensity of median 0.8 and β 0.4. Collapse is at twice that."""
    capacity = np.random.default_rng(seed).lognormal(np.log(0.8), 0.4, records)
    record, intensity = np.repeat(np.arange(records), len(levels)), np.tile(levels, records)
    demand = intensity / capacity[record]
    return Analyses(intensity, np.where(demand > 2, np.inf, demand), record, record)


def test_stripes_agree_with_a_plain_probit_fit():
    cases = scaled_records(0)

    def misfit(guess):
        chance = stats.norm.cdf(np.log(cases.intensity / guess[0]) / guess[1])
        return -stats.bernoulli.logpmf(cases.demand >= 1, chance).sum()

    plain = optimize.minimize(misfit, [1, 0.5], method="Nelder-Mead", tol=1e-9).x
    assert fit_fragility(cases, 1, "stripes", 50, 0)[:2] == pytest.approx(plain, rel=1e-5)


def test_censored_values_agree_with_scipy():
    values = np.sort(np.random.default_rng(0).normal(3, 2, 60))
    low, high = np.floor(values), np.floor(values) + 1
    low[:9], high[-20:] = -np.inf, np.inf
    data = stats.CensoredData(interval=np.column_stack([low, high]))
    assert fit_normal(low, high, np.ones((1, 60)))[0] == pytest.approx(stats.norm.fit(data), 1e-3)


@pytest.mark.parametrize("method", ["stripes", "ida"])
@pytest.mark.parametrize(("limit", "median"), [(1, 0.8), (1.9, 1.52), (np.inf, 1.6)])
def test_known_curves_are_recovered(method, limit, median):
    curve = fit_fragility(scaled_records(1, 3000, np.geomspace(0.2, 2, 30)), limit, method, 40, 0)
    assert (curve.median, curve.beta) == pytest.approx((median, 0.4), rel=0.04)


def test_intervals_cover_the_truth_though_a_record_serves_every_stripe():
    curves = [fit_fragility(scaled_records(seed), 1, "stripes", 200, 0) for seed in range(100)]
    assert 88 <= sum(curve.median_low < 0.8 < curve.median_high for curve in curves) <= 99
    assert sum(curve.beta_low < 0.4 < curve.beta_high for curve in curves) >= 82


def test_a_cloud_counts_its_collapses():
    random, rows = np.random.default_rng(0), np.arange(20_000)
    intensity = random.lognormal(0, 0.8, len(rows))
    demand = 0.01 * intensity**1.2 * random.lognormal(0, 0.36, len(rows))
    plain = fit_fragility(Analyses(intensity, demand, rows, rows), 0.02, "cloud", 40, 0)
    assert plain[:2] == pytest.approx((2 ** (1 / 1.2), 0.3), rel=0.02)
    demand[random.lognormal(np.log(2), 0.35, len(rows)) < intensity] = np.inf

    def survives(level):
        return stats.lognorm.sf(level, 0.35, 0, 2) * stats.lognorm.sf(level, 0.3, 0, 2 ** (1 / 1.2))

    curve = fit_fragility(Analyses(intensity, demand, rows, rows), 0.02, "cloud", 40, 0)
    assert survives(curve.median) == pytest.approx(0.5, abs=0.02)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("method", ["cloud", "stripes", "ida"])
def test_what_the_analyses_cannot_say_is_not_made_up(method):
    cases = scaled_records(0, levels=LEVELS[:2] / 2)
    for limit in (50, np.inf):
        curve = fit_fragility(cases, limit, method, 40, 0)
        assert np.isnan(curve.median) and curve.note == "no analysis reached it"
    parted = cases._replace(demand=np.where(cases.intensity > 0.15, np.inf, 0.1))
    assert np.isnan(fit_fragility(parted, np.inf, method, 40, 0).median)


def test_efficiency_and_sufficiency():
    def figures(seed, effect):
        random, recording = np.random.default_rng(seed), np.tile(np.arange(40), 10)
        structure, measure = np.repeat(np.arange(10), 40), random.lognormal(0, 1, 40)[recording]
        magnitude, noise = (
            random.normal(7, 0.5, 40)[recording],
            random.normal(0, 0.3, 40)[recording],
        )
        demand = structure + 1.1 * np.log(measure) + effect * magnitude + noise
        return measure_figures(measure, demand, structure, recording, {"magnitude": magnitude})

    sufficient = [figures(seed, 0) for seed in range(200)]
    assert np.mean([own["efficiency"] for own in sufficient]) == pytest.approx(0.3, rel=0.03)
    assert np.mean([own["slope"] for own in sufficient]) == pytest.approx(1.1, rel=0.02)
    assert 2 <= sum(own["p_magnitude"] < 0.05 for own in sufficient) <= 20
    assert figures(0, 0.8)["p_magnitude"] < 0.001
