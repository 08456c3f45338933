"""A job's motions: records with the factors that its `scale` key asks for."""

import itertools
import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.seeds import fingerprint
from quakefit.base.units import G, heading, table_unit
from quakefit.campaigns.config.records import (
    Records,
    ToConditionalSpectrum,
    ToDesignSpectrum,
    ToMeasure,
    ToSpectrum,
)
from quakefit.motions.conditional import conditional_spectrum
from quakefit.motions.intensities import Intensity
from quakefit.motions.record import Record
from quakefit.motions.record_file import Remark
from quakefit.motions.recordings import pair_indices
from quakefit.motions.scaling import (
    MATCHED_RANGE,
    DesignSpectrum,
    best_matches,
    match,
    scaled,
    scaled_name,
)
from quakefit.motions.selection import ASCE7_COUNT, Selection, conditional_selections, select_asce7
from quakefit.motions.targets import TabledSpectrum, read_scenario, read_spectrum

Spectrum = Callable[[Any], Any]

_LARGEST_FACTOR = 1000
_MCE_OVER_DESIGN = 1.5
_CONDITIONED_PERIODS = 30
_POOR_FIT = 0.2  # in ln Sa


@dataclass(frozen=True)
class Motion:
    """A record as it was read and processed, and the factor on it."""

    source: Record
    digest: str  # of the step and values that were read, and of how they were processed
    factor: float
    level: float = math.nan  # the intensity that it was scaled to, in SI
    scaled_to: tuple[str, str] | None = None  # that intensity's label and SI unit
    set_name: str = ""  # of the motions that were scaled alike
    target: Spectrum | None = None  # the spectrum that it was scaled to

    @property
    def name(self) -> str:
        return scaled_name(self.source, self.factor)

    @cached_property
    def hash(self) -> str:
        return fingerprint(self.digest, self.factor)

    def record(self) -> Record:
        return scaled(self.source, self.factor, self.name)


def scaled_motions(
    sources: list[Motion], table: Records, folder: Path, pairs: bool, remark: Remark
) -> Iterator[Motion]:
    """Computed factors are rounded, so that they can be reported in full and are the same on
    every processor."""
    scale = table.scale
    if isinstance(scale, ToMeasure):
        yield from _to_measure(sources, scale, pairs)
    elif isinstance(scale, ToConditionalSpectrum):
        yield from _to_conditional_spectrum(sources, scale, table, folder, remark)
    elif isinstance(scale, list):
        for motion in sources:
            for factor in scale:
                product = factor if motion.factor == 1 else _rounded(factor * motion.factor, 12)
                set_name = "" if factor == 1 else f" × {factor:g}"
                yield replace(motion, factor=product, set_name=set_name)
    else:
        spectrum: Spectrum = (
            DesignSpectrum(scale.sds, scale.sd1, scale.long_period)
            if isinstance(scale, ToDesignSpectrum)
            else read_spectrum(folder / scale.spectrum.expanduser(), scale.column)
        )
        if scale.rule is None:
            yield from _to_spectrum(sources, spectrum, scale, table, pairs)
        else:
            yield from _by_asce7(sources, spectrum, scale, table)


def _to_measure(sources: list[Motion], scale: ToMeasure, pairs: bool) -> Iterator[Motion]:
    intensity = scale.intensity
    table = intensity.factors([motion.source for motion in sources], scale.level, pairs)
    for motion, factors in zip(sources, table, strict=True):
        if factors.max() > _LARGEST_FACTOR:
            raise InputError(
                f"{motion.source.name} needs a factor of {factors.max():,.0f} to reach the highest "
                f"level of {intensity.label}. Check the units of both, or leave it out."
            )
        for factor, level in zip(factors, scale.level, strict=True):
            yield _at_level(replace(motion, factor=_rounded(factor, 6)), intensity, level)


def _at_level(motion: Motion, intensity: Intensity, level: float) -> Motion:
    shown = f"{level / heading('', intensity.units)[1]:.3g} {table_unit(intensity.units)}"
    return replace(
        motion,
        level=level,
        scaled_to=(intensity.label, intensity.units),
        set_name=f", {intensity.label} = {shown}",
    )


def _to_spectrum(
    sources: list[Motion], spectrum: Spectrum, scale: ToSpectrum, table: Records, pairs: bool
) -> Iterator[Motion]:
    records, levels = [motion.source for motion in sources], scale.level or [1.0]
    groups = pair_indices(records) if pairs else [[index] for index in range(len(records))]
    matches = [
        match(tuple(records[index] for index in group), spectrum, scale.periods or MATCHED_RANGE)
        for group in groups
    ]
    largest = (table.max_factor or math.inf) / max(levels)
    for best in best_matches(matches, table.best or len(matches), largest):
        for index, level in itertools.product(groups[best], levels):
            factor = _rounded(level * matches[best].factor, 4)
            yield _at_multiple(replace(sources[index], factor=factor), spectrum, level)


def _by_asce7(
    sources: list[Motion], spectrum: Spectrum, scale: ToSpectrum, table: Records
) -> Iterator[Motion]:
    """One suite serves every level."""
    levels = scale.level or [_MCE_OVER_DESIGN if isinstance(scale, ToDesignSpectrum) else 1.0]
    selection = select_asce7(
        [motion.source for motion in sources],
        partial(_times, spectrum, max(levels)),
        scale.period,
        table.best or ASCE7_COUNT,
        table.max_factor or _LARGEST_FACTOR,
        scale.periods,
    )
    for motion, level in itertools.product(_selected(sources, selection), levels):
        factor = _rounded(motion.factor * level / max(levels), 6)
        yield _at_multiple(replace(motion, factor=factor), spectrum, level)


def _at_multiple(motion: Motion, spectrum: Spectrum, level: float) -> Motion:
    return replace(motion, set_name=f", level {level:g}", target=partial(_times, spectrum, level))


def _to_conditional_spectrum(
    sources: list[Motion],
    scale: ToConditionalSpectrum,
    table: Records,
    folder: Path,
    remark: Remark,
) -> Iterator[Motion]:
    """Each level has a selection of its own."""
    median, sigma = read_scenario(folder / scale.conditional.expanduser(), scale.column)
    span = scale.periods or (0.2 * scale.period, 2 * scale.period)
    periods = np.union1d(np.geomspace(*span, _CONDITIONED_PERIODS), [scale.period])
    scenario = (periods, median(periods), median.interpolated(sigma, periods), scale.period)
    levels: Sequence[float | None] = scale.level or [None]
    targets = [conditional_spectrum(*scenario, level) for level in levels]
    selections = conditional_selections(
        [motion.source for motion in sources],
        targets,
        table.best or 0,
        table.max_factor or _LARGEST_FACTOR,
        scale.measure,
    )
    for target, selection in zip(targets, selections, strict=True):
        intensity = Intensity(selection.measure, scale.period)
        logs = np.log(selection.spectra / target.median)
        mean_error = np.abs(logs.mean(axis=0)).max()
        sigma_error = np.abs(logs.std(axis=0, ddof=1) - target.sigma).max()
        if max(mean_error, sigma_error) > _POOR_FIT:
            remark(
                f"At {intensity.label} = {target.level / G:.3g} g, the selected recordings miss "
                f"the conditional spectrum by up to {mean_error:.2f} in the mean of ln Sa, and "
                f"{sigma_error:.2f} in its standard deviation. Add records, or select fewer."
            )
        drawn = TabledSpectrum(target.periods, target.median)
        for motion in _selected(sources, selection):
            yield _at_level(replace(motion, target=drawn), intensity, target.level)


def _selected(sources: list[Motion], selection: Selection) -> Iterator[Motion]:
    by_record = {motion.source: motion for motion in sources}
    for components, factor in zip(selection.recordings, selection.factors.tolist(), strict=True):
        yield from (replace(by_record[record], factor=factor) for record in components)


def _times(spectrum: Spectrum, level: float, periods: Any) -> Any:
    return level * spectrum(periods)


def _rounded(factor: float, digits: int) -> float:
    return float(f"{factor:.{digits}g}")
