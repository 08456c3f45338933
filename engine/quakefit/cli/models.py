"""The commands that use a saved model."""

from pathlib import Path

import click

from quakefit.base.errors import InputError
from quakefit.cli.options import PATH, UNUSED_SEED, choice, remark


@click.command()
@click.argument("model", type=PATH, metavar="MODEL.json")
@click.argument("table", type=PATH)
@click.option("--level", type=float, default=0.95, show_default=True, help="Of a formula's bounds.")
@click.option(
    "--exceed",
    type=float,
    multiple=True,
    metavar="LIMIT",
    help="Add the probability that a formula's target is above this.",
)
@UNUSED_SEED
def predict(model: Path, table: Path, level: float, exceed: tuple[float, ...]) -> None:
    """Print TABLE as CSV, with the model's prediction added to each row.

    TABLE is delimited text, a workbook, Parquet or ARFF, with the model's columns by name.
    """
    from quakefit.store.models.loading import load_model
    from quakefit.store.models.predicting import predicted_table

    if not hasattr(loaded := load_model(model), "inputs"):
        raise InputError(f"{model}: predicts capacity curves. Use `quakefit curves predict`.")
    click.echo(predicted_table(loaded, table, remark, level, exceed), nl=False)


@click.command()
@click.argument("model", type=PATH, metavar="MODEL.json")
@click.option(
    "--as",
    "layout",
    type=choice("text", "latex", "python", "excel", "matlab", "evidence", "front"),
    default="text",
    show_default=True,
    help="`evidence` is a formula's scores and intervals, and `front` its rivals, as CSV.",
)
def show(model: Path, layout: str) -> None:
    """Print a formula, a tree, a forest or a rule set, or describe a curve model."""
    from quakefit.store.models.showing import shown

    click.echo(shown(model, layout))
