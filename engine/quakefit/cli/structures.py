"""The commands that look at a job's structures, before any shaking."""

import math
from pathlib import Path
from typing import Any

import click

from quakefit.base.errors import InputError
from quakefit.cli.options import PATH, remark

_ONE = click.option("--structure", metavar="NAME", help="Only this one.")


@click.command()
@click.argument("job", type=PATH, metavar="JOB.toml")
def design(job: Path) -> None:
    """Design a job's frames, and print the calculations."""
    from quakefit.campaigns.config.job import FrameJob
    from quakefit.campaigns.config.job_file import blamed_on, load_job
    from quakefit.campaigns.frames import designs_text, frame_structures

    if not isinstance(loaded := load_job(job, stages=False), FrameJob):
        raise InputError(f"{job}: its structures are given, and not designed.")
    with blamed_on(loaded, "structures"):
        click.echo(designs_text(frame_structures(loaded).designs))


@click.command()
@click.argument("job", type=PATH, metavar="JOB.toml")
@_ONE
def check(job: Path, structure: str | None) -> None:
    """Print each structure's periods, height, weight and damping, and its solver."""
    from quakefit.base.tables.output import csv_text
    from quakefit.campaigns.structures.checks import check_row

    analysis, models = _models(job, structure)
    rows = [check_row(name, model, analysis) for name, model in models.items()]
    header = [column for column in rows[0] if any(row[column] is not None for row in rows)]
    click.echo(csv_text(header, ([_short(row[c]) for c in header] for row in rows)), nl=False)


def _numbers(context: click.Context, option: click.Parameter, text: str | None) -> Any:
    if text is None:
        return None
    try:
        numbers = [float(word) for word in text.split(",")]
    except ValueError:
        numbers = [math.nan]
    if not all(map(math.isfinite, numbers)):
        raise click.BadParameter(f"give numbers with commas between them, not {text!r}.")
    return numbers


@click.command()
@click.argument("job", type=PATH, metavar="JOB.toml")
@click.option(
    "--to", callback=_numbers, metavar="DRIFT,…", help="Roof drifts to go to in turn, as ratios."
)
@click.option(
    "--cyclic",
    is_flag=True,
    help="Run a full cycle at each of those drifts. [default: 0.005,0.01,0.02]",
)
@click.option(
    "--pattern",
    callback=_numbers,
    metavar="F1,F2,…",
    help="The floors' forces, in proportion. [default: mass × fundamental mode]",
)
@_ONE
def pushover(
    job: Path,
    to: list[float] | None,
    cyclic: bool,
    pattern: list[float] | None,
    structure: str | None,
) -> None:
    """Print base shear against roof drift for each structure, monotonic or cyclic."""
    from quakefit.base.tables.output import csv_text
    from quakefit.campaigns.structures.checks import cycles, pushover_rows

    if not all(abs(drift) < 0.5 for drift in to or ()):
        raise InputError("--to: a drift is a ratio below 0.5, so write 2% as 0.02.")
    analysis, models = _models(job, structure)
    drifts = cycles(to or (0.005, 0.01, 0.02)) if cyclic else to
    header = "structure", "roof_drift", "base_shear_kN"
    for number, (name, model) in enumerate(models.items()):
        rows = [
            list(map(_short, row)) for row in pushover_rows(name, model, analysis, drifts, pattern)
        ]
        text = csv_text(header, rows)
        click.echo(text.partition("\n")[2] if number else text, nl=False)
        if drifts and not math.isclose(rows[-1][1], drifts[-1], abs_tol=1e-6):
            remark(f"{name}: the pushover stopped at a roof drift of {rows[-1][1]:.4g}.")


def _models(job: Path, structure: str | None) -> Any:
    from quakefit.campaigns.structures.checks import job_models

    analysis, models = job_models(job, structure)
    for text in dict.fromkeys(text for model in models.values() for text in model.remarks):
        remark(text)
    return analysis, models


def _short(value: Any) -> Any:
    return float(f"{value:.6g}") if isinstance(value, float) else value
