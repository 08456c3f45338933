"""The commands that read a result folder."""

import json
from pathlib import Path
from typing import Any

import click

from quakefit.base.errors import InputError
from quakefit.cli.options import PATH, choice, remark


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--json", "as_json", is_flag=True, help="As summary.json, with `running` added.")
def status(folder: Path, as_json: bool) -> None:
    """Say how far a campaign has come. It may still be running."""
    from quakefit.campaigns.summary import status_of, status_text

    found = status_of(folder)
    click.echo(json.dumps(found, indent=1) if as_json else status_text(found, folder))


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.option(
    "--as",
    "layout",
    type=choice("csv", "pelicun", "nrml-fragility", "nrml-vulnerability"),
    default="csv",
    show_default=True,
)
@click.option("--structure", metavar="NAME", help="For pelicun, if there are several.")
@click.option("--level", metavar='"0.5 g"', help="For pelicun: the stripe to print.")
@click.option(
    "--directions",
    type=click.IntRange(1, 2),
    help="For pelicun: 2 takes a recording's components as a 2D model's two directions.",
)
@click.option("--output", "-o", type=PATH, metavar="DIR", help="For pelicun: write every stripe.")
def export(folder: Path, layout: str, output: Path | None, **stripe: Any) -> None:
    """Print a row for each analysis, demands for pelicun, or curves for OpenQuake."""
    from quakefit.base.tables.output import table_text
    from quakefit.store.dataset import open_results
    from quakefit.store.folder import ResultFolder
    from quakefit.store.table import case_tables

    results = open_results(folder)
    ResultFolder(folder).check_whole()
    if layout == "pelicun":
        return _to_pelicun(results, output, **stripe)
    if output or any(stripe.values()):
        raise click.UsageError("--structure, --level, --directions and -o go with --as pelicun.")
    if layout != "csv":
        from quakefit.campaigns.openquake import fragility_file, vulnerability_file

        write = fragility_file if layout == "nrml-fragility" else vulnerability_file
        return click.echo(write(folder, remark), nl=False)
    if (results["status"] == "pending").all() and (curves := folder / "ida_curves.csv").exists():
        remark(f"The records were not run as recorded. The IDA's analyses are in {curves}.")
    for part, table in enumerate(case_tables(results)):
        text = table_text(table)
        click.echo(text.partition("\n")[2] if part else text, nl=False)


def _to_pelicun(results: Any, output: Path | None, directions: int | None, **chosen: Any) -> None:
    from quakefit.base.files import check_output, write_output
    from quakefit.campaigns.pelicun import STRIPES, demand_file, stripe_files

    chosen["directions"] = directions or 1
    if output is None:
        return click.echo(demand_file(results, **chosen, remark=remark), nl=False)
    files = stripe_files(results, **chosen)
    try:
        output.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"{output}: {error.strerror}. Name another folder.") from None
    for name in files:
        check_output(output / name)
    for name, text in files.items():
        write_output(output / name, text)
    click.echo(files[STRIPES], nl=False)


@click.command()
@click.argument("folder", type=PATH, metavar="DIR")
@click.option("--pdf", is_flag=True, help="Save each figure as PDF too.")
def report(folder: Path, pdf: bool) -> None:
    """Write report.html again, with its figures and their data, from what is stored."""
    from quakefit.campaigns.summary import stage_files, summarise
    from quakefit.report.page import write_report
    from quakefit.store.folder import ResultFolder

    (results := ResultFolder(folder)).check_whole()
    with results.held():
        summary = summarise(folder)
        click.echo(write_report(results, summary, stage_files(summary), pdf))
