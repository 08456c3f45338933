"""The model of capacity curves on the page."""

from collections.abc import Iterable, Iterator

import pandas as pd

from quakefit.report.blocks import Block, Listing, Plot, Stored, Verbatim
from quakefit.report.curve_figures import prediction_figure, radar_figure
from quakefit.report.drawing import new_axes
from quakefit.walls.capacity.prediction import campaign_scores

PLACE = 10
_MOST_IMPORTANCES = 12


def answer(stored: Stored) -> Iterator[Block]:
    curves = stored.summary["curves"]
    text, (header, *rows) = campaign_scores(curves)
    yield text
    table = pd.DataFrame(rows, columns=header)
    yield Listing("Errors and coverage, on simulated walls that were held out.", table)
    if curves["method"] == "paper" or "paper" in curves:
        yield "The band of the paper's method shows how refits differ, and is not calibrated."


def sections(stored: Stored) -> dict[str, Iterable[Block]]:
    if "predicted" not in stored.figure_data:
        return {}
    return {"Predictions": _predictions(stored), "What drives the curves": _drivers(stored)}


def _predictions(stored: Stored) -> Iterator[Block]:
    curves = stored.summary["curves"]
    predicted, measured, distances = (
        pd.DataFrame(stored.figure_data[name]) for name in ("predicted", "measured", "distances")
    )
    walls = "test walls" if curves["test_walls"] else "training walls (the scores come from folds)"
    caption = f"The two simulated {walls} furthest from the training data, and the two nearest."
    data = pd.concat([predicted.assign(curve="predicted"), measured.assign(curve="simulated")])
    paper = pd.DataFrame(stored.figure_data["paper"]) if "paper" in stored.figure_data else None
    if paper is not None:
        data = pd.concat([data, paper.assign(curve="paper")])
    figure = prediction_figure(predicted, measured, curves["level"], "Simulated envelope", paper)
    yield Plot("predictions", caption, figure, data)
    training, shown = (distances[distances["part"] == part] for part in ("training", "predicted"))
    figure = radar_figure(
        training["distance"].to_numpy(), list(shown["id"]), shown["distance"].to_numpy()
    )
    yield Plot("radar", "How far each wall is from the training walls (Fig. 8).", figure, distances)
    if curves["test_walls"]:
        table = stored.table("test_walls.csv")
        figure, axes = new_axes("Mahalanobis distance", "Curve error (%)")
        for name, label in (("default_curve_error", "Default"), ("curve_error", "The paper's")):
            if name in table:
                axes.plot(table["distance"], 100 * table[name], "o", label=f"{label} method")
        axes.legend()
        yield Plot("errors", "Each test wall's error against its distance.", figure, table)


def _drivers(stored: Stored) -> Iterator[Block]:
    table = pd.DataFrame(stored.figure_data["importances"]).sort_values(
        "importance", ascending=False
    )
    leading = table.head(_MOST_IMPORTANCES)[::-1]
    figure, axes = new_axes("Rise in out-of-bag error when shuffled, as a share of the variance")
    axes.barh(leading["descriptor"], leading["importance"])
    yield (
        "A forest and a short rule set, fitted to the training walls' peak force and ultimate "
        "displacement, describe the database. They are not the model that predicts the curves."
    )
    yield Plot("importances", "The descriptors that matter most.", figure, table)
    yield Verbatim(stored.figure_data["rules"])
