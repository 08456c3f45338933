"""The files that quakefit wrote in a result folder, which are all that it may replace or delete.

The provenance lists them with a hash of each, so a file that a user has replaced or edited since
is the user's. A file that is being written has no hash yet.
"""

import hashlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

from quakefit.base.errors import InputError

if TYPE_CHECKING:
    from quakefit.store.folder import ResultFolder

# Release 0.1.0 listed its stages, and not their files.
_FIRST_STAGE_FILES = {
    "audit": ["audit.csv"],
    "rank": ["ranking.csv"],
    "formula": ["formula.json"],
    "comparison": ["comparison.csv"],
    "fragility": ["fragility.csv"],
    "curves": ["curves.json", "database.csv", "database_curves.csv", "test_walls.csv"],
    "experiments": ["experiments.csv"],
}


class WrittenFiles:
    """Names are paths from the folder, with forward slashes."""

    def __init__(self, folder: "ResultFolder") -> None:
        self._folder = folder

    def listed(self) -> dict[str, str | None]:
        provenance = self._folder.provenance()
        names = provenance["files"] if "files" in provenance else _of_first_release(provenance)
        inside = (name for name in names if not Path(name).anchor and ".." not in Path(name).parts)
        return {name: names[name] for name in inside}

    def check(self, names: Iterable[str]) -> None:
        """Refuse to go on if any of these is there and is somebody else's."""
        listed = self.listed()
        if others := [name for name in names if self._is_foreign(name, listed)]:
            raise InputError(
                f"{self._folder.path}: a run would overwrite {', '.join(others)}, which quakefit "
                "did not write or which changed since. Move it, or name another folder."
            )

    @contextmanager
    def writing(self, *names: str) -> Iterator[None]:
        """The block may write any of these."""
        self.check(names)
        self._folder.note(files=self.listed() | dict.fromkeys(names))
        try:
            yield
        finally:
            listed = self.listed()
            for name in names:
                listed[name] = self._digest(name)
            self._folder.note(files={n: d for n, d in listed.items() if d or n not in names})

    def remove(self, names: Iterable[str]) -> None:
        """Delete those that are ours, and leave the others."""
        listed = self.listed()
        if ours := listed.keys() & set(names):
            for name in ours:
                if not self._is_foreign(name, listed):
                    (self._folder.path / name).unlink(missing_ok=True)
            self._folder.note(files={n: digest for n, digest in listed.items() if n not in ours})

    def _is_foreign(self, name: str, listed: dict[str, str | None]) -> bool:
        path = self._folder.path / name
        if path.is_symlink() or path.is_dir() or path.parent.is_file():
            return True
        if not path.exists():
            return False
        return name not in listed or (bool(listed[name]) and listed[name] != self._digest(name))

    def _digest(self, name: str) -> str | None:
        if not (path := self._folder.path / name).is_file():
            return None
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]


def _of_first_release(provenance: dict[str, Any]) -> dict[str, None]:
    stages = [*provenance["stages"], *provenance.get("planned", [])]
    names = ["summary.json", *(name for stage in stages for name in _FIRST_STAGE_FILES[stage])]
    if provenance.get("job", {}).get("structures", {}).get("kind") == "sccbf":
        names.append("designs.txt")
    names.append("logs/driver.sh")
    if "figures" in provenance:
        names += ["report.html", *(f"figures/{name}" for name in provenance["figures"])]
    if "figures" in provenance or "curves" in stages:
        names.append("exhibits.json")
    return dict.fromkeys(names)
