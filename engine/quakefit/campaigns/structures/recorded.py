"""Structures that are known by their models: users' scripts, and models from Python."""

from collections.abc import Callable, Sequence
from typing import Any

from quakefit.base.errors import InputError, prefixed
from quakefit.campaigns.config.job import ModelsJob, ScriptJob
from quakefit.campaigns.config.parameters import Variant, variants
from quakefit.campaigns.config.structures import OpenSeesScript
from quakefit.campaigns.structures.structure_set import StructureSet, varied_structures
from quakefit.mechanics import solving
from quakefit.mechanics.built import with_p_delta
from quakefit.mechanics.model import Model


def script_structures(job: ScriptJob, check_size: Callable[[int], None]) -> StructureSet:
    """The script runs once for each structure, here. Workers get the recorded models."""
    from quakefit.mechanics.scripts import reading

    table = job.structures
    place: dict[str, Any] = {"folder": job.folder, "seed": job.seed}
    if isinstance(table, OpenSeesScript):
        details = table.model_dump(include={"floors", "heights", "paths"})
        script = reading.Script(str(table.script), table.units, **details, **place)
        known, its_own = None, False
    else:
        script = reading.Script(table.function, table.units, files=tuple(table.files), **place)
        known = script.parameters()
        its_own = known is None or "damping" in known
    allowed = None if known is None else list(dict.fromkeys([*known, "damping"]))
    check_size(len(chosen := variants(table, allowed, job.folder, job.seed)))
    asked = {}
    for variant in chosen:
        parameters = variant.inputs
        damping = None if its_own else parameters.pop("damping", None)
        if variant.name in asked:
            raise InputError(f"{variant.name} is listed twice. Remove one.")
        asked[variant.name] = reading.Variant(parameters, damping)
    return _known_by_models(job, chosen, reading.read_models(script, asked, job.time_limit))


def given_structures(job: ModelsJob, check_size: Callable[[int], None]) -> StructureSet:
    check_size(len(models := job.structures.models))
    return _known_by_models(job, [Variant(name, {}) for name in models], list(models.values()))


def _known_by_models(
    job: ScriptJob | ModelsJob, chosen: Sequence[Variant], models: Sequence[Model]
) -> StructureSet:
    models = [with_p_delta(model, job.analysis.p_delta) for model in models]
    periods = []
    for variant, model in zip(chosen, models, strict=True):
        with prefixed(variant.name):
            period = model.stated_period or solving.modes(model).period
        periods.append(float(f"{period:.6g}"))
    digests = [model.digest for model in models]
    return varied_structures(chosen, models, periods, digests, range(len(models)))
