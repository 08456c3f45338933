"""Users' own models, from a job to fragility curves."""

import io
import json
import tomllib

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import quakefit as qf
from mechanics.cases import needs_opensees
from quakefit.campaigns.config.templates import template_path
from quakefit.campaigns.studies.loading import load_study
from support.jobs import ANALYSIS, FITS, RECORDS, write_job

SDOF = '[structures]\nkind = "sdof"\nheight = "3 m"\n'
PLAIN = SDOF + 'period = "0.5 s"\nstrength = 0.2\n'
STRIPES = RECORDS.replace("[1, 2]", '{ measure = "pga", level = ["0.1 g", "0.3 g", "0.9 g"] }')
PYTHON = '[structures]\nkind = "python"\nfunction = "model/own.py:build"\nunits = ["kip", "in"]\n'
OSCILLATOR = """
import math
import openseespy.opensees as ops
from parts.steel import HARDENING

def build(period, height):
    omega = 2 * math.pi / period
    ops.model("basic", "-ndm", 1, "-ndf", 1)
    ops.node(1, 0.0)
    ops.node(2, 0.0, "-mass", 1.0)
    ops.fix(1, 1)
    ops.uniaxialMaterial("Steel01", 1, float(open("strength.txt").read()), omega**2, HARDENING)
    ops.element("zeroLength", 1, 1, 2, "-mat", 1, "-dir", 1)
    ops.rayleigh(0.1 * omega, 0.0, 0.0, 0.0)
    named = {"force": (lambda: ops.eleForce(1), "kip")}
    return {"floors": [1, 2], "heights": [height], "responses": named}
"""
SCRIPTED = PYTHON + 'period = "0.5 s"\nheight = "3 m"\n' + RECORDS + ANALYSIS


@pytest.fixture
def run(client, tmp_path):
    def run(text, out="out", motions=6, report=False):
        job = write_job(tmp_path, text, motions)
        qf.run(job, tmp_path / out, client=client, progress=False, report=report)
        return qf.open_results(tmp_path / out)

    return run


@pytest.fixture
def model(tmp_path):
    (tmp_path / "model" / "parts").mkdir(parents=True)
    (tmp_path / "model" / "parts" / "steel.py").write_text("HARDENING = 0.02")
    (tmp_path / "model" / "strength.txt").write_text(str(0.2 * 386.089))
    (tmp_path / "model" / "own.py").write_text(OSCILLATOR)
    return tmp_path / "model" / "own.py"


def labels(tmp_path, text):
    return load_study(write_job(tmp_path, text + RECORDS + ANALYSIS, 1)).labels


@needs_opensees
def test_a_function_in_inches_is_the_built_in_oscillator(run, model):
    theirs = run(SCRIPTED + 'opensees_step = "0.001 s"', motions=2)
    ours = run(PLAIN + RECORDS + ANALYSIS + "p_delta = false", "native", motions=2)
    assert (theirs.period, theirs.height) == pytest.approx((0.5, 3))
    for name in ("peak_storey_drift", "residual_roof_drift", "peak_floor_acceleration", "sa_t"):
        assert theirs[name].to_numpy() == pytest.approx(ours[name].to_numpy(), rel=0.01, abs=1e-5)
    ductility = ours.peak_member_ductility.to_numpy()
    force = 0.2 * 386.089 * np.minimum(ductility, 1 + 0.02 * (ductility - 1))
    assert theirs.peak_force.to_numpy() == pytest.approx(force, rel=0.01)
    assert theirs.peak_force.units == "kip" and "peak_uplift" not in ours


@needs_opensees
def test_a_change_to_any_of_a_models_files_is_noticed(tmp_path, model):
    job = write_job(tmp_path, SCRIPTED, 1)
    hashes = [load_study(job).hash]
    for file, text in ((model, "# a note\n" + OSCILLATOR), (model.parent / "strength.txt", "60")):
        file.write_text(text)
        hashes.append(load_study(job).hash)
    (model.parent / "parts" / "steel.py").write_text("HARDENING = 0.05")
    assert hashes[0] == hashes[1] != hashes[2] != load_study(job).hash


@needs_opensees
def test_a_function_may_be_passed_itself(client, tmp_path):
    def builder(stiffness):
        def build():
            import openseespy.opensees as ops

            ops.model("basic", "-ndm", 2, "-ndf", 3)
            ops.node(1, 0.0, 0.0)
            ops.node(2, 0.0, 3.0, "-mass", 1e4, 0.0, 0.0)
            ops.fix(1, 1, 1, 1)
            ops.geomTransf("Linear", 1)
            ops.element("elasticBeamColumn", 1, 1, 2, 1.0, 9 * stiffness, 1.0, 1)
            return {"floors": [1, 2]}

        return build

    job = tomllib.loads(write_job(tmp_path, PYTHON + RECORDS + ANALYSIS, 1).read_text())
    job["records"][0]["files"] = str(tmp_path / "motions" / "*.txt")
    job["structures"] |= {"function": builder(1e6), "units": ["N", "m"], "damping": 0.02}
    assert (
        qf.run(job, tmp_path / "out", client=client, progress=False, report=False)["finished"] == 2
    )
    results = qf.open_results(tmp_path / "out")
    assert results.period == pytest.approx(2 * np.pi / 10, rel=1e-5)
    job["structures"]["function"] = builder(1e6)
    assert load_study(job).hash == results.study_hash
    job["structures"]["function"] = builder(2e6)
    assert load_study(job).hash != results.study_hash


@needs_opensees
@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("/ period", "/ periods", "own.py, line 7: NameError"),
        ('"-mat", 1', '"-mat", 7', "(?i)material"),
        ('open("strength.txt")', 'open("a" + ".txt")', "own.py, line 12: FileNotFound.*a.txt"),
        ("lambda: ", "", "force must be a function"),
        ('{"force"', '{"storey_drift_1"', "cannot be named"),
        ("[1, 2],", "[1, 5],", "has no node 5"),
        ("def build", "def make", "no function 'build', only: make"),
        ("(period, height)", "(period)", "height: the model has no such parameter"),
        ("import math", "import math; raise SystemExit", "own.py, line 2: SystemExit"),
    ],
)
def test_a_faulty_function_is_refused_before_any_analysis(run, model, tmp_path, old, new, message):
    model.write_text(OSCILLATOR.replace(old, new))
    with pytest.raises(qf.InputError, match=message):
        run(SCRIPTED)
    assert not (tmp_path / "out").exists()


@needs_opensees
def test_a_crash_costs_only_its_own_case(run, model):
    crash = "lambda: __import__('ctypes').string_at(0) if ops.getTime() > 3.15 else 1.0"
    model.write_text(OSCILLATOR.replace("lambda: ops.eleForce(1)", crash))
    status = run(SCRIPTED.replace("[1, 2]", "1"), motions=3).status.to_numpy().ravel().tolist()
    assert status == ["finished", "finished", "failed"]


@needs_opensees
def test_the_fibre_frame_runs_to_a_formula_and_a_curve(quakefit, run, tmp_path):
    quakefit("init", "own-model", "-o", tmp_path / "mine.toml")
    text = (tmp_path / "mine.toml").read_text().partition("[[records]]")[0]
    run(
        text + RECORDS + ANALYSIS + "[fragility]\nlimits = { a = 0.01 }" + FITS,
        motions=5,
        report=True,
    )
    assert (
        "ln_peak_roof_drift = " in json.loads((tmp_path / "out/formula.json").read_text())["text"]
    )
    curves = pd.read_csv(tmp_path / "out" / "fragility.csv")
    assert (curves[curves.limit == "a"]["median"] > 0).any() and len(curves) == 4


@pytest.mark.parametrize("method", ["lhs", "sobol"])
def test_a_sample_fills_each_range_evenly(tmp_path, method):
    ranges = (
        'period = { from = "200 ms", to = "1 s" }\nstrength = { from = 0.1, to = 1, log = true }'
    )
    found = labels(tmp_path, f'{SDOF}{ranges}\nsample = {{ method = "{method}", count = 16 }}')
    for shares in ((np.array(found["period"]) - 0.2) / 0.8, np.log10(found["strength"]) + 1):
        assert sorted((16 * shares).astype(int)) == list(range(16))


def test_a_job_built_in_python_may_hold_arrays(client, tmp_path):
    structures = {"kind": "sdof", "period": "1 s", "height": "3 m"}
    job = {
        "structures": structures | {"strength": np.array([0.1, 0.2]), "damping": np.float32(0.25)},
        "records": [{"suite": "p695-far", "last": 1, "scale": np.arange(1, 3)}],
        "analysis": {"audit": 0},
    }
    assert qf.run(job, tmp_path, client=client, progress=False, report=False)["cases"] == 4
    assert list(qf.open_results(tmp_path).strength) == [0.1, 0.2]


def test_a_refused_fit_still_leaves_a_report(client, tmp_path):
    text = f"{SDOF}period = '1 s'\nstrength = [0.1, 0.2]\n{RECORDS}{ANALYSIS}"
    job = write_job(tmp_path, f"{text}collapse_drift = 0.0001\n{FITS}")
    with pytest.raises(qf.QuakefitError, match="finished"):
        qf.run(job, tmp_path / "out", client=client, progress=False)
    assert "collapsed" in (tmp_path / "out" / "report.html").read_text("utf-8")


@needs_opensees
def test_a_function_gets_a_tables_cells_as_they_are_meant(tmp_path):
    (tmp_path / "own.py").write_text("def build(**given):\n    raise ValueError(given)")
    (tmp_path / "t.csv").write_text("braced,bar,m (kip-ft),damping (%)\nFALSE,15M,2,5\n")
    text = PYTHON.replace("model/", "") + 'table = "t.csv"\n'
    with pytest.raises(qf.InputError, match=r"'braced': False, 'bar': '15M', 'm': 24.0, .*: 0.05"):
        labels(tmp_path, text)
    with pytest.raises(qf.InputError, match="write lbf"):
        labels(tmp_path, text + 'load = "1000 lb"\n')


def test_a_table_is_crossed_with_a_grid(tmp_path):
    (tmp_path / "t.csv").write_text("Stock\n\nName;Period (ms);height_ft\nold;500;10\nnew;250,5;20")
    found = labels(tmp_path, '[structures]\nkind = "sdof"\ntable = "t.csv"\nstrength = [0.2, 0.3]')
    assert found["structure"][1:3] == ["old,strength=0.3", "new,strength=0.2"]
    assert found["period"][1:3] == pytest.approx([0.5, 0.2505])
    assert found["height"][1:3] == pytest.approx([3.048, 6.096])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (PLAIN.replace('"0.5 s"', "0.5"), "period: 0.5 is not a number with a unit"),
        (PLAIN + "strenght = 1", "no such parameter"),
        (PLAIN + "dissipation = 0.3", "another kind of spring"),
        (PLAIN + "damping = { from = 0.1, to = 0.2 }", "go together"),
        (PLAIN + "damping = [0.1, 0.1]", "listed twice"),
        (PLAIN + "[fragility]\nlimits = { a = 2 }", "write 2% as 0.02"),
        (PLAIN + '[fragility]\ndemand = "peak_floor_acceleration"\nlimits = { a = 2 }', '"1 g"'),
        (PLAIN + '[fit]\ntarget = "peak_pt_force"', "fit.target: choose from"),
    ],
)
def test_bad_keys_are_refused(tmp_path, text, message):
    with pytest.raises(qf.InputError, match=message):
        labels(tmp_path, text)


@needs_opensees
@pytest.mark.parametrize("template", ["sdof", "stripes", "ida"])
def test_each_templates_structures_agree_with_opensees(run, tmp_path, template):
    assert load_study(template_path(template)).job.fragility
    structures = template_path(template).read_text().partition("[[records]]")[0]
    run(structures + RECORDS + ANALYSIS.replace("audit = 0", "audit = 3"), report=True)
    assert (pd.read_csv(tmp_path / "out/audit.csv").peak_storey_drift_difference.abs() < 0.02).all()


def test_stripes_give_a_curve_through_the_shares_that_passed(run, quakefit, tmp_path):
    curve = '[fragility]\ndemand = "peak_floor_acceleration"\nlimits = { a = "0.3 g" }'
    levels = '{ from = "0.05 g", to = "0.6 g", count = 12 }'
    records = RECORDS.replace("[1, 2]", f'{{ measure = "pga", level = {levels} }}')
    results = run(PLAIN.replace("0.2", "2") + records + ANALYSIS + curve, motions=30)
    row = pd.read_csv(tmp_path / "out" / "fragility.csv").iloc[0]
    shares = (results.peak_floor_acceleration.squeeze() >= 0.3 * 9.80665).groupby("level").mean()
    fitted = stats.lognorm.cdf(shares.level / 9.80665, row.beta, 0, row["median"])
    assert fitted == pytest.approx(shares.to_numpy(), abs=0.12)
    assert (row.threshold, row.unit, row.method) == (pytest.approx(0.3), "g", "stripes")
    assert "sdof, collapse: no curve; no analysis" in quakefit("status", tmp_path / "out").stdout


def test_pelicun_gets_one_structure_at_one_level(run, quakefit, tmp_path):
    results, export = (
        run(PLAIN + STRIPES + ANALYSIS),
        ("export", tmp_path / "out", "--as", "pelicun"),
    )
    assert 'one of "0.1 g", "0.3 g", "0.9 g"' in quakefit(*export).stderr
    table = pd.read_csv(io.StringIO(quakefit(*export, "--level", "0.3 g").stdout), index_col=0)
    assert table.loc["Units", ["1-PFA-1-1", "1-PID-1-1"]].tolist() == ["g", "unitless"]
    assert table["1-PFA-0-1"][1:].astype(float).to_numpy() == pytest.approx(0.3, rel=1e-3)
    drifts = results.peak_storey_drift[0, 1::3, 0].to_numpy()
    assert table["1-PID-1-1"][1:].astype(float).to_numpy() == pytest.approx(drifts)


def test_a_manifests_magnitudes_and_distances_are_tested_for_sufficiency(run, tmp_path):
    rows = "".join(f"motions/m0{i}.txt,{5 + i % 3},{3 + 7 * i}\n" for i in range(8))
    (tmp_path / "list.csv").write_text("file,Mw,distance (km)\n" + rows)
    records = RECORDS.replace('files = "motions/*.txt"', 'manifest = "list.csv"')
    run(PLAIN + records + ANALYSIS + "[rank]", motions=8)
    ranking = pd.read_csv(tmp_path / "out" / "ranking.csv", index_col="feature")
    assert ranking[["p_magnitude", "p_distance", "p_scale_factor"]].stack().between(0, 1).all()
    assert ranking.efficiency["sa_t_scaled"] < ranking.efficiency["t_d_scaled_s"]
