"""ARFF files, as Weka and Clus write them, dense or sparse.

liac-arff is not used, because it passes over a misspelt declaration in silence, and refuses both
the tabs of the paper's Appendix A and Clus's `key` type.
"""

import re
from pathlib import Path
from typing import NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, read_text
from quakefit.base.tables.table import Table

SIZE_LIMIT = 500 * MEGABYTE
_MOST_CELLS = 200_000_000
_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_DECLARATION = re.compile(r"@\s*(relation|attribute|data)(?!\w)\s*(.*)", re.IGNORECASE)
_ATTRIBUTE = re.compile(rf"({_QUOTED}|[^\s{{]++)\s*(.+)")
_CODE = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s,}}])%)*+")  # up to a comment
_CELL = re.compile(rf"((?:{_QUOTED}|[^,])*+)(?:,|$)")
_KINDS = {"numeric": "numeric", "real": "numeric", "integer": "numeric"} | {
    kind: kind for kind in ("string", "date", "key")
}


class Attribute(NamedTuple):
    """The declaration of a column."""

    name: str
    kind: str  # numeric, nominal, string, date or key
    values: tuple[str, ...]  # of a nominal one
    line: int


class Arff(NamedTuple):
    """A file's name for its data, its declarations, and its rows."""

    relation: str
    attributes: list[Attribute]
    table: Table


def read_arff(path: Path) -> Arff:
    """A file's declarations and its rows. An InputError names the line of any fault."""
    relation, attributes = "", dict[str, Attribute]()
    lines = enumerate(read_text(path, SIZE_LIMIT, "backslashreplace").rstrip("\x1a").split("\n"), 1)
    number = 0
    for number, line in lines:
        if not (line := _without_comment(line)):
            continue
        place = f"{path}, line {number}"
        if not (declared := _DECLARATION.match(line)):
            raise InputError(
                f"{place}: {line[:40]!r} is not @relation, @attribute or @data. Correct it, or "
                "start the line with % if it is a note."
            )
        if (keyword := declared[1].lower()) == "data":
            break
        if keyword == "relation":
            relation = _unquoted(declared[2])
        elif (attribute := _attribute(declared[2], number, place)).name in attributes:
            raise InputError(f"{place}: {attribute.name!r} is declared twice. Rename one.")
        else:
            attributes[attribute.name] = attribute

    rows, numbers, zeros = [], [], [(a.values or "0")[0] for a in attributes.values()]
    for number, line in lines:
        if line := _without_comment(line):
            place = f"{path}, line {number}"
            rows.append(_sparse(line, zeros, place) if line[0] == "{" else _cells(line))
            numbers.append(number)
            if len(rows[-1]) != len(attributes):
                raise InputError(
                    f"{place}: has {len(rows[-1])} values, and {len(attributes)} attributes are "
                    "declared. Put commas between values, decimal points in them, and ? for a gap."
                )
            if len(rows) * len(attributes) > _MOST_CELLS:
                raise InputError(f"{place}: past the limit of {_MOST_CELLS:,} values.")
    if not rows:
        raise InputError(f"{path}, line {number}: ends with no rows under @data. Add them.")
    columns = dict(zip(attributes, zip(*rows, strict=True), strict=True))
    return Arff(relation, list(attributes.values()), Table(path, dict(columns), numbers))


def quoted(text: str, always: bool = False) -> str:
    """A name or a value as an ARFF file must hold it."""
    if not always and re.fullmatch(r"[^\s,'\"%{}\\]+", text):
        return text
    return "'" + re.sub(r"(['\\])", r"\\\1", text) + "'"


def _attribute(text: str, line: int, place: str) -> Attribute:
    parts = _ATTRIBUTE.fullmatch(text)
    if parts and parts[2].startswith("{") and parts[2].endswith("}"):
        values = tuple(_cells(parts[2][1:-1]))
        if all(values) and len(set(values)) == len(values):
            return Attribute(_unquoted(parts[1]), "nominal", values, line)
    elif parts and (kind := _KINDS.get(parts[2].split()[0].lower())):
        return Attribute(_unquoted(parts[1]), kind, (), line)
    raise InputError(
        f"{place}: {text[:60]!r} is not a name and a type. The types are numeric, string, and "
        "distinct values in braces, such as {a,b}. Quote a name that has spaces."
    )


def _without_comment(line: str) -> str:
    code = _CODE.match(line) if "%" in line else None
    return (code[0] if code else line).strip()


def _cells(line: str) -> list[str]:
    if "'" in line or '"' in line:
        return [_unquoted(cell) for cell in _CELL.findall(line + ",")[:-1]]
    if "," not in line:
        return [cell.strip() for cell in line.split("\t")]
    return (
        [cell.strip() for cell in line.split(",")]
        if " " in line or "\t" in line
        else line.split(",")
    )


def _sparse(line: str, zeros: list[str], place: str) -> list[str]:
    cells = zeros.copy()
    for entry in filter(str.strip, _CELL.findall(line[1:].removesuffix("}"))):
        parts = re.fullmatch(r"\s*(\d{1,9})\s+(.+)", entry)
        if not (parts and int(parts[1]) < len(cells) and line.endswith("}")):
            raise InputError(f"{place}: a sparse row is like {{0 1.5, 3 a}}, with columns from 0.")
        cells[int(parts[1])] = _unquoted(parts[2])
    return cells


def _unquoted(text: str) -> str:
    text = text.strip()
    if len(text) > 1 and text[0] == text[-1] in "'\"":
        return re.sub(r"\\(.)", r"\1", text[1:-1])
    return text
