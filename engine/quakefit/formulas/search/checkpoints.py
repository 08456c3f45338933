"""A search's state on disk, from which a stopped search goes on to the same result."""

import hashlib
import io
import time
import zipfile
import zlib
from pathlib import Path

import numpy as np

from quakefit.base.errors import InputError
from quakefit.base.files import write_bytes
from quakefit.base.seeds import fingerprint
from quakefit.formulas.sample import Sample
from quakefit.formulas.search.fitness import Population
from quakefit.formulas.search.genome import NODE
from quakefit.formulas.search.islands import State
from quakefit.formulas.settings import SearchSettings

AUTOMATIC = ".quakefit-checkpoint"
_VERSION = 2  # of the search itself: raise it when one seed comes to give other populations
_OTHER = "Give its table, seed and settings"
_SECONDS = 2.0  # between saves, at the least
_WAIT = 50  # times what the last save took


class Checkpoint:
    """With no path it keeps nothing. That of another search is replaced only if its name ends
    in `AUTOMATIC`, as those do that quakefit names itself."""

    def __init__(
        self, path: Path | None, sample: Sample, settings: SearchSettings, seed: int
    ) -> None:
        self._path, self._settings, self._due = path, settings, time.monotonic() + _SECONDS
        rows = hashlib.sha256()
        for values in (*sample.columns.values(), sample.target, sample.groups) if path else ():
            rows.update(np.ascontiguousarray(values).data)
        identity = list(sample.columns), rows.hexdigest(), settings.evolution, seed
        self._search = fingerprint(_VERSION, *identity)

    def resumed(self) -> State | None:
        if self._path is None or not self._path.exists():
            return None
        try:
            with np.load(self._path) as saved:
                search, generation = str(saved["search"]), int(saved["generation"])
                models, errors, complexities = (saved[name] for name in Population._fields)
        except (ValueError, KeyError, EOFError, TypeError, zipfile.BadZipFile, zlib.error):
            raise InputError(
                f"{self._path}: not a checkpoint, or a damaged one. Delete it, or name another."
            ) from None
        past = generation > self._settings.generations and not self._settings.seconds
        if search != self._search or past:
            if self._path.name.endswith(AUTOMATIC):
                return None
            mend = "Ask for more generations than that" if search == self._search else _OTHER
            raise InputError(
                f"{self._path}: holds a search at generation {generation:,}. {mend}, or name "
                "another file."
            )
        return State(generation, list(map(Population, models.view(NODE), errors, complexities)))

    def keep(self, state: State, now: bool = False) -> None:
        if self._path is None or not (now or time.monotonic() >= self._due):
            return
        start, file = time.monotonic(), io.BytesIO()
        models, errors, complexities = zip(*state.islands, strict=True)
        np.savez(
            file,
            search=self._search,
            generation=state.generation,
            models=np.array([island.view(np.int64) for island in models]),
            errors=np.array(errors),
            complexities=np.array(complexities),
        )
        write_bytes(self._path, file.getvalue())
        self._due = start + max(_SECONDS, _WAIT * (time.monotonic() - start))
