"""Random parameters for every uniaxial material, as OpenSees commands."""

import zlib

import numpy as np

from support.uniaxial import HISTORIES, Specimen

SPECIMENS = {}


def specimen(draw):
    """`draw` takes a source of numbers, a strength and a yield strain."""
    SPECIMENS[draw.__name__] = draw
    return draw


class Draws:
    def __init__(self, random):
        self.random = random

    def __call__(self, low, high):
        return float(self.random.uniform(low, high))

    def chance(self, probability=0.5):
        return self.random.random() < probability

    def maybe(self, low, high, otherwise=0.0):
        return self(low, high) if self.chance() else otherwise

    def sides(self, draw):
        """The values of both directions, which half of the time are the same."""
        first = draw()
        return first, draw() if self.chance() else first


def case(name, seed, history, points):
    """A material's commands, and a strain history that takes it to failure."""
    random = np.random.default_rng([zlib.crc32(name.encode()), seed])
    draw = Draws(random)
    drawn = SPECIMENS[name](draw, 10 ** draw(0, 6), 10 ** draw(-3, -2))
    return drawn.commands, HISTORIES[history](random, drawn, points)


@specimen
def Elastic(draw, fy, ey):
    words = fy / ey, draw.maybe(0, 0.05 * fy / ey), draw(0, 2) * fy / ey
    return Specimen([("Elastic", *words[: int(draw(1, 4))])], ey, 5 * ey)


@specimen
def ENT(draw, fy, ey):
    return Specimen([("ENT", fy / ey)], ey, 5 * ey)


def _isotropic(draw):
    return (draw(0, 0.1), draw(1, 5), draw(0, 0.1), draw(1, 5)) if draw.chance() else ()


@specimen
def Steel01(draw, fy, ey):
    return Specimen([("Steel01", fy, fy / ey, draw(-0.01, 0.1), *_isotropic(draw))], ey, 30 * ey)


@specimen
def SelfCentering(draw, fy, ey):
    command = "SelfCentering", fy / ey, draw(0, 0.2) * fy / ey, fy, draw(0, 1)
    return Specimen([command], ey, 10 * ey)


@specimen
def ElasticPPGap(draw, fy, ey):
    sign, damage = 1 if draw.chance() else -1, ["damage"] if draw.chance() else []
    words = fy / ey, sign * fy, sign * draw.maybe(0, 2 * ey), draw.maybe(0, 0.2), *damage
    return Specimen([("ElasticPPGap", *words)], ey, 20 * ey)


@specimen
def InitStrainMaterial(draw, fy, ey):
    inner = (ElasticPPGap if draw.chance() else Steel01)(draw, fy, ey)
    return inner._replace(commands=[*inner.commands, ("InitStrainMaterial", 1, draw(-2, 2) * ey)])


@specimen
def Hysteretic(draw, fy, ey):
    size = 6 if draw.chance(0.8) else 4

    def backbone():
        f, e = fy * draw(0.7, 1.3), ey * draw(0.7, 1.3)
        last = f * draw(0.1, 1.6) if draw.chance(0.8) else 0.0
        return (f, e, f * draw(0.9, 1.4), e * draw(2, 6), last, e * draw(8, 15))[:size]

    up, down = draw.sides(backbone)
    pinching = (draw(0, 1), draw(0, 1)) if draw.chance(0.7) else (1.0, 1.0)
    rules = *pinching, draw.maybe(0, 0.02), draw.maybe(0, 0.2), draw.maybe(0, 0.5)
    return Specimen([("Hysteretic", *up, *(-v for v in down), *rules)], ey, 20 * ey)
