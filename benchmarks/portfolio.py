"""Simulated Pinching4 stick models under 200 records, to class fragilities, beside oq-vmtk.

python benchmarks/portfolio.py --vmtk ENV/bin/python CHECKOUT [--buildings 1000] [--sample 300]
    [--no-degradation]

oq-vmtk is slow, so it runs a sample of the cases, spread over two classes, and its time is scaled
up. Both sides then fit a probit curve to that sample, each with its own code.
"""

import argparse
import contextlib
import json
import os
import resource
import runpy
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

# It finds OpenSeesPy's own BLAS, and closes the port that its import opens.
LOADER = Path(__file__).parents[1] / "engine/quakefit/mechanics/opensees/library.py"
G, HEIGHT, MASS = 9.80665, 3.0, 100.0  # m/s², m and t
# The storeys, the period (s), the yield strength over the weight, and the ultimate ductility.
CLASSES = {
    "low-brittle": (2, 0.25, 0.45, 5),
    "low-ductile": (2, 0.35, 0.35, 9),
    "mid-brittle": (4, 0.5, 0.3, 5),
    "mid-ductile": (4, 0.7, 0.22, 8),
}
COMPARED = {"low-ductile": 1, "mid-brittle": 2}  # with their places among the classes
LIMITS = {"slight": 0.003, "moderate": 0.006, "extensive": 0.01}
MEASURE, SCALES = "Sa(0.5 s)", [0.5, 1.0]
# oq-vmtk's own cyclic rules, and its 5% damping.
SPRING = {"spring": "pinching4", "fracture": True}
DEGRADATION = {
    "stiffness_damage": {"each": [0, 0.1, 0, 0, 0.2]},
    "reloading_damage": {"each": [0, 0.1, 0, 0, 0.2]},
    "strength_damage": {"each": [0, 0.4, 0, 0.4, 0.9]},
}


def buildings(count):
    """A row for each storey."""
    random, rows = np.random.default_rng(0), []
    for number in range(count):
        name, (storeys, *typical) = list(CLASSES.items())[number % len(CLASSES)]
        period, strength, ductility = typical * random.lognormal(0, [0.15, 0.2, 0.15])
        shares = np.cumsum(np.arange(storeys, 0, -1))[::-1]
        for storey, share in enumerate(shares, 1):
            force = strength * storeys * MASS * G * share / shares[0]
            at_yield = force / ((2 * np.pi / period) ** 2 * MASS * share)
            row = {"name": f"b{number}", "class": name, "storey": storey}
            backbone = (1, 1), (2, 1.2), (0.7 * ductility, 1.15), (ductility, 0.8)
            for point, (x, y) in enumerate(backbone, 1):
                row[f"displacement_{point} (m)"] = round(x * at_yield, 6)
                row[f"force_{point} (kN)"] = round(y * force, 2)
            rows.append(row)
    return pd.DataFrame(rows)


def cpu():
    kinds = resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN
    return sum(sum(resource.getrusage(kind)[:2]) for kind in kinds)


def compare(folder, count, sample, workers, peer, degrades):
    import quakefit as qf
    from quakefit.store.table import demands

    buildings(count).to_csv(folder / "buildings.csv", index=False)
    shape = {"kind": "shear", "storey_height": f"{HEIGHT} m", "floor_mass": f"{MASS} t"}
    shape |= DEGRADATION if degrades else {}
    job = {
        "structures": shape | SPRING | {"table": str(folder / "buildings.csv")},
        "records": [{"suite": "p695", "scale": SCALES}],
        "analysis": {"audit": 0, "p_delta": False},
        "fragility": {"limits": LIMITS, "measure": MEASURE},
    }
    start, clock = cpu(), time.perf_counter()
    summary = qf.run(job, folder / "results", workers=workers, progress=False)
    seconds, cases = cpu() - start, summary["cases"]
    print(
        f"quakefit: {cases:,} cases, {summary['failed']} failed, to the classes' "
        f"curves and a report: {seconds:.0f} s of CPU, {time.perf_counter() - clock:.0f} s"
    )
    if not peer:
        return
    drifts = demands(qf.open_results(folder / "results"), "peak_storey_drift", "omit")
    # The classes take turns, and each goes through its buildings and, shuffled, the records.
    turn, member = np.divmod(np.arange(sample), len(COMPARED))
    rows = (turn * len(CLASSES) + np.array(list(COMPARED.values()))[member]) % count
    columns = np.random.default_rng(0).permutation(200)[turn % 200]
    records = qf.load_suite("p695")
    for number, record in enumerate(records):
        np.savetxt(folder / f"{number}.txt", record.acc)
    listed = [
        (f"b{row}", int(column // 2), SCALES[column % 2], records[column // 2].dt)
        for row, column in zip(rows, columns, strict=True)
    ]
    sa = [scale * qf.measure(records[i].acc, dt, MEASURE) / G for _, i, scale, dt in listed]
    (folder / "sample.json").write_text(
        json.dumps({"cases": listed, "sa": sa, "degrades": degrades})
    )
    subprocess.run([peer[0], __file__, "--within", peer[1], folder], check=True)
    theirs = json.loads((folder / "vmtk.json").read_text())
    each = theirs["seconds"] / sample
    print(
        f"oq-vmtk: {each:.2f} s of CPU a case, on {sample}: {each * cases / seconds:.0f}× as long"
    )
    ours, other = drifts[rows, columns], np.array(theirs["drifts"])
    below = (ours < LIMITS["extensive"]) & (other < LIMITS["extensive"])
    errors = abs(ours[below] / other[below] - 1)
    print(f"Drifts below the last limit differ by {np.median(errors):.2%} at the median")
    for place, name in enumerate(COMPARED):
        kept = slice(place, None, len(COMPARED))
        curves = qf.fit_fragility(sa[kept], ours[kept], LIMITS, ordered=False)["median"]
        shown = (
            f"{limit} {curves[limit]:.3f} g ({curves[limit] / median - 1:+.1%})"
            for limit, median in zip(LIMITS, theirs["medians"][place], strict=True)
        )
        print(f"{name}: {', '.join(shown)}")


def vmtk(checkout, folder):
    """As in its cloud analysis demo: a model is built for each record, and run at its step."""
    runpy.run_path(str(LOADER))["opensees"]()
    sys.path.insert(0, str(Path(checkout) / "openquake" / "vmtk"))
    from modeller import modeller
    from postprocessor import postprocessor

    sample = json.loads((folder / "sample.json").read_text())
    tables = dict(list(pd.read_csv(folder / "buildings.csv").groupby("name")))
    lengths = [len(np.loadtxt(folder / f"{number}.txt")) for number in range(100)]
    drifts, start = [], time.process_time()
    with (folder / "vmtk.log").open("w") as log, contextlib.redirect_stdout(log):
        for name, record, scale, dt in sample["cases"]:
            storeys = len(table := tables[name])
            backbone = (table.filter(like=key).to_numpy() for key in ("displacement", "force"))
            model = modeller(
                storeys, [HEIGHT] * storeys, [MASS] * storeys, *backbone, sample["degrades"]
            )
            model.compile_model()
            model.do_gravity_analysis()
            # Its modes come in pairs, along x and y. This damps the same two as quakefit does.
            model.do_modal_analysis(num_modes=2 * min(storeys, 3) - 1)
            model.omega[2] = model.omega[-1]
            files, end = [str(folder / f"{record}.txt")], (lengths[record] - 1) * dt
            result = model.do_nrha_analysis(files, dt, scale, end, dt, str(folder), pflag=False)
            drifts.append(float(result[4]))
    seconds, medians = time.process_time() - start, []
    for place in range(len(COMPARED)):
        kept = slice(place, None, len(COMPARED))
        found = postprocessor().do_cloud_analysis(
            sample["sa"][kept], drifts[kept], list(LIMITS.values()), 0, 1, fragility_method="probit"
        )
        medians.append(list(map(float, found["fragility"]["medians"])))
    found = {"seconds": seconds, "drifts": drifts, "medians": medians}
    (folder / "vmtk.json").write_text(json.dumps(found))


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--vmtk", nargs=2, metavar=("PYTHON", "CHECKOUT"))
    parser.add_argument("--buildings", type=int, default=1000)
    parser.add_argument("--sample", type=int, default=300)
    parser.add_argument("--workers", type=int)
    parser.add_argument("--degradation", action=argparse.BooleanOptionalAction, default=True)
    parser.add_argument("--within", nargs=2, help=argparse.SUPPRESS)
    asked = parser.parse_args()
    if asked.within:
        vmtk(asked.within[0], Path(asked.within[1]))
        os._exit(0)  # as LOADER asks
    else:
        with tempfile.TemporaryDirectory() as scratch:
            compare(
                Path(scratch),
                asked.buildings,
                asked.sample,
                asked.workers,
                asked.vmtk,
                asked.degradation,
            )
