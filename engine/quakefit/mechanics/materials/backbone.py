"""Piecewise-linear curves, and the mirroring that lets a law write its rules for one direction."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

T = TypeVar("T")

# Where a branch is flat its tangent is this share of the first, so that no matrix is singular.
FLAT = 1e-9


class Point(NamedTuple):
    strain: float
    stress: float


def secant(start: Point, end: Point) -> float:
    """The slope between two points, which is finite even where their strains are the same."""
    run = end.strain - start.strain
    return (end.stress - start.stress) / (run if run != 0 else 1e-30)


class Segment(NamedTuple):
    """A straight branch, which holds from `strain` on."""

    strain: float
    stress: float
    slope: float


Polyline = tuple[Segment, ...]


def polyline(points: Sequence[tuple[float, float]], beyond: float | None = None) -> Polyline:
    """The curve through (strain, stress) points. It goes on at the slope `beyond`, or its last."""
    segments = [Segment(x, y, (y1 - y) / (x1 - x)) for (x, y), (x1, y1) in pairwise(points)]
    segments.append(Segment(*points[-1], segments[-1].slope if beyond is None else beyond))
    return tuple(segments)


def along(curve: Polyline, strain: float) -> tuple[float, float]:
    """The stress and tangent on a curve."""
    branch = curve[0]
    for segment in curve[1:]:
        branch = segment if strain > segment.strain else branch
    return branch.stress + (strain - branch.strain) * branch.slope, branch.slope


def facing(direction: float, positive: T, negative: T) -> T:
    """The parameters of the side that `direction` points to. A symmetric law pays nothing."""
    if positive == negative:
        return positive
    return positive if direction > 0 else negative
