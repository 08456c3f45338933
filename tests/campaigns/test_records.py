"""A job's [[records]]: where they come from, and how they are scaled and chosen."""

import math
from types import SimpleNamespace

import numpy as np
import pytest

from naive import motions as naive
from quakefit import InputError, response_spectrum, rotated_spectra
from quakefit.base.toml_files import validated
from quakefit.base.units import G
from quakefit.campaigns.config.records import Records
from quakefit.campaigns.records import motion_pairs, motions_of
from quakefit.motions.measures import intensity_measures
from quakefit.motions.suites import load_suite

FOUR = {"suite": "p695-far", "last": 4}
PERIODS = np.geomspace(0.2, 2, 50)


@pytest.fixture
def motions(tmp_path):
    def motions(remark=print, pairs=False, **keys):
        table = validated(Records, keys, "job", "quick")
        table.model_dump(mode="json", warnings="error")
        job = SimpleNamespace(records=[table], name="job", folder=tmp_path)
        return motions_of(job, remark, pairs)[0]

    return motions


def spectrum(record):
    return response_spectrum(record.acc, record.dt, PERIODS)


@pytest.mark.parametrize(
    ("scale", "key", "level", "scaled_to"),
    [
        (
            {"measure": "sa", "period": "1 s", "level": "0.4 g"},
            "sa_t",
            0.4 * G,
            ("Sa(1 s)", "m/s2"),
        ),
        ({"measure": "PGV", "level": "30 cm/s"}, "pgv", 0.3, ("PGV", "m/s")),
        ({"measure": "ia", "level": "2 m/s"}, "ia", 2, ("Ia", "m/s")),
        ({"measure": "ic", "level": "2 m1.5/s2.5"}, "ic", 2, ("Ic", "m1.5/s2.5")),
        ({"measure": "housner", "level": "90 cm"}, "housner", 0.9, ("SI", "m")),
        ({"measure": "fiv3", "period": "1 s", "level": "1 m/s"}, "fiv3", 1, ("FIV3(1 s)", "m/s")),
    ],
)
def test_scaled_records_have_the_level_asked_for(motions, scale, key, level, scaled_to):
    found = motions(**FOUR, scale=scale)
    raw, _ = intensity_measures([motion.record() for motion in found], [1], [1])
    assert raw[key][0] == pytest.approx([level] * 4, rel=2e-5)
    assert [(m.level, m.scaled_to) for m in found] == [(pytest.approx(level), scaled_to)] * 4


def test_a_pair_gets_one_factor_for_rotd50(motions):
    scale = {"measure": "rotd50", "period": "1 s", "level": "0.5 g"}
    first, second = motions(suite="p695-far", last=2, scale=scale)
    assert first.factor == second.factor
    pair = first.record().acc, second.record().acc
    median, _ = naive.rotated(*pair, first.source.dt, 1.0, response_spectrum)
    assert median == pytest.approx(0.5 * G, rel=1e-5)


@pytest.mark.parametrize(
    ("spacing", "levels"), [({}, [0.1, 0.5, 0.9]), ({"spacing": "log"}, [0.1, 0.3, 0.9])]
)
def test_a_range_of_levels(motions, spacing, levels):
    level = {"from": "0.1 g", "to": "0.9 g", "count": 3} | spacing
    found = motions(**FOUR, scale={"measure": "pga", "level": level})
    assert [motion.level / G for motion in found] == pytest.approx(levels * 4)


def test_the_best_fit_to_a_records_own_spectrum_is_that_record(motions, tmp_path):
    record = load_suite("p695-far")[17]
    rows = zip(PERIODS, 300 * spectrum(record), strict=True)
    text = "Period (s),Sa (cm/s2)\n0,1\n" + "".join(f"{t:.9f},{sa:.9f}\n" for t, sa in rows)
    (tmp_path / "target.csv").write_text(text)
    keys = {"suite": "p695-far", "scale": {"spectrum": "target.csv"}}
    (best,) = motions(**keys, best=1)
    assert (best.name, best.scaled_to, math.isnan(best.level)) == (f"{record.name}@3", None, True)

    def misfit(motion):
        return np.sum(np.log(spectrum(motion.record()) / (3 * spectrum(record))) ** 2)

    allowed = sorted((m for m in motions(**keys) if m.factor <= 3.5), key=misfit)
    chosen = motions(**keys, best=5, max_factor=3.5)
    assert {m.name for m in chosen} == {m.name for m in allowed[:5]}


def test_a_manifests_factor_multiplies_the_jobs(motions, tmp_path):
    (tmp_path / "a.txt").write_text("0.1\n-0.2\n")
    (tmp_path / "list.csv").write_text("file,scale\na.txt,1.1\n")
    found = motions(manifest="list.csv", dt=0.01, units="g", scale=[1, 3])
    assert [motion.name for motion in found] == ["a@1.1", "a@3.3"]
    assert found[1].record().acc / G == pytest.approx([0.33, -0.66])


def test_unheaded_columns_run_only_once_they_are_named(motions, tmp_path):
    noise = np.random.default_rng(1).normal(0, 0.1, (50, 3))
    np.savetxt(tmp_path / "site.txt", np.c_[np.arange(50) / 100, noise])
    with pytest.raises(InputError, match="no heading says what these columns are"):
        motions(files=".", units="g")
    found = motions(files=".", units="g", columns=["time", "UP", "NS", "EW"])
    assert [motion.name for motion in found] == ["site:NS", "site:EW"]
    assert found[0].record().acc / G == pytest.approx(noise[:, 1])
    np.savetxt(tmp_path / "site.txt", np.c_[np.arange(50) / 100, noise[:, :2]])
    assert len(motions(files=".", units="g", components=2)) == 2


@pytest.mark.parametrize("files", [".", "*.txt"])
def test_of_a_folder_or_a_pattern_only_horizontal_acceleration_runs(motions, tmp_path, files):
    for name in ("acc", "vel", "disp", "UD_acc", "roof_acc"):
        (tmp_path / f"kobe_{name}.txt").write_text(f"0.1\n-0.2\n0.0{len(name)}\n")
    remarks = []
    (motion,) = motions(remarks.append, files=files, dt=0.01, units="g")
    assert motion.name == "kobe_acc"
    assert all(name in " ".join(remarks) for name in ("kobe_vel", "kobe_disp", "kobe_roof_acc"))


def test_a_roof_runs_only_where_the_job_names_its_location(motions, tmp_path):
    rows = "0,0.1,0.5\n0.01,-0.1,0.2\n0.02,0.05,0.3\n"
    (tmp_path / "a.csv").write_text("t,Base acc (g),Roof acc (g)\n" + rows)
    (tmp_path / "b.csv").write_text("t,3rd floor (g),Roof (g)\n" + rows)
    assert [motion.name for motion in motions(files="a.csv")] == ["a:Base acc"]
    assert [motion.name for motion in motions(files="a.csv", location="roof")] == ["a:Roof acc"]
    with pytest.raises(InputError, match="no sensor is on the ground: they are at '3rd floor'"):
        motions(files="b.csv")
    with pytest.raises(InputError, match="no sensor's location has 'deck'"):
        motions(files="b.csv", location=["roof", "deck"])


def test_processing_changes_the_motion_and_its_hash(motions):
    plain, low = motions(**FOUR)[0], motions(**FOUR, lowpass="2 Hz", baseline="linear")[0]
    assert np.abs(low.record().acc).max() < 0.9 * np.abs(plain.record().acc).max()
    assert len({plain.hash, low.hash, motions(**FOUR, lowpass="3 Hz")[0].hash}) == 3


DESIGN = {"sds": "1 g", "sd1": "0.6 g"}


@pytest.mark.parametrize(
    ("keys", "said"),
    [
        ({"scale": {"measure": "t_d", "level": "9 s"}}, "scaling does not change t_d"),
        ({"scale": {"measure": "pgx", "level": "1 g"}}, "not a measure to scale to"),
        ({"scale": {"measure": "sa", "level": "1 g"}}, "sa needs a period"),
        ({"scale": {"measure": "sa", "period": 1, "level": "1 g"}}, "period: 1 is not a number"),
        ({"scale": {"measure": "pga", "period": "1 s", "level": "1 g"}}, "pga has no period"),
        ({"scale": {"measure": "pga", "level": 0.4}}, "0.4 is not a number with a unit"),
        ({"scale": {"measure": "pgv", "level": "1 g"}}, "not a known velocity"),
        ({"scale": {"measure": "pga", "level": "0 g"}}, "must be positive"),
        ({"scale": {"measure": "pga", "level": "981 g"}}, "needs a factor of"),
        ({"scale": {"measure": "pga", "level": {"to": "1 g"}}}, "write a range as"),
        ({"scale": {"measure": "rotd50", "period": "1 s", "level": "1 g"}, "first": 2}, "pairs"),
        ({"scale": {"spectrum": "bare.csv"}}, "no heading gives a unit"),
        ({"scale": {"spectrum": "two.csv"}}, "Name one as `column`"),
        ({"scale": {"spectrum": "two.csv", "column": "mce_g"}}, "runs from 0.5 s to 3 s"),
        ({"scale": DESIGN | {"period": "1 s"}}, "period goes with rule"),
        ({"scale": DESIGN | {"rule": "asce7"}}, "needs the first-mode period"),
        ({"scale": {"conditional": "two.csv", "period": "1 s"}}, "how many recordings"),
        ({"scale": {"conditional": "two.csv", "period": "1 s"}, "best": 2}, "Head it `Sigma`"),
        ({"best": 2}, "best needs a spectrum"),
        ({"scale": DESIGN, "max_factor": 2}, "Add best"),
        ({"scale": DESIGN, "best": 4, "max_factor": 0.1}, "only 0 records within max_factor"),
        ({"highpass": 0.1}, "not a number with a unit"),
        ({"highpass": "1 rad/s"}, "not a known frequency"),
        ({"manifest": "list.csv"}, "either suite"),
    ],
)
def test_a_faulty_table_is_refused(motions, tmp_path, keys, said):
    (tmp_path / "bare.csv").write_text("T,Sa\n0.1,1\n3,0.2\n")
    (tmp_path / "two.csv").write_text("period_s,design_g,mce_g\n0.5,1,1.5\n3,0.2,0.3\n")
    with pytest.raises(InputError, match=said):
        motions(**FOUR, **keys)


SCENARIO = "Period (s),Median (g),Sigma\n0.1,0.4,0.6\n0.45,0.5,0.6\n1,0.23,0.62\n4,0.06,0.65\n"


def rotated(found, periods):
    pairs = [(a.record(), b.record()) for a, b in motion_pairs(found)]
    return np.array([rotated_spectra(a.acc, b.acc, a.dt, periods) for a, b in pairs])


def test_each_level_of_a_conditional_spectrum_has_whole_recordings_at_it(motions, tmp_path):
    (tmp_path / "site.csv").write_text(SCENARIO)
    scale = {"conditional": "site.csv", "period": "1 s", "level": ["0.3 g", "0.8 g"]}
    found = motions(suite="p695", scale=scale, best=7)
    assert {motion.scaled_to for motion in found} == {("RotD50(1 s)", "m/s2")}
    assert rotated(found, [1])[:, 0, 0] / G == pytest.approx([0.3] * 7 + [0.8] * 7, rel=1e-5)
    assert [motion.level / G for motion in found] == pytest.approx([0.3] * 14 + [0.8] * 14)


def test_a_scenario_may_give_the_mean_of_ln_sa_and_a_poor_fit_is_remarked(motions, tmp_path):
    rows = (line.split(",") for line in SCENARIO.splitlines()[1:])
    logs = "".join(f"{t};{math.log(float(sa))};{sigma}\n" for t, sa, sigma in rows)
    (tmp_path / "logs.csv").write_text("T (s);Mean ln Sa (g);Std dev\n" + logs)
    (tmp_path / "site.csv").write_text(SCENARIO)
    remarks = []
    scales = ({"conditional": f, "period": "1 s", "level": "2 g"} for f in ("logs.csv", "site.csv"))
    first, second = (motions(remarks.append, **FOUR, scale=scale, best=2) for scale in scales)
    assert first[0].target(PERIODS) == pytest.approx(second[0].target(PERIODS))
    assert "miss the conditional spectrum" in remarks[0]


def test_asce7s_rule_takes_eleven_pairs_to_one_and_a_half_times_the_design_spectrum(motions):
    found = motions(suite="p695-far", scale=DESIGN | {"rule": "asce7", "period": "1 s"})
    ratios = rotated(found, PERIODS)[:, 1].mean(axis=0) / (1.5 * G * np.minimum(1, 0.6 / PERIODS))
    assert len(found) == 22
    assert min(ratios.min() / 0.9, ratios.mean()) == pytest.approx(1.01, abs=0.015)


@pytest.mark.parametrize(
    "scale",
    [[1, 2], {"measure": "Sa(1 s)", "level": ["0.2 g", "0.4 g"]}, DESIGN | {"level": [1, 2]}],
)
def test_for_a_3d_model_each_pair_has_one_factor_at_each_level(motions, scale):
    pairs = motion_pairs(motions(pairs=True, **FOUR, scale=scale))
    assert [a.source.recording for a, _ in pairs] == ["RSN953"] * 2 + ["RSN960"] * 2
    for first, second in pairs:
        assert (first.factor, first.source.recording) == (second.factor, second.source.recording)
        sa = [response_spectrum(m.record().acc, m.source.dt, 1) for m in (first, second)]
        assert math.isnan(first.level) or math.sqrt(np.prod(sa)) == pytest.approx(first.level, 1e-5)
