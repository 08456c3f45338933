"""How a pure step asks for parallel work without knowing who does it."""

import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import Protocol, Self, TypeVar

Shared = TypeVar("Shared")
Item = TypeVar("Item")
Result = TypeVar("Result")


class Executor(Protocol):
    """Whatever runs independent steps: this thread, a pool of threads, or Dask workers."""

    def map(
        self, step: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
    ) -> list[Result]:
        """`[step(shared, item) for item in items]`, in any order and in any process.

        `step` is a module-level function that changes neither argument. A `shared` object is sent
        to each worker once, however many calls pass that same object.
        """
        ...


class InProcess:
    """Runs every step here, on this thread."""

    def map(
        self, step: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
    ) -> list[Result]:
        return [step(shared, item) for item in items]


class Threads:
    """Runs steps on threads of this process, by default one for each core. Kernels hold no GIL."""

    def __init__(self, count: int | None = None) -> None:
        cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
        self._pool = ThreadPoolExecutor(count or cores)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._pool.shutdown(cancel_futures=True)

    def map(
        self, step: Callable[[Shared, Item], Result], shared: Shared, items: Sequence[Item]
    ) -> list[Result]:
        return list(self._pool.map(partial(step, shared), items))
