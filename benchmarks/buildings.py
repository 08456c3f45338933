"""The native solver against OpenSees on public building models: CPU time, and agreement.

    python benchmarks/buildings.py FOLDER [--models NAMES] [--sample N] [--pushover | --ida NAME]

FOLDER holds the repositories that corpus.py lists. One core is used. The 44 far-field records are
scaled to an Sa(T₁) of twice the pushover's strength. The native solver runs them all. OpenSees runs
a seeded sample of them, whole and at the same step, and its time for a step is scaled to all 44.

For AVX2 on a wider processor, set NUMBA_CPU_NAME=haswell and NUMBA_CPU_FEATURES=+avx2,+fma.
"""

import os

# Idle BLAS threads spin, and the clock would count them. OpenSees' children get one thread too.
os.environ["OPENBLAS_NUM_THREADS"] = os.environ["OMP_NUM_THREADS"] = "1"

import argparse
import resource
import time
from collections import Counter, defaultdict
from dataclasses import replace
from pathlib import Path

import numpy as np

import corpus
from quakefit.base.seeds import generator
from quakefit.base.units import G
from quakefit.mechanics import native, solving
from quakefit.mechanics.analysis import COLLAPSED, FAILED, FINISHED, Analysis, Response
from quakefit.mechanics.model import Model
from quakefit.motions.record import Record
from quakefit.motions.spectra import response_spectrum
from quakefit.motions.suites import load_suite

ANALYSIS = Analysis(step=0.01, free_vibration=5.0)
REDUCTION = 2.0  # Sa(T₁) over the strength


def scaled(record: Record, period: float, intensity: float) -> Record:
    (found,) = response_spectrum(record.acc, record.dt, np.array([period]))
    return replace(record, acc=record.acc * (intensity / found))


def yielding_records(model: Model) -> list[Record]:
    strength = solving.pushover(model, [0.02], increment=2e-4)["base_shear"].max() / model.weight
    period = solving.modes(model).period
    return [scaled(record, period, REDUCTION * strength * G) for record in load_suite("p695-far")]


def timed(model: Model, records: list[Record]) -> tuple[float, list[Response]]:
    """CPU seconds for each step of each record."""
    start = time.process_time()
    responses = native.analyse(model, records, ANALYSIS)
    pairs = zip(responses, records, strict=True)
    steps = sum(found.end_time / ANALYSIS.newmark_step(model, record) for found, record in pairs)
    return (time.process_time() - start) / steps, responses


def first_direction(response: Response) -> np.ndarray:
    return np.asarray(
        response.peaks.get("peak_storey_drift_x", response.peaks["peak_storey_drift"])
    )


def compare(name: str, model: Model, sample: int) -> tuple[float, float, list[float]]:
    """The two ratios of time, and the difference in peak storey drift of each sampled case."""
    records = yielding_records(model)
    timed(model, [replace(records[0], acc=records[0].acc[:10])])  # compiled, and at rest
    ours, responses = timed(model, records)
    order = generator(0, name).permutation(len(records))
    chosen = [case for case in order if responses[case].status == FINISHED][:sample]
    alone = np.mean([timed(model, [records[case]])[0] for case in chosen])

    first = records[chosen[0]]
    settings = corpus.fastest_settings(model, first, ANALYSIS.newmark_step(model, first))
    seconds, steps, errors, stopped = 0.0, 0, [], 0
    for case in chosen:
        step = ANALYSIS.newmark_step(model, records[case])
        run = corpus.bare_run(model, records[case], step, responses[case].end_time, settings)
        seconds, steps, stopped = (
            seconds + run.seconds,
            steps + run.steps,
            stopped + (not run.finished),
        )
        drifts = run.storey_drift
        if not run.finished:  # quakefit's own stepping gets further, and serves for agreement
            (again,) = solving.analyse(model, [records[case]], replace(ANALYSIS, solver="opensees"))
            drifts = first_direction(again) if again.status == FINISHED else np.full(1, np.nan)
        errors.append(first_direction(responses[case]).max() / drifts.max() - 1)
    theirs, statuses = seconds / steps, Counter(response.status for response in responses)
    drift = np.median([np.max(response.peaks["peak_storey_drift"]) for response in responses])
    print(
        f"{name:21}{len(native.methods(model).assembly.equations):6}{1e6 * ours:9.2f}"
        f"{1e6 * theirs:9.0f}{theirs / ours:7.0f}{theirs / alone:7.0f}{drift:8.2%}"
        f"{statuses[COLLAPSED]:4}{statuses[FAILED]:4}  {' '.join(settings)};",
        *(f"{error:+.3%}" for error in errors),
        f"({stopped} bare runs stopped)" if stopped else "",
        flush=True,
    )
    return theirs / ours, theirs / alone, errors


def compare_statics(name: str, model: Model) -> None:
    """Periods, and pushover curves as far as both go, under one pattern."""
    ours, theirs = (solving.modes(model, solver) for solver in ("native", "opensees"))
    count = min(3, len(ours.periods), len(theirs.periods))
    period = abs(ours.periods[:count] / theirs.periods[:count] - 1).max()
    pattern = model.floor_heights
    shear = solving.pushover(model, None, pattern, 2e-4)["base_shear"]
    # To where a fifth of the strength is lost, as for FEMA P695, or to 4%.
    last = min(np.flatnonzero(shear >= 0.8 * shear.max())[-1], 200)
    other = solving.pushover(model, [last * 2e-4], pattern, 2e-4, "opensees")["base_shear"]
    error = abs(shear[: len(other)] - other).max() / shear.max()
    print(
        f"{name:21}periods {period:.4%}; pushover {error:.3%} of its peak, to a drift of "
        f"{(len(other) - 1) * 2e-4:.2%} of {last * 2e-4:.2%}",
        flush=True,
    )


def compare_collapse(model: Model, sample: int) -> None:
    """Each record's collapse intensity to 0.5%, by one sequence of trials in each solver."""
    records, period = load_suite("p695-far"), solving.modes(model).period

    def intensities(chosen: list[Record], solver: str) -> np.ndarray:
        low, high = np.zeros(len(chosen)), np.full(len(chosen), np.inf)
        statuses: Counter[str] = Counter()
        while len(left := np.flatnonzero(high > 1.005 * low)):
            trial = np.where(high < np.inf, (low + high) / 2, np.maximum(1.4 * low, 0.5 * G))
            motions = [scaled(chosen[case], period, trial[case]) for case in left]
            found = solving.analyse(model, motions, replace(ANALYSIS, solver=solver))
            statuses.update(response.status for response in found)
            for case, response in zip(left, found, strict=True):
                (low if response.status == FINISHED else high)[case] = trial[case]
        print(f"{solver}: {dict(statuses)}", flush=True)
        return high

    chosen = generator(0, "collapse").permutation(len(records))[:sample]
    ours = intensities(records, "native")[chosen]
    errors = abs(ours / intensities([records[case] for case in chosen], "opensees") - 1)
    print(f"{len(errors)} records: median {np.median(errors):.2%}, worst {errors.max():.2%}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("folder", type=Path)
    parser.add_argument("--models", nargs="+", default=list(corpus.MODELS), choices=corpus.MODELS)
    parser.add_argument("--sample", type=int, default=3, help="records run in OpenSees, up to 44")
    parser.add_argument("--pushover", action="store_true", help="compare periods and pushovers")
    parser.add_argument("--ida", choices=corpus.MODELS, help="compare collapse intensities")
    options = parser.parse_args()
    if options.ida:
        return compare_collapse(corpus.read(options.ida, options.folder), options.sample)
    if not options.pushover:
        print(f"{'':21}   eqs  µs here  and there  ratio  alone   drift  collapsed, failed")
    ratios, errors = defaultdict(list), []
    for name in options.models:
        model = corpus.read(name, options.folder)
        if model.unsupported:
            print(f"{name:21}runs in OpenSees: {model.unsupported[0]}")
        elif options.pushover:
            compare_statics(name, model)
        else:
            *pair, found = compare(name, model, options.sample)
            ratios["Hinge" if corpus.MODELS[name].kind == "hinge" else "Other"].append(pair)
            errors += found
    for kind, pairs in ratios.items():
        mean, least = np.exp(np.log(pairs).mean(axis=0)), np.min(pairs, axis=0)
        print(
            f"{kind} models: geometric mean {mean[0]:.0f}×, least {least[0]:.0f}×. "
            f"One record alone: {mean[1]:.0f}× and {least[1]:.0f}×"
        )
    if errors:
        median, most, worst = np.nanpercentile(np.abs(errors), [50, 95, 100])
        print(
            f"Peak storey drift, {np.isfinite(errors).sum()} cases: {median:.3%} at the median, ",
            end="",
        )
        print(f"95% within {most:.3%}, worst {worst:.3%}")
    print(f"Peak memory {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6:.2f} GB")


if __name__ == "__main__":
    main()
