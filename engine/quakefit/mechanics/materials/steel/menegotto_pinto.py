"""The curve of Menegotto and Pinto (1973), which turns smoothly from one line to another.

The laws built on it write their rules for a step forward, and keep their state so mirrored.
"""

from typing import NamedTuple


class Branch(NamedTuple):
    """A curve from a reversal. Its two asymptotes meet at the strain `span` further on."""

    strain: float
    stress: float
    span: float
    sharpness: float


def saturated(travel: float, span: float, sharpness: float) -> tuple[float, float]:
    """travel / (1 + |travel / span| ** R) ** (1 / R), and its derivative.

    The power is of the smaller over the larger, so that it cannot overflow.
    """
    size, span = abs(travel), abs(span)
    ratio = min(size, span) / max(size, span, 1e-30)
    # Away from the bend one power, or both, can be spared for an error under 1e-9.
    power, share = 0.0, 1.0
    if ratio > min(0.028 * (sharpness - 6), 0.4):
        power, root = ratio**sharpness, 1 / sharpness
        share = 1 - power * root * (1 - power * 0.5 * (1 + root))
        if power > 1e-3:
            share = (1 + power) ** -root
    share *= ratio if size > span else 1.0
    return travel * share, share * (power if size > span else 1.0) / (1 + power)


def on_branch(
    branch: Branch, modulus: float, hardening: float, strain: float
) -> tuple[float, float]:
    """The stress and tangent. `hardening` is the second asymptote's slope, over `modulus`."""
    travel, plastic = strain - branch.strain, modulus * hardening
    elastic, slope = saturated(travel, branch.span, branch.sharpness)
    stress = branch.stress + plastic * travel + (modulus - plastic) * elastic
    return stress, plastic + (modulus - plastic) * slope


def rounded(first: float, loss: float, halfway: float, excursion: float) -> float:
    """The Bauschinger effect: R, after a plastic excursion that is in yield strains."""
    return first - first * loss * excursion / (halfway + excursion)
