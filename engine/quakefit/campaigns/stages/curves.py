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
from quakefit.trees.estimators.regressors import ClusteringForest, RuleEnsemble
from quakefit.walls.capacity.model import CurveModel, Predicted, fit_curves
from quakefit.walls.capacity.paper_method import PaperCurves
from quakefit.walls.capacity.prediction import campaign_scores, errors, scores
from quakefit.walls.capacity.settings import FEWEST_SPECIMENS, PAPERS_OPTIONS, CurveSettings
from quakefit.walls.envelope import Envelope, envelope
from quakefit.walls.specimens import Specimens, read_specimens
from quakefit.walls.wall import DESCRIPTORS

DATABASE, ENVELOPES, TEST_WALLS = "database.csv", "database_curves.csv", "test_walls.csv"
PAPERS_MODEL = "curves-paper.json"


class Curves(CurveSettings):
    hold_out: Literal["families", "walls"] = "families"
    compare: bool = False  # fit the paper's method too

    @property
    def fits_the_papers(self) -> bool:
        return self.compare or self.method == "paper"

    @property
    def paper(self) -> CurveSettings:
        shared = self.model_dump(include={"trees", "level", *PAPERS_OPTIONS})
        return CurveSettings(method="paper", **shared)

    @property
    def default(self) -> CurveSettings:
        return CurveSettings(trees=self.trees, level=self.level)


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


def curves(study: WallStudy, settings: Curves, file: Path, workers: Workers) -> Outcome:
    database, _ = stored_walls(study, folder := file.parent)
    seed, ids = derive_seed(study.job.seed, "curves"), database.specimens.ids
    with workers.stage("curves", 1) as (executor, advance):

        def fit(walls: Database, method: CurveSettings) -> CurveModel:
            return fit_curves(walls.specimens, walls.envelopes, method, seed, executor)

        paper = fit(database, settings.paper) if settings.fits_the_papers else None
        model = paper if paper and settings.method == "paper" else fit(database, settings.default)
        trained = np.isin(ids, (paper or model).training.ids)
        training, test = database.rows(trained), database.rows(~trained)
        # By itself, the default method scores by folds, and its last fit has every wall.
        shown = database if trained.all() else test
        by_paper = paper and paper.predicted(shown.specimens, executor)
        compared = model is not paper and not trained.all()
        leading = fit(training, settings.default) if compared else model
        predicted = by_paper if by_paper and model is paper else leading.predicted(shown.specimens)
        advance(1)
    _write_database(database, folder)
    order = np.argsort(-predicted.distances, kind="stable")
    four = np.array(list(dict.fromkeys([*order[:2], *order[-2:]])))
    data = _figure_data(leading, predicted, shown, four) | _drivers(training, seed % 2**31)
    outcome: Outcome = {
        "method": settings.method,
        "level": settings.level,
        "hold_out": settings.hold_out,
        "walls": len(ids),
        "test_walls": len(test.families),
        "held_out": model.held_out,
        "examples": [],
    }
    if paper and by_paper and len(test.families):
        rows = _test_rows(paper, by_paper, test)
        if compared:
            outcome["held_out"] = scores(predicted.predictions, test.envelopes)
            outcome["paper"] = paper.held_out
            data["paper"] = {name: v.tolist() for name, v in by_paper.rows(four).columns().items()}
            for row, found in zip(
                rows, map(errors, predicted.predictions, test.envelopes), strict=True
            ):
                row["default_curve_error"] = found["curve_error"]
        write_text(folder / TEST_WALLS, csv_text(list(rows[0]), (row.values() for row in rows)))
        outcome["examples"] = [] if compared else [rows[i] for i in four.tolist()]
    write_json(folder / FIGURE_DATA, data, compact=True)
    if paper and model is not paper:
        paper.save(folder / PAPERS_MODEL)
    model.save(file)
    return outcome


def _test_rows(model: CurveModel, predicted: Predicted, test: Database) -> list[dict[str, Any]]:
    assert isinstance(model.method, PaperCurves)
    terms = model.method.percentage_errors(test.specimens, test.envelopes)
    return [
        {"id": wall, "distance": float(distance), "mae": float(np.nanmean(row)) / 100}
        | errors(prediction, measured)
        for wall, distance, row, prediction, measured in zip(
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
        (wall, *point)
        for wall, found in zip(specimens.ids, database.envelopes, strict=True)
        for point in np.column_stack(found.signed()).tolist()
    )
    write_text(folder / ENVELOPES, csv_text(("id", "disp_mm", "force_kN"), points))


def _figure_data(
    model: CurveModel, predicted: Predicted, shown: Database, four: np.ndarray
) -> dict[str, Any]:
    from quakefit.report.curve_figures import measured_lines  # loads Matplotlib

    few, ids, training = predicted.rows(four), shown.specimens.ids, model.training
    return {
        "predicted": {name: v.tolist() for name, v in few.columns().items()},
        "measured": measured_lines(few, dict(zip(ids, shown.envelopes, strict=True))),
        "distances": {
            "id": [*training.ids, *ids],
            "part": ["training"] * len(training) + ["predicted"] * len(ids),
            "distance": [*model.training_distances(), *predicted.distances],
        },
    }


def _drivers(training: Database, seed: int) -> dict[str, Any]:
    """Importances and rules for two figures that an engineer knows, not a curve's coefficients."""
    x = pd.DataFrame(training.specimens.x, columns=list(training.specimens.named))
    ends = [test.peak_and_ultimate() for test in training.envelopes]
    y = pd.DataFrame(ends, columns=["peak_kN", "ultimate_mm"])
    forest = ClusteringForest(permutation_importance=True, random_state=seed).fit(x, y)
    return {
        "importances": {"descriptor": list(x), "importance": list(forest.permutation_importances_)},
        "rules": RuleEnsemble(max_rules=6, random_state=seed).fit(x, y).text(),
    }


class CurvesStage(Stage[WallStudy, Curves]):
    name = "curves"
    table = Curves
    files = ("curves.json", PAPERS_MODEL, DATABASE, ENVELOPES, TEST_WALLS, FIGURE_DATA)
    shared = ("seed", "set_aside")

    def check(self, study: WallStudy, settings: Curves) -> None:
        job = study.job
        used = [name for name in study.families if name != study.shared["set_aside"]]
        if settings.compare and settings.method == "paper":
            raise InputError(
                f"{job.name}: curves: compare sets the paper's method beside the default. Remove "
                "it, or the method."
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
        return curves(study, settings, context.file, context.workers)

    def describe(self, outcome: Outcome, summary: Mapping[str, Any]) -> list[str]:
        text, table = campaign_scores(outcome)
        lines = [
            text,
            *(f"  {words:42}" + "".join(f"{c:>9}" for c in cells) for words, *cells in table),
        ]
        if outcome["examples"]:
            lines.append("The test walls furthest from the training walls, and nearest:")
            lines.append(f"  {'wall':14}{'D_M':>7}{'Eq. 11':>9}{'curve error':>13}")
            row = "  {id:14}{distance:7.1f}{mae:9.1%}{curve_error:13.1%}"
            lines += [row.format(**each) for each in outcome["examples"]]
        return lines


STAGE = CurvesStage()
