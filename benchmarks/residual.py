"""Residual drift under the default rule, against that after 120 s of free vibration.

python benchmarks/residual.py
"""

from dataclasses import replace

import numpy as np

import quakefit as qf
from quakefit.mechanics import native
from quakefit.mechanics.analysis import FINISHED, Analysis
from quakefit.mechanics.model import Model

RECORDS = qf.load_suite("p695-far")[::2]
PERIODS, DAMPING = (0.1, 0.3, 1.0, 2.0, 4.0, 8.0), (0.0, 0.01, 0.05, 0.2)
LONG = Analysis(free_vibration=120.0, histories=True)


def long_tail(history: np.ndarray) -> np.ndarray:
    """The level of the last 60 s, by a window that is not the solver's."""
    window = np.blackman(6000)
    return abs(window @ history[-6000:]) / window.sum()


def yielding(models: list[Model], scale: float = 1.0) -> str:
    records, close, extra = [replace(r, acc=r.acc * scale) for r in RECORDS], [], []
    for model in models:
        found, long = (native.analyse(model, records, rule) for rule in (Analysis(), LONG))
        for record, ours, theirs in zip(records, found, long, strict=True):
            if ours.status == theirs.status == FINISHED:
                expected = long_tail(theirs.histories["roof_drift"])
                error = abs(ours.peaks["residual_roof_drift"] - expected)
                close.append(error <= max(0.05 * expected, 1e-4))
                extra.append(ours.end_time - record.duration)
    return (
        f"{np.mean(close):.1%} of {len(close)} within 5% or 0.01%; {np.mean(extra):.1f} s of tail"
    )


def main() -> None:
    shares = [
        response.peaks["residual_roof_drift"] / response.peaks["peak_roof_drift"]
        for period in PERIODS
        for damping in (*DAMPING, 0.5)
        for model in [qf.sdof(period=period, strength=50, height=100, damping=damping)]
        for response in native.analyse(model, RECORDS, Analysis())
    ]
    print(f"Elastic: at most {max(shares):.2%} of the peak, in {len(shares)} cases")
    for spring in ("bilinear", "flag", "peak-oriented"):
        grid = [
            qf.sdof(period=t, strength=min(0.15 / t, 0.3), height=25 * t, damping=d, spring=spring)
            for t in PERIODS[:-1]
            for d in DAMPING
        ]
        print(f"Oscillators, {spring}: {yielding(grid)}", flush=True)
    frames = [qf.sccbf(storeys=n, bay="30 ft", fy="50 ksi", friction=0.45) for n in (4, 8)]
    print(f"Self-centering frames: {yielding(frames, 1.5)}")


if __name__ == "__main__":
    main()
