import numpy as np
import pandas as pd
import pytest

from naive import motions as naive
from quakefit import InputError, read_records, response_spectrum
from quakefit.base.units import G
from quakefit.motions.measures import MEASURES, intensity_measures
from quakefit.motions.record import Record
from quakefit.motions.suites import load_suite


def record_of(acc, dt=0.01):
    return Record("made up", acc, dt, "made up")


def raw_measures(record, period=1.0, damping=0.05):
    raw, _ = intensity_measures([record], [period], [1], damping)
    return {key: values.item() for key, values in raw.items()}


def test_all_14_measures_of_a_constant_acceleration_have_their_closed_forms():
    a, seconds, period, height = 2.0, 10, 0.8, 16.0
    omega, v = 2 * np.pi / period, a * seconds
    raw_and_factor = {
        "sa_t": (2 * a, 1 / G),
        "sa_2t": (2 * a, 1 / G),
        "sv": (2 * a / omega, period / height),
        "sd": (2 * a / omega**2, 1 / height),
        "pga": (a, 1 / G),
        "pgv": (v, period / height),
        "pgd": (v * seconds / 2, 1 / height),
        "cav": (v, period / height),
        "cad": (v * seconds / 2, 1 / height),
        "ia": (np.pi / (2 * G) * a**2 * seconds, period / height),
        "iv": (v * seconds / 3, 1 / height),
        "a_rms": (a, 1 / G),
        "ic": (a**1.5 * (0.9 * seconds) ** 0.5, period**2.5 / height**1.5),
        "t_d": (0.9 * seconds, 1),
    }
    raw, scaled = intensity_measures([record_of(np.full(1001, -a))], [period], [height], damping=0)
    assert list(raw_and_factor) == [key for key, measure in MEASURES.items() if measure.papers]
    for key, (value, factor) in raw_and_factor.items():
        assert raw[key].item() == pytest.approx(value, rel=1e-6), key
        assert scaled[key].item() == pytest.approx(value * factor, rel=1e-6), key


def test_a_cosine_separates_peaks_from_sums():
    omega, seconds = 2 * np.pi, 20
    found = raw_measures(record_of(np.cos(omega * np.linspace(0, seconds, 20_001)), 0.001))
    expected = {
        "pgv": 1 / omega,
        "pgd": 2 / omega**2,
        "cav": 2 / np.pi * seconds,
        "cad": 2 / np.pi * seconds / omega,
        "iv": seconds / (2 * omega),
        "a_rms": 0.5**0.5,
    }
    assert {key: found[key] for key in expected} == pytest.approx(expected, rel=1e-4)


def test_every_structure_and_record_equals_the_plain_twin():
    random = np.random.default_rng(1)
    records = [
        record_of(random.normal(size=npts) * np.hanning(npts), dt)
        for npts, dt in [(300, 0.02), (451, 0.005), (200, 0.01)]
    ]
    periods = [0.08, 1.1]
    raw, scaled = intensity_measures(records, periods, [10, 30], damping=0.02)
    for row, period in enumerate(periods):
        for column, record in enumerate(records):
            found = {
                key: values[row, column] for key, values in raw.items() if MEASURES[key].papers
            }
            assert found == pytest.approx(naive.measures(record.acc, record.dt, period, 0.02))
    np.testing.assert_allclose(scaled["pgv"], raw["pgv"] * [[0.08 / 10], [1.1 / 30]])


@pytest.mark.parametrize("record", load_suite("p695-far")[::11], ids=lambda record: record.name)
def test_the_further_measures_follow_their_definitions(record):
    periods = [1.0, 0.137, 2.9, 1.0]
    raw, _ = intensity_measures([record], periods, [1] * 4)
    for row, period in enumerate(periods):
        spectrum = response_spectrum(record.acc, record.dt, np.linspace(0.2, 3, 500) * period)
        assert raw["avg_sa"][row, 0] == pytest.approx(np.exp(np.log(spectrum).mean()), rel=5e-3)
        assert raw["fiv3"][row, 0] == pytest.approx(naive.fiv3(record.acc, record.dt, period))
    fine = np.linspace(0.1, 2.5, 500)
    velocities = response_spectrum(record.acc, record.dt, fine) * fine / (2 * np.pi)
    assert raw["housner"][:, 0] == pytest.approx(2.4 * velocities.mean(), rel=5e-3)


def test_fiv3_of_short_noise_equals_the_plain_twin():
    random = np.random.default_rng(4)
    for period in [0.1, 1.0, 5.0, *random.uniform(0.05, 2, 60)]:
        acc = random.normal(size=150)
        found = raw_measures(record_of(acc), period)["fiv3"]
        assert found == pytest.approx(naive.fiv3(acc, 0.01, period)), period


def test_a_measure_depends_on_no_other_structure_and_grows_by_its_power():
    acc = np.random.default_rng(5).normal(size=800)
    together, _ = intensity_measures([record_of(3 * acc)], [0.02, 0.8, 9], [1, 1, 1])
    for key, value in raw_measures(record_of(acc), 0.8).items():
        assert together[key][1, 0] == pytest.approx(value * 3 ** MEASURES[key].power), key


def test_a_motionless_record_measures_zero():
    assert set(raw_measures(record_of(np.zeros(50))).values()) == {0}


@pytest.mark.parametrize(
    ("periods", "heights"), [([1, 2], [10]), (1, 10), ([0], [10]), ([1], [-1]), ([np.inf], [1])]
)
def test_bad_structures_are_refused(periods, heights):
    with pytest.raises(InputError):
        intensity_measures([record_of([0, 1])], periods, heights)


def test_arias_intensity_and_duration_match_peers_to_the_printed_digit(shared_data):
    folder = shared_data / "spectra" / "peer_search"
    for row in pd.read_csv(folder / "arias_duration.csv").itertuples():
        records = read_records(folder / row.h1) + read_records(folder / row.h2)
        raw, _ = intensity_measures(records, [1], [1])
        assert raw["ia"].max() == pytest.approx(row.peer_arias_m_s, abs=0.06)
        assert raw["t_d"].max() == pytest.approx(row.peer_d595_s, abs=0.06)


def test_peaks_match_peers_velocities_and_displacements(shared_data):
    paths = list((shared_data / "spectra" / "peer_vt2_dt2").glob("*.AT2"))
    assert paths
    for path in paths:
        found = raw_measures(*read_records(path))
        for key, suffix in [("pgv", ".VT2"), ("pgd", ".DT2")]:
            centimetres = path.with_suffix(suffix).read_text().split("\n", 4)[4].split()
            peak = np.abs(np.array(centimetres, dtype=float)).max() / 100
            assert found[key] == pytest.approx(peak, rel=5e-4)


def test_measures_match_those_in_eqsigs_tests(shared_data):
    path = shared_data / "spectra" / "eqsig" / "test_motion_dt0p01.txt"
    found = raw_measures(*read_records(path, units="m/s2"))
    published = {"ia": 0.63398 * 9.81 / G, "cav": 8.53872, "pgv": 0.26006, "pgd": 0.072781}
    assert {key: found[key] for key in published} == pytest.approx(published, rel=1e-4)
    assert found["t_d"] == pytest.approx(20.99, abs=0.02)
