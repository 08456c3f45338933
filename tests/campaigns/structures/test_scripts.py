"""Users' scripts and functions in a campaign: identity, directions, and cases that stop."""

import io
import shutil
from importlib.util import find_spec

import numpy as np
import pandas as pd
import pytest

import quakefit as qf
from mechanics.cases import needs_opensees
from quakefit.campaigns.studies.loading import load_study
from support.jobs import ANALYSIS, RECORDS, write_job

pytestmark = needs_opensees
needs_tcl = pytest.mark.skipif(not find_spec("_tkinter"), reason="needs Python's tkinter")

# A 3 m cantilever of 10 t, with periods of `tx` and `ty`, and 5% damping in each.
TOWER = """
model basic -ndm 3 -ndf 6
source sizes.tcl
node 1 0 0 0; node 2 0 0 3 -mass 10 10 0 0 0 0
fix 1 1 1 1 1 1 1
set wx [expr {2 * acos(-1) / $tx}]; set wy [expr {2 * acos(-1) / $ty}]
geomTransf Linear 1 1 0 0
element elasticBeamColumn 7 1 2 1e3 1e6 1e6 1 [expr {90e-6 * $wx**2}] [expr {90e-6 * $wy**2}] 1
rayleigh [expr {0.1 * $wx * $wy / ($wx + $wy)}] 0 [expr {0.1 / ($wx + $wy)}] 0
"""
JOB = '[structures]\nkind = "opensees"\nscript = "tower.tcl"\nunits = ["kN", "m"]\ntx = "0.5 s"\n'
PAIRS = RECORDS + "components = 2\n"


@pytest.fixture
def run(client, tmp_path):
    (tmp_path / "tower.tcl").write_text(TOWER)
    (tmp_path / "sizes.tcl").write_text("set ty 0.8")

    def run(text, motions=4, out="out", **options):
        job, options = write_job(tmp_path, text, motions), {"report": False} | options
        summary = qf.run(job, tmp_path / out, client=client, progress=False, **options)
        return summary, qf.open_results(tmp_path / out)

    return run


@needs_tcl
def test_a_3d_script_takes_each_recordings_two_components(run, quakefit, tmp_path):
    analysis = ANALYSIS.replace("audit = 0", "elements = [7]\nhistories = true")
    summary, results = run(JOB + PAIRS + analysis, report=True)
    assert (summary["finished"], summary["audit"]["failed"]) == (4, [])
    records = qf.read_records(tmp_path / "motions", 0.01, "g")
    spectra = np.array([qf.response_spectrum(r.acc, r.dt, [0.5, 0.8]) for r in records])
    case = results.isel(structure=0, record=[0, 2])
    assert case.peak_base_shear_x.values == pytest.approx(1e4 * spectra[::2, 0], rel=0.02)
    assert case.peak_base_shear_y.values == pytest.approx(1e4 * spectra[1::2, 1], rel=0.02)
    assert case.sa_t.values == pytest.approx(np.sqrt(spectra[::2, 0] * spectra[1::2, 0]), rel=1e-3)
    larger = np.maximum(case.peak_roof_drift_x, case.peak_roof_drift_y)
    assert (case.peak_roof_drift == larger).all() and "roof_drift_y" in case
    moment = case.peak_element_force.max("element")
    assert moment.values == pytest.approx(3 * case.peak_base_shear.values, rel=1e-3)

    exported = pd.read_csv(io.StringIO(quakefit("export", tmp_path / "out").stdout))
    assert exported.filter(like="peak_element_force_7_").max(axis=1)[0] == pytest.approx(moment[0])
    assert exported.peak_storey_drift_y_1[0] == pytest.approx(case.peak_roof_drift_y[0])
    drawn = {path.stem for path in (tmp_path / "out" / "figures").glob("*.svg")}
    assert {"structure", "modes", "pushover"} <= drawn
    row = pd.read_csv(io.StringIO(quakefit("check", tmp_path / "job.toml").stdout)).iloc[0]
    assert (row.period_s, row.period_y_s, row.damping) == pytest.approx((0.5, 0.8, 0.05), rel=1e-3)


@needs_tcl
def test_records_that_do_not_pair_are_refused_unless_one_component_is_asked_for(run):
    with pytest.raises(qf.InputError, match="components = 1"):
        run(JOB + RECORDS + ANALYSIS)
    _, results = run(JOB + RECORDS + ANALYSIS + "components = 1")
    assert results.sizes["record"] == 8 and results.peak_roof_drift_y.max() < 1e-9


@needs_tcl
def test_the_recorded_model_is_the_identity(run, tmp_path):
    run(JOB + PAIRS + ANALYSIS)
    (tmp_path / "tower.tcl").write_text("# a note\nputs hello\n" + TOWER)
    assert load_study(tmp_path / "job.toml").hash == qf.open_results(tmp_path / "out").study_hash
    (tmp_path / "sizes.tcl").write_text("set ty 0.9")
    with pytest.raises(qf.InputError, match="has changed"):
        run(JOB + PAIRS + ANALYSIS)


@needs_tcl
def test_one_unsupported_option_moves_a_structure_to_opensees(run, quakefit, tmp_path):
    (tmp_path / "tower.tcl").write_text(TOWER.replace("$wy**2}] 1", "$wy**2}] 1 {*}$extra"))
    text = JOB + 'extra = ["-mass 0", "-mass 1e-6 -cMass"]\n' + PAIRS + ANALYSIS
    _, results = run(text, motions=2)
    table = pd.read_csv(io.StringIO(quakefit("check", tmp_path / "job.toml").stdout))
    assert table.solver.tolist() == ["native", "opensees"] and "-cMass" in table.reason[1]
    assert results.peak_roof_drift[0].values == pytest.approx(
        results.peak_roof_drift[1].values, rel=1e-3
    )
    with pytest.raises(qf.InputError, match="native solver lacks"):
        run(text + 'solver = "native"', out="other")


def test_a_numerical_failure_keeps_its_peaks_and_is_no_collapse(run, tmp_path):
    (tmp_path / "model.py").write_text("""
import openseespy.opensees as ops
def build():
    ops.model("basic", "-ndm", 1, "-ndf", 1)
    ops.node(1, 0.0); ops.node(2, 0.0, "-mass", 1.0); ops.fix(1, 1)
    ops.uniaxialMaterial("Elastic", 1, 150.0)
    ops.element("zeroLength", 1, 1, 2, "-mat", 1, "-dir", 1)
    ops.rayleigh(1.0, 0.0, 0.0, 0.0)
    broken = lambda: float("nan") if ops.getTime() > 1.5 else 1.0
    return {"floors": [1, 2], "heights": [4.0], "responses": {"gauge": broken}}
""")
    text = '[structures]\nkind = "python"\nfunction = "model.py:build"\nunits = ["kN", "m"]\n'
    summary, results = run(text + RECORDS + ANALYSIS, motions=1)
    assert (summary["failed"], summary["collapsed"]) == (2, 0)
    assert (results.peak_roof_drift > 0).all() and results.residual_roof_drift.isnull().all()


@pytest.fixture
def fault(shared_data, client, tmp_path):
    def fault(name):
        job = shutil.copytree(shared_data / "faults" / name, tmp_path / name) / "job.toml"
        summary = qf.run(job, tmp_path / "out", client=client, progress=False, report=False)
        return summary, qf.open_results(tmp_path / "out")

    return fault


def test_chained_constraints_give_the_structure_that_was_meant(fault):
    _, results = fault("chained-constraints")
    assert results.period.values == pytest.approx(0.5, rel=0.005)
    assert results.peak_roof_drift.values == pytest.approx(0.025, rel=0.02)


def test_reactions_are_computed(fault):
    assert fault("reaction-zero")[1].peak_reaction.values == pytest.approx(118, rel=0.01)


def test_files_that_a_function_finds_for_itself_count(fault):
    assert fault("unshipped-files")[1].period.values == pytest.approx(0.2995, rel=1e-3)


def test_too_few_iterations_give_no_collapse(fault, tmp_path):
    summary, _ = fault("unconverged")
    curves = pd.read_csv(tmp_path / "out" / "fragility.csv")
    assert summary["collapsed"] == 0 and curves["median"].isna().all()
