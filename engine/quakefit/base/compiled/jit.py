"""The one decorator that compiles kernels.

Numba's cache notices changes only to a kernel's own file. This one also records the files of the
functions, intrinsics and constants that the kernel uses, and compiles again when one has changed.
"""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast, overload

import numba
from numba.core.caching import CompileResultCacheImpl, FunctionCache

from quakefit.base.compiled.dependencies import digest, modules_behind

F = TypeVar("F", bound=Callable[..., Any])

# Flags that let sums vectorise. Those that assume finite values are left out, so that checks for
# NaN and infinity survive.
_REORDER = {"reassoc", "contract", "nsz", "arcp"}


def _tuple_classes(types: Iterable[Any]) -> Iterator[type]:
    """Of the named tuples among some Numba types. The order of their fields is compiled in."""
    for kind in types:
        if isinstance(kind, numba.types.BaseNamedTuple):
            yield kind.instance_class
        if isinstance(kind, numba.types.BaseTuple):
            yield from _tuple_classes(kind.types)


class _Entries(CompileResultCacheImpl):
    """Machine code, stored with the digests of the files that it was made from."""

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)
        self._function = function

    def reduce(self, compiled: Any) -> Any:
        modules = modules_behind(self._function, _tuple_classes(compiled.signature.args))
        return {module: digest(module) for module in modules}, super().reduce(compiled)

    def rebuild(self, context: Any, entry: Any) -> Any:
        digests, code = entry
        if all(known and known == digest(module) for module, known in digests.items()):
            return super().rebuild(context, code)
        return None


class _Cache(FunctionCache):
    """A damaged file or a full disk costs a compilation, and never the run."""

    _impl_class = _Entries

    def load_overload(self, *key: Any) -> Any:
        try:
            return super().load_overload(*key)
        except Exception:  # unpickling can raise anything
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *entry: Any) -> None:
        with suppress(OSError, SyntaxError):  # an upgrade may be rewriting the source
            super().save_overload(*entry)


def cached(compiler: Any, source: Callable[..., Any]) -> Any:
    """Keep what a dispatcher compiles on disk, if the install or the home can be written."""
    with suppress(RuntimeError):
        compiler._cache = _Cache(source)
    return compiler


def cache_folder() -> Path | None:
    """Where compiled kernels are kept, or None if no folder can be written."""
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
