"""A predicted curve with its band, and how well such curves match measured ones."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from quakefit.walls.curve import Curve, curve_error
from quakefit.walls.envelope import Envelope

Measured = Envelope | float  # a test's envelope, or its peak force alone


class Banded(NamedTuple):
    """One direction, as magnitudes."""

    curve: Curve
    lower: np.ndarray
    upper: np.ndarray

    def bounds(self, disp: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        lower, upper = (np.interp(disp, self.curve.disp, edge) for edge in (self.lower, self.upper))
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


def peak_of(measured: Measured) -> float:
    """The mean of the directions."""
    if isinstance(measured, Envelope):
        return float(np.mean([curve.peak for curve in measured.curves]))
    return measured


def errors(predicted: Prediction, measured: Measured) -> dict[str, float]:
    """As shares, and as the mean of the measured directions. A peak force alone is set against the
    band at the predicted peak."""
    if not isinstance(measured, Envelope):
        guess, lower, upper = predicted.positive
        top = guess.force.argmax()
        return {
            "peak_error": abs(guess.peak / measured - 1),
            "band_width": float(upper[top] - lower[top]) / measured,
            "coverage": float(lower[top] <= measured <= upper[top]),
        }
    rows = []
    sides = predicted.positive, predicted.negative or predicted.positive
    for side, curve in zip(sides, measured, strict=True):
        if curve is not None:
            force, (lower, upper) = curve.force[1:], side.bounds(curve.disp[1:])
            rows.append(
                {
                    "curve_error": curve_error(side.curve, curve),
                    "peak_error": abs(side.curve.peak / curve.peak - 1),
                    "ultimate_error": abs(side.curve.end / curve.end - 1),
                    "band_width": np.median(upper - lower) / curve.peak,
                    "coverage": np.mean((lower <= force) & (force <= upper)),
                }
            )
    return {name: float(np.mean([row[name] for row in rows])) for name in rows[0]}


def scores(predicted: Sequence[Prediction], measured: Sequence[Measured]) -> dict[str, float]:
    """The medians of `errors` over the specimens that have them, and the mean of the coverage."""
    rows = [errors(*pair) for pair in zip(predicted, measured, strict=True)]
    listed = {name: [row[name] for row in rows if name in row] for name in max(rows, key=len)}
    return {
        name: float(np.mean(values) if name == "coverage" else np.median(values))
        for name, values in listed.items()
    }


def score_names(level: float) -> dict[str, str]:
    """The words for each key of `scores`, and for the two that a fit may add."""
    return {
        "curve_error": "curve error, median",
        "peak_error": "peak force, median error",
        "ultimate_error": "ultimate displacement, median error",
        "mae_avg": "coefficients, by the paper's Eq. 11",
        "coverage": f"measured points within the {level:.0%} band",
        "band_width": "the band's median width, over the peak",
        "failure_mode_accuracy": "failure modes that were right",
    }


def score_lines(held_out: Mapping[str, float], level: float) -> list[str]:
    named = score_names(level).items()
    rows = [f"  {words:42}{held_out[name]:7.1%}" for name, words in named if name in held_out]
    return ["Held out:", *rows] if rows else ["Nothing was held out."]


def campaign_scores(outcome: Mapping[str, Any]) -> tuple[str, list[list[str]]]:
    """A sentence on the outcome of a campaign's curves stage, and a table with its header first."""
    method = "the paper's method" if outcome["method"] == "paper" else "the default method"
    held = f"{outcome['test_walls']:,} walls" if outcome["test_walls"] else "folds"
    how = "of whole families" if outcome["hold_out"] == "families" else "at random"
    text = f"Curves of {outcome['walls']:,} simulated walls by {method}, tested on {held} {how}."
    columns = {"paper's" if outcome["method"] == "paper" else "default": outcome["held_out"]}
    if outcome.get("paper"):
        text += " The paper's method is beside it, on the same walls."
        columns["paper's"] = outcome["paper"]
    rows = [
        [
            words.replace("measured", "simulated"),
            *(f"{s[name]:.1%}" if name in s else "" for s in columns.values()),
        ]
        for name, words in score_names(outcome["level"]).items()
        if any(name in scored for scored in columns.values())
    ]
    return text, [["Held out", *columns], *rows]
