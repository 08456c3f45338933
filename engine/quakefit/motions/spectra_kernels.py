"""Peak responses of linear oscillators, exact for acceleration that is linear between samples.

Time is counted in record steps. With the pole z = ω(−ζ + i√(1 − ζ²)), an oscillator is one complex
equation, q' = z·q + a, and its displacement is proportional to Im q.

Splitting a step changes nothing at the step's ends: it only looks for the peak in between. So
each sub-step gets a lane of its own, which takes whole steps and watches one instant within them.
All lanes then do the same work, and the loop over them is a vector loop.
"""

import math

import numpy as np
from numpy.typing import NDArray

from quakefit.base.compiled.jit import kernel
from quakefit.motions.record import Floats

# Rows of the lane table. A step from sample a₀ to a₁ does
#     peak = max(peak, |Im state + from_start·a₀ + from_end·a₁|);  state = turn·state + push·a₀
_STATE_RE, _STATE_IM, _PEAK = range(3)
_TURN_RE, _TURN_IM, _PUSH_RE, _PUSH_IM, _FROM_START, _FROM_END = range(3, 9)
_ROWS = 9
# Whole vectors only, so that a lane's rounding does not depend on its place in the table.
_VECTOR = 8
# Steps taken for each load of a lane.
_STRIDE = 4


def peak_pseudo_accelerations(
    acc: Floats, frequencies: Floats, substeps: NDArray[np.int64], damping: float
) -> Floats:
    """ω²·max|u| from rest, for circular `frequencies` in radians per step."""
    # Arrays are made here, since compiling that would double the wait on first use.
    firsts = substeps.cumsum() - substeps
    count = int(substeps.sum())
    instants = (np.arange(1, count + 1) - firsts.repeat(substeps)) / substeps.repeat(substeps)
    poles = frequencies.repeat(substeps) * complex(-damping, math.sqrt(1 - damping**2))
    lanes = np.zeros((_ROWS, math.ceil(count / _VECTOR) * _VECTOR))
    _fill(lanes, poles, instants, acc[0])
    _shake(lanes, acc)
    return np.maximum.reduceat(lanes[_PEAK, :count], firsts)


@kernel(allocates=False)
def _fill(
    lanes: Floats, poles: NDArray[np.complexfloating], instants: Floats, first: float
) -> None:
    """Set up lanes that each watch one fraction, in `instants`, of every step.

    A lane's state is q less the present sample's share, carried on freely to that instant, and
    scaled to pseudo-acceleration.
    """
    for lane in range(len(poles)):
        pole = poles[lane]
        turn, start, end = advance(pole, 1.0)
        part_turn, part_start, part_end = advance(pole, instants[lane])
        scale = (pole.real * pole.real + pole.imag * pole.imag) / pole.imag
        state = -scale * part_turn * end * first
        push = scale * part_turn * (turn * end + start)
        lanes[_STATE_RE, lane], lanes[_STATE_IM, lane] = state.real, state.imag
        lanes[_TURN_RE, lane], lanes[_TURN_IM, lane] = turn.real, turn.imag
        lanes[_PUSH_RE, lane], lanes[_PUSH_IM, lane] = push.real, push.imag
        lanes[_FROM_START, lane] = scale * (part_turn * end + part_start).imag
        lanes[_FROM_END, lane] = scale * part_end.imag


@kernel(allocates=False)
def advance(pole: complex, time: float) -> tuple[complex, complex, complex]:
    """The weights of q(0), a₀ and a₁ in q(time)."""
    z = pole * time
    square = z.real * z.real + z.imag * z.imag
    if square > 0.01:
        # Numba is slow to compile complex exponentials and quotients, so they are written out.
        grown = math.exp(z.real) * complex(math.cos(z.imag), math.sin(z.imag))
        inverse = complex(z.real / square, -z.imag / square)
        ramp = (grown - 1 - z) * inverse * inverse
    else:  # its series, since the closed form cancels at long periods
        ramp = 0j
        for term in range(12, 1, -1):
            ramp = (1 + z * ramp) * (1 / term)
    level = 1 + z * ramp
    end = time * time * ramp
    return 1 + z * level, time * level - end, end


@kernel(reorder=True, allocates=False)
def _shake(lanes: Floats, acc: Floats) -> None:
    steps = len(acc) - 1
    strided = steps - steps % _STRIDE
    for i in range(0, strided, _STRIDE):
        a0, a1, a2, a3, a4 = acc[i], acc[i + 1], acc[i + 2], acc[i + 3], acc[i + 4]
        for lane in range(lanes.shape[1]):
            state, weights = _load(lanes, lane)
            state = _step(state, weights, a0, a1)
            state = _step(state, weights, a1, a2)
            state = _step(state, weights, a2, a3)
            state = _step(state, weights, a3, a4)
            lanes[_STATE_RE, lane], lanes[_STATE_IM, lane], lanes[_PEAK, lane] = state
    for i in range(strided, steps):
        a0, a1 = acc[i], acc[i + 1]
        for lane in range(lanes.shape[1]):
            state, weights = _load(lanes, lane)
            state = _step(state, weights, a0, a1)
            lanes[_STATE_RE, lane], lanes[_STATE_IM, lane], lanes[_PEAK, lane] = state


@kernel(inline=True)
def _load(lanes: Floats, lane: int) -> tuple[tuple[float, float, float], tuple[float, ...]]:
    return (lanes[_STATE_RE, lane], lanes[_STATE_IM, lane], lanes[_PEAK, lane]), (
        lanes[_TURN_RE, lane],
        lanes[_TURN_IM, lane],
        lanes[_PUSH_RE, lane],
        lanes[_PUSH_IM, lane],
        lanes[_FROM_START, lane],
        lanes[_FROM_END, lane],
    )


@kernel(reorder=True, inline=True)
def _step(
    state: tuple[float, float, float], weights: tuple[float, ...], a0: float, a1: float
) -> tuple[float, float, float]:
    real, imag, peak = state
    turn_re, turn_im, push_re, push_im, from_start, from_end = weights
    response = abs(imag + from_start * a0 + from_end * a1)
    return (
        push_re * a0 + turn_re * real - turn_im * imag,
        push_im * a0 + turn_im * real + turn_re * imag,
        response if response > peak else peak,
    )
