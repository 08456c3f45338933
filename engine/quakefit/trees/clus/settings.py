"""Reading a settings file."""

import difflib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from quakefit.base.errors import InputError
from quakefit.base.files import MEGABYTE, read_text
from quakefit.base.names import find_name
from quakefit.trees.clus.keys import EXTRA, KEYS

_COMMENT = re.compile(r"%.*|^\s*[#;].*")


class Given(NamedTuple):
    text: str
    line: int


@dataclass(frozen=True)
class Settings:
    path: Path
    given: dict[tuple[str, str], Given]  # by section and key

    def __getitem__(self, key: str) -> Any:
        """The value of a key that only one section has."""
        section = _section_of(key)
        return KEYS[section][key].read(self.text(section, key))

    def text(self, section: str, key: str) -> str:
        return self.given.get((section, key), Given(KEYS[section][key].default, 0)).text

    def has(self, section: str) -> bool:
        return any(name == section for name, _ in self.given)

    def changed(self, key: str) -> bool:
        """Whether it differs from its default."""
        known = KEYS[_section_of(key)][key]
        return self[key] != known.read(known.default)

    def place(self, key: str) -> str:
        section = _section_of(key)
        if (section, key) not in self.given:
            return f"{self.path}: [{section}] {key} is {self.text(section, key)} by default"
        text, line = self.given[section, key]
        return f"{self.path}, line {line}: {key} = {text[:60]}"

    def fault(self, key: str, why: str) -> InputError:
        return InputError(f"{self.place(key)}: {why}")

    @property
    def extras(self) -> list[str]:
        """The keys that ask for output which quakefit does not write."""
        return [key for section, key in self.given if KEYS[section][key] is EXTRA and self[key]]


def read_settings(path: Path) -> Settings:
    given: dict[tuple[str, str], Given] = {}
    section = None
    for number, line in enumerate(read_text(path, MEGABYTE).rstrip("\x1a").split("\n"), 1):
        place, line = f"{path}, line {number}", _COMMENT.sub("", line).strip()
        name, equals, text = (part.strip() for part in line.partition("="))
        if line.startswith("[") and line.endswith("]") and not equals:
            if (section := find_name(line[1:-1], KEYS)) is None:
                raise InputError(
                    f"{place}: the section {line[:40]} is not supported. Use {', '.join(KEYS)}."
                )
        elif line and not (section and name and text):
            raise InputError(f"{place}: {line[:40]!r} is not `Key = value` under a [Section].")
        elif section and line:
            key = _known_key(name, section, place)
            if (section, key) in given:
                first = given[section, key].line
                raise InputError(f"{place}: {key} is already set on line {first}. Remove one.")
            try:
                KEYS[section][key].read(text)
            except ValueError as wanted:
                raise InputError(
                    f"{place}: {key} = {text[:60]} is not supported. Use {wanted}."
                ) from None
            given[section, key] = Given(text, number)
    return Settings(path, given)


def _known_key(name: str, section: str, place: str) -> str:
    if key := find_name(name, KEYS[section]):
        return key
    elsewhere = [other for other in KEYS if find_name(name, KEYS[other])]
    close = difflib.get_close_matches(name[:60], KEYS[section], n=1, cutoff=0.8)
    mend = f"Did you mean {close[0]}?" if close else "Remove it."
    mend = f"Move it to [{elsewhere[0]}]." if elsewhere else mend
    raise InputError(f"{place}: {name[:60]} is not a supported setting of [{section}]. {mend}")


def _section_of(key: str) -> str:
    return next(section for section, keys in KEYS.items() if key in keys)
