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


@specimen
def MinMax(draw, fy, ey):
    inner = (Elastic if draw.chance(0.3) else Steel01)(draw, fy, ey)
    limits = "-min", -draw(0.3, 1) * inner.failure, "-max", draw(0.3, 1) * inner.failure
    wrapper = "MinMax", 1, *(limits if draw.chance() else limits[2:])
    return inner._replace(commands=[*inner.commands, wrapper])


def _capped(draw, fy, ey):
    """Up, Upc, Uu, Fy, Fmax / Fy and Fres / Fy."""
    residual = draw(0.05, 0.5) if draw.chance(0.85) else 0.0
    sizes = ey * draw(3, 10), ey * draw(10, 40), ey * draw(25, 50)
    return *sizes, fy * draw(0.8, 1.2), draw(1.01, 1.3), residual


def _energy_rules(draw, ey, modes, power):
    """Capacities, exponents and rates."""
    capacity, exponent = ey * 10 ** draw(2, 3.3), power if draw.chance(0.2) else 1.0
    capacities = [capacity * draw(0.8, 1.2) if draw.chance(0.9) else 0.0 for _ in range(modes)]
    # At most reversals, OpenSees would take that power of a number just under 0 for the stiffness.
    exponents = [exponent if size else 1.0 for size in capacities[:-1]]
    return *capacities, *exponents, 1.0, *draw.sides(lambda: draw.maybe(0.5, 1.2, 1.0))


@specimen
def Bilin(draw, fy, ey, name="Bilin"):
    up, down = draw.sides(lambda: _capped(draw, fy, ey))
    plastic, post_cap, ultimate, strength, _, residual = zip(up, down, strict=True)
    hardening = [(side[4] - 1) * side[3] / side[0] / (fy / ey) for side in (up, down)]
    # With a fractional exponent, OpenSees gives NaN in the first small cycle after yield.
    rules, stiffening = _energy_rules(draw, ey, 4, 2.0), [10.0] if draw.chance(0.3) else []
    first = fy / ey, *hardening, strength[0], -strength[1], *rules[:8]
    words = *first, *plastic, *post_cap, *residual, *ultimate, *rules[8:], *stiffening
    return Specimen([(name, *words)], ey, 50 * ey)


@specimen
def Bilin02(draw, fy, ey):
    return Bilin(draw, fy, ey, "Bilin02")


def _imk(name, draw, fy, ey, modes, *pinching):
    up, down = draw.sides(lambda: _capped(draw, fy, ey))
    words = fy / ey, *up, *down, *_energy_rules(draw, ey, modes, draw(1, 1.5)), *pinching
    return Specimen([(name, *words)], ey, 50 * ey)


@specimen
def IMKBilin(draw, fy, ey):
    return _imk("IMKBilin", draw, fy, ey, 3)


@specimen
def IMKPeakOriented(draw, fy, ey):
    return _imk("IMKPeakOriented", draw, fy, ey, 4)


@specimen
def IMKPinching(draw, fy, ey):
    return _imk("IMKPinching", draw, fy, ey, 4, draw(0.1, 1), draw(0.1, 1))


@specimen
def Pinching4(draw, fy, ey):
    def side():
        f, e = fy * draw(0.7, 1.3), ey * draw(0.7, 1.3)
        second, third = f * draw(1.1, 1.5), f * draw(1, 1.8)
        third = second if draw.chance(0.1) else third
        last = third if draw.chance(0.1) else f * draw(0.05, 2)
        backbone = f, e, second, e * draw(2, 4), third, e * draw(5, 9), last, e * draw(12, 20)
        return backbone, (draw(0, 0.8), draw(0.05, 0.7), draw.maybe(-0.3, 0.2))

    def damage():
        terms = draw.maybe(0, 1), draw.maybe(0, 0.5), draw(0.2, 2), draw(0.2, 2), draw(0.1, 0.9)
        return terms if draw.chance(0.7) else (0.0,) * 5

    (up, pinch), (down, pinch_down) = draw.sides(side)
    shape = (*up, *pinch) if up == down else (*up, *(-v for v in down), *pinch, *pinch_down)
    stiffness = (-draw(0, 0.5), 0.0, 0.0, 0.0, -draw(0, 0.3)) if draw.chance(0.1) else damage()
    capacity = draw(2, 20) if draw.chance(0.9) else 0.0
    rules = *stiffness, *damage(), *damage(), capacity, "cycle" if draw.chance(0.2) else "energy"
    return Specimen([("Pinching4", *shape, *rules)], ey, 25 * ey)


def _transition(draw):
    return draw(10, 25), draw(0.8, 0.93), draw(0.05, 0.2)


@specimen
def Steel02(draw, fy, ey):
    isotropic = _isotropic(draw)
    prestress = [draw(-0.8, 0.8) * fy] if isotropic and draw.chance(0.3) else []
    options = (*_transition(draw), *isotropic, *prestress) if draw.chance(0.9) else ()
    return Specimen([("Steel02", fy, fy / ey, draw(0.001, 0.05), *options)], ey, 30 * ey)


@specimen
def SteelMPF(draw, fy, ey):
    strengths, hardening = (
        draw.sides(lambda: fy * draw(0.8, 1.2)),
        draw.sides(lambda: draw(0, 0.05)),
    )
    isotropic = (draw(0, 0.02), draw(0, 7), draw(0, 0.02), draw(0, 7)) if draw.chance() else ()
    words = *strengths, fy / ey, *hardening, *_transition(draw), *isotropic
    return Specimen([("SteelMPF", *words)], ey, 30 * ey)


@specimen
def Steel4(draw, fy, ey):
    def isotropic():
        return draw(0.001, 0.01), draw(0.2, 1.5), draw(0, 0.0005), draw(1, 5)

    sides = range(2 if draw.chance() else 1)
    words = ["-asym"] if len(sides) == 2 else []
    if draw.chance(0.9):
        words += ["-kin", *(x for _ in sides for x in (draw(0.002, 0.03), *_transition(draw)))]
    if draw.chance(0.7):
        words += ["-iso", *isotropic(), draw(0, 3), *(x for _ in sides[1:] for x in isotropic())]
    if draw.chance(0.7):
        words += ["-ult", *(x for _ in sides for x in (fy * draw(1.3, 2.5), draw(2, 10)))]
    if draw.chance(0.2):
        words += ["-init", draw(-0.5, 0.5) * fy]
    if draw.chance(0.2):
        words += ["-mem", 0]
    return Specimen([("Steel4", fy, fy / ey, *words)], ey, 30 * ey)


@specimen
def UVCuniaxial(draw, fy, ey):
    # In ksi or MPa: the tolerance in OpenSees is absolute, and too tight for larger numbers.
    fy, count = draw(40, 500), int(draw(1, 4))
    drop = (fy * draw(0, 0.3), draw(50, 250)) if draw.chance() else (0.0, 1.0)
    pairs = [x for k in range(count) for x in (fy * draw(30, 90) / 8**k, draw(100, 300) / 8**k)]
    words = fy / ey, fy, fy * draw(0.1, 0.4), draw(5, 20), *drop, count, *pairs
    return Specimen([("UVCuniaxial", *words)], ey, 30 * ey)


@specimen
def Hardening(draw, fy, ey):
    moduli = draw.maybe(0, 0.02) * fy / ey, draw.maybe(-0.01, 0.1) * fy / ey
    return Specimen([("Hardening", fy / ey, fy, *moduli)], ey, 30 * ey)


@specimen
def ElasticPP(draw, fy, ey):
    words = fy / ey, ey, -ey * draw(0.2, 2), ey * draw(-1.5, 1.5)
    return Specimen([("ElasticPP", *words[: int(draw(2, 5))])], ey, 30 * ey)


def _concrete(draw, fc, e0):
    sign = -1 if draw.chance(0.9) else 1
    return sign * fc, sign * e0, sign * fc * draw.maybe(0.1, 0.9), sign * e0 * draw(1.5, 8)


@specimen
def Concrete01(draw, fc, e0):
    return Specimen([("Concrete01", *_concrete(draw, fc, e0))], 0.2 * e0, 12 * e0)


@specimen
def Concrete02(draw, fc, e0):
    tension = draw(0.05, 0.5), draw.maybe(0.05, 0.15) * fc, draw(0.02, 0.3) * fc / e0
    words = *_concrete(draw, fc, e0), *(tension if draw.chance(0.8) else ())
    return Specimen([("Concrete02", *words)], 0.05 * e0, 12 * e0)


@specimen
def BoucWen(draw, fy, ey):
    ey *= 20  # OpenSees starts its iteration at z = 0.01, and may diverge where z is far smaller
    n, share = draw.maybe(1, 5, 1.0 if draw.chance() else 2.0), draw(0.3, 1.2)
    losses = [draw.maybe(0, size) / (fy * ey) for size in (0.0005, 0.002, 0.002)]
    shape = n, (1 - share) / ey**n, share / ey**n, draw.maybe(0.7, 1.3, 1.0)
    words = draw(0, 0.2), fy / ey, *shape, *(losses if draw.chance() else [0.0] * 3)
    return Specimen([("BoucWen", *words)], ey, 15 * ey)


@specimen
def Viscous(draw, fy, ey):
    return Specimen([("Viscous", fy, draw.maybe(0.2, 2, 1.0))], ey, 10 * ey)


@specimen
def ElasticMultiLinear(draw, fy, ey):
    strains = sorted([0.0, *(draw(-10, 10) * ey for _ in range(int(draw(2, 8))))])
    stresses = [float(np.tanh(strain / ey)) * fy * draw(0.7, 1.3) for strain in strains]
    damping = [draw(0, 0.01) * fy / ey] if draw.chance() else []
    command = "ElasticMultiLinear", *damping, "-strain", *strains, "-stress", *stresses
    return Specimen([command], ey, 15 * ey)


@specimen
def Parallel(draw, fy, ey):
    laws = [law for law in (Elastic, Hysteretic, ElasticPPGap, Pinching4) if draw.chance()]
    commands = [law(draw, fy, ey).commands[0] for law in (Steel01, *laws)]
    factors = ["-factors", *(draw(0.2, 2) for _ in commands)] if draw.chance() else []
    return Specimen([*commands, ("Parallel", *range(1, len(commands) + 1), *factors)], ey, 25 * ey)


@specimen
def Fatigue(draw, fy, ey):
    inner = (Steel02 if draw.chance() else Steel01)(draw, fy, ey)
    words = ["-E0", ey * draw(20, 80), "-m", -draw(0.3, 0.6)]
    if draw.chance(0.3):
        words += ["-min", -ey * draw(15, 30), "-max", ey * draw(15, 30), "-Dmax", draw(0.5, 1)]
    return inner._replace(commands=[*inner.commands, ("Fatigue", 1, *words)])


@specimen
def MultiLinear(draw, fy, ey):
    points = [(ey, fy)]
    for _ in range(int(draw(1, 5))):
        points.append((points[-1][0] + ey * draw(1, 5), points[-1][1] + fy * draw(-0.2, 0.5)))
    return Specimen([("MultiLinear", *sum(points, ()))], ey, 25 * ey)
