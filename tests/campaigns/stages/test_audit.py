"""The audit's size, coverage and verdict."""

import numpy as np
import pandas as pd
import pytest

import quakefit as qf
from mechanics.cases import needs_opensees
from quakefit.campaigns.stages.audit import Audited, excesses
from support.jobs import RECORDS, write_job

pytestmark = needs_opensees
SDOF = '[structures]\nkind = "sdof"\nperiod = "0.4 s"\nstrength = 0.1\nheight = "3 m"\n'
ANALYSIS = '[analysis]\nfree_vibration = "1 s"\n'
FRAGILITY = "[fragility]\nlimits = { slight = 0.002 }\nresamples = 40\n"


@pytest.fixture
def run(client, tmp_path):
    def run(text, out="out", report=False):
        job = write_job(tmp_path, text, motions=4)
        return qf.run(job, tmp_path / out, client=client, progress=False, report=report)

    return run


def test_by_default_a_weak_and_a_strong_case_are_compared_in_every_stored_response(run, tmp_path):
    audit = run(SDOF + RECORDS + ANALYSIS + "histories = true\nelements = [1]\n")["audit"]
    results, table = qf.open_results(tmp_path / "out"), pd.read_csv(tmp_path / "out" / "audit.csv")
    peaks = {n for n in results if n.startswith(("peak_", "residual_", "yielded_"))}
    histories = {f"rms_{name}" for name in results if "time" in results[name].dims}
    assert set(audit["differences"]) == peaks | histories
    assert (audit["cases"], audit["failed"]) == (2, [])
    assert max(shares["worst"] for shares in audit["differences"].values()) < 0.03
    drifts = results.peak_roof_drift.squeeze()
    assert table.peak_roof_drift.tolist() == pytest.approx(
        drifts.sel(record=list(table.record)).values
    )
    assert table.peak_roof_drift.min() < drifts.median() < table.peak_roof_drift.max()


def test_a_campaign_that_fails_it_stops_every_time_and_says_what_to_do(run, tmp_path):
    """Newmark's method, at four steps a period, is far from the truth in a resonance."""
    stiff = SDOF.replace("0.4 s", "0.04 s").replace("0.1\n", "50\ndamping = 0.01\n")
    for number in range(4):
        ringing = (1 + number) * 0.05 * np.sin(np.arange(200) * np.pi / 2)
        np.savetxt(tmp_path / f"sine{number}.txt", ringing)
    text = stiff + RECORDS.replace("motions/", "sine") + ANALYSIS + 'opensees_step = "0.01 s"\n'
    for _ in range(2):
        with pytest.raises(qf.QuakefitError, match=r'peak_roof_drift.*solver = "opensees"'):
            run(text + FRAGILITY, report=True)
    assert not (tmp_path / "out" / "fragility.csv").exists()
    assert "The audit failed" in (tmp_path / "out" / "report.html").read_text("utf-8")
    assert (qf.open_results(tmp_path / "out").status == "finished").all()
    assert "fragility" in run(text.replace('"0.01 s"', '"0.0002 s"') + FRAGILITY)


def test_an_ida_alone_is_audited_where_the_structure_yields(run, tmp_path):
    summary = run(SDOF + RECORDS.replace("scale = [1, 2]", "") + ANALYSIS + "[ida]\n")
    table = pd.read_csv(tmp_path / "out" / "audit.csv")
    assert (summary["cases"], summary["audit"]["failed"]) == (0, [])
    assert table.peak_storey_drift.between(0.02, 0.05).all() and len(table) == 2


def case(native, reference, native_status="finished", status="finished"):
    def values(drifts, status):
        return {"peak_storey_drift": np.array(drifts), "status": np.array([status] * len(drifts))}

    audited = Audited(1.0, values(native, native_status), values([reference], status))
    return excesses(audited, ["peak_storey_drift"], 0.1).get("peak_storey_drift")


def test_only_what_sensitivity_cannot_explain_counts():
    assert case([[0.02, 0.01], [0.02, 0.01]], [0.02, 0.012]) == pytest.approx(0.1)
    assert case([[0.02, 0.01], [0.03, 0.02]], [0.025, 0.012]) == 0
    assert case([[0.02, 0.01]], [0.13, 0.01], status="collapsed") == pytest.approx(0.8)
    assert case([[0.11, 0.01]], [0.13, 0.05], "collapsed", "collapsed") == 0
    assert case([[0.02, 0.01]], [0.001, 0.001], status="failed") is None
