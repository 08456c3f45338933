"""A predicted curve with its band, and how well such curves match measured ones."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from quakefit.walls.curve import Curve, curve_error
from quakefit.walls.envelope import Envelope


class Banded(NamedTuple):
    """One direction, as magnitudes."""

    curve: Curve
    lower: np.ndarray
    upper: np.ndarray

    def bounds(self, disp: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = (np.interp(disp, self.curve.disp, own) for own in (self.lower, self.upper))
        return lower, upper


class Prediction(NamedTuple):
    positive: Banded
    negative: Banded | None = None  # if None, the mirror image

    def signed(self) -> list[np.ndarray]:
        """Displacement, force, lower and upper force, from the negative end if there is one."""
        right = [*self.positive.curve, self.positive.lower, self.positive.upper]
        if self.negative is None:
            return right
        left = [*self.negative.curve, self.negative.upper, self.negative.lower]
        return [np.append(-a[:0:-1], b) for a, b in zip(left, right, strict=True)]


def errors(predicted: Prediction, measured: Envelope) -> dict[str, float]:
    """As shares, and as the mean of the measured directions."""
    rows = []
    sides = predicted.positive, predicted.negative or predicted.positive
    for own, curve in zip(sides, measured, strict=True):
        if curve is not None:
            force, (lower, upper) = curve.force[1:], own.bounds(curve.disp[1:])
            rows.append(
                {
                    "curve_error": curve_error(own.curve, curve),
                    "peak_error": abs(own.curve.peak / curve.peak - 1),
                    "ultimate_error": abs(own.curve.end / curve.end - 1),
                    "band_width": np.median(upper - lower) / curve.peak,
                    "coverage": np.mean((lower <= force) & (force <= upper)),
                }
            )
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def scores(predicted: Sequence[Prediction], measured: Sequence[Envelope]) -> dict[str, float]:
    """The medians of `errors` over the specimens, and the mean of the coverage."""
    rows = [errors(*pair) for pair in zip(predicted, measured, strict=True)]
    return {
        name: float((np.mean if name == "coverage" else np.median)([row[name] for row in rows]))
        for name in rows[0]
    }


def score_lines(held_out: dict[str, float], level: float) -> list[str]:
    wording = {
        "curve_error": "curve error, median",
        "peak_error": "peak force, median error",
        "ultimate_error": "ultimate displacement, median error",
        "mae_avg": "coefficients, by the paper's Eq. 11",
        "coverage": f"measured points within the {level:.0%} band",
        "band_width": "the band's median width, over the peak",
    }
    rows = [
        f"  {words:42}{held_out[name]:7.1%}" for name, words in wording.items() if name in held_out
    ]
    return ["Held out:", *rows] if rows else ["Nothing was held out."]


def tested_text(curves: Mapping[str, Any]) -> str:
    """From the outcome of a campaign's curves stage."""
    method = "the paper's method" if curves["method"] == "paper" else "the default method"
    held = f"{curves['test_walls']:,} walls" if curves["test_walls"] else "folds"
    how = "of whole families" if curves["hold_out"] == "families" else "at random"
    return f"Curves of {curves['walls']:,} simulated walls by {method}, tested on {held} {how}."
