"""What can be known of a job's structures before any shaking: their modes and their pushovers."""

import math
from collections.abc import Iterator, Sequence
from typing import Any

from quakefit.base.errors import InputError, prefixed
from quakefit.base.names import find_name
from quakefit.campaigns.config.job import ResponseHistoryJob
from quakefit.campaigns.config.job_file import JobSource, load_job
from quakefit.campaigns.structures.loading import structures_of
from quakefit.mechanics import solving
from quakefit.mechanics.analysis import Analysis, Modes
from quakefit.mechanics.model import Model

_PERIODS = 3


def job_models(source: JobSource, name: str | None = None) -> tuple[Analysis, dict[str, Model]]:
    """The job's settings and its models, or the one of that name. It need have no records."""
    if not isinstance(job := load_job(source, stages=False), ResponseHistoryJob):
        raise InputError(f"{job.name}: walls have no floors or modes. `quakefit run` cycles them.")
    structures = structures_of(job)
    places = {each: place for place, each in enumerate(structures.names)}
    if name is not None:
        if (found := find_name(name, places)) is None:
            raise InputError(
                f"{job.name}: name a structure, such as {structures.names[0]}, not {name!r}."
            )
        places = {found: places[found]}
    return job.analysis.settings, {each: structures.model(i) for each, i in places.items()}


def check_row(name: str, model: Model, analysis: Analysis) -> dict[str, Any]:
    with prefixed(name):
        choice, modes = (
            solving.choose_solver(model, analysis),
            solving.modes(model, analysis.solver),
        )
    shares, longest = modes.participation, [*modes.periods.tolist(), *[None] * _PERIODS]
    across = int(shares[:, 1].argmax()) if shares.shape[1] > 1 else None
    return {
        "structure": name,
        "period_s": modes.period,
        "mass_participation": float(shares[modes.fundamental, 0]),
        "period_y_s": None if across is None else longest[across],
        "mass_participation_y": None if across is None else float(shares[across, 1]),
        **{f"period_{mode}_s": longest[mode - 1] for mode in range(1, _PERIODS + 1)},
        "storeys": len(model.storey_heights),
        "height_m": model.floor_heights[-1],
        "weight_kN": model.weight / 1e3,
        "damping": nominal_damping(model, modes),
        "solver": choice.solver,
        "reason": choice.reason,
    }


def nominal_damping(model: Model, modes: Modes) -> float:
    """The fundamental mode's ratio, if the largest Rayleigh factors acted on the whole model."""
    factors = [model.damping, *model.element_damping.values()]
    mass = max([*(each.mass for each in factors), *model.node_damping.values()])
    stiffness = max(each.initial + each.current + each.committed for each in factors)
    frequency, modal = 2 * math.pi / modes.period, model.modal_damping[modes.fundamental :]
    return mass / (2 * frequency) + stiffness * frequency / 2 + (modal[0] if modal else 0.0)


def cycles(amplitudes: Sequence[float]) -> list[float]:
    """The roof drifts of one full cycle at each amplitude, and then back to zero."""
    return [*(sign * amplitude for amplitude in amplitudes for sign in (1, -1)), 0.0]


def pushover_rows(
    name: str,
    model: Model,
    analysis: Analysis,
    drifts: Sequence[float] | None,
    pattern: Sequence[float] | None,
) -> Iterator[tuple[str, float, float]]:
    with prefixed(name):
        curve = solving.pushover(model, drifts, pattern, solver=analysis.solver)
    for drift, shear in zip(
        curve["roof_drift"].tolist(), curve["base_shear"].tolist(), strict=True
    ):
        yield name, drift, shear / 1e3
