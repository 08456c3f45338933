"""The page of a wall campaign."""

from collections.abc import Iterable, Iterator
from typing import Any

import pandas as pd
from matplotlib.collections import LineCollection

from quakefit.report.blocks import Block, Exhibit, Listing, Stored, Verbatim
from quakefit.report.curve_figures import history_figure, prediction_figure, radar_figure
from quakefit.report.drawing import COLOURS, new_axes
from quakefit.store.folder import TEST_WALLS
from quakefit.store.table import case_tables, wall_histories
from quakefit.walls.capacity.prediction import score_lines, tested_text
from quakefit.walls.envelope import envelope

_MOST_ENVELOPES, _MOST_IMPORTANCES = 400, 12


def parts(stored: Stored) -> dict[str, Iterable[Block]]:
    fitted = "curves" in stored.summary and "predicted" in stored.exhibits
    return {
        "The answer": _answer(stored),
        "Predictions": _predictions(stored) if fitted else (),
        "What drives the curves": _drivers(stored) if fitted else (),
        "Experiments": _experiments(stored),
        "The walls": _envelopes(stored),
    }


def _answer(stored: Stored) -> Iterator[Block]:
    if not (curves := stored.summary.get("curves")):
        table = next(case_tables(stored.results))
        columns = ["structure", "status", "peak_force_kN", "ultimate_disp_mm", "message"]
        yield Listing("Each wall's strength and ultimate displacement.", table[columns], "walls")
        return
    yield tested_text(curves)
    lines = score_lines(curves["held_out"], curves["level"])[1:]
    scores = pd.DataFrame(
        [line.strip().rsplit(maxsplit=1) for line in lines], columns=["", "value"]
    )
    yield Listing("Errors and coverage, on walls that were held out.", scores)
    if curves["method"] == "paper":
        yield "That method's band shows how refits differ, and is not calibrated."


def _predictions(stored: Stored) -> Iterator[Block]:
    curves = stored.summary["curves"]
    predicted, measured, distances = (
        pd.DataFrame(stored.exhibits[name]) for name in ("predicted", "measured", "distances")
    )
    walls = "test walls" if curves["test_walls"] else "training walls (the scores come from folds)"
    caption = f"The two {walls} furthest from the training data, and the two nearest."
    data = pd.concat([predicted.assign(curve="predicted"), measured.assign(curve="simulated")])
    yield Exhibit(
        "predictions", caption, prediction_figure(predicted, measured, curves["level"]), data
    )
    training, shown = (distances[distances["part"] == part] for part in ("training", "predicted"))
    figure = radar_figure(
        training["distance"].to_numpy(), list(shown["id"]), shown["distance"].to_numpy()
    )
    yield Exhibit(
        "radar", "How far each wall is from the training walls (Fig. 8).", figure, distances
    )
    if curves["test_walls"]:
        table = stored.table(TEST_WALLS)
        figure, axes = new_axes("Mahalanobis distance", "Curve error (%)")
        axes.plot(table["distance"], 100 * table["curve_error"], "o")
        yield Exhibit("errors", "Each test wall's error against its distance.", figure, table)


def _drivers(stored: Stored) -> Iterator[Block]:
    table = pd.DataFrame(stored.exhibits["importances"]).sort_values("importance", ascending=False)
    leading = table.head(_MOST_IMPORTANCES)[::-1]
    figure, axes = new_axes("Rise in out-of-bag error when shuffled, as a share of the variance")
    axes.barh(leading["descriptor"], leading["importance"])
    yield (
        "A forest and a short rule set, fitted to the training walls' peak force and ultimate "
        "displacement, describe the database. They are not the model that predicts the curves."
    )
    yield Exhibit("importances", "The descriptors that matter most.", figure, table)
    yield Verbatim(stored.exhibits["rules"])


def _experiments(stored: Stored) -> Iterator[Block]:
    if outcome := stored.summary.get("experiments"):
        table = pd.DataFrame(outcome["medians"])
        shown = table[["experiment", "variant", "distance"]].assign(
            **{"Eq. 11 (%)": 100 * table["mae_avg"], "curve error (%)": 100 * table["curve_error"]}
        )
        yield Listing(f"Medians over {outcome['repeats']} splits.", shown)


def _envelopes(stored: Stored) -> Iterator[Block]:
    results = stored.results.isel(record=0)
    results = results.isel(structure=(results["status"] == "finished").to_numpy())
    if not (count := results.sizes["structure"]):
        return
    results = results.isel(structure=slice(None, None, -(-count // _MOST_ENVELOPES)))
    names, histories = results["structure"].to_numpy().tolist(), wall_histories(results)
    found = [envelope(*history) for history in histories]
    table = pd.concat(
        pd.DataFrame(dict(zip(("disp_mm", "force_kN"), own.signed(), strict=True))).assign(
            id=name, family=family
        )
        for name, family, own in zip(
            names, results["family"].to_numpy().tolist(), found, strict=True
        )
    )
    figure, axes = new_axes("Displacement (mm)", "Force (kN)", 4.8)
    for number, (family, own) in enumerate(table.groupby("family", sort=False)):
        lines = [wall[["disp_mm", "force_kN"]].to_numpy() for _, wall in own.groupby("id")]
        look: Any = {"color": COLOURS[number % len(COLOURS)], "linewidth": 0.7, "alpha": 0.7}
        axes.add_collection(
            LineCollection(lines, label=f" {family}" if number < len(COLOURS) else None, **look)
        )
    axes.autoscale()
    axes.legend(loc="lower right")
    yield Exhibit("envelopes", f"The envelopes of {len(names):,} simulated walls.", figure, table)
    figure = history_figure(*histories[0], found[0], f"{names[0]}, simulated")
    history = pd.DataFrame(dict(zip(("disp_mm", "force_kN"), histories[0], strict=True)))
    yield Exhibit(
        "history", "One wall's history, with its envelope and key points.", figure, history
    )
