"""Measures at a fixed period, by name and on plain arrays."""

import numpy as np
import pytest

import quakefit as qf
from quakefit.base.units import G
from quakefit.motions.intensities import Intensity, parse_intensity

ACC, OTHER = np.random.default_rng(8).normal(size=(2, 1500))


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["PGA", " pga "], Intensity("pga")),
        (["Sa(0.3 s)", "SA(0.3)", "sa (300 ms)", "PSA(T=0.3s)", "Sa(3e-1)"], Intensity("sa", 0.3)),
        (["AvgSa(0.7 s)", "avg_sa(0.7)", "Sa_avg(0.7)"], Intensity("avg_sa", 0.7)),
        (
            ["AvgSa(0.1 s, 1.5 s)", "AvgSA(0.1-1.5 s)", "avgsa(0.1,1.5)", "AvgSa(0.1 s to 1.5 s)"],
            Intensity("avg_sa", band=(0.1, 1.5)),
        ),
        (["RotD100(2)"], Intensity("rotd100", 2)),
        (["Arias", "ia"], Intensity("ia")),
        (["housner"], Intensity("housner")),
    ],
)
def test_a_name_is_read_in_its_usual_spellings_and_from_its_label(texts, expected):
    assert {parse_intensity(text) for text in [*texts, expected.label]} == {expected}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("Sa", "needs a period"),
        ("Sa(T1)", "not a period"),
        ("Sa(0)", "must be from"),
        ("Sa(1 m)", "not a period"),
        ("AvgSa(1,5)", "not a period"),  # one period with a decimal comma, or two
        ("Sa(0.2, 1)", "only AvgSa"),
        ("AvgSa(2 s, 1 s)", "the shorter first"),
        ("PGA(1 s)", "has no period"),
        ("MMI", "not a measure"),
        (0.3, "not a measure"),
    ],
)
def test_a_faulty_name_is_refused(text, message):
    with pytest.raises(qf.InputError, match=message):
        parse_intensity(text)


def test_avg_sa_over_a_band_is_the_geometric_mean_of_a_dense_spectrum():
    record = qf.load_suite("p695-far")[0]
    dense = qf.response_spectrum(record.acc, record.dt, np.linspace(0.1, 1.5, 1000))
    found = qf.measure(record.acc, record.dt, "AvgSa(0.1 s, 1.5 s)")
    assert found == pytest.approx(np.exp(np.log(dense).mean()), rel=0.003)
    assert qf.measure(ACC, 0.01, "AvgSa(0.1, 1.5)") == pytest.approx(
        qf.measure(ACC, 0.01, "AvgSa(0.5)")
    )


def test_measures_of_a_sine_match_their_closed_forms():
    found = qf.measures(2 * np.sin(2 * np.pi * np.arange(4001) / 1000), 0.001)
    expected = {"pga": 2, "pgv": 2 / np.pi, "ia": np.pi / (2 * G) * 8, "cav": 16 / np.pi}
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-4)
    assert "sa_t" not in found
    assert qf.measures(ACC, 0.01, 0.5)["sa_t"] == qf.response_spectrum(ACC, 0.01, 0.5)


@pytest.mark.parametrize("name", ["Sa(1 s)", "Ia", "Ic", "RotD50(1 s)", "AvgSa(0.2 s, 1 s)"])
def test_a_scale_factor_brings_a_pair_to_its_level(name):
    pair = np.array([ACC, OTHER])
    assert qf.measure(qf.scale_factor(pair, 0.01, name, 3) * pair, 0.01, name) == pytest.approx(3)


def test_a_level_may_have_a_unit():
    assert qf.scale_factor([0, -2, 1], 0.01, "PGA", "0.4 g") == pytest.approx(0.2 * G)
    with pytest.raises(qf.InputError, match="needs both horizontal components"):
        qf.scale_factor(ACC, 0.01, "RotD50(1 s)", 1)


def test_pairs_are_the_horizontals_of_a_recording_at_one_length():
    north, east = qf.Record("N", ACC, 0.01, "A"), qf.Record("E", OTHER[:900], 0.01, "A")
    up, alone = qf.Record("U", ACC, 0.01, "A", vertical=True), qf.Record("B", ACC, 0.01)
    ((first, second),) = qf.paired([north, up, east])
    assert (first.name, second.name) == ("N", "E")
    np.testing.assert_array_equal(second.acc, np.r_[OTHER[:900], np.zeros(600)])
    with pytest.raises(qf.InputError, match="the recording B has 1 horizontal channel"):
        qf.paired([north, alone, east])
