"""`quakefit curves`: envelopes of test histories, and models that predict capacity curves."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from quakefit.base.errors import InputError
from quakefit.base.tables.output import csv_text
from quakefit.cli.options import PATH, UNUSED_SEED, asked_executor, choice, dask_options, remark

if TYPE_CHECKING:
    from quakefit.walls.capacity.model import CurveModel, Predicted

_IDS = click.option("--id", "ids", multiple=True, metavar="ID", help="Only this specimen.")
_MOST_REMARKS = 50


@click.group()
def curves() -> None:
    """Find envelopes of test histories, and fit and use capacity-curve models."""


@curves.command()
@click.argument("file", type=PATH)
@click.option("--units", metavar="mm,kN", help="For a two-column file that names none.")
@click.option("--points", is_flag=True, help="Print yield, peak, ultimate and ductility instead.")
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the history and its envelope.")
@UNUSED_SEED
def envelope(file: Path, units: str | None, points: bool, plot: Path | None) -> None:
    """Print a force-displacement history's envelope as CSV."""
    from quakefit.walls.curve import KEY_COLUMNS
    from quakefit.walls.envelope import envelope
    from quakefit.walls.histories import read_history

    history = read_history(file, units.split(",") if units else ())
    try:
        found = envelope(*history)
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    if plot:
        from quakefit.report.curve_figures import history_figure
        from quakefit.report.drawing import save_figure, styled

        with styled():
            save_figure(history_figure(*history, found, file.stem), plot)
    sides = {name: own.key_points() for name, own in found._asdict().items() if own is not None}
    if points:
        rows = ([name, *own] for name, own in sides.items())
        click.echo(csv_text(["direction", *KEY_COLUMNS], rows), nl=False)
        return
    _print(dict(zip(("disp_mm", "force_kN"), found.signed(), strict=True)))
    for name, own in sides.items():
        text = (
            "{}: yield {:.4g} mm, {:.4g} kN; peak {:.4g} mm, {:.4g} kN; "
            "ultimate {:.4g} mm, {:.4g} kN; ductility {:.3g}"
        )
        remark(text.format(name.capitalize(), *own))


@curves.command()
@click.argument("specimens", type=PATH)
@click.argument("histories", type=PATH, metavar="CURVES")
@click.option("--output", "-o", type=PATH, required=True, metavar="MODEL.json")
@click.option("--group", metavar="COL", help="Hold these out together. [default: programme]")
@click.option("--skip-unmatched", is_flag=True, help="Leave out specimens that have no history.")
@click.option("--method", type=choice("mechanics", "paper"), help="[default: mechanics]")
@click.option("--trees", type=int, help="[default: 100]")
@click.option("--level", type=float, help="Of the band. [default: 0.95]")
@click.option("--learner", type=choice("forest", "rules"), help="In the paper's method.")
@click.option("--tree", type=choice("conventional", "trial", "targets"), help="Likewise.")
@click.option("--scaling", type=choice("minmax", "standard", "none"), help="Likewise.")
@click.option("--refits", type=int, help="Likewise. [default: 100]")
@click.option("--test-share", type=float, help="Likewise. [default: 0.3]")
@click.option("--seed", default=0, show_default=True)
@dask_options
def fit(
    specimens: Path,
    histories: Path,
    output: Path,
    group: str | None,
    skip_unmatched: bool,
    seed: int,
    **given: Any,
) -> None:
    """Fit a model, and print its errors on held-out groups.

    SPECIMENS has an id column. CURVES is a long table (id,disp_mm,force_kN), or a folder of ID.csv.
    """
    from quakefit.base.files import check_output
    from quakefit.base.settings import checked_settings
    from quakefit.walls.capacity.model import fit_curves
    from quakefit.walls.capacity.settings import CurveSettings
    from quakefit.walls.histories import read_envelopes
    from quakefit.walls.specimens import read_specimens

    settings = checked_settings(CurveSettings, given)
    check_output(output, specimens, histories, suffix=".json")
    table = read_specimens(specimens, group, remark)
    training = read_envelopes(histories, table, skip=skip_unmatched, remark=remark)
    with asked_executor("curves") as executor:
        model = fit_curves(*training, settings, seed, executor)
    model.save(output)
    click.echo(model.text())


@curves.command()
@click.argument("model", type=PATH, metavar="MODEL.json")
@click.argument("specimens", type=PATH)
@_IDS
@click.option("--points", is_flag=True, help="Print a row of key points for each specimen instead.")
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the first 24 with their bands.")
@click.option("--measured", type=PATH, metavar="CURVES", help="Score against these, and draw them.")
@click.option("--radar", type=PATH, metavar="FILE", help="Draw distances from the training data.")
@UNUSED_SEED
@dask_options
def predict(
    model: Path,
    specimens: Path,
    ids: tuple[str, ...],
    points: bool,
    plot: Path | None,
    measured: Path | None,
    radar: Path | None,
) -> None:
    """Print each specimen's predicted curve and band as CSV."""
    from quakefit.walls.capacity.prediction import score_lines, scores
    from quakefit.walls.histories import read_envelopes

    with asked_executor("refits") as executor:
        fitted, predicted = _predicted(model, specimens, ids, executor)
    envelopes = {}
    if measured:
        tested, found = read_envelopes(measured, predicted.specimens, skip=True, remark=remark)
        envelopes = dict(zip(tested.ids, found, strict=True))
        by_id = dict(zip(predicted.specimens.ids, predicted.predictions, strict=True))
        if new := [own for own in envelopes if own not in set(fitted.training.ids)]:
            held_out = scores([by_id[own] for own in new], [envelopes[own] for own in new])
            remark("\n".join(score_lines(held_out, fitted.settings.level)))
        if len(new) < len(envelopes):
            remark(f"Not scored, since training had their ids: {len(envelopes) - len(new):,}.")
    if plot or radar:
        _draw(fitted, predicted, envelopes, plot, radar)
    _print(predicted.key_points() if points else predicted.columns())


@curves.command()
@click.argument("model", type=PATH, metavar="MODEL.json")
@click.argument("specimens", type=PATH)
@_IDS
@click.option("--as", "language", type=choice("python", "tcl"), default="python")
@UNUSED_SEED
def material(model: Path, specimens: Path, ids: tuple[str, ...], language: str) -> None:
    """Print predicted curves as OpenSees materials, in kN and mm."""
    from quakefit.walls.capacity.material import material_script

    _, predicted = _predicted(model, specimens, ids, None)
    click.echo(material_script(predicted.specimens.ids, predicted.predictions, language))


def _predicted(
    path: Path, table: Path, ids: tuple[str, ...], executor: Any
) -> tuple["CurveModel", "Predicted"]:
    import numpy as np

    from quakefit.store.models.loading import load_model
    from quakefit.walls.capacity.model import CurveModel

    if not isinstance(model := load_model(path), CurveModel):
        raise InputError(f"{path}: not a capacity-curve model. Use `quakefit predict`.")
    specimens = model.read(table, remark)
    for own in set(ids) - set(specimens.ids):
        raise InputError(f"{table}: has no specimen {own}.")
    chosen = specimens.rows(np.isin(specimens.ids, ids)) if ids else specimens
    predicted = model.predicted(chosen, executor)
    flagged = [(own, why) for own, why in zip(chosen.ids, predicted.outside, strict=True) if why]
    for own, why in flagged[:_MOST_REMARKS]:
        remark(f"Specimen {own} is extrapolating: {'; '.join(why)}.")
    if len(flagged) > _MOST_REMARKS:
        remark(f"So are {len(flagged) - _MOST_REMARKS:,} more. --points lists them all.")
    return model, predicted


def _print(columns: Mapping[str, Any]) -> None:
    cells = (own.tolist() if hasattr(own, "tolist") else own for own in columns.values())
    click.echo(csv_text(list(columns), zip(*cells, strict=True)), nl=False)


def _draw(
    model: "CurveModel", predicted: "Predicted", tests: Any, plot: Path | None, radar: Path | None
) -> None:
    import pandas as pd

    from quakefit.report import curve_figures as figures
    from quakefit.report.drawing import save_figure, styled

    with styled():
        if plot:
            tables = predicted.columns(), figures.measured_lines(predicted, tests)
            curves, measured = map(pd.DataFrame, tables)
            save_figure(figures.prediction_figure(curves, measured, model.settings.level), plot)
        if radar:
            training, ids = model.space.distances(model.training.x), predicted.specimens.ids
            save_figure(figures.radar_figure(training, ids, predicted.distances), radar)
