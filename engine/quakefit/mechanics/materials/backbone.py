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
    intercept: float
    slope: float


Polyline = tuple[Segment, ...]


def ray(start: Point, slope: float) -> Segment:
    return Segment(start.strain, start.stress - start.strain * slope, slope)


def leg(start: Point, end: Point) -> Segment:
    return ray(start, secant(start, end))


def polyline(points: Sequence[tuple[float, float]], beyond: float | None = None) -> Polyline:
    """The curve through (strain, stress) points. It goes on at the slope `beyond`, or its last."""
    legs = [leg(Point(*start), Point(*end)) for start, end in pairwise(points)]
    return *legs, ray(Point(*points[-1]), legs[-1].slope if beyond is None else beyond)


def along(curve: Polyline, strain: float) -> tuple[float, float]:
    """The stress and tangent on a curve."""
    line = curve[0][1:]
    for segment in curve[1:]:
        line = segment[1:] if strain > segment.strain else line
    return line[0] + strain * line[1], line[1]


def facing(direction: float, positive: T, negative: T) -> T:
    """The parameters of the side that `direction` points to. A symmetric law pays nothing."""
    if positive == negative:
        return positive
    return positive if direction > 0 else negative
