"""FIV3 (Dávalos and Miranda, 2019): the three largest pulses of filtered incremental velocity.

Time is counted in record steps. Each period has a lane, and the loop over lanes is a vector loop.
"""

import numpy as np
from numpy.typing import NDArray

from quakefit.base.compiled.jit import kernel
from quakefit.motions.record import Floats
from quakefit.motions.spectra import HUM

# Rows of the table of weights.
_PART, _ON_LAST, _ON_BEFORE, _EARLIEST = range(4)
# Lanes taken together. The more there are, the more often one of them is at a peak.
_LANES = 128


def three_pulses(acc: Floats, windows: Floats, corners: Floats) -> Floats:
    """The larger sum, of the three highest peaks or the three deepest troughs, for `windows` in
    steps and second-order Butterworth `corners` in cycles a step."""
    windows = np.minimum(windows, len(acc))
    delays = windows.astype(np.uint64)
    # Filtering and integrating commute. So the trapezoidal integral and the filter's numerator,
    # which are the same in every lane, are done once, after zeros for the windows to start in.
    start = int(delays.max(initial=0))
    smooth = np.zeros(start + len(acc))
    smooth[start:] = np.convolve(acc.cumsum(), [0.5, 1.5, 1.5, 0.5])[: len(acc)]
    warped = np.tan(np.pi * corners)
    lead = 1 + np.sqrt(2) * warped + warped**2
    weights = np.array(
        [
            windows - delays,
            2 * (1 - warped**2) / lead,
            (np.sqrt(2) * warped - 1 - warped**2) / lead,
            start + np.ceil(windows) + 2,  # a peak needs a whole window on either side
        ]
    )
    tops = np.zeros((len(windows), 2, 3))
    for first in range(0, len(windows), _LANES):
        lanes = slice(first, first + _LANES)
        batch = weights[:, lanes].copy()
        _rank(smooth, start, delays[lanes], batch, np.zeros((6, batch.shape[1])), tops[lanes])
    return np.asarray(tops.sum(axis=2).max(axis=1) * warped**2 / lead)


@kernel(reorder=True, allocates=False)
def _rank(
    smooth: Floats,
    start: int,
    delays: NDArray[np.uint64],
    weights: Floats,
    work: Floats,
    tops: Floats,
) -> None:
    """Fill `tops`, as [lane, peaks or troughs, rank]."""
    before, last, new, behind, further, least = work[0], work[1], work[2], work[3], work[4], work[5]
    part, on_last, on_before = weights[_PART], weights[_ON_LAST], weights[_ON_BEFORE]
    for i in range(start, len(smooth)):
        for lane in range(len(delays)):
            behind[lane] = smooth[np.uint64(i) - delays[lane]]
        now, hits = smooth[i], 0
        for lane in range(len(delays)):
            gain = now - behind[lane] - part[lane] * (further[lane] - behind[lane])
            value = gain + on_before[lane] * before[lane] + on_last[lane] * last[lane] + HUM
            hits += _is_contender(before[lane], last[lane], value, least[lane])
            new[lane] = value
        for lane in range(len(delays) if hits else 0):
            turns = _is_contender(before[lane], last[lane], new[lane], least[lane])
            if turns and i >= weights[_EARLIEST, lane]:
                top = tops[lane, 0 if last[lane] > new[lane] else 1]
                size = last[lane] if last[lane] > new[lane] else -last[lane]
                for rank in range(3):
                    top[rank], size = max(top[rank], size), min(top[rank], size)
                least[lane] = min(tops[lane, 0, 2], tops[lane, 1, 2])
        before, last, new, behind, further = last, new, before, further, behind


@kernel(inline=True)
def _is_contender(before: float, last: float, new: float, least: float) -> bool:
    return (abs(last) > least) & ((last - before) * (last - new) > 0)
