"""How often the 95% intervals of a fit to simulated stripes hold the truth.

python benchmarks/fragility.py
"""

import numpy as np

from quakefit.risk.fragility import Analyses, fit_fragility

LEVELS, RECORDS, TRIALS, MEDIAN, BETA = np.array([0.2, 0.4, 0.6, 0.9, 1.3, 2.0]), 40, 600, 0.8, 0.4

held = []
record, intensity = np.arange(RECORDS).repeat(len(LEVELS)), np.tile(LEVELS, RECORDS)
for seed in range(TRIALS):
    capacity = np.random.default_rng(seed).lognormal(np.log(MEDIAN), BETA, RECORDS)
    cases = Analyses(intensity, intensity / capacity[record], record, record)
    curve = fit_fragility(cases, 1.0, "stripes", 400, seed)
    held.append(
        (curve.median_low < MEDIAN < curve.median_high, curve.beta_low < BETA < curve.beta_high)
    )
print("Median {:.0%}, β {:.0%}".format(*np.mean(held, axis=0)))
