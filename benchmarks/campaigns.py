"""How a campaign scales, and what it costs in OpenSees. Each part writes under FOLDER.

python benchmarks/campaigns.py FOLDER [workers] [size] [opensees]
"""

import json
import resource
import sys
import time
import tomllib
from contextlib import suppress
from pathlib import Path

import numpy as np
import psutil
from distributed import get_task_stream

import quakefit as qf
from quakefit.campaigns.config.templates import template_path
from quakefit.cluster.clients import local_client
from quakefit.cluster.executor import DaskExecutor

RUN = """import json, sys, quakefit
quakefit.run(json.loads(sys.argv[1]), sys.argv[2], progress=False, report=False)"""


def papers_job(**analysis: object) -> dict:
    job = tomllib.loads(template_path("frames").read_text())
    del job["rank"], job["formula"]
    job["analysis"] |= {"audit": 0} | analysis
    return job


def larger_job(levels: int) -> dict:
    """The paper's 75 frames, and its 170 motions at several levels."""
    job = papers_job()
    for number, table in enumerate(job["records"]):
        level = table["scale"].get("level", 1.0)
        table["scale"]["level"] = [level * (1 - 0.02 * i - 0.005 * number) for i in range(levels)]
    return job


def short_job(folder: Path, records: int) -> dict:
    """1,000 frames under simulated records of two seconds."""
    (folder / "short").mkdir(exist_ok=True)
    random = np.random.default_rng(0)
    for number in range(records):
        noise = np.convolve(random.normal(size=200), np.hanning(15), "same") * np.hanning(200)
        np.savetxt(folder / "short" / f"{number:04}.txt", 0.1 * noise, "%.5f")
    job = papers_job(free_vibration="0.5 s")
    job["structures"] = {"kind": "sccbf", "storeys": [3, 4], "fy": ["36 ksi", "50 ksi"]} | {
        "bay": [f"{20 + step / 2} ft" for step in range(25)],
        "friction": [step / 25 for step in range(1, 11)],
    }
    files = str(folder.absolute() / "short" / "*.txt")
    return job | {"records": [{"files": files, "dt": 0.01, "units": "g", "last": records}]}


def workers(folder: Path) -> None:
    spans: dict[int, list[tuple[float, float]]] = {1: [], 2: []}
    for turn, count in enumerate([1, 2] * 2):
        with local_client(count) as client:
            qf.run(
                papers_job(), folder / f"warm{turn}", client=client, progress=False, report=False
            )
            with get_task_stream(client) as stream:
                qf.run(
                    larger_job(3),
                    folder / f"turn{turn}",
                    client=client,
                    progress=False,
                    report=False,
                )
                end = (folder / f"turn{turn}" / "summary.json").stat().st_mtime
            tasks = [own for task in stream.data for own in task["startstops"]]
            span = end - min(task["start"] for task in tasks)
            busy = sum(task["stop"] - task["start"] for task in tasks)
            spans[count].append((span, 1 - busy / count / span))
            if turn == 3:
                start = time.process_time()
                DaskExecutor(client, "empty").map(max, 0, range(3000))
                print(f"Driver CPU for an empty task: {(time.process_time() - start) / 3:.2f} ms")
    (one, idle_one), (two, idle_two) = (np.mean(own, axis=0) for own in spans.values())
    print(f"38,250 cases: one worker {one:.1f} s, two {two:.1f} s: {one / two:.2f}×")
    print(f"  share of the stage outside analyses: {idle_one:.1%} and {idle_two:.1%}")


def driven(job: dict, out: Path, stop_at: int | None = None) -> tuple[float, float]:
    """Seconds and the driver's peak bytes. It is killed once `stop_at` cases are stored."""
    start, peak = time.monotonic(), 0
    driver = psutil.Popen([sys.executable, "-c", RUN, json.dumps(job), out])
    while driver.poll() is None:
        with suppress(psutil.NoSuchProcess, qf.InputError):
            peak = max(peak, driver.memory_info().rss)
            if stop_at and (qf.open_results(out).status != "pending").sum() >= stop_at:
                driver.kill()
        time.sleep(5 if stop_at else 0.2)
    assert driver.returncode == (-9 if stop_at else 0)
    return time.monotonic() - start, peak


def size(folder: Path) -> None:
    jobs = papers_job(), larger_job(10), short_job(folder, 100), short_job(folder, 1000)
    for number, job in enumerate(jobs):
        seconds, peak = driven(job, out := folder / f"size{number}")
        files = [file.stat().st_size for file in out.rglob("*") if file.is_file()]
        print(
            f"{qf.open_results(out).status.size:,} cases: {seconds:.0f} s, driver "
            f"{peak / 1e9:.2f} GB, {len(files):,} files, {sum(files) / 1e6:.0f} MB",
            flush=True,
        )


def opensees(folder: Path) -> None:
    """Ten of the 170 motions, from each of the paper's four sets, with a kill halfway."""
    job, every = papers_job(solver="opensees"), papers_job()
    for table, first, count in zip(job["records"], (1, 11, 21, 31), (2, 3, 3, 2), strict=True):
        table |= {"first": first, "last": first + count - 1}
    driven(job, folder / "opensees", stop_at=375)
    left = int((qf.open_results(folder / "opensees").status == "pending").sum())
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    driven(job, folder / "opensees")
    each = (sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before) / left
    driven(every, folder / "native")
    ours, theirs = (qf.open_results(folder / name).load() for name in ("native", "opensees"))
    longer = float(ours.end_time.mean() / theirs.end_time.mean())
    differences = abs(ours.peak_roof_drift / theirs.peak_roof_drift - 1).to_series()
    print(theirs.status.to_series().value_counts().to_dict(), f"of which {left} after the kill")
    print("Peak roof drift differs by", differences.quantile([0.5, 0.95, 1]).round(4).to_dict())
    print(f"CPU: {each:.2f} s a case, {each * 750 / 60:.0f} min for 750")
    print(f"  and, by the records' lengths, {each * longer * 12_750 / 3600:.1f} h for 12,750")


if __name__ == "__main__":
    (folder := Path(sys.argv[1])).mkdir()
    for part in sys.argv[2:] or ("workers", "size", "opensees"):
        globals()[part](folder)
