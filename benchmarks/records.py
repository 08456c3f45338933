"""Reading AT2 files and measuring them, against NumPy and gmspy; and RotD against pyrotd.

    pip install ".[benchmarks]"
    python benchmarks/records.py [reading] [rotd] [campaign] [selection]

Every package runs on one thread, after a call that warms it up. Times are CPU time.
"""

import os

os.environ["OPENBLAS_NUM_THREADS"] = os.environ["NUMBA_NUM_THREADS"] = "1"

import re
import sys
import tempfile
import time
from pathlib import Path

import gmspy
import numpy as np
import pyrotd
from scipy.signal import resample

import quakefit as qf
from quakefit.base.units import G
from quakefit.motions.measures import intensity_measures
from quakefit.motions.rotated import rotated_spectra
from quakefit.motions.suites import load_suite

FILES = 1000
PERIOD = 1.0
PERIODS = np.geomspace(0.01, 10, 100)
ROUNDS = 3


def timed(work, items, rounds=ROUNDS):
    """The least CPU time over all the items, and the results."""
    work(items[0])
    best = np.inf
    for _ in range(rounds):
        start = time.process_time()
        results = [work(item) for item in items]
        best = min(best, time.process_time() - start)
    return best, np.array(results)


def at2_text(record):
    """As NGA-West2 writes it, with values such as -.1234567E-02."""

    def field(value):
        digits, exponent = f"{abs(value):.6E}".split("E")
        return f"{'-' * int(value < 0)}.{digits.replace('.', '')}E{int(exponent) + 1:+03d}".rjust(
            15
        )

    fields = [field(value) for value in (record.acc / G).tolist()]
    return (
        "PEER NGA STRONG MOTION DATABASE RECORD\nEvent, 1/1/1990, Station, 90\n"
        f"ACCELERATION TIME SERIES IN UNITS OF G\nNPTS= {record.npts}, DT= {record.dt} SEC\n"
    ) + "".join("".join(fields[i : i + 5]) + "\n" for i in range(0, len(fields), 5))


def with_quakefit(path):
    raw, _ = intensity_measures(qf.read_records(path), [PERIOD], [1])
    return [raw[key].item() for key in ("pga", "pgv", "ia", "cav", "sa_t")]


def with_gmspy(path, broad):
    """Only the measures that quakefit has too. gmspy has no FIV3."""
    *header, body = path.read_text().split("\n", 4)
    dt = float(re.search(r"DT=\s*(\S+)", header[3])[1])
    motion = gmspy.SeismoGM(dt, np.array(body.split(), dtype=float), unit="g")
    motion.get_pgd(), motion.get_rms(), motion.get_ic(), motion.get_sed(), motion.get_t_5_95()
    periods = [PERIOD, 2 * PERIOD]
    if broad:  # as many periods as quakefit takes for AvgSa and Housner intensity
        periods += np.geomspace(0.1, 3, 80).tolist()
    spectrum = gmspy.elas_resp_spec(dt, motion.acc, np.array(periods), 0.05)[:, 0]
    velocities = [motion.get_pgv(), 100 * motion.get_ia(), motion.get_cavdi()[0]]
    return [motion.get_pga() * G, *np.array(velocities) / 100, spectrum[0] * G]


def reading():
    records = load_suite("p695")
    texts = [at2_text(record) for record in records]
    with tempfile.TemporaryDirectory() as folder:
        paths = [Path(folder, f"RSN{number}.AT2") for number in range(FILES)]
        for number, path in enumerate(paths):
            path.write_text(texts[number % len(texts)])
        ours, values = timed(with_quakefit, paths)
        print(f"{FILES} AT2 files of {np.mean([r.npts for r in records]):.0f} points on average")
        print(f"  quakefit, all 17 measures: {ours:.2f} s")
        for broad, label in ((True, "with"), (False, "without")):
            seconds, theirs = timed(lambda path, broad=broad: with_gmspy(path, broad), paths, 1)
            print(
                f"  NumPy and gmspy, {label} AvgSa and Housner intensity: {seconds:.2f} s, "
                f"{seconds / ours:.1f}×"
            )
    gaps = np.median(np.abs(theirs / values - 1), axis=0)
    print("  median differences in PGA, PGV, Ia, CAV and Sa:", *(f"{gap:.2%}" for gap in gaps))


def our_rotd(pair, periods=PERIODS):
    return rotated_spectra(*pair, periods)


def their_rotd(pair, periods=PERIODS, **options):
    first, second, dt = pair
    found = pyrotd.calc_rotated_spec_accels(
        dt, first, second, 1 / periods, 0.05, [50, 100], **options
    )
    return found.spec_accel.reshape(-1, 2).T


def smooth(pair, parts=8, rest=200):
    """pyrotd takes a record as band-limited and periodic; quakefit, like PEER, as straight lines
    between samples. Finely resampled and followed by rest, a record is the same to both."""
    *components, dt = pair
    padded = [np.pad(acc, (200, round(rest / dt))) for acc in components]
    return (*(resample(acc, parts * len(acc)) for acc in padded), dt / parts)


def rotd():
    pyrotd.processes = 1  # work in child processes would escape the clock
    records = load_suite("p695-far")
    pairs = [
        (a.acc[:count], b.acc[:count], a.dt)
        for a, b in zip(records[::2], records[1::2], strict=True)
        for count in [min(a.npts, b.npts) // 2 * 2]  # pyrotd's frequencies need an even count
    ]
    ours, values = timed(our_rotd, pairs)
    seconds, theirs = timed(their_rotd, pairs)
    print(f"RotD50 and RotD100 of {len(pairs)} P695 pairs at {len(PERIODS)} periods")
    each = 1000 / len(pairs)
    print(
        f"  quakefit {ours * each:.1f} ms a pair, "
        f"pyrotd {seconds * each:.1f}: {seconds / ours:.1f}×"
    )
    show_gaps("as recorded", values, theirs)
    for shortest, longest in ((0.01, 0.2), (0.2, 3), (3, 10.1)):
        band = (shortest <= PERIODS) & (longest > PERIODS)
        show_gaps(f"  {shortest} to {longest:.3g} s", values[..., band], theirs[..., band])
    pairs, periods = [smooth(pair) for pair in pairs], PERIODS[::9]
    show_gaps(
        f"resampled and padded, {len(periods)} periods",
        np.array([our_rotd(pair, periods) for pair in pairs]),
        np.array([their_rotd(pair, periods, method="rigorous") for pair in pairs]),
    )


def show_gaps(label, ours, theirs):
    gaps = np.abs(ours / theirs - 1)[:, 0]
    print(
        f"  {label}: RotD50 differs by {np.median(gaps):.2%} at the median and {gaps.max():.2%} at "
        f"worst; {np.mean(gaps < 0.01):.0%} within 1%"
    )


def campaign():
    records, periods = load_suite("p695"), np.linspace(0.4, 1.5, 1000)
    seconds, _ = timed(lambda r: intensity_measures([r], periods, periods)[0]["pga"], records)
    print(f"All measures for 1,000 structures: {1000 * seconds / len(records):.1f} ms a record")


def selection():
    """From the 50 P695 recordings, to a made-up scenario, beside suites drawn at random."""
    records, periods = load_suite("p695"), np.geomspace(0.2, 2, 30)
    median = 0.5 * G * np.minimum(1, (0.45 / periods) ** 0.95)
    target = qf.conditional_spectrum(periods, median, np.full(30, 0.62), 1, "0.8 g")

    def errors(spectra):
        logs = np.log(spectra / target.median)
        return np.abs([logs.mean(0), logs.std(0, ddof=1) - target.sigma]).max(axis=1)

    seconds, (chosen,) = timed(lambda n: qf.select_conditional(records, target, n).spectra, [11])
    every, random = qf.select_conditional(records, target, 50).spectra, np.random.default_rng(0)
    drawn = np.median([errors(random.permutation(every)[:11]) for _ in range(1000)], axis=0)
    print(f"11 pairs to a conditional spectrum: {seconds:.2f} s")
    print(f"  largest errors in the mean and sigma of ln Sa: {errors(chosen).round(2)}")
    print(f"  of random suites, at the median: {drawn.round(2)}")
    mce = qf.DesignSpectrum(1.5 * G, 0.9 * G)
    seconds, (suite,) = timed(lambda period: qf.select_asce7(records, mce, period), [1.0])
    ratios = suite.spectra.mean(axis=0) / suite.target
    print(f"11 pairs by ASCE 7's rule: {seconds:.2f} s")
    print(f"  mean RotD100 from {ratios.min():.0%} to {ratios.max():.0%} of the target")


if __name__ == "__main__":
    for part in (reading, rotd, campaign, selection):
        if part.__name__ in sys.argv or len(sys.argv) == 1:
            part()
