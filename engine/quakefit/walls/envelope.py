"""The envelope of a force-displacement history: its first cycles' outermost points."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from quakefit.base.errors import InputError
from quakefit.walls.curve import Curve

_NEW_AMPLITUDE = 1.04  # a cycle that goes no further than this is a repeat of the last
_SLIGHT = 0.1  # a direction with less than this share of the other's reach was not loaded
_REVERSAL = 0.03  # of a large displacement; less is noise
_SLACK = 0.005  # of the largest force; with less, a gauge may have come loose
_DENSE, _SPARSE = 500, 20  # points
_TOLERANCE = 0.004  # of the peak force, within which a point may be left out
_FEW = 12  # points, which are all kept
_NO_DISP, _NO_FORCE = 0.002, 0.02  # of the range: a first reading this small is zero
_PLOTTING = 0.05  # of the peak force
_NEAR_TIP = 0.8  # of the displacement reached so far
_PRELOADED = 0.5  # of a direction's largest force, at zero displacement


class Envelope(NamedTuple):
    """A direction that was not loaded is None. Each runs to the test's end: see `to_ultimate`."""

    positive: Curve | None
    negative: Curve | None

    @property
    def curves(self) -> list[Curve]:
        return [curve for curve in self if curve is not None]

    def peak_and_ultimate(self) -> np.ndarray:
        """The peak force and the ultimate displacement, as means over the directions."""
        return np.mean([(curve.peak, curve.to_ultimate().end) for curve in self.curves], axis=0)

    def signed(self) -> tuple[np.ndarray, np.ndarray]:
        """Displacements and forces, from the negative end through the origin to the positive."""
        origin = Curve(np.zeros(1), np.zeros(1))
        right, left = self.positive or origin, self.negative or origin
        disp, force = (np.append(-a[:0:-1], b) for a, b in zip(left, right, strict=True))
        return disp, force


def envelope(disp: ArrayLike, force: ArrayLike) -> Envelope:
    """The envelope of a cyclic or one-sided history, or of a backbone.

    Gauges that were not zeroed, a force of the opposite sign and rows that run backwards in time
    are recognised, and give the envelope of the plain history.

    Parameters
    ----------
    disp, force : array_like of shape (points,)
        In any units, which the result keeps.

    Returns
    -------
    Envelope
        A curve of magnitudes for each direction that was loaded.

    Examples
    --------
    >>> found = envelope([0, 1, 0, -1, 0, 4, 3, -5], [0, 8, 0, -8, 0, 10, 0, -9])
    >>> found.positive.peak, found.negative.end
    (10.0, 5.0)
    """
    d, f = zeroed(disp, force)
    if _is_backbone(d):  # which may be listed from either end
        d, f = (d, f) if d[0] <= d[-1] else (d[::-1], f[::-1])
        sides = _side(d, f), _side(-d[::-1], -f[::-1])
    else:
        sides = _side(d, f), _side(-d, -f)
    end, peak = max(side.end for side in sides), max(side.peak for side in sides)
    found = Envelope(
        *(s if s.end > _SLIGHT * end and s.peak > _SLIGHT * peak else None for s in sides)
    )
    if not found.curves:
        raise InputError("force and displacement never rise together. Check the two columns.")
    return found


def zeroed(disp: ArrayLike, force: ArrayLike) -> tuple[np.ndarray, np.ndarray]:
    """A history without its spikes, and with the zero, sign and order of a plain one."""
    d, f = np.asarray(disp, float), np.asarray(force, float)
    if d.ndim != 1 or d.shape != f.shape or not np.isfinite(d + f).all():
        raise InputError("a history needs a finite displacement and force at each point.")
    if len(d) > _DENSE:
        d, f = _without_spikes(d), _without_spikes(f)
    elif len(d) >= _SPARSE:
        spikes = _sparse_spikes(d - np.median(d)) | _sparse_spikes(f - np.median(f))
        d, f = d[~spikes], f[~spikes]
    if not (d * f).any():
        raise InputError("the history is empty: no point has both a displacement and a force.")
    return _zeroed_backbone(d, f) if _is_backbone(d) else _zeroed_history(*_forwards(d, f))


def _is_backbone(d: np.ndarray) -> bool:
    steps = np.diff(d)
    return bool((steps >= 0).all() or (steps <= 0).all())


def _forwards(d: np.ndarray, f: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """With the force that acts on the specimen, not its reaction, and in the order of time. Also
    gives the places of the reversals and the two ends."""
    pushes = [push for push in _pushes(d) if push.stop - push.start > 1]
    tips = np.unique([0, len(d) - 1, *(p.start for p in pushes), *(p.stop - 1 for p in pushes)])
    # Whichever way time runs, the force is higher at the top of a push than at its foot.
    rise = np.sign(np.diff(d[tips])) @ np.diff(f[tips])
    if abs(rise) < np.ptp(f) / 4:  # one push, to complete failure
        rise = ((d - d[0]) * (f - f[0])).sum()
    f = -f if rise < 0 else f
    # A specimen absorbs energy, so loops that give it out run backwards.
    work = max(np.trapezoid(f, d), np.trapezoid(f - f[-1], d))
    turnover = (abs(f[1:] + f[:-1]) / 2 * abs(np.diff(d))).sum()
    # Noise in thin loops can do that too, so a history that starts at the origin is left as it is.
    from_origin = d[0] == f[0] == 0 and d[-1] != 0
    if work < -_SLIGHT * turnover and not from_origin:
        return d[::-1], f[::-1], len(d) - 1 - tips[::-1]
    return d, f, tips


def _zeroed_history(
    d: np.ndarray, f: np.ndarray, tips: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """From the first reading, if that was taken at rest. Many records start under load, so the
    first cycle must bear an offset out by being centred on it."""
    # Noise before the first push is no reversal.
    tips = tips[(abs(d[tips] - d[0]) > _REVERSAL * np.ptp(d) / 4).argmax() :]
    if len(tips) < 2 or min(f.max() - f[0], f[0] - f.min()) < np.ptp(f) / 5:  # one-sided
        return _from_first(d, f) if _starts_at_rest(d, f) else (d, f)
    cycle = tips[:2]

    def borne_out(offset: float, centre: float) -> bool:
        return abs(centre - offset) < abs(centre) / 4

    loaded = abs(f[0]) > _NO_FORCE * np.ptp(f) / 2
    # A digitised plot's first point is a few percent out, and its first cycle with it.
    clear = abs(f[0]) > _PLOTTING * np.ptp(f) / 2 or d[0] in (0, d[1])
    middle = (f.max() + f.min()) / 2
    centred = borne_out(f[0], f[cycle].mean()) and abs(middle - f[0]) < abs(middle)
    if loaded and clear and centred and _starts_at_rest(d, f):
        f, loaded = f - f[0], False
    zero, centre = d[0], d[cycle].mean()
    if loaded:
        zero -= f[0] * _flexibility(d, f)
    within_a_cycle = abs(centre) < abs(centre - zero) and abs(zero) > np.ptp(d[cycle]) / 8
    shifted = borne_out(zero, centre) if loaded else not within_a_cycle
    return d - zero if shifted and abs(zero) > _NO_DISP * np.ptp(d) / 2 else d, f


def _flexibility(d: np.ndarray, f: np.ndarray) -> float:
    """The first loading's, as the secant to a tenth of the force's range."""
    moved = int((abs(f - f[0]) > np.ptp(f) / 10).argmax())
    return float(abs((d[moved] - d[0]) / (f[moved] - f[0]))) if moved else 0.0


def _zeroed_backbone(d: np.ndarray, f: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """From where the force is zero. A backbone need not list its origin."""
    low, high = sorted((int(f.argmin()), int(f.argmax())))
    if min(f.max(), -f.min()) > np.ptp(f) / 4:  # both directions
        f = f if (d[high] - d[low]) * (f[high] - f[low]) > 0 else -f
        between = slice(low, high + 1)
        nearest = low + int(abs(f[between]).argmin())
        if abs(f[nearest]) <= _NO_FORCE * np.ptp(f) / 2 and not (d[between] == 0).any():
            order = np.argsort(f[between], kind="stable")
            zero = np.interp(0, f[between][order], d[between][order])
            d = d - zero if abs(zero) > _NO_DISP * np.ptp(d) else d
        return d, f
    # The origin's end is the unloaded one, or else the one nearer to zero.
    unloaded = abs(f[[0, -1]]) <= _NO_FORCE * np.ptp(f)
    if unloaded[1] if unloaded[0] != unloaded[1] and d[0] else abs(d[-1]) < abs(d[0]):
        d, f = d[::-1], f[::-1]
    if _starts_at_rest(d, f * np.sign(((d - d[0]) * f).sum())):
        d, f = _from_first(d, f)
    return d, -f if (d * f).sum() < 0 else f


def _starts_at_rest(d: np.ndarray, f: np.ndarray) -> bool:
    """Whether the first reading cannot be a point of a curve that softens from the origin."""
    if d[0] * f[0] <= 0 or d[0] * (d[abs(d - d[0]).argmax()] - d[0]) < 0:
        return bool(np.ptp(f))
    secant, tangent = d[0] / f[0], _flexibility(d, f)
    return bool(
        secant > 2 * tangent > 0 or abs(d[0]) < min(1e-4 * np.ptp(d), abs(f[0]) * tangent / 3)
    )


def _from_first(d: np.ndarray, f: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    return (
        d - d[0] if abs(d[0]) > _NO_DISP * np.ptp(d) / 2 else d,
        f - f[0] if abs(f[0]) > _NO_FORCE * np.ptp(f) / 2 else f,
    )


def _without_spikes(values: np.ndarray) -> np.ndarray:
    middle = _median(values, 3)
    usual = np.quantile(abs(np.diff(values)), 0.95)
    return np.where(abs(values - middle) > max(10 * usual, 0.05 * np.ptp(middle)), middle, values)


def _sparse_spikes(values: np.ndarray) -> np.ndarray:
    """Where points are few, any tip looks like a spike. A true one is twice any other."""
    sizes = abs(values)
    spikes = sizes > 2 * np.sort(sizes)[-3]
    spikes[[0, -1]] = False  # a last push may go on and on, and the rows may run backwards
    return spikes & (np.roll(sizes, 1) < sizes / 2) & (np.roll(sizes, -1) < sizes / 2)


def _median(values: np.ndarray, width: int) -> np.ndarray:
    padded = np.pad(values, width // 2, mode="edge")
    return np.median(np.lib.stride_tricks.sliding_window_view(padded, width), axis=1)


def _pushes(d: np.ndarray) -> list[slice]:
    """The stretches over which the displacement rises, but for noise."""
    turns = np.flatnonzero(np.diff(np.diff(d) > 0)) + 1
    least, pushes, low, high = _REVERSAL * np.quantile(abs(d - np.median(d)), 0.9), [], 0, 0
    for i in [*turns.tolist(), len(d) - 1]:
        if d[i] > d[high]:
            high = i
        elif d[i] < d[high] - least:
            pushes.append(slice(low, high + 1))
            low = high = i
        if d[i] < d[low]:
            low = high = i
    return [*pushes, slice(low, high + 1)]


def _side(d: np.ndarray, f: np.ndarray) -> Curve:
    """The envelope of the positive direction."""
    disp, force, reach, strongest = [np.zeros(1)], [np.zeros(1)], 0.0, (0.0, 0.0)
    largest = abs(f).max()
    for push in _pushes(d):
        x, y = d[push], f[push]
        if len(y) >= 100 and np.median(abs(np.diff(y))) < 0.1 * largest:
            y = _median(y, min(len(y) // 100 * 2 + 1, 21))
        if not reach:
            x, y = _from_origin(x, y, f.max(), _flexibility(d, f))
        loaded = (x > 0) & (y > _SLACK * largest)
        x, y = x[loaded], y[loaded]
        # Far inside earlier cycles, a plastic loop is at full strength, but not on the envelope.
        if (near := x >= _NEAR_TIP * reach).any():
            strongest = max(strongest, (y[near].max(), x[near][y[near].argmax()]))
        if x.max(initial=0) <= _NEW_AMPLITUDE * reach:
            continue
        fresh = x > np.maximum.accumulate(np.append(reach, x))[:-1]
        x, y = x[fresh], y[fresh]
        # Reloading passes under the last cycle's tip, and joins the envelope at the tangent.
        first = int(((y - force[-1][-1]) / (x - reach)).argmax()) if reach else 0
        disp.append(x[first:])
        force.append(y[first:])
        reach = x[-1]
    if strongest[0] > (1 + 2 * _TOLERANCE) * np.hstack(force).max():
        disp, force = [np.array(strongest[1:]), *disp], [np.array(strongest[:1]), *force]
    points, where = np.unique(np.hstack(disp), return_index=True)
    curve = Curve(points, np.hstack(force)[where]).outermost()
    return curve if len(curve.disp) <= _FEW else curve.thinned(_TOLERANCE)


def _from_origin(
    d: np.ndarray, f: np.ndarray, peak: float, flexibility: float
) -> tuple[np.ndarray, np.ndarray]:
    """After yielding the other way, a first push passes the origin under load. Its envelope rises
    no more steeply than the first loading did."""
    if not (d[0] < 0 < d[-1] and np.interp(0, np.maximum.accumulate(d), f) > _PRELOADED * peak):
        return d, f
    beyond = np.flatnonzero((d > 0) & (d >= f * flexibility))
    if not len(beyond):
        return d[-1:], f[-1:]
    pair = [beyond[0] - 1, beyond[0]]
    corner = np.interp(0, (d - f * flexibility)[pair], d[pair])
    return np.append(corner, d[beyond]), np.append(np.interp(corner, d[pair], f[pair]), f[beyond])
