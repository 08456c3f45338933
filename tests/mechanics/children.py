"""Functions that the tests run in OpenSees' child processes."""

import os

import psutil

from quakefit.mechanics.opensees import shaking
from quakefit.mechanics.opensees.library import opensees


def listening():
    opensees()
    connections = psutil.Process().net_connections()
    return [c.laddr.port for c in connections if c.status == psutil.CONN_LISTEN]


def die(*_):
    print("the last words", flush=True)
    os._exit(7)


def shake_with_test(model, record, analysis, tolerance, iterations):
    """Shake under a harsher convergence test. Also gives each attempt's step and algorithm."""
    ops, attempts, algorithms = opensees(), [], []
    analyze, algorithm, excited = ops.analyze, ops.algorithm, shaking.excited

    def harsher(*case):
        domain = excited(*case)
        domain.chosen = {"test": ("NormUnbalance", tolerance, iterations)}
        ops.analyze = lambda n, size: attempts.append((size, algorithms[-1])) or analyze(n, size)
        return domain

    shaking.excited = harsher
    ops.algorithm = lambda name, *flags: algorithms.append(name) or algorithm(name, *flags)
    return shaking.shake(model, record, analysis, shaking.Setup("UmfPack", 1.0)), attempts


def shake_with_an_overflow(model, record, analysis, when):
    """The step at `when` fails, and its first half overflows and spoils all that follows."""
    ops, spoilt, runs = opensees(), [], []
    analyze, norms, excited = ops.analyze, ops.testNorms, shaking.excited

    def faulty(steps, size):
        if abs(ops.getTime() - when) < 1e-9 and size > 0.002:
            spoilt.extend([size] if size < 0.004 else [])
            return -3
        return -3 if spoilt else analyze(steps, size)

    def anew(*case):
        spoilt.clear()
        runs.append(case)
        ops.analyze = analyze
        domain = excited(*case)
        ops.analyze = faulty
        return domain

    def norms_once():
        overflowed, spoilt[:] = spoilt == [0.0025], spoilt and [0.0]
        return [float("nan")] if overflowed else norms()

    shaking.excited, ops.testNorms = anew, norms_once
    return shaking.shake(model, record, analysis, shaking.Setup("UmfPack", 1.0)), len(runs)


def material_forces(material, path):
    ops = opensees()
    ops.uniaxialMaterial(material[0], 1, *material[1:])
    ops.testUniaxialMaterial(1)
    return [ops.setStrain(strain) or ops.getStress() for strain in path]


def shake_with_a_leap(model, record, analysis, when):
    """From `when`, OpenSees reports a false equilibrium a kilometre away."""
    ops = opensees()
    moved = ops.nodeDisp

    def leaping(node, *dof):
        return 1e3 * node if dof and ops.getTime() > when else moved(node, *dof)

    ops.nodeDisp = leaping
    return shaking.shake(model, record, analysis, shaking.Setup("UmfPack", 1.0))
