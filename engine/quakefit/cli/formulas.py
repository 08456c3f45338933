"""`quakefit rank` and `quakefit formula`, on any table."""

from contextlib import ExitStack
from pathlib import Path
from typing import Any

import click

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.cli.options import PATH, Command, asked_executor, choice, dask_options, remark

_OF_SEARCHES = (
    "require",
    "increasing",
    "decreasing",
    "operators",
    "seeds",
    "protocol",
    "checkpoint",
    "folds",
)
_TEST_SHARE = 0.2  # where there is no cross-validation


def _names(_: click.Context, __: click.Parameter, values: tuple[str, ...]) -> list[str] | None:
    """Split at commas, as a row of CSV is, so that a name with a comma can be quoted."""
    import csv

    rows = csv.reader((value.replace("\n", " ") for value in values), skipinitialspace=True)
    return [name.strip() for row in rows for name in row if name.strip()] or None


def _listed(name: str, text: str) -> Any:
    return click.option(name, multiple=True, callback=_names, metavar="A,B", help=text)


def _table_options(command: Command) -> Command:
    for option in (
        click.option("--quiet", "-q", is_flag=True, help="Show no progress."),
        dask_options,
        click.option("--seed", type=int, default=0, show_default=True),
        click.option("--drop-missing", is_flag=True, help="Leave out rows that lack a value."),
        click.option("--log", is_flag=True, help="Fit the target's natural logarithm."),
        click.option("--group", metavar="COL", help="Rows with one label are held out together."),
        _listed("--features", "[default: every other column of numbers]"),
        click.option("--target", required=True, metavar="COL"),
        click.argument("table", type=PATH),
    ):
        command = option(command)
    return command


def _read(options: dict[str, Any]) -> Any:
    from quakefit.formulas.tables import Columns, read_sample

    asked = Columns(**{name: options.pop(name) for name in Columns._fields})
    return read_sample(options.pop("table"), asked._replace(features=asked.features or ()), remark)


@click.command()
@_table_options
@click.option("--by", type=choice("held_out", "in_sample"), default="held_out", show_default=True)
def rank(by: Any, seed: int, **options: Any) -> None:
    """Rank TABLE's features by their evolutionary correlation with the target."""
    from quakefit.base.tables.output import table_text
    from quakefit.formulas.ranking import rank_sample

    sample, target = _read(options)
    with asked_executor("rank") as executor:
        click.echo(table_text(rank_sample(sample, seed, by, target, executor)), nl=False)


@click.command()
@_table_options
@click.option("--output", "-o", type=PATH, metavar="MODEL.json", help="Save the formula.")
@click.option("--seconds", type=float, help="Search for this long, compiling aside.")
@click.option("--generations", type=int, help="[default: 160, or 300 with knee and best]")
@click.option("--select", type=choice("simplest", "knee", "best"), help="[default: simplest]")
@click.option(
    "--folds", type=int, help="Repeat the search without each. [default: 5 with simplest]"
)
@_listed("--operators", "[default: add,sub,mul,div,add3,mul3,square,sqrt_abs,ln_abs,exp,tanh]")
@_listed("--require", "Inputs that the formula must have.")
@_listed("--increasing", "It must not fall as these rise.")
@_listed("--decreasing", "It must not rise as these rise.")
@click.option("--start", multiple=True, metavar="FORMULA", help="Start the search from this.")
@click.option("--score", metavar="FORMULA", help="Score this as it stands; no search.")
@click.option("--refit", metavar="FORMULA", help="Fit this one's numbers; no search.")
@click.option("--seeds", type=int, help="Search this often, and count what recurs.")
@click.option("--protocol", type=choice("groups", "paper"), help="[default: groups]")
@click.option("--compare", type=click.IntRange(1, 1000), metavar="SEEDS", help="Print Table III.")
@click.option(
    "--test-share", type=click.FloatRange(0, 0.9), help="[default: 0, or 0.2 with no folds]"
)
@_listed("--units", "As COL=UNIT, for columns whose headings give none.")
@click.option(
    "--plot", type=PATH, metavar="FILE", help="Draw tested over predicted, as PNG, SVG or PDF."
)
@click.option("--checkpoint", type=PATH, metavar="FILE", help="Keep it, to search on later.")
@click.option("--max-genes", type=int)
@click.option("--max-depth", type=int)
@click.option("--max-complexity", type=int)
@click.option("--population", type=int)
@click.option("--islands", type=int)
def formula(output: Path | None, seed: int, test_share: float | None, **options: Any) -> None:
    """Search for a formula that gives TABLE's target, and print it with its evidence.

    With -o, a search that is stopped goes on from where it was when the command is repeated.
    """
    from quakefit.base.files import check_output, remove_output
    from quakefit.formulas.evidence import with_units
    from quakefit.formulas.study import given_formula
    from quakefit.formulas.tables import heading_units
    from quakefit.formulas.wording import evidence_lines

    for rivals in (("seconds", "generations"), ("score", "refit", "compare", "start")):
        if len(given := [name for name in rivals if options[name] not in (None, ())]) > 1:
            raise InputError(f"Give only one of --{given[0]} and --{given[1]}.")
    check_output(output, options["table"], suffix=".json")
    check_output(options["checkpoint"], options["table"], output)
    if (plot := options["plot"]) and (
        options["compare"] or plot.suffix.lower() not in (".png", ".svg", ".pdf")
    ):
        raise InputError("--plot takes a .png, .svg or .pdf file, and does not go with --compare.")
    check_output(plot, options["table"])
    sample, target = _read(options)
    units = heading_units(list(sample.columns), target) | _units(
        options["units"] or (), [*sample.columns, target]
    )
    if options["compare"]:
        return _compare(
            sample, target, seed, _TEST_SHARE if test_share is None else test_share, output, options
        )
    checkpoint = output and output.with_name(f".{output.name}.quakefit-checkpoint")
    refit = options["refit"] is not None
    if (text := options["refit" if refit else "score"]) is not None:
        for name in filter(options.get, _OF_SEARCHES):
            raise InputError(f"--{name} shapes a search, and there is none. Try --start.")
        found = given_formula(text, refit, sample, test_share or 0.0, seed, target)
    else:
        found = _search(
            sample, target, seed, test_share, options["checkpoint"] or checkpoint, options
        )
    found = with_units(found, units)
    if output and checkpoint:
        found.save(output)
        remove_output(checkpoint)
    click.echo("\n".join(evidence_lines(found.to_dict())))
    if plot:
        from quakefit.report.ratios import save_ratio_plot

        save_ratio_plot(found, sample, plot)


def _settings(options: dict[str, Any]) -> Any:
    from quakefit.base.settings import checked_settings
    from quakefit.formulas.settings import StudySettings

    keys = options.keys() & StudySettings.model_fields.keys()
    return checked_settings(StudySettings, {key: options[key] for key in keys})


def _search(
    sample: Any,
    target: str,
    seed: int,
    share: float | None,
    kept: Path | None,
    options: dict[str, Any],
) -> Any:
    from quakefit.campaigns.progress import Progress
    from quakefit.formulas.study import found_formula, held_out_split

    settings = _settings(options)
    if share is None:
        share = 0.0 if settings.folds > 1 else _TEST_SHARE
    train, test = held_out_split(sample, share, seed)
    with ExitStack() as stack:
        executor = stack.enter_context(asked_executor("formula"))
        shown = Progress(not (options["quiet"] or settings.seconds))
        advance = stack.enter_context(shown.bar("formula", settings.generations))
        return found_formula(train, test, settings, seed, target, executor, advance, kept)


def _compare(
    sample: Any, target: str, seed: int, share: float, output: Path | None, options: dict[str, Any]
) -> None:
    from quakefit.base.tables.output import table_text
    from quakefit.formulas.baselines.comparison import compare_methods, spread
    from quakefit.formulas.study import held_out_split
    from quakefit.formulas.wording import comparison_lines

    train, test = held_out_split(sample, share, seed)
    if test is None or output or options["seconds"]:
        raise InputError("--compare needs rows to hold out, and takes neither -o nor --seconds.")
    with asked_executor("comparison") as executor:
        settings, seeds = _settings(options).selecting("knee"), options["compare"]
        table = compare_methods(train, test, settings, seeds, seed, target, executor)
    click.echo(table_text(table), nl=False)
    remark("\n".join(comparison_lines(spread(table))))


def _units(pairs: Any, columns: list[str]) -> dict[str, str]:
    units = {}
    for name, _, unit in (pair.rpartition("=") for pair in pairs):
        column = find_name(name, columns) or find_name(f"ln_{name}", columns[-1:])
        if column is None or not unit.strip():
            raise InputError(f"--units: write COL=UNIT, with one of {', '.join(columns)}.")
        units[column] = unit.strip() if find_name(name, columns) else f"ln({unit.strip()})"
    return units
