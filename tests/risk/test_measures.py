"""Efficiency and sufficiency, on simulated demands whose truth is known."""

import numpy as np
import pytest

from quakefit.risk.measures import measure_figures


def test_efficiency_and_sufficiency():
    def figures(seed, effect):
        random, recording = np.random.default_rng(seed), np.tile(np.arange(40), 10)
        structure, measure = np.repeat(np.arange(10), 40), random.lognormal(0, 1, 40)[recording]
        magnitude, noise = (
            random.normal(7, 0.5, 40)[recording],
            random.normal(0, 0.3, 40)[recording],
        )
        demand = structure + 1.1 * np.log(measure) + effect * magnitude + noise
        return measure_figures(measure, demand, structure, recording, {"magnitude": magnitude})

    sufficient = [figures(seed, 0) for seed in range(200)]
    assert np.mean([each["efficiency"] for each in sufficient]) == pytest.approx(0.3, rel=0.03)
    assert np.mean([each["slope"] for each in sufficient]) == pytest.approx(1.1, rel=0.02)
    assert 2 <= sum(each["p_magnitude"] < 0.05 for each in sufficient) <= 20
    assert figures(0, 0.8)["p_magnitude"] < 0.001
