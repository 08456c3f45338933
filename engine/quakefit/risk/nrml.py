"""Fragility and vulnerability models in NRML 0.5, the format of the OpenQuake engine."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from xml.etree.ElementTree import Element, SubElement, indent, tostring

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.units import G
from quakefit.risk.fragility import probabilities
from quakefit.risk.hazard import Measure
from quakefit.risk.vulnerability import intensity_levels, vulnerability

_NAMESPACE = "http://openquake.org/xmlns/nrml/0.5"
# OpenQuake's name for each measure, and its unit in SI.
_IMTS = {
    "pga": ("PGA", G),
    "pgv": ("PGV", 0.01),
    "sa": ("SA({:.4g})", G),
    "rotd50": ("SA({:.4g})", G),
    "avg_sa": ("AvgSA", G),
}


class CurveSet(NamedTuple):
    """The curves of one building or class, for limits in rising order."""

    name: str
    measure: Measure
    medians: np.ndarray  # SI
    betas: np.ndarray


def fragility_model(sets: Sequence[CurveSet], limits: Sequence[str]) -> str:
    """The curves are tables, because lognormals of unequal β would cross in their tails."""
    root, model = _model("fragility", sets)
    states = _identifiers(limits, r"[^A-Za-z0-9_]")
    SubElement(model, "limitStates").text = " ".join(states)
    for name, curves in zip(_taxonomies(sets), sets, strict=True):
        function = SubElement(model, "fragilityFunction", id=name, format="discrete")
        levels, element = _levels(function, curves)
        element.set("noDamageLimit", str(element.text).split()[0])
        exceeded = probabilities(levels, curves.medians, curves.betas)
        for state, values in zip(states, exceeded, strict=True):
            SubElement(function, "poes", ls=state).text = _numbers(values)
    return _text(root)


def vulnerability_model(sets: Sequence[CurveSet], loss_ratios: Sequence[float]) -> str:
    root, model = _model("vulnerability", sets)
    for name, curves in zip(_taxonomies(sets), sets, strict=True):
        function = SubElement(model, "vulnerabilityFunction", id=name, dist="BT")
        levels, _ = _levels(function, curves)
        mean, variation = vulnerability(levels, curves.medians, curves.betas, loss_ratios)
        mean = mean.round(6)
        # A beta distribution's variance must stay below mean × (1 − mean).
        most = np.sqrt(np.divide(1 - mean, mean, out=np.zeros_like(mean), where=mean > 0))
        SubElement(function, "meanLRs").text = _numbers(mean)
        SubElement(function, "covLRs").text = _numbers(np.minimum(variation, 0.99 * most))
    return _text(root)


def _model(kind: str, sets: Sequence[CurveSet]) -> tuple[Element, Element]:
    root = Element("nrml", xmlns=_NAMESPACE)
    about = {"id": "quakefit", "assetCategory": "buildings", "lossCategory": "structural"}
    model = SubElement(root, f"{kind}Model", about)
    measures = ", ".join(list(dict.fromkeys(curves.measure.label for curves in sets))[:12])
    SubElement(model, "description").text = f"From analyses by quakefit, in {measures}"
    return root, model


def _levels(function: Element, curves: CurveSet) -> tuple[np.ndarray, Element]:
    if curves.measure.key not in _IMTS:
        raise InputError(
            f"{curves.measure.label} is not exported to OpenQuake. Fit the curves in PGA, PGV, Sa "
            "or AvgSa."
        )
    name, size = _IMTS[curves.measure.key]
    levels = intensity_levels(curves.medians / size, curves.betas)
    element = SubElement(function, "imls", imt=name.format(curves.measure.period))
    element.text = _numbers(levels)
    return levels * size, element


def _taxonomies(sets: Sequence[CurveSet]) -> list[str]:
    return _identifiers([curves.name for curves in sets], r"[^!-~]|[#'\"]")


def _identifiers(names: Sequence[str], forbidden: str) -> list[str]:
    """With an underscore for each character that OpenQuake refuses."""
    plain = [re.sub(forbidden, "_", name) or "_" for name in names]
    if (commonest := Counter(plain).most_common(1)[0])[1] > 1:
        raise InputError(f"Two names would both be {commonest[0]} in OpenQuake. Rename one.")
    return plain


def _numbers(values: Iterable[float]) -> str:
    return " ".join(f"{value:.6g}" for value in values)


def _text(root: Element) -> str:
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, "unicode")}\n'
