"""Conditional spectra, and the selection of whole recordings."""

import itertools

import numpy as np
import pytest

import quakefit as qf
from quakefit.base.units import G
from quakefit.motions.conditional import spectral_correlation

PERIODS = np.geomspace(0.2, 3, 20)
# A made-up scenario with the shape of a large, near earthquake.
MEDIAN = 0.5 * G * np.minimum(1, (0.45 / PERIODS) ** 0.95)
SIGMA = 0.6 + 0.03 * np.log(PERIODS)
TARGET = qf.conditional_spectrum(PERIODS, MEDIAN, SIGMA, period=1, level="0.4 g")
MCE = qf.DesignSpectrum(1.5 * G, 0.9 * G)


@pytest.fixture(scope="module")
def records():
    return qf.load_suite("p695")


def rotated(selection, periods):
    """From the scaled records, as [recording, RotD50 or RotD100, period]."""
    pairs = qf.paired(selection.records)
    return np.array([qf.rotated_spectra(a.acc, b.acc, a.dt, periods) for a, b in pairs])


# From EzGM's implementation of Baker and Jayaram (2008): one or more from each branch.
@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        (0.01, 0.1, 0.895819),
        (0.05, 0.15, 0.915305),
        (0.1, 0.12, 0.965110),
        (0.05, 1, 0.415716),
        (0.3, 0.5, 0.814125),
        (1, 2, 0.749021),
        (0.2, 10, 0.009644),
    ],
)
def test_correlations_match_an_independent_implementation(first, second, expected):
    found = spectral_correlation([first, second], [second, first])
    assert found == pytest.approx(expected, abs=1e-6)


def test_conditioning_is_that_of_a_multivariate_normal():
    at = 11
    prior = spectral_correlation(PERIODS[:, None], PERIODS) * np.outer(SIGMA, SIGMA)
    gain = prior[at] / prior[at, at]
    target = qf.conditional_spectrum(PERIODS, MEDIAN, SIGMA, PERIODS[at], 3 * MEDIAN[at])
    assert target.median == pytest.approx(MEDIAN * 3**gain)
    assert target.covariance == pytest.approx(prior - np.outer(gain, prior[at]), abs=1e-12)


def test_a_spectrum_that_is_conditioned_already_is_kept():
    again = qf.conditional_spectrum(TARGET.periods, TARGET.median, TARGET.sigma, 1)
    assert again.level == pytest.approx(0.4 * G)
    assert again.covariance == pytest.approx(TARGET.covariance)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ((PERIODS, MEDIAN, SIGMA, 1), "Give the Sa at 1 s"),
        ((PERIODS, MEDIAN, SIGMA, 5, 1), "must lie within"),
        ((PERIODS * 5, MEDIAN, SIGMA, 1, 1), "correlations hold from"),
        ((PERIODS, MEDIAN, 100 * SIGMA, 1, 1), "standard deviation of ln Sa"),
        ((PERIODS, MEDIAN, SIGMA, 1, 981), "Check the units"),
        ((TARGET.periods, TARGET.median, TARGET.sigma, 1, "0.8 g"), "conditioned already"),
        ((TARGET.periods, TARGET.median, TARGET.sigma, 2, 1), "Check the conditioning period"),
    ],
)
def test_a_faulty_scenario_is_refused(arguments, message):
    with pytest.raises(qf.InputError, match=message):
        qf.conditional_spectrum(*arguments)


def test_selected_pairs_pass_through_the_level_with_the_targets_mean_and_variance(records):
    selection = qf.select_conditional(records, TARGET, 15, max_factor=3)
    spectra = rotated(selection, TARGET.periods)[:, 0]
    assert spectra[:, TARGET.periods == 1] == pytest.approx(np.full((15, 1), 0.4 * G), rel=1e-5)
    assert selection.factors.max() <= 3
    assert np.log(spectra).mean(axis=0) == pytest.approx(np.log(TARGET.median), abs=0.1)
    assert np.log(spectra).std(axis=0, ddof=1) == pytest.approx(TARGET.sigma, abs=0.1)


def test_a_small_selection_is_the_best_of_all_combinations(records):
    singles = records[:28:2]
    logs = np.log([qf.response_spectrum(r.acc, r.dt, TARGET.periods) for r in singles])
    logs -= logs[:, TARGET.periods == 1] + np.log(TARGET.median / TARGET.level)

    def error(chosen):
        sample = logs[list(chosen)]
        return np.sum(sample.mean(0) ** 2 + 2 * (sample.std(0, ddof=1) - TARGET.sigma) ** 2)

    best = min(itertools.combinations(range(14), 4), key=error)
    selection = qf.select_conditional(singles, TARGET, 4)
    assert selection.recordings == [(singles[index],) for index in best]


@pytest.mark.parametrize("max_factor", [np.inf, 2.2])
def test_an_asce7_suite_just_meets_the_rule_at_periods_that_it_did_not_use(records, max_factor):
    selection = qf.select_asce7(records, MCE, period=[0.8, 1.1], max_factor=max_factor)
    periods = np.geomspace(0.16, 2.2, 337)
    ratios = rotated(selection, periods)[:, 1].mean(axis=0) / MCE(periods)
    assert len(selection.recordings) == 11
    assert selection.factors.max() <= max_factor
    assert 1 - 1e-4 <= min(ratios.min() / 0.9, ratios.mean()) < 1.005


def test_what_cannot_be_selected_is_refused(records):
    for call, message in [
        (lambda: qf.select_asce7(records, MCE, 1, count=7), "11 or more"),
        (lambda: qf.select_asce7(records[:20], MCE, 1), "only 10 recordings"),
        (lambda: qf.select_asce7(records[1:], MCE, 1), "needs pairs"),
        (lambda: qf.select_asce7(records, MCE), "needs the first-mode period"),
        (
            lambda: qf.select_asce7(records, MCE, 1, periods=(0.2, 1.4)),
            "at least from 0.2 s to 1.5",
        ),
        (lambda: qf.select_conditional(records, TARGET, 9, max_factor=0.1), "within max_factor"),
    ]:
        with pytest.raises(qf.InputError, match=message):
            call()
