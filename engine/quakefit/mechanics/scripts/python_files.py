"""Sends Python's file operations through an overlay. For child processes only."""

import builtins
import errno
import io
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any

import numpy as np

from quakefit.mechanics.scripts.overlay import Overlay

_WRITES = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
_READERS = ("stat", "lstat", "access", "chdir", "readlink", "listxattr", "getxattr")
_CHANGERS = ("chmod", "utime", "truncate", "setxattr")


def redirect(overlay: Overlay) -> None:
    """From now on, nothing in this process changes a file outside the scratch folder."""
    sys.dont_write_bytecode = True
    tempfile.tempdir = overlay.scratch
    files = _Files(overlay)
    builtins.open = io.open = _for_paths(open, files.open)
    # NumPy keeps a reference of its own, which `savetxt` uses.
    np.lib._datasource._file_openers._file_openers[None] = open  # type: ignore[attr-defined]
    replacements = {
        **dict.fromkeys(_READERS, files.read),
        **dict.fromkeys(_CHANGERS, files.change),
        **dict.fromkeys(("remove", "unlink", "rmdir"), files.delete),
        **dict.fromkeys(("rename", "replace"), files.rename),
        **{name: getattr(files, name) for name in ("mkdir", "listdir", "scandir", "system")},
        "open": files.open_descriptor,
    }
    for name in filter(vars(os).__contains__, replacements):
        setattr(os, name, _for_paths(getattr(os, name), replacements[name]))
    shutil.rmtree = _for_paths(shutil.rmtree, files.delete)  # type: ignore[assignment]
    subprocess.Popen.__init__ = files.starting(subprocess.Popen.__init__)  # type: ignore[method-assign]
    sys.addaudithook(files.refuse_others)


def _for_paths(real: Callable[..., Any], replacement: Callable[..., Any]) -> Callable[..., Any]:
    """Calls with a file descriptor go straight through."""

    def call(*arguments: Any, **options: Any) -> Any:
        named = [options.pop(key) for key in ("file", "path", "src") if key in options]
        path, *rest = (*named, *arguments) or (".",)
        if isinstance(path, int) or options.get("dir_fd") is not None:
            return real(path, *rest, **options)
        return replacement(real, os.fsdecode("." if path is None else path), *rest, **options)

    return call


class _Entries(AbstractContextManager["_Entries"]):
    """What `os.scandir` gives."""

    def __init__(self, entries: list[os.DirEntry[str]]) -> None:
        self._entries = iter(entries)

    def __iter__(self) -> "_Entries":
        return self

    def __next__(self) -> os.DirEntry[str]:
        return next(self._entries)

    def __exit__(self, *_: Any) -> None:
        self.close()

    def close(self) -> None:
        self._entries = iter(())


class _Files:
    """Each replacement takes the real function, and then that function's arguments."""

    def __init__(self, overlay: Overlay) -> None:
        self._overlay, self._scandir, self._mkdir = overlay, os.scandir, os.mkdir

    def open(self, real: Any, path: str, mode: str = "r", *rest: Any, **options: Any) -> Any:
        writes = not set(mode).isdisjoint("wax+")
        place = self._overlay.writing(path, "w" not in mode) if writes else self._opened(path)
        return real(place, mode, *rest, **options)

    def open_descriptor(self, real: Any, path: str, flags: int, *rest: Any, **options: Any) -> Any:
        keep = not flags & os.O_TRUNC
        place = self._overlay.writing(path, keep) if flags & _WRITES else self._opened(path)
        return real(place, flags, *rest, **options)

    def read(self, real: Any, path: str, *rest: Any, **options: Any) -> Any:
        return real(self._overlay.reading(path) if path else path, *rest, **options)

    def change(self, real: Any, path: str, *rest: Any, **options: Any) -> Any:
        return real(self._overlay.writing(path, keep=True), *rest, **options)

    def mkdir(self, _: Any, path: str, *_rest: Any, **_options: Any) -> None:
        if self._overlay.exists(path):
            raise FileExistsError(errno.EEXIST, os.strerror(errno.EEXIST), path)
        self._overlay.make_folder(path)

    def delete(self, real: Any, path: str, *rest: Any, **options: Any) -> None:
        if not self._overlay.exists(path):
            real(self._overlay.writing(path), *rest, **options)  # for its error, if it gives one
        elif twin := self._overlay.delete(path):
            real(twin, *rest, **options)

    def rename(self, real: Any, path: str, dst: Any) -> None:
        if os.path.isdir(path):
            shutil.copytree(path, dst)
            shutil.rmtree(path)
        else:
            real(self._overlay.writing(path, keep=True), self._overlay.writing(os.fsdecode(dst)))
            self._overlay.delete(path)

    def listdir(self, _: Any, path: str) -> list[str]:
        return [entry.name for entry in self.scandir(self._scandir, path)]

    def scandir(self, real: Any, path: str) -> _Entries:
        found: dict[str, os.DirEntry[str]] = {}
        for layer in self._overlay.layers(path):
            with real(path if layer == os.path.abspath(path) else layer) as entries:
                found = {entry.name: entry for entry in entries} | found
        names = (name for name in sorted(found) if self._overlay.exists(os.path.join(path, name)))
        return _Entries([found[name] for name in names])

    def system(self, real: Any, command: str) -> Any:
        with self._overlay.aside(command.split()):
            return real(command)

    def starting(self, real: Any) -> Callable[..., None]:
        def start(process: Any, args: Any, *rest: Any, **options: Any) -> None:
            words = args if isinstance(args, list | tuple) else os.fsdecode(args).split()
            folder = os.fsdecode(options.pop("cwd", None) or ".")
            with self._overlay.aside(map(os.fsdecode, words), folder):
                real(process, args, *rest, **options)

        return start

    def refuse_others(self, event: str, arguments: tuple[Any, ...]) -> None:
        """For code that took its own reference to a function before it was replaced."""
        if event == "open":
            changed = arguments[:1] if arguments[2] & _WRITES else ()
        elif event in ("os.remove", "os.rmdir", "os.rename"):
            changed = arguments[: len(arguments) // 2] if arguments[-1] in (-1, None) else ()
        else:
            return
        for path in changed:
            if not isinstance(path, int) and not self._overlay.is_scratch(
                os.path.abspath(os.fsdecode(path))
            ):
                raise PermissionError(f"{path} lies outside the script's scratch folder.")

    def _opened(self, path: str) -> str:
        self._overlay.opened.add(place := self._overlay.reading(path))
        return place
