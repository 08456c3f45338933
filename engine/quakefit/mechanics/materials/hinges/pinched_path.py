"""The shape of a pinched half loop, from a reversal at a negative strain to its target ahead.

It has two knees. Unloading ends at the first, reloading starts at the second, and between them the
spring slips. The parameters put each knee in place with no regard for the other, so:

- A reversal that is already past the first knee does without it.
- Knees that are out of order must each keep to their own side of zero strain. One that has strayed
  is left out, the first for preference. If neither has, the slip is levelled between them.
- The loop is not pinched if the reversal is past the second knee, or the slip stiffer than elastic.
"""

from quakefit.mechanics.materials.backbone import Point, Polyline, leg, secant

Knees = tuple[Point, Point]

_TILT = 0.01  # a levelled slip runs from this share under its mean stress to this share over it


def rising(*points: Point) -> bool:
    """Whether neither strain nor stress ever falls from one point to the next."""
    gains = [
        min(points[k + 1].strain - points[k].strain, points[k + 1].stress - points[k].stress)
        for k in range(len(points) - 1)
    ]
    return min(gains) >= 0


def through(turn: Point, knees: Knees, target: Point) -> Polyline:
    return leg(turn, knees[0]), leg(knees[0], knees[1]), leg(knees[1], target)


def is_pinched(turn: Point, knees: Knees, stiffness: float) -> bool:
    first, second = knees
    # Before yield the slip is exactly as stiff, and rounding must not decide.
    stiffer = first.strain >= turn.strain and secant(first, second) > stiffness * (1 + 1e-9)
    return second.strain >= turn.strain and not stiffer


def reconciled(turn: Point, knees: Knees, target: Point) -> Knees:
    """The knees that the path takes. Where one is left out, the other stands for both."""
    first, second = knees
    ordered = rising(first, second)
    has_first = first.strain >= turn.strain and (ordered or first.strain <= 0)
    has_second = ordered or second.strain >= 0 or not has_first
    if has_first and has_second and not ordered:
        mean = 0.5 * (first.stress + second.stress)
        tilt = _TILT * abs(mean)
        return _slid(first, turn, mean - tilt), _slid(second, target, mean + tilt)
    return first if has_first else second, second if has_second else first


def _slid(knee: Point, end: Point, stress: float) -> Point:
    """The point at `stress` on the line through a knee and its end of the path."""
    flexibility = secant(Point(end.stress, end.strain), Point(knee.stress, knee.strain))
    return Point(end.strain + (stress - end.stress) * flexibility, stress)
