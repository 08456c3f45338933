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


def _mapping(_: click.Context, __: click.Parameter, pairs: tuple[str, ...]) -> dict[str, str]:
    mapping = {}
    for name, equals, heading in (pair.partition("=") for pair in pairs):
        if not equals or name.strip() in mapping:
            raise click.BadParameter("write each property once, as in fc_MPa=HEADING.")
        mapping[name.strip()] = heading.strip()
    return mapping


_COLUMNS = click.option(
    "--column",
    "mapping",
    multiple=True,
    callback=_mapping,
    metavar="NAME=HEADING",
    help="The heading that holds a property, as in fc_MPa=Concrete. May be repeated.",
)
_FILES = click.argument(
    "files", type=PATH, nargs=-1, required=True, metavar="[MODEL.json] SPECIMENS"
)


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
    sides = {name: c.key_points() for name, c in found._asdict().items() if c is not None}
    if points:
        rows = ([name, *key_points] for name, key_points in sides.items())
        click.echo(csv_text(["direction", *KEY_COLUMNS], rows), nl=False)
        return
    _print(dict(zip(("disp_mm", "force_kN"), found.signed(), strict=True)))
    for name, key_points in sides.items():
        text = (
            "{}: yield {:.4g} mm, {:.4g} kN; peak {:.4g} mm, {:.4g} kN; "
            "ultimate {:.4g} mm, {:.4g} kN; ductility {:.3g}"
        )
        remark(text.format(name.capitalize(), *key_points))


@curves.command()
@click.argument("specimens", type=PATH)
@click.argument("histories", type=PATH, metavar="CURVES")
@click.option("--output", "-o", type=PATH, required=True, metavar="MODEL.json")
@click.option(
    "--peaks",
    type=PATH,
    multiple=True,
    metavar="TABLE",
    help="More tests, with a peak force alone.",
)
@_COLUMNS
@click.option("--group", metavar="COL", help="Hold these out together. [default: programme]")
@click.option("--skip-unmatched", is_flag=True, help="Leave out specimens that have no history.")
@click.option("--method", type=choice("mechanics", "paper"), help="[default: mechanics]")
@click.option("--trees", type=int, help="0 for no forest. [default: 100]")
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
    peaks: tuple[Path, ...],
    mapping: dict[str, str],
    group: str | None,
    skip_unmatched: bool,
    seed: int,
    **given: Any,
) -> None:
    """Fit a model, and print its errors on held-out groups.

    SPECIMENS has an id column. CURVES is a long table (id,disp_mm,force_kN), or a folder of ID.csv.
    A specimen with a measured_peak_kN needs no curve.
    """
    from quakefit.base.files import check_output
    from quakefit.base.settings import checked_settings
    from quakefit.walls.capacity.model import fit_curves
    from quakefit.walls.capacity.settings import CurveSettings
    from quakefit.walls.capacity.training import read_training

    settings = checked_settings(CurveSettings, given)
    check_output(output, specimens, histories, *peaks, suffix=".json")
    training = read_training(
        specimens,
        histories,
        peaks,
        group=group,
        mapping=mapping,
        skip=skip_unmatched,
        remark=remark,
    )
    with asked_executor("curves") as executor:
        model = fit_curves(*training, settings, seed, executor)
    model.save(output)
    click.echo(model.text())


@curves.command()
@_FILES
@_COLUMNS
@_IDS
@click.option("--points", is_flag=True, help="Print a row of key points for each specimen instead.")
@click.option("--plot", type=PATH, metavar="FILE", help="Draw the first 24 with their bands.")
@click.option("--measured", type=PATH, metavar="CURVES", help="Score against these, and draw them.")
@click.option("--radar", type=PATH, metavar="FILE", help="Draw distances from the training data.")
@UNUSED_SEED
@dask_options
def predict(
    files: tuple[Path, ...],
    mapping: dict[str, str],
    ids: tuple[str, ...],
    points: bool,
    plot: Path | None,
    measured: Path | None,
    radar: Path | None,
) -> None:
    """Print each specimen's predicted curve and band as CSV.

    With no MODEL.json, the bundled model of reinforced-concrete walls serves. It adds each wall's
    flexural and shear strengths, and its likely failure mode.
    """
    from quakefit.walls.capacity.prediction import score_lines, scores
    from quakefit.walls.histories import read_envelopes

    with asked_executor("refits") as executor:
        fitted, predicted = _predicted(files, mapping, ids, executor)
    envelopes = {}
    if measured:
        tested, found = read_envelopes(measured, predicted.specimens, skip=True, remark=remark)
        envelopes = dict(zip(tested.ids, found, strict=True))
        by_id = dict(zip(predicted.specimens.ids, predicted.predictions, strict=True))
        if new := [specimen for specimen in envelopes if specimen not in set(fitted.training.ids)]:
            held_out = scores(
                [by_id[specimen] for specimen in new], [envelopes[specimen] for specimen in new]
            )
            remark("\n".join(score_lines(held_out, fitted.settings.level)))
        if fitted.sources:
            remark("These errors are optimistically biased if the model's sources have the walls.")
        if len(new) < len(envelopes):
            remark(f"Not scored, since training had their ids: {len(envelopes) - len(new):,}.")
    if plot or radar:
        _draw(fitted, predicted, envelopes, plot, radar)
    _print(predicted.key_points() if points else predicted.columns())


@curves.command()
@_FILES
@_COLUMNS
@_IDS
@click.option("--as", "language", type=choice("python", "tcl"), default="python")
@UNUSED_SEED
def material(
    files: tuple[Path, ...], mapping: dict[str, str], ids: tuple[str, ...], language: str
) -> None:
    """Print predicted curves as OpenSees materials, in kN and mm."""
    from quakefit.walls.capacity.material import material_script

    _, predicted = _predicted(files, mapping, ids, None)
    click.echo(material_script(predicted.specimens.ids, predicted.predictions, language))


def _predicted(
    files: tuple[Path, ...], mapping: dict[str, str], ids: tuple[str, ...], executor: Any
) -> tuple["CurveModel", "Predicted"]:
    import numpy as np

    from quakefit.store.models.loading import load_model
    from quakefit.walls.capacity.model import CurveModel, bundled_model

    *paths, table = files
    if len(paths) > 1 or table.suffix.lower() == ".json":
        raise InputError("Give a table of specimens, after your MODEL.json if you have one.")
    if not isinstance(model := load_model(paths[0]) if paths else bundled_model(), CurveModel):
        raise InputError(f"{paths[0]}: not a capacity-curve model. Use `quakefit predict`.")
    specimens = model.read(table, remark, mapping)
    for specimen in set(ids) - set(specimens.ids):
        raise InputError(f"{table}: has no specimen {specimen}.")
    chosen = specimens.rows(np.isin(specimens.ids, ids)) if ids else specimens
    predicted = model.predicted(chosen, executor)
    flagged = [pair for pair in zip(chosen.ids, predicted.outside, strict=True) if pair[1]]
    for specimen, why in flagged[:_MOST_REMARKS]:
        remark(f"Specimen {specimen} is extrapolating: {'; '.join(why)}.")
    if len(flagged) > _MOST_REMARKS:
        remark(f"So are {len(flagged) - _MOST_REMARKS:,} more. --points lists them all.")
    return model, predicted


def _print(columns: Mapping[str, Any]) -> None:
    cells = (c.tolist() if hasattr(c, "tolist") else c for c in columns.values())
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
            training, ids = model.training_distances(), predicted.specimens.ids
            save_figure(figures.radar_figure(training, ids, predicted.distances), radar)
