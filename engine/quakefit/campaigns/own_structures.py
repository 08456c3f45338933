"""The structures of a job with the user's own model, written as data or as a function."""

from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any

from quakefit.base.errors import InputError
from quakefit.base.toml_files import validated
from quakefit.base.units import doubt, in_system, looks_like_quantity, quantity_of, to_si
from quakefit.campaigns import written_models
from quakefit.campaigns.config import structures as keys
from quakefit.campaigns.config.job import OwnJob
from quakefit.campaigns.config.parameters import Variant, variants
from quakefit.campaigns.structure_set import StructureSet, responses_of
from quakefit.mechanics.opensees import solver
from quakefit.mechanics.opensees.scripted import Scripted
from quakefit.mechanics.opensees.scripts import packed_script
from quakefit.store.variables import CASE, COORDINATES, PEAKS, Variable, is_reserved

_KINDS: dict[str, tuple[Any, Any]] = {
    "sdof": (keys.Oscillator, written_models.oscillator),
    "shear": (keys.ShearBuilding, written_models.shear_building),
    "model": (keys.ModelTable, written_models.written_model),
}
_Varied = Callable[[Collection[str] | None], list[Variant]]
_FROM_FLOORS = (
    "peak_roof_drift",
    "residual_roof_drift",
    "peak_storey_drift",
    "peak_floor_acceleration",
)


def own_structures(job: OwnJob, check_size: Callable[[int], None]) -> StructureSet:
    def varied(known: Collection[str] | None) -> list[Variant]:
        check_size(len(chosen := variants(job.structures, known, job.folder, job.seed)))
        return chosen

    if isinstance(job.structures, keys.PythonModel):
        return _scripted(job, job.structures, varied)
    return _written(job, job.structures, varied)


def _written(job: OwnJob, table: keys.Varied, varied: _Varied) -> StructureSet:
    (kind, build), template = _KINDS[table.kind], getattr(table, "model", None)
    known = sorted(set(_references(template))) if template is not None else list(kind.model_fields)
    chosen = varied(known)
    tables, models, periods = [], [], []
    for name, values in chosen:
        content = values if template is None else _filled(template, values)
        tables.append(own := validated(kind, content, name, table.kind))
        try:
            model, period = written_models.damped(build(own, job.analysis.p_delta), own.damping)
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        models.append(model)
        periods.append(period)
    _check_used([part for own in tables for part in getattr(own, "springs", [own])])
    labels, variables = _labels(
        chosen, [own.storey_heights for own in models], periods, template is None
    )
    return StructureSet(
        [own.name for own in chosen],
        [own.model_dump() for own in tables],
        labels,
        variables | responses_of(models),
        models.__getitem__,
        _features(chosen, labels, template is None),
    )


def _check_used(springs: list[keys.Hysteresis]) -> None:
    used = {key for own in springs for key in ("spring", *written_models.law_keys(own.spring))}
    given = {key for own in springs for key in own.model_fields_set}
    for key in given.intersection(keys.Hysteresis.model_fields) - used:
        raise InputError(f"{key} belongs to another kind of spring. Set `spring`, or remove it.")


def _references(content: Any) -> Iterator[str]:
    if isinstance(content, Mapping | list | tuple):
        for part in content.values() if isinstance(content, Mapping) else content:
            yield from _references(part)
    elif isinstance(content, str) and content.startswith("$"):
        yield content[1:]


def _filled(content: Any, values: Mapping[str, Any]) -> Any:
    if isinstance(content, Mapping):
        return {key: _filled(part, values) for key, part in content.items()}
    if isinstance(content, list | tuple):
        return [_filled(part, values) for part in content]
    if not (isinstance(content, str) and content.startswith("$")):
        return content
    if content[1:] not in values:
        raise InputError(f"{content} has no value. Add {content[1:]} under [structures].")
    return values[content[1:]]


def _scripted(job: OwnJob, table: keys.PythonModel, varied: _Varied) -> StructureSet:
    try:
        force, length = (
            to_si(f"1 {table.units[0]}", "force"),
            to_si(f"1 {table.units[1]}", "length"),
        )
    except InputError as error:
        raise InputError(
            f'units: give the model\'s force and length, as in ["kip", "in"]. {error}'
        ) from None

    def passed(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(passed, value))
        if not (isinstance(value, str) and looks_like_quantity(value)):
            return value
        if not (found := quantity_of(value)):
            raise InputError(
                f"{value!r} has no unit that can be converted. Give a plain number in the model's "
                f"units, or text that starts with a letter.{doubt(value)}"
            )
        return in_system(*found, force, length)

    script = packed_script(table.function, job.folder, table.files)
    chosen = varied(script.parameters)
    models = [Scripted({k: passed(v) for k, v in own.values.items()}, 1 / length) for own in chosen]
    names = [own.name for own in chosen]
    outlines = solver.outlines(script, dict(zip(names, models, strict=True)), job.time_limit)
    named = outlines[0].responses
    for name in named:
        word = isinstance(name, str) and name.isidentifier()
        # An export numbers the storeys' columns.
        if not word or f"peak_{name}".rstrip("0123456789_") in _FROM_FLOORS:
            raise InputError(f"a response cannot be named {name!r}. Use a plain word of your own.")
    if any(own.responses != named for own in outlines):
        raise InputError("the function must name the same responses for all of its parameters.")
    periods = [own.period for own in outlines]
    labels, variables = _labels(chosen, [own.heights for own in outlines], periods, False)
    variables |= {name: PEAKS[name] for name in _FROM_FLOORS}
    variables |= {f"peak_{n}": Variable(CASE, unit, f"peak {n}") for n, unit in named.items()}
    identities = [[script.digest, *own] for own in models]
    features = _features(chosen, labels, False)
    return StructureSet(names, identities, labels, variables, models.__getitem__, features, script)


def _stored_name(key: str, built_in: bool) -> str:
    same = built_in and key in ("storeys", "height", "period")
    return f"given_{key}" if is_reserved(key) and not same else key


def _labels(
    chosen: list[Variant], heights: list[list[float]], periods: list[float], built_in: bool
) -> tuple[dict[str, list[Any]], dict[str, Variable]]:
    labels: dict[str, list[Any]] = {
        "storeys": list(map(len, heights)),
        "height": list(map(sum, heights)),
        "period": periods,
    }
    variables = {name: COORDINATES[name] for name in labels}
    for key in chosen[0].values:
        if (name := _stored_name(key, built_in)) in labels:
            continue
        found = [quantity_of(own.values[key]) for own in chosen]
        if len(units := {own and own[1] for own in found}) > 1 and None not in units:
            raise InputError(
                f"{key}: its values are of different kinds. Give each a unit, or none."
            )
        if None in units:
            labels[name] = [str(own.values[key]) for own in chosen]
            variables[name] = Variable(("structure",), "1", key, "str")
        else:
            labels[name] = [own[0] for own in found if own]
            variables[name] = Variable(("structure",), str(units.pop()), key)
    return labels, variables


def _features(chosen: list[Variant], labels: Mapping[str, list[Any]], built_in: bool) -> list[str]:
    names = ["period", *(_stored_name(key, built_in) for key in chosen[0].values)]
    return [name for name in dict.fromkeys(names) if not isinstance(labels[name][0], str)]
