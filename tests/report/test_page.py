"""The report, from stored results to a browser."""

import re
import shutil

import numpy as np
import pandas as pd
import pytest

import quakefit as qf
from mechanics.cases import needs_opensees
from quakefit.store.responses import Cases, ResponseStore
from support.browser import opened_page
from support.jobs import ANALYSIS, FITS, RECORDS, STRUCTURES, WALLS, write_job, write_motion

pytestmark = needs_opensees
HOSTILE = "<script>alert(1)<$x^$"
EVERYTHING = STRUCTURES + RECORDS + ANALYSIS.replace("audit = 0", "audit = 2") + FITS
EVERYTHING += f'[comparison]\nseeds = 2\n[fragility]\nlimits = {{ "{HOSTILE}" = 0.003 }}'


@pytest.fixture(scope="module")
def out(client, tmp_path_factory):
    """With two cases that fail, whose names a page or a spreadsheet might run."""
    folder = tmp_path_factory.mktemp("report")
    job = write_job(folder, EVERYTHING)
    for number, name in enumerate((HOSTILE, "=1+1")):
        write_motion(folder / "motions" / f"{name}.txt", 20 + number)
    qf.run(job, folder / "out", client=client, progress=False, report=False)
    store = ResponseStore(folder / "out" / "responses.zarr", "r+")
    failed = {"status": np.array(["failed"] * 2), "message": np.array(["<img src=x>"] * 2)}
    store.write([Cases(np.array([0, 0]), np.array([0, 2]), failed)])
    qf.run(job, folder / "out", client=client, progress=False)
    return folder / "out"


def figures(folder):
    return set(re.findall(r'<figure id="(\w+)"', (folder / "report.html").read_text()))


def test_each_figure_is_saved_with_the_data_that_it_shows(out):
    assert figures(out) == {
        *("predicted", "residuals", "front", "genes", "comparison", "fragility", "ranking"),
        *("structure", "modes", "pushover", "spectra", "audit"),
    }
    for name in figures(out):
        assert "<svg" in (out / "figures" / f"{name}.svg").read_text()
        assert len(pd.read_csv(out / "figures" / f"{name}.csv"))
    fit = pd.read_csv(out / "figures" / "predicted.csv")
    assert fit.predicted.to_numpy() == pytest.approx(
        qf.load_model(out / "formula.json").predict(fit)
    )
    loop = pd.read_csv(out / "figures" / "pushover.csv").overturning_moment_kNm
    assert abs(loop.iloc[-1]) < 0.01 * loop.max()
    assert pd.read_csv(out / "figures" / "failed.csv").record.tolist() == [HOSTILE, "'=1+1"]


def test_the_page_is_made_again_from_the_folder_alone(out, quakefit, tmp_path):
    moved = shutil.copytree(out, tmp_path / "moved")
    (moved / "report.html").unlink()
    (moved / "figures" / "mine.svg").write_text("mine")
    assert quakefit("report", moved, "--pdf").exit_code == 0
    assert (moved / "report.html").read_bytes() == (out / "report.html").read_bytes()
    assert (moved / "figures" / "front.pdf").read_bytes().startswith(b"%PDF")
    assert (moved / "figures" / "mine.svg").read_text() == "mine"


def test_a_report_does_not_outlive_its_results(client, tmp_path):
    job, out = write_job(tmp_path, STRUCTURES + RECORDS + ANALYSIS, 1), tmp_path / "out"
    qf.run(job, out, client=client, progress=False)
    assert "8 simulated cases" in (out / "report.html").read_text()
    write_motion(tmp_path / "motions" / "new.txt", 9)
    qf.run(job, out, client=client, progress=False, report=False)
    assert not (out / "report.html").exists() and not list((out / "figures").iterdir())


def test_a_wall_campaign_has_a_page_too(client, tmp_path):
    qf.run(write_job(tmp_path, WALLS), tmp_path / "out", client=client, progress=False)
    expected = {"predictions", "radar", "errors", "importances", "envelopes", "history"}
    assert figures(tmp_path / "out") == expected
    page = (tmp_path / "out" / "report.html").read_text()
    assert "Start from peak_kN" in page and "within the 95% band" in page


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium on the PATH")
@pytest.mark.parametrize("width", [1280, 360])
def test_a_browser_shows_it_whole_with_no_network_and_runs_nothing(out, width):
    with opened_page(width) as page:
        requests = []
        page.on("request", lambda request: requests.append(request.url.partition(":")[0]))
        page.goto((out / "report.html").as_uri())
        assert set(requests) <= {"file", "data"} and requests.count("file") == 1
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.locator("script").count() == 0 and page.locator("img").count() == 12
        assert page.get_by_role("cell", name=HOSTILE).count() == 5
        assert page.locator("math").first.bounding_box()["y"] < 300
        assert page.locator(".equation").text_content().startswith("ln(θ)=")
