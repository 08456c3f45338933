"""The capacity stage: intensity measures that follow each structure's pushover."""

import io
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Annotated, Any, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from quakefit.base.errors import InputError, QuakefitError
from quakefit.base.files import write_bytes
from quakefit.base.toml_files import Number, Table
from quakefit.base.units import G
from quakefit.campaigns.config.job import Job
from quakefit.campaigns.scaling import Motion
from quakefit.campaigns.stages.fitting import held_out_recordings
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.mechanics.analysis import FINISHED
from quakefit.mechanics.equivalent import (
    AveragedSpectrum,
    Oscillator,
    capacity_spectrum_drifts,
    equivalent_oscillator,
    oscillator_drifts,
)
from quakefit.mechanics.model import Model
from quakefit.store.dataset import CAPACITY_FILE, open_results
from quakefit.store.table import largest
from quakefit.store.variables import CAPACITY_MEASURES

Damping = Annotated[Number, Field(ge=0, le=0.6)]
Multiple = Annotated[Number, Field(ge=0.1, le=10)]

_BANDS = [(a, b) for a, b in product((0.2, 0.5, 0.7, 1.0, 1.4), (1.4, 2.0, 3.0, 4.0, 5.0)) if a < b]
_BAND_DAMPINGS, _SPECTRUM_DAMPINGS = (0.05, 0.1, 0.2), (0.05, 0.1, 0.2, 0.3, 0.4)
_OSCILLATOR_DAMPINGS = (0.01, 0.02, 0.03, 0.05, 0.07)
_LEARNING_STRUCTURES, _LEARNING_RECORDS = 12, 400
_RECORDS_IN_TASK, _STRUCTURES_IN_TASK = 24, 40


class Capacity(Table):
    """A key that is left out is learned from the training recordings."""

    band: tuple[Multiple, Multiple] | None = None
    band_damping: Damping | None = None
    spectrum_damping: Damping | None = None
    oscillator_damping: Damping | None = None

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.band and self.band[0] >= self.band[1]:
            raise ValueError("band is two multiples of the period, the smaller first, as in [1, 3]")
        return self


class Trial(NamedTuple):
    """One measure, with one choice of its settings."""

    measure: str
    damping: float
    band: tuple[float, float] = (0.0, 0.0)


def trials_of(settings: Capacity) -> list[Trial]:
    def tried(given: Any, usual: Sequence[Any]) -> Sequence[Any]:
        return usual if given is None else [given]

    bands = product(tried(settings.band_damping, _BAND_DAMPINGS), tried(settings.band, _BANDS))
    return [
        *(Trial("band_sa", *choice) for choice in bands),
        *(Trial("sd_capacity", d) for d in tried(settings.spectrum_damping, _SPECTRUM_DAMPINGS)),
        *(
            Trial("sd_oscillator", d)
            for d in tried(settings.oscillator_damping, _OSCILLATOR_DAMPINGS)
        ),
    ]


def oscillators_of(solver: str, models: Mapping[str, Model]) -> list[Oscillator]:
    oscillators = []
    for name, model in models.items():
        try:
            oscillators.append(equivalent_oscillator(model, solver))
        except QuakefitError as error:
            raise QuakefitError(f"{name}: {error} Remove [capacity] to go on without it.") from None
    return oscillators


def scaled_measures(
    shared: tuple[list[Oscillator], list[Trial]], motions: Sequence[Sequence[Motion]]
) -> np.ndarray:
    """[trial, structure, record]: Sa in g, or a roof drift. Two components give their geometric
    mean."""
    oscillators, trials = shared
    periods = np.array([oscillator.period for oscillator in oscillators])
    shortest = periods.min() * min(trial.band[0] or 0.7 for trial in trials)
    values = np.ones((len(trials), len(oscillators), len(motions)))
    for column, components in enumerate(motions):
        for record in (motion.record() for motion in components):
            dampings = {trial.damping for trial in trials if trial.measure != "sd_oscillator"}
            spectra = {ratio: AveragedSpectrum(record, shortest, ratio) for ratio in dampings}
            for row, (measure, damping, band) in zip(values, trials, strict=True):
                if measure == "band_sa":
                    found = np.exp(spectra[damping].ln_mean(periods, band)) / G
                elif measure == "sd_capacity":
                    found = capacity_spectrum_drifts(oscillators, spectra[damping])
                else:
                    found = oscillator_drifts(oscillators, record, damping)
                row[:, column] *= found ** (1 / len(components))
    return values


def scatter_about_lines(measure: np.ndarray, demand: np.ndarray) -> float:
    """Of ln demand [structure, record] about parallel lines in ln measure, one for each structure.
    A NaN demand is left out."""
    usable = (demand > 0) & (measure > 0)

    def centred(values: np.ndarray) -> np.ndarray:
        logs = np.log(np.where(usable, values, 1.0))
        means = logs.sum(axis=1, keepdims=True) / np.maximum(usable.sum(axis=1, keepdims=True), 1)
        return np.asarray((logs - means)[usable])

    x, y = centred(measure), centred(demand)
    slope = (x * y).sum() / ((x * x).sum() or 1.0)
    return float(np.sqrt(np.square(y - slope * x).sum() / max(len(x), 1)))


def _evenly(places: np.ndarray, most: int) -> np.ndarray:
    return places[np.unique(np.linspace(0, len(places) - 1, most).round().astype(int))]


class CapacityStage(Stage[ResponseHistoryStudy, Capacity]):
    name = "capacity"
    table = Capacity
    files = (CAPACITY_FILE,)
    shared = ("seed", "fit")

    def settings(self, job: Job) -> Capacity | None:
        """A table that names one of its measures implies it."""
        formula, fragility = getattr(job, "formula", None), getattr(job, "fragility", None)
        named = [*(formula.named if formula else ()), fragility and fragility.measure]
        implied = any(key in str(name).lower() for name in named for key in CAPACITY_MEASURES)
        return super().settings(job) or (Capacity() if implied else None)

    def inputs(self, study: ResponseHistoryStudy, settings: Capacity) -> dict[str, Any]:
        return super().inputs(study, settings) | {"not_learned_from": self._held_out(study)}

    def _held_out(self, study: ResponseHistoryStudy) -> list[str]:
        fits = any(getattr(study.job, name, None) for name in ("rank", "formula", "comparison"))
        return held_out_recordings(study) if fits else []

    def check(self, study: ResponseHistoryStudy, settings: Capacity) -> None:
        for name in study.variables.keys() & CAPACITY_MEASURES.keys():
            raise InputError(f"{study.job.name}: capacity: a parameter is named {name}. Rename it.")

    def run(self, study: ResponseHistoryStudy, settings: Capacity, context: Context) -> Outcome:
        names, (structures, records) = study.structures.names, study.shape
        results, trials = open_results(context.folder), trials_of(settings)
        finished = results["status"].to_numpy() == FINISHED
        demand = np.where(finished, largest(results, study.job.fit.target), np.nan)
        training = np.flatnonzero(~np.isin(study.labels["recording"], self._held_out(study)))
        rows = _evenly(np.arange(structures), _LEARNING_STRUCTURES)
        columns = _evenly(training, _LEARNING_RECORDS)
        learns, blocks = (
            len(trials) > len(CAPACITY_MEASURES),
            range(0, structures, _STRUCTURES_IN_TASK),
        )
        total = len(blocks) + -(-records // _RECORDS_IN_TASK)
        total += -(-len(columns) // _RECORDS_IN_TASK) if learns else 0

        with context.workers.stage(self.name, total, count_tasks=True) as (executor, _):

            def measured(shared: Any, places: Any) -> np.ndarray:
                motions = [study.components[place] for place in places]
                starts = range(0, len(motions), _RECORDS_IN_TASK)
                tasks = [motions[start : start + _RECORDS_IN_TASK] for start in starts]
                return np.concatenate(executor.map(scaled_measures, shared, tasks), axis=2)

            models = [
                {
                    names[i]: study.structures.model(i)
                    for i in range(structures)[first:][:_STRUCTURES_IN_TASK]
                }
                for first in blocks
            ]
            parts = executor.map(oscillators_of, study.analysis.solver, models)
            oscillators = [oscillator for part in parts for oscillator in part]
            if learns:
                tried = measured(([oscillators[row] for row in rows], trials), columns)
                scatters = [
                    scatter_about_lines(each, demand[np.ix_(rows, columns)]) for each in tried
                ]
                ordered = [
                    trials[index] for index in np.argsort(np.round(scatters, 9), kind="stable")
                ]
                trials = [next(t for t in ordered if t.measure == key) for key in CAPACITY_MEASURES]
            scaled = measured((oscillators, trials), range(records))

        reaches = np.array([[oscillator.reach] for oscillator in oscillators])
        arrays: dict[str, Any] = {}
        for (name, *_), values in zip(trials, scaled, strict=True):
            arrays |= {
                name: values * (G if name == "band_sa" else reaches),
                f"{name}_scaled": values,
            }
        np.savez(content := io.BytesIO(), **arrays)
        write_bytes(context.file, content.getvalue())
        return {
            "band": list(trials[0].band),
            "band_damping": trials[0].damping,
            "spectrum_damping": trials[1].damping,
            "oscillator_damping": trials[2].damping,
            "learned": [key for key, value in settings if value is None],
        }

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        learned = f" ({', '.join(outcome['learned'])} learned)" if outcome["learned"] else ""
        lines = (f"  {name}: {meaning}" for name, meaning in meanings(outcome).items())
        return [f"Measures from the pushovers{learned}:", *lines]


def meanings(outcome: Outcome) -> dict[str, str]:
    """Of the scaled measures, with their settings."""
    low, high = outcome["band"]
    return {
        "band_sa_scaled": f"geometric mean of Sa from {low:g} to {high:g} times T, at "
        f"{100 * outcome['band_damping']:g}% damping, ÷ g",
        "sd_capacity_scaled": "roof drift by the capacity-spectrum method, at "
        f"{100 * outcome['spectrum_damping']:g}% damping",
        "sd_oscillator_scaled": "roof drift from the equivalent oscillator's peak, at "
        f"{100 * outcome['oscillator_damping']:g}% damping",
    }


STAGE = CapacityStage()
