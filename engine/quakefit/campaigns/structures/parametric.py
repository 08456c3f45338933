"""Oscillators, shear buildings and models written as data, one for each set of parameters."""

from collections.abc import Callable, Iterator, Mapping
from typing import Any

from quakefit.base.errors import InputError
from quakefit.campaigns.config.job import VariedJob
from quakefit.campaigns.config.parameters import variants
from quakefit.campaigns.structures.structure_set import StructureSet, varied_structures
from quakefit.mechanics import planar, shear
from quakefit.mechanics.built import with_p_delta
from quakefit.mechanics.hysteresis import check_all_used

_KINDS = {
    "sdof": (shear.oscillator, list(shear.Oscillator.model_fields)),
    "shear": (shear.shear_building, shear.BUILDING_KEYS),
    "model": (planar.planar_model, []),
}


def parametric_structures(job: VariedJob, check_size: Callable[[int], None]) -> StructureSet:
    (build, known), template = _KINDS[job.structures.kind], getattr(job.structures, "model", None)
    if template is not None:
        known = sorted(set(_references(template)))
    check_size(len(chosen := variants(job.structures, known, job.folder, job.seed)))
    built = [
        build(each.inputs if template is None else _filled(template, each.values), each.name)
        for each in chosen
    ]
    check_all_used(spring for each in built for spring in each.springs)
    firsts: dict[frozenset[Any], int] = {}
    alike = [
        firsts.setdefault(frozenset((s.spring, s.fracture) for s in each.springs), index)
        for index, each in enumerate(built)
    ]
    return varied_structures(
        chosen,
        [with_p_delta(each.model, job.analysis.p_delta) for each in built],
        [each.period for each in built],
        [each.keys for each in built],
        alike if template is None else range(len(built)),
        built_in=template is None,
    )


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
