"""Hazard curves from plain tables, and from OpenQuake's and the USGS's exports."""

import json
import os
import re
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, read_text
from quakefit.base.tables.headings import parse_heading
from quakefit.base.tables.reading import read_table
from quakefit.base.tables.table import Table
from quakefit.base.units import G
from quakefit.motions.intensities import Intensity, parse_intensity
from quakefit.risk.hazard import SPECTRAL, HazardCurve, Measure

_SIZE_LIMIT = 200 * MEGABYTE
_EXPECTED = ("lon", "lat", "annual_rate", "rate", "return period", "return_period", "sa", "pga")
# Both programs give accelerations in g and velocities in cm/s, and do not say so.
_PROGRAM_UNITS = {"m/s2": G, "m/s": 0.01}
_LEVEL = re.compile(r"(poe-)?(\d*[.,]?\d+(?:e[-+]?\d+)?)", re.I)
_USGS_NAME = re.compile(r"SA(\d+)P(\d+)|PG[AV]", re.I)
_SI_UNITS = {"acceleration": "m/s2", "velocity": "m/s", "length": "m"}
_RATE = re.compile(r"rate|freq|lambda|λ|\b(m?afe?|mar|afoe)\b")
_RETURN_PERIOD = re.compile(r"return ?period|\b(rp|tr|mri)\b")
_PROBABILITY = re.compile(r"prob|\b(a?poe|ape|aep)\b")
_YEARS = re.compile(r"(\d+(?:\.\d+)?)[ -]?y")


def read_hazard(
    file: str | os.PathLike[str], site: str | int | None = None, measure: str | None = None
) -> list[HazardCurve]:
    """Read the hazard curves of one site.

    Parameters
    ----------
    file : path
        A table with columns such as `Sa (g)` and `annual_rate`; OpenQuake's CSV export of hazard
        curves; nshmp-haz's `curves.csv`; or the JSON of the USGS's hazard tool.
    site : str or int, optional
        A name, or a row counted from 1, in a file of several sites.
    measure : str, optional
        Such as "Sa(1 s)", for a file that does not say it in full.

    Returns
    -------
    list of HazardCurve
        One for each measure in the file, with intensities in SI.

    Examples
    --------
    >>> (curve,) = read_hazard("hazard.csv")  # doctest: +SKIP
    >>> curve.annual_rate(median=1.2 * 9.80665, beta=0.5)  # doctest: +SKIP
    """
    path, stated = Path(file), _measure(measure) if measure else None
    if path.suffix.lower() == ".json":
        curves = _usgs_json(path, stated)
    else:
        table = read_table(path, _EXPECTED)
        if any(map(_LEVEL.fullmatch, table.columns)):
            return [_row_for_each_site(path, table, site, stated)]
        curves = _plain(table, stated)
    if site is not None:
        raise InputError(f"{path}: has only one site. Remove `site`.")
    return curves


def _measure(name: str) -> Measure:
    if usgs := _USGS_NAME.fullmatch(name):
        name = f"Sa({usgs[1]}.{usgs[2]})" if usgs[1] else name
    name = re.sub(r"\(\s*(T[1₁]?|g)\s*\)|[_ ]T1?$|,\s*5\s?%", "", name, flags=re.I).strip()
    try:
        found = parse_intensity(name)
    except InputError:
        if "(" in name:
            raise
        return Measure(parse_intensity(name, 1.0).key)
    return Measure(found.key, found.period, found.band)


def _si_unit(measure: Measure) -> str:
    return Intensity(measure.key, 1.0 if measure.key in SPECTRAL else None).units


def _agreed(path: Path | str, name: str, stated: Measure | None) -> Measure:
    """The file's measure, which the user's may complete but not contradict."""
    try:
        found = _measure(name)
    except InputError:
        if stated:
            return stated
        named = f"{name!r} is not a known measure" if name else "does not name its measure"
        raise InputError(f'{path}: {named}. Give it, as in measure = "Sa(1 s)".') from None
    if stated and stated != found and found != Measure(stated.key):
        raise InputError(f"{path}: is in {found.label}, not {stated.label}. Remove `measure`.")
    return stated or found


def _curve(path: Path | str, x: np.ndarray, rates: np.ndarray, measure: Measure) -> HazardCurve:
    # A row for no shaking, or for certain exceedance, has no place on log axes.
    kept = np.flatnonzero((x != 0) & (rates != np.inf))
    order = kept[np.argsort(x[kept], kind="stable")]
    try:
        return HazardCurve(x[order], rates[order], measure)
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def _rates(path: Path | str, probabilities: np.ndarray, years: float) -> np.ndarray:
    if not (((probabilities >= 0) & (probabilities <= 1)).all() and years > 0):
        raise InputError(f"{path}: probabilities must be from 0 to 1, or headed with (%).")
    with np.errstate(divide="ignore"):
        return np.asarray(-np.log1p(-probabilities) / years)


def _plain(table: Table, stated: Measure | None) -> list[HazardCurve]:
    parsed = {heading: parse_heading(heading, *_SI_UNITS) for heading in table.columns}
    columns = {heading: (found.name, found.unit) for heading, found in parsed.items() if found.unit}
    rates = _plain_rates(table, [heading for heading in table.columns if heading not in columns])
    if not columns:
        raise InputError(
            f"{table.path}: no heading gives a measure with its unit. Head it like `Sa (g)`."
        )
    curves = []
    for heading, (name, (kind, size)) in columns.items():
        if _si_unit(measure := _agreed(table.path, name, stated)) != _SI_UNITS[kind]:
            raise InputError(f"{table.path}: {heading!r} has the wrong unit for {measure.label}.")
        curves.append(_curve(table.path, size * table.complete_numbers(heading), rates, measure))
    return curves


def _plain_rates(table: Table, headings: list[str]) -> np.ndarray:
    words = {heading: heading.lower().replace("_", " ") for heading in headings}
    for pattern in (_RATE, _RETURN_PERIOD, _PROBABILITY):
        if not (found := [heading for heading in headings if pattern.search(words[heading])]):
            continue
        if len(found) > 1:
            raise InputError(f"{table.path}: {', '.join(found)} may each be the hazard. Keep one.")
        values, text = table.complete_numbers(found[0]), words[found[0]]
        values = values / 100 if "%" in text else values
        years = _YEARS.search(text)
        if pattern is _RATE:
            return values / float(years[1]) if years else values
        if pattern is _RETURN_PERIOD:
            with np.errstate(divide="ignore"):
                return np.asarray(1 / values)
        if not (years or re.search(r"annual|\b(apoe|ape|aep)\b", text)):
            raise InputError(
                f"{table.path}: {found[0]!r} does not say in how many years. Head it like "
                "`PoE in 50 years`."
            )
        return _rates(table.path, values, float(years[1]) if years else 1.0)
    raise InputError(
        f"{table.path}: has no column of rates. Head one `annual_rate`, `return period` or "
        "`PoE in 50 years`."
    )


def _row_for_each_site(
    path: Path, table: Table, site: str | int | None, stated: Measure | None
) -> HazardCurve:
    levels = {name: found for name in table.columns if (found := _LEVEL.fullmatch(name))}
    row = _site_row(table, site)
    values = np.array([table.complete_numbers(name)[row] for name in levels])
    x = np.array([float(found[2].replace(",", ".")) for found in levels.values()])
    if any(found[1] for found in levels.values()):
        name, years = _openquake_title(path, stated)
        values = _rates(path, values, years)
    else:
        # nshmp-haz names the measure only in the file's folder.
        name = next(filter(_USGS_NAME.fullmatch, [path.resolve().parent.name]), "")
    measure = _agreed(path, name, stated)
    return _curve(path, x * _program_unit(path, measure), values, measure)


def _program_unit(path: Path, measure: Measure) -> float:
    if measure.key not in ("pga", "pgv", "sa", "avg_sa", "rotd50", "rotd100"):
        raise InputError(f"{path}: gives no unit for {measure.label}. Save it as a plain table.")
    return _PROGRAM_UNITS[_si_unit(measure)]


def _openquake_title(path: Path, stated: Measure | None) -> tuple[str, float]:
    title = read_text(path, _SIZE_LIMIT)[:10_000]
    years = re.search(r"investigation_time=(\d+\.?\d*)", title, re.I)
    name = re.search(r"imt=['\"]*([^'\",;\s]+)", title, re.I)
    if not (years and name):
        raise InputError(
            f"{path}: has lost the first line, with OpenQuake's investigation_time and imt. "
            "Export it again."
        )
    if name[1].lower().startswith("avgsa"):
        if not stated:
            raise InputError(
                f"{path}: OpenQuake's AvgSA does not say which periods it averages. Give them, as "
                'in measure = "AvgSa(0.1 s, 1.5 s)".'
            )
        return "AvgSa", float(years[1])
    return name[1], float(years[1])


def _site_row(table: Table, site: str | int | None) -> int:
    labelled = (h for h in table.columns if h.lower() in ("name", "custom_site_id", "site_id"))
    names = next(map(table.texts, labelled), [])
    if isinstance(site, str) and names.count(site) == 1:
        return names.index(site)
    if isinstance(site, int) and 1 <= site <= len(table):
        return site - 1
    if site is None and len(table) == 1:
        return 0
    by_name = f', or a name such as "{names[0]}"' if names else ""
    raise InputError(f"{table.path}: set `site` to a row from 1 to {len(table):,}{by_name}.")


def _usgs_json(path: Path, stated: Measure | None) -> list[HazardCurve]:
    text = read_text(path, _SIZE_LIMIT)
    try:
        response = json.loads(text)["response"]
        entries = response["hazardCurves"] if isinstance(response, dict) else response
        found = [_usgs_entry(entry) for entry in entries]
    except (KeyError, IndexError, TypeError, ValueError, AttributeError, RecursionError):
        found = []
    if not found:
        raise InputError(f"{path}: is not the JSON of hazard curves that the USGS's tool gives.")
    if stated:
        raise InputError(f"{path}: names its own measures. Remove `measure`.")
    measures = [_agreed(path, name, None) for name, _, _ in found]
    return [
        _curve(path, x * _program_unit(path, measure), rates, measure)
        for measure, (_, x, rates) in zip(measures, found, strict=True)
    ]


def _usgs_entry(entry: Any) -> tuple[str, np.ndarray, np.ndarray]:
    """The Unified Hazard Tool lists intensities in `metadata`, and its successor in `values`."""
    about = entry.get("metadata", entry)
    (total,) = (part for part in entry["data"] if part.get("component", "Total") == "Total")
    if "values" in total:
        x, rates = total["values"]["xs"], total["values"]["ys"]
    else:
        x, rates = about["xvalues"], total["yvalues"]
    x, rates = np.array([x, rates], float).reshape(2, -1)
    return str(about["imt"]["value"]), x, rates
