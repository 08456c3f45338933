"""`quakefit clus`: run a Clus settings file."""

from pathlib import Path

import click

from quakefit.base.errors import InputError
from quakefit.cli.options import FOLDER, PATH, asked_executor, dask_options, remark


@click.command()
@click.argument("settings", type=PATH, metavar="NAME.s")
@click.option("-forest", "--forest", is_flag=True, help="Grow the [Ensemble] section's forest.")
@click.option("-rules", "--rules", is_flag=True, help="Fit a rule ensemble to that forest.")
@click.option("-xval", "--xval", is_flag=True, help="Test by cross-validation in XVal folds.")
@click.option("--output", "-o", type=FOLDER, metavar="DIR", help="[default: beside NAME.s]")
@click.option("--save", type=PATH, metavar="MODEL.json", help="Save the model, for `predict`.")
@click.option("--seed", type=int, help="Takes the place of RandomSeed.")
@dask_options
def clus(
    settings: Path,
    forest: bool,
    rules: bool,
    xval: bool,
    output: Path | None,
    save: Path | None,
    seed: int | None,
) -> None:
    """Run a Clus settings file, and write NAME.out and the predictions as Clus does.

    Without --workers or --scheduler, the trees grow in this process.
    """
    if forest and rules:
        raise InputError("Give -forest or -rules, not both. -rules grows a forest of its own.")
    from quakefit.trees.clus.run import run_clus

    if settings.suffix != ".s" and not settings.is_file():
        settings = Path(f"{settings}.s")
    with asked_executor("trees") as executor:
        written = run_clus(
            settings,
            "forest" if forest else "rules" if rules else "tree",
            xval=xval,
            output=output,
            save=save,
            seed=seed,
            executor=executor,
            remark=remark,
        )
    click.echo("\n".join(f"Wrote {path}" for path in written))
