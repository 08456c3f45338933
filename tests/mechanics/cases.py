"""Small models and short motions."""

import importlib.util
import math
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

from quakefit.base.units import FOOT, KSI, G
from quakefit.frames.design import design_frame
from quakefit.frames.frame import Frame
from quakefit.mechanics.elements import Truss, leaning_columns, numbered
from quakefit.mechanics.materials import Steel01
from quakefit.mechanics.model import Model, Rayleigh, planar_node
from quakefit.motions.record import Record
from quakefit.motions.suites import load_suite

needs_opensees = pytest.mark.skipif(
    importlib.util.find_spec("openseespy") is None, reason="OpenSeesPy has no build here"
)
HEIGHT, MASS = 4.0, 1e5


@cache
def design(storeys=4, bay=30, fy=50, friction=0.45):
    return design_frame(Frame(storeys, bay * FOOT, fy * KSI, friction))


def oscillator(period=1.0, damping=0.0, strength=1e12, gravity_load=0.0):
    """One mass at `HEIGHT`, on a level bar of unit length and area."""
    omega = 2 * math.pi / period
    nodes = {0: planar_node(0, HEIGHT, fixed="xy"), 1: planar_node(1, HEIGHT, MASS, "y")}
    bar = Truss((0, 1), 1.0, Steel01(strength, MASS * omega**2, 0.0), damped=True)
    elements = numbered([bar, *leaning_columns((0, 1), (0.0, HEIGHT), [gravity_load])])
    return Model(nodes, elements, (0, 1), (0.0, HEIGHT), damping=Rayleigh(2 * damping * omega))


def weakened(model, share):
    """With members that yield along with the PT bars."""
    members = {
        tag: replace(bar, material=replace(bar.material, strength=share * bar.material.strength))
        for tag, bar in model.elements.items()
        if type(bar) is Truss
    }
    return replace(model, elements={**model.elements, **members})


def steady(acceleration, seconds, dt=0.005):
    return Record("steady", np.full(round(seconds / dt), acceleration), dt, "steady")


def pulse(peak_in_g, period=1.0, dt=0.005):
    """One cycle of a sine."""
    phase = np.linspace(0, 2 * np.pi, round(period / dt) + 1)
    return Record("pulse", peak_in_g * G * np.sin(phase), dt, "pulse")


@cache
def strong_part(index, peak_in_g, seconds=6.0):
    """The seconds around the peak of a far-field record."""
    record = load_suite("p695-far")[index]
    half, peak = round(seconds / 2 / record.dt), int(np.argmax(abs(record.acc)))
    acc = record.acc[max(0, peak - half) : peak + half]
    return Record(record.name, acc * peak_in_g * G / abs(acc).max(), record.dt, record.recording)
