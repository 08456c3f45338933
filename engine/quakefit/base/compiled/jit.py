"""The one decorator that compiles kernels.

Numba's cache notices edits only to a kernel's own file. After editing a function that kernels in
other files call, delete the `__pycache__` folders.
"""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import FunctionCache

F = TypeVar("F", bound=Callable[..., Any])

# Flags that let sums vectorise. Those that assume finite values are left out, so that checks for
# NaN and infinity survive.
_REORDER = {"reassoc", "contract", "nsz", "arcp"}


class _Cache(FunctionCache):
    """A damaged file or a full disk costs a compilation, and never the run."""

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(OSError):
            super().save_overload(*entry)


def cached(compiler: Any, source: Callable[..., Any]) -> Any:
    """Keep what a dispatcher compiles on disk, if the install or the home can be written."""
    with suppress(RuntimeError):
        compiler._cache = _Cache(source)
    return compiler


def cache_folder() -> Path | None:
    with suppress(RuntimeError):
        return Path(_Cache(cache_folder).cache_path).parent
    return None


@overload
def kernel(function: F, /) -> F: ...
@overload
def kernel(
    *, reorder: bool = False, inline: bool = False, allocates: bool = True
) -> Callable[[F], F]: ...
def kernel(
    function: F | None = None,
    /,
    *,
    reorder: bool = False,
    inline: bool = False,
    allocates: bool = True,
) -> F | Callable[[F], F]:
    """Compile a function, cached on disk and free of the GIL.

    `reorder` allows floating-point operations to be regrouped. `inline` folds a small function
    into its callers. A kernel that neither makes nor returns an array can say `allocates=False`,
    which spares it the reference counting that otherwise dominates short loops.
    """

    options: dict[str, Any] = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": _REORDER if reorder else False,
        "forceinline": inline,
        "no_cfunc_wrapper": True,
        **({} if allocates else {"_nrt": False}),
    }

    def compiled(source: F) -> F:
        return cast(F, cached(numba.njit(**options)(source), source))

    return compiled if function is None else compiled(function)


def kernel_part(function: F) -> F:
    """A large piece of one kernel. It is compiled as part of that kernel, and not first by itself
    and then again within each caller above it."""
    return cast(F, numba.njit(inline="always")(function))
