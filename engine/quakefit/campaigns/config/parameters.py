"""The parameters of each structure: a table's rows × a sample × a grid."""

import math
import re
import warnings
from collections.abc import Collection, Mapping
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.names import find_name
from quakefit.base.seeds import derive_seed
from quakefit.base.tables.cells import is_number
from quakefit.base.tables.reading import read_table
from quakefit.base.tables.table import Table
from quakefit.base.toml_files import as_list
from quakefit.base.units import quantity_of
from quakefit.campaigns.config.structures import Sampling, Varied, check_structure_count

Values = dict[str, Any]  # as a job file has them: numbers, words, text with a unit, or lists
_COMPARED = 100  # as many as a building has storeys; later repeats are found by name
CLASS = "class"  # a label for the structures that share a fragility curve, and no input of a model
_LATER_POINT = re.compile(r"(force|displacement)_[34]")  # which some backbones do not have
_FULL_WIDTH = str.maketrans("\uff08\uff09\uff3b\uff3d", "()[]")
_PERCENT = ("%", "pct")
_HEADING = re.compile(r"(.+?)\s*[(\[](.+)[)\]]")


class Variant(NamedTuple):
    name: str
    values: Values

    @property
    def inputs(self) -> Values:
        """Those that the model takes."""
        return {key: value for key, value in self.values.items() if key != CLASS}


def variants(
    table: Varied, known: Collection[str] | None, folder: Path, seed: int
) -> list[Variant]:
    """`known` are the parameters that the model takes, or None if it takes any."""
    grid, ranges = {}, {}
    known = None if known is None else [*known, CLASS]
    for key, given in (table.model_extra or {}).items():
        if known is not None and key not in known:
            raise InputError(f"{key}: the model has no such parameter, only: {', '.join(known)}.")
        if isinstance(given, Mapping) and set(given) != {"each"}:
            ranges[key] = given
        elif not (values := as_list(given)):
            raise InputError(f"{key}: the list is empty. Give at least one value.")
        elif any(values.count(value) > 1 for value in values[:_COMPARED]):
            raise InputError(
                f"{key}: a value is listed twice. Remove one or, for a value at each storey, "
                f"write {key} = {{ each = [...] }}."
            )
        else:
            grid[key] = [
                value.get("each", value) if isinstance(value, Mapping) else value
                for value in values
            ]
    rows = _rows(folder / table.table.expanduser(), known) if table.table else [Variant("", {})]
    for key in rows[0].values.keys() & {*grid, *ranges}:
        raise InputError(f"{key} is in the table too. Remove it from one.")
    samples = drawn(ranges, table.sample, seed)
    check_structure_count(len(rows) * len(samples) * math.prod(map(len, grid.values())))
    found = []
    for row, draw, point in product(rows, samples, product(*grid.values())):
        chosen = dict(zip(grid, point, strict=True))
        labels = [f"{key}={_label(chosen[key])}" for key in grid if len(grid[key]) > 1]
        name = ",".join(filter(None, (row.name, draw.name, *labels))) or table.lone_name()
        found.append(Variant(name, row.values | draw.values | chosen))
    return found


def _label(value: Any) -> str:
    return "/".join(map(_label, value)) if isinstance(value, list) else str(value).replace(" ", "")


def drawn(ranges: Mapping[str, Any], sample: Sampling | None, seed: int) -> list[Variant]:
    if bool(ranges) != bool(sample):
        raise InputError(
            "a range, as in strength = { from = 0.1, to = 0.4 }, and sample = { count = 50 } go "
            "together."
        )
    if not sample:
        return [Variant("", {})]
    from scipy.stats import qmc

    engine = qmc.Sobol if sample.method == "sobol" else qmc.LatinHypercube
    with warnings.catch_warnings(action="ignore"):  # of counts that are no power of 2
        shares = engine(len(ranges), seed=derive_seed(seed, "sample")).random(sample.count)
    columns = {
        key: _spread(key, ranges[key], column)
        for key, column in zip(sorted(ranges), shares.T, strict=True)
    }
    return [
        Variant(f"sample{row + 1}", {key: column[row] for key, column in columns.items()})
        for row in range(len(shares))
    ]


def _spread(key: str, given: Mapping[str, Any], shares: np.ndarray) -> list[Any]:
    """Whole numbers at both ends give whole numbers."""
    ends = [given.get("from"), given.get("to")]
    parts = [quantity_of(end) if type(end) is not bool else None for end in ends]
    if set(given) - {"from", "to", "log"} or not (parts[0] and parts[1]):
        raise InputError(f'{key}: write a range as {{ from = "0.5 s", to = "2 s", log = false }}.')
    (low, unit), (high, other), log = parts[0], parts[1], given.get("log") is True
    if unit != other or not low < high or (log and low <= 0):
        raise InputError(f"{key}: the ends must be of one kind, in order, and for a log above 0.")
    high += (whole := all(isinstance(end, int) for end in ends))
    values = low * (high / low) ** shares if log else low + (high - low) * shares
    if whole:
        return [math.floor(value) for value in values]
    return [float(f"{v:.6g}") if unit == "1" else f"{v:.6g} {unit}" for v in values]


def _rows(path: Path, known: Collection[str] | None) -> list[Variant]:
    table = read_table(path, ["name", *(known or ())])
    columns: dict[str, list[Any]] = {}
    named = find_name("name", table.columns) or find_name("id", table.columns)
    storey = find_name("storey", table.columns) or find_name("story", table.columns)
    storey = storey if "storeys" in (known or ()) else None
    for heading in (each for each in table.columns if each and each not in (named, storey)):
        key, unit = _key_and_unit(heading, known, path)
        if key in columns:
            raise InputError(f"{path}: two columns give {key}. Keep one.")
        columns[key] = _column(table, heading, key, unit)
    names = table.texts(named) if named else [""] * len(table)
    rows = [{key: cells[row] for key, cells in columns.items()} for row in range(len(table))]
    if storey:
        return _buildings(table, names, table.complete_numbers(storey).tolist(), rows)
    return [Variant(names[row] or f"row{row + 1}", values) for row, values in enumerate(rows)]


def _column(table: Table, heading: str, key: str, unit: str) -> list[Any]:
    texts = table.texts(heading)
    if unit and _LATER_POINT.fullmatch(key):
        return [f"{n!r} {unit}" if n == n else None for n in table.numbers(heading).tolist()]
    if "" in texts:
        raise InputError(f"{table.place(texts.index(''))}, {heading}: has no value. Fill it in.")
    if key == CLASS:
        return list(texts)
    if all(text.lower() in ("true", "false") for text in texts):
        return [text.lower() == "true" for text in texts]
    if unit in _PERCENT:
        return [float(f"{n / 100:.12g}") for n in table.complete_numbers(heading)]
    if not unit and not any(is_number(text.rstrip(" %")) for text in texts):
        return list(texts)
    numbers = table.complete_numbers(heading).tolist()
    whole = all(text.lstrip("-").isdecimal() for text in texts)
    return [f"{n!r} {unit}" if unit else int(n) if whole else n for n in numbers]


def _buildings(
    table: Table, names: list[str], storeys: list[float], rows: list[Values]
) -> list[Variant]:
    """From a row for each storey of each building. A value that differs by storey is a list."""
    by_name: dict[str, list[int]] = {}
    for row, name in enumerate(names):
        if not name and any(names):
            raise InputError(f"{table.place(row)}: name the building that this storey is of.")
        by_name.setdefault(name or "building", []).append(row)
    buildings = []
    for name, places in by_name.items():
        places.sort(key=storeys.__getitem__)
        if [storeys[row] for row in places] != list(range(1, len(places) + 1)):
            raise InputError(
                f"{table.place(min(places))}: number the storeys of {name} from 1 up, once each."
            )
        values: Values = {"storeys": len(places)}
        for key in rows[0]:
            cells = [rows[row][key] for row in places]
            values[key] = cells if len(set(cells)) > 1 else cells[0]
        if values["storeys"] != len(places) or isinstance(values.get(CLASS), list):
            raise InputError(
                f"{table.place(min(places))}: the rows of {name} disagree on its class or on its "
                "number of storeys."
            )
        buildings.append(Variant(name, values))
    return buildings


def _key_and_unit(heading: str, known: Collection[str] | None, path: Path) -> tuple[str, str]:
    """Of `period`, `period (s)` or `period_s`."""
    if find_name(heading, [CLASS]):
        return CLASS, ""
    splits = [(heading, "")] + [
        (heading[: at.start()], heading[at.end() :].replace("_", "/"))
        for at in re.finditer("_", heading)
    ]
    if bracketed := _HEADING.fullmatch(heading.translate(_FULL_WIDTH)):
        splits = [(bracketed[1], bracketed[2])]
    for name, unit in splits:
        key = name if known is None else find_name(name.replace(" ", "_"), known)
        if key and (unit in ("", *_PERCENT) or quantity_of(f"1 {unit}")):
            return key, unit
    raise InputError(
        f"{path}: column {heading!r} is not a parameter, or a parameter and a unit as in "
        f"`period (s)`. The parameters are: {', '.join(known or ())}."
    )
