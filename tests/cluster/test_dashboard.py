import os
import shutil
import stat
import urllib.error
import urllib.request

import psutil
import pytest

from quakefit.campaigns.progress import Progress
from quakefit.cluster.dashboard import dashboard_lines
from quakefit.store.folder import DASHBOARD
from support.browser import opened_page

DIRECT = urllib.request.build_opener(urllib.request.ProxyHandler({}))


@pytest.fixture
def link(client):
    return dashboard_lines(client)[0].removeprefix("Dashboard: ")


def test_the_scheduler_answers_only_under_its_link(link):
    root, token, _ = link.rsplit("/", 2)
    assert b"<title>Dask" in DIRECT.open(link).read()
    for page in (
        "",
        "status",
        "status/ws",
        "sitemap.json",
        "metrics",
        "health",
        "info/main/logs.html",
    ):
        for start in (root, f"{root}/{token[:-1]}"):
            with pytest.raises(urllib.error.HTTPError, match="404") as refusal:
                DIRECT.open(f"{start}/{page}")
            assert token not in str(refusal.value.headers) + refusal.value.read().decode()


def test_a_worker_listens_on_its_encrypted_port_alone(client):
    for address, pid in client.run(os.getpid).items():
        sockets = psutil.Process(pid).net_connections()
        ports = [f"tls://{s.laddr.ip}:{s.laddr.port}" for s in sockets if s.status == "LISTEN"]
        assert ports == [address]


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_dashboard_draws_in_a_browser(link):
    with opened_page(1000) as page:
        refused = []
        page.on("response", lambda answer: answer.ok or refused.append(answer.url))
        page.goto(link)
        page.wait_for_selector("canvas", timeout=60_000)  # drawn from what the websocket sends
    assert not [url for url in refused if "favicon" not in url]


def test_a_batch_job_keeps_the_link_out_of_its_log(tmp_path, monkeypatch, capsys):
    monkeypatch.setenv("SLURM_JOB_ID", "7")
    Progress(True, tmp_path / "running").show_dashboard(["Dashboard: secret"])
    assert "secret" not in capsys.readouterr().err + (tmp_path / "running").read_text()
    assert (tmp_path / DASHBOARD).read_text() == "Dashboard: secret"
    assert stat.S_IMODE((tmp_path / DASHBOARD).stat().st_mode) == 0o600
