"""The curves stage: a model of the simulated walls, and its tables."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd

from quakefit.base.errors import InputError, QuakefitError
from quakefit.base.files import write_json, write_text
from quakefit.base.seeds import derive_seed
from quakefit.base.tables.output import csv_text
from quakefit.campaigns.stages.stage import Context, Outcome, Stage
from quakefit.campaigns.studies.walls import WallStudy
from quakefit.campaigns.workers import Workers
from quakefit.mechanics.analysis import FINISHED
from quakefit.store.dataset import open_results
from quakefit.store.folder import FIGURE_DATA
from quakefit.store.table import wall_histories
from quakefit.trees.estimators import ClusteringForest, RuleEnsemble
from quakefit.walls.capacity.model import CurveModel, Predicted, fit_curves
from quakefit.walls.capacity.paper_method import PaperCurves
from quakefit.walls.capacity.prediction import errors, score_lines, tested_text
from quakefit.walls.capacity.settings import FEWEST_SPECIMENS, CurveSettings
from quakefit.walls.envelope import Envelope, envelope
from quakefit.walls.specimens import Specimens, read_specimens
from quakefit.walls.wall import DESCRIPTORS

DATABASE, ENVELOPES, TEST_WALLS = "database.csv", "database_curves.csv", "test_walls.csv"


class Curves(CurveSettings):
    hold_out: Literal["families", "walls"] = "families"


class Database(NamedTuple):
    """The walls whose tests finished, in mm and kN."""

    specimens: Specimens
    envelopes: list[Envelope]
    families: np.ndarray

    def rows(self, chosen: np.ndarray) -> "Database":
        places = np.arange(len(self.families))[chosen].tolist()
        envelopes = [self.envelopes[i] for i in places]
        return Database(self.specimens.rows(chosen), envelopes, self.families[chosen])


def settings_of(study: WallStudy) -> Curves:
    return STAGE.settings(study.job) or Curves()


def stored_walls(study: WallStudy, folder: Path) -> tuple[Database, Database]:
    """The database, and the family that the extension experiment sets aside."""
    results = open_results(folder).isel(record=0)
    results = results.isel(structure=(results["status"] == FINISHED).to_numpy())
    aside = results["family"].to_numpy().astype(object) == study.shared["set_aside"]
    if (~aside).sum() < FEWEST_SPECIMENS:
        raise QuakefitError(f"Too few walls finished for a fit. See `quakefit status {folder}`.")
    table = {name: results[name].to_numpy() for name in DESCRIPTORS}
    ids, families = (results[name].to_numpy().astype(object) for name in ("structure", "family"))
    groups = families if settings_of(study).hold_out == "families" else ids
    envelopes = [envelope(*history) for history in wall_histories(results)]
    database = Database(read_specimens(table | {"id": ids}, groups), envelopes, families)
    return database.rows(~aside), database.rows(aside)


def curves(study: WallStudy, file: Path, workers: Workers) -> dict[str, Any]:
    database, _ = stored_walls(study, folder := file.parent)
    settings = CurveSettings(**settings_of(study).model_dump(exclude={"hold_out"}))
    specimens, seed = database.specimens, derive_seed(study.job.seed, "curves")
    with workers.stage("curves", 1) as (executor, advance):
        model = fit_curves(specimens, database.envelopes, settings, seed, executor)
        test = database.rows(~np.isin(specimens.ids, model.training.ids))
        # The default method scores by folds, and its last fit has every wall.
        shown = test if len(test.families) else database
        predicted = model.predicted(shown.specimens, executor)
        advance(1)
    _write_database(database, folder)
    order = np.argsort(-predicted.distances, kind="stable")
    four = np.array(list(dict.fromkeys([*order[:2], *order[-2:]])))
    training = database.rows(np.isin(specimens.ids, model.training.ids))
    kept = _exhibits(model, predicted, shown, four) | _drivers(training, seed % 2**31)
    write_json(folder / FIGURE_DATA, kept, compact=True)
    rows = _test_rows(model, predicted, test) if len(test.families) else []
    if rows:
        write_text(folder / TEST_WALLS, csv_text(list(rows[0]), (row.values() for row in rows)))
    model.save(file)
    return {
        "method": settings.method,
        "level": settings.level,
        "hold_out": settings_of(study).hold_out,
        "walls": len(specimens),
        "test_walls": len(rows),
        "held_out": model.held_out,
        "examples": [rows[i] for i in four.tolist() if rows],
    }


def _test_rows(model: CurveModel, predicted: Predicted, test: Database) -> list[dict[str, Any]]:
    assert isinstance(model.method, PaperCurves)
    terms = model.method.percentage_errors(test.specimens, test.envelopes)
    return [
        {"id": own, "distance": float(distance), "mae": float(np.nanmean(row)) / 100}
        | errors(prediction, measured)
        for own, distance, row, prediction, measured in zip(
            test.specimens.ids,
            predicted.distances,
            terms,
            predicted.predictions,
            test.envelopes,
            strict=True,
        )
    ]


def _write_database(database: Database, folder: Path) -> None:
    """In the form that `quakefit curves fit` reads."""
    specimens = database.specimens
    header = ["id", "programme", *(column.name for column in specimens.columns)]
    rows = zip(specimens.ids, database.families, *specimens.x.T.tolist(), strict=True)
    write_text(folder / DATABASE, csv_text(header, rows))
    points = (
        (own, *point)
        for own, found in zip(specimens.ids, database.envelopes, strict=True)
        for point in np.column_stack(found.signed()).tolist()
    )
    write_text(folder / ENVELOPES, csv_text(("id", "disp_mm", "force_kN"), points))


def _exhibits(
    model: CurveModel, predicted: Predicted, shown: Database, four: np.ndarray
) -> dict[str, Any]:
    from quakefit.report.curve_figures import measured_lines  # loads Matplotlib

    few, ids, training = predicted.rows(four), shown.specimens.ids, model.training
    return {
        "predicted": {name: own.tolist() for name, own in few.columns().items()},
        "measured": measured_lines(few, dict(zip(ids, shown.envelopes, strict=True))),
        "distances": {
            "id": [*training.ids, *ids],
            "part": ["training"] * len(training) + ["predicted"] * len(ids),
            "distance": [*model.space.distances(training.x), *predicted.distances],
        },
    }


def _drivers(training: Database, seed: int) -> dict[str, Any]:
    """Importances and rules for two figures that an engineer knows, not a curve's coefficients."""
    x = pd.DataFrame(training.specimens.x, columns=[own.name for own in training.specimens.columns])
    ends = [own.peak_and_ultimate() for own in training.envelopes]
    y = pd.DataFrame(ends, columns=["peak_kN", "ultimate_mm"])
    forest = ClusteringForest(permutation_importance=True, random_state=seed).fit(x, y)
    return {
        "importances": {"descriptor": list(x), "importance": list(forest.permutation_importances_)},
        "rules": RuleEnsemble(max_rules=6, random_state=seed).fit(x, y).text(),
    }


class CurvesStage(Stage[WallStudy, Curves]):
    name = "curves"
    table = Curves
    files = ("curves.json", DATABASE, ENVELOPES, TEST_WALLS, FIGURE_DATA)
    shared = ("seed", "set_aside")

    def check(self, study: WallStudy, settings: Curves) -> None:
        job, used = (
            study.job,
            [name for name in study.families if name != study.shared["set_aside"]],
        )
        if len(used) < FEWEST_SPECIMENS:
            raise InputError(
                f"{job.name}: [curves] needs at least {FEWEST_SPECIMENS} walls. Add some."
            )
        if settings.hold_out == "families" and len(set(used)) < 2:
            raise InputError(
                f"{job.name}: curves: one family cannot be held out. Add one, "
                'or hold_out = "walls".'
            )

    def run(self, study: WallStudy, settings: Curves, context: Context) -> Outcome:
        return curves(study, context.file, context.workers)

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        lines = [tested_text(outcome), *score_lines(outcome["held_out"], outcome["level"])]
        if outcome["examples"]:
            lines.append("The test walls furthest from the training walls, and nearest:")
            lines.append(f"  {'wall':14}{'D_M':>7}{'Eq. 11':>9}{'curve error':>13}")
            row = "  {id:14}{distance:7.1f}{mae:9.1%}{curve_error:13.1%}"
            lines += [row.format(**each) for each in outcome["examples"]]
        return lines


STAGE = CurvesStage()
