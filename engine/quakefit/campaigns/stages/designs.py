"""The designs stage: how each structure fares, and which parameters make the difference."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from pydantic import Field

from quakefit.base.errors import InputError
from quakefit.base.files import write_text
from quakefit.base.tables.output import table_text
from quakefit.base.toml_files import Number, Table
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.response_history import ResponseHistoryStudy
from quakefit.formulas.sensitivity import sobol_indices
from quakefit.store.dataset import open_results
from quakefit.store.table import demands

ALL = "all"


class Designs(Table):
    demand: str = "peak_roof_drift"
    limit: Number = Field(default=0.02, gt=0)


def _rows(names: list[str], records: str, drifts: np.ndarray, limit: float) -> pd.DataFrame:
    """`drifts` [structure, record] are infinite for a collapse, and NaN for a failure."""
    table = pd.DataFrame(drifts)
    cases = table.count(axis=1)
    # pandas takes an infinite value for a gap when it finds a median.
    medians = table.clip(upper=1e30).median(axis=1)
    return pd.DataFrame(
        {
            "structure": names,
            "records": records,
            "cases": cases,
            "collapsed": np.isinf(drifts).sum(axis=1),
            "median": medians.mask(medians > 1e29, np.inf),
            "p_exceed": (table > limit).sum(axis=1) / cases,
        }
    )


def _sensitivity(study: ResponseHistoryStudy, medians: np.ndarray) -> dict[str, Any]:
    labels, structures = study.labels, study.structures
    names = structures.features if structures.parameters is None else structures.parameters
    varied = {name: np.array(labels[name], float) for name in names if len(set(labels[name])) > 1}
    try:
        if not varied:
            raise InputError("no numeric parameter varies.")
        if not (np.isfinite(medians) & (medians > 0)).all():
            raise InputError(
                "some structures have no median, as when half of their cases collapse."
            )
        indices = sobol_indices(varied, np.log(medians))
    except InputError as error:
        return {"no_indices": str(error)}
    rows = [
        {"parameter": name, "first_order": round(share, 6), "total": round(indices.total[name], 6)}
        for name, share in indices.first_order.items()
    ]
    return {
        "sobol": sorted(rows, key=lambda row: -indices.total[str(row["parameter"])]),
        "r2": round(indices.r2, 6),
    }


class DesignsStage(Stage[ResponseHistoryStudy, Designs]):
    name = "designs"
    table = Designs
    files = ("designs.csv",)
    shared = ()

    def inputs(self, study: ResponseHistoryStudy, settings: Designs) -> dict[str, Any]:
        sets = pd.Series([motion.set_name for motion in study.motions]).value_counts(sort=False)
        return super().inputs(study, settings) | {"record_sets": sets.to_dict()}

    def check(self, study: ResponseHistoryStudy, settings: Designs) -> None:
        drifts, place = (
            [name for name in study.demands if "drift" in name],
            f"{study.job.name}: designs",
        )
        if settings.demand not in drifts:
            raise InputError(f"{place}.demand: choose from {', '.join(drifts)}.")
        if settings.limit >= study.analysis.collapse_drift:
            raise InputError(
                f"{place}.limit: {settings.limit:g} is not below collapse_drift. A drift is a "
                "ratio, so write 2% as 0.02."
            )

    def run(self, study: ResponseHistoryStudy, settings: Designs, context: Context) -> Outcome:
        drifts = demands(open_results(context.folder), settings.demand, "omit")
        names, sets = (
            study.structures.names,
            np.array([motion.set_name for motion in study.motions]),
        )
        parts = [overall := _rows(names, ALL, drifts, settings.limit)]
        if len(listed := list(dict.fromkeys(sets))) > 1:
            parts += [
                _rows(names, name, drifts[:, sets == name], settings.limit) for name in listed
            ]
        write_text(context.file, table_text(pd.concat(parts)))
        shares = overall["p_exceed"].dropna()
        outcome = settings.model_dump() | _sensitivity(study, overall["median"].to_numpy())
        return outcome | {"p_exceed": [shares.min(), shares.max()] if len(shares) else []}

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        lines = [f"Each design's median {outcome['demand']} is in {self.files[0]}."]
        if outcome["p_exceed"]:
            extent = "{:.0%} to {:.0%}".format(*outcome["p_exceed"])
            lines.append(f"By design, {extent} of the cases exceed {outcome['limit']:g}.")
        if "sobol" not in outcome:
            return [*lines, f"There are no Sobol indices: {outcome['no_indices']}"]
        indices = (f"{row['parameter']} {row['total']:.2f}" for row in outcome["sobol"])
        return [*lines, f"Total Sobol indices of the median's logarithm: {', '.join(indices)}."]


STAGE = DesignsStage()
