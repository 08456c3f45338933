"""The commands that write, check and run job files."""

from pathlib import Path
from typing import Any

import click

from quakefit.base.errors import InputError
from quakefit.campaigns.config.templates import COMPANIONS, TEMPLATES, template_path
from quakefit.cli.options import PATH, Command, asked_workers, dask_options, result_folder


def _run_options(command: Command) -> Command:
    for option in (
        click.option("--quiet", "-q", is_flag=True, help="Show no progress."),
        click.option(
            "--discard", is_flag=True, help="Delete stored cases that the job no longer has."
        ),
        click.option("--retry-failed", is_flag=True, help="Run the failed cases again."),
        click.option("--report/--no-report", default=True, help="Write report.html."),
        dask_options,
        click.option("--seed", type=int, help="Takes the place of the job's seed."),
        click.option(
            "--output",
            "-o",
            type=PATH,
            metavar="DIR",
            help="The result folder. [default: NAME-results]",
        ),
    ):
        command = option(command)
    return command


@click.command()
@click.argument(
    "study",
    type=click.Choice(["frames", "walls", "collapse"], case_sensitive=False),
    default="frames",
)
@_run_options
def demo(study: str, output: Path | None, **options: Any) -> None:
    """Run a whole study from bundled inputs.

    `frames` and `walls` are the papers'. `collapse` takes a moment frame from its OpenSees script,
    through IDA, to FEMA P695's verdict and an annual rate of collapse.
    """
    _run(template_path(study), output or Path(f"{study}-results"), **options)


@click.command()
@click.argument("job", type=PATH, metavar="JOB.toml")
@_run_options
@click.option("--dry-run", is_flag=True, help="Check the job and estimate its cost.")
def run(job: Path, output: Path | None, dry_run: bool, **options: Any) -> None:
    """Run a campaign, or resume it. Only what is missing is computed."""
    output = result_folder(job, output)
    if dry_run:
        from quakefit.campaigns.run import plan

        click.echo(
            plan(
                job,
                output,
                *(options[key] for key in ("seed", "discard", "retry_failed", "report")),
            )
        )
    else:
        _run(job, output, **options)


def _run(job: Path, output: Path, quiet: bool, **options: Any) -> None:
    from quakefit.campaigns.run import run
    from quakefit.campaigns.summary import summary_text

    try:
        click.echo(
            summary_text(run(job, output, progress=not quiet, **options, **asked_workers()), output)
        )
    except KeyboardInterrupt:
        click.echo("\nStopped. The same command goes on from what is stored.", err=True)
        raise SystemExit(130) from None


@click.command()
@click.argument("template", type=click.Choice(list(TEMPLATES), case_sensitive=False))
@click.option("--output", "-o", type=PATH, metavar="FILE", help="[default: the template's name]")
def init(template: str, output: Path | None) -> None:
    """Write a commented job file or cluster profile to start from.

    `frames` and `walls` are the papers' studies, `quick` a small one, and `script` a campaign run
    from Python. `slurm`, `pbs` and `scheduler` are cluster profiles.
    """
    source = template_path(template)
    output = output or Path(source.name)
    others = {output.with_name(n): source.with_name(n) for n in COMPANIONS.get(template, ())}
    for copy in (copies := {output: source} | others):
        if copy.exists() or copy.is_symlink() or not copy.parent.is_dir():
            raise InputError(f"{copy}: exists, or its folder does not. Name another with -o.")
    for copy, original in copies.items():
        copy.write_bytes(original.read_bytes())
        click.echo(f"Wrote {copy}")
