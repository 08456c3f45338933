"""The default fragility fit: its medians against dense stripes, its intervals, and its cost.

python benchmarks/fragility.py [--trials 600]

Three oscillators are run under the 100 bundled records at 70 levels of Sa(T), 6% apart. A lognormal
fit to those stripes is the truth. Each trial draws recordings from the same 50, with replacement,
and gives each record one or two of the levels at random: a cloud whose truth is known.
"""

import argparse
import tempfile
import time
import tracemalloc

import numpy as np

import quakefit as qf
from quakefit.base.units import G
from quakefit.store.table import demands

PERIOD = "0.3 s"
BASE = {"kind": "sdof", "spring": "peak-oriented", "period": PERIOD, "height": "3 m"}
BRITTLE = {"cap_ductility": 1.01, "residual_ductility": 1.1, "residual_strength": 0.01}
# Each yields at Sa = 0.5 g, and a drift of 0.0037.
OSCILLATORS = {
    "brittle": (BRITTLE, {"1%": 0.01}),
    "ductile": ({"cap_ductility": 6, "residual_ductility": 16}, {"1%": 0.01, "2%": 0.02}),
    "near yield": (
        {"cap_ductility": 1.1, "residual_ductility": 1.5},
        {"0.35%": 0.0035, "0.4%": 0.004, "0.5%": 0.005},
    ),
}
LEVELS = {"from": "0.15 g", "to": "8 g", "count": 70, "spacing": "log"}


def dense_stripes(keys):
    """The levels in g, and drifts [recording, component, level]."""
    scale = {"measure": "sa", "period": PERIOD, "level": LEVELS}
    job = {
        "structures": BASE | {"strength": 0.5} | keys,
        "records": [{"suite": "p695", "scale": scale}],
        "analysis": {"audit": 0},
    }
    with tempfile.TemporaryDirectory() as folder:
        qf.run(job, folder, workers=1, report=False, progress=False)
        results = qf.open_results(folder)
        drifts = demands(results, "peak_storey_drift", "omit").reshape(50, 2, -1)
        return results["level"].to_numpy()[: LEVELS["count"]] / G, drifts


def cloud(random, levels, drifts, recordings):
    """Each component at two levels, drawn from a lognormal like that of strong records."""
    chances = np.exp(-0.5 * (np.log(levels / 0.9) / 0.8) ** 2)
    drawn = random.integers(len(drifts), size=(recordings, 1))
    places = random.choice(len(levels), (recordings, 4), p=chances / chances.sum())
    return levels[places], drifts[drawn, [0, 0, 1, 1], places]


def accuracy(trials):
    print("Errors of the median: the line's and the default's on 20,000 cases, then the default's")
    print(f"mean and deviation over {trials} clouds of 200, and how often its interval held.")
    for name, (keys, limits) in OSCILLATORS.items():
        levels, drifts = dense_stripes(keys)
        truth = qf.fit_fragility(levels, drifts.reshape(100, -1), limits, resamples=40)["median"]
        random = np.random.default_rng(0)
        large = cloud(random, levels, drifts, 5000)
        line, default = (
            qf.fit_fragility(*large, limits, method=method, resamples=40)["median"] / truth - 1
            for method in ("cloud", "probit")
        )
        fits = [
            qf.fit_fragility(*cloud(random, levels, drifts, 50), limits, resamples=400, seed=seed)
            for seed in range(trials)
        ]
        for limit, median in truth.items():
            medians, low, high = np.array(
                [fit.loc[limit, ["median", "median_low", "median_high"]] for fit in fits], float
            ).T
            errors = medians / median - 1
            print(
                f"{name:10} {limit:8} {median:.3f} g  line {line[limit]:+6.1%}  default "
                f"{default[limit]:+5.1%}  mean {np.nanmean(errors):+5.1%} ± {np.nanstd(errors):.1%}"
                f"  held {np.mean((low <= median) & (median <= high)):.1%}"
                f"  no curve {np.isnan(medians).sum()}"
            )


def simulated_stripes(trials, median=0.8, beta=0.4):
    held = []
    for seed in range(trials):
        capacity = np.random.default_rng(seed).lognormal(np.log(median), beta, (40, 1))
        levels = np.array([0.2, 0.4, 0.6, 0.9, 1.3, 2.0])
        fit = qf.fit_fragility(levels, levels / capacity, 1.0, resamples=400, seed=seed).iloc[0]
        held.append(
            (fit.median_low < median < fit.median_high, fit.beta_low < beta < fit.beta_high)
        )
    print("Simulated stripes: held the median in {:.1%}, β in {:.1%}".format(*np.mean(held, 0)))


def cost():
    for cases in (3_200, 32_000, 320_000):
        random = np.random.default_rng(0)
        sa = random.lognormal(-0.7, 0.7, cases)
        drift = 0.02 * sa * random.lognormal(0, 0.3, cases)
        tracemalloc.start()
        start = time.process_time()
        qf.fit_fragility(sa, drift, [0.005, 0.01, 0.02], recording=np.arange(cases) // 32)
        seconds, peak = time.process_time() - start, tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        print(f"{cases:7,} cases, 3 limits, 1,000 resamples: {seconds:.2f} s, {peak / 1e6:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser()
    parser.add_argument("--trials", type=int, default=600)
    count = parser.parse_args().trials
    accuracy(count)
    simulated_stripes(count)
    cost()
