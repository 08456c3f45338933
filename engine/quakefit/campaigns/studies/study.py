"""What a campaign needs of a job of any kind, once its inputs are read and checked."""

from collections.abc import Callable, Iterator
from typing import Any, Protocol

import numpy as np

from quakefit.campaigns.config.job import Job
from quakefit.mechanics.opensees.solver import Watch
from quakefit.store.responses import Cases
from quakefit.store.variables import Variable


class Study(Protocol):
    @property
    def job(self) -> Job: ...
    @property
    def shape(self) -> tuple[int, int]: ...
    @property
    def sizes(self) -> dict[str, int]: ...
    @property
    def labels(self) -> dict[str, list[Any]]: ...
    @property
    def variables(self) -> dict[str, Variable]: ...
    @property
    def hash(self) -> str: ...
    @property
    def record_hashes(self) -> dict[str, str]: ...
    @property
    def extent(self) -> str: ...
    @property
    def remarks(self) -> list[str]: ...
    @property
    def shared(self) -> dict[str, Any]:
        """Inputs of stages that are in no stage's own table, and that change no response."""
        ...

    def input_files(self) -> dict[str, str]:
        """Text to keep in the result folder, by file name."""
        ...

    def input_figures(self) -> dict[str, Any]:
        """The data of the report's figures of the inputs."""
        ...

    def known_in_advance(self) -> dict[str, Any]:
        """Every stored variable that needs no analysis."""
        ...

    def batch(self, structure: int) -> int:
        """How many of that structure's cases a task should hold."""
        ...

    def tasks(self, pending: np.ndarray, watch: Watch) -> Iterator[tuple[Any, Any]]:
        """The arguments of `step` for the cases in `pending`, [structure, record]."""
        ...

    @property
    def step(self) -> Callable[[Any, Any], Cases]: ...
