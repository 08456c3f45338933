"""Thousands of nonlinear seismic analyses, turned into models that an engineer can read."""

from importlib import import_module
from typing import Any

# Names load on first use, so that `--help` and OpenSees' child processes start quickly.
_HOMES = {
    "CapacityCurveModel": "walls.estimator",
    "ClusteringForest": "trees.estimators.regressors",
    "ClusteringForestClassifier": "trees.estimators.classifiers",
    "ClusteringTree": "trees.estimators.regressors",
    "ClusteringTreeClassifier": "trees.estimators.classifiers",
    "DesignSpectrum": "motions.scaling",
    "FormulaRegressor": "formulas.estimator",
    "HazardCurve": "risk.hazard",
    "InputError": "base.errors",
    "QuakefitError": "base.errors",
    "Record": "motions.record",
    "RuleEnsemble": "trees.estimators.regressors",
    "TabledSpectrum": "motions.targets",
    "analyse": "api.analyses",
    "conditional_spectrum": "motions.conditional",
    "envelope": "walls.envelope",
    "fit_fragility": "risk.fragility",
    "ground_motions": "motions.recordings",
    "load_model": "store.models.loading",
    "load_suite": "motions.suites",
    "measure": "motions.intensities",
    "measures": "motions.measures",
    "modes": "api.analyses",
    "open_results": "store.dataset",
    "paired": "motions.recordings",
    "predict_curves": "walls.capacity.model",
    "pushover": "api.analyses",
    "read_hazard": "risk.hazard_files",
    "read_model": "mechanics.scripts.reading",
    "read_records": "motions.reading",
    "response_spectrum": "motions.spectra",
    "rotated_spectra": "motions.rotated",
    "run": "campaigns.run",
    "scale_factor": "motions.intensities",
    "sccbf": "api.models",
    "sdof": "api.models",
    "select_asce7": "motions.selection",
    "select_conditional": "motions.selection",
    "shear_building": "api.models",
    "spectrum_scale_factor": "motions.scaling",
}
__all__ = sorted(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'quakefit' has no attribute {name!r}")
    value = globals()[name] = getattr(import_module(f"quakefit.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
