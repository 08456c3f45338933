"""From a job to IDA curves, fragility, annual risk and the exports."""

import io
import json
from xml.etree import ElementTree

import numpy as np
import pandas as pd
import pytest
from scipy import stats

import quakefit as qf
from mechanics.cases import needs_opensees
from quakefit.base.units import G
from quakefit.campaigns.studies.loading import load_study
from support.jobs import write_job

OSCILLATOR = """
[structures]
kind = "sdof"
spring = "peak-oriented"
period = "0.4 s"
strength = [0.2, 0.3]
height = "3 m"
cap_ductility = 3
residual_ductility = 8
[analysis]
audit = 0
free_vibration = "1 s"
[[records]]
files = "motions/*.txt"
dt = 0.01
units = "g"
"""
LIMITS = "[fragility]\nlimits = { slight = 0.004, heavy = 0.012 }\nresamples = 200\n"
RISK = '[risk]\nhazard = "hazard.csv"\n'
LOSSES = "modelling_dispersion = 0.3\nloss_ratios = { slight = 0.1, heavy = 0.5 }\n"
HUNT = OSCILLATOR + "[ida]\n" + LIMITS + RISK + LOSSES
STRIPES = 'scale = { measure = "sa", period = "0.4 s", level = %s }\n'


def write(folder, text, heading="Sa (g)", motions=10):
    job = write_job(folder, text, motions)
    rows = "".join(f"{sa},{1e-4 * sa**-2.5}\n" for sa in (0.01, 0.1, 1, 10))
    (folder / "hazard.csv").write_text(f"{heading},annual_rate\n{rows}")
    return job


@pytest.fixture(scope="module")
def run(client):
    def run(folder, text, report=False, **options):
        job = write(folder, text, **options)
        return qf.run(job, folder / "out", client=client, report=report, progress=False)

    return run


@pytest.fixture(scope="module")
def hunted(run, tmp_path_factory):
    run(folder := tmp_path_factory.mktemp("ida"), HUNT, report=True)
    return folder / "out"


def test_the_hunt_agrees_with_a_dense_grid(hunted, run, tmp_path):
    levels = '{ from = "0.2 g", to = "4 g", count = 200, spacing = "log" }'
    run(tmp_path, OSCILLATOR + STRIPES % levels + LIMITS + 'method = "ida"')
    results = qf.open_results(tmp_path / "out")
    collapsed = (results.status == "collapsed").to_numpy().reshape(20, 200)
    first = results.level.to_numpy()[collapsed.argmax(axis=1)] / G
    found = pd.read_csv(hunted / "ida.csv")
    assert found.collapse_intensity_g.to_numpy() == pytest.approx(first, rel=0.025)
    assert (found.collapse_intensity_g <= 1.02 * found.standing_intensity_g).all()
    assert found.analyses.mean() <= 12.5
    grid, hunt = (pd.read_csv(out / "fragility.csv") for out in (tmp_path / "out", hunted))
    assert hunt["median"].to_numpy() == pytest.approx(grid["median"].to_numpy(), rel=0.04)


def test_rates_and_losses_follow_the_closed_form(hunted):
    curves, risk, loss = (pd.read_csv(hunted / f"{n}.csv") for n in ("fragility", "risk", "loss"))
    exact = 1e-4 * curves["median"] ** -2.5 * np.exp(2.5**2 * (curves.beta**2 + 0.3**2) / 2)
    assert risk.columns[:3].tolist() == ["structure", "limit", "annual_rate"]
    assert risk.annual_rate.to_numpy() == pytest.approx(exact.to_numpy(), rel=1e-6)
    assert ((risk.annual_rate_low < exact) & (exact < risk.annual_rate_high)).all()
    assert risk.probability_50_years.to_numpy() == pytest.approx(1 - np.exp(-50 * exact.to_numpy()))
    expected = exact.to_numpy().reshape(2, 3) @ [0.1, 0.4, 0.5]
    assert loss.expected_annual_loss_ratio.to_numpy() == pytest.approx(expected)


def test_the_report_and_the_status_show_each_stage(hunted, quakefit):
    figures = {path.stem for path in (hunted / "figures").glob("*.svg")}
    assert {"ida", "fragility", "hazard", "vulnerability"} <= figures
    percentiles = pd.read_csv(hunted / "figures" / "ida.csv").groupby("structure").last()
    medians = pd.read_csv(hunted / "ida.csv").groupby("structure").collapse_intensity_g.median()
    assert percentiles.intensity_g_p50.to_numpy() == pytest.approx(medians.to_numpy(), rel=0.015)
    status = quakefit("status", hunted).stdout
    assert all(text in status for text in ("IDA: ", "in 50 years", "Expected annual loss"))


def test_a_killed_hunt_resumes_to_the_same_files(hunted, run, tmp_path):
    lines = (hunted / ".ida.journal").read_text().strip().split("\n")
    (tmp_path / "out").mkdir()
    (journal := tmp_path / "out" / ".ida.journal").write_text("\n".join(lines[:101])[:-9])
    run(tmp_path, HUNT)
    for name in ("ida.csv", "ida_curves.csv", "fragility.csv", "risk.csv"):
        assert (tmp_path / "out" / name).read_text() == (hunted / name).read_text()
    assert len(journal.read_text().split("\n")) == len(lines) + 1

    # Another measure and hazard need no analysis, and another record needs only its own.
    before = journal.read_text()
    run(tmp_path, HUNT.replace("resamples", 'measure = "PGA"\nresamples'), heading="PGA (g)")
    assert journal.read_text() == before
    assert set(pd.read_csv(tmp_path / "out" / "risk.csv").measure) == {"PGA"}
    run(tmp_path, HUNT, motions=11)
    added = journal.read_text().removeprefix(before).strip().split("\n")
    assert len({json.loads(line)[1] for line in added}) == 1


def test_openquake_gets_the_curves_with_their_modelling_dispersion(hunted, quakefit):
    root = ElementTree.fromstring(quakefit("export", hunted, "--as", "nrml-fragility").stdout)
    curve = pd.read_csv(hunted / "risk.csv").iloc[0]
    levels, chances = (
        np.array(root.find(f".//{{*}}{t}").text.split(), float) for t in ("imls", "poes")
    )
    assert chances == pytest.approx(
        stats.lognorm.cdf(levels, curve.beta, 0, curve.median_g), abs=1e-5
    )
    assert root.find(".//{*}imls").get("imt") == "SA(0.4)"
    root = ElementTree.fromstring(quakefit("export", hunted, "--as", "nrml-vulnerability").stdout)
    assert len(root.findall(".//{*}meanLRs")) == 2
    assert "scale the [[records]]" in quakefit("export", hunted, "--as", "pelicun").stderr
    assert "ida_curves.csv" in quakefit("export", hunted).stderr


def test_pooled_buildings_share_a_fixed_period(run, tmp_path):
    text = OSCILLATOR.replace('"0.4 s"', '["0.25 s", "0.4 s"]') + "scale = [0.5, 1, 2]\n"
    run(tmp_path, text + LIMITS + 'by = "all"')
    curve, results = (
        pd.read_csv(tmp_path / "out/fragility.csv").iloc[0],
        qf.open_results(tmp_path / "out"),
    )
    records = qf.read_records(tmp_path / "motions", dt=0.01, units="g")
    sa = np.outer([qf.measure(r.acc, r.dt, "Sa(0.3 s)") / G for r in records], [0.5, 1, 2]).ravel()
    drift = results.peak_storey_drift[..., 0].where(results.status == "finished", np.inf)
    expected = qf.fit_fragility(sa, drift, 0.004).iloc[0]["median"]
    assert (curve.measure, curve["median"]) == ("Sa(0.3 s)", pytest.approx(expected))


PERIODS = HUNT.replace('"0.4 s"', '["0.4 s", "0.8 s"]')


@pytest.mark.parametrize(
    ("text", "heading", "message"),
    [
        (HUNT, "PGA (g)", r"hazard is in PGA, and the fragility in Sa\(0.4 s\)"),
        (HUNT, "Sa(1 s) (g)", r'set measure = "Sa\(1 s\)" under'),
        (PERIODS, "Sa (g)", "one curve cannot serve periods from 0.4 to 0.8 s"),
        (
            PERIODS.replace("resamples", 'by = "all"\nmeasure = "sa_t"\nresamples'),
            "Sa (g)",
            "not one",
        ),
        (
            HUNT.replace("slight = 0.1", "light = 0.1"),
            "Sa (g)",
            "loss_ratios.light: is not a limit",
        ),
        (HUNT.replace("resamples", 'method = "cloud"\nresamples'), "Sa (g)", "with .ida."),
        (HUNT.replace("resamples", 'by = "class"\nresamples'), "Sa (g)", "have no class"),
        (OSCILLATOR + "[risk]", "Sa (g)", "give hazard"),
    ],
    ids=range(8),
)
def test_mismatches_are_refused_before_any_analysis(tmp_path, text, heading, message):
    with pytest.raises(qf.InputError, match=message):
        load_study(write(tmp_path, text, heading, motions=3))


def test_pelicun_gets_every_stripe_in_two_directions(run, quakefit, tmp_path):
    levels = STRIPES % '["0.2 g", "1 g", "9 g"]'
    run(tmp_path, OSCILLATOR.replace("[0.2, 0.3]", "0.2") + "components = 2\n" + levels)
    export = "export", tmp_path / "out", "--as", "pelicun", "--directions", 2, "-o", tmp_path / "to"
    stripes = pd.read_csv(io.StringIO(quakefit(*export).stdout))
    results = qf.open_results(tmp_path / "out").squeeze()
    collapsed = (results.status == "collapsed").to_numpy().reshape(5, 2, 3).any(axis=1)
    assert stripes.collapse_probability.tolist() == collapsed.mean(axis=0).tolist()
    assert stripes.level_g.tolist() == [0.2, 1, 9] and stripes.file.isna().tolist()[::2] == [0, 1]
    demands = pd.read_csv(tmp_path / "to" / stripes.file[0], index_col=0, skiprows=[1])
    drifts = results.peak_storey_drift.to_numpy().reshape(5, 2, 3)[..., 0]
    assert demands[["1-PID-1-1", "1-PRD-1-2"]].to_numpy() == pytest.approx(drifts)
    (tmp_path / "to" / "stripes.csv").write_text("mine")
    assert quakefit(*export).exit_code == 2 and (tmp_path / "to/stripes.csv").read_text() == "mine"


def test_each_class_has_its_curves_in_its_own_fixed_measure(run, quakefit, tmp_path):
    table = "name,class,period (s)\na,007,0.28\nb,007,0.33\nc,RC tall,0.9\nd,RC tall,1.1\n"
    (tmp_path / "stock.csv").write_text(table)
    text = OSCILLATOR.replace('period = "0.4 s"', 'table = "stock.csv"').replace(
        "[0.2, 0.3]", "0.3"
    )
    run(tmp_path, text + "[ida]\n" + LIMITS + "[risk]\n" + LOSSES, report=True)
    curves = pd.read_csv(tmp_path / "out/fragility.csv", dtype={"structure": str})
    collapse = curves[curves.limit == "collapse"]
    assert collapse.structure.tolist() == ["007", "RC tall"]
    assert collapse.measure.tolist() == ["Sa(0.3 s)", "Sa(1 s)"]
    records = qf.read_records(tmp_path / "motions", dt=0.01, units="g")
    sa = [qf.measure(record.acc, record.dt, "Sa(0.3 s)") / G for record in records]
    factors = pd.read_csv(tmp_path / "out/ida.csv").collapse_factor.to_numpy().reshape(4, -1)
    assert collapse["median"].iloc[0] == pytest.approx(
        stats.gmean(factors[:2] * sa, None), rel=0.02
    )
    root = ElementTree.fromstring(
        quakefit("export", tmp_path / "out", "--as", "nrml-fragility").stdout
    )
    assert [each.get("imt") for each in root.iterfind(".//{*}imls")] == ["SA(0.3)", "SA(1)"]


P695 = """
[p695]
category = "dmin"
period = "0.5 s"
response_modification = 2
quality.model = "fair"
archetypes."strength=0.3" = { design_shear = 0.1, quality.tests = "poor" }
"""


def test_p695_follows_the_hand_calculation_and_a_set_scaled_as_a_whole(run, quakefit, tmp_path):
    text = OSCILLATOR.replace("audit = 0", "audit = 0\np_delta = false")
    run(tmp_path, text + P695, report=True, motions=11)
    table = pd.read_csv(tmp_path / "out/p695.csv")
    # The backbone falls from 1.04 at a ductility of 3 to 0.2 at 8.
    ultimate = 3 + 5 * 0.2 * 1.04 / 0.84
    assert table.ductility.tolist() == pytest.approx([ultimate / 1.04 * 0.8**2] * 2, rel=0.02)
    assert table.overstrength.tolist() == pytest.approx([1.04 * 0.2 / 0.2, 1.04 * 0.3 / 0.1], 0.01)
    assert table.beta_total.tolist() == [0.575, 0.725]
    ssf = np.exp(0.14 * (table.ductility - 1) ** 0.42 * (1 - 0.6))
    assert table.acmr.tolist() == pytest.approx((table.s_ct_g / 0.6 * ssf).tolist())
    assert ((table.acmr >= table.acmr_20) == (table.verdict == "pass")).all()
    assert pd.read_csv(tmp_path / "out/p695_groups.csv").mean_acmr[0] == pytest.approx(
        table.acmr.mean()
    )
    assert "only indicative" in quakefit("status", tmp_path / "out").stdout

    records = qf.read_records(tmp_path / "motions", dt=0.01, units="g")
    pgv, sa = np.array(
        [[qf.measure(r.acc, r.dt, m) for r in records] for m in ("PGV", "Sa(0.5 s)")]
    )
    levels = [f"{table.s_ct_g[0] * G / stats.gmean(sa / pgv) * f} m/s" for f in (0.98, 1.02)]
    run(tmp_path / "whole", text + f'scale = {{ measure = "pgv", level = {levels} }}', motions=11)
    status = qf.open_results(tmp_path / "whole/out").status[0]
    below, above = (status == "collapsed").groupby("level").sum()
    assert below <= 5 < above


SCRIPTED = '[structures]\nkind = "%s"\nunits = ["N", "m"]\n'
SHAKING = OSCILLATOR[OSCILLATOR.index("[analysis]") :]
FRAGILE = """
import openseespy.opensees as ops

def build():
    ops.model("basic", "-ndm", 1, "-ndf", 1)
    ops.node(1, 0.0)
    ops.node(2, 0.0, "-mass", 1e5)
    ops.fix(1, 1)
    ops.uniaxialMaterial("Steel01", 1, 3e5, 2e7, 0.02)
    ops.element("zeroLength", 1, 1, 2, "-mat", 1, "-dir", 1)
    ops.rayleigh(1.0, 0, 0, 0)
    return {"floors": [1, 2], "heights": [3.0], "analysis": one_iteration}

def one_iteration():
    ops.test("NormUnbalance", 1e-4, 1)
"""


@needs_opensees
def test_a_failure_at_yield_is_counted_alike_everywhere_and_is_no_collapse(run, quakefit, tmp_path):
    (tmp_path / "model.py").write_text(FRAGILE)
    text = SCRIPTED % "python" + 'function = "model.py:build"\n' + SHAKING
    summary = run(tmp_path, text + STRIPES % '["0.1 g", "2 g"]' + LIMITS, report=True, motions=3)
    out = tmp_path / "out"
    assert (summary["failed"], summary["collapsed"]) == (3, 0)
    curve = pd.read_csv(out / "fragility.csv").iloc[-1]
    assert (curve.failed, curve.exceeding, np.isnan(curve["median"])) == (3, 0, True)
    for shown in (quakefit("status", out).stdout, (out / "report.html").read_text()):
        assert "3 cases failed, and are left out" in shown
    printed = quakefit("export", out, "--as", "pelicun", "-o", tmp_path / "to").stdout
    stripes = pd.read_csv(io.StringIO(printed))
    assert (stripes.failed.tolist(), stripes.collapsed.sum()) == ([0, 3], 0)


@needs_opensees
def test_a_hunt_that_only_fails_finds_no_collapse_and_can_be_retried(run, client, tmp_path):
    (tmp_path / "model.py").write_text(FRAGILE)
    text = SCRIPTED % "python" + 'function = "model.py:build"\n' + SHAKING + "[p695]"
    summary = run(tmp_path, text, report=True, motions=1)
    found = summary["ida"]
    assert summary["p695"]["archetypes"][0]["verdict"] == "undecided"
    assert (found["collapsed"], found["failed"], found["not_bracketed"]) == (0, 6, 1)
    assert pd.read_csv(tmp_path / "out/ida.csv").collapse_intensity_g.isna().all()
    job, out = tmp_path / "job.toml", tmp_path / "out"
    qf.run(job, out, client=client, retry_failed=True, report=False, progress=False)
    assert (out / ".ida.journal").read_text().count('"failed"') == 12


TWO_WAY = """
model basic -ndm 3 -ndf 3
node 1 0 0 0
node 2 0 0 0 -mass 1e5 1e5 0
fix 1 1 1 1
fix 2 0 0 1
uniaxialMaterial Steel01 1 3e5 2e7 -0.02
uniaxialMaterial Steel01 2 6e5 6e7 -0.02
element zeroLength 1 1 2 -mat 1 2 -dir 1 2
rayleigh 1.0 0 0 0
"""


@needs_opensees
def test_a_3d_model_takes_both_components_through_to_the_exports(run, quakefit, tmp_path):
    (tmp_path / "model.tcl").write_text(TWO_WAY)
    text = SCRIPTED % "opensees" + 'script = "model.tcl"\nfloors = [1, 2]\nheights = ["3 m"]\n'
    text += SHAKING + 'components = 2\n[p695]\n[fragility]\nmeasure = "PGA"'
    run(tmp_path, text.replace("components = 2", "components = 2\nscale = 1"), motions=8)
    out = tmp_path / "out"
    margin, collapses = pd.read_csv(out / "p695.csv").iloc[0], pd.read_csv(out / "ida.csv")
    assert margin.acmr == pytest.approx(1.2 * margin.cmr * margin.ssf) and len(collapses) == 4
    records = qf.read_records(tmp_path / "motions", dt=0.01, units="g")
    pga = stats.gmean([abs(record.acc).max() / G for record in records])
    expected = pga * stats.gmean(collapses.collapse_factor)
    assert pd.read_csv(out / "fragility.csv")["median"][0] == pytest.approx(expected, rel=0.02)
    printed = io.StringIO(quakefit("export", out, "--as", "pelicun").stdout)
    demands, results = pd.read_csv(printed, skiprows=[1]), qf.open_results(out).squeeze()
    assert demands["1-PID-1-2"].to_numpy() == pytest.approx(results.peak_storey_drift_y.to_numpy())
    assert demands["1-RID-1-1"].to_numpy() == pytest.approx(
        results.residual_storey_drift_x.to_numpy()
    )


@needs_opensees
def test_the_demos_job_runs_from_its_script_to_a_verdict_and_a_rate(quakefit, client, tmp_path):
    quakefit("init", "collapse", "-o", job := tmp_path / "job.toml")
    text = job.read_text().replace('"p695-far"', '"p695-far"\nlast = 6\n[analysis]\naudit = 0')
    job.write_text(text.replace("[ida]", "[ida]\ntolerance = 0.4\nanalyses = 3"))
    summary = qf.run(job, tmp_path / "out", client=client, report=False, progress=False)
    (frame,), rates = summary["p695"]["archetypes"], summary["risk"]["rates"]
    assert frame["period_s"] == pytest.approx(1.4 * 0.028 * 54**0.8, rel=0.002)
    assert frame["design_shear_kN"] == pytest.approx(
        0.6 / frame["period_s"] / 8 * 2800 * 4.4482, 1e-3
    )
    assert frame["structure"] == "moment_frame"
    assert summary["risk"]["hazard"] == ["simulated_hazard.csv"]
    assert frame["verdict"] == "pass" and summary["ida"]["failed"] == 0
    assert (np.diff([row["annual_rate"] for row in rates]) < 0).all()
