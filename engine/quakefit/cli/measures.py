"""`quakefit measures`: a row of intensity measures for each channel."""

import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING

import click

from quakefit.base.errors import InputError
from quakefit.base.tables.output import csv_text
from quakefit.base.units import G, heading, to_si
from quakefit.cli.options import PATH, UNUSED_SEED, choice, remark

if TYPE_CHECKING:
    from quakefit.motions.record import Record


@click.command()
@click.argument("files", nargs=-1, type=PATH, metavar="[FILE]...")
@click.option("--suite", metavar="NAME", help="Bundled records: p695-far, p695-near or p695.")
@click.option("--manifest", type=PATH, metavar="TABLE", help="A table that lists record files.")
@click.option("--dt", type=float, metavar="S", help="Time step, for files that give none.")
@click.option("--units", metavar="U", help="Such as g or cm/s2, for files that give none.")
@click.option("--columns", metavar="A,B", help="Headings for plain files, such as time,NS,EW,UP.")
@click.option("--periods", metavar="T,T", help="Periods in s at which to add Sa, such as 0.2,1.")
@click.option(
    "--measure",
    "named",
    multiple=True,
    metavar="NAME",
    help='Adds one such as "AvgSa(0.1 s, 1.5 s)". May be repeated.',
)
@click.option("--rotd", is_flag=True, help="With --periods, adds RotD50 and RotD100 of each pair.")
@click.option(
    "--components",
    type=click.IntRange(1, 3),
    default=1,
    metavar="N",
    help="Take each run of N channels as one recording.",
)
@click.option("--damping", default=0.05, show_default=True, help="Damping ratio of spectra.")
@click.option(
    "--period", type=float, metavar="T", help="First-mode period in s: adds its measures."
)
@click.option("--height", metavar="H", help='Such as "52.5 ft": with --period, adds scaled ones.')
@click.option(
    "--baseline",
    type=choice("mean", "linear", "quadratic", "cubic"),
    help="Remove this polynomial from the acceleration.",
)
@click.option("--highpass", type=float, metavar="HZ", help="Filter out lower frequencies.")
@click.option("--lowpass", type=float, metavar="HZ", help="Filter out higher frequencies.")
@click.option("--filter-order", default=4, show_default=True, help="Of each Butterworth pass.")
@UNUSED_SEED
def measures(
    files: tuple[Path, ...],
    suite: str | None,
    manifest: Path | None,
    dt: float | None,
    units: str | None,
    columns: str | None,
    periods: str | None,
    named: tuple[str, ...],
    rotd: bool,
    components: int,
    damping: float,
    period: float | None,
    height: str | None,
    baseline: str | None,
    highpass: float | None,
    lowpass: float | None,
    filter_order: int,
) -> None:
    """Print intensity measures as CSV, a row for each channel.

    FILE is a record (in an agency's format, plain columns or a workbook), a folder or a zip of
    them, or a manifest.
    """
    if not files and suite is None and manifest is None:
        raise InputError("No records were named. Give one or more files, or --suite p695-far.")
    if period is not None and not 0 < period < math.inf:
        raise InputError(f"--period must be a positive number of seconds, not {period:g}.")
    if height is not None and period is None:
        raise InputError("--height scales measures together with the period. Add --period.")
    metres = None if height is None else _height(height)
    spectral_periods = _periods(periods)
    if rotd and not spectral_periods:
        raise InputError("--rotd needs periods. Add them, as in --periods 0.2,1.")

    from quakefit.motions.intensities import parse_intensity
    from quakefit.motions.processing import Processing, processed
    from quakefit.motions.reading import column_names, read_listed, read_source, told_apart
    from quakefit.motions.record_file import Given
    from quakefit.motions.recordings import grouped
    from quakefit.motions.suites import load_suite

    processing = Processing(baseline, highpass, lowpass, filter_order)
    intensities = [parse_intensity(name) for name in named]
    given = Given(dt, units, column_names(columns))
    remarks: list[str] = []
    read = [read_source(file, given, remarks.append) for file in files]
    read += [] if manifest is None else [read_listed(manifest, given, remarks.append)]
    records = grouped([entry.scaled() for group in told_apart(read) for entry in group], components)
    records += [] if suite is None else load_suite(suite)
    records = [processed(record, processing) for record in records]
    table = _columns(records, spectral_periods, damping, period, metres)
    table |= _rotated(records, spectral_periods, damping) if rotd else {}
    for intensity in intensities:
        name, size = heading(intensity.identifier, intensity.units)
        table[name] = _printed(intensity.of(records, damping) / size)
    table["recording"] = [record.recording for record in records]
    table["vertical"] = [int(record.vertical) for record in records]
    table["location"] = [record.location for record in records]
    table["ground"] = [int(record.ground) for record in records]
    if unknown := [record.name for record in records if not record.identified]:
        remarks.append(
            f"{', '.join(unknown[:4])}: no heading says what these columns are, so a job will not "
            "run them. Name them, as in --columns time,NS,EW,UP."
        )
    for text in remarks:
        remark(text)
    click.echo(csv_text(list(table), zip(*table.values(), strict=True)), nl=False)


def _height(text: str) -> float:
    try:
        return to_si(text, "length")
    except InputError as error:
        raise InputError(f"--height: {error}") from None


def _periods(text: str | None) -> list[float]:
    try:
        periods = [float(part) for part in re.findall(r"[^,\s]+", text or "")]
        if all(0 <= period < math.inf for period in periods):
            return periods
    except ValueError:
        pass
    raise InputError(f"--periods: {text!r} is not a list of seconds. Write it as 0.2,1.")


def _columns(
    records: list["Record"],
    periods: list[float],
    damping: float,
    period: float | None,
    height: float | None,
) -> dict[str, list[object]]:
    from quakefit.motions.measures import MEASURES, intensity_measures
    from quakefit.motions.spectra import response_spectrum

    columns: dict[str, list[object]] = {
        "record": [record.name for record in records],
        "dt": [record.dt for record in records],
        "npts": [record.npts for record in records],
    }
    # Whatever depends on a stand-in period or height is left out below.
    raw, scaled = intensity_measures(
        records, [period or 1], [1 if height is None else height], damping
    )
    for key, measure in sorted(MEASURES.items(), key=lambda item: item[1].spectral):
        if period is not None or not measure.spectral:
            column, size = heading(key, measure.units)
            columns[column] = _printed(raw[key][0] / size)
    if height is not None:
        for key, measure in MEASURES.items():
            columns[heading(f"{key}_scaled", measure.scaled_units)[0]] = _printed(scaled[key][0])
    spectra = [response_spectrum(r.acc, r.dt, periods, damping) / G for r in records]
    for i, seconds in enumerate(periods):
        columns[f"sa_{seconds:.12g}_g"] = _printed(spectrum[i] for spectrum in spectra)
    return columns


def _rotated(
    records: list["Record"], periods: list[float], damping: float
) -> dict[str, list[object]]:
    """Both components of a pair have its values, and a vertical channel has none."""
    import numpy as np

    from quakefit.motions.recordings import pair_indices
    from quakefit.motions.rotated import RotatedSpectra, rotated_spectra

    values = np.full((len(records), len(RotatedSpectra._fields), len(periods)), np.nan)
    for pair in pair_indices(records):
        first, second = (records[index] for index in pair)
        values[pair] = rotated_spectra(first.acc, second.acc, first.dt, periods, damping)
    return {
        f"{key}_{seconds:.12g}_g": _printed(values[:, kind, i] / G)
        for kind, key in enumerate(RotatedSpectra._fields)
        for i, seconds in enumerate(periods)
    }


def _printed(values: Iterable[float]) -> list[object]:
    """More digits than any record holds, without the noise that converting units leaves."""
    return [float(f"{value:.10g}") for value in values]
