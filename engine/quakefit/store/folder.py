"""A result folder: its files, its one driver, and what happens to it when the job changes."""

import json
import os
import re
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.files import write_json
from quakefit.base.locks import is_locked, locked
from quakefit.store.responses import Cases, ResponseStore, check_format
from quakefit.store.variables import CASE, FORMAT_VERSION, PENDING, Variable
from quakefit.store.written import WrittenFiles

RESPONSES = "responses.zarr"
PROVENANCE = "provenance.json"
SUMMARY = "summary.json"
DESIGNS = "designs.txt"
LOGS, RUNNING, SUBMITTED = "logs", ".running.json", ".submitted"
DASHBOARD = ".dashboard-link"  # which only its owner can read
REPORT, FIGURES, FIGURE_DATA = "report.html", "figures", "exhibits.json"
_BUILDING, _RETIRED, _LOCK = ".responses.new", ".responses.old", ".lock"
_PARTIAL = re.compile(r"\.(.+)\.[0-9a-f]{32}\.partial")  # as `write_bytes` names them

Labels = Mapping[str, list[Any]]


class ResultFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).parent if Path(path).name == RESPONSES else Path(path)
        self.written = WrittenFiles(self)

    @property
    def responses(self) -> Path:
        """The store's path, which must exist."""
        if not (self.path / RESPONSES / "zarr.json").is_file():
            raise InputError(
                f"{self.path}: holds no {RESPONSES}. Name the folder that `quakefit run` wrote."
            )
        return self.path / RESPONSES

    def provenance(self) -> dict[str, Any]:
        path = self.path / PROVENANCE
        if not path.exists():
            return {"format_version": FORMAT_VERSION, "runs": [], "stages": {}, "files": {}}
        try:
            content = dict(json.loads(path.read_bytes()))
        except (TypeError, ValueError):
            raise InputError(f"{path}: damaged. Restore it, or delete it and run again.") from None
        check_format(content, path)
        return content

    def note(self, **entries: Any) -> None:
        # The list comes first, since that of an earlier release is worked out from its entries.
        content = self.provenance() | {"files": self.written.listed()} | entries
        write_json(self.path / PROVENANCE, content)

    def figure_data(self) -> dict[str, Any]:
        """What a run kept for the report."""
        path = self.path / FIGURE_DATA
        ours = FIGURE_DATA in self.written.listed() and path.exists()
        return dict(json.loads(path.read_bytes())) if ours else {}

    def drop_report(self) -> None:
        """With its figures, but no file that a user put beside them."""
        figures = (name for name in self.written.listed() if name.startswith(f"{FIGURES}/"))
        self.written.remove([REPORT, *figures])

    def check_is_usable(self) -> None:
        if self.path.exists() and not self.path.is_dir():
            raise InputError(f"{self.path}: is a file. Name a folder for the results.")
        self.provenance()
        if (lock := self.path / _LOCK).is_file() and lock.stat().st_size:  # locking empties it
            self.written.check([_LOCK])

    @contextmanager
    def held(self) -> Iterator[None]:
        """Be the folder's only driver. The lock does not outlive a driver that dies."""
        self.check_is_usable()
        lock = ExitStack()
        try:
            self.path.mkdir(parents=True, exist_ok=True)
            lock.enter_context(locked(self.path / _LOCK, 2))  # `status` takes it for a moment
        except TimeoutError:
            raise InputError(
                f"{self.path}: another run is writing here. Wait for it, or name another folder."
            ) from None
        except OSError as error:
            raise InputError(f"{self.path}: {error.strerror}. Name another folder.") from None
        try:
            self._tidy()
            yield
        finally:
            (self.path / RUNNING).unlink(missing_ok=True)
            (self.path / DASHBOARD).unlink(missing_ok=True)
            lock.close()

    def progress(self) -> dict[str, Any] | None:
        """What the folder's driver last said, if it is alive."""
        try:
            said = dict(json.loads((self.path / RUNNING).read_bytes()))
        except (OSError, ValueError):
            return None
        said["dashboard"] = []
        with suppress(OSError):
            said["dashboard"] = (self.path / DASHBOARD).read_text().splitlines()
        return said if is_locked(self.path / _LOCK) else None

    def mend(self, study_hash: str, known: Callable[[], Mapping[str, Any]]) -> int:
        """Undo damage to the store. Gives the number of cases that must run again."""
        if not (self.path / RESPONSES).exists():
            return 0
        store = ResponseStore(self.responses, "r+")
        if store.study_hash == study_hash and (names := store.lost_constants()):
            store.restore(names, known())
        return store.forget_lost_cases()

    def check_whole(self, histories: bool = False) -> None:
        store = ResponseStore(self.responses)
        for name in (*store.lost_cases(histories), *store.lost_constants()):
            raise store.damage(name)

    def reusable(self, labels: Labels, discard: bool) -> tuple[np.ndarray, int]:
        """The stored status of each of a job's cases, and the number of stored cases that it does
        not have. Those are refused unless they may be discarded."""
        status = np.full([len(labels[dim]) for dim in CASE], PENDING, np.dtypes.StringDType())
        if not (self.path / RESPONSES).exists():
            return status, 0
        old = ResponseStore(self.responses)
        stored, (rows, columns) = old.read("status"), _places(old, labels)
        structures, records = rows >= 0, columns >= 0
        lost = (stored != PENDING) & ~np.outer(structures, records)
        if lost.any() and not discard:
            structure, record = np.argwhere(lost)[0]
            cause = (
                old.outdated
                if old.outdated and not structures.any()
                else f"record {old.read('record')[record]} is gone or has changed"
                if structures[structure]
                else f"structure {name} or [analysis] has changed"
                if (name := old.read("structure")[structure]) in labels["structure"]
                else f"structure {name} is gone"
            )
            raise InputError(
                f"{self.path}: {lost.sum():,} stored cases are not in this job: {cause}. "
                "Name another folder with -o, or add --discard (in Python, discard=True) to "
                "delete those cases."
            )
        status[np.ix_(rows[structures], columns[records])] = stored[np.ix_(structures, records)]
        return status, int(lost.sum())

    def store_for(
        self,
        study_hash: str,
        labels: Labels,
        declared: Mapping[str, Variable],
        known: Callable[[], Mapping[str, Any]],
    ) -> ResponseStore:
        """The store of a study, holding whichever of its cases were run here before."""
        path = self.path / RESPONSES
        old = ResponseStore(path, "r+") if path.exists() else None
        if old and old.study_hash == study_hash:
            return old
        # A store that is resized in place does not survive a kill, so a new one is built beside it.
        new = ResponseStore.create(self.path / _BUILDING, declared, known(), study_hash)
        if old:
            places = _places(old, labels)
            for cases in old.ended_cases():
                new.write([_moved(cases, *places)])
            path.rename(self.path / _RETIRED)
        (self.path / _BUILDING).rename(path)
        self._tidy()
        return ResponseStore(path, "r+")

    def _tidy(self) -> None:
        """Clear up after a kill."""
        if (self.path / _RETIRED).exists() and not (self.path / RESPONSES).exists():
            (self.path / _RETIRED).rename(self.path / RESPONSES)
        for pattern in (_BUILDING, _RETIRED, f"{LOGS}/.keys-*"):
            for folder in self.path.glob(pattern):
                shutil.rmtree(folder, ignore_errors=True)
        for partial in self.path.glob(f"{RESPONSES}/*/*.partial"):
            partial.unlink()
        ours = {PROVENANCE, RUNNING, DASHBOARD, *self.written.listed()}
        for partial in self.path.glob(".*.partial"):
            if (parts := _PARTIAL.fullmatch(partial.name)) and parts[1] in ours:
                partial.unlink()


def _places(old: ResponseStore, labels: Labels) -> list[np.ndarray]:
    """Where each stored structure, and each stored record, stands in the job; -1 for nowhere."""
    places = []
    for dim in CASE:
        # One history can be in a job under two names.
        positions = defaultdict(list)
        for position, key in enumerate(labels[f"{dim}_hash"]):
            positions[key].append(position)
        stored = old.read(f"{dim}_hash").tolist()
        places.append(np.array([(positions[key] or [-1]).pop(0) for key in stored]))
    return places


def _moved(cases: Cases, structures: np.ndarray, records: np.ndarray) -> Cases:
    rows, columns = structures[cases.structures], records[cases.records]
    kept = (rows >= 0) & (columns >= 0)
    values = {name: values[kept] for name, values in cases.values.items()}
    return Cases(rows[kept], columns[kept], values)
