"""The native solver against OpenSees on the frame study: CPU time, and agreement.

    python benchmarks/solvers.py [--cases 100] [--timed 12]

One core is used. The default run takes about a quarter of an hour, nearly all of it in OpenSees.
"""

import os

# Idle BLAS threads spin, and the clock would count them. OpenSees' children get one thread too.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import tempfile
import time
from collections import defaultdict
from pathlib import Path

import numpy as np

from quakefit.mechanics.analysis import BLOCK, FINISHED, Analysis, Response
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees import solver as opensees
from quakefit.mechanics.opensees.shaking import NEWMARK, excited
from quakefit.motions.record import Record

# The fastest algorithm that converges at each step. With one solve a step, 0.005 s overflows.
ALGORITHMS = {0.001: "Linear", 0.005: "Newton"}
STEPS = tuple(ALGORITHMS)
SYSTEMS = ("BandSPD", "ProfileSPD", "BandGeneral", "SparseSYM", "UmfPack")
COMPARED = (
    "peak_roof_drift",
    "peak_storey_drift",
    "peak_floor_acceleration",
    "peak_uplift",
    "peak_pt_force",
    "peak_member_ductility",
)
SEED = 2021


def bare_run(
    model: Model, record: Record, duration: float, step: float, system: str, algorithm: str = ""
) -> tuple[float, float]:
    """CPU seconds and peak roof drift of OpenSees at its fastest. Runs in a child process.

    IMPL-EX contact, no fallback, and one call for the whole record. Starting the process and
    building the model are not counted, and the roof is all that is recorded.
    """
    domain = excited(model, record)
    domain.stepper(NEWMARK, system)
    ops = domain.ops
    ops.test("NormUnbalance", 1e-6 * model.weight, 25)
    ops.algorithm(algorithm or ALGORITHMS[step])
    with tempfile.TemporaryDirectory() as folder:
        envelope = Path(folder) / "roof"
        roof = ("-node", model.floors[-1], "-dof", 1, "disp")
        ops.recorder("EnvelopeNode", "-file", str(envelope), *roof)
        start = time.process_time()
        if ops.analyze(round(duration / step), step) != 0:
            raise RuntimeError(f"{record.name} did not run to its end.")
        seconds = time.process_time() - start
        ops.wipe()
        return seconds, float(np.loadtxt(envelope)[-1]) / model.floor_heights[-1]


def fastest_system(model: Model, record: Record) -> str:
    seconds = {
        system: opensees.in_child(bare_run, model, record, 3.0, STEPS[0], system)[0][0]
        for system in SYSTEMS
    }
    return min(seconds, key=seconds.__getitem__)


def compare_speed(
    models: list[Model], records: list[Record], analysis: Analysis, timed: dict[int, int]
) -> list[list[Response]]:
    """Time the whole grid natively and, in between, the cases `timed` {model: record} in OpenSees.

    Records differ in length, so OpenSees' time for each second of shaking is scaled to the seconds
    that the native solver ran.
    """
    from quakefit.mechanics import native  # here, so that the children need not import Numba

    by_height = {len(model.storey_heights): model for model in models}
    start = time.process_time()
    for model in by_height.values():
        native.analyse(model, records[:1], analysis)
    print(f"Compiling, or loading from the cache: {time.process_time() - start:.1f} s, not counted")
    systems = {storeys: fastest_system(model, records[0]) for storeys, model in by_height.items()}
    print(f"OpenSees {opensees.version()}; its fastest system, by storeys: {systems}")

    responses, own, rates, errors = [], [], defaultdict(list), defaultdict(list)
    for index, model in enumerate(models):
        start = time.process_time()
        responses.append(native.analyse(model, records, analysis))
        own.append((time.process_time() - start) / len(records))
        if index in timed:
            storeys, record = len(model.storey_heights), records[timed[index]]
            duration, peaks = analysis.blocks(record) * BLOCK, responses[-1][timed[index]].peaks
            for step in STEPS:
                run = (model, record, duration, step, systems[storeys])
                seconds, drift = opensees.in_child(bare_run, *run)[0]
                rates[storeys, step].append(seconds / duration)
                if "residual_roof_drift" in peaks:
                    errors[step].append(abs(drift / peaks["peak_roof_drift"] - 1))

    heights = np.array([len(model.storey_heights) for model in models])
    shaken = np.array([np.mean([case.end_time for case in row]) for row in responses])
    theirs = [shaken * [np.mean(rates[storeys, step]) for storeys in heights] for step in STEPS]
    print(f"\nCPU for one analysis of {shaken.mean():.1f} s, the mean over {len(records)} motions")
    print(f"{'storeys':8}{'native':>10}", *(f"{f'OpenSees, {step} s':>22}" for step in STEPS))
    for name, chosen in [*((str(n), heights == n) for n in by_height), ("grid", heights > 0)]:
        ours = np.array(own)[chosen].mean()
        cells = [f"{t[chosen].mean():.2f} s ({t[chosen].mean() / ours:,.0f}×)" for t in theirs]
        print(f"{name:8}{1000 * ours:7.2f} ms", *(f"{cell:>22}" for cell in cells))
    for step, found in errors.items():
        print(
            f"Peak roof drift of the {len(found)} timed runs at {step} s, against native: "
            f"median {np.median(found):.2%}, worst {max(found):.2%}",
            flush=True,
        )
    return responses


def compare_responses(pairs: list[tuple[Response, Response]]) -> None:
    both = [(a.peaks, b.peaks) for a, b in pairs if a.status == b.status == FINISHED]
    same = sum(a.status == b.status for a, b in pairs)
    drifts = [theirs["peak_roof_drift"] for _, theirs in both]
    print(f"\n{len(pairs)} cases: {same} with the same status, {len(both)} finished in both")
    print(f"Peak roof drifts from {min(drifts):.2%} to {max(drifts):.2%}")
    print(f"{'native ÷ OpenSees - 1':26}{'median':>8}{'90%':>8}{'worst':>8}{'bias':>8}")
    for name in COMPARED:
        peaks = [(np.max(ours[name]), np.max(theirs[name])) for ours, theirs in both]
        error = np.array([ours / theirs - 1 for ours, theirs in peaks if theirs > 0])
        sizes = np.percentile(abs(error), [50, 90, 100])
        print(f"{name:26}{''.join(f'{size:8.2%}' for size in sizes)}{error.mean():+8.2%}")
    gaps = [abs(a["residual_roof_drift"] - b["residual_roof_drift"]) for a, b in both]
    print(
        f"Residual roof drift, as a difference: median {np.median(gaps):.1e}, worst {max(gaps):.1e}"
    )


def main() -> None:
    from quakefit.campaigns.config.templates import template_path
    from quakefit.campaigns.studies.loading import load_study

    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", type=int, default=100, help="cases compared for agreement")
    parser.add_argument("--timed", type=int, default=12, help="cases timed in OpenSees (3 or more)")
    options = parser.parse_args()
    if options.cases < 1 or options.timed < 3:
        parser.error("--cases must be 1 or more, and --timed 3 or more")

    study = load_study(template_path("frames"))
    models = [study.structures.model(index) for index in range(study.shape[0])]
    records = [motion.record() for motion in study.motions]
    analysis, random = study.analysis, np.random.default_rng(SEED)

    def sample(count: int) -> list[tuple[int, int]]:
        """Cases spread evenly over the designs and over the motions, paired at random."""
        designs, motions = (
            np.linspace(0, len(all_of) - 1, count).round().astype(int)
            for all_of in (models, records)
        )
        return list(zip(designs.tolist(), random.permutation(motions).tolist(), strict=True))

    cases = sample(options.cases)
    responses = compare_speed(models, records, analysis, dict(sample(options.timed)))
    before = os.times().children_user + os.times().children_system
    compare_responses(
        [(responses[i][j], opensees.analyse(models[i], records[j], analysis)) for i, j in cases]
    )
    spent = os.times().children_user + os.times().children_system - before
    print(f"quakefit's own OpenSees runs took {spent / len(cases):.1f} s each, start-up included")


if __name__ == "__main__":
    # Under its own name, so that child processes can import `bare_run`.
    import solvers

    solvers.main()
