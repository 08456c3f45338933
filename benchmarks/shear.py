"""A five-storey shear building in both solvers: agreement, and CPU time at equal accuracy.

python benchmarks/shear.py
"""

import time
from collections.abc import Callable

import numpy as np
from threadpoolctl import threadpool_limits

from quakefit.mechanics.analysis import BLOCK, Analysis
from quakefit.mechanics.built import damped
from quakefit.mechanics.materials import Hysteretic, Material, SelfCentering, Steel01
from quakefit.mechanics.model import Model
from quakefit.mechanics.opensees import solver as opensees
from quakefit.mechanics.shear import proportioned, shear_model
from quakefit.motions.suites import load_suite
from solvers import bare_run

STEPS = (0.02, 0.01, 0.005, 0.0025, 0.00125)
TIMED = 12


def bilinear(stiffness: float, strength: float) -> Material:
    return Steel01(strength, stiffness, 0.03)


def flag(stiffness: float, strength: float) -> Material:
    return SelfCentering(stiffness, 0.03 * stiffness, strength, 0.5, ideal=True)


def peak_oriented(stiffness: float, strength: float) -> Material:
    backbone = strength * np.array([1, 1 / stiffness, 1.15, 6 / stiffness, 0.2, 16 / stiffness])
    return Hysteretic(tuple(backbone.tolist()), tuple((-backbone).tolist()), unloading=0.3)


def building(law: Callable) -> Model:
    heights, weights = [3.2] * 5, [2.5e6] * 5
    laws = [law(*sizes) for sizes in zip(*proportioned(heights, weights, 0.8, 0.2), strict=True)]
    return damped(shear_model(heights, weights, laws, p_delta=True), 0.05)[0]


def compare(law: Callable) -> None:
    from quakefit.mechanics import native

    model, records, analysis = building(law), load_suite("p695"), Analysis()
    native.analyse(model, records[:1], analysis)
    start = time.process_time()
    responses = native.analyse(model, records, analysis)
    ours = (time.process_time() - start) / sum(response.end_time for response in responses)
    cases = [
        (r, own.peaks)
        for r, own in zip(records, responses, strict=True)
        if own.status == "finished"
    ][::4][:TIMED]
    fine = [opensees.analyse(model, r, Analysis(opensees_step=0.00025)).peaks for r, _ in cases]
    pairs = [(own, other) for (_, own), other in zip(cases, fine, strict=True)]
    errors = {
        name: np.array([abs(np.max(own[name]) / np.max(other[name]) - 1) for own, other in pairs])
        for name in ("peak_roof_drift", "peak_storey_drift")
    }
    print(
        f"{law.__name__}: native takes {ours * 50e3:.3f} ms for 50 s. From OpenSees at 0.00025 s:"
    )
    for name, own in errors.items():
        print(f"  {name}: median {np.median(own):.3%}, worst {own.max():.3%}")
    lengths = [analysis.blocks(record) * BLOCK for record, _ in cases]
    for step in STEPS:
        runs = [
            opensees.in_child(bare_run, model, record, length, step, "BandSPD", "Newton")[0]
            for (record, _), length in zip(cases, lengths, strict=True)
        ]
        seconds, drifts = np.transpose(runs)
        error = np.median(abs(drifts / [own["peak_roof_drift"] for own in fine] - 1))
        ratio = seconds.sum() / sum(lengths) / ours
        print(
            f"  OpenSees at {step} s: roof drift off by {error:.3%}, {ratio:,.0f}× the time",
            flush=True,
        )


if __name__ == "__main__":
    with threadpool_limits(1):
        for law in (bilinear, flag, peak_oriented):
            compare(law)
