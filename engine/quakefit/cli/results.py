"""The commands that read a result folder."""

import json
from pathlib import Path

import click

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
@click.option("--as", "layout", type=choice("csv", "pelicun"), default="csv", show_default=True)
@click.option("--structure", metavar="NAME", help="For pelicun, if there are several.")
@click.option("--level", metavar='"0.5 g"', help="Likewise.")
def export(folder: Path, layout: str, structure: str | None, level: str | None) -> None:
    """Print a row for each analysis, or a demand file for pelicun."""
    from quakefit.base.tables.output import table_text
    from quakefit.campaigns.pelicun import demand_file
    from quakefit.store.dataset import open_results
    from quakefit.store.folder import ResultFolder
    from quakefit.store.table import case_tables

    results = open_results(folder)
    ResultFolder(folder).check_whole()
    if layout == "pelicun":
        return click.echo(demand_file(results, structure, level, remark), nl=False)
    if structure or level:
        raise click.UsageError("--structure and --level go with --as pelicun.")
    for part, table in enumerate(case_tables(results)):
        text = table_text(table)
        click.echo(text.partition("\n")[2] if part else text, nl=False)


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
