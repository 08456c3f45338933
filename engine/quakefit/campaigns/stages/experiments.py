"""The experiments stage: the comparisons of the paper's sections 3.2.1 and 4.

The paper makes each on one split. Here every variant meets the same several splits, since their
scatter is as large as most of the differences.
"""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pydantic import Field

from quakefit.base.errors import InputError, QuakefitError
from quakefit.base.files import write_text
from quakefit.base.seeds import derive_seed, generator
from quakefit.base.tables.output import table_text
from quakefit.base.toml_files import Count, Number, Table
from quakefit.campaigns.stages.curves import Database, settings_of, stored_walls
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.walls import WallStudy
from quakefit.campaigns.workers import Workers
from quakefit.walls.capacity.extrapolation import Space
from quakefit.walls.capacity.model import held_out_rows
from quakefit.walls.capacity.paper_method import fit_paper, mean_percentage_error
from quakefit.walls.capacity.quartics import quartic_curves
from quakefit.walls.capacity.settings import CurveSettings
from quakefit.walls.curve import curve_error
from quakefit.walls.envelope import Envelope
from quakefit.walls.specimens import Specimens

_FIGURES = ["mae_avg", "curve_error", "distance"]


class Experiments(Table):
    protocol: bool = False
    trees: bool = False
    scalings: bool = False
    extension: str | None = None
    wrong_values: Number = Field(default=0, ge=0, le=1)
    repeats: Count = Field(default=10, ge=1, le=1000)


class _Shared(NamedTuple):
    database: Database
    aside: Database  # the outlying wall, and then its neighbours
    settings: CurveSettings
    wanted: Experiments
    seed: int


def experiments(
    study: WallStudy, wanted: Experiments, file: Path, workers: Workers
) -> dict[str, Any]:
    shared = _Shared(
        *stored_walls(study, file.parent), settings_of(study).paper, wanted, study.job.seed
    )
    if wanted.extension and len(shared.aside.families) < 2:
        raise QuakefitError(f"Too few walls of {wanted.extension} finished for the extension.")
    with workers.stage("experiments", wanted.repeats, count_tasks=True) as (executor, _):
        repeats = executor.map(run_split, shared, range(1, wanted.repeats + 1))
    table = pd.DataFrame([row for rows in repeats for row in rows])
    write_text(file, table_text(table))
    medians = table.groupby(["experiment", "variant"], sort=False)[_FIGURES].median().fillna(0)
    return {"repeats": wanted.repeats, "medians": medians.reset_index().to_dict("records")}


def run_split(shared: _Shared, split: int) -> list[dict[str, Any]]:
    seed = derive_seed(shared.seed, "experiments", split)
    held = held_out_rows(shared.database.specimens.groups, shared.settings.test_share, seed)
    rows = []
    for experiment, variant, changes, train, test in _variants(shared, held, seed):
        settings = shared.settings.model_copy(update=changes)
        model = fit_paper(train.specimens, train.envelopes, settings, seed)
        predicted = map(quartic_curves, model.coefficients(test.specimens))
        errors = [
            np.mean(list(map(curve_error, curves, measured.curves)))
            for curves, measured in zip(predicted, test.envelopes, strict=True)
        ]
        distances = Space(train.specimens.columns, train.specimens.x).distances(test.specimens.x)
        mae = mean_percentage_error(model.percentage_errors(test.specimens, test.envelopes))
        figures = dict(zip(_FIGURES, (mae, np.median(errors), np.median(distances)), strict=True))
        rows.append({"experiment": experiment, "variant": variant, "split": split} | figures)
    return rows


def _variants(
    shared: _Shared, held: np.ndarray, seed: int
) -> Iterator[tuple[str, str, dict[str, str], Database, Database]]:
    """Names, changes to the settings, and the training and test walls."""
    wanted, train, test = shared.wanted, shared.database.rows(~held), shared.database.rows(held)
    if wanted.protocol:
        whole = shared.database
        cut = whole._replace(envelopes=on_one_protocol(*whole))
        yield "protocol", "to failure", {}, train, test
        yield "protocol", "one a family", {}, cut.rows(~held), cut.rows(held)
    for tree in ("conventional", "trial") if wanted.trees else ():
        yield "trees", tree, {"tree": tree}, train, test
    for scaling in ("minmax", "standard", "none") if wanted.scalings else ():
        yield "scalings", scaling, {"scaling": scaling}, train, test
    if wanted.extension:
        places = np.arange(len(shared.aside.families))
        outlier, others = shared.aside.rows(places == 0), shared.aside.rows(places > 0)
        others = others.rows(
            ~held_out_rows(np.array(others.specimens.ids), shared.settings.test_share, seed)
        )
        yield "extension", "original", {}, train, outlier
        yield "extension", "extended", {}, _joined(train, others), outlier
    if wanted.wrong_values:
        x = with_wrong_values(train.specimens.x, wanted.wrong_values, generator(seed, "wrong"))
        yield "wrong_values", "correct", {}, train, test
        yield (
            "wrong_values",
            "wrong",
            {},
            train._replace(specimens=replace(train.specimens, x=x)),
            test,
        )


def on_one_protocol(
    specimens: Specimens, envelopes: list[Envelope], families: np.ndarray
) -> list[Envelope]:
    """As if each family's tests had all stopped at the drift that its first wall to fail reached.

    A test that stops earlier is the start of the longer one, so it need not be run again.
    """
    heights = specimens.named["hw_mm"]
    drifts = np.array([min(curve.end for curve in test.curves) for test in envelopes]) / heights
    ends = heights * pd.Series(drifts).groupby(families).transform("min").to_numpy()
    return [
        Envelope(*(curve and curve.until(end) for curve in test))
        for test, end in zip(envelopes, ends.tolist(), strict=True)
    ]


def with_wrong_values(x: np.ndarray, share: float, random: np.random.Generator) -> np.ndarray:
    """The paper does not say what its errors were. These misplace the decimal point, by one
    place either way, in a share of the cells."""
    wrong, filled = x.copy(), np.flatnonzero(x)
    cells = random.choice(filled, min(round(share * x.size), len(filled)), replace=False)
    wrong.flat[cells] *= random.choice([0.1, 10], len(cells))
    return wrong


def _joined(one: Database, other: Database) -> Database:
    a, b = one.specimens, other.specimens
    groups = np.append(a.groups, b.groups)
    specimens = replace(a, ids=a.ids + b.ids, x=np.vstack([a.x, b.x]), groups=groups)
    return Database(
        specimens, one.envelopes + other.envelopes, np.append(one.families, other.families)
    )


class ExperimentsStage(Stage[WallStudy, Experiments]):
    name = "experiments"
    table = Experiments
    files = ("experiments.csv",)
    needs = ("curves",)

    def check(self, study: WallStudy, settings: Experiments) -> None:
        job, curves = study.job.name, settings_of(study)
        if not any(settings.model_dump(exclude={"repeats"}).values()):
            raise InputError(f"{job}: [experiments] names none. Add one, such as trees = true.")
        if not (curves.fits_the_papers and curves.test_share):
            raise InputError(
                f"{job}: [experiments] needs [curves], with a test share and either "
                'compare = true or method = "paper".'
            )
        if settings.extension and study.families.count(settings.extension) < 2:
            raise InputError(f"{job}: experiments.extension: name a family of two or more walls.")

    def run(self, study: WallStudy, settings: Experiments, context: Context) -> Outcome:
        return experiments(study, settings, context.file, context.workers)

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        row = "  {experiment:14}{variant:14}{distance:7.1f}{mae_avg:9.1%}{curve_error:13.1%}"
        return [
            f"Experiments with the paper's method, as medians over {outcome['repeats']} splits:",
            f"  {'experiment':14}{'variant':14}{'D_M':>7}{'Eq. 11':>9}{'curve error':>13}",
            *(row.format(**each) for each in outcome["medians"]),
        ]


STAGE = ExperimentsStage()
